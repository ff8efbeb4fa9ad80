"""Entities and their relationships, kept in step with the project's files."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ..repo.kinds import installed_root, is_check_config, is_test
from ..text import one_line
from .facts import Fact, PythonReader, Thing, source_of
from .insights import MAX_LENGTH
from .table import Record, Table, new_id, properties, timestamp

MAX_FILES = 1000  # For one change: a generated or vendored tree must not flood the memory.
MAX_PARSED = 200
FILE_TYPES = ("file", "test", "config")
_CONFIG = re.compile(
    r"\.(toml|ya?ml|ini|cfg|conf|properties)$|(^|/)(\.[^/]+|Dockerfile|go\.mod|Gemfile"
    r"|requirements[^/]*\.txt|([^/]*[-_.])?(config|settings)\.json|[^/]+\.config\.\w+)$"
)
_LOOP_FILE = re.compile(
    r"(^|/)(\.ralph/|archive/\d{4}-|(progress\.txt|prd\.json|IMPLEMENTATION_PLAN\.md"
    r"|\.last-branch|\.gitkeep)$)"
)


class Graph:
    """`properties.source` marks the records that the loop made. It drops no other unasked."""

    def __init__(self, root: Path, entities: Table, relationships: Table) -> None:
        self.root, self.entities, self.relationships = root, entities, relationships

    def add_pattern(self, text: str) -> None:
        self._entity("pattern", one_line(text, MAX_LENGTH), {})

    def add_changes(self, paths: Iterable[str], declared: Iterable[Fact], task: str) -> None:
        files = [path for path in dict.fromkeys(paths) if self._is_file(path)][:MAX_FILES]
        for path in files:
            row = self._thing(Thing.at(path), "change")
            details = properties(self.entities.rows[row]) | ({"task": task} if task else {})
            self.entities.update(row, properties=details, updatedAt=timestamp())
        self._drop_vanished_declarations(set(files))
        reader = PythonReader(self.root)
        python = [path for path in files if path.endswith(".py")][:MAX_PARSED]
        parsed = {path: facts for path in python if (facts := reader.facts(path)) is not None}
        stated = {self._relate(fact, "ast") for facts in parsed.values() for fact in facts}
        if parsed:
            self._drop_unstated(parsed, stated)
        for fact in declared:
            if all(self._is_file(end.file) for end in (fact.subject, fact.object) if end.file):
                self._relate(fact, "declared")

    def drop_files(self, paths: Collection[str]) -> None:
        if paths:
            self._drop([row for row, e in self.entities.rows.items() if _home(e) in paths])

    def drop_missing_files(self) -> None:
        ours = {_home(e) for e in self.entities.rows.values() if _source(e)} - {""}
        self.drop_files({path for path in ours if not os.path.lexists(f"{self.root}/{path}")})

    def _is_file(self, path: str) -> bool:
        if path.startswith("/") or ".." in path.split("/"):
            return False
        skipped = _LOOP_FILE.search(path) or installed_root(path)
        return not skipped and os.path.isfile(f"{self.root}/{path}")

    def _entity(self, kind: str, name: str, details: Record) -> int:
        row = self.entities.by_identity.get((kind, name))
        if row is None:
            now = timestamp()
            fields = {"type": kind, "name": name, "properties": details}
            return self.entities.add({"id": new_id(), **fields, "createdAt": now, "updatedAt": now})
        known = properties(self.entities.rows[row])
        fresh = {key: value for key, value in details.items() if key != "source"}
        if known | fresh != known:
            self.entities.update(row, properties=known | fresh, updatedAt=timestamp())
        return row

    def _thing(self, thing: Thing, source: str) -> int:
        find, rows = self.entities.by_identity.get, self.entities.rows
        if thing.type == "file":
            known = (kind for kind in FILE_TYPES if find((kind, thing.name)) is not None)
            kind = next(known, "") or _file_type(thing.name)
            return self._entity(kind, thing.name, {"source": "change"})
        # A name that another file has taken is written `path::name`.
        name, qualified = thing.name, f"{thing.file}::{thing.name}"
        if thing.file:
            plain = find((thing.type, name))
            taken = plain is not None and _home(rows[plain]) not in ("", thing.file)
            name = qualified if taken or find((thing.type, qualified)) is not None else name
        details = {"file": thing.file, "summary": thing.summary, "source": source}
        return self._entity(thing.type, name, {k: v for k, v in details.items() if v})

    def _relate(self, fact: Fact, source: str) -> int:
        start, end = (
            handle(self.entities.rows[self._thing(thing, source)])
            for thing in (fact.subject, fact.object)
        )
        row = self.relationships.by_identity.get((start, fact.verb, end))
        if row is not None:
            return row
        fields = {"fromId": start, "toId": end, "type": fact.verb, "properties": {"source": source}}
        return self.relationships.add({"id": new_id(), **fields, "createdAt": timestamp()})

    def _drop_unstated(self, parsed: dict[str, list[Fact]], stated: set[int]) -> None:
        """What the earlier versions of these Python files said, and the new ones do not."""
        owned = {row: e for row, e in self.entities.rows.items() if _home(e) in parsed}
        starts = set(map(handle, owned.values()))
        for row, link in list(self.relationships.rows.items()):
            if link["fromId"] in starts and row not in stated and _source(link) == "ast":
                self.relationships.remove(row)
        ends = {self.relationships.rows[row]["toId"] for row in stated}
        self._drop([r for r, e in owned.items() if _source(e) == "ast" and handle(e) not in ends])

    def _drop_vanished_declarations(self, paths: set[str]) -> None:
        sources = {path: source_of(self.root / path) for path in paths if not path.endswith(".py")}
        self._drop(
            [
                row
                for row, entity in (self.entities.rows.items() if sources else ())
                if (source := sources.get(_home(entity))) is not None
                and _source(entity) == "declared"
                and re.split("[.:]", entity["name"])[-1].encode(errors="replace") not in source
            ]
        )

    def _drop(self, rows: Sequence[int]) -> None:
        if not rows:
            return
        gone = [self.entities.rows[row] for row in rows]
        ends = {*map(handle, gone), *(e["name"] for e in gone if e["type"] in FILE_TYPES)}
        for row in rows:
            self.entities.remove(row)
        for row, link in list(self.relationships.rows.items()):
            if link["fromId"] in ends or link["toId"] in ends:
                self.relationships.remove(row)


def handle(entity: Record) -> str:
    """What a relationship holds to point at the entity."""
    return str(entity.get("id") or entity["name"])


def names_by_handle(entities: Table) -> dict[str, str]:
    return {handle(entity): entity["name"] for entity in entities.rows.values()}


def summary_of(entity: Record) -> str:
    details = properties(entity)
    return str(details.get("summary") or details.get("description") or "")


def _home(entity: Record) -> str:
    return str(
        entity["name"] if entity["type"] in FILE_TYPES else properties(entity).get("file", "")
    )


def _source(record: Record) -> object:
    return properties(record).get("source")


def _file_type(path: str) -> str:
    if is_test(path):
        return "test"
    return "config" if is_check_config(path) or _CONFIG.search(path) else "file"
