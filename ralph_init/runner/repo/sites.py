"""Where a workspace lies, and how the loop knows that a folder is one of its own."""

import os
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..config import FILE
from ..errors import Refusal
from ..project import Project
from ..system import places
from .clone import delete

MARKER = "ralph-workspace"  # In the workspace's `.git`: a token, then the checkout's path.


def choose(project: Project, number: int) -> Path:
    """If the usual name is taken, the workspace gets a number after it."""
    assert project.top
    parent, name = _parent(project), f"{project.top.name}.ralph-{number}"
    names = (f"{name}-{extra}" if extra > 1 else name for extra in count(1))
    return next(parent / one for one in names if not os.path.lexists(parent / one))


def make(folder: Path, project: Project, token: str) -> None:
    delete(draft := _draft(folder))
    (draft / ".git").mkdir(parents=True)
    mark(draft, project, token)
    draft.rename(folder)


def mark(folder: Path, project: Project, token: str) -> None:
    delete(folder / ".git" / MARKER)
    (folder / ".git" / MARKER).write_bytes(_marking(project, token))


def is_own(folder: Path, project: Project, token: str) -> bool:
    marker = folder / ".git" / MARKER
    return os.path.isfile(marker) and marker.read_bytes() == _marking(project, token)


def remove(folder: Path) -> None:
    """Renames the folder first, so that a crash cannot leave half a workspace under its name."""
    delete(_draft(folder))
    delete(folder.rename(_draft(folder)))


def checkout_of(project: Project) -> Project:
    """The person's project, even if `project` is its copy in a workspace."""
    if project.top and os.path.isfile(marker := project.top / ".git" / MARKER):
        top = Path(os.fsdecode(marker.read_bytes().partition(b"\n")[2]))
        return Project(top / project.root.relative_to(project.top))
    return project


def _marking(project: Project, token: str) -> bytes:
    return os.fsencode(f"{token}\n{project.top}")


def _draft(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.ralph-tmp")


def _parent(project: Project) -> Path:
    """Beside the repository, a relative path such as `../lib` keeps its meaning."""
    assert project.top
    if chosen := project.config.workspaces:
        parent = (project.root / os.path.expanduser(os.path.expandvars(chosen))).resolve()
        if parent.is_relative_to(project.top):
            raise Refusal(
                f"{FILE}: `workspaces` is inside the repository, where test runners would find "
                "every test twice. Name a folder outside it."
            )
        return parent
    with suppress(OSError):
        _draft(project.top).mkdir(exist_ok=True)  # Only a trial shows a read-only mount.
        _draft(project.top).rmdir()
        return project.top.parent
    state = places.folder("XDG_STATE_HOME", "~/.local/state").resolve()
    return state / "ralph-init" / f"{zlib.crc32(os.fsencode(project.top)):08x}"
