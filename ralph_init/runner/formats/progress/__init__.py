"""progress.txt: Codebase Patterns on top, then entries that are appended and never lost."""

from pathlib import Path

from ...errors import Refusal
from ...files import MEGABYTE, read_bytes, write_atomic
from ...project import Project
from .entries import Entry, format_entry
from .log import Log, parse
from .reconcile import reconciled
from .writing import (
    append,
    completed,
    extend,
    fresh_log,
    merge,
    restarted,
    with_earlier,
    without_items,
)

__all__ = [
    "Entry",
    "Log",
    "append",
    "completed",
    "extend",
    "format_entry",
    "fresh_log",
    "load",
    "merge",
    "parse",
    "read",
    "reconciled",
    "restarted",
    "side_logs",
    "with_earlier",
    "without_items",
    "write",
]

LIMIT = 200 * MEGABYTE


def read(path: Path) -> str:
    """A log's text, or "" if it is missing. `write` restores any bytes that are not UTF-8."""
    return read_bytes(path, LIMIT).decode(errors="surrogateescape")


def write(path: Path, text: str) -> None:
    write_atomic(path, text.encode(errors="surrogateescape"))


def side_logs(project: Project) -> list[Path]:
    """The logs of runs with `--spec`. Each has its own, so that their branches merge."""
    return sorted((project.root / ".ralph" / "progress").glob("*.txt"))


def load(project: Project) -> Log:
    """The main log with the side logs folded in."""
    text = read(project.progress_file)
    if text.startswith(("\udcff\udcfe", "\udcfe\udcff")):  # As PowerShell writes it.
        raise Refusal(f"{project.relative(project.progress_file)} is UTF-16. Save it as UTF-8.")
    return parse(merge(text, *map(read, side_logs(project))))
