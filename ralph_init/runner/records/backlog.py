"""What failed attempts have to add to the log and the memory. The next commit takes it along."""

from typing import NamedTuple

from ..formats import progress
from ..project import Project
from .state import read_state, write_state

_FILE = "backlog.json"


class Backlog(NamedTuple):
    log: str
    rejections: list[list[str]]  # Each is a cause, then the task's title.


def read(project: Project) -> Backlog:
    stored = read_state(project.state_dir / _FILE)
    return Backlog(stored.get("log", ""), stored.get("rejections", []))


def add(project: Project, log: str, rejections: list[list[str]]) -> None:
    """Only accepted work may retire a note, so `Forget:` lines are left out."""
    known = read(project)
    retiring = [item for entry in progress.parse(log).entries for item in entry.to_forget]
    text = progress.extend(known.log, progress.without_items(log, retiring))
    write_state(project.state_dir / _FILE, Backlog(text, known.rejections + rejections)._asdict())


def clear(project: Project) -> None:
    (project.state_dir / _FILE).unlink(missing_ok=True)
