"""Finds the lines on which a spec itself uses a phrase, as opposed to quoting it."""

import re
from collections.abc import Iterator
from typing import AnyStr

from ralph_init.lint.cues import Cues
from ralph_init.lint.document import Document

_QUOTED = re.compile(r'``.*?``|`[^`]*`|"[^"]*"|“[^”]*”|\]\([^()]*\)|://\S+')
_LONGEST_LINE = 5000


def said(spec: Document, wanted: Cues, sign: str = "") -> list[tuple[int, str]]:
    """The lines that hold a cue or `sign`, each with its offset and with quotations blanked."""
    needles = (needle for cue in spec.cues if cue in wanted for needle in wanted[cue])
    places = [at + 1 for needle in needles for at in _each(spec.letters, needle)]
    places += _each(spec.prose, sign) if sign else ()
    lines, end = [], 0
    for at in sorted(places):
        if at > end:
            start, end = spec.prose.rfind("\n", 0, at) + 1, spec.prose.find("\n", at)
            line = spec.prose[start : min(end, start + _LONGEST_LINE)]
            lines.append((start, _QUOTED.sub(_blank, line)))
    return lines


def _each(text: AnyStr, needle: AnyStr) -> Iterator[int]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        yield at


def _blank(match: re.Match[str]) -> str:
    return "`" * len(match[0])
