"""The base of every adapter, which builds one call's command and then reads its events."""

import json
import math
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..config import FILE, Role
from ..project import Project
from ..secrecy.masking import mask
from ..system import sandbox
from ..system.process import KEPT_TAIL, Finished
from ..text import duration, one_line, tail
from .meter import Meter
from .outcomes import Failure, Outcome, Reply, diagnose_exit

Json = dict[str, Any]
_TARGETS = ("command", "cmd", "file_path", "filePath", "pattern", "path", "url", "description")
_UNEXPLAINED = (Outcome.CRASHED, Outcome.TIMEOUT, Outcome.INTERRUPTED)
_MOST_DENIED = 20
# What reading an event raises if it was cut short, or has another CLI version's shape.
MISSHAPEN = (ValueError, ArithmeticError, LookupError, TypeError, AttributeError, RecursionError)
# For each cloud login, the words by which an agent's settings choose that cloud.
_CLOUDS = {"aws": "bedrock", "gcloud": "vertex", "azure": "azure|foundry"}


class Request(NamedTuple):
    project: Project
    role: Role
    read_only: bool = False
    budget: float | None = None
    show: Callable[[str], None] = lambda _: None


class Agent:
    name: ClassVar[str]  # Also the name of its program.
    install: ClassVar[str]  # The command that installs the CLI.
    sign_in: ClassVar[str] = ""  # What to tell a person whose login fails.
    # API keys that are billed in place of a subscription.
    billed_keys: ClassVar[tuple[str, ...]] = ()
    is_built_in: ClassVar[bool] = True  # A built-in agent reports its actions and its cost.
    model_flag: ClassVar[str] = "--model"

    def __init__(self, request: Request) -> None:
        self.project, self.role, self.read_only, self.budget, self.show = request
        self.text = ""
        self.thread: str | None = None  # Only Amp has one.
        self.meter = Meter(self.role.model)
        self.cleanup = ExitStack()  # Removes the call's temporary files.
        self.hints: dict[str, None] = {}
        self.denied: dict[str, None] = {}
        self.failure: Failure | None = None  # The latest error, until the CLI recovers from it.
        self.started = False  # Some event arrived.
        self.worked = False  # The model said or did something.
        self.finished = False  # The event that ends a successful run arrived.
        self.hopeless = False  # The call should be ended, since the CLI would retry in vain.

    # What an adapter supplies.

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def read(self, event: Json) -> None:
        raise NotImplementedError

    def extra_arguments(self) -> list[str]:
        return list(self.role.args)

    def environment(self) -> dict[str, str]:
        return {}

    def own_files(self) -> sandbox.Rules:
        """The sandbox's rules for the CLI's own folder, where it may have to refresh a login."""
        return {}

    def provider_settings(self) -> str:
        """The CLI's settings that may name a cloud, such as Bedrock, as text to search."""
        return ""

    def other_logins(self) -> tuple[str, ...]:
        """More logins that the CLI needs: keys of `credentials.CREDENTIALS`, or variables."""
        return ()

    def collect_usage(self) -> None:
        """Adds to the meter the tokens that the CLI reports outside its events."""

    def loads_agents_md(self) -> bool:
        return True

    def literal(self, prompt: str) -> str:
        """The prompt, escaped so that the CLI finds no slash command or attachment in it."""
        return defused(prompt, prompt)

    # The course of one call.

    def command_line(self) -> list[str]:
        model = [self.model_flag, self.role.model] if self.role.model else []
        return [self.name, *self.arguments(), *model, *self.extra_arguments()]

    def command(self) -> list[str]:
        argv = self.command_line()
        files = self.own_files() if sandbox.is_on(self.project) else {}
        return sandbox.confine(
            self.project, argv, read_only=self.read_only, extra=files, needed=self.own_logins
        )

    @cached_property
    def own_logins(self) -> tuple[str, ...]:
        """The credentials that the CLI keeps when it runs inside the sandbox."""
        said = " ".join([self.role.model, *self.role.args, self.provider_settings()]).lower()
        clouds = (cloud for cloud, words in _CLOUDS.items() if re.search(words, said))
        return (self.name, *self.other_logins(), *clouds)

    def feed(self, line: str) -> bool:
        """Takes one line of the CLI's output. Returns True if the call should be ended."""
        if line[:1] != "{" or '"type"' not in line:
            return False
        if self.hopeless:
            return True
        with suppress(*MISSHAPEN):
            event = json.loads(line)
            self.started |= "type" in event
            self.meter.add_text(len(line))
            self.read(event)
        self.collect_usage()
        if self.is_over_budget() and not (self.finished or self.failure):
            self.failure, self.hopeless = Failure(Outcome.CAPPED, "it spent its budget"), True
            # The cost must stay at the budget, so that the run ends and no task is blamed.
            self.meter.floor = self.meter.dollars
        return self.hopeless

    def is_over_budget(self) -> bool:
        return 0 < (self.budget or 0) <= self.meter.dollars

    def final_failure(self, done: Finished) -> Failure | None:
        """Why the call failed, now that the process has ended. None if it succeeded."""
        if self.failure and self.failure.outcome is not Outcome.INTERRUPTED:
            return self.failure
        if done.ended_by == "timeout" and not self.finished:
            return Failure(Outcome.TIMEOUT, f"it was stopped after {duration(done.seconds)}")
        if self.failure:
            return self.failure
        if self.finished or done.code == 0:
            return None
        return diagnose_exit(done, had_events=self.started)

    def reply(self, done: Finished) -> Reply:
        text = self.text if self.started else done.stdout
        if failure := self.final_failure(done):
            cause = one_line(failure.message, 400).rstrip(".")
            hints = (
                sandbox.suspects(self.project, cause, self.own_logins) if self.is_built_in else []
            )
            detail = " ".join([f"{self.name}: {cause}.", *hints, self._fix(failure.outcome)])
            reply = self.so_far(failure.outcome, done.seconds)
            is_idle = self.is_built_in and not (self.worked or reply.tokens_out)
            return reply._replace(
                text=text,
                detail=detail.strip(),
                reset_at=failure.reset_at,
                is_false_start=is_idle and failure.outcome in _UNEXPLAINED,
            )
        if self.denied:
            detail = f"{self.name} was denied: {', '.join(self.denied)}."
            return self.so_far(Outcome.DENIED, done.seconds)._replace(text=text, detail=detail)
        return self.so_far(Outcome.OK, done.seconds)._replace(text=text)

    def so_far(self, outcome: Outcome, seconds: float) -> Reply:
        """A reply with the cost up to now, and without the agent's message."""
        meter = self.meter
        self.collect_usage()
        if self.started and outcome in (Outcome.TIMEOUT, Outcome.INTERRUPTED):
            meter.guess_request()  # A request may have been under way.
        tokens_in, tokens_out = meter.tokens or (None, None)
        return Reply(
            outcome,
            denied=tuple(self.denied),
            tokens_in=tokens_in,
            tokens_out=tokens_out,
            cost=meter.dollars if self.is_built_in else None,
            thread=self.thread if isinstance(self.thread, str) else None,
            seconds=seconds,
            estimated=meter.is_estimated,
            hints=tuple(self.hints),
        )

    def _fix(self, outcome: Outcome) -> str:
        return {
            Outcome.AUTH: self.sign_in,
            Outcome.CREDIT: "Add credit to the account, or use another with `--agent`.",
            Outcome.USAGE_ERROR: f"Check the agent's settings in {FILE} and any `--model`, "
            "or run `ralph-init doctor`.",
        }.get(outcome, "")

    # Helpers that adapters call.

    def shipped(self, name: str) -> Path:
        """The path of a data file that lies beside the adapters.

        The workspace's copy is preferred: the checkout's is gone if the person switches to an older
        branch.
        """
        in_workspace = self.project.root / ".ralph/runner/agents" / name
        return in_workspace if in_workspace.is_file() else Path(__file__).with_name(name)

    def say(self, text: str) -> None:
        if text.strip():
            self.text, self.worked = tail(mask(text), KEPT_TAIL), True
            self.show(one_line(text))

    def use(self, tool: str, arguments: object) -> None:
        self.worked = True
        self.meter.guess_request()
        given = arguments if isinstance(arguments, dict) else {}
        target = next((str(given[key]) for key in _TARGETS if given.get(key)), "")
        self.show(one_line(f"{tool} {mask(target)[:2000].replace(f'{self.project.root}/', '')}"))

    def deny(self, tool: object) -> None:
        name = one_line(str(tool), 60)
        if name not in self.denied and len(self.denied) < _MOST_DENIED:
            self.denied[name] = None
            self.show(f"denied: {name}")

    def tool_failed(self, tool: object, output: object) -> None:
        """Looks for signs of the sandbox, which show only in a failed command's output."""
        if sandbox.refused_a_write(text := str(output)):
            self.deny(tool)
        self.note_hidden_credentials(text)

    def note_hidden_credentials(self, output: str) -> None:
        self.hints |= dict.fromkeys(sandbox.suspects(self.project, output[-4000:], self.own_logins))

    def retrying(self, failure: Failure) -> None:
        self.failure = failure
        self.show(one_line(f"retrying: {failure.message}"))


def total(usage: Json, *keys: str) -> float:
    """The sum of the counts under these keys. A missing or invalid count adds nothing."""
    values = (usage.get(key) for key in keys)
    return sum(n for n in values if isinstance(n, int | float) and 0 <= n < math.inf)


def defused(prompt: str, escaped: str) -> str:
    """The prompt to send, which never starts with a slash command.

    `escaped` is `prompt` with a backslash before each @ that would attach a file.
    """
    if escaped != prompt:
        return f"(Below, read \\@ as a plain at sign: no file is attached.)\n\n{escaped}"
    return f"Your instructions:\n\n{prompt}" if prompt.lstrip().startswith("/") else prompt
