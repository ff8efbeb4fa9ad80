"""How commands open the memory: with whatever the progress logs have added since the last run."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ralph_init.runner import lock, progress
from ralph_init.runner.files import read_bytes, write_atomic
from ralph_init.runner.memory import Memory
from ralph_init.runner.memory.knowledge import Knowledge, archived_logs
from ralph_init.runner.project import Project

Result = TypeVar("Result")


def read(project: Project) -> Knowledge:
    """Leaves the memory's files as they are."""
    return _open(project).knowledge()


def write(project: Project, operation: Callable[[Knowledge], Result]) -> Result:
    results: list[Result] = []
    _open(project).save(lambda knowledge: results.append(operation(knowledge)))
    return results[0]


def _open(project: Project) -> Memory:
    memory = Memory(project)
    if lock.holder(project) or memory.guard.is_held():
        return memory  # The log can hold an entry that the loop is about to learn from.
    # Parsing long logs takes longer than a query, so a stamp remembers that they held no news.
    knowledge = memory.knowledge()
    stamp = _stamp(project, knowledge)
    stamp_file = project.top and project.state_dir / "memory-caught-up"
    if stamp_file and read_bytes(stamp_file) == stamp:
        memory.change(lambda knowledge: knowledge.graph.drop_missing_files())
        return memory
    memory.catch_up(progress.load(project))
    tables = knowledge.tables.values()
    if stamp_file and any(t.digests for t in tables) and not any(t.changed for t in tables):
        with suppress(OSError):  # Inside the sandbox it is read-only.
            write_atomic(stamp_file, stamp)
    return memory


def _stamp(project: Project, knowledge: Knowledge) -> bytes:
    """Of the logs, and of what the memory has taken from them."""
    digest = hashlib.sha256()
    for path in (*archived_logs(project), *progress.side_logs(project), project.progress_file):
        digest.update(read_bytes(path, progress.LIMIT) + b"\0")
    for table in knowledge.tables.values():
        digest.update(" ".join(table.digests).encode(errors="replace") + b"\0")
    return b"1 " + digest.hexdigest().encode()
