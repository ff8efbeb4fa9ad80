"""The words of a topic or a heading that carry its meaning."""

import re

_FILLERS = """a an the of for to in on at by as with from into via its their this that each every
all any is are be can will shall should must and or it spec specification feature"""
_FILLER_WORDS = frozenset(_FILLERS.split())
_WORD = re.compile(r"[^\W_]+")


def keywords(text: str) -> frozenset[str]:
    """The meaningful words, in lower case and without plural or third-person endings."""
    return frozenset(map(_stem, set(_WORD.findall(text.lower())) - _FILLER_WORDS))


def _stem(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if word.endswith("s") and not word.endswith("ss") else word
