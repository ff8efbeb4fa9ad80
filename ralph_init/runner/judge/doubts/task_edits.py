"""The agent's report leaves less work than its own task accounts for."""

from collections.abc import Iterator

from ...formats.tasks import Task, dropped_steps, is_prd, report
from ...text import some
from .case import Case, Doubt


def causes(case: Case) -> Iterator[Doubt]:
    work = case.work
    before, after = work.base.ledger.tasks, work.ledger.tasks
    if not work.now.done and after.follow(before)[work.place] is None:
        yield Doubt(f"The task was rewritten, and is still open: {some([work.task.title])}.")
    if dropped := _dropped(work.task, work.now, is_story=is_prd(before.name)):
        yield Doubt(f"Steps or criteria were dropped from the task: {some(dropped)}.")
    pairs = enumerate(zip(before.tasks, report.places(before, after), strict=True))
    ticked = [
        old.title
        for place, (old, new) in pairs
        if place != work.place and new is not None and after.tasks[new].ticks > old.ticks
    ]
    if ticked:
        yield Doubt(f"Other tasks, or their steps, were ticked: {some(ticked)}.")


def _dropped(before: Task, now: Task, *, is_story: bool) -> list[str]:
    """Steps may be reworded as they are ticked, or summed up in a new title. Criteria may not."""
    if before.steps == now.steps:
        return []
    dropped = dropped_steps(before, now)
    was = {step.title for step in before.steps}
    reworded = sum(step.done and step.title not in was for step in now.steps)
    is_summed_up = now.done and not now.steps and now.title != before.title
    is_accounted_for = len(now.steps) >= len(before.steps) and reworded >= len(dropped)
    return dropped if is_story or not (is_summed_up or is_accounted_for) else []
