"""Applies one version's edits of a task file to another, task by task.

A text merge will not do: ticks on neighbouring lines conflict in it.
"""

from functools import lru_cache

from .identity import match, pair_rewritten
from .model import Task, TaskList


@lru_cache(maxsize=2)
def places(before: TaskList, after: TaskList) -> list[int | None]:
    """For each task of `before`, its place in `after`, even if it was rewritten there."""
    if before.text == after.text:
        return list(range(len(before.tasks)))
    old, new = before.traces(), after.traces()
    return pair_rewritten(old, new, match(old, new))


def apply(before: TaskList, after: TaskList, newest: TaskList, own: int | None = None) -> str:
    """The text of `newest`, with what `after` says beyond `before`.

    An agent's `own` task may be reworded, annotated, blocked or pruned. Of the others only ticks
    count. With no `own`, the edits are the loop's, and it may have changed any task.
    """
    reported, current = places(before, after), places(before, newest)
    sources, blocks = {}, {}
    for place, (old, there, here) in enumerate(zip(before.tasks, reported, current, strict=True)):
        if here is None:
            continue
        now = newest.tasks[here]
        if there is None:
            if place == own:
                sources[here] = newest.ticked(now, _finished(now))
            continue
        new = after.tasks[there]
        is_trusted = own in (None, place) and after.source(new) != before.source(old)
        if is_trusted and newest.source(now) == before.source(old):
            sources[here] = after.source(new, naming=old.specs if place == own else ())
            continue
        if new.ticks > old.ticks:
            sources[here] = newest.ticked(now, new)
        if is_trusted and new.blocked is not None:
            blocks[here] = new.blocked
    result = newest.reread(newest.with_sources(sources))
    for here, reason in blocks.items():
        result = result.reread(result.with_blocked(result.tasks[here], reason))
    return with_new_tasks(before, after, result, current)


def with_new_tasks(
    before: TaskList, after: TaskList, newest: TaskList, current: list[int | None]
) -> str:
    """`current` gives each task of `before` its place in `newest`."""
    pairs = zip(places(before, after), current, strict=True)
    known = {there: here for there, here in pairs if there is not None}
    added = [place for place in range(len(after.tasks)) if place not in known]
    if not added:
        return newest.text
    if newest.text != before.text:  # The same edits may have reached it by another way.
        arrived = {task.title for place, task in enumerate(newest.tasks) if place not in current}
        added = [place for place in added if after.tasks[place].title not in arrived]
    anchors = {there: here for there, here in known.items() if here is not None}
    return newest.with_tasks_of(after, added, anchors)


def _finished(task: Task) -> Task:
    steps = tuple(step._replace(done=True) for step in task.steps)
    return task._replace(done=True, ticked=True, steps=steps)
