"""The title of a plan's task, and the label that starts it."""

import re

from ...text import printable
from .identity import LABEL

_MARKUP = re.compile(
    r"(?P<code>`[^`]++`)|<!--[^<>]*-->|\[(?P<link>[^\[\]]++)\]\([^()\s]*+\)|~~(?P<struck>[^~]++)~~"
    r"|(?<![\w/*])\*{2,3}(?P<strong>[^\s*][^*]*+)\*{2,3}(?![/*])"
    r"|(?<![^\s(])(?P<mark>[*_])(?P<slanted>[^\W_][^*_]*+)(?<! )(?P=mark)(?![^\s).,:;])"
)
_MAYBE_MARKUP = re.compile(r"[*_~<\[]")


def next_label(title: str) -> str:
    """`T018 ` after a title that starts with `T017`. Empty if there is no label."""
    label = LABEL.match(title)
    if not (label and (last := re.search(r"(\d{1,9})([a-z]?)(\W*)$", label[0]))):
        return ""
    number = str(int(last[1]) + 1).zfill(len(last[1]))
    return f"{label[0][: last.start()]}{number}{last[3].rstrip()} "


def plain(source: str) -> str:
    """The title without emphasis, links and comments."""
    text = _without_markup(source) if _MAYBE_MARKUP.search(source) else source
    return " ".join((text if text.isprintable() else printable(text)).split()) or source.strip()


def _without_markup(text: str) -> str:
    def inner(found: re.Match[str]) -> str:
        kept = found["link"] or found["struck"] or found["strong"] or found["slanted"] or ""
        return found["code"] or _without_markup(kept)

    return _MARKUP.sub(inner, text)
