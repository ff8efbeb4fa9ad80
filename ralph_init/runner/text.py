"""Other people's text, made safe and short enough to show."""

import re
from collections.abc import Collection
from itertools import islice

from .secrecy.masking import mask

_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNPRINTABLE = re.compile(f"{_ESCAPE_SEQUENCE}|{_CONTROL}")


def printable(text: str) -> str:
    """Masks secrets, and drops whatever a terminal would obey. Line feeds and tabs stay."""
    return mask(_UNPRINTABLE.sub("", text))


def one_line(text: str, width: int = 200) -> str:
    return head(" ".join(printable(text[: width * 20]).split()), width)


def head(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else "…" + text[1 - limit :]


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m".removesuffix(" 00m")
    if minutes:
        return f"{minutes}m {rest:02}s".removesuffix(" 00s")
    return f"{seconds:.1f}s" if seconds < 10 else f"{rest}s"


def some(names: Collection[str], most: int = 5) -> str:
    shown = ", ".join(one_line(name, 100) for name in islice(names, most))
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def fenced(text: str) -> str:
    """Wraps the text in a Markdown code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`{3,}", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"
