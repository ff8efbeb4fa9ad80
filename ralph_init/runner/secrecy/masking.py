"""The secrets that this process knows of, and how to mask them in text.

The set of secrets is global, as the environment is. It only grows, so threads can share it.
"""

import json
import os
import re
import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any
from urllib.parse import quote

from . import shapes

MASK = "***"
_lock = threading.Lock()
_known: tuple[str, ...] = ()  # Longest first, as one may hold another.


def learn(values: Iterable[str]) -> None:
    """Adds secrets to mask, each also as JSON and a URL would escape it."""
    global _known
    forms = {
        form
        for value in filter(shapes.is_distinct, values)
        for form in (value, json.dumps(value)[1:-1], quote(os.fsencode(value), safe=""))
    }
    with _lock:
        _known = tuple(sorted(forms.union(_known), key=len, reverse=True))


def known_in(text: str) -> list[str]:
    _learn_environment()
    return [value for value in _known if value in text]


def mask(text: str, is_public: Callable[[str], bool] = lambda _: False) -> str:
    """The text with known secrets, passwords in URLs and private keys masked."""

    def cover(found: re.Match[str]) -> str:
        if is_public(found[0]) or ("user" in found.groupdict() and not shapes.is_password(found)):
            return found[0]
        return covered(found)

    if "PRIVATE KEY" in text:
        text = shapes.PRIVATE_KEY.sub(cover, text)
    for value in known_in(text):
        if not is_public(value):
            text = text.replace(value, MASK)
    return shapes.URL_PASSWORD.sub(cover, text) if "://" in text else text


def mask_bytes(data: bytes, public: bytes = b"") -> bytes:
    """Like `mask`. A secret that `public` holds too is left as it is."""
    text = mask(data.decode(errors="surrogateescape"), lambda one: os.fsencode(one) in public)
    return text.encode(errors="surrogateescape")


def mask_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: mask_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(mask_json, value))
    return mask(value) if isinstance(value, str) else value


def covered(found: re.Match[str]) -> str:
    """The match, with its group `secret` masked."""
    start, end = found.span("secret")
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


@cache
def _learn_environment() -> None:
    learn(secret for pair in os.environ.items() for secret in shapes.in_variable(*pair))
