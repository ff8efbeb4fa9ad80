"""The task file, the progress log and the memory: what only the loop writes during a run."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..files import decode, read_bytes
from ..formats import progress, tasks
from ..formats.tasks import TaskList, report
from .ownership import MEMORY_FILES, Ownership
from .repository import Repository


class Ledger(NamedTuple):
    names: Ownership
    files: Mapping[str, bytes]  # The content of each file that exists.

    @classmethod
    def at(cls, repository: Repository, commit: str, unversioned: Mapping[str, bytes]) -> "Ledger":
        found = {name: repository.read(commit, name) for name in repository.versioned}
        files = {name: content for name, content in found.items() if content is not None}
        return cls(repository.ownership, {**files, **unversioned})

    @property
    def tasks(self) -> TaskList:
        name = self.names.task_file
        content = self.files.get(self._task_file, b"")
        return tasks.parse(decode(content, name), name, self.names.feature)

    @property
    def _task_file(self) -> str:
        return self.names.put_away if self.is_put_away else self.names.task_file

    @property
    def is_put_away(self) -> bool:
        return self.names.task_file not in self.files and self.names.put_away in self.files

    @property
    def log_name(self) -> str:
        """Where new entries go."""
        return self.names.side_log or self.names.progress_file

    def text(self, name: str) -> str:
        return self.files.get(name, b"").decode(errors="surrogateescape")

    def with_text(self, name: str, text: str) -> "Ledger":
        content = text.encode(errors="surrogateescape")
        is_same = content == self.files.get(name, b"")
        return self if is_same else self._replace(files={**self.files, name: content})

    def with_tasks(self, text: str) -> "Ledger":
        """A plan that was put away comes back if it changes."""
        if self.is_put_away and text != self.tasks.text:
            return self._moved(self.names.put_away, self.names.task_file).with_tasks(text)
        return self if self.is_put_away else self.with_text(self.names.task_file, text)

    def put_away(self) -> "Ledger":
        """Moves a finished plan to where its tool keeps finished ones."""
        if self.is_put_away or not (self.names.put_away and self.tasks.is_finished):
            return self
        return self._moved(self.names.task_file, self.names.put_away)

    def _moved(self, old: str, new: str) -> "Ledger":
        return self._replace(files={**self.only(self.files.keys() - {old}), new: self.files[old]})

    def with_entries(self, added: str) -> "Ledger":
        """Adds a log's entries and patterns."""
        if not added:
            return self
        return self.with_text(self.log_name, progress.extend(self.text(self.log_name), added))

    def only(self, names: Iterable[str]) -> dict[str, bytes]:
        return {name: self.files[name] for name in names if name in self.files}

    def carried_over(self, before: "Ledger", newest: "Ledger") -> "Ledger":
        """`newest`, with the edits that led from `before` to this one."""
        result, names = newest, self.names
        old, new, current = (one.text(one._task_file) for one in (before, self, newest))
        if new not in (old, current):
            new = new if current == old else report.apply(before.tasks, self.tasks, newest.tasks)
            result = result.with_tasks(new)
        if self.is_put_away and not before.is_put_away:
            result = result.put_away()
        for name in filter(None, (names.progress_file, names.side_log)):
            old, new, current = (one.text(name) for one in (before, self, newest))
            if new == old:
                continue
            if current != old:
                new = progress.extend(current, progress.reconciled(old, new).added.text)
            result = result.with_text(name, new)
        # Where both have changed the memory, the next start learns the rest from the log.
        if newest.only(MEMORY_FILES) == before.only(MEMORY_FILES):
            return result._replace(files={**result.files, **self.only(MEMORY_FILES)})
        return result


def in_checkout(repository: Repository, names: Iterable[str]) -> dict[str, bytes]:
    paths = {name: repository.project.root / name for name in names}
    return {name: read_bytes(p, progress.LIMIT) for name, p in paths.items() if p.is_file()}
