"""Faults that show before any command has run."""

import re

from ..repo.repository import Repository
from ..text import some
from ..work import Work
from .verdicts import Blocked, Rejected

_MARKER = "^(<{7}|>{7}) "
_NO_SECRETS = (
    "Each secret was replaced by `***`, and a new `.env` or key file was removed. Read secrets "
    "from the environment. List their names, without values, in `.env.example`. "
    "A test may have a made-up key of its own, among the tests."
)


def inspect(repository: Repository, work: Work) -> Blocked | Rejected | None:
    found = work.snapshot
    if work.unreadable:
        return Rejected("it left the task file unreadable", work.unreadable)
    if work.blocked is not None:
        return Blocked(work.blocked)
    if found.leaks:
        files = some([f"{leak.path} ({leak.what})" for leak in found.leaks], 10)
        return Rejected(f"it would commit a secret in {files}", _NO_SECRETS)
    if found.in_submodules:
        reason = f"a commit cannot hold edits in a submodule: {some(found.in_submodules)}"
        return Rejected(reason, "If the task needs them, block it and say what has to change.")
    if found.bulk:
        return Rejected(found.bulk, "List generated and downloaded files in .gitignore.")
    if not work.changes and work.ledger.tasks.text == work.base.ledger.tasks.text:
        return Rejected("the attempt changed nothing")
    if marked := _with_new_markers(repository, work):
        return Rejected(f"it leaves conflict markers in {some(marked)}", "Resolve each conflict.")
    return None


def _with_new_markers(repository: Repository, work: Work) -> list[str]:
    """A file that had some before may be about conflicts."""
    options = ("-r", "--name-only", "--no-renames", f"-G{_MARKER}")
    trees = (work.base.tree, work.snapshot.tree)
    suspects = map(repository.from_top, repository.git.paths("diff-tree", *options, *trees))

    def has_markers(tree: str, path: str) -> bool:
        return bool(re.search(_MARKER.encode(), repository.read(tree, path) or b"", re.MULTILINE))

    return [p for p in suspects if has_markers(trees[1], p) and not has_markers(trees[0], p)]
