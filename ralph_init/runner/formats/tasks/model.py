"""One task model for Markdown plans and prd.json."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...errors import Refusal
from ...files import refuse_conflict_markers
from ...text import one_line
from ..toolkits import Feature
from .dependencies import Dependencies
from .identity import Trace, match

MOST_TASKS = 100_000
NO_REASON = "no reason given"
_LONGEST_REMARK = 2000
_DENIAL = re.compile(r"\W*+(no|none|nothing|false|n/a|0)\W*+|[-–—]", re.IGNORECASE)


class Step(NamedTuple):
    title: str
    done: bool


class Task(NamedTuple):
    id: str  # For people and the progress log: a story's id, or a plan task's label or number.
    title: str
    done: bool  # The task's own mark and all its steps.
    ticked: bool  # The task's own mark alone.
    blocked: str | None  # The reason. Never set on a task that is done or skipped.
    specs: tuple[str, ...]  # The paths of the specs that the task belongs to.
    steps: tuple[Step, ...]  # Nested boxes, or a story's subtasks and acceptance criteria.
    line: int
    after: tuple[str, ...] = ()  # The ids of the tasks that must be done first.
    skipped: bool = False  # Cancelled, optional or out of scope. Never set on a task that is done.
    answers: tuple[str, ...] = ()  # What a person said, as "question → answer" or the answer alone.

    @property
    def is_left(self) -> bool:
        """Whether the task is still to be built, blocked or not."""
        return not self.done and not self.skipped

    @property
    def ticks(self) -> int:
        return self.ticked + sum(step.done for step in self.steps)


class TaskList(ABC):
    """A task file's content. A task's *place* is its index in `tasks`.

    The `with_` methods return the file's new text, changed as little as can be.
    """

    tasks: Sequence[Task]
    dependencies: Dependencies
    branch: str | None = None
    # The file has text but no task, or tells of open work beside its finished tasks.
    needs_converting: bool = False
    leftover_line: int | None = None  # The line that tells of such work.

    def __init__(self, text: str, name: str, feature: Feature) -> None:
        self.text = text  # As on disk, with any byte-order mark and CRLF.
        self.name = name
        self.feature = feature

    @property
    def is_finished(self) -> bool:
        """Whether the file has tasks, and no work is left in them or beside them."""
        is_left = self.needs_converting or any(task.is_left for task in self.tasks)
        return bool(self.tasks) and not is_left

    def order(self) -> list[int]:
        """The places of the open tasks that are not blocked, the most urgent first."""
        return [n for n, task in enumerate(self.tasks) if task.is_left and task.blocked is None]

    def ready(self) -> list[Task]:
        """The tasks that can be built now, the most urgent first."""
        return [self.tasks[place] for place in self.order() if place not in self.dependencies.waits]

    @abstractmethod
    def describe(self, task: Task) -> str:
        """The task as an agent is shown it: details, steps and the headings above it."""

    @abstractmethod
    def how_to_finish(self, task: Task) -> str:
        """What an agent is told to do once the task is done."""

    def section(self, place: int) -> Hashable:
        """A value that the tasks under one heading, or in one list of stories, share."""
        return None

    @abstractmethod
    def traces(self) -> list[Trace]:
        """What each task is recognised by."""

    def question(self, task: Task, earlier_source: str) -> str | None:
        """All that an agent has said in blocking the task, which read `earlier_source` before."""
        return task.blocked

    @abstractmethod
    def with_blocked(self, task: Task, reason: str) -> str: ...

    @abstractmethod
    def with_answer(self, task: Task, question: str, answer: str) -> str:
        """Unblocks the task, and adds to its earlier answers. Either text may be empty."""

    @abstractmethod
    def with_reopened(self, task: Task) -> str: ...

    @abstractmethod
    def source(self, task: Task, naming: Sequence[str] = ()) -> str:
        """The task's own part of the text. If it names no spec, those in `naming` are added."""

    @abstractmethod
    def ticked_source(self, task: Task, like: Task) -> str:
        """The task's source, with the ticks that `like` has."""

    @abstractmethod
    def with_sources(self, sources: Mapping[int, str]) -> str:
        """Replaces the tasks at these places."""

    @abstractmethod
    def with_tasks_of(
        self, other: "TaskList", added: Sequence[int], anchors: Mapping[int, int]
    ) -> str:
        """Adds the tasks at the places `added` in `other`, beside their neighbours there.

        `anchors` leads from a place in `other` to the same task's place here.
        """

    @abstractmethod
    def with_task(self, title: str, detail: str, spec: str) -> str:
        """Adds an open task. `title` and `detail` are one line each, and `spec` may be empty."""

    def reread(self, text: str) -> "TaskList":
        """Another version of the same file."""
        return self if text == self.text else parsed(type(self), text, self.name, self.feature)

    def follow(self, earlier: "TaskList") -> list[Task | None]:
        """For each task of `earlier`, what it has become here, or None if it was dropped."""
        if earlier.text == self.text:
            return list(self.tasks)
        places = match(earlier.traces(), self.traces())
        return [None if place is None else self.tasks[place] for place in places]

    def specs_with_work(self) -> set[str]:
        """The specs that have a task left. The task file is the spec of its stories' criteria."""
        left = [task for task in self.tasks if task.is_left]
        own = (self.name for task in left if not task.specs or task.blocked is None)
        return {*own, *(spec for task in left for spec in task.specs)}

    def counts(self) -> dict[str, int]:
        total = len(self.tasks)
        done = sum(task.done for task in self.tasks)
        blocked = sum(task.blocked is not None for task in self.tasks)
        skipped = sum(task.skipped for task in self.tasks)
        ready = total - done - blocked - skipped
        return {"total": total, "done": done, "open": ready, "blocked": blocked, "skipped": skipped}


@lru_cache(maxsize=3)  # An iteration starts from the text that the one before ended with.
def parsed(kind: type[TaskList], text: str, name: str, feature: Feature) -> TaskList:
    refuse_conflict_markers(text, name)
    return kind(text, name, feature)


def too_many(name: str, most: int = MOST_TASKS, things: str = "tasks") -> Refusal:
    return Refusal(f"{name} is over the limit of {most:,} {things}. Take the finished tasks out.")


def read_reason(text: str) -> str | None:
    """None for a denial, as in `Blocked: no`."""
    reason = one_line(text, _LONGEST_REMARK)
    return None if _DENIAL.fullmatch(reason) else reason or NO_REASON


def answered(exchanges: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """The questions that have an answer, in the form of `Task.answers`."""
    return tuple([f"{asked} → {said}" if asked else said for asked, said in exchanges if said])


def written_exchange(question: str, answer: str) -> tuple[str, str]:
    return one_line(question, _LONGEST_REMARK), one_line(answer, _LONGEST_REMARK)


def written_reason(text: str) -> str:
    """Any text, as one line that reads back as a reason."""
    return read_reason(text) or f'the reason given was "{one_line(text)}"'
