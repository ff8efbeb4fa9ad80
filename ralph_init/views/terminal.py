"""What standard output can take."""

import io
import os
import sys

import click


def width() -> int:
    """A pipe gets whole lines, so that grep finds them."""
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        return max(int(columns), 20)
    return max(os.get_terminal_size().columns or 80, 20) if sys.stdout.isatty() else 1000


def is_capable() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def show(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    click.echo(text, color=is_capable() and not os.environ.get("NO_COLOR"))
