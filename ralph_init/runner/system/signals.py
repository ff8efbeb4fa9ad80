"""Turns signals into an exception that is raised only where it is safe to stop."""

import signal
import threading
import time

from . import turns

_received: list[int] = []


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def install() -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Leave `nohup` its effect.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda received, _: _received.append(received))


def check() -> None:
    if _received:
        number = _received[0]
        if threading.active_count() == 1:  # With other threads, the signal stays for them to see.
            _received.clear()
        raise Interrupted(number)


def sleep(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        check()
        with turns.waiting():
            time.sleep(min(left, 0.1))
