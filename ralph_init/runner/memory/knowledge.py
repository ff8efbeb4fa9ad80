"""The three memory files as loaded, and how progress logs fill them."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..formats import progress
from ..project import Project
from ..text import one_line
from .facts import Fact, declared
from .graph import Graph
from .insights import Insights
from .table import Table, timestamp

_LABEL = re.compile(r"^what (was|I) (implemented|done|did)\W*", re.IGNORECASE)


class Knowledge:
    def __init__(self, project: Project, files: Mapping[str, bytes | None]) -> None:
        self.tables = {
            kind: Table(kind, data, project.relative(project.memory_dir / f"{kind}.json"))
            for kind, data in files.items()
        }
        self.insights = Insights(self.tables["insights"])
        self.graph = Graph(project.root, self.tables["entities"], self.tables["relationships"])

    def catch_up(self, logs: Iterable[progress.Log]) -> None:
        """Takes from the logs, oldest first, whatever the ledgers do not list."""
        entries = [entry for log in logs for entry in self._read(log, "", Counter())]
        paths = [path for entry in reversed(entries) for path in entry.files]
        self.graph.add_changes(paths, _declared(entries), "")

    def learn(
        self, added: progress.Log, changed: Sequence[str], deleted: Sequence[str], task: str
    ) -> None:
        self._read(added, task, None)
        self.graph.drop_files(set(deleted))
        if changed:  # What an agent declares counts only with work that was accepted.
            self.graph.add_changes(changed, _declared(added.entries), one_line(task, 120))

    def _read(self, log: progress.Log, task: str, met: Counter[str] | None) -> list[progress.Entry]:
        """Takes in patterns and learnings; returns the entries whose files are news.

        `met` counts within one log, which can hold the same entry twice. None: all is new.
        """

        def is_news(kind: str, *parts: str) -> bool:
            table, digest = self.tables[kind], _digest(*parts)
            if met is not None:
                met[digest] += 1
                if met[digest] <= table.times_marked[digest]:
                    return False
            table.mark(digest)
            return True

        for pattern in log.patterns:
            if is_news("entities", pattern):
                self.graph.add_pattern(pattern)
        for entry in log.entries:
            if news := [new for new in entry.learnings if is_news("insights", entry.heading, new)]:
                context, when = task or one_line(_subject(entry)), timestamp(entry.when)
                for learning in news:
                    self.insights.add(learning, context, when=when)
        return [
            entry
            for entry in log.entries
            if (entry.files or any(declared(entry.text)))
            and is_news("entities", entry.heading, "files", *entry.files)
        ]


def archived_logs(project: Project) -> list[Path]:
    return sorted(path for path in project.archive_dir.glob("*/progress.txt") if path.is_file())


def _digest(*parts: str) -> str:
    """Blind to spacing, so that a log keeps its identity when an editor reflows it."""
    text = "".join("\0".join(parts).split())
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=6).hexdigest()


def _declared(entries: Iterable[progress.Entry]) -> list[Fact]:
    return [fact for entry in entries for fact in declared(entry.text)]


def _subject(entry: progress.Entry) -> str:
    """What the entry is about: its task, and the first line that says what was done."""
    lines = (line.strip("#*-+ \t\r") for line in entry.text.splitlines()[1:6])
    skipped = ("thread", "files", "learning", "code:")
    summary = next(filter(None, (_LABEL.sub("", line) for line in lines)), "")
    if not summary or summary.lower().startswith(skipped):
        return entry.task_id or entry.heading
    return f"{entry.task_id}: {summary}" if entry.task_id else summary
