"""The checks may rest on source files that the commit will not hold."""

from collections.abc import Iterator
from itertools import islice

from ...repo import kinds
from ...text import some
from .case import Case


def causes(case: Case) -> Iterator[str]:
    hidden = [path for path in case.work.left_out if _holds_source(case, path)]
    if theirs := [path for path in case.work.overwritten if kinds.is_source(path)]:
        yield f"Source files that git does not track were changed, and stay out: {some(theirs)}."
    if hidden:
        yield (
            "New source files are ignored by git or in a repository of their own, "
            f"so the commit will lack them: {some(hidden)}."
        )


def _holds_source(case: Case, path: str) -> bool:
    if kinds.is_disposable(path) or path.startswith(".") or "/." in path:
        return False
    folder = case.run.project.root / path
    if not path.endswith("/"):
        return kinds.is_source(path)
    if (folder / ".git").exists():
        return True
    inside = islice(folder.rglob("*"), 1000)
    return not (folder / "pyvenv.cfg").exists() and any(kinds.is_source(p.name) for p in inside)
