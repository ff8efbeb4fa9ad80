"""The protocol: an adapter builds one call's command line, then reads that call's events."""

import json
import math
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..config import FILE, Role
from ..files import read_bytes
from ..project import Project
from ..secrecy.masking import mask
from ..system import sandbox
from ..system.process import KEPT_TAIL, Finished
from ..text import duration, one_line, tail
from .meter import Meter
from .outcomes import Failure, Outcome, Reply, diagnose

Json = dict[str, Any]
_TARGETS = ("command", "cmd", "file_path", "filePath", "pattern", "path", "url", "description")
_STOPPED = (-1, -2, -15, 129, 130, 143)  # SIGHUP, SIGINT and SIGTERM, as seen directly or not.
_UNEXPLAINED = (Outcome.CRASHED, Outcome.TIMEOUT, Outcome.INTERRUPTED)
_MOST_DENIED = 20
# What reading a line that was cut short raises, or one of another version's shape.
MISSHAPEN = (ValueError, ArithmeticError, LookupError, TypeError, AttributeError, RecursionError)
# How an agent's settings name a cloud that serves its model.
_CLOUDS = {"aws": "bedrock", "gcloud": "vertex", "azure": "azure|foundry"}


class Request(NamedTuple):
    project: Project
    role: Role
    read_only: bool = False
    budget: float | None = None
    show: Callable[[str], None] = lambda _: None


class Agent:
    name: ClassVar[str]  # Also the program.
    install: ClassVar[str]
    sign_in: ClassVar[str] = ""
    billed_keys: ClassVar[tuple[str, ...]] = ()  # Variables that take a subscription's place.
    is_built_in: ClassVar[bool] = True  # So its events tell what it did, and at what cost.
    model_flag: ClassVar[str] = "--model"

    def __init__(self, request: Request) -> None:
        self.project, self.role, self.read_only, self.budget, self.show = request
        self.text = ""
        self.thread: str | None = None
        self.meter = Meter(self.role.model)
        self.cleanup = ExitStack()  # For what one call leaves behind.
        self.hints: dict[str, None] = {}
        self.denied: dict[str, None] = {}
        self.failure: Failure | None = None  # The latest error, until the CLI recovers from it.
        self.started = False  # Some event arrived.
        self.worked = False  # The model said or did something.
        self.finished = False  # The event that ends a successful run arrived.
        self.hopeless = False  # The CLI would go on retrying in vain.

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
        """What the CLI must write, such as a refreshed login, and what it must not in there."""
        return {}

    def provider_settings(self) -> str:
        """Any text that says who serves the model."""
        return ""

    def other_logins(self) -> tuple[str, ...]:
        """What else the CLI signs in with: keys of `credentials.CREDENTIALS`, or variables."""
        return ()

    def catch_up(self) -> None:
        """Reads the usage that is not in the events."""

    def loads_agents_md(self) -> bool:
        return True

    def literal(self, prompt: str) -> str:
        """The prompt, with whatever the CLI would take for a command or an attachment defused."""
        return defused(prompt, prompt)

    # One call.

    def command_line(self) -> list[str]:
        model = [self.model_flag, self.role.model] if self.role.model else []
        return [self.name, *self.arguments(), *model, *self.extra_arguments()]

    def command(self) -> list[str]:
        argv = self.command_line()
        files = self.own_files() if sandbox.is_on(self.project) else {}
        return sandbox.confine(
            self.project, argv, read_only=self.read_only, extra=files, needed=self.needed
        )

    @cached_property
    def needed(self) -> tuple[str, ...]:
        """The credentials that the CLI keeps when it runs inside the sandbox."""
        said = " ".join([self.role.model, *self.role.args, self.provider_settings()]).lower()
        clouds = (cloud for cloud, words in _CLOUDS.items() if re.search(words, said))
        return (self.name, *self.other_logins(), *clouds)

    def feed(self, line: str) -> bool:
        """Returns True to end the call."""
        if line[:1] != "{" or '"type"' not in line:
            return False
        if self.hopeless:
            return True
        with suppress(*MISSHAPEN):
            event = json.loads(line)
            self.started |= "type" in event
            self.meter.heard(len(line))
            self.read(event)
        self.catch_up()
        if self.is_over_budget() and not (self.finished or self.failure):
            self.failure, self.hopeless = Failure(Outcome.CAPPED, "it spent its budget"), True
            self.meter.least = self.meter.dollars  # So that the run ends, and no task is blamed.
        return self.hopeless

    def is_over_budget(self) -> bool:
        return 0 < (self.budget or 0) <= self.meter.dollars

    def verdict(self, done: Finished) -> Failure | None:
        if self.failure and self.failure.outcome is not Outcome.INTERRUPTED:
            return self.failure
        if done.ended_by == "timeout" and not self.finished:
            return Failure(Outcome.TIMEOUT, f"it was stopped after {duration(done.seconds)}")
        if self.failure:
            return self.failure
        if self.finished or done.code == 0:
            return None
        if done.code in _STOPPED:
            return Failure(Outcome.INTERRUPTED, "it was stopped from outside the loop")
        cause = _complaint(done.stderr or ("" if self.started else done.stdout))
        message = f"exit code {done.code}" + (f": {cause}" if cause else "")
        if cause and not self.started and 0 < done.code < 128:
            if re.search(r"(?i)(unknown|unexpected|invalid) (option|argument|value)", cause):
                return Failure(Outcome.USAGE_ERROR, message)
            return diagnose(message, otherwise=Outcome.USAGE_ERROR)
        return Failure(Outcome.CRASHED, message)

    def reply(self, done: Finished) -> Reply:
        text = self.text if self.started else done.stdout
        if failure := self.verdict(done):
            cause = one_line(failure.message, 400).rstrip(".")
            hints = sandbox.suspects(self.project, cause, self.needed) if self.is_built_in else []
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
        meter = self.meter
        self.catch_up()
        if self.started and outcome in (Outcome.TIMEOUT, Outcome.INTERRUPTED):
            meter.requested()  # One may have been under way.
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

    # For adapters.

    def shipped(self, name: str) -> Path:
        """A file beside the adapters. The person's copy goes if they switch to an older branch."""
        in_workspace = self.project.root / ".ralph/runner/agents" / name
        return in_workspace if in_workspace.is_file() else Path(__file__).with_name(name)

    def say(self, text: str) -> None:
        if text.strip():
            self.text, self.worked = tail(mask(text), KEPT_TAIL), True
            self.show(one_line(text))

    def use(self, tool: str, arguments: object) -> None:
        self.worked = True
        self.meter.requested()
        given = arguments if isinstance(arguments, dict) else {}
        target = next((str(given[key]) for key in _TARGETS if given.get(key)), "")
        self.show(one_line(f"{tool} {mask(target)[:2000].replace(f'{self.project.root}/', '')}"))

    def deny(self, tool: object) -> None:
        name = one_line(str(tool), 60)
        if name not in self.denied and len(self.denied) < _MOST_DENIED:
            self.denied[name] = None
            self.show(f"denied: {name}")

    def tool_failed(self, tool: object, output: object) -> None:
        """The sandbox's refusals show only in the output of the command that met them."""
        if sandbox.refused_a_write(text := str(output)):
            self.deny(tool)
        self.look_for_hiding(text)

    def look_for_hiding(self, output: str) -> None:
        self.hints |= dict.fromkeys(sandbox.suspects(self.project, output[-4000:], self.needed))

    def retrying(self, failure: Failure) -> None:
        self.failure = failure
        self.show(one_line(f"retrying: {failure.message}"))


