"""The inbox, with what only a view can tell: a crash, a plan that cannot be read, changed specs."""

import shlex
from collections.abc import Iterator

from ralph_init.runner import features
from ralph_init.runner.newest import is_elsewhere
from ralph_init.runner.records.inbox import Item
from ralph_init.runner.text import count, some

from .overview import Overview


def find(view: Overview) -> list[Item]:
    """The most urgent first."""
    go_on = "" if view.running else view.go_on
    items = view.inbox.items(
        view.task_list, view.audited, undelivered=view.undelivered, go_on=go_on
    )
    if not (view.project.root / "loop.sh").exists():
        advice = f"To try again, unblock it in {view.task_file}."
        items = [item._replace(advice=advice, command="", id="") for item in items]
    if view.running:
        return items
    if obstacle := view.last and view.last.end.get("obstacle"):
        why = f"Delivery waits, because {obstacle}."
        items = [one._replace(detail=why) if one.kind == "undelivered" else one for one in items]
    return [*_ending(view), *_plan(view), *items, *_unaudited(view), *_specs(view)]


def next_command(view: Overview) -> str | None:
    """What gets the work moving, if a command can."""
    if view.running or not (view.project.root / "loop.sh").exists():
        return None
    if view.state in ("unplanned", "unreadable_plan", "unlisted_work"):
        return "./loop.sh plan" if view.project.can_plan else None
    if view.state == "finished" and not any(_unaudited(view)):
        return next(
            (
                f"ralph-init update --task-file {shlex.quote(n)}"
                for n in features.waiting(view.project)
            ),
            None,
        )
    return view.go_on if view.state in ("ready", "crashed") else None


def _ending(view: Overview) -> Iterator[Item]:
    end = view.last.end if view.last else {}
    if view.crashed:
        detail = f"It was working on: {view.current.title}" if view.current else ""
        title = "The last run ended without warning"
        yield Item("crashed", title, detail, "Nothing is lost. To go on:", view.go_on)
    elif view.halted and end["stop"] != "undelivered":
        title = "The agent cannot run" if end["exit_code"] == 5 else "The last run could not go on"
        yield Item("stopped", title, end.get("summary") or "", command=end.get("next") or "")
    elif view.last and end.get("exit_code") == 4 and is_elsewhere(view.project, view.last.branch):
        title, switch = (
            "The last run needs you, on another branch",
            ["git", "switch", view.last.branch],
        )
        yield Item("other_branch", title, end.get("summary") or "", command=shlex.join(switch))


def _plan(view: Overview) -> Iterator[Item]:
    if view.task_list.needs_converting:
        can_plan, line = view.project.can_plan, view.task_list.leftover_line
        yield Item(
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
        yield Item("waiting_tasks", title, advice=f"Check their dependencies in {view.task_file}.")


def _unaudited(view: Overview) -> Iterator[Item]:
    specs = [
        one.spec
        for one in (view.audited if view.state == "finished" else ())
        for text in one.numbered("unproven").values()
        if not one.proof(text).note
    ]
    if specs:
        title = f"{count(len(specs), 'criterion', 'criteria')} not audited yet"
        yield Item("unproven", title, some(dict.fromkeys(specs)), command=view.go_on)


def _specs(view: Overview) -> Iterator[Item]:
    if view.project.can_plan and (changed := view.changed_specs):
        yield Item(
            "changed_specs",
            f"{count(len(changed), 'spec')} changed since the last planning",
            some([f"{path} ({change})" for path, change in changed.items()]),
            command="./loop.sh plan",
        )
