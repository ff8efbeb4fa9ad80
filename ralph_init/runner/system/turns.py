"""Threads take turns: one runs the loop's code, while the others wait for a command or a lock.

So shared state needs no locks of its own, but may have changed after any such wait.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_turn = threading.Lock()
_here = threading.local()


@contextmanager
def taking_part() -> Iterator[None]:
    with _turn:
        _here.has_turn = True
        try:
            yield
        finally:
            _here.has_turn = False


@contextmanager
def waiting() -> Iterator[None]:
    """Lets the others run. Whatever is done meanwhile must touch nothing that they share."""
    if not getattr(_here, "has_turn", False):
        yield
        return
    _here.has_turn = False
    _turn.release()
    try:
        yield
    finally:
        _turn.acquire()
        _here.has_turn = True


@contextmanager
def holding(lock: "threading.RLock") -> Iterator[None]:
    """Holds a lock across waits. The other threads run while this one waits to get it."""
    if not lock.acquire(blocking=False):
        with waiting():
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
