"""The agent's report leaves less work than its own task accounts for."""

from collections.abc import Iterator

from ...formats.tasks import dropped_steps, report
from ...text import some
from .case import Case


def causes(case: Case) -> Iterator[str]:
    work = case.work
    before, after = work.base.ledger.tasks, work.ledger.tasks
    if not work.now.done and after.follow(before)[work.place] is None:
        yield f"The task was rewritten, and is still open: {some([work.task.title])}."
    if work.task.steps != work.now.steps and dropped_steps(work.task, work.now):
        yield f"Steps or criteria were dropped from: {some([work.task.title])}."
    pairs = enumerate(zip(before.tasks, report.places(before, after), strict=True))
    ticked = [
        old.title
        for place, (old, new) in pairs
        if place != work.place and new is not None and after.tasks[new].ticks > old.ticks
    ]
    if ticked:
        yield f"Other tasks, or their steps, were ticked: {some(ticked)}."
