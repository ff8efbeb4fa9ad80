"""Gets one answer from an agent, with a fallback or a wait for usage limits and outages."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from .. import agents, steering
from ..arguments import Options
from ..config import Role
from ..files import read_text
from ..formats.markdown import Markdown
from ..limits import Limits
from ..project import Project
from ..records import console, logs
from ..records.history import actions_file
from ..records.journal import Journal, Page
from ..stops import Stop, Stopped
from ..system import sandbox, signals
from ..text import duration, one_line, some
from . import Outcome, Reply, rota

MOST_LOGS = 200


class Prompt(NamedTuple):
    instructions: str
    sections: list[str]

    def text(self, project: Project, role: Role) -> str:
        """The whole prompt. It includes AGENTS.md, unless the agent loads that file by itself."""
        is_loaded = agents.loads_agents_md(project, role)
        rules = "" if is_loaded else _without_empty_sections(read_text(project.root / "AGENTS.md"))
        parts = (part.strip() for part in (self.instructions, rules, *self.sections))
        return "\n\n".join(filter(None, parts)) + "\n"


def _without_empty_sections(text: str) -> str:
    """The Markdown without its empty sections, which would invite an agent to fill them."""
    markdown, parts, done = Markdown(text), [], 0
    for number, heading in enumerate(markdown.headings):
        end = markdown.section_end(number)
        is_blank = not (
            markdown.prose[heading.end : end].strip() or markdown.has_code(heading.end, end)
        )
        if is_blank:
            parts.append(markdown.text[done : heading.start])
            done = end
    return "".join(parts) + markdown.text[done:]


def require(project: Project, options: Options) -> list[str]:
    """Refuses unless every agent of the run can start. Returns what to say about billing."""
    roles = rota.roles(project.config, options)
    billing = [notice for role in roles for notice in agents.preflight(project, role)]
    sandbox.require(project)
    return list(dict.fromkeys(billing))


class Caller:
    def __init__(self, options: Options, limits: Limits, journal: Journal) -> None:
        self.options, self.limits, self.journal = options, limits, journal
        self.rota = rota.Rota()
        self.logs = 0
        self.told_of_wait = 0.0

    def ask(
        self, project: Project, env: Mapping[str, str], page: Page, mode: str, prompt: Prompt
    ) -> Reply:
        """Calls agents until one has a real chance at the work, so that its reply is an attempt."""
        choices = rota.choices(project.config, self.options, mode, page.attempt)
        was_capped = False
        while True:
            self.limits.check()
            role = self._take_turn(choices)
            with self.limits.allowance(whole=was_capped) as budget:
                reply = self._call(project, env, page, mode, prompt, role, budget)
            for hint in reply.hints:
                self.journal.notice(f"A command of the agent's may have lacked a login. {hint}")
            if reply.outcome in (Outcome.TIMEOUT, Outcome.CAPPED):
                self.limits.check()  # The run's own limit is not the task's fault.
            if reply.outcome is Outcome.CAPPED and project.config.jobs > 1 and not was_capped:
                # The call had only its share of the dollars left. It now gets all.
                was_capped = True
                continue
            if self.rota.record(role, reply, choices):
                if reply.denied:
                    self.journal.notice(f"The agent was denied these tools: {some(reply.denied)}")
                return reply
            # A fallback would hide a mistake in the settings, and run up its own bill.
            if role == choices[0] and reply.outcome in (Outcome.AUTH, Outcome.USAGE_ERROR):
                raise Stopped(Stop.AGENT_UNAVAILABLE, reply.detail, "ralph-init doctor")
            if role != choices[0] and self.rota[role].hopeless:
                self.journal.notice(f"The fallback cannot run. {reply.detail}")

    def _take_turn(self, choices: list[Role]) -> Role:
        """The first of the choices that can work. Waits if none of them can."""
        role = self.rota.next_of(choices)
        absence, first = self.rota[role], self.rota[choices[0]]
        if absence.until > time.time():
            if absence.hopeless:
                raise Stopped(Stop.AGENT_UNAVAILABLE, first.hopeless, "ralph-init doctor")
            self._wait(absence.until, absence.reason)
        if role != choices[0]:
            usual, other = rota.name_of(choices[0]), rota.name_of(role)
            self.journal.notice(f"{usual} has hit {first.reason}, so {other} takes over meanwhile.")
        return role

    def _call(
        self,
        project: Project,
        env: Mapping[str, str],
        page: Page,
        mode: str,
        prompt: Prompt,
        role: Role,
        budget: float | None,
    ) -> Reply:
        config, limits, log = project.config, self.limits, self._new_log(mode)
        about = {
            "RALPH_MODE": mode,
            "RALPH_TASK": one_line(page.task, 10_000),
            "RALPH_ITERATION": str(page.iteration),
        }
        timeouts = [config.agent_timeout, config.max_time and max(limits.seconds_left, 0.01)]

        def record(reply: Reply) -> Reply:
            tokens = (reply.tokens_in or 0) + (reply.tokens_out or 0)
            for spending in (limits.spent, self.journal.spent_on[page.task or page.title]):
                spending.add(reply.cost, tokens, estimated=reply.estimated)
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
                estimated=reply.estimated,
                log=str(log),
            )
            return reply

        try:
            return record(
                agents.call(
                    project,
                    role,
                    mode,
                    prompt.text(project, role),
                    env={**env, **about},
                    timeout=min(filter(None, timeouts), default=0),
                    budget=budget,
                    log=log,
                    show=_Actions(self.journal.project.state_dir / actions_file(page.worker)),
                )
            )
        except agents.CallInterrupted as interruption:
            record(interruption.reply)
            raise

    def _new_log(self, mode: str) -> Path:
        folder = self.journal.project.state_dir / "logs"
        logs.make_room(folder, MOST_LOGS)
        self.logs += 1
        return folder / f"{self.journal.history.run}-{self.logs:04}-{mode}.log"

    def _wait(self, until: float, reason: str) -> None:
        seconds = until - time.time()
        clock = time.strftime("%a %H:%M:%S", time.localtime(until))
        if seconds >= self.limits.seconds_left:
            detail = f"The agent has hit {reason}, and {clock} is past this run's time limit."
            raise Stopped(Stop.TIME_LIMIT, detail)
        text = f"Waiting {duration(seconds)}, until {clock}, for {reason}."
        console.warn(text)
        if self.told_of_wait != until:  # Every worker waits, and one of them says so.
            self.told_of_wait = until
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
