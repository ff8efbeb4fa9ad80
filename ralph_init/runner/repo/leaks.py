"""Takes secrets out of a workspace's files before git sees them, so that no ref holds one."""

import os
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..secrecy import masking, shapes
from . import kinds
from .clone import Clone


class Leak(NamedTuple):
    path: str
    what: str
    masked: bytes  # The file's content, with the secrets masked.
    is_whole: bool  # The file is there to hold secrets, so it is of no use without them.


def find(clone: Clone, paths: Iterable[str]) -> list[Leak]:
    @cache
    def is_public(secret: str) -> bool:
        """Whether the repository has it already, as with a default that `.env.example` gives."""
        line = os.fsencode(max(reversed(secret.splitlines()), key=len))
        return clone.git.ask("grep", "--cached", "-qF", "-f", "-", stdin=line + b"\n") is not None

    leaks = []
    for path in paths:
        text = (clone.read(path) or b"").decode(errors="surrogateescape")
        found = {value: what for value, what in _secrets(path, text) if not is_public(value)}
        if found:
            is_whole = shapes.is_dotenv(path) or text.lstrip().startswith("-----BEGIN")
            is_whole = is_whole and not (shapes.is_dotenv(path) and shapes.is_sample(path))
            for value in sorted(found, key=len, reverse=True):
                text = text.replace(value, masking.MASK)
            masked = text.encode(errors="surrogateescape")
            leaks.append(Leak(path, next(iter(found.values())), masked, is_whole))
    return leaks


def mask(clone: Clone, leak: Leak) -> None:
    mode = clone.path(leak.path).stat().st_mode
    (path := clone.vacate(leak.path)).write_bytes(leak.masked)
    path.chmod(mode)


def _secrets(path: str, text: str) -> Iterable[tuple[str, str]]:
    """Tests and examples may make up their own, but not use the person's."""
    for value in masking.known_in(text):
        yield value, "a secret from the environment or an ignored file"
    if kinds.is_test(path) or shapes.is_sample(path):
        return
    for key in shapes.PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ():
        yield key["secret"], "a private key"
    for value in shapes.in_settings(path, text) if shapes.is_dotenv(path) else ():
        yield value, "a password or key"
    for url in filter(shapes.is_password, shapes.URL_PASSWORD.finditer(text)):
        is_remote = "." in url["host"] and not url["host"].startswith("127.")
        if is_remote and shapes.is_random(url["secret"]):
            yield url["secret"], "a password in a URL"