def total(usage: Json, *keys: str) -> float:
    values = (usage.get(key) for key in keys)
    return sum(n for n in values if isinstance(n, int | float) and 0 <= n < math.inf)


def read_settings(path: Path) -> Json:
    """A CLI's own JSON or TOML file. The CLI reports a damaged one better than we could."""
    with suppress(OSError, ValueError):
        found = (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8-sig"))
        return found if isinstance(found, dict) else {}
    return {}


def table(settings: Json, *keys: str) -> Json:
    """What lies under these keys, or nothing."""
    for key in keys:
        settings = found if isinstance(found := settings.get(key), dict) else {}
    return settings


def switched_on(variables: Mapping[str, object], prefix: str) -> str:
    """The names with this prefix that are set."""
    off = ("", "0", "false")
    return " ".join(k for k, v in variables.items() if k.startswith(prefix) and str(v) not in off)


def state_rules(folder: Path, settings: dict[str, str], *others: str) -> sandbox.Rules:
    """Opens a CLI's folder but for its settings. Missing ones are made, as only files can close."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, empty in settings.items():
        if not os.path.lexists(folder / name):
            (folder / name).write_text(empty)
    return {folder: True} | {folder / name: False for name in (*settings, *others)}


def imports_agents_md(pointer: Path, project: Project, *, lenient: bool = True) -> bool:
    """Whether a file such as CLAUDE.md links to AGENTS.md, copies it or has `@AGENTS.md`.

    A `lenient` CLI also sees the import in bold, before a full stop or after a byte-order mark.
    """
    wanted = project.root / "AGENTS.md"
    if not (os.path.isfile(pointer) and wanted.is_file()):
        return False
    content = read_bytes(pointer)
    text = content.decode("utf-8-sig" if lenient else "utf-8", errors="replace")
    prose = re.sub(r"(?s)```.*?(```|\Z)|<!--.*?(-->|\Z)|`[^`\n]*`", "", text)
    before, after = (r"[^\s*]", r"\.?\w") if lenient else (r"\S", r"\S")
    imported = re.findall(f"(?<!{before})" + r"@(\S{0,200}?AGENTS\.md)" + f"(?!{after})", prose)
    return content == read_bytes(wanted) or any(
        os.path.realpath(pointer.parent / name) == os.path.realpath(wanted) for name in imported
    )


def defused(prompt: str, escaped: str) -> str:
    """`escaped` has a backslash before each @ that would attach a file."""
    if escaped != prompt:
        return f"(Below, read \\@ as a plain at sign: no file is attached.)\n\n{escaped}"
    return f"Your instructions:\n\n{prompt}" if prompt.lstrip().startswith("/") else prompt


def _complaint(output: str) -> str:
    """The line that says what went wrong, out of warnings, usage text and stack traces."""
    lines = [one_line(line, 400) for line in output.splitlines()[-200:] if line.strip()]
    errors = (line for line in lines if re.match(r"(?i)(\w+ ?)?(error|failed)|unknown|bwrap", line))
    return next(errors, lines[-1] if lines else "")
