"""Keeps and delivers what it can however the run ended, and says where things stand."""

import shlex
import signal
import time
from contextlib import suppress

from . import features, settling, start, steering, verify
from .arguments import Options
from .errors import Refusal, explain
from .formats.proofs import Standing
from .loop import Loop
from .records import backlog, console
from .records.inbox import Inbox, Item
from .records.journal import Journal
from .repo import inputs, messages
from .repo.provisioning import SetupFails
from .repo.versions import Candidate
from .repo.workspace import Workspace
from .stops import Stop, Stopped
from .system.signals import Interrupted
from .text import count, duration, one_line, some

_MOST_LISTED = 10


def see_through(loop: Loop) -> int:
    """Runs the loop to its end, and returns the exit code."""
    try:
        ending = Stopped(loop.run())
    except (Stopped, Interrupted, Refusal, OSError) as error:
        ending = why(error)
    try:
        _tidy_up(loop, in_a_hurry=ending.stop.exit_code > 128)
    except (Interrupted, Refusal, OSError) as error:
        console.warn(f"Could not tidy up, so the next start will. {why(error).detail}")
        ending = why(error) if ending.stop.exit_code == 0 else ending
    if undelivered := loop.landing.why_undelivered():
        if ending.stop.exit_code in (0, 3):
            ending = Stopped(
                Stop.UNDELIVERED if loop.landing.branch.undelivered else Stop.CHECKS_FAIL
            )
        ending = Stopped(ending.stop, f"{ending.detail} {undelivered}".strip(), ending.next_command)
    standings = _standings(loop)
    if ending.stop is Stop.DONE:
        with suppress(OSError):
            for workspace in Workspace.every(loop.landing.repository):
                workspace.remove()
    return _conclude(loop, ending, standings)


def why(error: BaseException) -> Stopped:
    match error:
        case Stopped():
            return error
        case SetupFails():
            return Stopped(Stop.SETUP_FAILS, f"No task is to blame: {error}")
        case Interrupted():
            return Stopped(Stop.INTERRUPTED if error.number == signal.SIGINT else Stop.TERMINATED)
    assert isinstance(error, Exception)
    return Stopped(Stop.BROKE_DOWN, explain(error))


def _tidy_up(loop: Loop, *, in_a_hurry: bool) -> None:
    """In a hurry, no check runs, so a person's new commit waits for the next run."""
    landing, journal = loop.landing, loop.journal
    landing.parking.rescue()
    if not in_a_hurry:
        landing.catch_up(loop.workspace)
        loop.herald.announce(landing.branch.tip.ledger.tasks)
        settling.take_answers(landing, loop.workspace)
    if backlog.read(journal.project).log:
        tip, message = (
            landing.branch.tip,
            messages.message("Record an unfinished attempt", "record"),
        )
        landing.commit(loop.workspace, Candidate(tip, tip.tree, tip.ledger, {}, message))
    landing.deliver()
    if not in_a_hurry:
        for _ in range(3 if landing.obstacle else 0):  # They may have committed a moment ago.
            landing.catch_up(loop.workspace)
        loop.push()
    landing.parking.tell()
    landing.branch.close()
    status = landing.repository.status("--branch", "-uall")
    edited = inputs.edited(landing.repository, status)
    start.tell_of_their_work(journal, status, edited)
    waiting = [path for path in edited if path not in landing.repository.ownership.ledger]
    if waiting and status.branch == landing.branch.name:
        journal.waiting_inputs = waiting


def _standings(loop: Loop) -> list[Standing]:
    tip = loop.landing.branch.tip
    is_in_flight = any(one.worker for one in loop.landing.parking.attempts.tried.values())
    with suppress(Refusal, OSError):
        if loop.options.mode == "build" and not is_in_flight:  # A checkout would wipe its work.
            return loop.agenda.standings(loop.worker.project_at(tip), tip.ledger.tasks)
    return []


