"""Installs the dependencies in a workspace, and again whenever a manifest has changed.

A command that the loop chose by itself, and that has failed from the start, may go on failing:
the checks may not need what it installs.
"""

import os

from ..config import FILE
from ..errors import Refusal
from ..system import activation, commands
from ..system.commands import Result
from ..text import one_line
from . import carried, dependencies, kinds
from .git import GitError
from .versions import Version
from .workspace import Installation, Workspace


class SetupFails(Refusal):
    def __init__(self, failed: Result) -> None:
        super().__init__(
            f"the set-up command `{one_line(failed.command, 100)}` failed: "
            f"{failed.cause.rstrip('.')}. Deal with that, or set `setup` in {FILE}."
        )


def provide(workspace: Workspace, version: Version, *, again: bool = False) -> None:
    """Leaves the workspace at that version, with its dependencies."""
    workspace.check_out(version.tree, version.ledger)
    if install(workspace, version.commit, again=again):
        workspace.check_out(version.tree, version.ledger)  # A lock file may have been restyled.
        workspace.installation = workspace.installation._replace(tree=version.tree)
        _remember(workspace)
    steps, failed = workspace.installation.steps, workspace.installation.failed
    for step in steps:
        is_chosen = workspace.project.config.setup is None
        may_fail = workspace.may_fail.setdefault(step, step in failed and is_chosen)
        if step in failed and not (may_fail or step.optional):
            raise SetupFails(failed[step])


def install(workspace: Workspace, head: str, *, again: bool = False) -> bool:
    """Runs the set-up if it is due, and returns whether it was. The tree may gain a lock file."""
    project, failed = workspace.project, {}
    if not (again or _is_outdated(workspace)):
        workspace.installation = workspace.installation._replace(tree=workspace.tree)
        return False
    workspace.installation = Installation("", "", [], {})
    _remember(workspace)
    workspace.expose(head)
    if dependencies.needs_venv(project) and not activation.venv_of(project):
        _make_venv(workspace)
    for step in (steps := dependencies.steps(project, workspace.offer.installed)):
        argv = ["sh", "-c", step.command]
        result = commands.run(project, step.command, argv, workspace.env, cwd=step.folder)
        if not commands.show(result._replace(command=f"set-up: {step.command}")).passed:
            failed[step] = result
            if project.config.setup:
                break
    _lend_the_rest(workspace, replace=bool(failed))
    workspace.installation = Installation(
        workspace.absorb("setup"), repr(project.config.setup), steps, failed
    )
    _remember(workspace)
    return True


def _remember(workspace: Workspace) -> None:
    """Only a set-up that went well is stored, so the next run tries a failed one again."""
    tree, setting, _, failed = workspace.installation
    workspace.note(set_up_for=["", ""] if failed else [tree, setting])


def _is_outdated(workspace: Workspace) -> bool:
    tree, setting, *_ = workspace.installation
    made = map(workspace.clone.path, workspace.contents.by_setup)
    if setting != repr(workspace.project.config.setup) or not all(map(os.path.lexists, made)):
        return True
    try:
        return any(map(kinds.is_manifest, workspace.repository.changes(tree, workspace.tree)))
    except GitError:  # That work was never committed, and git has pruned it.
        return True


def _make_venv(workspace: Workspace) -> None:
    checkout = workspace.project.checkout
    if theirs := activation.venv_of(checkout):
        _lend_python(
            workspace, str(theirs / "bin" / "python"), os.path.relpath(theirs, checkout.root)
        )
    else:
        _lend_python(workspace, dependencies.interpreter(workspace.project), ".venv")


def _lend_the_rest(workspace: Workspace, *, replace: bool) -> None:
    """Lends the person's own dependencies wherever the set-up has installed none."""
    checkout = workspace.project.checkout
    usual = (up / name for up in checkout.upwards for name in ("node_modules", ".venv", "venv"))
    paths = {os.path.relpath(path, checkout.root) for path in usual}
    for path in paths | {path.rstrip("/") for path in workspace.offer.installed}:
        theirs, ours = checkout.root / path, workspace.clone.path(path)
        if not (theirs.is_dir() and ours.parent.is_dir()):
            continue
        if (theirs / "pyvenv.cfg").is_file() and not any(ours.glob("lib/*/*/zz-lent.pth")):
            _lend_python(workspace, str(theirs / "bin" / "python"), path)
        elif theirs.name == "node_modules" and (replace or not ours.exists()):
            carried.copy_in(workspace.clone, path)


def _lend_python(workspace: Workspace, python: str, path: str) -> None:
    script = workspace.clone.folder / activation.PYTHON_HELPERS / "lend.py"
    argv = [python, str(script), str(workspace.clone.path(path))]
    result = commands.run(workspace.project, f"set-up: make {path}", argv, workspace.env)
    if not result.passed:
        commands.show(result)
