"""Takes from an agent's version of the log what it may change, and leaves the rest as it was."""

from collections import Counter
from typing import NamedTuple

from .dates import now
from .entries import RULE, heading_for
from .log import Log, parse
from .sections import is_anchor
from .writing import (
    HEADER_LINE,
    fresh_log,
    in_style_of,
    is_blank,
    other_lines,
    tidy,
    with_entries,
    with_patterns,
)

_ELIDED = "\n## 0001-01-01 - the earlier entries\n---\n"  # Stands for the untouched entries.


class Reconciled(NamedTuple):
    text: str
    added: Log  # Only the new entries and patterns.
    tampered: bool  # Something that was there before had been changed or removed.


def reconciled(before: str, after: str, task_id: str = "") -> Reconciled:
    """`before`, with the new entries of `after` and its edits to Codebase Patterns.

    New text that has no heading gets one, for `task_id`.
    """
    if after == before:
        return Reconciled(before, Log(""), False)
    old = parse("" if is_blank(before) else before)
    old_rest, new_rest = _without_shared_entries(old, after)
    entries, loose_lines, tampered = _additions(old_rest, new_rest)
    entries = [_anchored(entry, task_id) for entry in entries]
    if loose_lines and entries:
        entries[-1] += "\n" + "\n".join(loose_lines)
    elif loose_lines:
        heading = [] if loose_lines[0].startswith("## ") else [heading_for(task_id)]
        entries.append(_anchored("\n".join([*heading, *loose_lines]), task_id))

    known, kept = set(old.patterns), set(new_rest.patterns)
    patterns = [pattern for pattern in new_rest.patterns if pattern not in known]
    # An agent may correct a pattern, but not remove most of them.
    tampered |= len(known - kept) > max(len(known) / 2, bool(kept))
    if not tampered and len(old.pattern_sections) == len(new_rest.pattern_sections) == 1:
        text = _with_patterns_of(old, new_rest)
    else:
        text = with_patterns(old, patterns)
    text = with_entries(text, entries)
    if before.endswith("\n") and _is_plain_append(before, after, entries):
        text = after
    added = with_entries(fresh_log(patterns), entries) if entries or patterns else ""
    return Reconciled(text or before, Log(added), tampered)


def _anchored(entry: str, task_id: str) -> str:
    """The entry under a dated `##` heading, so that it is read as one wherever it stands."""
    first, newline, body = entry.partition("\n")
    if not first.lstrip().startswith("#"):
        return f"{heading_for(task_id)}\n{entry}"
    title = first.lstrip("# ")
    return f"## {title if is_anchor(title) else f'{now()} - {title}'}{newline}{body}"


def _is_plain_append(before: str, after: str, entries: list[str]) -> bool:
    """Whether the agent appended one entry and did nothing else, so that its bytes can stay."""
    appended = after[len(before) :]
    return appended.endswith("\n") and [tidy(appended)] == entries and after.startswith(before)


def _without_shared_entries(old: Log, after: str) -> tuple[Log, Log]:
    """Both logs with the earlier entries elided, if those are untouched. This saves time."""
    top = old.first_entries[0].start if old.first_entries else len(old.text)
    body = old.text[top:]
    position = after.find(body) if body else -1
    if position < 0 or any(section.start > top for section in old.pattern_sections):
        return old, Log(after)
    above, below = after[:position], after[position + len(body) :]
    return Log(old.text[:top] + _ELIDED), Log(above + _ELIDED + below)


def _additions(old: Log, new: Log) -> tuple[list[str], list[str], bool]:
    """The new entries, the new lines outside any entry, and whether old text is missing."""
    missing = Counter(tidy(old.part(section)) for section in old.entry_sections)
    unknown = []
    for entry in (tidy(new.part(section)) for section in new.entry_sections):
        if missing[entry] > 0:
            missing[entry] -= 1
        else:
            unknown.append(entry)
    by_heading = {entry.partition("\n")[0]: entry for entry in +missing}
    bodies = {entry.partition("\n")[2] for entry in +missing} - {""}

    old_lines, new_lines = other_lines(old), other_lines(new)
    loose_lines = [
        line for line in new_lines if line not in old_lines and not HEADER_LINE.fullmatch(line)
    ]
    entries = []
    for entry in unknown:
        heading, _, body = entry.partition("\n")
        earlier = by_heading.pop(heading, None)
        if earlier is None and body not in bodies:
            entries.append(entry)
        elif earlier and entry.startswith(earlier + "\n"):
            missing[earlier] -= 1
            added = entry[len(earlier) :].split("\n")
            loose_lines += (line for line in added if line and not RULE.match(line))
    return entries, loose_lines, bool(+missing or old_lines.keys() - new_lines.keys())


def _with_patterns_of(old: Log, new: Log) -> str:
    """The text of `old`, with the Codebase Patterns section of `new`."""
    section = old.pattern_sections[0]
    was, edited = old.part(section), tidy(new.part(new.pattern_sections[0]))
    if tidy(was) == edited:
        return old.text
    end = section.start + len(was.rstrip())
    return old.text[: section.start] + in_style_of(old.text, edited) + old.text[end:]
