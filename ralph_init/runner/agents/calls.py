"""Gets one answer from an agent, sitting out usage limits and outages on the way."""

import time
from contextlib import suppress
from pathlib import Path

from .. import agents, steering
from ..disturbance import AGENT_MARK
from ..files import MEGABYTE
from ..records import console
from ..records.history import ACTIONS_FILE
from ..run import Run
from ..stops import Stop, Stopped
from ..system import signals
from ..text import duration, one_line, some
from . import Outcome, Reply

OUTAGE_WAITS = (2, 6, 20, 60, 180, 600, 600, 600)
FIRST_LIMIT_WAIT, LONGEST_LIMIT_WAIT = 10, 1800
MOST_LOGS, MOST_LOG_BYTES = 200, 100 * MEGABYTE


def ask(run: Run, mode: str, prompt: str, task: str = "") -> Reply:
    """Returns only when the agent had its chance, so that the reply counts as an attempt."""
    outages, limit_wait = iter(OUTAGE_WAITS), FIRST_LIMIT_WAIT
    while True:
        run.limits.check()
        reply = _call(run, mode, prompt, task)
        if reply.outcome in (Outcome.AUTH, Outcome.CREDIT, Outcome.USAGE_ERROR):
            raise Stopped(Stop.AGENT_UNAVAILABLE, reply.detail, "ralph-init doctor")
        if reply.outcome is Outcome.LIMIT:
            to_reset = (reply.reset_at or 0) - time.time()
            _wait(run, to_reset + 1 if to_reset > 0 else limit_wait, "a usage limit")
            limit_wait = min(limit_wait * 2, LONGEST_LIMIT_WAIT)
        elif reply.outcome is Outcome.TRANSIENT:
            if not (seconds := next(outages, 0)):
                raise Stopped(Stop.AGENT_UNAVAILABLE, f"The outage goes on. {reply.detail}")
            _wait(run, seconds, f"an outage ({one_line(reply.detail, 100)})")
        else:
            if reply.outcome in (Outcome.TIMEOUT, Outcome.CAPPED):
                run.limits.check()  # The run's own limit is not the task's fault.
            if reply.denied:
                run.notice(f"The agent was denied these tools: {some(reply.denied)}")
            return reply


def _call(run: Run, mode: str, prompt: str, task: str) -> Reply:
    role, config, limits = run.role(mode), run.project.config, run.limits
    log = _new_log(run, mode)
    env = {
        "RALPH_MODE": mode,
        "RALPH_TASK": one_line(task, 10_000),
        "RALPH_ITERATION": str(run.iteration),
        "GIT_REFLOG_ACTION": AGENT_MARK,
    }
    timeouts = [config.agent_timeout, config.max_time and max(limits.seconds_left, 0.01)]

    def account(reply: Reply) -> Reply:
        for spending in (limits.spent, run.spent_on[task]):
            spending.add(reply.cost, (reply.tokens_in or 0) + (reply.tokens_out or 0))
        run.history.add(
            "call",
            iteration=run.iteration,
            mode=mode,
            task=task,
            agent=role.agent,
            model=role.model,
            outcome=reply.outcome.name.lower(),
            seconds=reply.seconds,
            tokens_in=reply.tokens_in,
            tokens_out=reply.tokens_out,
            cost=reply.cost,
            log=str(log),
        )
        return reply

    try:
        return account(
            agents.call(
                run.project,
                role,
                mode,
                prompt,
                env=env,
                timeout=min(filter(None, timeouts), default=0),
                budget=limits.dollars_left if config.max_cost else None,
                log=log,
                show=_Actions(run.project.state_dir / ACTIONS_FILE),
            )
        )
    except agents.CallInterrupted as interruption:
        account(interruption.reply)
        raise


class _Actions:
    """Shows what the agent does: a burst of lines, then at most two a second."""

    def __init__(self, path: Path) -> None:
        self.path, self.shown, self.started = path, 0, time.monotonic()
        path.unlink(missing_ok=True)

    def __call__(self, line: str) -> None:
        if self.shown < 100 + 2 * (time.monotonic() - self.started) and (line := one_line(line)):
            self.shown += 1
            console.aside(line)
            with self.path.open("a") as file:
                file.write(line + "\n")


def _new_log(run: Run, mode: str) -> Path:
    folder = run.project.state_dir / "logs"
    room = MOST_LOG_BYTES
    for number, old in enumerate(sorted(folder.glob("*.log"), reverse=True), 1):
        with suppress(FileNotFoundError):
            room -= old.stat().st_size
            if room < 0 or number >= MOST_LOGS:
                old.unlink()
    return folder / f"{run.history.run}-{run.limits.spent.calls + 1:04}-{mode}.log"


def _wait(run: Run, seconds: float, reason: str) -> None:
    until = time.time() + seconds
    clock = time.strftime("%a %H:%M:%S", time.localtime(until))
    if seconds >= run.limits.seconds_left:
        detail = f"The agent has hit {reason}, and {clock} is past this run's time limit."
        raise Stopped(Stop.TIME_LIMIT, detail)
    text = f"Waiting {duration(seconds)}, until {clock}, for {reason}."
    console.warn(text)
    run.history.add("waiting", until=until, reason=reason)
    steering.notify(run, "waiting", text, until=until)
    while (left := until - time.time()) > 0:
        steering.obey_stop(run.project)
        console.passing(f"going on in {duration(left)}")
        signals.sleep(min(left, 1))
