"""Adds to a log's text. What is there stays byte for byte, and new lines end as its lines do."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from ...files import BOM
from ...text import one_line
from .dates import now
from .entries import RULE, files_line, read_entry, thread_line
from .log import Log, parse

PATTERNS_HEADING = "## Codebase Patterns\n"
HEADER_LINE = re.compile(r"#.*\bprogress\b.*|started:.*|<!--.*-->", re.IGNORECASE)


def fresh_log(patterns: Iterable[str] = ()) -> str:
    return _fresh_log(_bullets(patterns))


def restarted(text: str) -> str:
    """A fresh log with the Codebase Patterns of `text`, as they were written."""
    log = Log(text)
    bodies = (tidy(log.part(section)).partition("\n")[2] for section in log.pattern_sections)
    return _fresh_log("".join(body + "\n" for body in bodies if body))


def append(text: str, entry: str) -> str:
    if is_blank(text):
        text = fresh_log()
    ending = text[-4:].replace("\r\n", "\n")
    gap = "" if ending.endswith("\n\n") else "\n" if ending.endswith("\n") else "\n\n"
    return text + in_style_of(text, gap + entry.rstrip() + "\n")


def merge(text: str, *sides: str) -> str:
    """Folds in the entries and patterns of side logs. What is already there is not added again."""
    if not sides:
        return text
    main = Log(text)
    known = Counter(tidy(main.part(section)) for section in main.entry_sections)
    entries: list[str] = []
    patterns: list[str] = []
    for side in map(Log, sides):
        patterns += side.patterns
        for entry in (tidy(side.part(section)) for section in side.entry_sections):
            known[entry] -= 1
            if known[entry] < 0:
                entries.append(entry)
    return with_entries(with_patterns(main, patterns), entries)


def extend(text: str, added: str) -> str:
    """Adds every entry of the log `added`, and those of its patterns that are new."""
    new = Log(added)
    entries = [tidy(new.part(section)) for section in new.entry_sections]
    return with_entries(with_patterns(parse(text), new.patterns), entries)


def with_earlier(text: str, count: int, added: str) -> str:
    """Like `extend`, but the entries go before the last `count` that the loop has added."""
    if not (added and count):
        return extend(text, added)
    start = Log(text).start_of_last(count)
    return append(extend(text[:start], added), text[start:])


def completed(text: str, files: Collection[str], thread: str | None = None) -> str:
    """Adds to the last entry what the agent need not write: its files, and an Amp thread.

    The entry has its time already, from `reconciled`.
    """
    start = Log(text).start_of_last(1)
    lines = text[start:].splitlines(keepends=True)
    entry = read_entry(text[start:])
    if files and not entry.files:
        lines.insert(entry.text.count("\n") + 1, in_style_of(text, files_line(files) + "\n"))
    if thread and thread not in entry.text:
        lines.insert(1, in_style_of(text, thread_line(thread) + "\n"))
    return text[:start] + "".join(lines)


def without_items(text: str, items: Iterable[str]) -> str:
    """Removes these bullets, each given on one line, however they are wrapped in the text."""
    for item in items:
        wrapped = r"\s+".join(map(re.escape, item.split()))
        own_lines = rf"\r?\n[ \t]*(?:(?:[-+*•–]|\d+[.)])\s+)?{wrapped}"
        text = re.sub(
            rf"(?:{own_lines}|(?<=[:：*_]) ?{wrapped})[ \t]*(?=\r?$)", "", text, flags=re.M
        )
    return text


def with_entries(text: str, entries: list[str]) -> str:
    return append(text, "\n".join(f"{entry}\n---\n" for entry in entries)) if entries else text


def with_patterns(log: Log, patterns: Iterable[str]) -> str:
    """The log's text, with the patterns that it lacked."""
    text, known = log.text, set(log.patterns)
    if not (new := _bullets(p for p in dict.fromkeys(patterns) if p not in known)):
        return text
    if is_blank(text):
        return _fresh_log(new)
    if log.pattern_sections:
        section = log.pattern_sections[0]
        end = section.start + len(log.part(section).rstrip("\r\n"))
        return text[:end] + in_style_of(text, "\n" + new.removesuffix("\n")) + text[end:]
    if not log.first_entries:
        return append(text, f"{PATTERNS_HEADING}{new}\n---")
    top = log.first_entries[0].start
    return text[:top] + in_style_of(text, f"{PATTERNS_HEADING}{new}\n---\n\n") + text[top:]


def other_lines(log: Log) -> dict[str, None]:
    """The lines outside entries and patterns, in order."""
    parts = (tidy(log.part(section)) for section in log.sections if section.kind == "other")
    lines = (line for part in parts for line in part.split("\n"))
    return dict.fromkeys(line for line in lines if line and not RULE.match(line))


def tidy(part: str) -> str:
    """A section without what editors may change: line ends, trailing space, the closing rule."""
    lines = [line.rstrip() for line in part.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    while lines and (not lines[-1] or RULE.match(lines[-1])):
        lines.pop()
    return "\n".join(lines).lstrip(BOM + "\n")


def is_blank(text: str) -> bool:
    return not text[:1000].strip(BOM + " \t\r\n") and not text[1000:].strip()


def in_style_of(text: str, addition: str) -> str:
    """`addition`, with CRLF line ends if `text` has them."""
    crlf = text[: text.find("\n") + 1].endswith("\r\n")
    return addition.replace("\r\n", "\n").replace("\n", "\r\n") if crlf else addition


def _fresh_log(patterns: str) -> str:
    return f"# Ralph Progress Log\nStarted: {now()}\n---\n\n{PATTERNS_HEADING}{patterns}\n---\n"


def _bullets(patterns: Iterable[str]) -> str:
    return "".join(f"- {one_line(pattern, len(pattern) + 1)}\n" for pattern in patterns)
