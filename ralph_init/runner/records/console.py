"""What the loop prints. A closed terminal or pipe never stops it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..text import one_line, printable
from .inbox import Item

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"
_silence: list[bool] = []
_here = threading.local()


def speak_as(label: str) -> None:
    """Puts it before each line that this thread prints."""
    _here.label = label


def say(text: str = "", style: str = "", end: str = "\n") -> None:
    text = printable(text)
    if text and (label := getattr(_here, "label", "")):
        text = label + text.replace("\n", f"\n{label}")
    if style and is_terminal() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{style}m{text}\x1b[0m"
    _write(("\r\x1b[K" if is_terminal() else "") + text + end)


def good(text: str) -> None:
    say(f"  ✓ {text}", GREEN)


def bad(text: str) -> None:
    say(f"  ✗ {text}", RED)


def warn(text: str) -> None:
    say("  ! " + text.replace("\n", "\n    "), YELLOW)


def item(one: Item, margin: str = "") -> None:
    say(f"{margin}! {one_line(one.title, 300)}", YELLOW)
    for line in one.detail.splitlines():
        say(f"{margin}  {one_line(line, 1000)}")
    if one.advice:
        say(f"{margin}  {one.advice}", DIM)
    if one.command:
        say(f"{margin}    {one.command}", BOLD)


def aside(text: str, end: str = "\n") -> None:
    """One dim line, cut to the terminal's width."""
    width = shutil.get_terminal_size().columns - 8 if is_terminal() else 200
    say("    " + one_line(text, max(width, 20)), DIM, end)


def passing(text: str) -> None:
    """A line that the next one overwrites. Only a terminal gets it."""
    if is_terminal():
        aside(text, end="")


@contextmanager
def silenced() -> Iterator[None]:
    """Prints nothing meanwhile. `doctor` tells of the same steps in its own way."""
    _silence.append(True)
    try:
        yield
    finally:
        _silence.pop()


def is_terminal() -> bool:
    return os.isatty(1) and os.environ.get("TERM") != "dumb"


def _write(text: str) -> None:
    data = text.encode()
    with suppress(OSError):
        while data and not _silence:
            data = data[os.write(1, data) :]
