"""Something was ticked, yet the project is as it was."""

from collections.abc import Iterator

from ...formats.tasks import Task
from .case import Case


def causes(case: Case) -> Iterator[str]:
    worked = case.work.changes.keys() - case.flight.check_output
    if case.now and not worked and _ticks(case.now) > _ticks(case.task):
        yield "The task was ticked with no change to the project."


def _ticks(task: Task) -> tuple[bool, int]:
    return task.done, task.ticked + sum(step.done for step in task.steps)
