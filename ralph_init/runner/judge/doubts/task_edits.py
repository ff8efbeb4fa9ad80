"""The agent's report shrinks its own task, or ticks other tasks."""

import re
from collections.abc import Iterator

from ...formats.tasks import dropped_steps, is_prd, report
from ...text import some
from ...work import Work
from .case import Case, Doubt

# "Skipped" and "deferred" often tell what the code does, so they count only as a label or a plan.
_PUT_OFF = re.compile(
    r"""(?im)[-–—(\[:"*]\s*(deferred|skipp(ed|ing)|partial)\s*([-–—)\]:;,."*]|$)"""
    r"|\b(deferred|skipp(ed|ing)) (to|until|for now)\b|\bstill (todo|missing)\b"
    r"|\b(postponed|stubbed|no longer needed|not (yet |fully )?implemented|won't (do|fix))\b"
)


def causes(case: Case) -> Iterator[Doubt]:
    work = case.work
    before, after = work.base.ledger.tasks, work.ledger.tasks
    if not work.now.done and after.follow(before)[work.place] is None:
        yield Doubt(f"The task was rewritten, and is still open: {some([work.task.title])}.")
    was, now = before.source(work.task), after.source(work.now)
    if work.now.done and _PUT_OFF.search(now) and not _PUT_OFF.search(was):
        yield Doubt(f"The task is ticked, but says that it was put off: {some([work.now.title])}.")
    if work.task.steps != work.now.steps and (dropped := _dropped(work)):
        yield Doubt(f"Steps or criteria were dropped from the task: {some(dropped)}.")
    pairs = enumerate(zip(before.tasks, report.places(before, after), strict=True))
    ticked = [
        old.title
        for place, (old, new) in pairs
        if place != work.place and new is not None and after.tasks[new].ticks > old.ticks
    ]
    if ticked:
        yield Doubt(f"Other tasks, or their steps, were ticked: {some(ticked)}.")


def _dropped(work: Work) -> list[str]:
    """The steps or criteria that the task has lost.

    Steps may be reworded as they are ticked, or give way to a summary. A story's criteria may not.
    """
    old, new, before, after = work.task, work.now, work.base.ledger.tasks, work.ledger.tasks
    dropped = dropped_steps(old, new)
    if is_prd(before.name):
        return dropped
    titles = {step.title for step in old.steps}
    reworded = sum(step.done and step.title not in titles for step in new.steps)
    is_reworded = len(new.steps) >= len(old.steps) and reworded >= len(dropped)
    was, now = (set(re.findall(r"\w\w+", x)) for x in (before.source(old), after.source(new)))
    is_summed_up = new.done and not new.steps and not now <= was
    return [] if is_reworded or is_summed_up else dropped
