"""Makes sure that no agent outlives the runner, even when the runner is killed outright."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MARK = "RALPH_PROCESS"  # Inherited by descendants, so it finds those that left the group.
GRACE = 3.0
_pipe: int | None = None
_record: Path | None = None


def start(state_dir: Path, lock: int, afterwards: Callable[[], None]) -> None:
    """Fork a process that waits for this one to die, then ends the command it was running."""
    global _pipe, _record
    _record = state_dir / "process"
    with suppress(FileNotFoundError):  # An earlier watchdog may have been killed too.
        _kill_marked(_record.read_text())
    reading, _pipe = os.pipe()
    if os.fork():
        os.close(reading)
        return
    try:
        os.setsid()
        for descriptor in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        os.close(_pipe)
        os.close(lock)
        mark, group = "", 0
        for line in os.fdopen(reading):
            mark, _, number = line.partition(" ")
            group = int(number)
        if mark:
            end = time.monotonic() + GRACE / 3
            signal_group(group, signal.SIGTERM)
            while signal_group(group, 0) and time.monotonic() < end:
                time.sleep(0.02)
            kill_all(mark, group)
        afterwards()
    finally:
        os._exit(0)


def watch(mark: str, group: int = 0) -> None:
    if _pipe and _record:
        if mark and not group:
            _record.write_text(mark)
        with suppress(BrokenPipeError):
            os.write(_pipe, f"{mark} {group}\n".encode())


def signal_group(group: int, number: int) -> bool:
    if group:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            return True
    return False


def kill_all(mark: str, group: int) -> None:
    signal_group(group, signal.SIGKILL)
    _kill_marked(mark)


def _kill_marked(mark: str) -> None:
    if not mark or not os.path.exists("/proc/self/environ"):
        return
    wanted = f"{MARK}={mark}".encode()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb", buffering=0) as environ:
            if wanted in environ.readall():
                os.kill(int(pid), signal.SIGKILL)
