"""Notes: the sentences in the memory, which are insights and patterns. Each is kept once.

A cause of rejection is an insight with the tag "rejection".
"""

import re
from collections.abc import Sequence

from ..text import one_line
from .table import Record, Table, digest, new_id, timestamp
from .words import base, wording, words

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


def text_of(record: Record) -> str:
    return str(record.get("learning") or record.get("name") or "")


def wordings(record: Record) -> tuple[str, ...]:
    """The keys by which a note is compared. Two notes that share one are the same."""
    if "learning" not in record and record.get("type") != "pattern":
        return ()
    text = text_of(record)[:MAX_LENGTH]
    if REJECTION in tags_of(record):
        return wording(text), REJECTION + wording(_VARYING.sub("0", text))
    return (wording(text),)


def is_forgotten(insights: Table, record: Record) -> bool:
    forgotten = insights.forgotten
    return bool(forgotten) and any(digest(key) in forgotten for key in wordings(record))


def add(
    insights: Table, learning: str, context: str, tags: Sequence[str] = (), when: str = ""
) -> Record | None:
    """Adds an insight or counts a repeat, and returns its record. None if it was forgotten."""
    learning, when = one_line(learning, MAX_LENGTH), when or timestamp()
    said = {"context": one_line(context), "learning": learning, "tags": list(tags)}
    if is_forgotten(insights, said):
        return None
    for row in insights.where(wordings, *wordings(said)):
        known = insights.rows[row]
        insights.update(
            row,
            tags=list(dict.fromkeys([*tags_of(known), *tags])),
            occurrences=occurrences(known) + 1,
            lastSeen=max(when, last_seen(known)),
        )
        return known
    said["tags"] = list(tags) or guess_tags(learning) or guess_tags(context) or ["general"]
    seen = {"occurrences": 1, "createdAt": when, "lastSeen": when}
    return insights.rows[insights.add({"id": new_id(), **said, **seen})]


def add_rejection(insights: Table, cause: str, task: str) -> str | None:
    """Counts a cause, which reaches no prompt. Returns advice for the person once it recurs."""
    cause = one_line(cause, 400)
    tags = [REJECTION]
    if cause.lower().startswith(("check", "the check", "commit hook", "the commit")):
        tags.append("check")
    elif "review" in cause[:30].lower():
        tags.append("review")
    same = insights.where(wordings, *wordings({"learning": cause, "tags": tags}))
    times = 1 + (occurrences(insights.rows[same[0]]) if same else 0)
    if times < RECURRING:
        add(insights, cause, task, tags)
    elif record := add(insights, cause, task, [*tags, "recurring"]):
        return f"Recurring cause of rejection ({times} times): {cause}\n{advice(record)}"
    return None


def advice(rejection: Record) -> str:
    """What a person can do about a recurring cause."""
    cause = rejection["learning"]
    if command := "check" in tags_of(rejection) and re.search("`[^`]+`", cause):
        line = f"Run {command[0]} before you finish, and fix what it reports."
    else:
        line = f"Do not repeat this: {cause.partition(': ')[2] or cause}"
    return f'Add a line to AGENTS.md, such as "- {line}", or a commit hook that catches it.'
