"""Applies one version's edits of a task file to another, task by task.

A text merge will not do: ticks on neighbouring lines conflict in it.
"""

import re
from functools import lru_cache
from itertools import count

from .identity import match, pair_rewritten
from .marks import is_unwanted
from .model import Task, TaskList

_SAYS_DONE = re.compile(r"(?i)\W*?(?:✅|(?:recent(?:ly)? )?(?:done|completed|completions)\b)")


@lru_cache(maxsize=2)
def places(before: TaskList, after: TaskList) -> list[int | None]:
    """For each task of `before`, its place in `after`, even if it was rewritten there."""
    if before.text == after.text:
        return list(range(len(before.tasks)))
    was, now = ([(task.id, task.title) for task in one.tasks] for one in (before, after))
    if was == now and before.branch == after.branch and len({one[1] for one in was}) == len(was):
        return list(range(len(was)))
    old, new = before.traces(), after.traces()
    is_other_feature = before.branch and after.branch and before.branch != after.branch
    return match(old, new) if is_other_feature else pair_rewritten(old, new, match(old, new))


def apply(before: TaskList, after: TaskList, newest: TaskList, own: int | None = None) -> str:
    """The text of `newest`, with what `after` says beyond `before`.

    `own` is the place of the agent's task, which it may reword, annotate, block or delete. In other
    tasks only its ticks count. With no `own`, the edits are the loop's, and all of them count.
    """
    after = after if newest.text == before.text else _with_free_ids(before, after, newest)
    reported, current = places(before, after), places(before, newest)
    gone = [old for old, there in zip(before.tasks, reported, strict=True) if there is None]
    sources, blocks, is_pruned = {}, {}, False
    for place, (old, there, here) in enumerate(zip(before.tasks, reported, current, strict=True)):
        if here is None:
            continue
        now = newest.tasks[here]
        if there is None:
            if place == own and _is_pruned(old, before, after, gone):
                sources[here] = newest.ticked_source(now, _finished(now))
                is_pruned = True
            continue
        new = after.tasks[there]
        if place == own and new.skipped and not old.skipped:
            blocks[here] = "The agent thinks that this should not be built. If so, delete the task."
            continue
        is_trusted = own in (None, place) and after.source(new) != before.source(old)
        is_whole = is_trusted and not _has_swallowed(new, gone)
        if is_whole and newest.source(now) == before.source(old):
            sources[here] = after.source(new, naming=old.specs if place == own else ())
            continue
        if new.ticks > old.ticks:
            sources[here] = newest.ticked_source(now, new)
        if is_trusted and new.blocked is not None:
            blocks[here] = new.blocked
    result = newest.reread(newest.with_sources(sources))
    for here, reason in blocks.items():
        result = result.reread(result.with_blocked(result.tasks[here], reason))
    # If the agent's task is gone and a ticked one has appeared, that is the same task reworded.
    return with_new_tasks(before, after, result, current, only_open=is_pruned)


def with_new_tasks(
    before: TaskList,
    after: TaskList,
    newest: TaskList,
    current: list[int | None],
    *,
    only_open: bool = False,
) -> str:
    """Adds to `newest` the tasks that `after` has gained. `current` is `places(before, newest)`."""
    pairs = zip(places(before, after), current, strict=True)
    known = {there: here for there, here in pairs if there is not None}
    added = [place for place in range(len(after.tasks)) if place not in known]
    if only_open:
        added = [place for place in added if not after.tasks[place].done]
    if not added:
        return newest.text
    if newest.text != before.text:  # `newest` may have gained the same tasks already.
        arrived = {_name(task) for place, task in enumerate(newest.tasks) if place not in current}
        added = [place for place in added if _name(after.tasks[place]) not in arrived]
    anchors = {there: here for there, here in known.items() if here is not None}
    return newest.with_tasks_of(after, added, anchors)


def _name(task: Task) -> tuple[str, ...]:
    return task.title, *task.specs


def _with_free_ids(before: TaskList, after: TaskList, newest: TaskList) -> TaskList:
    """Renumbers each new task of `after` whose id another agent's new task has taken."""
    old, text = {task.id for task in before.tasks}, after.text
    rivals = {task.id: _name(task) for task in newest.tasks if task.id not in old}
    taken = old | rivals.keys() | {task.id for task in after.tasks}
    for task in (one for one in after.tasks if rivals.get(one.id, _name(one)) != _name(one)):
        if found := re.fullmatch(r"(\D+)(\d{1,9})", task.id):  # A bare number could be anything.
            ids = (f"{found[1]}{n:0{len(found[2])}}" for n in count(int(found[2])))
            taken.add(free := next(one for one in ids if one not in taken))
            mention = rf"(?<![\w/-]){re.escape(task.id)}(?![\w-]|\.\w)"
            text = free.join(re.split(mention, text))
    return after.reread(text)


def _is_pruned(task: Task, before: TaskList, after: TaskList, gone: list[Task]) -> bool:
    """Whether the agent deleted its task because it is done.

    That is not so if other open tasks went with it, or if a new line keeps it as unfinished work.
    """
    if any(other.is_left and other is not task for other in gone):
        return False
    name, old_lines = _words(task.title.partition(" (")[0]), set(before.text.splitlines())
    heading = ""
    for line in after.text.splitlines():
        if line.startswith("#"):
            heading = line
        if line in old_lines or not line.strip():
            continue
        is_said_done = _SAYS_DONE.match(heading) or _SAYS_DONE.match(line)
        if is_unwanted(heading) or (name in _words(line) and not is_said_done):
            return False
    return True


def _words(text: str) -> str:
    """The words without markup, and with a space around each, so that only whole ones match."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


def _has_swallowed(task: Task, gone: list[Task]) -> bool:
    """Whether other tasks have become this one's steps, and so would stand in the file twice."""
    return not {step.title for step in task.steps}.isdisjoint(other.title for other in gone)


def _finished(task: Task) -> Task:
    steps = tuple(step._replace(done=True) for step in task.steps)
    return task._replace(done=True, ticked=True, steps=steps)
