"""The commands that no other area times, in a small project and in a very large one."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.loop import clock, large_project, project
from benchmarks.timing import RALPH_INIT, Row, command, race

# {n} differs from call to call, so that each has something to do.
_COMMANDS = {
    "./loop.sh --dry-run": (),
    "./loop.sh answer": ("T7", "Use the card, take {n}"),
    "./loop.sh note": ("Mind the cache, take {n}",),
    "./loop.sh verify": (),
    "ralph-init doctor": (),
    "ralph-init spec add": ("Report {n} lists the overdue invoices",),
    "ralph-init memory forget": ("needs step{n}",),
}


def _caller(folder: Path, name: str) -> Callable[[], None]:
    numbers, argv = count(1), name.replace("ralph-init", str(RALPH_INIT)).split()

    def call() -> None:
        number = next(numbers)
        rest = [argument.format(n=number) for argument in _COMMANDS[name]]
        # `verify` exits 4, since no criterion is proven yet.
        command(*argv, *rest, cwd=folder, codes=(0, 4))()

    return call


def measure(scratch: Path) -> list[Row]:
    small = project(scratch / "small", tasks=20)
    large = large_project(scratch / "large")
    for folder in (small, large):
        clock(folder, "6")
    rows = []
    for name in _COMMANDS:
        ms = race({"small": _caller(small, name), "large": _caller(large, name)}, 5)
        measured = f"{ms['small']:.0f} ms, or {ms['large']:.0f} ms in the large project"
        rows.append(Row(f"`{name}`", measured, "none", True))
    return rows
