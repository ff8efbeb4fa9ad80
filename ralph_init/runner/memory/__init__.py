"""What the loop has learned: `.ralph/memory/`, filled from progress entries and accepted work."""

import fcntl
import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from ..errors import Refusal
from ..files import MEGABYTE, read_bytes, write_atomic
from ..formats import progress
from ..project import Project
from . import recall
from .knowledge import Knowledge, archived_logs
from .table import IDENTITY

LIMIT = 100 * MEGABYTE
Result = TypeVar("Result")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records hold no cycles, and looking for some takes a third of the time in a large memory."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Memory:
    """Changes stay in RAM until `save`. If another process writes first, they are made again."""

    def __init__(self, project: Project, *, read_only: bool = False) -> None:
        self.project = project
        self.read_only = read_only
        self._knowledge: Knowledge | None = None
        self._unsaved: list[Callable[[Knowledge], object]] = []

    def catch_up(self, log: progress.Log) -> None:
        """Learns from the archived logs and this one, but from no entry twice."""
        logs = [*(progress.parse(progress.read(path)) for path in archived_logs(self.project)), log]
        self.change(lambda knowledge: knowledge.graph.drop_missing_files())
        self.change(lambda knowledge: knowledge.catch_up(logs))

    def learn(
        self,
        added: progress.Log,
        changed: Sequence[str] = (),
        deleted: Sequence[str] = (),
        task: str = "",
    ) -> None:
        """`added` holds new entries only. Paths are relative to the project."""
        self.change(lambda knowledge: knowledge.learn(added, changed, deleted, task))

    def record_rejection(self, cause: str, task: str) -> str | None:
        """Returns a suggestion once the cause is recurring."""
        return self.change(lambda knowledge: knowledge.insights.add_rejection(cause, task))

    @collector_paused()
    def context(
        self, query: str, *, budget: int, finished: Sequence[str] = (), shown: str = ""
    ) -> str:
        """At most `budget` characters. The query's first line counts for most."""
        return recall.context(self.knowledge(), query, budget, finished)

    def patterns(self, log: progress.Log) -> list[str]:
        return log.patterns

    def entry_text(self, entry: progress.Entry) -> str:
        return entry.text

    def knowledge(self) -> Knowledge:
        with self.locked(fcntl.LOCK_SH):
            return self._refresh()

    @collector_paused()
    def change(self, operation: Callable[[Knowledge], Result]) -> Result:
        result = operation(self._knowledge or self.knowledge())
        self._unsaved.append(operation)
        return result

    def save(self) -> None:
        if not self.read_only:
            with self.saving():
                pass

    @contextmanager
    def saving(self) -> Iterator[Knowledge]:
        """No other process writes between what the caller sees here and the save at the end."""
        with self.locked():
            yield (knowledge := self._refresh())
            tables = knowledge.tables.values()
            if any(table.changed for table in tables):
                drafts = {t: t.render() for t in tables if t.changed or t.data is None}
                if max(map(len, drafts.values())) > LIMIT:
                    raise Refusal(
                        f"a memory file would pass {LIMIT // MEGABYTE} MB. "
                        "Run `ralph-init memory cleanup`."
                    )
                for table, data in drafts.items():
                    self.write(f"{table.kind}.json", data)
                    table.data, table.changed = data, False
            self._unsaved.clear()

    @contextmanager
    def locked(self, kind: int = fcntl.LOCK_EX) -> Iterator[None]:
        """Locks the project's folder itself, so there is no lock file to commit or delete."""
        descriptor = os.open(self.project.root, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, kind)
            yield
        finally:
            os.close(descriptor)

    def read(self, name: str) -> bytes | None:
        path = self.project.memory_dir / name
        return read_bytes(path, LIMIT) if path.exists() else None

    def write(self, name: str, data: bytes) -> None:
        write_atomic(self.project.memory_dir / name, data)

    def _refresh(self) -> Knowledge:
        files = {kind: self.read(f"{kind}.json") for kind in IDENTITY}
        knowledge = self._knowledge
        if not knowledge or any(files[kind] != t.data for kind, t in knowledge.tables.items()):
            knowledge = self._knowledge = Knowledge(self.project, files)
            for operation in self._unsaved:
                operation(knowledge)
        return knowledge


class RunMemory(Memory):
    """During a run, the files are those of the loop's tip, and a save changes only `files`."""

    files: dict[str, bytes]

    def at(self, project: Project, files: Mapping[str, bytes]) -> "RunMemory":
        """`project` is where the source files are read."""
        self.project, self.files = project, dict(files)
        self.knowledge().graph.root = project.root
        return self

    def read(self, name: str) -> bytes | None:
        return self.files.get(f".ralph/memory/{name}")

    def write(self, name: str, data: bytes) -> None:
        self.files[f".ralph/memory/{name}"] = data
