"""Times rivals in turns, so that load on the machine falls on all alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

RALPH_INIT = Path(sys.executable).with_name("ralph-init")


class Row(NamedTuple):
    """One line of the published table."""

    what: str
    measured: str
    target: str
    met: bool


def command(*argv: str | Path, cwd: Path, codes: tuple[int, ...] = (0,)) -> Callable[[], None]:
    def run() -> None:
        done = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode not in codes:
            raise RuntimeError(f"{argv} exited {done.returncode}: {done.stderr.decode()}")

    return run


def race(rivals: Mapping[str, Callable[[], object]], rounds: int = 9) -> dict[str, float]:
    """Median milliseconds for each rival, after one round of warming up."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, rival in rivals.items():
            started = time.perf_counter()
            rival()
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}
