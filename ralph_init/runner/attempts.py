"""What each unfinished task has been through. It outlasts the run."""

from typing import NamedTuple

from .flight import read_state, write_state
from .project import Project

MOST = 3


class Tried(NamedTuple):
    attempts: int = 0
    failure: str = ""  # What the next agent is told.
    parked: str = ""  # A ref whose work comes back when the task resumes.


class Attempts:
    def __init__(self, project: Project) -> None:
        self.path = project.state_dir / "attempts.json"
        stored = read_state(self.path).get("tasks", {})
        self.tasks = {title: Tried(**fields) for title, fields in stored.items()}

    def __getitem__(self, title: str) -> Tried:
        return self.tasks.get(title, Tried())

    def __setitem__(self, title: str, tried: Tried) -> None:
        if tried != self[title]:
            self.tasks[title] = tried
            kept = {name: one._asdict() for name, one in self.tasks.items() if one != Tried()}
            write_state(self.path, {"tasks": kept})
