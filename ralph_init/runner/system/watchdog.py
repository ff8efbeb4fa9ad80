"""Makes sure that no agent outlives the runner, even when the runner is killed outright."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MARK = "RALPH_PROCESS"  # Inherited by descendants, so it finds those that left the group.
_GRACE = 1.0
_pipe: int | None = None
_record: Path | None = None


def start(state_dir: Path, lock: int, afterwards: Callable[[], None]) -> None:
    """Fork a process that waits for this one to die, then ends the command it was running."""
    global _pipe, _record
    _record = state_dir / "process"
    record = os.open(_record, os.O_RDWR | os.O_CREAT, 0o644)
    # An earlier watchdog holds this lock until it has finished, unless it was killed too.
    for _ in range(6000):
        with suppress(BlockingIOError):
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        time.sleep(0.01)
    end_all(_record.read_text(), 0)
    reading, _pipe = os.pipe()
    if os.fork():
        os.close(reading)
        os.close(record)
        return
    try:
        os.setsid()
        for descriptor in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        os.close(_pipe)
        os.close(lock)
        mark, group = "", "0"
        for line in os.fdopen(reading):
            mark, _, group = line.partition(" ")
        if mark and not int(group):
            time.sleep(0.2)  # It was just being started, and shows its mark only after exec.
        end_all(mark, int(group))
        afterwards()
    finally:
        os._exit(0)


def watch(mark: str, group: int = 0) -> None:
    if _pipe and _record:
        if mark and not group:
            _record.write_text(mark)
        with suppress(BrokenPipeError):
            os.write(_pipe, f"{mark} {group}\n".encode())


def end_all(mark: str, group: int) -> None:
    """Politely first, so that a git command removes its lock."""
    deadline, number = time.monotonic() + _GRACE, int(signal.SIGTERM)
    while _signal_all(mark, group, number) and time.monotonic() < deadline:
        number = 0
        time.sleep(0.005)
    if number == 0:
        _signal_all(mark, group, signal.SIGKILL)
    signal_group(group, signal.SIGKILL)


def signal_group(group: int, number: int) -> bool:
    if group:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            return True
    return False


def _signal_all(mark: str, group: int, number: int) -> bool:
    """Returns whether anything was still running."""
    found = signal_group(group, number)
    if sys.platform == "linux" and mark:
        found = False  # A zombie counts as a member of its group, but has no environment.
        wanted = f"{MARK}={mark}".encode()
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb", buffering=0) as environ:
                if wanted in environ.readall():
                    os.kill(int(pid), number)
                    found = True
    return found
