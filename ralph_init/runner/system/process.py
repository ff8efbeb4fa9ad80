"""Runs a command in its own process group, in flat memory, and ends all that it started."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Literal, NamedTuple

from ..secrecy.masking import mask_bytes
from . import signals, turns, watchdog

LONGEST_LINE = 2_000_000
LOG_HEAD, LOG_TAIL = 4_000_000, 1_000_000
KEPT_TAIL = 64_000
_POLL, _GRACE = 0.05, 3


class Finished(NamedTuple):
    code: int  # Negative for death by a signal.
    ended_by: Literal["itself", "timeout", "reader"]
    stdout: str  # The last KEPT_TAIL bytes, with secrets masked.
    stderr: str
    seconds: float


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 0,
    log: Path | None = None,
    on_line: Callable[[str], bool | None] | None = None,
    merge_stderr: bool = False,
) -> Finished:
    """`env` adds to our own. `on_line` sees standard output, and returns True to end the command.

    Raises `signals.Interrupted`, once the command is gone, if the user interrupts.
    """
    signals.check()
    started = time.monotonic()
    mark = os.urandom(8).hex()
    with ExitStack() as stack:
        sink = stack.enter_context(_CappedLog(log))
        watchdog.watch(mark)
        stack.callback(watchdog.forget, mark)
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            # Some programs, OpenCode for one, trust PWD over their real working directory.
            env={**os.environ, "PWD": str(cwd), **(env or {}), watchdog.MARK: mark},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        stack.enter_context(child)
        pipes = stack.enter_context(_Pipes(child, stdin, sink, on_line))
        watchdog.watch(mark, child.pid)
        with turns.waiting():
            try:
                ended_by = _supervise(child, pipes, started + timeout if timeout else None)
            finally:
                _end(child, mark)
            pipes.drain()
    signals.check()  # A signal that reached the command too must not look like its failure.
    stdout, stderr = (mask_bytes(bytes(kept)).decode(errors="replace") for kept in pipes.tails)
    return Finished(child.returncode, ended_by, stdout, stderr, time.monotonic() - started)


def _supervise(
    child: subprocess.Popen[bytes], pipes: "_Pipes", deadline: float | None
) -> Literal["itself", "timeout", "reader"]:
    # The command's exit ends the wait, not the end of its output: a child may hold the pipe.
    while child.poll() is None:
        signals.check()
        if pipes.reader_is_done:
            return "reader"
        if deadline and time.monotonic() > deadline:
            return "timeout"
        if pipes.get_map():
            pipes.pump(_POLL)
        else:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_POLL)
    return "itself"


def _end(child: subprocess.Popen[bytes], mark: str) -> None:
    if child.poll() is None:
        # Agent CLIs run tools in other groups, and clean those up when asked politely.
        watchdog.signal_group(child.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE)
    watchdog.end_all(mark, child.pid)
    child.wait()


class _CappedLog(ExitStack):
    """Writes the start of the output as it comes, and its end on closing, without secrets."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.file: IO[bytes] | None = None
        self.room, self.rest = LOG_HEAD, bytearray()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.file = self.enter_context(path.open("wb", buffering=0))
            self.callback(self._write_end, self.file)

    def write(self, chunk: bytes) -> None:
        if not self.file:
            return
        self.rest += chunk
        if self.room > 0:
            # Whole lines only, since a chunk may end in the middle of a secret.
            end = self.rest.rfind(b"\n") + 1 if len(self.rest) < LOG_TAIL else len(self.rest)
            self.file.write(mask_bytes(bytes(self.rest[:end])))
            self.room -= end
            del self.rest[:end]
        del self.rest[:-LOG_TAIL]

    def _write_end(self, file: IO[bytes]) -> None:
        if len(self.rest) == LOG_TAIL:
            file.write(b"\n[output cut here]\n")
        file.write(mask_bytes(bytes(self.rest)))


class _Pipes(selectors.PollSelector):
    def __init__(
        self,
        child: subprocess.Popen[bytes],
        stdin: bytes,
        log: _CappedLog,
        on_line: Callable[[str], bool | None] | None,
    ) -> None:
        super().__init__()
        self.unsent, self.log, self.on_line = memoryview(stdin), log, on_line
        self.tails = (bytearray(), bytearray())
        self.line = bytearray()
        self.reader_is_done = False
        assert child.stdin
        self.stdin = child.stdin
        os.set_blocking(self.stdin.fileno(), False)
        self.register(self.stdin, selectors.EVENT_WRITE)
        for stream, tail in zip((child.stdout, child.stderr), self.tails, strict=True):
            if stream:
                self.register(stream, selectors.EVENT_READ, tail)

    def pump(self, timeout: float) -> bool:
        ready = self.select(timeout)
        for key, _ in ready:
            if key.fileobj is self.stdin:
                self._send()
            elif chunk := os.read(key.fd, 65536):
                self._receive(chunk, key.data)
            else:
                self.unregister(key.fileobj)
        return bool(ready)

    def drain(self) -> None:
        deadline = time.monotonic() + 1  # A process that we could not find may write for ever.
        while self.pump(0) and time.monotonic() < deadline:
            pass
        if self.line:
            self._emit([self.line])

    def _send(self) -> None:
        try:
            self.unsent = self.unsent[os.write(self.stdin.fileno(), self.unsent[:65536]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self.unsent = self.unsent[:0]
        if not self.unsent:
            self.unregister(self.stdin)
            self.stdin.close()

    def _receive(self, chunk: bytes, tail: bytearray) -> None:
        self.log.write(chunk)
        tail += chunk
        del tail[:-KEPT_TAIL]
        if self.on_line and tail is self.tails[0]:
            first, *others = chunk.split(b"\n")
            self.line += first[: LONGEST_LINE - len(self.line)]
            if others:
                self._emit([self.line, *others[:-1]])
                self.line = bytearray(others[-1])

    def _emit(self, lines: list[bytes | bytearray]) -> None:
        assert self.on_line
        for line in lines:
            if self.on_line(line.decode(errors="replace")):
                self.reader_is_done = True
