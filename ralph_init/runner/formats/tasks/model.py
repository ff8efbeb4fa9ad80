"""One task model for Markdown plans and prd.json."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ...text import one_line
from .identity import Trace, match

NO_REASON = "no reason given"
_LONGEST_REASON = 500
_DENIAL = re.compile(r"\W*+(no|none|nothing|false|n/a|0)\W*+|[-–—]", re.IGNORECASE)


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
    # It must not read as done: it holds text but no task, or open work beside its finished tasks.
    needs_converting: bool = False
    leftover_line: int | None = None  # Where that open work is.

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


def read_reason(text: str) -> str | None:
    """None for a denial, as in `Blocked: no`."""
    reason = one_line(text, _LONGEST_REASON)
    return None if _DENIAL.fullmatch(reason) else reason or NO_REASON


def written_reason(text: str) -> str:
    """Any text, as one line that reads back as a reason."""
    return read_reason(text) or f'the reason given was "{one_line(text)}"'
