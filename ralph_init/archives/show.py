"""Archives as JSON fields and as lines of text."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats.tasks import Task
from ralph_init.runner.text import count, head, one_line

from .catalog import Archive, Hit

Summary = dict[str, Any]
_LONGEST_HIT = 240


def summary(run: Archive) -> Summary:
    """A task file that cannot be read is reported in `problem`; the log still counts."""
    try:
        counts, branch, problem = run.task_list.counts(), run.branch, None
    except Refusal as error:
        counts, branch, problem = None, None, str(error)
    return {
        "name": run.name,
        "path": run.path,
        "date": run.date and run.date.isoformat(),
        "branch": branch,
        "tasks": counts,
        "progress_entries": run.log.entry_count,
        "problem": problem,
    }


def table(summaries: list[Summary]) -> Iterator[str]:
    rows = [("ARCHIVE", "TASKS", "ENTRIES", "BRANCH")] + [
        (
            one_line(run["name"], 255),
            _done(run),
            f"{run['progress_entries']:,}",
            run["branch"] or "-",
        )
        for run in summaries
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def details(run: Archive) -> Iterator[str]:
    facts = summary(run)
    yield run.path
    if facts["branch"]:
        yield f"Branch: {facts['branch']}"
    yield f"Tasks: {facts['problem'] or _done(facts)}"
    if not facts["problem"]:
        yield from map(_task_line, run.task_list.tasks)
    yield f"\nLog: {count(facts['progress_entries'], 'entry', 'entries')}"
    if text := run.log.text.strip("\ufeff\r\n"):
        yield f"\n{text}"


def hits(found: Iterable[Hit], wanted: str) -> Iterator[str]:
    for path, in_file in groupby(found, lambda hit: hit.path):
        yield path
        for heading, below in groupby(in_file, lambda hit: hit.heading):
            if heading:
                yield f"  {one_line(heading)}"
            yield from (f"    {hit.line}: {_around(hit.text, wanted)}" for hit in below)


def _done(run: Summary) -> str:
    counts = run["tasks"]
    if not counts or not counts["total"]:
        return "none" if counts else "unknown"
    blocked = f", {counts['blocked']:,} blocked" if counts["blocked"] else ""
    return f"{counts['done']:,} of {counts['total']:,} done{blocked}"


def _task_line(task: Task) -> str:
    label = "" if task.id.isdecimal() or task.id in task.title else f"{task.id} "
    mark = "x" if task.done else "skipped" if task.skipped else " "
    blocked = f" (blocked: {task.blocked})" if task.blocked else ""
    return f"  [{mark}] {one_line(label + task.title)}{blocked}"


def _around(line: str, wanted: str) -> str:
    start = line.casefold().find(wanted.casefold()) - _LONGEST_HIT // 3
    cut = len(line) > _LONGEST_HIT and start > 0
    return head("…" + line[start:] if cut else line, _LONGEST_HIT)
