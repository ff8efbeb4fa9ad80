"""One memory file. A new or changed record takes one line, and the others keep their bytes."""

import hashlib
import json
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import Any

from ..errors import Refusal
from ..files import BOM, MEGABYTE, decode, refuse_conflict_markers
from ..formats import jsontext

VERSION = "1.0.0"
LIMIT = 100 * MEGABYTE
IDENTITY = {  # The fields that make two records the same.
    "entities": ("type", "name"),
    "relationships": ("fromId", "type", "toId"),
    "insights": ("learning",),
}
FILES = {kind: f".ralph/memory/{kind}.json" for kind in IDENTITY}
Record = dict[str, Any]
Keys = Callable[[Record], Iterable[str]]  # Gives the keys under which an index files a record.


def timestamp(when: datetime | None = None) -> str:
    """`when` in UTC, or now. An agent may have made `when` up, so the future counts as now."""
    seconds = min(time.time(), when.timestamp()) if when and when.year > 1970 else time.time()
    exact = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
    return exact.replace("+00:00", "Z")


def new_id() -> str:
    return f"{time.time_ns() // 10**6}-{os.urandom(5).hex()[:9]}"


def digest(*parts: str) -> str:
    """A hash that ignores spacing, so that an entry keeps it when an editor reflows the log."""
    text = "".join("\0".join(parts).split())
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=6).hexdigest()


def properties(record: Record) -> Record:
    found = record.get("properties")
    return found if isinstance(found, dict) else {}


def to_json(value: object, indent: str | None = "  ") -> str:
    """JSON that keeps non-ASCII text. A lone surrogate, which UTF-8 cannot hold, is escaped."""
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

    def __init__(self, kind: str, data: bytes | None = None) -> None:
        self.kind, self.name = kind, FILES[kind]
        self.data = data  # As last read or written; None while there is no file.
        self.changed = False
        self._fix = f"Correct it, bring it back with `git restore {self.name}`, or move it away."
        self._document: Record = {"version": VERSION, kind: []}
        if data is not None:
            self._document = parse_document(data, self.name, self._fix)
        self.rows = dict(enumerate(checked_records(self._document, kind, self.name, self._fix)))
        self.learned = self._digests("learnedFrom")  # What the logs have given already.
        self.forgotten = self._digests("forgotten")
        self._free_rows = count(len(self.rows))
        self._indexes: dict[Keys, defaultdict[str, set[int]]] = {}
        self._unrendered: set[int] = set()

    @property
    def records(self) -> list[Record]:
        return list(self.rows.values())

    def index(self, keys: Keys) -> defaultdict[str, set[int]]:
        """The rows by each of their keys. It is built once, and then follows every change."""
        if keys not in self._indexes:
            index = self._indexes[keys] = defaultdict(set)
            for row, record in self.rows.items():
                for key in keys(record):
                    index[key].add(row)
        return self._indexes[keys]

    def where(self, keys: Keys, *wanted: str) -> list[int]:
        index = self.index(keys)
        return sorted({row for key in wanted for row in index.get(key, ())})

    def identity(self, record: Record) -> tuple[str]:
        text = "\0".join([record[field] for field in IDENTITY[self.kind]])
        return (text.casefold() if self.kind == "insights" else text,)

    def find(self, record: Record) -> int | None:
        return min(self.where(self.identity, *self.identity(record)), default=None)

    def add(self, record: Record) -> int:
        self.rows[row := next(self._free_rows)] = record
        self._reindex(row, set.add)
        return row

    def update(self, row: int, /, **fields: object) -> bool:
        """Sets fields of a record. Returns whether that changed anything."""
        if fields.items() <= self.rows[row].items():
            return False
        self._reindex(row, set.discard)
        self.rows[row].update(fields)
        self._reindex(row, set.add)
        return True

    def remove(self, row: int) -> None:
        self._reindex(row, set.discard)
        del self.rows[row]

    def render(self) -> bytes:
        """The file's new content, in the indentation, line ends and byte-order mark that it had."""
        start = (self.data or b"")[:200].decode(errors="ignore")
        newline = "\r\n" if "\r\n" in start else "\n"
        indent = found[1] if (found := re.search(r'\n([ \t]+)"', start)) else "  "
        outer, inner = newline + indent, newline + indent * 2
        lists = {self.kind: f",{inner}".encode().join(map(self.sources().__getitem__, self.rows))}
        for key, digests in (("learnedFrom", self.learned), ("forgotten", self.forgotten)):
            if digests or key in self._document:
                listed = json.dumps(list(digests.elements()), separators=(f",{inner}", ":"))
                lists[key] = listed[1:-1].encode()
        parts, before = [], BOM + "{" if start.startswith(BOM) else "{"
        for key, value in (self._document | lists).items():
            parts.append(f"{before}{outer}{to_json(key)}: ".encode())
            if key not in lists:
                parts.append(to_json(value, indent).replace("\n", outer).encode())
            else:
                parts += (f"[{inner}".encode(), value, f"{outer}]".encode()) if value else [b"[]"]
            before = ","
        data = b"".join([*parts, (newline + "}" + newline).encode()])
        if len(data) > LIMIT:
            limit = f"{LIMIT // MEGABYTE} MB"
            raise Refusal(f"{self.name} would pass {limit}. Run `ralph-init memory cleanup`.")
        self.data, self.changed = data, False
        return data

    def sources(self) -> dict[int, bytes]:
        """Each record's text in the file."""
        while self._unrendered:
            if (row := self._unrendered.pop()) in self.rows:
                self._sources[row] = to_json(self.rows[row], None).encode()
        return self._sources

    @cached_property
    def _sources(self) -> dict[int, bytes]:
        if self.data is None or not self._document[self.kind]:
            return {}
        text = self.data.decode()
        listed = jsontext.members(text, text.index("{"))[self.kind]
        spans = jsontext.elements(text, listed.value_start)
        return {row: text[start:end].encode() for row, (start, end) in enumerate(spans)}

    def _reindex(self, row: int, change: Callable[[set[int], int], None]) -> None:
        for keys, index in self._indexes.items():
            for key in keys(self.rows[row]):
                change(index[key], row)
        self._unrendered.add(row)
        self.changed = True

    def _digests(self, key: str) -> Counter[str]:
        found = self._document.get(key, [])
        if not isinstance(found, list) or set(map(type, found)) - {str}:
            raise Refusal(f"{self.name} is damaged: `{key}` must be a list of texts. {self._fix}")
        return Counter(found)
