"""How commands open the memory: with whatever the progress logs have added since the last run."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ralph_init.runner.files import read_bytes, write_atomic
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory, archived_logs, editing, read_files
from ralph_init.runner.memory.table import FILES, LIMIT
from ralph_init.runner.project import Project
from ralph_init.runner.system import lock


@contextmanager
def writing(project: Project) -> Iterator[Memory]:
    """Keeps other processes out, and saves at the end."""
    with editing(project) as memory:
        if not lock.holder(project):  # A running loop learns from the log by itself.
            memory.catch_up(progress.load(project))
        yield memory


def read(project: Project) -> Memory:
    """The memory with what the logs have added. It changes no file of the project.

    Learning from long logs takes longer than a query, so the result is cached in the git directory.
    The cache has a line with a hash of its sources, then a line for each kind of record.
    """
    files, log, memory = read_files(project), progress.load(project), Memory(project)
    logs = [*map(progress.read, archived_logs(project)), log.text]
    if not any(logs) or lock.holder(project):
        memory.at(project, files).graph.drop_missing_files()
        return memory
    sources = [*(text.encode(errors="surrogateescape") for text in logs), *files.values()]
    stamp = b"2 " + hashlib.sha256(b"\0".join(sources)).hexdigest().encode()
    copy = project.state_dir / "memory-caught-up" if project.top else None
    stamped, *kept = (read_bytes(copy, 4 * LIMIT) if copy else b"").split(b"\n")
    if stamped == stamp:
        memory.at(project, dict(zip(FILES.values(), kept, strict=True))).graph.drop_missing_files()
        return memory
    memory.at(project, files).catch_up(log)
    if copy:
        kept = [json.dumps({kind: t.records}).encode() for kind, t in memory.tables.items()]
        with suppress(OSError):  # Inside the sandbox, the git directory is read-only.
            write_atomic(copy, b"\n".join([stamp, *kept]))
    return memory
