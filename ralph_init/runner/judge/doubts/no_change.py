"""Something was ticked, yet the project is as it was."""

from collections.abc import Iterator

from .case import Case, Doubt


def causes(case: Case) -> Iterator[Doubt]:
    work = case.work
    if not work.changes and (work.now.done or work.now.ticks > work.task.ticks):
        yield Doubt("The task was ticked with no change to the project.")
