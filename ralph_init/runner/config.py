"""ralph.toml: every setting, its default and its meaning."""

import math
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from .errors import Refusal
from .files import MEGABYTE, read_text, refuse_conflict_markers

FILE = "ralph.toml"
VERSION = 1
MOST_JOBS = 32
AGENT_NAMES = ("claude", "codex", "gemini", "opencode", "copilot", "amp", "custom")
_DEEPEST = 100
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def parse_time(value: object) -> float:
    text = str(value).replace(" ", "").lower()
    if text != "0" and not re.fullmatch(r"(\d+(\.\d+)?[smhd])+", text):
        raise ValueError('a time such as "90s", "10m" or "8h"')
    return sum(float(n) * _SECONDS[unit] for n, unit in re.findall(r"([\d.]+)([smhd])", text))


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("text in quotes")
    return value


def _texts(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError('a list such as ["one", "two"]')
    return tuple(_text(item) for item in value if item.strip())


def _texts_or_none(value: object) -> tuple[str, ...] | None:
    return None if value is None else _texts(value)


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false, without quotes")
    return value


def _whole(value: object) -> int:
    if type(value) is not int or value < 0:
        raise ValueError("a whole number, 0 or more")
    return value


def parse_jobs(value: object) -> int:
    if type(value) is not int or not 1 <= value <= MOST_JOBS:
        raise ValueError(f"a whole number from 1 to {MOST_JOBS}")
    return value


def _amount(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise ValueError("a number, 0 or more")
    return value


def _inside(value: object) -> str:
    path = Path(_text(value))
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise ValueError("the path of a file inside the project")
    return path.as_posix()


def _one_of(*choices: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if (choice := str(value).lower()) not in choices:
            raise ValueError("one of " + ", ".join(filter(None, choices)))
        return choice

    return parse


class Setting(NamedTuple):
    parse: Callable[[Any], Any]
    default: object
    meaning: str


SETTINGS = {
    "version": Setting(_whole, VERSION, "The format of this file."),
    "task_file": Setting(_inside, "IMPLEMENTATION_PLAN.md", "A Markdown plan or a `prd.json`."),
    "checks": Setting(_texts, [], "Shell commands that must all pass before work is kept."),
    "setup": Setting(
        _texts_or_none,
        None,
        "Shell commands that install dependencies in a workspace; `[]` for none. "
        "Left out, they follow from the project's lock files and manifests.",
    ),
    "workspaces": Setting(
        _text, "", "The folder that holds the workspaces; empty for beside the repository."
    ),
    "agent": Setting(_one_of(*AGENT_NAMES), "claude", "The agent CLI."),
    "agent_command": Setting(_text, "", "The shell command of the `custom` agent."),
    "model": Setting(_text, "", "The model; empty for the agent's own default."),
    "agent_args": Setting(_texts, [], "Extra arguments for the agent CLI."),
    "plan_agent": Setting(_one_of("", *AGENT_NAMES), "", "Another agent for planning."),
    "plan_model": Setting(_text, "", "Another model for planning."),
    "plan_args": Setting(_texts, [], "Other extra arguments for planning."),
    "review_agent": Setting(_one_of("", *AGENT_NAMES), "", "Another agent for second opinions."),
    "review_model": Setting(_text, "", "Another model for second opinions."),
    "review_args": Setting(_texts, [], "Other extra arguments for second opinions."),
    "retry_agent": Setting(
        _one_of("", *AGENT_NAMES), "", "Another agent for a task's attempts after the first."
    ),
    "retry_model": Setting(_text, "", "Another model for those attempts."),
    "retry_args": Setting(_texts, [], "Other extra arguments for those attempts."),
    "fallback_agent": Setting(
        _one_of("", *AGENT_NAMES), "", "Another agent for when one is at its usage limit or down."
    ),
    "fallback_model": Setting(_text, "", "Another model for those times."),
    "fallback_args": Setting(_texts, [], "Other extra arguments for those times."),
    "review": Setting(_one_of("doubt", "always"), "doubt", "When to ask for a second opinion."),
    "audit": Setting(
        _switch, True, "Prove each spec's acceptance criteria once its tasks are done."
    ),
    "jobs": Setting(parse_jobs, 1, "How many agents may work at once."),
    "max_iterations": Setting(_whole, 50, "Iterations in one run; 0 for no limit."),
    "max_time": Setting(parse_time, "12h", "The length of one run; 0 for no limit."),
    "max_cost": Setting(_amount, 50, "US dollars in one run; 0 for no limit."),
    "agent_timeout": Setting(parse_time, "60m", "The length of one agent call; 0 for no limit."),
    "check_timeout": Setting(parse_time, "20m", "The length of one check; 0 for no limit."),
    "sandbox": Setting(_switch, True, "Confine what the agent and the checks can write."),
    "writable": Setting(_texts, [], "More paths that may be written inside the sandbox."),
    "readable": Setting(
        _texts, [], "Hidden credentials, as paths or variables, that the sandbox shows after all."
    ),
    "wrapper": Setting(_text, "", "A command put before the agent and the checks, as a sandbox."),
    "push": Setting(_switch, False, "Push accepted commits, never by force."),
    "notify": Setting(_text, "", "A shell command that gets events as JSON on standard input."),
    "lint.select": Setting(_texts, [], "Lint codes or prefixes to run; empty for all."),
    "lint.ignore": Setting(_texts, [], "Lint codes or prefixes to skip."),
    "lint.allow": Setting(_texts, [], "Phrases that count as one topic."),
}


class Role(NamedTuple):
    """The agent, model and arguments for one kind of work, such as planning."""

    agent: str
    model: str
    args: tuple[str, ...]


class Config(NamedTuple):
    version: int
    task_file: str
    checks: tuple[str, ...]
    setup: tuple[str, ...] | None
    workspaces: str
    agent: str
    agent_command: str
    model: str
    agent_args: tuple[str, ...]
    plan_agent: str
    plan_model: str
    plan_args: tuple[str, ...]
    review_agent: str
    review_model: str
    review_args: tuple[str, ...]
    retry_agent: str
    retry_model: str
    retry_args: tuple[str, ...]
    fallback_agent: str
    fallback_model: str
    fallback_args: tuple[str, ...]
    review: str
    audit: bool
    jobs: int
    max_iterations: int
    max_time: float
    max_cost: float
    agent_timeout: float
    check_timeout: float
    sandbox: bool
    writable: tuple[str, ...]
    readable: tuple[str, ...]
    wrapper: str
    push: bool
    notify: str
    lint_select: tuple[str, ...]
    lint_ignore: tuple[str, ...]
    lint_allow: tuple[str, ...]

    def role(self, mode: str, agent: str = "", model: str = "") -> Role:
        """`agent` and `model` override the file. One agent never gets another's model or args."""
        main = Role(self.agent, self.model, self.agent_args)
        own = self._written(mode) or main
        own = own._replace(agent=own.agent or self.agent)
        agent = agent or own.agent
        fitting = [role for role in (own, main) if role.agent == agent]
        return Role(
            agent,
            model or next((role.model for role in fitting if role.model), ""),
            next((role.args for role in fitting if role.args), ()),
        )

    def stand_in(self, kind: str, agent: str = "") -> Role | None:
        """The "retry" or "fallback" role, if the file sets one.

        A role that names no agent is meant for the file's own, so `--agent` can rule it out.
        """
        own = self._written(kind)
        if own and (own.agent or (any(own) and agent in ("", self.agent))):
            return self.role(kind)
        return None

    def _written(self, mode: str) -> Role | None:
        return {
            "plan": Role(self.plan_agent, self.plan_model, self.plan_args),
            "review": Role(self.review_agent, self.review_model, self.review_args),
            "retry": Role(self.retry_agent, self.retry_model, self.retry_args),
            "fallback": Role(self.fallback_agent, self.fallback_model, self.fallback_args),
        }.get(mode)


def read(root: Path) -> dict[str, Any]:
    """What the file says, by dotted key. Neither keys nor values are checked yet."""
    text = read_text(root / FILE, MEGABYTE)
    refuse_conflict_markers(text, FILE)
    too_deep = Refusal(f"{FILE} is nested over {_DEEPEST} deep. No setting needs that: flatten it.")
    if _LONG_KEY.search(text):  # `tomllib` takes memory by the square of a key's parts.
        raise too_deep
    try:
        return dict(_flatten(tomllib.loads(text)))
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{FILE} is not valid TOML: {error}. Correct that line.") from None


def load(root: Path, find_task_file: Callable[[], str] | None = None) -> Config:
    given = read(root)
    if isinstance(version := given.get("version"), int) and version > VERSION:
        raise Refusal(f"{FILE} is from a newer ralph-init. Upgrade, then run `ralph-init update`.")
    for key in given.keys() - SETTINGS.keys():
        raise Refusal(f"{FILE} has an unknown key, `{key}`. {_suggestion(key)}")
    if find_task_file and "task_file" not in given:
        given["task_file"] = find_task_file()
    values = {}
    for key, setting in SETTINGS.items():
        value = given.get(key, setting.default)
        try:
            values[key.replace(".", "_")] = setting.parse(value)
        except ValueError as error:
            raise Refusal(f"{FILE}: `{key}` must be {error}, not {repr(value)[:200]}.") from None
    return Config(**values)


def _flatten(table: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    return [
        pair
        for key, value in table.items()
        for pair in (
            _flatten(value, f"{prefix}{key}.")
            if isinstance(value, dict) and prefix + key not in SETTINGS
            else [(prefix + key, value)]
        )
    ]


def _suggestion(key: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(key.lower(), SETTINGS, n=1)
    return f"Did you mean `{close[0]}`?" if close else "The keys are: " + ", ".join(SETTINGS) + "."
