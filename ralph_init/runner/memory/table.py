"""One memory file. Records that nobody changed are written back exactly as they were read."""

import json
import os
import re
import time
from collections import Counter
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ..errors import Refusal
from ..files import BOM, decode, refuse_conflict_markers

VERSION = "1.0.0"
LEDGER = "learnedFrom"  # Digests of what the progress logs have already given to this file.
IDENTITY = {
    "entities": ("type", "name"),
    "relationships": ("fromId", "type", "toId"),
    "insights": ("learning",),
}
Record = dict[str, Any]
_PUNCTUATION = re.compile(r"[\s,:]*")


def timestamp(when: datetime | None = None) -> str:
    """A log's times are local, and can be made up: none is taken to lie in the future."""
    seconds = min(time.time(), when.timestamp()) if when and when.year > 1970 else time.time()
    exact = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
    return exact.replace("+00:00", "Z")


def new_id() -> str:
    return f"{time.time_ns() // 10**6}-{os.urandom(5).hex()[:9]}"


def properties(record: Record) -> Record:
    found = record.get("properties")
    return found if isinstance(found, dict) else {}


def to_json(value: object, indent: str = "  ") -> str:
    """A lone surrogate, which UTF-8 cannot hold, becomes a JSON escape."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def parse_document(data: bytes, name: str, fix: str) -> Record:
    text = decode(data, name).removeprefix(BOM)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        refuse_conflict_markers(text, name)
        raise Refusal(f"{name}:{error.lineno} is damaged: {error.msg}. {fix}") from None
    except (ValueError, RecursionError):
        raise Refusal(f"{name} is damaged: a value is too long or too deep. {fix}") from None
    if not isinstance(document, dict):
        raise Refusal(f"{name} is damaged: it must hold an object, in braces. {fix}")
    if str(document.get("version", VERSION)).split(".")[0] not in ("0", "1"):
        raise Refusal(f"{name} has a `version` that this ralph-init cannot read. Upgrade it.")
    return document


def checked_records(document: Record, kind: str, name: str, fix: str) -> list[Record]:
    records = document.get(kind)
    if not isinstance(records, list):
        raise Refusal(f"{name} is damaged: it has no list named `{kind}`. {fix}")
    for field in IDENTITY[kind]:
        for number, record in enumerate(records, 1):
            if type(record) is not dict or type(record.get(field)) is not str:
                raise Refusal(
                    f"{name} is damaged: record {number} of `{kind}` needs a `{field}`. {fix}"
                )
    return records


class Table:
    """A record keeps its row number for as long as the table lives, so indexes can refer to it."""

    def __init__(self, kind: str, data: bytes | None, name: str) -> None:
        self.kind = kind
        self.data = data  # As last read or written; None while there is no file.
        self.changed = False
        self.edits: list[int] = []  # Every row added, changed or removed, for indexes to follow.
        self._document: Record = {"version": VERSION, kind: []}
        if data is not None:
            fix = f"Correct it, bring it back with `git restore {name}`, or move it away."
            self._document = parse_document(data, name, fix)
            checked_records(self._document, kind, name, fix)
            if not isinstance(self.digests, list) or set(map(type, self.digests)) - {str}:
                raise Refusal(f"{name} is damaged: `{LEDGER}` must be a list of texts. {fix}")
        self.rows: dict[int, Record] = dict(enumerate(self._document[kind]))
        self._next_row = len(self.rows)
        self._written = 0  # How many of the edits the file holds.

    def identity(self, record: Record) -> tuple[str, ...]:
        if self.kind == "insights":
            return (record["learning"].casefold(),)
        return tuple(map(record.__getitem__, IDENTITY[self.kind]))

    @cached_property
    def by_identity(self) -> dict[tuple[str, ...], int]:
        return {self.identity(record): row for row, record in reversed(self.rows.items())}

    @property
    def digests(self) -> list[str]:
        digests: list[str] = self._document.get(LEDGER, [])
        return digests

    @cached_property
    def ledger(self) -> Counter[str]:
        return Counter(self.digests)

    def mark(self, digest: str) -> None:
        self.ledger[digest] += 1
        self._document.setdefault(LEDGER, []).append(digest)
        self.changed = True

    def add(self, record: Record) -> int:
        row, self._next_row = self._next_row, self._next_row + 1
        self.by_identity.setdefault(self.identity(record), row)
        self.rows[row] = record
        self._edited(row)
        return row

    def update(self, row: int, **fields: object) -> None:
        record = self.rows[row]
        if any(record.get(field) != value for field, value in fields.items()):
            record.update(fields)
            self._edited(row)

    def remove(self, row: int) -> None:
        identity = self.identity(self.rows.pop(row))
        if self.by_identity.get(identity) == row:
            del self.by_identity[identity]
        self._edited(row)

    def _edited(self, row: int) -> None:
        self.edits.append(row)
        self.changed = True

    def render(self) -> bytes:
        start = (self.data or b"")[:200].decode(errors="ignore")
        newline = "\r\n" if "\r\n" in start else "\n"
        indent = found[1] if (found := re.search(r'\n([ \t]+)"', start)) else "  "
        outer, inner = newline + indent, newline + indent * 2
        sources = self._sources
        for row in set(self.edits[self._written :]):
            if row in self.rows:
                sources[row] = to_json(self.rows[row], indent).replace("\n", inner).encode()
            else:
                sources.pop(row, None)
        parts = [(BOM * start.startswith(BOM) + "{").encode()]
        for number, (key, value) in enumerate(self._document.items()):
            parts.append(f"{',' * bool(number)}{outer}{to_json(key)}: ".encode())
            if key == self.kind and self.rows:
                records = f",{inner}".encode().join(map(sources.__getitem__, self.rows))
                parts += f"[{inner}".encode(), records, f"{outer}]".encode()
            else:
                text = to_json([] if key == self.kind else value, indent)
                parts.append(text.replace("\n", outer).encode())
        return b"".join([*parts, f"{newline}}}{newline}".encode()])

    def saved(self, data: bytes) -> None:
        self.data, self.changed, self._written = data, False, len(self.edits)

    @cached_property
    def _sources(self) -> dict[int, bytes]:
        """Each record's text, cut from the file: many times quicker than encoding it again."""
        text = (self.data or b"{}").decode()
        return dict(enumerate(_list_items(text, self.kind)))


def _list_items(text: str, key: str) -> list[bytes]:
    """The source of each item of the list under `key`, in a valid JSON object."""
    decoder = json.JSONDecoder()

    def skip(position: int) -> int:
        match = _PUNCTUATION.match(text, position)
        return match.end() if match else position

    items: list[bytes] = []
    position = text.index("{") + 1
    while text[position := skip(position)] != "}":
        name, position = decoder.raw_decode(text, position)
        if name != key or text[skip(position)] != "[":
            position = decoder.raw_decode(text, skip(position))[1]
            continue
        items, position = [], skip(position) + 1
        while text[start := skip(position)] != "]":
            position = decoder.raw_decode(text, start)[1]
            items.append(text[start:position].encode())
        position = start + 1
    return items
