"""What a doubt may look at."""

from collections.abc import Sequence
from typing import NamedTuple

from ...flight import Flight
from ...formats.tasks import Task, TaskList
from ...run import Run
from ...work import Work
from ..checks import Result


class Case(NamedTuple):
    run: Run
    flight: Flight
    work: Work
    task: Task  # As it was given.
    now: Task | None  # As the agent left it; None if it was dropped.
    before: TaskList
    after: TaskList
    successors: Sequence[Task | None]  # What each task of `before` has become.
    results: Sequence[Result]
