"""What a rule is, what it is given and what it reports."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from ralph_init.lint.document import Document
from ralph_init.runner.project import Project

Severity = Literal["error", "warning"]


class Scope(NamedTuple):
    """What the rules look at."""

    project: Project
    specs: list[Document]  # Those to report on.
    all_specs: list[Document]  # The whole project's, for rules that compare.
    instructions: list[Document]  # Prompts and AGENTS.md.
    task_file: Document | None
    unreadable: list[tuple[Document, str]]  # Each with the reason.


class Hit(NamedTuple):
    document: Document
    offset: int
    message: str


class Rule(NamedTuple):
    code: str  # Users put codes in their configuration, so a code never changes its meaning.
    severity: Severity
    summary: str
    hint: str
    explanation: str
    check: Callable[[Scope], Iterable[Hit]]
    failing: str = ""  # A spec that the rule reports,
    passing: str = ""  # and the same one put right.
    whole_file: bool = False  # Its findings belong to no one line.


class Finding(NamedTuple):
    path: str
    line: int
    column: int
    code: str
    severity: Severity
    message: str
    hint: str
