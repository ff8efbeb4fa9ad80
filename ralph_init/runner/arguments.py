"""The command line of loop.sh."""

import argparse
import math
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from .config import AGENT_NAMES, Config, Role, parse_jobs, parse_time
from .errors import Refusal

_USAGE = """./loop.sh [plan | build] [N] [options]
       ./loop.sh verify | stop | clean
       ./loop.sh answer [WHAT ["TEXT"]]
       ./loop.sh note "TEXT\""""
_DESCRIPTION = """\
build   Give each open task to a fresh agent, and prove the specs (the default).
plan    Write the task list from the specs. With N, refine it up to N times.
verify  Run the checks and every proof on HEAD. It calls no agent, and exits 0 or 4.
answer  Settle an item of the inbox. With no argument, go through them all.
stop    End the running loop after its current iteration.
note    Leave a note for the next prompt.
clean   Remove the loop's workspaces. Nothing is lost.

N limits the iterations; 0 lifts the limit. Times read 90s, 10m or 8h."""
_EXIT_CODES = """\
exit codes:
  0 done, 2 refused to start, 3 stopped with work left, 4 needs a person,
  5 the agent cannot run, 130 and 143 interrupted"""
_FOR_BOTH_MODES = ("--agent", "--model", "--jobs", "--max-cost", "--max-time", "--agent-timeout")


class Options(NamedTuple):
    """Flags that have a setting are among the `overrides`."""

    mode: str = "build"
    refine: bool = False  # `plan N`
    agent: str = ""
    model: str = ""
    spec: str = ""  # Its path, once `main` has looked it up.
    scope: str = ""
    allow_red: bool = False
    dry_run: bool = False
    overrides: tuple[tuple[str, Any], ...] = ()
    argv: tuple[str, ...] = ()

    def again(self, mode: str = "") -> str:
        """The command that goes on with this run's flags. Another mode gets those that suit it."""
        if mode in ("", self.mode):
            return shlex.join(["./loop.sh", *self.argv])
        words = ["./loop.sh", *([] if mode == "build" else [mode])]
        for place, word in enumerate(self.argv):
            if word.partition("=")[0] in _FOR_BOTH_MODES:
                words += self.argv[place : place + (1 if "=" in word else 2)]
        return shlex.join(words)

    def role(self, config: Config, mode: str) -> Role:
        return config.role(mode, self.agent, self.model)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message}. See ./loop.sh --help.")


def parser() -> argparse.ArgumentParser:
    made = _Parser(
        prog="./loop.sh",
        usage=_USAGE,
        description=_DESCRIPTION,
        epilog=_EXIT_CODES,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = made.add_argument
    add("words", nargs="*", help=argparse.SUPPRESS)
    agents = ", ".join(AGENT_NAMES)
    add("--agent", choices=AGENT_NAMES, type=str.lower, default="", metavar="NAME", help=agents)
    add("--model", default="", metavar="M", help="the model, in place of ralph.toml's")
    add("--jobs", type=_jobs, metavar="N", help="let N agents work at once")
    add("--max-cost", type=_dollars, metavar="USD", help="stop once this much is spent")
    add("--max-time", type=_time, metavar="T", help="stop after this long")
    add("--agent-timeout", type=_time, metavar="T", help="end an agent that takes longer")
    add("--spec", default="", metavar="NAME", help="build only the tasks of this spec")
    add("--scope", default="", metavar="TEXT", help="plan only this piece of work")
    add("--allow-red", action="store_true", help="start although the checks fail")
    add("--dry-run", action="store_true", help="print the next prompt and change nothing")
    return made


def parse(argv: Sequence[str]) -> Options:
    made = parser()
    given = made.parse_intermixed_args(argv)
    words = list(given.words)
    mode = words.pop(0) if words[:1] in (["plan"], ["build"]) else "build"
    if len(words) > 1 or (words and not words[0].isdecimal()):
        made.error(f"expected plan, build or a number of iterations, not {' '.join(words)!r}")
    if given.spec and mode == "plan":
        made.error("--spec is for build; to plan one piece of work, use --scope")
    if given.scope and mode == "build":
        made.error("--scope is for plan; to build one spec, use --spec")
    limits = {
        name: getattr(given, name) for name in ("jobs", "max_cost", "max_time", "agent_timeout")
    }
    limits["max_iterations"] = int(words[0]) if words else None
    return Options(
        mode=mode,
        refine=bool(words),
        agent=given.agent,
        model=given.model,
        spec=given.spec,
        scope=given.scope,
        allow_red=given.allow_red,
        dry_run=given.dry_run,
        overrides=tuple((name, value) for name, value in limits.items() if value is not None),
        argv=tuple(argv),
    )


def _time(text: str) -> float:
    try:
        return parse_time(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected {error}, not {text!r}") from None


def _jobs(text: str) -> int:
    try:
        return parse_jobs(int(text) if text.isdecimal() else text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected {error}, not {text!r}") from None


def _dollars(text: str) -> float:
    try:
        if 0 <= (amount := float(text.removeprefix("$"))) < math.inf:
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected dollars, such as 5 or 2.50, not {text!r}")
