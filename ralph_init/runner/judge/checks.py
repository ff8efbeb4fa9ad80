"""Runs the project's checks and commit hooks, confined, since they run the agent's code."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..records import console
from ..repo import kinds
from ..repo.git import Git
from ..run import Run
from ..system import places, process, sandbox
from ..text import duration, one_line, printable, tail
from .tally import Tally, tally

OUTPUT_KEPT = 1800
_NOT_WORTH_SHOWING = re.compile(r'[\W_]*$|Traceback |\s+(File "|at )')  # Rules and stack frames.


class Result(NamedTuple):
    command: str
    passed: bool
    flaky: bool
    seconds: float
    output: str
    tally: Tally
    tree: str = ""  # What a hook left staged.


def run_checks(run: Run, *, rerun: bool = True) -> list[Result]:
    """Stops at the first failure."""
    results = []
    for command in run.project.config.checks:
        argv = sandbox.confine(run.project, ["sh", "-c", command])
        result = _execute(run, command, argv, run.project.root)
        if not result.passed and rerun:
            result = _execute(run, command, argv, run.project.root)
            result = result._replace(flaky=result.passed)
        results.append(result)
        _show(result)
        if result.flaky:
            run.notice(f"The check `{command}` is flaky: it failed, then passed unchanged.")
        if not result.passed:
            break
    return results


def run_hook(run: Run, name: str, *args: str, stdin: str = "") -> list[Result]:
    """Runs it as git would, but on what we have staged. No result if there is no such hook."""
    if not has_hook(run, name):
        return []
    hook = str(places.hooks_folder(run.project) / name)
    argv = sandbox.confine(run.project, ["sh", "-c", '"$0" "$@"', hook, *args], git_writable=True)
    git = run.workspace.index_for_hooks()
    env = {"GIT_INDEX_FILE": git.env["GIT_INDEX_FILE"], "GIT_EDITOR": ":"}
    result = _execute(run, f"{name} hook", argv, git.cwd, env, stdin)
    result = result._replace(tree=git("write-tree"))
    _show(result)
    return [result]


def forget_bytecode(run: Run, paths: Iterable[str]) -> None:
    """Python takes a file of the same size, written in the same second, for the same file."""
    for source in (run.project.root / path for path in paths if path.endswith(".py")):
        for cached in source.parent.glob(f"__pycache__/{glob.escape(source.stem)}.*.pyc"):
            cached.unlink(missing_ok=True)


def has_hook(run: Run, name: str) -> bool:
    return os.access(places.hooks_folder(run.project) / name, os.X_OK)


def first_failure(results: Sequence[Result]) -> Result | None:
    return next((result for result in results if not result.passed), None)


def has_tests(git: Git, commit: str) -> bool:
    for path in git("ls-tree", "-r", "-z", "--name-only", commit).split("\0"):
        is_support = path.endswith(("__init__.py", "conftest.py")) or path.startswith(".ralph/")
        is_program = kinds.is_source(path) or "." not in path.rpartition("/")[2]
        if kinds.is_test(path) and is_program and not is_support:
            return True
    rust = Git(git.cwd, {"GIT_LITERAL_PATHSPECS": "0"})  # Rust keeps tests beside the code.
    return rust.ask("grep", "-qE", r"#\[([a-z_]+::)?test", commit, "--", "*.rs") is not None


def _execute(
    run: Run,
    name: str,
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> Result:
    console.passing(f"running {name}")
    timeout = run.project.config.check_timeout
    done = process.run(
        argv, cwd=cwd, env=env, stdin=stdin.encode(), timeout=timeout, merge_stderr=True
    )
    output = printable(done.stdout).strip()
    if done.ended_by == "timeout":
        output += f"\nIt timed out after {duration(timeout)}."
    passed = done.code == 0 and done.ended_by == "itself"
    output = output or ("" if passed else f"It exited with {done.code} and printed nothing.")
    counted = tally(done.stdout, whole=len(done.stdout) < process.KEPT_TAIL // 2)
    return Result(name, passed, False, done.seconds, tail(output, OUTPUT_KEPT), counted)


def _show(result: Result) -> None:
    line = f"{one_line(result.command, 100)} ({duration(result.seconds)})"
    (console.good if result.passed else console.bad)(line)
    if not result.passed:
        lines = [line for line in result.output.splitlines() if not _NOT_WORTH_SHOWING.match(line)]
        for shown in lines[-5:]:
            console.aside(shown)
