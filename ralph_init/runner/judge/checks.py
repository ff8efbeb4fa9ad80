"""Runs the project's checks on what a workspace holds."""

import re
from collections.abc import Sequence

from ..repo import kinds, provisioning
from ..repo.repository import Repository
from ..repo.versions import Tallies, Version
from ..repo.workspace import Workspace
from ..system import commands, process
from ..system.commands import Result
from .tally import Tally, condense_go, tally

_MAY_BE_A_TEST = re.compile(r"[tT]est|spec|e2e|checks/|cy")  # Far quicker than `kinds.is_test`.
_GO_FILES = ("go.mod", "go.work")
# Otherwise `go test` prints a line for each package, whether or not it ran a test.
_GO_VERBOSE = 'export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -v"; '


def run(workspace: Workspace, commit: str) -> list[Result]:
    """Stops at the first failure. What a failed run has made goes, or a rerun could lean on it."""
    workspace.expose(commit)
    results: list[Result] = []
    for command in workspace.project.config.checks:
        results.append(commands.show(run_one(workspace, command, keep_log=True)))
        if not results[-1].passed:
            break
    workspace.absorb("" if commands.first_failure(results) else "checks")
    return results


def run_one(workspace: Workspace, command: str, *, keep_log: bool = False) -> Result:
    project = workspace.project
    is_go = any((folder / name).is_file() for folder in project.upwards for name in _GO_FILES)
    result = commands.run(
        project,
        command,
        ["sh", "-c", _GO_VERBOSE * is_go + command],
        workspace.env,
        keep_log=keep_log,
    )
    is_whole = len(result.printed) < process.KEPT_TAIL * 0.9
    return result._replace(printed=condense_go(result.printed, whole=is_whole)) if is_go else result


def of_version(workspace: Workspace, version: Version, *, rerun: bool = True) -> list[Result]:
    """For a commit that exists already. What the checks rewrite is not kept."""
    provisioning.provide(workspace, version)
    results = run(workspace, version.commit)
    if rerun and (failed := commands.first_failure(results)):
        provisioning.provide(workspace, version)
        return marking_flaky(failed, run(workspace, version.commit))
    return results


def marking_flaky(failed: Result, rerun: list[Result]) -> list[Result]:
    """The check that failed and has passed now keeps the output of its failure."""
    flaky = failed._replace(code=0, flaky=True)
    return [
        flaky._replace(printed=one.printed) if one.passed and one.command == failed.command else one
        for one in rerun
    ]


def tally_of(result: Result) -> Tally:
    return tally(result.printed)


def tallies(results: Sequence[Result]) -> Tallies | None:
    """None if a check failed."""
    if commands.first_failure(results):
        return None
    return {result.command: tally_of(result) for result in results}


def has_tests(repository: Repository, commit: str) -> bool:
    git = repository.git.using(cwd=repository.project.root, env={"GIT_LITERAL_PATHSPECS": "0"})
    for path in filter(_MAY_BE_A_TEST.search, git.paths("ls-tree", "-r", "--name-only", commit)):
        is_support = path.endswith(("__init__.py", "conftest.py")) or path.startswith(".ralph/")
        is_program = kinds.is_source(path) or "." not in path.rpartition("/")[2]
        if kinds.is_test(path) and is_program and not is_support:
            return True
    # Rust keeps tests beside the code.
    return git.ask("grep", "-qE", r"#\[([a-z_]+::)?test", commit, "--", "*.rs") is not None
