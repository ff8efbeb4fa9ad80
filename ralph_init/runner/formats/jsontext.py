"""Finds places in valid JSON text, so that an edit can leave every other byte alone."""

import json
import re
from typing import NamedTuple

_DECODE = json.JSONDecoder().raw_decode
_GAP = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    start: int  # Of the key.
    key_end: int
    value_start: int
    end: int


def skip(text: str, position: int) -> int:
    """The start of the next key, value or closing bracket."""
    gap = _GAP.match(text, position)
    assert gap
    return gap.end()


def elements(text: str, array_start: int) -> list[tuple[int, int]]:
    """Where each element of the array starts and ends."""
    spans, end = [], array_start + 1
    while text[start := skip(text, end)] != "]":
        spans.append((start, end := _DECODE(text, start)[1]))
    return spans


def members(text: str, object_start: int) -> dict[str, Member]:
    found = {}
    position = skip(text, object_start + 1)
    while text[position] != "}":
        key, key_end = _DECODE(text, position)
        value_start = skip(text, key_end)
        end = _DECODE(text, value_start)[1]
        found[key] = Member(position, key_end, value_start, end)
        position = skip(text, end)
    return found


def with_member(text: str, object_start: int, key: str, value: object) -> str:
    """Sets a member of an object that is not empty. A new one is laid out like the last."""
    encoded = json.dumps(value, ensure_ascii=False)
    present = members(text, object_start)
    if key in present:
        return text[: present[key].value_start] + encoded + text[present[key].end :]
    last = max(present.values())
    indent = text[len(text[: last.start].rstrip()) : last.start]
    added = f",{indent}{json.dumps(key)}{text[last.key_end : last.value_start]}{encoded}"
    return text[: last.end] + added + text[last.end :]


def without_member(text: str, object_start: int, key: str) -> str:
    present = members(text, object_start)
    gone = present[key]
    if earlier := [member.end for member in present.values() if member < gone]:
        return text[: max(earlier)] + text[gone.end :]
    return text[: gone.start] + text[skip(text, gone.end) :]
