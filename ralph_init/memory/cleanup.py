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
from ralph_init.runner.memory import Memory
from ralph_init.runner.memory.graph import both_ends, handle
from ralph_init.runner.memory.notes import MAX_LENGTH, last_seen, occurrences
from ralph_init.runner.memory.table import VERSION, Record, timestamp, to_json
from ralph_init.runner.project import Project
from ralph_init.runner.text import one_line


def stale(memory: Memory, days: int) -> Records:
    entities, relationships, insights = (table.records for table in memory.tables.values())
    cutoff, root = time.time() - days * 86400, memory.project.root
    known = {end for entity in entities for end in (handle(entity), entity["name"])}
    in_use = {one_line(pattern, MAX_LENGTH) for pattern in progress.load(memory.project).patterns}
    orphans = []
    for link in relationships:
        if all(end in known or os.path.isfile(f"{root}/{end}") for end in both_ends(link)):
            in_use.update(both_ends(link))
        else:
            orphans.append(link)
    unused = (entity for entity in entities if in_use.isdisjoint((handle(entity), entity["name"])))
    return {
        "entities": [entity for entity in unused if _older(entity, cutoff)],
        "relationships": orphans,
        "insights": [each for each in insights if occurrences(each) == 1 and _older(each, cutoff)],
    }


def remove(project: Project, days: int, shown: Records) -> tuple[Records, Path | None]:
    """Removes the records that were shown and are still stale. Returns them, and the backup."""
    removed: dict[str, list[Record]] = {kind: [] for kind in shown}
    positions: dict[str, list[int]] = {kind: [] for kind in shown}
    sources: dict[str, list[str]] = {kind: [] for kind in shown}
    with access.writing(project) as memory:
        for kind, records in stale(memory, days).items():
            table = memory.tables[kind]
            agreed = set(map(table.identity, shown[kind]))
            doomed = {id(record) for record in records if table.identity(record) in agreed}
            for position, (row, record) in enumerate(list(table.rows.items())):
                if id(record) in doomed:
                    removed[kind].append(record)
                    positions[kind].append(position)
                    sources[kind].append(table.sources()[row].decode())
                    table.remove(row)
        if not any(removed.values()):
            return removed, None
        now = timestamp()
        backup = _backup_folder(project) / f"{now.replace(':', '')}.json"
        document = {"exportedAt": now, "version": VERSION, **removed}
        write_atomic(
            backup, to_json(document | {"positions": positions, "sources": sources}) + "\n"
        )
        write_atomic(backup.with_name(".gitignore"), "*\n")
    return removed, backup


def latest_backup(project: Project) -> Path:
    folders = {_backup_folder(project), _folder_without_git(project)}
    backups = [path for folder in folders for path in folder.glob("*Z.json")]
    if not backups:
        raise Refusal("there is no cleanup to undo. To load an export, use `memory import FILE`.")
    return max(backups, key=lambda path: path.name)


def restore(project: Project, backup: Path) -> Record:
    """Puts each record back at its place and in its layout. What was learned since stays."""
    document, records = read_export(backup)
    with access.writing(project) as memory:
        counts = merge(memory, records)
        for kind, table in memory.tables.items():
            others = {id(record): row for row, record in table.rows.items()}
            returned = [others.pop(id(record), None) for record in records[kind]]
            order, sources = list(others.values()), document.get("sources", {}).get(kind)
            for number, row in enumerate(returned):
                if row is not None:
                    order.insert(document["positions"][kind][number], row)
                    if sources:
                        table.sources()[row] = sources[number].encode()
            table.rows = {row: table.rows[row] for row in order}
    backup.unlink()
    return {"restored": counts["added"], "backup": str(backup)}


def _older(record: Record, cutoff: float) -> bool:
    """Whether the record is older than `cutoff`. One without a readable date is not."""
    try:
        return datetime.fromisoformat(last_seen(record)).timestamp() < cutoff
    except (ValueError, OverflowError):
        return False


def _backup_folder(project: Project) -> Path:
    return project.state_dir / "memory-backups" if project.top else _folder_without_git(project)


def _folder_without_git(project: Project) -> Path:
    return project.memory_dir.with_name("memory-backups")
