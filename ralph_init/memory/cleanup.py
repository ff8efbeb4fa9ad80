"""Removes stale records, and puts them back."""

import os
import time
from datetime import datetime
from pathlib import Path

from ralph_init.memory import access
from ralph_init.memory.transfer import Records, merge, read_export
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import write_atomic
from ralph_init.runner.formats import progress
from ralph_init.runner.memory.graph import handle
from ralph_init.runner.memory.insights import MAX_LENGTH, last_seen, occurrences
from ralph_init.runner.memory.knowledge import Knowledge
from ralph_init.runner.memory.table import VERSION, Record, timestamp, to_json
from ralph_init.runner.project import Project
from ralph_init.runner.text import one_line


def stale(project: Project, days: int) -> Records:
    return _records(knowledge := access.read(project), _stale_rows(project, knowledge, days))


def remove(project: Project, days: int, shown: Records) -> tuple[Records, Path | None]:
    """Only what was shown, and is still stale. Returns it, and where it is backed up."""
    with access.writing(project) as knowledge:
        doomed, positions = _stale_rows(project, knowledge, days), {}
        for kind, table in knowledge.tables.items():
            agreed = set(map(table.identity, shown[kind]))
            doomed[kind] = [
                row for row in doomed[kind] if table.identity(table.rows[row]) in agreed
            ]
            position_of = {row: position for position, row in enumerate(table.rows)}
            positions[kind] = [position_of[row] for row in doomed[kind]]
        removed = _records(knowledge, doomed)
        if not any(removed.values()):
            return removed, None
        now = timestamp()
        backup = _backup_folder(project) / f"{now.replace(':', '')}.json"
        document = {"exportedAt": now, "version": VERSION, **removed, "positions": positions}
        write_atomic(backup, to_json(document) + "\n")
        write_atomic(backup.with_name(".gitignore"), "*\n")
        for kind, rows in doomed.items():
            for row in rows:
                knowledge.tables[kind].remove(row)
    return removed, backup


def latest_backup(project: Project) -> Path:
    folders = {_backup_folder(project), _folder_without_git(project)}
    backups = [path for folder in folders for path in folder.glob("*Z.json")]
    if not backups:
        raise Refusal("there is no cleanup to undo. To load an export, use `memory import FILE`.")
    return max(backups, key=lambda path: path.name)


def restore(project: Project, backup: Path) -> Record:
    """What was learned since the cleanup stays."""
    document, records = read_export(backup)
    with access.writing(project) as knowledge:
        counts = merge(knowledge, records)
        for kind, table in knowledge.tables.items():
            places = zip(map(id, records[kind]), document["positions"][kind], strict=False)
            table.rows = _in_place(table.rows, dict(places))
    backup.unlink()
    return {"restored": counts["added"], "backup": str(backup)}


def _in_place(rows: dict[int, Record], positions: dict[int, int]) -> dict[int, Record]:
    """Moves the records whose `id()` has a position there, so that a restore leaves no diff."""
    returning = {
        positions[id(record)]: row for row, record in rows.items() if id(record) in positions
    }
    others = (row for row, record in rows.items() if id(record) not in positions)
    order = [
        returning.pop(at) if at in returning else next(others, None) for at in range(len(rows))
    ]
    return {row: rows[row] for row in (*order, *returning.values()) if row is not None}


def _stale_rows(project: Project, knowledge: Knowledge, days: int) -> dict[str, list[int]]:
    entities, relationships, insights = (table.rows for table in knowledge.tables.values())
    cutoff = time.time() - days * 86400
    known = {end for entity in entities.values() for end in (handle(entity), entity["name"])}
    referenced = {one_line(pattern, MAX_LENGTH) for pattern in progress.load(project).patterns}
    orphans = []
    for row, link in relationships.items():
        ends = link["fromId"], link["toId"]
        if all(end in known or os.path.isfile(f"{project.root}/{end}") for end in ends):
            referenced.update(ends)
        else:
            orphans.append(row)
    return {
        "entities": [
            row
            for row, entity in entities.items()
            if referenced.isdisjoint((handle(entity), entity["name"])) and _older(entity, cutoff)
        ],
        "relationships": orphans,
        "insights": [
            row for row, each in insights.items() if occurrences(each) == 1 and _older(each, cutoff)
        ],
    }


def _older(record: Record, cutoff: float) -> bool:
    """A record without a readable date is never taken for an old one."""
    try:
        return datetime.fromisoformat(last_seen(record)).timestamp() < cutoff
    except (ValueError, OverflowError):
        return False


def _records(knowledge: Knowledge, rows: dict[str, list[int]]) -> Records:
    return {
        kind: [table.rows[row] for row in rows[kind]] for kind, table in knowledge.tables.items()
    }


def _backup_folder(project: Project) -> Path:
    return project.state_dir / "memory-backups" if project.top else _folder_without_git(project)


def _folder_without_git(project: Project) -> Path:
    return project.memory_dir.with_name("memory-backups")
