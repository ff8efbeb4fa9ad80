"""`status` as text and as JSON. No Rich here: it would double the start-up time."""

import textwrap
from collections.abc import Iterator
from typing import Any
from unicodedata import east_asian_width

import click

from ralph_init.runner import features
from ralph_init.runner.formats import proofs, toolkits
from ralph_init.runner.text import count, one_line, printable, some

from . import needs, wording
from .overview import Overview, SpecProgress
from .runs import Iteration

VERSION = 1
TONES = {"good": "green", "busy": "cyan", "bad": "red", "plain": None}
_LISTED_SPECS, _LISTED_NEEDS, _LISTED_NOTICES = 15, 10, 3
_LISTED_QUEUE = 4
_LABEL = 10


def as_json(view: Overview) -> dict[str, Any]:
    from ralph_init.runner.formats import progress  # Slow to import, and the text needs none.

    upcoming = view.ready[0] if view.ready else None
    run = view.last
    return {
        "version": VERSION,
        "tasks": view.counts,
        "criteria": proofs.counts(view.standings),
        "next": upcoming and {"id": upcoming.id, "title": upcoming.title},
        "progress_entries": progress.load(view.project).entry_count,
        "task_file": view.task_file,
        "state": view.state,
        "running": view.running,
        "current": view.current and _job(view.current),
        "in_flight": [_job(iteration) for iteration in view.at_work],
        "unverified_ticks": 0,  # An attempt's ticks no longer show before they are verified.
        "undelivered": view.undelivered,
        "waiting": view.waiting and {key: view.waiting.get(key) for key in ("until", "reason")},
        "seconds_left": view.seconds_left,
        "blocked": [
            {"id": task.id, "title": task.title, "reason": task.blocked} for task in view.blocked
        ],
        "specs": [spec._asdict() | {"path": spec.path or None} for spec in view.by_spec],
        "changed_specs": view.changed_specs,
        "independent_specs": view.independent_specs,
        "needs": [need._asdict() for need in needs.find(view)],
        "cost": view.spend._asdict() | {"runs": view.run_count},
        "last_run": run
        and {
            "id": run.id,
            "started": run.start["time"],
            "ended": run.end.get("time"),
            "iterations": run.iteration_count,
            "cost": run.spend._asdict(),
            **{key: run.start.get(key) for key in ("mode", "spec", "branch", "agent")},
            **{key: run.end.get(key) for key in ("stop", "exit_code", "summary")},
        },
    }


def _job(iteration: Iteration) -> dict[str, Any]:
    return {
        "id": iteration.task_id,
        "title": iteration.task or iteration.title,
        "mode": iteration.mode,
        "iteration": iteration.number,
        "attempt": iteration.attempt,
        "started": iteration.started,
        "worker": iteration.worker,
    }


def as_text(view: Overview, width: int) -> str:
    """The text has colours, which the caller strips where they are not wanted."""
    blocks = (summary(view, width), attention(view, width), by_spec(view, width), _next(view))
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks)))


def summary(view: Overview, width: int) -> Iterator[str]:
    name, tone = wording.state(view)
    project = one_line(view.project.root.name, max(width - len(name) - 2, 2))
    yield f"{click.style(project, bold=True)}: {click.style(name, fg=TONES[tone], bold=True)}"
    yield from (click.style(line, bold=True) for line in _wrap(proofs.tally(view.audited), width))
    yield from _wrap(proofs.lacking(view.audited), width)
    if view.counts["total"]:
        whole = SpecProgress("", **view.counts)
        yield f"{_bar(whole, min(width - 5, 50))} {whole.done * 100 // (whole.wanted or 1)}%"
        yield from _wrap(wording.tally(view), width)
    if facts := list(_facts(view)):
        yield ""
    for label, text in facts:
        if width < 45:
            yield from _wrap(f"{label}: {text}" if label else text, width, "", "  ")
        else:
            first, *rest = _wrap(text, width - _LABEL) or [""]
            yield click.style(label.ljust(_LABEL), dim=True) + first
            yield from (" " * _LABEL + line for line in rest)


