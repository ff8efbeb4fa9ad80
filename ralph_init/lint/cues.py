"""Cue words, which let a rule run its patterns on a few lines and not on the whole text.

One pass over a spec finds the cues of all the rules.
"""

from collections.abc import Iterable

Cues = dict[bytes, list[bytes]]  # What to look for, by the longest word in it.

_LOWER_LETTERS = bytes(byte if 97 <= byte <= 122 else 32 for byte in bytes(range(256)).lower())
_all_cues: set[bytes] = set()


def cues(words: str, phrases: Iterable[str] = ()) -> Cues:
    """Registers whole words and phrases, in lower case. Call it as a rule's module loads."""
    wanted: Cues = {}
    for text in (*words.split(), *phrases):
        wanted.setdefault(max(text.encode().split(), key=len), []).append(f" {text} ".encode())
    _all_cues.update(wanted)
    return wanted


def letters_of(text: str) -> bytes:
    """The text in lower case, with a space for each character that is no ASCII letter."""
    return text.encode("ascii", "replace").translate(_LOWER_LETTERS)


def cues_in(letters: bytes) -> set[bytes]:
    return _all_cues.intersection(letters.split())
