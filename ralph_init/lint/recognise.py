"""Tells specs from indexes, templates and the like by content. `formats.specs` goes by name."""

import re
from itertools import islice

from ralph_init.lint.document import Document

_PLACEHOLDER_TITLE = re.compile(
    r"(?i)(?:^|[:—–-] (?=.*(?:name|title|feature|topic)))(?:\[[^\]]+\]|<[^>]+>|\{+[^}]+\}+)$"
)
_OTHER_TITLE = re.compile(
    r"(?:^|[:—–-] )(?:change ?log|release notes|table of contents|index|readme|template)$"
    r"|\b(?:spec(?:ification)?s?|feature|task|story|prd) (?:index|template|directory|changelog)$"
    r"|\b(?:roadmap|implementation plan)$|\b(?:review|audit)\b.*\breport$"
)
# A spec may have one of these paths too, but then it declares its topic.
_OTHER_PATH = re.compile(
    r"(?i)/(?:templates/(?!spec\.)[^/]*|template[-_](?:spec|feature|task)[^/]*|contributing|license"
    r"|specs?[-_]index|change-?log[-_]v?\d[^/]*)\.\w+$"
)
_RELEASE = re.compile(r"\[?(?:v?\d+\.\d+\.\d+|\d{4}-\d\d-\d\d|unreleased)", re.IGNORECASE)
_SECTION = re.compile(r"\n## +(.*)")
_ENTRY = re.compile(r"[-*+|]|\d+\.")


def is_spec(document: Document) -> bool:
    """False for an index, a changelog, a template, a roadmap or a report."""
    title = document.title
    if title and _PLACEHOLDER_TITLE.search(title.text[-100:]):
        return False
    if document.topic:
        return True
    if _OTHER_PATH.search(document.path) or (title and _OTHER_TITLE.search(title.name[-100:])):
        return False
    return not _is_changelog(document) and not _is_index(document)


def _is_changelog(document: Document) -> bool:
    sections = (_RELEASE.match(found[1]) for found in _SECTION.finditer(document.prose))
    return bool(next(sections, None)) and all(islice(sections, 2))


def _is_index(document: Document) -> bool:
    """Whether the lines mostly name other files, or the title says that this lists specs."""
    is_list = bool(document.title and document.title.name.endswith(("specs", "specifications")))
    mentions = document.prose.count(".md")
    if mentions < 2 or (not is_list and 10 * mentions < document.prose.count("\n")):
        return False
    lines = [line.lstrip() for line in document.prose.split("\n") if line.strip(" |-:")]
    entries = sum(".md" in line and bool(_ENTRY.match(line)) for line in lines)
    text_lines = sum(not line.startswith("#") for line in lines)
    if entries < (2 if is_list else max(3, 0.4 * text_lines)):
        return False
    return not any("acceptance" in heading.name for heading in document.headings)
