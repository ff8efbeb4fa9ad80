"""What the loop has learned: `.ralph/memory/`, filled from progress entries and accepted work."""

import fcntl
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

from .. import progress
from ..errors import Refusal
from ..files import MEGABYTE
from ..project import Project
from .guard import LIMIT, Guard
from .knowledge import Knowledge, archived_logs
from .table import IDENTITY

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
        self.project, self.read_only = project, read_only
        self.guard = Guard(project)
        self._knowledge: Knowledge | None = None
        self._unsaved: list[Callable[[Knowledge], object]] = []

    def hold(self) -> None:
        """Until `release`, only writes made through this class count, from any process."""
        self.guard.hold()

    def release(self) -> None:
        self.guard.release()

    def foreign_edits(self) -> list[str]:
        return self.guard.foreign_edits()

    def undo_foreign_edits(self) -> None:
        self.guard.undo_foreign_edits()

    def catch_up(self, log: progress.Log) -> None:
        """Learns from the archived logs and this one, but from no entry twice."""
        archived = [progress.read(path) for path in archived_logs(self.project)]
        self.change(
            lambda knowledge: knowledge.catch_up(chain(map(progress.parse, archived), [log]))
        )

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
    def context(self, query: str, *, budget: int = 2000, finished: Sequence[str] = ()) -> str:
        """At most `budget` characters. The query's first line counts for most."""
        return self.knowledge().recall.context(query, budget, finished)

    def knowledge(self) -> Knowledge:
        with self.guard.locked(fcntl.LOCK_SH):
            return self._refresh()

    @collector_paused()
    def change(self, operation: Callable[[Knowledge], Result]) -> Result:
        result = operation(self._knowledge or self.knowledge())
        self._unsaved.append(operation)
        return result

    def save(self, operation: Callable[[Knowledge], object] | None = None) -> None:
        """`operation` runs under the same lock, so what it sees is what gets written."""
        if self.read_only:
            return
        with self.guard.locked():
            knowledge = self._refresh()
            if operation:
                operation(knowledge)
            tables = knowledge.tables.values()
            if any(table.changed for table in tables):
                drafts = {t: t.render() for t in tables if t.changed or t.data is None}
                for table, data in drafts.items():
                    if len(data) > LIMIT:
                        raise Refusal(
                            f"the memory's {table.kind} would pass {LIMIT // MEGABYTE} MB. "
                            "Run `ralph-init memory cleanup`."
                        )
                for table, data in drafts.items():
                    self.guard.write(f"{table.kind}.json", data)
                    table.saved(data)
            self._unsaved.clear()

    def _refresh(self) -> Knowledge:
        files = {kind: self.guard.read(f"{kind}.json") for kind in IDENTITY}
        knowledge = self._knowledge
        if not knowledge or any(files[kind] != t.data for kind, t in knowledge.tables.items()):
            knowledge = self._knowledge = Knowledge(self.project, files)
            for operation in self._unsaved:
                operation(knowledge)
        return knowledge
