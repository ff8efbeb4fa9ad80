"""What the planner is asked for, and what makes its plan usable."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from .agents import Reply
from .arguments import Options
from .errors import Refusal
from .formats import specs, tasks
from .formats.tasks import Task, TaskList
from .project import PROMPTS, Project
from .text import one_line, some
from .work import Notes


class Request(NamedTuple):
    changed: Mapping[str, str] = MappingProxyType({})  # Plan only these specs; each has its diff.
    audit: str = ""  # Instead, audit this spec, which has no criteria.
    problem: str = ""  # Why the last plan was refused.


class Planned(NamedTuple):
    task_list: TaskList
    notices: list[str]


class Refused(NamedTuple):
    problem: str


def how_to_write_one(task_list: TaskList) -> str:
    name = task_list.name
    if line := task_list.leftover_line:
        return f"{name}:{line} tells of pending work. Give it a `- [ ]` box, or reword the line."
    example = "- [ ] Total the cart"
    if tasks.is_prd(name):
        example = '{"userStories": [{"id": "US-001", "title": "Total the cart", "passes": false}]}'
    return (
        f"there is no {PROMPTS['plan']} to plan with. Write the tasks in {name}, as in: {example}"
    )


def judge(
    project: Project,
    options: Options,
    before: TaskList,
    notes: Notes,
    reply: Reply,
    request: Request,
) -> Planned | Refused:
    name = before.name
    if not reply.finished:
        return Refused(f"the planner did not finish: {one_line(reply.detail)}")
    try:
        after = notes.tasks(before)
    except Refusal as error:
        return Refused(str(error))
    if not after.tasks:
        return Refused(f"{name} holds no task")
    if not any(task.is_left for task in after.tasks) and after.branch == before.branch:
        pairs = zip(before.tasks, after.follow(before), strict=True)
        gone = (old for old, new in pairs if old.is_left and (new is None or new.skipped))
        if dropped := [old.title for old in gone if request.changed.keys().isdisjoint(old.specs)]:
            return Refused(f"it leaves nothing open, yet drops the open tasks {some(dropped)}")
    if (
        (request.audit or request.changed)
        and options.mode == "build"
        and after.branch != before.branch
    ):
        return Refused("it changed the branch name")
    wanted = specs.paths(project)
    if request.audit or request.changed:  # A plan need not name a spec that it never named.
        wanted = [path for path in wanted if request.changed.get(path) == ""]
    unnamed = [path for path in wanted if path not in after.text and not after.feature.specs]
    if unnamed and not (tasks.is_prd(name) or options.scope):
        return Refused(f"{name} does not name, in a task or as already met, {some(unnamed, 20)}")
    return _keeping_open_work(before, after)


def _keeping_open_work(before: TaskList, after: TaskList) -> Planned:
    """Only verified work finishes a task, and only a person unblocks one."""
    if before.branch != after.branch:
        return Planned(after, [])  # A new feature, whose stories may reuse the ids of the last.
    notices = []
    pairs = [one for one in zip(before.tasks, after.follow(before), strict=True) if one[0].is_left]
    if dropped := [old.title for old, new in pairs if new is None or new.skipped]:
        notices.append(f"The planner dropped or rewrote open tasks: {some(dropped)}")
    kept = [(old, after.tasks.index(new)) for old, new in pairs if new and _differ(old, new)]
    for old, index in kept:
        if after.tasks[index].done:
            after = after.reread(after.with_reopened(after.tasks[index]))
        if old.blocked is not None and after.tasks[index].blocked is None:
            after = after.reread(after.with_blocked(after.tasks[index], old.blocked))
    if kept:
        titles = some([old.title for old, _ in kept])
        notices.append(f"The planner ticked or unblocked these tasks, which was undone: {titles}")
    return Planned(after, notices)


def _differ(old: Task, new: Task) -> bool:
    return new.done or (old.blocked is not None and new.is_left and new.blocked is None)
