"""The task files that a project has, and which of them has work left."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .errors import Refusal
from .files import read_bytes
from .formats import tasks, toolkits
from .project import Project


class Candidate(NamedTuple):
    task_file: str
    left: int = 0
    problem: str = ""  # Why it cannot be read.


def candidates(project: Project) -> Iterator[Candidate]:
    """Other tools' files that hold tasks, first the feature that is in use or names the branch."""
    head = read_bytes(project.git_dir / "HEAD").decode(errors="replace") if project.top else ""
    current = {head.strip().rpartition("/")[2], *map(project.in_use, toolkits.TOOLKITS)} - {""}
    names = project.other_task_files()
    for name in sorted(names, key=lambda name: toolkits.feature_name(name) not in current):
        try:
            task_list = tasks.load(project, name)
        except Refusal as refusal:
            yield Candidate(name, problem=str(refusal))
            continue
        # Such files as docs/plans/*.md may be anything.
        if task_list.tasks or toolkits.of(name).specs:
            is_unclear = task_list.needs_converting
            yield Candidate(name, sum(task.is_left for task in task_list.tasks) or is_unclear)


def choose(found: Iterable[Candidate]) -> str | None:
    """The first with work left. If there is none, one that cannot be read, or else the last."""
    others = []
    for candidate in found:
        if candidate.left:
            return candidate.task_file
        others.append(candidate)
    unreadable = [one for one in others if one.problem]
    return (unreadable or others)[-1].task_file if others else None


def waiting(project: Project) -> list[str]:
    """The other task files of the same tool that have work left."""
    own = project.config.task_file
    found = candidates(project) if toolkits.feature_name(own) else ()
    others = (one.task_file for one in found if one.left and one.task_file != own)
    return [name for name in others if toolkits.of(name) == toolkits.of(own)]
