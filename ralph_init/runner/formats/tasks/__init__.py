"""The task file: a Markdown plan or a prd.json, behind one model."""

from collections.abc import Sequence

from ...errors import Refusal
from ...files import decode, read_bytes
from ...project import Project
from ..toolkits import NO_FEATURE, Feature
from .identity import Trace, match
from .model import Step, Task, TaskList, parsed
from .plan import Plan
from .prd import Prd

__all__ = [
    "Step",
    "Task",
    "TaskList",
    "dropped_steps",
    "is_prd",
    "load",
    "open_steps",
    "parse",
    "spaced",
]


def is_prd(name: str) -> bool:
    return name.lower().endswith(".json")


def parse(text: str, name: str, feature: Feature = NO_FEATURE) -> TaskList:
    if name.lower().endswith((".yaml", ".yml", ".toml", ".csv", ".tsv", ".jsonl", ".xml")):
        raise Refusal(
            f"{name} is in a format that the loop cannot read. It reads Markdown (`- [ ] Title`) "
            "and JSON (prd.json). Write the tasks in one of those, and name that as the task file."
        )
    return parsed(Prd if is_prd(name) else Plan, text, name, feature)


def load(project: Project, name: str = "") -> TaskList:
    """A missing or blank file holds no task."""
    place = name or project.moved_task_file() or project.config.task_file
    name = name or project.config.task_file
    return parse(decode(read_bytes(project.root / place), place), name, project.feature(name))


def spaced(task_list: TaskList) -> str:
    """The text with a blank line between tasks of different specs, so that their ticks merge."""
    return task_list.spaced() if isinstance(task_list, Plan) else task_list.text


def dropped_steps(before: Task, after: Task) -> list[str]:
    """The titles of the open steps of `before` that `after` no longer has."""
    old, new = ([Trace(step.title, step.done) for step in task.steps] for task in (before, after))
    return [
        step.title
        for step, place in zip(before.steps, match(old, new), strict=True)
        if place is None and not step.done
    ]


def open_steps(titles: Sequence[str], task: Task) -> list[str]:
    """The `titles` that are not ticked steps of the task."""
    places = match([Trace(title, False) for title in titles], [Trace(*step) for step in task.steps])
    return [
        title
        for title, place in zip(titles, places, strict=True)
        if place is None or not task.steps[place].done
    ]
