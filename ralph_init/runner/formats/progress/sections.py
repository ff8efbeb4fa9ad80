"""Cuts a log into entries, Codebase Patterns and other text, without reading what they say."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...files import BOM
from .dates import DATE

Kind = Literal["entry", "patterns", "other"]

STORY_ID = re.compile(
    r"\b[A-Za-z][A-Za-z0-9]{0,15}(?:[-_][A-Z]{1,12})?-\d+(?:\.\d+)*[a-z]?\b(?!-\d)"
)
_PATTERNS = r"[^\w\n]{0,12}code ?base patterns\b"
PATTERNS_LINE = re.compile(rf"\n{_PATTERNS}", re.IGNORECASE)
_PATTERNS_HEADING = re.compile(_PATTERNS, re.IGNORECASE)
_PATTERNS_TITLE = re.compile(rf"{_PATTERNS}(?:[^\w\n]*$| \()", re.IGNORECASE)
_DATED_OTHERWISE = re.compile(rf"{_PATTERNS}|\W*(?:started|last updated)\W*:", re.IGNORECASE)
_ENTRY_PARTS = re.compile(r"(?:\n(?!#|---).*){0,40}?\n\W{0,8}(?:learnings|files changed)", re.I)
_LOG_TITLE = re.compile(r".{0,60}\bprogress log\s*$", re.IGNORECASE)
_NUMBERED = re.compile(
    r"[\W_]{0,8}(?:(?i:iteration|session|story|task|loop|run|entry)[ :#]{1,3}\S{0,12}\d"
    r"|[A-Z]{1,12}(?:-[A-Z]{1,12})?-\d)"
)
_NOT_WORK = re.compile(  # Headings of reference sections, and of the parts of an entry.
    r"[\W_]*+(?:[\w'-]+ ){0,2}(?:patterns?|files?(?: changed| modified| created)?|notes?|context"
    r"|learn(?:ings?|ed)(?: for future iterations)?|gotchas|steps|summary|status|overview|log"
    r"|progress|history|entries|iterations|sessions|tasks|stories|work|decisions|commands|conventions"
    r"|issues|architecture|structure|stack|format|template|references?|blockers|completed|todo"
    r"|verification|what was (?:implemented|done)|changes|info(?:rmation)?|state)[\W_]*+$"
    r"|\W*date\b.*\bid\W*$",
    re.IGNORECASE,
)
_LINE = re.compile(
    r"\n {0,3}(?:(?P<hashes>#{1,6})(?!#)(?: |(?=\d{4}))|(?P<rule>(?:-{3,}|={3,}|\*{3,}|_{3,}) *$)"
    r"|(?P<opener>```+(?!.*`)|~~~+|<!--)|(?<=\n)(?!- |\* |\s))(?P<text>.*)",
    re.MULTILINE,
)
_LEVEL_TWO = re.compile(r"\n## (.*)")
_DECORATION = " \t#*_=-[("
_HEADLESS = 7  # The level of an entry that starts with a plain line.


class Section(NamedTuple):
    kind: Kind
    start: int
    end: int


def scannable(text: str) -> str:
    """The text with LF for line ends, after one more LF. Each offset is the original's plus 1."""
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")
    return "\n\n" + text[1:] if text.startswith(BOM) else "\n" + text


def is_anchor(heading: str) -> bool:
    """Whether a `##` heading has a date. Such an "anchor" always starts an entry."""
    return bool(DATE.search(heading, 0, 200)) and not _DATED_OTHERWISE.match(heading)


def sections(source: str, start: int = 0) -> Iterator[Section]:
    """The sections of `scannable` text from `start` on, with offsets into the original text."""
    kind: Kind = "other"
    for next_kind, position in _starts(source, start):
        if position > start:
            yield Section(kind, start, position)
        kind, start = next_kind, position
    if start < len(source) - 1:
        yield Section(kind, start, len(source) - 1)


def _starts(source: str, start: int) -> Iterator[tuple[Kind, int]]:
    """The kind and the offset of each section."""
    kind: Kind = "other"
    level = 0
    ruled = False  # Whether a rule has closed the entry.
    dated = False  # Once entries have dates, a heading alone no longer makes one.
    beside_patterns = False  # Headings between the patterns and the next rule are seldom entries.
    for line in _visible_lines(source, start):
        text, depth = line["text"], len(line["hashes"] or "")
        inside = kind != "other" and not ruled and (depth or _HEADLESS) > level
        found: Kind | None = None
        if line["rule"]:
            if kind == "patterns" and not _is_underline(source, line.start()):
                found = "other"
            ruled, beside_patterns = kind == "entry", False
        elif depth == 2 and is_anchor(text):
            found, dated = "entry", True
        elif depth == 1 and _LOG_TITLE.match(text):
            found = "other"
        elif inside and kind == "entry":
            continue
        elif (_PATTERNS_HEADING if depth else _PATTERNS_TITLE).match(text):
            found, depth = "patterns", depth or 2
        elif not depth and (inside or dated):
            found = "entry" if _starts_with_date(text) else None
        elif inside:
            numbered = _NUMBERED.match(text) and not _NOT_WORK.match(text[:200])
            found = "entry" if numbered or _starts_with_date(text) else None
        elif _starts_entry(line, depth, wary=dated or beside_patterns):
            found = "entry"
        elif kind == "patterns":
            found = "other"
        if found:
            kind, level, ruled = found, depth or _HEADLESS, False
            beside_patterns = found == "patterns" or (beside_patterns and found == "other")
            yield kind, line.start()


def _starts_entry(line: re.Match[str], depth: int, *, wary: bool) -> bool:
    """Whether a heading without an anchor's date starts an entry. `wary` asks for more signs."""
    text = line["text"][:200]
    if _NUMBERED.match(text):
        return True
    if depth < 2:  # A log's title, or a line such as "Started:", may hold a date too.
        return _starts_with_date(text)
    if depth > 2:
        return is_anchor(text)
    if _NOT_WORK.match(text) or _DATED_OTHERWISE.match(text):
        return False
    names_story = STORY_ID.match(text.partition(" - ")[2])
    return not wary or bool(names_story or _ENTRY_PARTS.match(line.string, line.end()))


def _starts_with_date(text: str) -> bool:
    return bool(DATE.match(text.lstrip(_DECORATION)))


def _is_underline(source: str, newline: int) -> bool:
    """Whether a rule only underlines the title "Codebase Patterns"."""
    above = source[source.rfind("\n", 0, newline) + 1 : newline]
    return not above.startswith("#") and bool(_PATTERNS_TITLE.match(above))


def _visible_lines(source: str, position: int) -> Iterator[re.Match[str]]:
    """Headings, rules and unindented lines, except those in a closed code block or comment."""
    next_anchor = 0
    unclosed: set[str] = set()
    while line := _LINE.search(source, position):
        position = line.end()
        if not line["opener"]:
            yield line
            continue
        if next_anchor < position:
            anchors = (h.start() for h in _LEVEL_TWO.finditer(source, position) if is_anchor(h[1]))
            next_anchor, unclosed = next(anchors, len(source)), set()
        closer = r"-->" if line["opener"] == "<!--" else rf"\n *{line['opener'][:4]}+ *(?=\n|$)"
        if closer not in unclosed:
            if end := re.compile(closer).search(source, line.end("opener"), next_anchor):
                position = end.end()
            else:
                unclosed.add(closer)
