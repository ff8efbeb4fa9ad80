"""Other tools' task files in a project, and which of them have work left."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .errors import Refusal
from .files import read_bytes
from .formats import tasks, toolkits
from .project import Project


class TaskFile(NamedTuple):
    path: str
    left: int = 0  # How many of its tasks are still to be built.
    problem: str = ""  # Why the file cannot be read.


def task_files(project: Project) -> Iterator[TaskFile]:
    """The feature that its tool is working on, or that the branch is named after, comes first."""
    head = read_bytes(project.git_dir / "HEAD").decode(errors="replace") if project.top else ""
    current = {head.strip().rpartition("/")[2], *map(project.in_use, toolkits.TOOLKITS)} - {""}
    names = project.other_task_files()
    for name in sorted(names, key=lambda name: toolkits.feature_name(name) not in current):
        try:
            task_list = tasks.load(project, name)
        except Refusal as refusal:
            yield TaskFile(name, problem=str(refusal))
            continue
        # Without tasks, a file such as docs/plans/*.md may be any document.
        if task_list.tasks or toolkits.of(name).specs:
            left = sum(task.is_left for task in task_list.tasks)
            # Work that has no checkbox yet counts as one task.
            yield TaskFile(name, 1 if task_list.needs_converting else left)


def choose(found: Iterable[TaskFile]) -> str | None:
    """The first with work left. If there is none, one that cannot be read, or else the last."""
    others = []
    for one in found:
        if one.left:
            return one.path
        others.append(one)
    unreadable = [one for one in others if one.problem]
    return (unreadable or others)[-1].path if others else None


def waiting(project: Project) -> list[str]:
    """The other task files of the same tool that have work left."""
    own = project.config.task_file
    found = task_files(project) if toolkits.feature_name(own) else ()
    others = (one.path for one in found if one.left and one.path != own)
    return [name for name in others if toolkits.of(name) == toolkits.of(own)]
