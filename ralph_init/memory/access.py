"""How commands open the memory: with whatever the progress logs have added since the last run."""

import hashlib
import json
from contextlib import AbstractContextManager, suppress

from ralph_init.runner.files import read_bytes, write_atomic
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import LIMIT, Memory
from ralph_init.runner.memory.knowledge import Knowledge, archived_logs
from ralph_init.runner.memory.table import IDENTITY
from ralph_init.runner.project import Project
from ralph_init.runner.system import lock


def read(project: Project) -> Knowledge:
    """Leaves the memory's files as they are."""
    memory = Memory(project)
    if _loop_is_at_work(memory):
        return memory.knowledge()
    knowledge = _with_logs(memory)
    knowledge.graph.drop_missing_files()
    return knowledge


def writing(project: Project) -> AbstractContextManager[Knowledge]:
    """Keeps other processes out, and saves at the end."""
    memory = Memory(project)
    if not _loop_is_at_work(memory):
        memory.catch_up(progress.load(project))
    return memory.saving()


def _loop_is_at_work(memory: Memory) -> bool:
    """Then it learns from the log, and a second writer would only get in its way."""
    return bool(lock.holder(memory.project))


def _with_logs(memory: Memory) -> Knowledge:
    """Learning from long logs takes longer than a query, so the result is kept until they change.

    The copy has a line for its stamp, and one for each kind of record.
    """
    project = memory.project
    logs = [*map(progress.read, archived_logs(project)), progress.load(project).text]
    copy = project.state_dir / "memory-caught-up" if project.top and any(logs) else None
    if copy:
        stamp = _stamp(memory, logs)
        stamped, *files = read_bytes(copy, 4 * LIMIT).split(b"\n")
        if stamped == stamp:
            return Knowledge(project, dict(zip(IDENTITY, files, strict=True)))
    knowledge = memory.knowledge()
    knowledge.catch_up(map(progress.parse, logs))
    if copy:
        tables = knowledge.tables.values()
        files = [json.dumps({table.kind: table.records}).encode() for table in tables]
        with suppress(OSError):  # Inside the sandbox it is read-only.
            write_atomic(copy, b"\n".join([stamp, *files]))
    return knowledge


def _stamp(memory: Memory, logs: list[str]) -> bytes:
    digest = hashlib.sha256()
    for log in logs:
        digest.update(log.encode(errors="surrogateescape") + b"\0")
    for kind in IDENTITY:
        content = memory.read(f"{kind}.json")
        digest.update(b"missing" if content is None else content + b"\0")
    return b"1 " + digest.hexdigest().encode()
