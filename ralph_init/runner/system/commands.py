"""Runs a check, a hook or a set-up command. They run the agent's code, so they are confined."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..project import Project
from ..records import console
from ..text import duration, one_line, printable, tail
from . import process, sandbox

OUTPUT_KEPT = 1800
_NOT_WORTH_SHOWING = re.compile(r'[\W_]*$|Traceback |\s+(File "|at )')  # Rules and stack frames.
# The line that best names a failure: the first kind that is there.
_TELLING = (r"^It timed out", r"^\W*(FAIL(ED)?|ERROR|not ok|✖|●):? +[^\s(]", r"(?i)error\b.{0,80}:")


class Result(NamedTuple):
    command: str
    code: int | None  # None if it timed out.
    seconds: float
    printed: str  # The last 64 kB.
    flaky: bool = False
    hint: str = ""  # A hidden credential that the failure may come from.

    @property
    def passed(self) -> bool:
        return self.code == 0

    @property
    def output(self) -> str:
        return tail(self.printed, OUTPUT_KEPT) + f"\n{self.hint}" * bool(self.hint)

    @property
    def cause(self) -> str:
        lines = [line for line in tail(self.printed, OUTPUT_KEPT).splitlines() if line.strip()]
        found = (line for pattern in _TELLING for line in lines if re.search(pattern, line))
        cause = next(found, lines[-1] if lines else "")
        return f"{one_line(cause, 80)} {self.hint}" if self.hint else one_line(cause, 140)


def run(
    project: Project,
    name: str,
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    cwd: Path | None = None,
    stdin: str = "",
) -> Result:
    console.passing(f"running {name}")
    timeout = project.config.check_timeout
    done = process.run(
        sandbox.confine(project, argv),
        cwd=cwd or project.root,
        env={**env, "CI": "1"},  # Or some test runners would watch for changes.
        stdin=stdin.encode(),
        timeout=timeout,
        merge_stderr=True,
    )
    output, code = printable(done.stdout).strip(), None
    if done.ended_by == "timeout":
        output += f"\nIt timed out after {duration(timeout)}."
    elif (code := done.code) and not output:
        output = f"It exited with {code} and printed nothing."
    hints = sandbox.suspects(project, f"{name}\n{output}") if code != 0 else []
    return Result(name, code, done.seconds, output, hint=" ".join(hints[:2]))


def first_failure(results: Sequence[Result]) -> Result | None:
    return next((result for result in results if not result.passed), None)


def show(result: Result) -> Result:
    line = f"{one_line(result.command, 100)} ({duration(result.seconds)})"
    (console.good if result.passed else console.bad)(line)
    if not result.passed:
        lines = tail(result.printed, OUTPUT_KEPT).splitlines()
        for shown in [line for line in lines if not _NOT_WORTH_SHOWING.match(line)][-5:]:
            console.aside(shown)
        if result.hint:
            console.warn(result.hint)
    return result
