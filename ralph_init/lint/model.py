"""What a rule is, what it is given and what it reports."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from ralph_init.lint.document import Document, Topic
from ralph_init.runner.project import Project

Severity = Literal["error", "warning"]


class Card(NamedTuple):
    """A summary of one spec, for the rules that compare specs."""

    path: str
    title: str
    top: int
    topic: Topic | None
    tokens: int

    @classmethod
    def of(cls, file: Document) -> "Card":
        return cls(file.path, file.own_title, file.top, file.topic, file.tokens)


class Scope(NamedTuple):
    """What the rules look at: some specs, or the project with a card for each of its specs."""

    project: Project
    specs: Sequence[Document] = ()
    cards: Sequence[Card] = ()
    instructions: Sequence[Document] = ()  # Prompts and AGENTS.md.
    task_file: Document | None = None
    unreadable: Sequence[tuple[Document, str]] = ()  # Each file, and why it cannot be read.


class Hit(NamedTuple):
    """What a rule yields. It becomes a `Finding`, unless a comment in the file ignores it."""

    file: Document | Card
    offset: int
    message: str


class Rule(NamedTuple):
    code: str  # Users put codes in their configuration, so a code never changes its meaning.
    severity: Severity
    summary: str
    hint: str
    explanation: str
    check: Callable[[Scope], Iterable[Hit]]
    failing: str = ""  # An example that the rule reports.
    passing: str = ""  # The same example, put right.
    whole_file: bool = False  # The findings are about the file, and not about one line.


class Finding(NamedTuple):
    path: str
    line: int
    column: int
    code: str
    severity: Severity
    message: str
    hint: str
