"""Cue words, which let a rule run its patterns on a few lines and not on the whole text.

One pass over a spec finds the cues of all the rules.
"""

_LOWER_LETTERS = bytes(byte if 97 <= byte <= 122 else 32 for byte in bytes(range(256)).lower())
_all_cues: set[bytes] = set()


def cues(words: str) -> frozenset[bytes]:
    """Whole words in lower case. To be called as a rule's module loads."""
    wanted = frozenset(words.encode().split())
    _all_cues.update(wanted)
    return wanted


def cues_in(text: str) -> set[bytes]:
    return _all_cues.intersection(text.encode().translate(_LOWER_LETTERS).split())
