"""One memory file. Records that nobody changed are written back exactly as they were read."""

import json
import os
import re
import time
from collections import Counter
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import Any

from ..errors import Refusal
from ..files import BOM, decode, refuse_conflict_markers
from ..formats import jsontext

VERSION = "1.0.0"
LEDGER = "learnedFrom"  # Digests of what the progress logs have already given to this file.
IDENTITY = {
    "entities": ("type", "name"),
    "relationships": ("fromId", "type", "toId"),
    "insights": ("learning",),
}
Record = dict[str, Any]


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
        self._document: Record = {"version": VERSION, kind: []}
        if data is not None:
            fix = f"Correct it, bring it back with `git restore {name}`, or move it away."
            self._document = parse_document(data, name, fix)
            checked_records(self._document, kind, name, fix)
            ledger = self._document.get(LEDGER, [])
            if not isinstance(ledger, list) or set(map(type, ledger)) - {str}:
                raise Refusal(f"{name} is damaged: `{LEDGER}` must be a list of texts. {fix}")
        self.rows: dict[int, Record] = dict(enumerate(self._document[kind]))
        self._free_rows = count(len(self.rows))
        self._unrendered: set[int] = set()

    @property
    def records(self) -> list[Record]:
        return list(self.rows.values())

    def identity(self, record: Record) -> tuple[str, ...]:
        if self.kind == "insights":
            return (record["learning"].casefold(),)
        return tuple(map(record.__getitem__, IDENTITY[self.kind]))

    @cached_property
    def by_identity(self) -> dict[tuple[str, ...], int]:
        return {self.identity(record): row for row, record in reversed(self.rows.items())}

    @cached_property
    def times_marked(self) -> Counter[str]:
        return Counter(self._document.get(LEDGER, ()))

    def mark(self, digest: str) -> None:
        self.times_marked[digest] += 1
        self._document.setdefault(LEDGER, []).append(digest)
        self.changed = True

    def add(self, record: Record) -> int:
        row = next(self._free_rows)
        self.by_identity.setdefault(self.identity(record), row)
        self.rows[row] = record
        self._unrendered.add(row)
        self.changed = True
        return row

    def update(self, row: int, /, **fields: object) -> bool:
        """Whether that changed anything."""
        if fields.items() <= self.rows[row].items():
            return False
        self.rows[row].update(fields)
        self._unrendered.add(row)
        self.changed = True
        return True

    def remove(self, row: int) -> None:
        identity = self.identity(self.rows.pop(row))
        if self.by_identity.get(identity) == row:
            del self.by_identity[identity]
        self._unrendered.discard(row)
        self.changed = True

    def render(self) -> bytes:
        """With the file's indentation, line ends and byte-order mark."""
        start = (self.data or b"")[:200].decode(errors="ignore")
        newline = "\r\n" if "\r\n" in start else "\n"
        indent = found[1] if (found := re.search(r'\n([ \t]+)"', start)) else "  "
        outer, inner = newline + indent, newline + indent * 2
        while self._unrendered:
            row = self._unrendered.pop()
            self._sources[row] = to_json(self.rows[row], indent).replace("\n", inner)
        records = f",{inner}".join(map(self._sources.__getitem__, self.rows))
        members = []
        for key, value in self._document.items():
            if key == self.kind:
                source = f"[{inner}{records}{outer}]" if records else "[]"
            else:
                source = to_json(value, indent).replace("\n", outer)
            members.append(f"{outer}{to_json(key)}: {source}")
        return f"{BOM * start.startswith(BOM)}{{{','.join(members)}{newline}}}{newline}".encode()

    @cached_property
    def _sources(self) -> dict[int, str]:
        """Each record's text, cut from the file: many times quicker than encoding it again."""
        if self.data is None:
            return {}
        text = self.data.decode()
        listed = jsontext.members(text, text.index("{"))[self.kind]
        spans = jsontext.elements(text, listed.value_start)
        return {row: text[start:end] for row, (start, end) in enumerate(spans)}
