"""The `Blocked:`, `Question:` and `Answer:` lines under a plan's task."""

import re
from collections.abc import Iterable

from .checkboxes import Box
from .model import read_reason

_BLOCKED = re.compile(
    r"[\W_]*+(?:\d+[.)][\W_]++)?blocked[*_`\] ]*+(?:[:：]|[–—]|- )(?:[*_`]+(?!\S))?(.*)", re.I
)
EXCHANGE = re.compile(r"[\s>]*+(Question|Answer): (.*)")


def may_be_in(text: str) -> bool:
    """A quick test, which spares most tasks the search line by line."""
    return "blocked" in text.lower() or "Question: " in text or "Answer: " in text


def reasons(lines: list[str], box: Box, *, with_next_line: bool) -> dict[int, str]:
    """The reason on each `Blocked:` line of the task, by line number."""
    found = {}
    for line in (*box.prose, box.end) if with_next_line else box.prose:
        if blocked := _BLOCKED.match(lines[line]):
            text, label = blocked[1].strip(), blocked.string[: blocked.start(1)]
            for mark in ("**", "__", "*", "_"):  # Emphasis around the whole line.
                if text.endswith(mark) and label.lower().endswith(f"{mark}blocked:"):
                    text = text.removesuffix(mark)
            # Below the task, a bare "Blocked:" is the title of the next list.
            if (text or line < box.end) and (reason := read_reason(text)):
                found[line] = reason
    return found


def exchanges(lines: list[str], numbers: Iterable[int]) -> dict[int, tuple[str, str]]:
    """Each question with its answer, by the number of their last line. Either may be empty."""
    found: dict[int, tuple[str, str]] = {}
    for line in numbers:
        if not (remark := EXCHANGE.match(lines[line])):
            continue
        if remark[1] == "Question":
            found[line] = remark[2].strip(), ""
        elif line - 1 in found and not found[line - 1][1]:
            found[line] = found.pop(line - 1)[0], remark[2].strip()
        else:
            found[line] = "", remark[2].strip()
    return found
