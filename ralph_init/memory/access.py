"""How commands open the memory: with whatever the progress logs have added since the last run."""

from collections.abc import Callable
from typing import TypeVar

from ralph_init.runner import lock, progress
from ralph_init.runner.memory import Memory
from ralph_init.runner.memory.knowledge import Knowledge
from ralph_init.runner.project import Project

Result = TypeVar("Result")


def read(project: Project) -> Knowledge:
    """Writes nothing."""
    return _open(project).knowledge()


def write(project: Project, operation: Callable[[Knowledge], Result]) -> Result:
    results: list[Result] = []
    _open(project).save(lambda knowledge: results.append(operation(knowledge)))
    return results[0]


def _open(project: Project) -> Memory:
    memory = Memory(project)
    # During a run the log can hold an entry that the loop is about to learn from.
    if not (lock.holder(project) or memory.guard.is_held()):
        memory.catch_up(progress.load(project))
    return memory
