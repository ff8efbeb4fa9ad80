"""Which specs a piece of text names."""

import re
from functools import lru_cache

from ..toolkits import HOMES

_WORD = re.compile("[sS][pP][eE][cC]")  # Every mention starts in a word with "spec" in it.
_HOME = "(?:" + "|".join(map(re.escape, HOMES)) + ")/"
_NAME = r"[^\s`*<>()\[\]\"|,;:]{1,200}?"
_QUOTED_NAME = r"(?:(?!specs/)[^\n`*<>\"]){1,200}?"
_NO_FOLDER = r"(?![^\s]{0,200}/)"
_SUFFIX = r"\.(?i:md|markdown)(?![^\W_]|\.\w)"
_MENTION = re.compile(
    rf"(?<![\w-])(?<!\w/)({_HOME}{_NAME}{_SUFFIX})"
    rf"|[`<\"](?:\./)?({_HOME}{_QUOTED_NAME}{_SUFFIX})[`>\"#]"
    rf"|\b(?i:specs?)\**:[ *`]*+{_NO_FOLDER}({_NAME}{_SUFFIX})"  # (spec: login.md)
)


def named_specs(text: str) -> tuple[str, ...]:
    found = _WORD.search(text)
    return _named(text[text.rfind(" ", 0, found.start()) + 1 :]) if found else ()


@lru_cache(maxsize=2000)  # Many tasks end with the same mention.
def _named(text: str) -> tuple[str, ...]:
    paths = (path or quoted or f"specs/{name}" for path, quoted, name in _MENTION.findall(text))
    return tuple(dict.fromkeys([path.replace("%20", " ") for path in paths]))
