"""Lets the next update undo one that was killed before it could clean up."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ralph_init.runner.files import write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.repo.git import Git

from .changes import Change

VERSION = 1


@contextmanager
def recording(project: Project, planned: Sequence[Change]) -> Iterator[None]:
    """Keeps each file's old and new content on disk for as long as the update runs."""
    states = {}
    for change in planned:
        before = _state(project.root / change.path)
        states[change.path] = (before, None if change.content is None else change.content.hex())
        if change.moved_to:
            states[change.moved_to] = (None, before)
    entry = {"version": VERSION, "head": _head(project), "states": states}
    write_atomic(_path(project), json.dumps(entry))
    try:
        yield
    finally:
        _path(project).unlink()


def undo_killed_update(project: Project) -> None:
    """A file that has been edited since is left as it is."""
    if not _path(project).exists():
        return
    entry = json.loads(_path(project).read_text())
    if entry["head"] == _head(project):
        for name, (before, after) in entry["states"].items():
            path = project.root / name
            if _state(path) not in (after, None):
                continue
            if before is None:
                path.unlink(missing_ok=True)
            else:
                write_atomic(path, bytes.fromhex(before))
            Git(project.root)("reset", "--quiet", "--", name)
    _path(project).unlink()


def _path(project: Project) -> Path:
    return project.state_dir / "update.json"


def _head(project: Project) -> str | None:
    return Git(project.root).ask("rev-parse", "HEAD")


def _state(path: Path) -> str | None:
    return path.read_bytes().hex() if path.is_file() else None
