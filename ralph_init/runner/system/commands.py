"""Runs a check, a hook or a set-up command. They run the agent's code, so they are confined."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..project import Project
from ..records import console, logs
from ..text import duration, one_line, printable, tail
from . import failures, process, sandbox

OUTPUT_KEPT = 1800
MOST_LOGS = 1000


class Result(NamedTuple):
    command: str
    code: int | None  # None if it timed out.
    seconds: float
    printed: str  # The last 64 kB.
    flaky: bool = False
    hint: str = ""  # A hidden credential that the failure may come from.
    failure: str = (
        ""  # The part of the output that tells of it. A flaky check has its failed run's.
    )
    cause: str = ""  # The same in one line.
    log: str = ""  # The file with the whole of that output.

    @property
    def passed(self) -> bool:
        return self.code == 0

    @property
    def output(self) -> str:
        text = self.failure or tail(self.printed, OUTPUT_KEPT)
        return text + f"\n{self.hint}" * bool(self.hint)


def run(
    project: Project,
    name: str,
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    cwd: Path | None = None,
    stdin: str = "",
    keep_log: bool = True,
) -> Result:
    console.passing(f"running {name}")
    timeout, log = project.config.check_timeout, _new_log(project) if keep_log else None
    done = process.run(
        sandbox.confine(project, argv),
        cwd=cwd or project.root,
        env={**env, "CI": "1"},  # Or some test runners would watch for changes.
        stdin=stdin.encode(),
        timeout=timeout,
        log=log,
        merge_stderr=True,
    )
    code = None if done.ended_by == "timeout" else done.code
    result = Result(name, code, done.seconds, printable(done.stdout).strip())
    if result.passed:
        if log:
            log.unlink()
        return result
    whole = printable(log.read_text(errors="replace")).strip() if log else result.printed
    if code is None:
        whole += f"\nIt timed out after {duration(timeout)}."
    whole = whole or f"It exited with {code} and printed nothing."
    hint = " ".join(sandbox.suspects(project, f"{name}\n{result.printed}")[:2])
    if log:
        logs.make_room(log.parent, MOST_LOGS)
    return result._replace(
        printed=tail(whole, process.KEPT_TAIL),
        hint=hint,
        failure=failures.excerpt(whole, OUTPUT_KEPT),
        cause=f"{one_line(failures.cause(whole), 80 if hint else 300)} {hint}".strip(),
        log=str(log or ""),
    )


def _new_log(project: Project) -> Path | None:
    if project.checkout.top is None:
        return None
    return project.checkout.state_dir / "failures" / f"{time.time_ns()}.log"


def first_failure(results: Sequence[Result]) -> Result | None:
    return next((result for result in results if not result.passed), None)


def show(result: Result) -> Result:
    line = f"{one_line(result.command, 100)} ({duration(result.seconds)})"
    (console.good if result.passed else console.bad)(line)
    if not result.passed:
        for shown in failures.essence(result.failure):
            console.aside(shown)
        if result.hint:
            console.warn(result.hint)
    return result
