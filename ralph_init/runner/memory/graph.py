"""Entities and their relationships, kept in step with the project's files."""

import os
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from ..repo.kinds import installed_root, is_check_config, is_test
from .facts import Fact, Thing, of_python, source_of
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


class Graph(NamedTuple):
    """`properties.source` marks the records that the loop made, and may therefore drop."""

    root: Path
    entities: Table
    relationships: Table

    def add_pattern(self, text: str) -> None:
        self._entity("pattern", text, {})

    def add_changes(self, paths: Iterable[str], declared: Iterable[Fact]) -> None:
        files = [path for path in dict.fromkeys(paths) if self._is_file(path)][:MAX_FILES]
        python = set([path for path in files if path.endswith(".py")][:MAX_PARSED])
        for path in files:
            self.entities.update(self._thing(Thing.at(path), "change"), updatedAt=timestamp())
            if path in python and (facts := of_python(self.root, path)) is not None:
                self._keep_names(path, {fact.object.name for fact in facts})
                self._keep_links(path, {self._relate(fact, "ast") for fact in facts})
            elif (source := source_of(self.root / path)) is not None:
                self._keep_names(path, source.decode(errors="replace"))
        for fact in declared:
            things = [thing for thing in (fact.subject, fact.object) if thing.file]
            is_helper = any(thing.type != "file" and is_test(thing.file) for thing in things)
            if not is_helper and all(self._is_file(thing.file) for thing in things):
                self._relate(fact, "declared")

    def drop_missing_files(self, paths: Iterable[str] | None = None) -> None:
        """Drops the entities of deleted files: among `paths`, or else among all recorded."""
        if paths is None:
            paths = {file_of(entity) for entity in self.entities.rows.values() if _source(entity)}
        if gone := [path for path in paths if path and not os.path.lexists(f"{self.root}/{path}")]:
            self.drop(self.entities.where(_by_file, *gone))

    def drop(self, rows: Iterable[int]) -> None:
        for row in rows:
            entity = self.entities.rows[row]
            self.entities.remove(row)
            ends = [handle(entity)]
            if entity["type"] in FILE_TYPES:  # A relationship may also name a file by its path.
                ends.append(entity["name"])
            for link in self.relationships.where(both_ends, *ends):
                self.relationships.remove(link)

    def name_of(self, end: str) -> str:
        """The name of the entity at one end of a relationship."""
        rows = self.entities.index(_by_handle).get(end)
        return str(self.entities.rows[min(rows)]["name"]) if rows else end

    def _is_file(self, path: str) -> bool:
        is_outside = path.startswith("/") or ".." in path.split("/")
        skipped = is_outside or _LOOP_FILE.search(path) or installed_root(path)
        return not skipped and os.path.isfile(f"{self.root}/{path}")

    def _keep_names(self, path: str, names: Container[str]) -> None:
        """Drops the functions and classes that the file no longer has."""
        for row in self.entities.where(_by_file, path):
            entity = self.entities.rows[row]
            is_ours = _source(entity) in ("ast", "declared")
            if is_ours and re.split("[.:]", entity["name"])[-1] not in names:
                self.drop([row])

    def _keep_links(self, path: str, stated: Container[int]) -> None:
        """Drops the relationships that only earlier versions of a Python file had."""
        own = {handle(self.entities.rows[row]) for row in self.entities.where(_by_file, path)}
        for row in self.relationships.where(both_ends, *own):
            link = self.relationships.rows[row]
            if link["fromId"] in own and row not in stated and _source(link) == "ast":
                self.relationships.remove(row)

    def _find(self, kind: str, name: str) -> Record | None:
        row = self.entities.find({"type": kind, "name": name})
        return None if row is None else self.entities.rows[row]

    def _entity(self, kind: str, name: str, details: Record) -> int:
        """Adds or updates an entity, and returns its row."""
        fields, now = {"type": kind, "name": name, "properties": details}, timestamp()
        if (row := self.entities.find(fields)) is None:
            return self.entities.add({"id": new_id(), **fields, "createdAt": now, "updatedAt": now})
        known = properties(self.entities.rows[row])
        fresh = {key: value for key, value in details.items() if key != "source"}
        if known | fresh != known:
            self.entities.update(row, properties=known | fresh, updatedAt=now)
        return row

    def _thing(self, thing: Thing, source: str) -> int:
        """The row of a thing's entity. A name that another file has taken becomes `path::name`."""
        name = thing.name
        if thing.type == "file":
            known = (kind for kind in FILE_TYPES if self._find(kind, name))
            return self._entity(next(known, "") or _file_type(name), name, {"source": "change"})
        plain, qualified = self._find(thing.type, name), f"{thing.file}::{name}"
        is_taken = thing.file and plain and file_of(plain) not in ("", thing.file)
        name = qualified if is_taken or self._find(thing.type, qualified) else name
        details = {"file": thing.file, "summary": thing.summary, "source": source}
        return self._entity(thing.type, name, {k: v for k, v in details.items() if v})

    def _relate(self, fact: Fact, source: str) -> int:
        rows = (self._thing(thing, source) for thing in (fact.subject, fact.object))
        start, end = (handle(self.entities.rows[row]) for row in rows)
        fields = {"fromId": start, "toId": end, "type": fact.verb, "properties": {"source": source}}
        if (row := self.relationships.find(fields)) is None:
            return self.relationships.add({"id": new_id(), **fields, "createdAt": timestamp()})
        return row


def handle(entity: Record) -> str:
    """What a relationship holds to point at the entity."""
    return str(entity.get("id") or entity["name"])


def file_of(entity: Record) -> str:
    """The file that the entity is, or is in. Empty if that is not known."""
    is_file = entity["type"] in FILE_TYPES
    return str(entity["name"] if is_file else properties(entity).get("file", ""))


def summary_of(entity: Record) -> str:
    details = properties(entity)
    return str(details.get("summary") or details.get("description") or "")


def both_ends(link: Record) -> tuple[str, str]:
    return link["fromId"], link["toId"]


def _by_file(entity: Record) -> tuple[str]:
    return (file_of(entity),)


def _by_handle(entity: Record) -> tuple[str]:
    return (handle(entity),)


def _source(record: Record) -> object:
    return properties(record).get("source")


def _file_type(path: str) -> str:
    if is_test(path):
        return "test"
    return "config" if is_check_config(path) or _CONFIG.search(path) else "file"
