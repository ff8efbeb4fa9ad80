"""Puts exactly one tree through the set-up, the commit hooks and the checks."""

from collections.abc import Sequence

from ..errors import Refusal
from ..formats import progress
from ..repo import provisioning
from ..repo.ledger import Ledger
from ..repo.versions import Candidate
from ..repo.workspace import Workspace
from ..system.commands import Result, first_failure
from ..text import fenced, one_line, some
from . import checks, hooks
from .verdicts import Accepted, Rejected


def examine(workspace: Workspace, candidate: Candidate, *, with_hooks: bool) -> Accepted | Rejected:
    """A formatter may rewrite files. Then its step runs once more, on what will be kept."""
    workspace.check_out(candidate.tree, candidate.ledger)
    if failed := _install(workspace, candidate):
        return _failed("the set-up command", [failed], workspace)
    candidate, results = _rewritten(workspace, candidate), []

    for _ in range(2 * with_hooks):
        if not (committed := hooks.commit(workspace, candidate.base.commit, candidate.message)):
            break
        before, candidate, results = candidate, _rewritten(workspace, candidate), [committed.result]
        if committed.result.passed:
            candidate = candidate._replace(message=committed.message)
        if committed.result.passed or candidate.tree == before.tree:
            break
    if first_failure(results):
        return _failed("check", results, workspace)

    first, judged = _check(workspace, candidate), candidate
    candidate, last = _rewritten(workspace, judged), first
    if (failed := first_failure(first)) or candidate.tree != judged.tree:
        last = _check(workspace, candidate)
        if failed and candidate.tree == judged.tree:
            last = checks.marking_flaky(failed, last)
        judged, candidate = candidate, _rewritten(workspace, candidate)
    if first_failure(last):
        return _failed("check", results + last, workspace)
    if restless := workspace.repository.changes(judged.tree, candidate.tree):
        advice = "Make what they write the same each time, or have git ignore it."
        return Rejected(f"the checks keep rewriting {some(restless)}", advice, results + last)
    return Accepted(candidate._replace(tallies=checks.tallies(last)), results + last)


def _check(workspace: Workspace, candidate: Candidate) -> list[Result]:
    draft = workspace.repository.commit(candidate.tree, candidate.base.commit, candidate.message)
    return checks.run(workspace, draft)


def _install(workspace: Workspace, candidate: Candidate) -> Result | None:
    """A failure that is the work's fault. One that its base has too ends the run."""
    provisioning.install(workspace, candidate.base.commit)
    failed = workspace.installation.failed
    new = [step for step in failed if not (step.optional or workspace.may_fail.get(step))]
    if new:
        provisioning.provide(workspace, candidate.base, again=True)
    return failed[new[0]] if new else None


def _rewritten(workspace: Workspace, candidate: Candidate) -> Candidate:
    """With what a command has changed. It may restyle the ledger, but not touch a guarded file."""
    repository, ledger = workspace.repository, candidate.ledger
    tree, names = workspace.tree, ledger.names
    if tree == candidate.tree:
        workspace.check_out(tree, ledger)
        return candidate
    edited = repository.changes(candidate.tree, tree)
    for name in edited.keys() & {names.task_file, names.progress_file}:
        restyled = ledger._replace(files={**ledger.files, name: workspace.clone.read(name) or b""})
        ledger = restyled if _says_the_same(ledger, restyled) else ledger
    if guarded := list(filter(repository.is_guarded, edited)):
        tree = repository.graft(tree, candidate.tree, guarded)
    workspace.check_out(tree, ledger)
    tree = workspace.record(ledger)
    changes = repository.project_changes(candidate.base.tree, tree)
    return candidate._replace(tree=tree, ledger=ledger, changes=changes)


def _says_the_same(old: Ledger, new: Ledger) -> bool:
    logs = (ledger.text(old.names.progress_file) for ledger in (old, new))
    try:
        was, now = (
            [(task.title, task.ticks, task.blocked) for task in ledger.tasks.tasks]
            for ledger in (old, new)
        )
    except Refusal:
        return False
    return was == now and not progress.reconciled(*logs).tampered


def _failed(what: str, results: Sequence[Result], workspace: Workspace) -> Rejected:
    failed, detail = results[-1], fenced(results[-1].output)
    for other in workspace.installation.failed.values():
        detail += f"\n\nBefore that, the set-up command `{other.command}` failed: {other.cause}"
    lead = f"{what} `{one_line(failed.command, 80)}` failed"
    return Rejected(f"{lead}: {failed.cause}", detail, results, lead=lead)
