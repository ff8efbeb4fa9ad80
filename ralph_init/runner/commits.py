"""The commits that the loop leaves on the branch."""

import re
from collections.abc import Collection

from . import logbook
from .disturbance import Disturbed
from .flight import Flight
from .memory.table import IDENTITY
from .repo.git import GitError
from .run import Run
from .text import one_line

_MEMORY_FILES = [f".ralph/memory/{kind}.json" for kind in IDENTITY]


def message(subject: str, mode: str, body: str = "", task: str = "") -> str:
    trailers = f"Ralph-Mode: {mode}\n" + (f"Ralph-Task: {one_line(task)}\n" if task else "")
    return "\n\n".join(filter(None, (one_line(subject, 100), body, trailers)))


def subject_from(final_message: str) -> str:
    given = re.findall(r"(?im)^[ *_`#>-]{0,8}commit(?: message)?[*_]{0,2}:(.*)$", final_message)
    subject = given[-1].strip(" *\r") if given else ""
    return subject[1:-1] if re.fullmatch(r'`[^`]*`|"[^"]*"', subject) else subject


def land(run: Run, flight: Flight, tree: str, text: str) -> str | None:
    """Commit `tree` with the loop's own files, which settles the flight. None for no change."""
    run.memory.save()
    own = [run.ownership.task_file, run.ownership.progress_file, *_MEMORY_FILES]
    if run.options.spec:
        own += logbook.move_to_side_log(run, flight.base)
    present = [path for path in own if (run.project.root / path).exists()]
    commit = _commit(run, tree, [p for p in present if not run.workspace.is_ignored(p)], text)
    end_flight(run, flight)
    return commit


def end_flight(run: Run, flight: Flight) -> None:
    run.workspace.sync_their_index(keep=flight.edited_since)
    flight.end()
    run.flight = None


def record(run: Run, paths: Collection[str], subject: str) -> str | None:
    """Commit files while no work is in flight."""
    commit = _commit(run, run.head, paths, message(subject, "record"))
    if commit:
        run.workspace.sync_their_index()
    return commit


def _commit(run: Run, start: str, paths: Collection[str], text: str) -> str | None:
    workspace = run.workspace
    workspace.reset(start)
    tree = workspace.stage(paths)
    if tree == workspace.tree_of(run.head):
        return None
    commit = workspace.make_commit(tree, run.head, text, sign=True)
    if run.flight:
        run.flight.note("landing", commit)
    try:
        workspace.move_branch(run.branch, run.head, commit, text.partition("\n")[0])
    except GitError:
        if workspace.git("rev-parse", f"refs/heads/{run.branch}") == run.head:
            raise
        raise Disturbed(f"Someone else committed to {run.branch}.") from None
    run.head = commit
    return commit
