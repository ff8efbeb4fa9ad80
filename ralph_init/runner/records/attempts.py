"""What each unfinished task has been through. It outlasts the run."""

from collections.abc import Sequence
from typing import NamedTuple

from ..flight import read_state, write_state
from ..formats.tasks import Task
from ..project import Project

MOST = 3


class Tried(NamedTuple):
    attempts: int = 0
    failure: str = ""  # What the next agent is told.
    parked: str = ""  # A ref whose work comes back when the task resumes.
    # Ignored files that it made, and when. They are not a person's until someone writes to them.
    left_out: Sequence[tuple[str, int]] = ()

    def told(self, hint: str) -> "Tried":
        failure = self.failure if hint in self.failure else f"{self.failure}\n\n{hint}".strip()
        return self._replace(failure=failure)


def key(task: Task) -> str:
    return "\n".join((task.title, *task.specs))


class Attempts:
    def __init__(self, project: Project) -> None:
        self.path = project.state_dir / "attempts.json"
        stored = read_state(self.path).get("tasks", {})
        self.tasks = {name: Tried(**fields) for name, fields in stored.items()}

    def __getitem__(self, name: str) -> Tried:
        return self.tasks.get(name, Tried())

    def __setitem__(self, name: str, tried: Tried) -> None:
        if tried != self[name]:
            self.tasks = {k: one for k, one in (self.tasks | {name: tried}).items() if any(one)}
            write_state(self.path, {"tasks": {k: one._asdict() for k, one in self.tasks.items()}})
