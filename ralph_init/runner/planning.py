"""Gets a usable plan: the first, a refined one, or one for the specs that have changed."""

from . import adopting, changed_specs, plan
from .agenda import Agenda
from .landing import Landing
from .records.attempts import MOST
from .repo.versions import Version
from .stops import Stop, Stopped
from .text import some
from .worker import Worker


class Planning:
    def __init__(self, landing: Landing, agenda: Agenda) -> None:
        self.landing, self.agenda, self.journal = landing, agenda, landing.journal
        self._changed: list[str] = []
        self._read_at = -1  # How many of the person's commits had been taken in by then.

    @property
    def has_news(self) -> bool:
        """A person has committed since the specs were last read. Nobody else can change one."""
        return self._read_at != self.landing.taken_in

    def changed_specs(self, worker: Worker, tip: Version) -> list[str]:
        if self.has_news:
            self._read_at = self.landing.taken_in
            self._changed = self.agenda.changed(worker.project_at(tip), tip.ledger.tasks)
        return self._changed

    def refine(self, worker: Worker) -> Stop:
        """`plan` ends at the first usable plan. `plan N` goes on while the plan keeps changing."""
        tip, options, limits = self.landing.branch.tip, worker.caller.options, worker.caller.limits
        is_update = tip.ledger.tasks.tasks and not options.scope
        changed = self.make(worker, self._about_changes(worker, tip) if is_update else None)
        try:
            while changed and options.refine and not limits.out_of_iterations:
                changed = self.make(worker)
        except Stopped as stopped:
            if stopped.stop is not Stop.NO_PLAN:
                raise
            self.journal.notice("The last refinement was refused, so the plan before it stands.")
        return Stop.PLANNED

    def plan_changes(self, worker: Worker, tip: Version) -> None:
        """Plans the changed specs. If that fails, the other specs are still built."""
        request, paths, self._changed = self._about_changes(worker, tip), self._changed, []
        try:
            self.make(worker, request)
            self.agenda.touched |= dict.fromkeys(paths)
        except Stopped as stopped:
            if stopped.stop is not Stop.NO_PLAN:
                raise
            self.agenda.unplanned |= dict.fromkeys(paths, stopped.detail)
            self.journal.notice(f"Could not plan the changes to {some(paths)}: {stopped.detail}")

    def make(self, worker: Worker, request: plan.Request | None = None) -> bool:
        """Up to three tries. Returns whether the plan changed."""
        request, options, limits = (
            request or plan.Request(),
            worker.caller.options,
            worker.caller.limits,
        )
        for number in range(1, MOST + 1):
            if options.mode == "plan" and limits.out_of_iterations:
                break
            worker.check_limits()
            tip = self.landing.catch_up(worker.workspace)
            if not worker.project_at(tip).can_plan:
                raise Stopped(
                    Stop.NO_PLAN, plan.how_to_write_one(tip.ledger.tasks), options.again()
                )
            page, verdict, digests = worker.plan(tip, number, request)
            limits.iterations += options.mode == "plan"
            if isinstance(verdict, plan.Planned):
                adopting.adopt_plan(self.landing, worker.workspace, tip, page, verdict)
                self._note_planned(
                    digests, [*request.changed] if request.changed or options.scope else None
                )
                return verdict.task_list.text != tip.ledger.tasks.text
            request = request._replace(problem=verdict.problem)
            self.journal.end(page, "rejected", verdict.problem, tip.ledger.tasks)
        raise Stopped(Stop.NO_PLAN, f"{request.problem}.")

    def _about_changes(self, worker: Worker, tip: Version) -> plan.Request:
        paths, repository = self.changed_specs(worker, tip), self.landing.repository
        project, planned = worker.project_at(tip), self.agenda.planned
        return plan.Request(changed_specs.diffs(repository, project, tip.commit, paths, planned))

    def _note_planned(self, digests: dict[str, int], only: list[str] | None) -> None:
        if only is not None:
            seen = self.agenda.planned | {path: digests.get(path, 0) for path in only}
            digests = {path: seen[path] for path in seen if path in digests}
        self.agenda.planned = digests
        self.journal.history.add("planned", specs=digests, commit=self.landing.branch.tip.commit)
