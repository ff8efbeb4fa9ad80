"""Commits what a planner or an auditor has found."""

from collections.abc import Sequence

from . import audit, plan
from .files import write_atomic
from .formats import proofs
from .formats.proofs import Standing
from .formats.tasks import TaskList
from .landing import Landing
from .records.journal import Page
from .repo import messages
from .repo.versions import Version
from .repo.workspace import Workspace
from .text import count


def adopt_plan(
    landing: Landing,
    workspace: Workspace,
    tip: Version,
    page: Page,
    planned: plan.Planned,
    standings: Sequence[Standing] = (),
) -> None:
    journal, before, after = landing.journal, tip.ledger.tasks, planned.task_list
    for notice in planned.notices:
        journal.notice(notice)
    is_replaced = before.text.strip() and before.text != after.text
    if is_replaced and before.name in landing.repository.unversioned:  # Git has no copy of it.
        write_atomic(copy := journal.kept_folder / before.name, before.text)
        journal.notice(f"The earlier {before.name} is kept as {copy}")
    subject = f"Plan: {count(after.counts()['open'], 'open task')}"
    if page.specs:
        subject = f"Audit {page.specs[0]}: {count(_left(after) - _left(before), 'new task')}"
    ledger, message = tip.ledger.with_tasks(after.text), messages.message(subject, "plan")
    commit = landing.record(workspace, tip, ledger, message, _files(standings))
    result = "audited" if page.specs else "planned"
    journal.end(page, result, subject, landing.branch.tip.ledger.tasks, commit=commit)


def adopt_audit(
    landing: Landing,
    workspace: Workspace,
    tip: Version,
    page: Page,
    standing: Standing,
    verdict: plan.Planned | plan.Refused,
) -> None:
    """Takes the audit of a spec without criteria. One that adds no task settles the spec."""
    if isinstance(verdict, plan.Refused):
        landing.journal.end(page, "rejected", verdict.problem, landing.branch.tip.ledger.tasks)
        return
    is_met = _left(verdict.task_list) <= _left(tip.ledger.tasks)
    settled = [standing._replace(audited=standing.digest)] if is_met else []
    adopt_plan(landing, workspace, tip, page, verdict, settled)


def adopt_findings(
    landing: Landing,
    workspace: Workspace,
    tip: Version,
    page: Page,
    standing: Standing,
    findings: audit.Findings,
) -> Standing:
    found = {standing.criteria[number - 1]: proof for number, proof in findings.proofs.items()}
    for number, proof in findings.proofs.items() if not findings.problem else ():
        audit.show(number, standing.criteria[number - 1], proof)
    standing, task_list = (
        standing.with_proofs(found),
        audit.with_tasks(tip.ledger.tasks, standing, findings),
    )
    subject = f"Audit {standing.spec}: {proofs.tally([standing])}"
    ledger, message = tip.ledger.with_tasks(task_list.text), messages.message(subject, "plan")
    commit = landing.record(workspace, tip, ledger, message, _files([standing]))
    landing.journal.end(
        page,
        "rejected" if findings.problem else "audited",
        findings.problem or proofs.tally([standing]),
        landing.branch.tip.ledger.tasks,
        commit=commit,
        review=findings.opinion and findings.opinion._asdict(),
        said=findings.said,
    )
    return standing


def withdraw_proofs(
    landing: Landing, workspace: Workspace, tip: Version, standings: Sequence[Standing]
) -> None:
    for standing in standings:
        for number, text in standing.numbered("unproven").items():
            audit.show(number, f"{text} ({standing.spec})", standing.proof(text))
    message = messages.message("Withdraw proofs that no longer hold", "record")
    landing.record(workspace, tip, tip.ledger, message, _files(standings))


def _files(standings: Sequence[Standing]) -> dict[str, bytes]:
    return {standing.path: standing.render() for standing in standings}


def _left(task_list: TaskList) -> int:
    return sum(task.is_left for task in task_list.tasks)
