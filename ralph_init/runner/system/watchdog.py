"""Makes sure that no agent outlives the runner, even when the runner is killed outright."""

import fcntl
import json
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
_running: dict[str, int] = {}  # Each command's MARK, with its process group once that is known.


def start(state_dir: Path, lock: int, afterwards: Callable[[], None]) -> None:
    """Fork a process that waits for this one to die, then ends the commands it was running."""
    global _pipe, _record
    _record = state_dir / "process"
    record = os.open(_record, os.O_RDWR | os.O_CREAT, 0o644)
    # An earlier watchdog holds this lock until it has finished, unless it was killed too.
    for _ in range(6000):
        with suppress(BlockingIOError):
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        time.sleep(0.01)
    for mark in _record.read_text().split():
        end_all(mark, 0)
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
        running: dict[str, int] = {}
        for line in os.fdopen(reading):
            running = json.loads(line)
        if not all(running.values()):
            time.sleep(0.2)  # It was just being started, and shows its mark only after exec.
        for mark, group in running.items():
            end_all(mark, group)
        afterwards()
    finally:
        os._exit(0)


def watch(mark: str, group: int = 0) -> None:
    _running[mark] = group
    if _record and not group:
        _record.write_text(" ".join(_running))
    _report()


def forget(mark: str) -> None:
    del _running[mark]
    _report()


def _report() -> None:
    if _pipe:
        with suppress(BrokenPipeError):
            os.write(_pipe, f"{json.dumps(_running)}\n".encode())


def end_all(mark: str, group: int) -> None:
    """Sends SIGTERM before SIGKILL, so that a git command can remove its lock."""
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
