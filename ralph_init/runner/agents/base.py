"""The protocol: an adapter builds one call's command line, then reads that call's events."""

import json
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..config import FILE, Role
from ..files import read_bytes
from ..project import Project
from ..system import sandbox
from ..system.process import KEPT_TAIL, Finished
from ..text import duration, one_line, tail
from .outcomes import Failure, Outcome, Reply, diagnose

Json = dict[str, Any]
_TARGETS = ("command", "cmd", "file_path", "filePath", "pattern", "path", "url", "description")
_STOPPED = (-1, -2, -15, 129, 130, 143)  # SIGHUP, SIGINT and SIGTERM, as seen directly or not.
_MOST_DENIED = 20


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
    model_flag: ClassVar[str] = "--model"

    def __init__(self, request: Request) -> None:
        self.project, self.role, self.read_only, self.budget, self.show = request
        self.text = ""
        self.thread: str | None = None
        self.tokens: tuple[int, int] | None = None
        self.cost: float | None = None
        self.denied: dict[str, None] = {}
        self.failure: Failure | None = None  # The latest error, until the CLI recovers from it.
        self.started = False  # Some event arrived.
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
        files = self.own_files() if sandbox.kind(self.project) == "bubblewrap" else {}
        return sandbox.confine(self.project, argv, read_only=self.read_only, extra=files)

    def feed(self, line: str) -> bool:
        """Returns True to end the call."""
        if line[:1] != "{" or '"type"' not in line:
            return False
        if self.hopeless:
            return True
        try:
            event = json.loads(line)
            self.started = True
            self.read(event)
        except (
            ValueError,
            ArithmeticError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ):
            pass  # A line that was cut short, or a shape from another version.
        return self.hopeless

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
            detail = f"{self.name}: {cause}. {self._fix(failure.outcome)}".strip()
            return self.so_far(failure.outcome, done.seconds)._replace(
                text=text, detail=detail, reset_at=failure.reset_at
            )
        if self.denied:
            detail = f"{self.name} was denied: {', '.join(self.denied)}."
            return self.so_far(Outcome.DENIED, done.seconds)._replace(text=text, detail=detail)
        return self.so_far(Outcome.OK, done.seconds)._replace(text=text)

    def so_far(self, outcome: Outcome, seconds: float) -> Reply:
        tokens_in, tokens_out = self.tokens or (None, None)
        thread = self.thread if isinstance(self.thread, str) else None
        denied = tuple(self.denied)
        return Reply(
            outcome, "", "", denied, tokens_in, tokens_out, self.cost, None, thread, seconds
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
            self.text = tail(text, KEPT_TAIL)
            self.show(one_line(text))

    def use(self, tool: str, arguments: object) -> None:
        given = arguments if isinstance(arguments, dict) else {}
        target = next((str(given[key]) for key in _TARGETS if given.get(key)), "")
        self.show(one_line(f"{tool} {target[:2000].replace(f'{self.project.root}/', '')}"))

    def deny(self, tool: object) -> None:
        name = one_line(str(tool), 60)
        if name not in self.denied and len(self.denied) < _MOST_DENIED:
            self.denied[name] = None
            self.show(f"denied: {name}")

    def tool_failed(self, tool: object, output: object) -> None:
        """The sandbox's refusals show only in the output of the command that met them."""
        if "read-only file system" in str(output).lower():
            self.deny(tool)

    def retrying(self, failure: Failure) -> None:
        self.failure = failure
        self.show(one_line(f"retrying: {failure.message}"))

    def add_tokens(self, tokens_in: float, tokens_out: float) -> None:
        before = self.tokens or (0, 0)
        self.tokens = (before[0] + int(tokens_in), before[1] + int(tokens_out))


def total(usage: Json, *keys: str) -> float:
    values = (usage.get(key) for key in keys)
    return sum(n for n in values if isinstance(n, int | float) and 0 <= n < math.inf)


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
    imported = re.findall(rf"(?<!{before})@(\S{{0,200}}?AGENTS\.md)(?!{after})", prose)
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
