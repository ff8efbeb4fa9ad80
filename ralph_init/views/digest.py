"""Reads the history for a view. A long one is condensed once, so that `status` stays quick.

The digest is a few events that stand for the history up to some byte. It is safe to delete.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from ralph_init.runner.files import MEGABYTE, write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.records import history
from ralph_init.runner.records.history import Event

from .runs import Run, Spend, fold

FILE, VERSION = "history-digest.json", 1
_WORTH_CONDENSING = MEGABYTE // 2
_KEPT_ITERATIONS, _KEPT_NOTICES, _SAMPLE = 50, 10, 4096


def read(project: Project, *, whole: bool) -> list[Run]:
    """Oldest first. Unless `whole`, old runs come as one, and old iterations only as totals."""
    if project.top is None or not (path := project.state_dir / history.FILE).exists():
        return []
    return fold(history.read(project)) if whole else _recent(project.root, path.stat().st_size)


@lru_cache(maxsize=1)  # The history only grows, so a live view reads it when its size changes.
def _recent(root: Path, size: int) -> list[Run]:
    project = Project(root)
    start, known = _stored(project)
    runs = fold(chain(known, map(_light, history.read(project, span=range(start, size)))))
    if size - start > _WORTH_CONDENSING and (mark := _mark(project, size)) is not None:
        digest = {"version": VERSION, "end": size, "mark": mark, "events": list(_condensed(runs))}
        with suppress(OSError):
            write_atomic(project.state_dir / FILE, json.dumps(digest))
    return runs


def _stored(project: Project) -> tuple[int, list[Event]]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        digest = json.loads((project.state_dir / FILE).read_bytes())
        if (digest["version"], digest["mark"]) == (VERSION, _mark(project, digest["end"])):
            return digest["end"], digest["events"]
    return 0, []


def _mark(project: Project, end: int) -> int | None:
    """Tells this history from one that has replaced it. None unless a line ends there."""
    with (project.state_dir / history.FILE).open("rb") as file:
        sample = file.read(end - file.seek(max(end - _SAMPLE, 0)))
        return zlib.crc32(sample) if sample.endswith(b"\n") and file.tell() == end else None


def _light(event: Event) -> Event:
    return {key: event[key] for key in event.keys() - {"checks", "files", "review", "said"}}


def _condensed(runs: list[Run]) -> Iterator[Event]:
    kept = set([each for run in runs for each in run.iterations][-_KEPT_ITERATIONS:])
    first = next((n for n, run in enumerate(runs) if kept & set(run.iterations)), len(runs) - 1)
    if old := runs[:first]:
        spend, count = Spend.sum(run.spend for run in old), sum(run.stands_for for run in old)
        planned = [run.planned for run in old if run.planned][-1:]
        yield old[0].start | {"event": "totals", "spend": spend, "runs": count, "iterations": 0}
        yield from (event | {"run": old[0].id} for event in planned)
    for run in runs[first:]:
        listed = [one for one in run.iterations if one in kept or not one.end]
        calls = [call for one in listed for call in one.calls]
        others = set(map(id, run.calls)) - set(map(id, calls))
        spend = Spend.sum([run.earlier_spend, Spend.of(c for c in run.calls if id(c) in others)])
        totals = {"spend": spend, "runs": 1, "iterations": run.iteration_count - len(listed)}
        yield run.start
        yield run.start | {"event": "totals", **totals}
        for text in run.notices[-_KEPT_NOTICES:]:
            yield run.start | {"event": "notice", "text": text}
        for one in listed:
            yield one.start | {"event": "attempt_started", "waited": one.waited}
            yield from (*one.calls, *filter(None, [one.end]))
        yield from filter(None, (run.planned, run.end))
        yield run.latest | {"event": "waiting" if run.latest["event"] == "waiting" else "latest"}
