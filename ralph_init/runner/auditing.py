"""Which spec is audited next, and one spec's audit from its first portion to its last."""

from collections.abc import Collection

from . import adopting, audit, plan
from .agenda import Agenda
from .formats.proofs import Standing
from .landing import Landing
from .repo.versions import Version
from .text import count, some
from .worker import Worker


class Auditing:
    def __init__(self, landing: Landing, agenda: Agenda) -> None:
        self.landing, self.agenda = landing, agenda

    def finished_spec(self, worker: Worker, tip: Version, busy: Collection[str]) -> Standing | None:
        """A spec that is due for its audit, because this run has landed its last task."""
        agenda, task_list = self.agenda, tip.ledger.tasks
        finished = agenda.finished_specs(task_list) if tip.tallies is not None else []
        for spec in (spec for spec in finished if spec not in busy):
            if due := agenda.due(worker.project_at(tip), task_list, [spec]):
                return due[0]
            del agenda.touched[spec]
        return None

    def announce_the_rest(self, worker: Worker, tip: Version) -> list[Standing]:
        agenda, task_list = self.agenda, tip.ledger.tasks
        due = agenda.due(worker.project_at(tip), task_list)
        if task_list.tasks and (names := [one.spec for one in due if not agenda.audits[one.spec]]):
            text = f"{count(len(names), 'spec')} with no open task will be audited"
            text += " last" if agenda.tasks_left(task_list) else ""
            self.landing.journal.notice(f"{text}: {some(names)}", about="untouched specs")
        return due

    def audit(self, worker: Worker, tip: Version, standing: Standing) -> None:
        spec, landing, workspace = standing.spec, self.landing, worker.workspace
        number, left = self.agenda.audits[spec], self.agenda.tasks_left(tip.ledger.tasks)
        portions, is_whole = audit.portions(standing), True
        for asked in portions:
            worker.check_limits()
            page, findings = worker.audit(tip, number, standing, asked)
            is_whole &= not findings.problem
            if is_whole and asked is portions[-1]:
                standing = standing._replace(audited=standing.digest)
            standing = adopting.adopt_findings(landing, workspace, tip, page, standing, findings)
            tip = landing.branch.tip
        if not portions:
            page, verdict, _ = worker.plan(tip, number, plan.Request(audit=spec))
            adopting.adopt_audit(landing, workspace, tip, page, standing, verdict)
        if self.agenda.tasks_left(landing.branch.tip.ledger.tasks) > left:
            self.agenda.touched.pop(spec, None)  # The new tasks come before its next audit.