def _facts(view: Overview) -> Iterator[tuple[str, str]]:
    run, at_work = view.last, view.at_work if view.running else []
    if tool := toolkits.of(view.task_file).name:
        yield "Tasks", f"{view.task_file} ({tool})"
        if others := features.waiting(view.project):
            yield "Also open", some(others, 3)
    for job in at_work:
        attempt = f"attempt {job.attempt}, " if job.mode == "build" else ""
        label = f"Worker {job.worker}" if view.has_several_jobs else "Now"
        yield label, f"{job.title} ({attempt}{wording.span(view.now - job.started)})"
        earlier = (one for one in reversed(view.iterations) if one.end and one.task == job.task)
        if job.attempt > 1 and (before := next(earlier, None)) and before.end.get("reason"):
            yield "Before", one_line(before.end["reason"])
    if view.running and not view.active:
        yield "Now", "starting"
    if view.waiting:
        yield (
            "Waiting",
            f"until {wording.clock(view.waiting['until'])}, for {view.waiting['reason']}",
        )
    if view.seconds_left is not None:
        yield "Left", f"about {wording.span(view.seconds_left)}, at the recent pace"
    busy = {job.task for job in at_work}
    if view.active and view.has_several_jobs:
        titles = (view.task_list.tasks[place].title for place in view.task_list.order())
        queue = [title for title in titles if title not in busy]
        yield from (("Queue" * (n == 0), title) for n, title in enumerate(queue[:_LISTED_QUEUE]))
        if len(queue) > _LISTED_QUEUE:
            yield "", f"and {len(queue) - _LISTED_QUEUE:,} more"
    elif upcoming := next((task for task in view.ready if task.title not in busy), None):
        yield "Next", upcoming.title
    if not run:
        return
    iterations = count(run.iteration_count, "iteration")
    if view.active:
        length = wording.span(view.now - run.start["time"])
        yield "Run", f"{wording.describe(run)}, {iterations} in {length} so far"
    else:
        length, ago = wording.span(run.seconds), wording.span(view.now - run.latest["time"])
        yield "Last run", f"{wording.describe(run)}, {iterations} in {length}, ended {ago} ago"
        if run.end.get("summary") and not view.halted:
            yield "", run.end["summary"]
    if view.spend.calls:
        yield "Cost", _cost(view)
    for notice in list(dict.fromkeys(run.notices))[-_LISTED_NOTICES:]:
        yield "Notice", notice


def _cost(view: Overview) -> str:
    text = str(view.spend)
    if view.last and view.spend.usd is not None and view.run_count > 1:
        text += f" in all {view.run_count:,} runs"
        if view.last.calls:
            text = f"{view.last.spend} in {'this' if view.active else 'that'} run, {text}"
    caveat = wording.cost_caveat(view.spend)
    return f"{text} ({caveat})" if caveat else text


def attention(view: Overview, width: int) -> Iterator[str]:
    if found := needs.find(view):
        yield click.style(f"Needs you ({len(found):,})", fg="yellow", bold=True)
    for need in found[:_LISTED_NEEDS]:
        yield from (click.style(line, bold=True) for line in _wrap(need.title, width, "! ", "  "))
        for line in need.detail.splitlines():
            yield from _wrap(line, width, "  ", "  ")
        yield from (click.style(line, dim=True) for line in _wrap(need.advice, width, "  ", "  "))
        if need.command:
            yield "    " + _command(need.command)
    if len(found) > _LISTED_NEEDS:
        yield from _wrap(f"{len(found) - _LISTED_NEEDS:,} more in `ralph-init report`.", width)


def by_spec(view: Overview, width: int) -> Iterator[str]:
    rows = view.by_spec
    if not rows or not view.counts["total"]:
        return
    if len(rows) > _LISTED_SPECS:  # Those with work left come first.
        rows = sorted(rows, key=lambda row: (not row.blocked, not row.open))[:_LISTED_SPECS]
    figures = [f"{row.done}/{row.wanted}" if row.total else "no task" for row in rows]
    figure_width = max(map(len, figures))
    bar_width = 16 if width >= 60 else 6 if width >= 36 else 0
    room = max(width - figure_width - bar_width - 4 - (12 if width >= 60 else 0), 4)
    names = [one_line(row.name, room) for row in rows]
    name_width = max(map(len, names))
    yield click.style("Specs", bold=True)
    for row, name, figure in zip(rows, names, figures, strict=True):
        cells = [" ", name.ljust(name_width), _bar(row, bar_width), figure.rjust(figure_width)]
        if row.blocked and width >= 60:
            cells.append(click.style(f"{row.blocked} blocked", fg="red"))
        yield " ".join(filter(None, cells))
    if hidden := len(view.by_spec) - len(rows):
        yield from _wrap(f"{hidden:,} more in `ralph-init report`.", width, "  ", "  ")


def _next(view: Overview) -> Iterator[str]:
    command = needs.next_command(view)
    if command and not any(need.command == command for need in needs.find(view)):
        yield f"Go on with: {_command(command)}"


def _command(command: str) -> str:
    """Never wrapped or cut, so that it can be pasted."""
    return click.style(printable(command).replace("\n", " "), fg="cyan")


def _bar(row: SpecProgress, width: int) -> str:
    """Full only when every task is done. The kinds of cell differ without colour too."""
    if not row.wanted or width < 1:
        return " " * width
    done = row.done * width // row.wanted
    blocked = min(-(-row.blocked * width // row.wanted), width - done)
    return (
        click.style("█" * done, fg="green")
        + click.style("▒" * blocked, fg="red")
        + click.style("·" * (width - done - blocked), dim=True)
    )


def _wrap(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    # A filler after each character that takes two cells makes textwrap count it twice.
    padded = "".join(c + "\0" * (east_asian_width(c) in "WF") for c in one_line(text, 600))
    lines = textwrap.wrap(
        padded,
        width - ("\0" in padded),
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
    )
    return [line.replace("\0", "") for line in lines]
