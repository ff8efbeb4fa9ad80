"""What needs a person, the most urgent first. Every view shows this one list."""

from collections.abc import Iterator
from typing import NamedTuple

from ralph_init.runner.project import PROMPTS
from ralph_init.runner.records.history import Event
from ralph_init.runner.text import count, some

from .overview import Overview

_RESTORED = {
    "guarded": "Edits to guarded files were left out",
    "saved": "Work was saved on a ref",
}


class Need(NamedTuple):
    kind: str
    title: str
    detail: str = ""
    advice: str = ""
    command: str = ""


def find(view: Overview) -> list[Need]:
    return [
        *_ending(view),
        *_plan(view),
        *_blocked(view),
        *_criteria(view),
        *_specs(view),
        *_set_aside(view),
    ]


def next_command(view: Overview) -> str | None:
    """What gets the work moving, if a command can."""
    if view.running or not (view.project.root / "loop.sh").exists():
        return None
    if view.state in ("unplanned", "unreadable_plan", "unlisted_work"):
        return "./loop.sh plan" if _can_plan(view) else None
    return "./loop.sh" if view.state in ("ready", "crashed") else None


def _can_plan(view: Overview) -> bool:
    return (view.project.root / PROMPTS["plan"]).exists()


def _ending(view: Overview) -> Iterator[Need]:
    end = view.last.end if view.last else {}
    if view.crashed:
        yield Need(
            "crashed",
            "The last run ended without warning",
            f"It was working on: {view.current.title}" if view.current else "",
            "The next run goes on with that work:",
            "./loop.sh",
        )
    elif view.halted:
        title = "The agent cannot run" if end["exit_code"] == 5 else "The last run could not go on"
        yield Need("stopped", title, end.get("summary") or "", command=end.get("next") or "")


def _plan(view: Overview) -> Iterator[Need]:
    if view.running:
        return
    if view.task_list.needs_converting:
        can_plan, line = _can_plan(view), view.task_list.leftover_line
        yield Need(
            "unlisted_work" if line else "unreadable_plan",
            f"{view.task_file}:{line} tells of pending work that has no checkbox"
            if line
            else f"{view.task_file} holds text but no task",
            "Only a list item with a checkbox is a task, so the counts leave this work out.",
            "Write each task as `- [ ] Title`" + (", or convert the file:" if can_plan else "."),
            "./loop.sh plan" if can_plan else "",
        )
    elif view.counts["open"] and not view.ready and not view.blocked:
        title = f"{count(view.counts['open'], 'open task')} cannot start"
        yield Need("waiting_tasks", title, advice=f"Check their dependencies in {view.task_file}.")


def _blocked(view: Overview) -> Iterator[Need]:
    mark = 'its "blocked" key' if view.task_file.lower().endswith(".json") else "its Blocked line"
    for task in view.blocked:
        place = f"{view.task_file}:{task.line}" if task.line else view.task_file
        advice = f"To try again, remove {mark} (the task is at {place})."
        command = view.parked.get(task.title, {}).get("command") or ""
        advice += " Its parked work:" if command else ""
        yield Need("blocked", f"Blocked: {task.title}", task.blocked or "", advice, command)


def _criteria(view: Overview) -> Iterator[Need]:
    """One that is not proven waits for the loop, not a person, while there is a task left."""
    is_idle = not (view.running or view.ready or view.blocked)
    unaudited = []
    for one in view.audited:
        for number, text in one.numbered("manual").items():
            detail = f"{text.rstrip('.')}.\n{one.proof(text).note}"
            yield Need("manual", f"Check by hand: criterion {number} of {one.spec}", detail)
        for number, text in one.numbered("unmet", "unproven").items() if is_idle else ():
            if note := one.proof(text).note:
                title = f"Not proven: criterion {number} of {one.spec}"
                detail = f"{text.rstrip('.')}.\n{note}"
                yield Need("unproven", title, detail, "To audit it again:", "./loop.sh")
            else:
                unaudited.append(one.spec)
    if unaudited and view.state == "finished":
        title = f"{count(len(unaudited), 'criterion', 'criteria')} not audited yet"
        yield Need("unproven", title, some(dict.fromkeys(unaudited)), command="./loop.sh")


def _specs(view: Overview) -> Iterator[Need]:
    if _can_plan(view) and (changed := view.changed_specs):
        yield Need(
            "changed_specs",
            f"{count(len(changed), 'spec')} changed since the last planning",
            some([f"{path} ({change})" for path, change in changed.items()]),
            command="./loop.sh plan",
        )


def _set_aside(view: Overview) -> Iterator[Need]:
    alike: dict[tuple[str, str], list[Event]] = {}
    for event in (event for run in view.recent_runs for event in run.parking):
        if event.get("kind") in _RESTORED:
            alike.setdefault((event["kind"], some(event.get("paths") or [])), []).append(event)
    for (kind, paths), events in alike.items():
        advice = "To take them after all:"
        if len(events) > 1:
            advice = f"The report's iterations list all {len(events)} versions. To get the last:"
        yield Need(kind, _RESTORED[kind], paths, advice, events[-1].get("command") or "")
