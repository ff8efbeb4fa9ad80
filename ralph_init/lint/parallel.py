"""Shares work among processes. `multiprocessing` takes longer to import than it would save."""

import os
import pickle
from collections.abc import Callable, Sequence
from typing import TypeVar

Share = TypeVar("Share")
Result = TypeVar("Result")


def forked_map(work: Callable[[Share], Result], shares: Sequence[Share]) -> list[Result]:
    """Like `map`. A share that fails in its process is redone here, which raises its error."""
    children = [_fork(work, share) for share in shares[1:]]
    try:
        results = [work(share) for share in shares[:1]]
    finally:
        outputs = [_output(*child) for child in children]
    pairs = zip(shares[1:], outputs, strict=True)
    return results + [pickle.loads(output) if output else work(share) for share, output in pairs]


def _fork(work: Callable[[Share], Result], share: Share) -> tuple[int, int]:
    reader, writer = os.pipe()
    if pid := os.fork():
        os.close(writer)
        return pid, reader
    code = 1
    try:
        os.close(reader)
        with open(writer, "wb") as pipe:
            pipe.write(pickle.dumps(work(share)))
        code = 0
    finally:
        os._exit(code)


def _output(pid: int, reader: int) -> bytes:
    with open(reader, "rb") as pipe:
        output = pipe.read()
    return b"" if os.waitpid(pid, 0)[1] else output