def _conclude(loop: Loop, ending: Stopped, standings: list[Standing]) -> int:
    stop, journal, task_list = ending.stop, loop.journal, loop.landing.branch.tip.ledger.tasks
    parts = (f"{stop.headline}.", verify.summary(standings), ending.detail)
    summary, counts = " ".join(filter(None, parts)), task_list.counts()
    command = _next_command(ending, loop.options, bool(journal.waiting_inputs))
    undelivered, go_on = len(loop.landing.branch.undelivered), loop.options.again("build")
    items = Inbox(journal.project).items(task_list, standings, undelivered=undelivered, go_on=go_on)

    console.say()
    console.say(summary, console.GREEN if stop.exit_code == 0 else console.YELLOW)
    took = duration(time.time() - loop.limits.started)
    console.say(f"  {count(journal.iteration, 'iteration')} in {took}, {loop.limits.spent}")
    tally = "{done} done, {open} open, {blocked} blocked"
    tally += ", {skipped} skipped" if counts["skipped"] else ""
    console.say(f"  Tasks: {tally.format(**counts)}")
    _list("Finished in this run", [_with_cost(journal, title) for title in journal.finished])
    blocks = "\n".join(task.blocked or "" for task in task_list.tasks)
    refs = journal.set_aside.items()
    _list("Set aside", [f"{paths}: git show {ref}" for ref, paths in refs if ref not in blocks])
    if stop is Stop.DONE and (others := features.waiting(journal.project)):
        switch = shlex.join(["ralph-init", "update", "--task-file", others[0]])
        console.say(f"  Also open: {some(others)}. To build the first: {switch}")
    _inbox(items)
    if stop is Stop.BLOCKED and counts["blocked"] and not items:
        console.say("  To take up a task that you dismissed: ./loop.sh answer TITLE")
    if journal.waiting_inputs:
        console.say(f"  Waiting for your commit or the next start: {some(journal.waiting_inputs)}")
    console.say(f"Next: {command}", console.BOLD)

    with suppress(OSError, Interrupted):
        for page in list(journal.open_pages):
            journal.end(page, "interrupted", summary, task_list)
        facts = {"stop": stop.name.lower(), "exit_code": stop.exit_code, "next": command}
        left = {"tip": loop.landing.branch.tip.commit, "obstacle": loop.landing.obstacle}
        journal.history.add("run_ended", summary=summary, tasks=counts, **left, **facts)
        text = (
            f"{summary} Needs you: {some([item.title for item in items], 3)}" if items else summary
        )
        needs = [item._asdict() for item in items]
        steering.notify(journal, "finished", text, tasks=counts, needs=needs, **facts)
    return stop.exit_code


def _next_command(ending: Stopped, options: Options, has_waiting_inputs: bool) -> str:
    if ending.stop is Stop.DONE and not has_waiting_inputs:
        return "ralph-init report"
    mode = {Stop.PLANNED: "build", Stop.NO_PLAN: "plan"}.get(ending.stop, "")
    return ending.next_command or options.again(mode)


def _inbox(items: list[Item]) -> None:
    if items:
        console.say(f"  Needs you ({len(items):,}):", console.BOLD)
    for item in items[:_MOST_LISTED]:
        console.item(item, margin="  ")
    if len(items) > _MOST_LISTED:
        console.say(f"  and {len(items) - _MOST_LISTED:,} more; see `./loop.sh answer`")


def _with_cost(journal: Journal, title: str) -> str:
    spent = journal.spent_on[title]
    return one_line(title) + (f" ({spent})" if spent.is_known else "")


def _list(title: str, lines: list[str]) -> None:
    if lines:
        console.say(f"  {title}:")
        for line in lines[-_MOST_LISTED:]:
            console.say(f"    {line}")
        if len(lines) > _MOST_LISTED:
            console.say(f"    and {len(lines) - _MOST_LISTED:,} more; see `ralph-init report`")
