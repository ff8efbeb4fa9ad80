"""Leaves the repository safe however the run ended, and says where things stand."""

import shlex
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from . import parking, steering
from .disturbance import Disturbed
from .errors import Refusal, explain
from .formats.tasks import Task
from .records import console, journal
from .recovery import note_what_is_left
from .run import Run
from .stops import Stop, Stopped
from .system.signals import Interrupted
from .text import count, duration, one_line

_MOST_LISTED = 10


def see_through(run: Run, loop: Callable[[Run], Stop]) -> int:
    """Runs the loop to its end, and returns the exit code."""
    try:
        ending = Stopped(loop(run))
    except (Stopped, Disturbed, Interrupted, Refusal, OSError) as error:
        ending = why(error)
        if isinstance(error, Disturbed):
            _leave_as_it_is(run)
            return _conclude(run, ending)
    try:
        if run.flight:
            parking.shelve(run, run.flight)
        run.memory.release()
        if ending.stop.exit_code < 128:
            steering.push(run)
    except Disturbed as error:
        ending = ending if ending.stop.exit_code > 128 else why(error)
        _leave_as_it_is(run)
    except (Interrupted, Refusal, OSError) as error:
        console.warn(f"Could not tidy up, so the next start will. {why(error).detail}")
    return _conclude(run, ending)


def why(error: BaseException) -> Stopped:
    match error:
        case Stopped():
            return error
        case Disturbed():
            return Stopped(Stop.DISTURBED, error.cause, error.next_command)
        case Interrupted():
            return Stopped(Stop.INTERRUPTED if error.number == signal.SIGINT else Stop.TERMINATED)
    assert isinstance(error, Exception)
    return Stopped(Stop.BROKE_DOWN, explain(error))


def _leave_as_it_is(run: Run) -> None:
    with suppress(Refusal, OSError):
        if run.flight:
            note_what_is_left(run.project, run.history.run)
            parking.save_as_it_stands(run, run.flight)
        else:
            run.memory.release()


def _conclude(run: Run, ending: Stopped) -> int:
    stop = ending.stop
    # While a flight is on record, the task file holds ticks that nothing has verified.
    counts = None if run.flight else journal.task_counts(run)
    blocked = (
        [task for task in run.read_tasks().tasks if task.blocked is not None] if counts else []
    )
    summary = f"{stop.headline}. {ending.detail}".strip()
    command = ending.next_command or _next_command(run, stop)

    console.say()
    console.say(summary, console.GREEN if stop.exit_code == 0 else console.YELLOW)
    took = duration(time.time() - run.limits.started)
    console.say(f"  {count(run.iteration, 'iteration')} in {took}, {run.limits.spent}")
    if counts:
        console.say("  Tasks: {done} done, {open} open, {blocked} blocked".format(**counts))
    _list("Finished in this run", [_with_cost(run, title) for title in run.finished])
    _list(_how_to_unblock(run), [_reason(task) for task in blocked])
    _list("Set aside (each command brings it back)", [aside["command"] for aside in run.asides])
    console.say(f"Next: {command}", console.BOLD)

    with suppress(OSError, Interrupted):
        journal.close_open_page(run, "interrupted", summary)
        facts = {"stop": stop.name.lower(), "exit_code": stop.exit_code, "next": command}
        run.history.add("run_ended", summary=summary, tasks=counts, **facts)
        steering.notify(run, "finished", summary, tasks=counts, **facts)
    return stop.exit_code


def _next_command(run: Run, stop: Stop) -> str:
    if stop is Stop.DONE:
        return "ralph-init report"
    if stop is Stop.PLANNED:
        return "./loop.sh"
    return shlex.join(["./loop.sh", *sys.argv[2:]])


def _how_to_unblock(run: Run) -> str:
    mark = '"blocked" key' if run.ownership.is_prd else "Blocked line"
    return f"Blocked (deal with the cause, then remove the {mark} from {run.ownership.task_file})"


def _with_cost(run: Run, title: str) -> str:
    spent = run.spent_on[title]
    return one_line(title) + (f" ({spent})" if spent.is_known else "")


def _reason(task: Task) -> str:
    return f"{one_line(task.title)}: {one_line(task.blocked or '', 400)}"


def _list(title: str, lines: list[str]) -> None:
    if lines:
        console.say(f"  {title}:")
        for line in lines[-_MOST_LISTED:]:
            console.say(f"    {line}")
        if len(lines) > _MOST_LISTED:
            console.say(f"    and {len(lines) - _MOST_LISTED:,} more; see `ralph-init report`")
