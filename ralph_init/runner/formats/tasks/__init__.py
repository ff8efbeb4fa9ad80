"""The task file: a Markdown plan or a prd.json, behind one model."""

from collections.abc import Sequence

from ...files import decode, read_bytes
from ...project import Project
from .identity import Trace, match
from .model import Step, Task, TaskList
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


def parse(text: str, name: str) -> TaskList:
    return (Prd if is_prd(name) else Plan).read(text, name)


def load(project: Project) -> TaskList:
    """A missing or blank file holds no task."""
    name = project.config.task_file
    return parse(decode(read_bytes(project.task_file), name), name)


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
    """Those of `titles` that `task` does not have as ticked steps."""
    places = match([Trace(title, False) for title in titles], [Trace(*step) for step in task.steps])
    return [
        title
        for title, place in zip(titles, places, strict=True)
        if place is None or not task.steps[place].done
    ]
