"""Tells by content what only stands among the specs. `runner.specs` does so by name."""

import os
import re

from ralph_init.lint.document import Document

_PLACEHOLDER_TITLE = re.compile(r"(?:^|[:—–-] )(?:\[[^\]]+\]|<[^>]+>|\{+[^}]+\}+)$")
_OTHER_TITLE = re.compile(
    r"(?:^|[:—–-] )(?:change ?log|release notes|table of contents|index|readme|template)$"
    r"|\b(?:spec(?:ification)?s?|feature|task|story|prd) (?:index|template|directory|changelog)$"
    r"|\b(?:roadmap|implementation plan|specifications|specs)$|\b(?:review|audit)\b.*\breport$"
)
_RELEASE = re.compile(r"\[?(?:v?\d+\.\d+\.\d+|\d{4}-\d\d-\d\d|unreleased)", re.IGNORECASE)
_ENTRY = re.compile(r"\n[ \t]*(?:[-*+|]|\d+\.)[^\n]*?\.md\b")
# Spec Kit and OpenSpec keep these beside each spec.md.
_COMPANIONS = ("plan", "tasks", "research", "data-model", "quickstart", "design", "proposal")


def is_spec(document: Document, file: str) -> bool:
    """False for an index, a changelog, a template, a roadmap or a report."""
    title = document.title
    if title and _PLACEHOLDER_TITLE.search(title.text[-100:]):
        return False
    if document.topic:
        return True
    if title and _OTHER_TITLE.search(title.name[-100:]):
        return False
    if document.name in _COMPANIONS and os.path.exists(f"{os.path.dirname(file)}/spec.md"):
        return False
    return not _is_changelog(document) and not _is_index(document)


def _is_changelog(document: Document) -> bool:
    sections = [heading for heading in document.headings if heading.level == 2]
    return bool(sections) and all(_RELEASE.match(heading.text) for heading in sections[:3])


def _is_index(document: Document) -> bool:
    if document.prose.count(".md") < 3:
        return False
    entries = len(_ENTRY.findall(document.prose))
    lines = sum(bool(line.strip(" |-:")) for line in document.prose.split("\n"))
    return entries >= 3 and entries >= 0.4 * (lines - len(document.headings))
