"""The task file was changed in a way that leaves less work."""

from collections import defaultdict
from collections.abc import Iterator

from ...formats.tasks import Task, dropped_steps
from ...text import some
from .case import Case


def causes(case: Case) -> Iterator[str]:
    titles = defaultdict(list)
    for old, new in zip(case.before.tasks, case.successors, strict=True):
        if not old.done and (edit := _edit(old, new, own=old == case.task)):
            titles[edit].append(old.title)
    for edit, names in titles.items():
        yield f"{edit}: {some(names)}."


def _edit(old: Task, new: Task | None, *, own: bool) -> str | None:
    if new is None:
        return "Open tasks were dropped or rewritten"
    if old.steps != new.steps and dropped_steps(old, new):
        return "Steps or criteria were dropped from"
    if own:
        return None
    if new.ticked > old.ticked or sum(s.done for s in new.steps) > sum(s.done for s in old.steps):
        return "Other tasks, or their steps, were ticked"
    if (new.blocked is None) != (old.blocked is None):
        return "Other tasks were blocked or unblocked"
    return None
