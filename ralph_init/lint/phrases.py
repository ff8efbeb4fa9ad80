"""Finds the lines on which a spec itself uses a phrase, as opposed to quoting it."""

import re

from ralph_init.lint.document import Document

_QUOTED = re.compile(r'``.*?``|`[^`]*`|"[^"]*"|“[^”]*”|\]\([^()]*\)|://\S+')
_LONGEST_LINE = 5000


def said(spec: Document, wanted: frozenset[bytes], phrase: str = "") -> list[tuple[int, str]]:
    """The lines with a cue or the phrase, each with its start, and with quotations blanked."""
    needles = [word.decode() for word in spec.cues & wanted]
    if phrase and phrase in spec.prose:
        needles.append(phrase)
    if not needles:
        return []
    lines = {line for needle in needles for line in spec.lines_with(needle)}
    return [(start, _QUOTED.sub(_blank, line[:_LONGEST_LINE])) for start, line in sorted(lines)]


def _blank(match: re.Match[str]) -> str:
    return "`" * len(match[0])
