"""Gets one answer from an agent, sitting out usage limits and outages on the way."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .. import agents, steering
from ..arguments import Options
from ..config import Role
from ..files import MEGABYTE, read_text
from ..limits import Limits
from ..project import Project
from ..records import console
from ..records.history import ACTIONS_FILE
from ..records.journal import Journal, Page
from ..stops import Stop, Stopped
from ..system import sandbox, signals
from ..text import duration, one_line, some
from . import Outcome, Reply

OUTAGE_WAITS = (2, 6, 20, 60, 180, 600, 600, 600)
FIRST_LIMIT_WAIT, LONGEST_LIMIT_WAIT = 10, 1800
MOST_LOGS, MOST_LOG_BYTES = 200, 100 * MEGABYTE


class Prompt(NamedTuple):
    instructions: str
    sections: list[str]

    def text(self, project: Project, role: Role) -> str:
        """With AGENTS.md, unless that agent loads it by itself."""
        is_loaded = agents.loads_agents_md(project, role)
        rules = "" if is_loaded else read_text(project.root / "AGENTS.md")
        parts = (part.strip() for part in (self.instructions, rules, *self.sections))
        return "\n\n".join(filter(None, parts)) + "\n"


def require(project: Project, options: Options) -> list[str]:
    """Refuses unless every agent of the run can start. Returns what to say about billing."""
    modes = ("plan",) if options.mode == "plan" else ("plan", "build", "review")
    roles = {options.role(project.config, mode) for mode in modes}
    billing = [notice for role in roles for notice in agents.preflight(project, role)]
    sandbox.require(project, roles)
    return list(dict.fromkeys(billing))


class Caller:
    def __init__(self, options: Options, limits: Limits, journal: Journal) -> None:
        self.options, self.limits, self.journal = options, limits, journal

    def ask(
        self, project: Project, env: Mapping[str, str], page: Page, mode: str, prompt: Prompt
    ) -> Reply:
        """Returns only when the agent had its chance, so that the reply counts as an attempt."""
        outages, limit_wait = iter(OUTAGE_WAITS), FIRST_LIMIT_WAIT
        while True:
            self.limits.check()
            reply = self._call(project, env, page, mode, prompt)
            if reply.outcome in (Outcome.AUTH, Outcome.CREDIT, Outcome.USAGE_ERROR):
                raise Stopped(Stop.AGENT_UNAVAILABLE, reply.detail, "ralph-init doctor")
            if reply.outcome is Outcome.LIMIT:
                to_reset = (reply.reset_at or 0) - time.time()
                self._wait(to_reset + 1 if to_reset > 0 else limit_wait, "a usage limit")
                limit_wait = min(limit_wait * 2, LONGEST_LIMIT_WAIT)
            elif reply.outcome is Outcome.TRANSIENT:
                if not (seconds := next(outages, 0)):
                    raise Stopped(Stop.AGENT_UNAVAILABLE, f"The outage goes on. {reply.detail}")
                self._wait(seconds, f"an outage ({one_line(reply.detail, 100)})")
            else:
                if reply.outcome in (Outcome.TIMEOUT, Outcome.CAPPED):
                    self.limits.check()  # The run's own limit is not the task's fault.
                if reply.denied:
                    self.journal.notice(f"The agent was denied these tools: {some(reply.denied)}")
                return reply

    def _call(
        self, project: Project, env: Mapping[str, str], page: Page, mode: str, prompt: Prompt
    ) -> Reply:
        config, limits = project.config, self.limits
        role, log = self.options.role(config, mode), self._new_log(mode)
        about = {
            "RALPH_MODE": mode,
            "RALPH_TASK": one_line(page.task, 10_000),
            "RALPH_ITERATION": str(page.iteration),
        }
        timeouts = [config.agent_timeout, config.max_time and max(limits.seconds_left, 0.01)]

        def account(reply: Reply) -> Reply:
            for spending in (limits.spent, self.journal.spent_on[page.task]):
                spending.add(reply.cost, (reply.tokens_in or 0) + (reply.tokens_out or 0))
            self.journal.history.add(
                "call",
                iteration=page.iteration,
                mode=mode,
                task=page.task,
                agent=role.agent,
                model=role.model,
                outcome=reply.outcome.name.lower(),
                seconds=reply.seconds,
                tokens_in=reply.tokens_in,
                tokens_out=reply.tokens_out,
                cost=reply.cost,
                log=str(log),
            )
            return reply if role.agent == "amp" else reply._replace(thread=None)  # No address.

        try:
            return account(
                agents.call(
                    project,
                    role,
                    mode,
                    prompt.text(project, role),
                    env={**env, **about},
                    timeout=min(filter(None, timeouts), default=0),
                    budget=limits.dollars_left if config.max_cost else None,
                    log=log,
                    show=_Actions(self.journal.project.state_dir / ACTIONS_FILE),
                )
            )
        except agents.CallInterrupted as interruption:
            account(interruption.reply)
            raise

    def _new_log(self, mode: str) -> Path:
        folder = self.journal.project.state_dir / "logs"
        room = MOST_LOG_BYTES
        for number, old in enumerate(sorted(folder.glob("*.log"), reverse=True), 1):
            with suppress(FileNotFoundError):
                room -= old.stat().st_size
                if room < 0 or number >= MOST_LOGS:
                    old.unlink()
        return folder / f"{self.journal.history.run}-{self.limits.spent.calls + 1:04}-{mode}.log"

    def _wait(self, seconds: float, reason: str) -> None:
        until = time.time() + seconds
        clock = time.strftime("%a %H:%M:%S", time.localtime(until))
        if seconds >= self.limits.seconds_left:
            detail = f"The agent has hit {reason}, and {clock} is past this run's time limit."
            raise Stopped(Stop.TIME_LIMIT, detail)
        text = f"Waiting {duration(seconds)}, until {clock}, for {reason}."
        console.warn(text)
        self.journal.history.add("waiting", until=until, reason=reason)
        steering.notify(self.journal, "waiting", text, until=until)
        while (left := until - time.time()) > 0:
            steering.obey_stop(self.journal.project)
            console.passing(f"going on in {duration(left)}")
            signals.sleep(min(left, 1))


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
