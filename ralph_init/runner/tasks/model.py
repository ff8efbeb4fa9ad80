"""One task model for Markdown plans and prd.json."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from .identity import Trace, match

NO_REASON = "no reason given"
LONGEST_REASON = 500


class Step(NamedTuple):
    title: str
    done: bool


class Task(NamedTuple):
    id: str  # For people and the progress log: a story's id, or a plan task's label or number.
    title: str
    done: bool  # The task's own mark and all its steps.
    ticked: bool  # The task's own mark alone.
    blocked: str | None  # The reason. Never set on a task that is done.
    specs: tuple[str, ...]  # As `specs/NAME.md`.
    steps: tuple[Step, ...]  # Nested boxes; a story's acceptance criteria, done as it is.
    line: int


class TaskList(ABC):
    """A task file's content. The `with_` methods return new text, changing as little as can be."""

    text: str  # As on disk, with any byte-order mark and CRLF.
    tasks: Sequence[Task]
    branch: str | None = None
    needs_converting: bool = False  # It holds text but no task, so it must never read as done.

    @abstractmethod
    def ready(self) -> list[Task]:
        """Open tasks that are not blocked and wait for no other, the next one first."""

    @abstractmethod
    def describe(self, task: Task) -> str:
        """The task as an agent is shown it: details, steps and the headings above it."""

    @abstractmethod
    def traces(self) -> list[Trace]:
        """What each task is recognised by."""

    @abstractmethod
    def with_blocked(self, task: Task, reason: str) -> str: ...

    @abstractmethod
    def with_reopened(self, task: Task) -> str: ...

    def follow(self, earlier: "TaskList") -> list[Task | None]:
        """For each task of `earlier`, what it has become here, or None if it was dropped."""
        if earlier.text == self.text:
            return list(self.tasks)
        places = match(earlier.traces(), self.traces())
        return [None if place is None else self.tasks[place] for place in places]

    def counts(self) -> dict[str, int]:
        total = len(self.tasks)
        done = sum(task.done for task in self.tasks)
        blocked = sum(task.blocked is not None for task in self.tasks)
        return {"total": total, "done": done, "open": total - done - blocked, "blocked": blocked}
