"""Records that come from outside the loop, or leave it: by hand, by export and by import."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from ralph_init.memory import access
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_bytes, write_atomic
from ralph_init.runner.memory import Memory, notes
from ralph_init.runner.memory.graph import handle
from ralph_init.runner.memory.notes import MAX_LENGTH, last_seen, occurrences, tags_of
from ralph_init.runner.memory.table import (
    IDENTITY,
    LIMIT,
    VERSION,
    Record,
    checked_records,
    digest,
    new_id,
    parse_document,
    properties,
    timestamp,
    to_json,
)
from ralph_init.runner.project import Project
from ralph_init.runner.text import one_line

Records = Mapping[str, list[Record]]


def check_learning(text: str) -> None:
    if len(text) > MAX_LENGTH or not one_line(text, MAX_LENGTH):
        raise Refusal(f"an insight needs some text, of at most {MAX_LENGTH:,} characters.")


def add_insight(project: Project, text: str, context: str, tags: str) -> Record:
    cleaned = (one_line(tag, 40).lstrip("#").lower() for tag in tags.split(","))
    chosen = list(dict.fromkeys(filter(None, cleaned)))
    with access.writing(project) as memory:
        for key in notes.wordings({"learning": one_line(text, MAX_LENGTH), "tags": chosen}):
            # A person may bring back what was forgotten.
            del memory.insights.forgotten[digest(key)]
        insight = notes.add(memory.insights, text, context, chosen)
    assert insight
    return {"added": occurrences(insight) == 1, "insight": insight}


def snapshot(project: Project) -> Record:
    tables = access.read(project).tables
    records = {kind: table.records for kind, table in tables.items()}
    return {"exportedAt": timestamp(), "version": VERSION, **records}


def export(project: Project, path: Path | None) -> Record:
    path = path or project.memory_dir.with_name(f"memory-export-{date.today()}.json")
    if path.resolve().is_relative_to(project.memory_dir.resolve()):
        raise Refusal(f"{path} is inside the memory itself. Choose another place with -o.")
    if path.exists() and not path.is_file():
        raise Refusal(f"{path} is not a file. Give -o a file's name, or - for standard output.")
    document = snapshot(project)
    write_atomic(path, to_json(document) + "\n")
    return {"path": str(path), **{kind: len(document[kind]) for kind in IDENTITY}}


def read_export(path: Path) -> tuple[Record, Records]:
    """Reads an export, a backup or one memory file. Returns it, and its records by kind."""
    fix = "Correct it, or export it again."
    document = parse_document(read_bytes(path, len(IDENTITY) * LIMIT), str(path), fix)
    if not document.keys() & IDENTITY.keys():
        raise Refusal(f"{path} has no entities, relationships or insights. Choose an export.")
    return document, {
        kind: checked_records(document, kind, str(path), fix) if kind in document else []
        for kind in IDENTITY
    }


def import_file(project: Project, path: Path) -> Record:
    _, records = read_export(path)
    with access.writing(project) as memory:
        return merge(memory, records)


def merge(memory: Memory, records: Records) -> Record:
    """Merging the same records again changes nothing: counts take the larger, never the sum."""
    counts = {outcome: dict.fromkeys(IDENTITY, 0) for outcome in ("added", "updated")}
    local_handles: dict[str, str] = {}
    for kind, table in memory.tables.items():
        taken = {str(record.get("id")) for record in table.rows.values()}
        for record in records[kind]:
            if notes.is_forgotten(memory.insights, record):
                continue
            original = handle(record) if kind == "entities" else ""
            if kind == "relationships":
                for end in ("fromId", "toId"):
                    record[end] = local_handles.get(record[end], record[end])
            if (row := table.find(record)) is None:
                if "id" in record and str(record["id"]) in taken:
                    record["id"] = new_id()
                taken.add(str(record.get("id")))
                row = table.add(record)
                counts["added"][kind] += 1
            elif table.update(row, **_merged_fields(kind, table.rows[row], record)):
                counts["updated"][kind] += 1
            if kind == "entities" and original != record["name"]:
                local_handles.setdefault(original, handle(table.rows[row]))
    return counts


def _merged_fields(kind: str, ours: Record, theirs: Record) -> Record:
    """The fields of our record to set, given another version of it."""
    fields = {key: value for key, value in theirs.items() if key not in ours and key != "id"}
    newer = last_seen(theirs) > last_seen(ours)
    if newer:
        fields["lastSeen" if kind == "insights" else "updatedAt"] = last_seen(theirs)
    if "createdAt" in ours and theirs.get("createdAt"):
        fields["createdAt"] = min(ours["createdAt"], theirs["createdAt"], key=str)
    if kind != "insights":
        mine, other = properties(ours), properties(theirs)
        if (merged := mine | other if newer else mine | other | mine) != mine:
            fields["properties"] = merged
        return fields
    if occurrences(theirs) > occurrences(ours):
        fields["occurrences"] = occurrences(theirs)
    if more := [tag for tag in tags_of(theirs) if tag not in tags_of(ours)]:
        fields["tags"] = [*tags_of(ours), *more]
    return fields
