"""Learnings and causes of rejection: each is kept once, tagged and counted."""

import re
from collections.abc import Sequence

from ..text import one_line
from .repeats import Repeats
from .table import Record, Table, new_id, timestamp
from .words import base, words

MAX_LENGTH = 2000
RECURRING = 3
REJECTION = "rejection"
_TOPICS = {
    "testing": "test pytest jest vitest mock fixture assert coverage playwright e2e flaky",
    "database": "database db sql sqlite postgres postgresql mysql migration schema orm prisma",
    "api": "api endpoint http graphql rest route webhook grpc",
    "auth": "auth authentication authorization login oauth jwt password credential",
    "ui": "ui css component react vue svelte tailwind browser dom button",
    "build": "build compile compiler bundle webpack vite makefile cargo docker ci deploy",
    "config": "config configuration env environment settings toml yaml",
    "types": "type typecheck typescript mypy pyright tsc typing",
    "lint": "lint linter eslint ruff prettier clippy formatter",
    "dependencies": "dependency package npm pnpm yarn pip uv install",
    "errors": "error exception panic crash retry timeout",
    "performance": "performance slow cache latency benchmark",
    "concurrency": "async await thread mutex deadlock race concurrent goroutine",
    "git": "git commit branch rebase gitignore",
    "security": "security secret sanitize xss csrf injection",
    "gotcha": "gotcha beware careful pitfall",
}
_TOPIC_OF = {base(word): tag for tag, group in _TOPICS.items() for word in group.split()}
_VARYING = re.compile(
    r"(?:/private)?/(?:tmp|var/(?:tmp|folders))/\S*|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|\d[\d.,:]*(?:\s?(?:ms|s|m|h|seconds?|minutes?)\b)?"
)


def tags_of(record: Record) -> list[str]:
    tags = record.get("tags")
    if isinstance(tags, str):
        return [tag.strip() for tag in tags.split(",") if tag.strip()]
    return list(map(str, tags)) if isinstance(tags, list) else []


def occurrences(record: Record) -> int:
    number = record.get("occurrences")
    if type(number) is int:
        return max(number, 1)
    whole = number is not None and re.fullmatch(r"\s*(\d{1,15})(\.0*)?\s*", str(number))
    return max(int(whole[1]), 1) if whole else 1


def last_seen(record: Record) -> str:
    """When any kind of record was last written, or "" if it does not say."""
    fields = ("lastSeen", "updatedAt", "timestamp", "createdAt")
    return next((str(record[field]) for field in fields if record.get(field)), "")


def guess_tags(text: str) -> list[str]:
    found = map(_TOPIC_OF.get, map(base, words(text)))
    return list(dict.fromkeys(filter(None, found)))[:4]


class Insights:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._repeats: dict[bool, Repeats] = {}  # Causes of rejection are kept apart.

    def add(self, learning: str, context: str, tags: Sequence[str] = (), when: str = "") -> int:
        """The row of the new insight, or of the one that it repeats."""
        learning, when = one_line(learning, MAX_LENGTH), when or timestamp()
        row = self.table.by_identity.get((learning.casefold(),))
        if row is None:
            row = self._like(tags).find(_comparable(learning, tags))
        if row is None or row not in self.table.rows:
            guessed = tags or guess_tags(learning) or guess_tags(context) or ["general"]
            said = {"context": one_line(context), "learning": learning, "tags": list(guessed)}
            seen = {"occurrences": 1, "createdAt": when, "lastSeen": when}
            row = self.table.add({"id": new_id(), **said, **seen})
            self._like(tags).add(row, _comparable(learning, tags))
            return row
        record = self.table.rows[row]
        self.table.update(
            row,
            tags=list(dict.fromkeys([*tags_of(record), *tags])),
            occurrences=occurrences(record) + 1,
            lastSeen=max(when, last_seen(record)),
        )
        return row

    def add_rejection(self, cause: str, task: str) -> str | None:
        task, cause = one_line(task), one_line(cause, 400)
        by_check = cause.lower().startswith(("check", "the check", "commit hook", "the commit"))
        source = ["check"] if by_check else ["review"] if "review" in cause[:30].lower() else []
        row = self.add(cause, task, [REJECTION, *source])
        record = self.table.rows[row]
        if record.get("context") != task:
            self.table.update(row, context=task, acrossTasks=True)
        if (times := occurrences(record)) < RECURRING:
            return None
        self.table.update(row, tags=list(dict.fromkeys([*tags_of(record), "recurring"])))
        return f"Recurring cause of rejection ({times} times): {cause}\n{advice(record)}"

    def _like(self, tags: Sequence[str]) -> Repeats:
        if (is_cause := REJECTION in tags) not in self._repeats:
            sentences = {
                row: _comparable(record["learning"], tags)
                for row, record in self.table.rows.items()
                if (REJECTION in tags_of(record)) == is_cause
            }
            self._repeats[is_cause] = Repeats(sentences)
        return self._repeats[is_cause]


def advice(rejection: Record) -> str:
    """What a person can do about a recurring cause."""
    cause = rejection["learning"]
    if command := "check" in tags_of(rejection) and re.search("`[^`]+`", cause):
        line = f"Run {command[0]} before you finish, and fix what it reports."
    else:
        line = f"Do not repeat this: {cause.partition(': ')[2] or cause}"
    return f'Add a line to AGENTS.md, such as "- {line}", or a commit hook that catches it.'


def _comparable(learning: str, tags: Sequence[str]) -> str:
    learning = learning[:MAX_LENGTH]
    return _VARYING.sub("0", learning) if REJECTION in tags else learning
