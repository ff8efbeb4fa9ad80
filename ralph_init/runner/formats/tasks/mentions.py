"""Which specs a piece of text names."""

import re

_ROOTED = r"(?<![\w-])(?<!\w/)specs/"
_NAME = r"[^\s`*<>()\[\]\"|,;:]{1,200}?"
_SUFFIX = r"\.(?i:md|markdown)(?![^\W_]|\.\w)"
_MENTION = re.compile(
    rf"{_ROOTED}({_NAME}{_SUFFIX})"
    r"|[`<\"](?:\./)?specs/((?:(?!specs/)[^\n`*<>\"]){1,200}?"
    rf"{_SUFFIX})[`>\"#]"
    r"|\b(?i:specs?)\**:[ *`]*+(?![^\s]{0,200}/)"
    rf"({_NAME}{_SUFFIX})"  # (spec: login.md)
)


def named_specs(text: str) -> tuple[str, ...]:
    lowered = text.lower()
    if ".md" not in lowered and ".markdown" not in lowered:
        return ()
    names = ("".join(groups).replace("%20", " ") for groups in _MENTION.findall(text))
    return tuple(dict.fromkeys(f"specs/{name}" for name in names))
