"""What the loop has learned: `.ralph/memory/`, filled from progress entries and accepted work."""

import fcntl
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..files import read_bytes, write_atomic
from ..formats import progress
from ..project import Project
from ..text import one_line
from . import facts, notes, recall
from .graph import Graph
from .table import FILES, LIMIT, Record, Table, digest, timestamp
from .words import wording


class Memory:
    """The three memory files, loaded. They are read from the project unless `at` gives others."""

    def __init__(self, project: Project, *, read_only: bool = False) -> None:
        self.project, self.read_only = project, read_only
        self._tables: dict[str, Table] = {}

    def at(self, project: Project, files: Mapping[str, bytes]) -> "Memory":
        """Switches to this version of the files. Source and logs are read in `project`."""
        self.project = project
        if not self._tables or any(files.get(t.name) != t.data for t in self._tables.values()):
            self._tables = {kind: Table(kind, files.get(name)) for kind, name in FILES.items()}
            if self.read_only:  # A read-only memory saves nothing, so it must learn again.
                self.catch_up(progress.load(project))
        return self

    @property
    def tables(self) -> dict[str, Table]:
        return self._tables or self.at(self.project, read_files(self.project))._tables

    @property
    def insights(self) -> Table:
        return self.tables["insights"]

    @property
    def graph(self) -> Graph:
        return Graph(self.project.root, self.tables["entities"], self.tables["relationships"])

    def catch_up(self, log: progress.Log) -> None:
        """Learns from the archived logs and this one, but from no entry twice."""
        logs = [*(progress.parse(progress.read(path)) for path in archived_logs(self.project)), log]
        entries = [entry for each in logs for entry in self._take_in(each, seen=Counter())]
        self.graph.drop_missing_files()
        paths = [path for entry in reversed(entries) for path in entry.files]
        self.graph.add_changes(paths, facts.declared(entry.text for entry in entries))

    def learn(self, added: progress.Log, changed: Collection[str] = (), task: str = "") -> None:
        """Learns from new entries, and from the paths that accepted work has `changed`."""
        self._take_in(added, task)
        if changed:
            self.graph.drop_missing_files(changed)
            self.graph.add_changes(changed, facts.declared(entry.text for entry in added.entries))

    def _take_in(
        self, log: progress.Log, task: str = "", seen: Counter[str] | None = None
    ) -> list[progress.Entry]:
        """Takes in patterns, learnings and `Forget:` lines. Returns the new entries with code.

        With `seen`, what was learned before is skipped. It is a counter because a log can hold the
        same entry twice.
        """
        entities, insights = self.tables["entities"], self.insights

        def is_new(table: Table, *parts: str) -> bool:
            mark = digest(*parts)
            if seen is not None:
                seen[mark] += 1
                if seen[mark] <= table.learned[mark]:
                    return False
            table.learned[mark] += 1
            table.changed = True
            return True

        for pattern in log.patterns:
            if is_new(entities, pattern) and not self.has_forgotten(pattern):
                self.graph.add_pattern(one_line(pattern, notes.MAX_LENGTH))
        for entry in log.entries:
            for item, quoted in entry.to_forget.items():
                if is_new(insights, entry.heading, item):
                    self._retire(quoted)
            for learning in entry.learnings:
                if is_new(insights, entry.heading, learning):
                    context = task or entry.summary
                    notes.add(insights, learning, context, when=timestamp(entry.when))
        return [
            entry
            for entry in log.entries
            if (entry.files or any(facts.declared([entry.text])))
            and is_new(entities, entry.heading, "files", *entry.files)
        ]

    def _retire(self, quoted: str) -> None:
        """Forgets the note that a `Forget:` line quotes from a prompt, if only one matches."""
        found = self.notes_with(re.sub(r"(\S*…)?( \(seen \d+ times\))?$", "", quoted[:2000]))
        if not (found or self.has_forgotten(quoted)):  # The agent may have added its reason.
            line = wording(quoted[:2000])
            found = self._notes([key for key in self._wordings() if line.startswith(key)])
        if len({notes.wordings(note) for note in found}) == 1:
            self.forget(found)

    def notes_with(self, text: str) -> list[Record]:
        """The insights and patterns that say just this text, or else all that contain it."""
        if not (wanted := wording(text)).strip():
            return []
        known = self._wordings()
        is_whole = wanted in known or self.has_forgotten(text)
        return self._notes([wanted] if is_whole else [key for key in known if wanted in key])

    @property
    def _note_tables(self) -> tuple[Table, Table]:
        return self.insights, self.tables["entities"]

    def _wordings(self) -> set[str]:
        indexes = (table.index(notes.wordings) for table in self._note_tables)
        return {key for index in indexes for key, rows in index.items() if rows}

    def _notes(self, keys: list[str]) -> list[Record]:
        return [t.rows[row] for t in self._note_tables for row in t.where(notes.wordings, *keys)]

    def forget(self, records: Iterable[Record]) -> None:
        """Removes notes. A digest of each stays, which keeps it from coming back."""
        keys = [key for record in records for key in notes.wordings(record)]
        self.insights.forgotten |= Counter(dict.fromkeys(map(digest, keys), 1))
        self.insights.changed = True
        for row in self.insights.where(notes.wordings, *keys):
            self.insights.remove(row)
        self.graph.drop(self.tables["entities"].where(notes.wordings, *keys))

    def drop_patterns(self, texts: Iterable[str]) -> None:
        """Removes patterns. Unlike forgotten ones, they can be learned again."""
        self.graph.drop(self.tables["entities"].where(notes.wordings, *map(wording, texts)))

    def has_forgotten(self, text: str) -> bool:
        return notes.is_forgotten(self.insights, {"learning": one_line(text, notes.MAX_LENGTH)})

    def patterns(self, log: progress.Log) -> list[str]:
        """The log's Codebase Patterns, without the forgotten ones."""
        return [pattern for pattern in log.patterns if not self.has_forgotten(pattern)]

    def entry_text(self, entry: progress.Entry) -> str:
        """The entry without its `Forget:` lines and its forgotten learnings."""
        forgotten = filter(self.has_forgotten, entry.learnings)
        return progress.without_items(entry.text, [*entry.to_forget, *forgotten])

    def context(
        self, query: str, *, budget: int, finished: Sequence[str] = (), shown: str = ""
    ) -> str:
        """The Memory Context for a prompt, without what that prompt has already in `shown`."""
        return recall.context(self.insights, self.graph, query, budget, finished, shown)

    def changed_files(self) -> dict[str, bytes]:
        """The files to write, which count as written from here on. The first change makes all."""
        tables = self.tables.values()
        if self.read_only or not any(table.changed for table in tables):
            return {}
        return {t.name: t.render() for t in tables if t.changed or t.data is None}

    def save(self) -> None:
        for name, data in self.changed_files().items():
            write_atomic(self.project.root / name, data)


@contextmanager
def editing(project: Project) -> Iterator[Memory]:
    """Locks the memory, and saves it at the end.

    The lock is on the project's folder, so that there is no lock file for git to ignore.
    """
    folder = os.open(project.root, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield (memory := Memory(project))
        memory.save()
    finally:
        os.close(folder)


def read_files(project: Project) -> dict[str, bytes]:
    paths = {name: project.root / name for name in FILES.values()}
    return {name: read_bytes(path, LIMIT) for name, path in paths.items() if path.exists()}


def archived_logs(project: Project) -> list[Path]:
    return sorted(path for path in project.archive_dir.glob("*/progress.txt") if path.is_file())
