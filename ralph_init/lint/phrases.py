"""Finds the lines on which a spec itself uses a phrase, as opposed to quoting it.

Rules name cue words, so that their patterns run on a few lines and not on the whole text. One pass
over a spec finds the cues of all the rules.
"""

import re

from ralph_init.lint.document import Document

_QUOTED = re.compile(r'``.*?``|`[^`]*`|"[^"]*"|“[^”]*”|\]\([^()]*\)|://\S+')
_LONGEST_LINE = 5000
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() and byte < 128 else 32 for byte in range(256))
_all_cues: set[bytes] = set()


def cues(words: str) -> frozenset[bytes]:
    """Whole words in lower case. To be called as a rule's module loads."""
    wanted = frozenset(words.encode().split())
    _all_cues.update(wanted)
    return wanted


def said(spec: Document, wanted: frozenset[bytes], phrase: str = "") -> list[tuple[int, str]]:
    """The lines with a cue or the phrase, each with its start, and with quotations blanked."""
    if spec.cues is None:
        spec.cues = _all_cues.intersection(spec.lower.encode().translate(_LETTERS_ONLY).split())
    needles = [word.decode() for word in spec.cues & wanted]
    if phrase and phrase in spec.lower:
        needles.append(phrase)
    if not needles:
        return []
    lines = {line for needle in needles for line in spec.lines_with(needle)}
    return [(start, _QUOTED.sub(_blank, line[:_LONGEST_LINE])) for start, line in sorted(lines)]


def _blank(match: re.Match[str]) -> str:
    return "`" * len(match[0])
