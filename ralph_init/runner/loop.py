"""The loop: choose the next job, give it to a fresh agent, and settle what comes of it.

Every way out but the good one raises `Stopped`, and ending.py tidies up after it.
"""

from functools import partial

from . import audit, changed_specs, plan, pushing, settling, start, steering, verify
from .agenda import MOST_AUDITS, Agenda
from .config import FILE
from .crew import Crew, Job
from .formats.proofs import Standing
from .formats.tasks.schedule import runs_alone
from .judge import checks
from .landing import Landing
from .project import Project
from .records import console
from .records.attempts import MOST
from .repo.versions import Version
from .repo.workspace import Workspace
from .stops import Stop, Stopped
from .system import signals
from .system.commands import first_failure
from .text import count, one_line, some
from .worker import Worker

MOST_BLOCKED_IN_A_ROW = 2


class Loop:
    def __init__(self, crew: Crew, landing: Landing, agenda: Agenda) -> None:
        self.crew, self.landing, self.agenda = crew, landing, agenda
        self.worker = crew.workers[0]  # One that is free. A job keeps to its own.
        self.options, self.limits = self.worker.caller.options, self.worker.caller.limits
        self.journal = landing.journal
        self.pushed = ""
        self.blocked_in_a_row = 0
        self.has_converted = False
        self.changed: list[str] = []  # Specs that wait for planning.
        self.specs_read_at = -1  # How many of the person's commits had been taken in by then.

    @property
    def workspace(self) -> Workspace:
        return self.worker.workspace

    def build(self) -> Stop:
        self.announce_audits(self.landing.branch.tip)
        with self.crew.at_work():
            while True:
                self.worker = self.crew.free_worker()
                tip = self.landing.branch.tip if self.landing.is_busy else self.catch_up()
                if self.start_job(tip):
                    continue
                if self.crew.jobs:
                    self.crew.wait()
                elif self.go_on_alone(self.landing.branch.tip):
                    break
        return Stop.DONE

    def start_job(self, tip: Version) -> bool:
        """Gives the free worker an audit or a task, if there is one that may start now."""
        crew, task_list = self.crew, tip.ledger.tasks
        running = crew.building(task_list)
        if not task_list.tasks or self.changed_specs(tip):
            return False
        is_elsewhere = not self.options.spec and task_list.branch not in (
            None,
            self.workspace.branch,
        )
        is_alone = tip.tallies is None or any(runs_alone(task_list.tasks[p]) for p in running)
        if crew.jobs and (is_elsewhere or is_alone):
            return False
        if standing := self.finished_spec(tip):
            return self.start_audit(tip, standing)
        if (place := self.agenda.task(task_list, running)) is not None:
            if crew.jobs and (runs_alone(task_list.tasks[place]) or self.limits.out_of_iterations):
                return False
            return self.start_task(tip, place)
        if len(crew.jobs) > len(crew.auditing) or self.needs_converting(tip):
            return False
        due = [one for one in self.remaining_audits(tip) if one.spec not in crew.auditing]
        return bool(due) and self.start_audit(self.landing.branch.tip, due[0])

    def go_on_alone(self, tip: Version) -> bool:
        """With no job in flight and none to start. Returns whether the run is done."""
        if not tip.ledger.tasks.tasks:
            self.plan(plan.Request())
        elif changed := self.changed_specs(tip):
            self.changed = []
            self.plan_again(tip, changed)
        elif self.needs_converting(tip):
            self.has_converted = True
            self.plan(plan.Request())
        else:
            return self.finish(tip)
        return False

    def needs_converting(self, tip: Version) -> bool:
        return tip.ledger.tasks.needs_converting and not (self.has_converted or self.options.spec)

    def refine(self) -> Stop:
        """`plan` ends at the first usable plan. `plan N` goes on while the plan keeps changing."""
        tip = self.landing.branch.tip
        is_update = tip.ledger.tasks.tasks and not self.options.scope
        changed = self.plan(self.about_changes(tip, self.changed_specs(tip) if is_update else []))
        try:
            while changed and self.options.refine and not self.limits.out_of_iterations:
                changed = self.plan(plan.Request())
        except Stopped as stopped:
            if stopped.stop is not Stop.NO_PLAN:
                raise
            self.journal.notice("The last refinement was refused, so the plan before it stands.")
        return Stop.PLANNED

    def catch_up(self) -> Version:
        self.landing.catch_up(self.workspace)
        if not self.crew.jobs:
            start.follow_named_branch(self.landing, self.workspace, self.options)
            for worker in self.crew.workers:
                worker.workspace.branch = self.landing.branch.name
        self.push(self.workspace)
        return self.landing.branch.tip

    def push(self, workspace: Workspace) -> None:
        """What the person commits goes along only with later work of the loop's."""
        branch = self.landing.branch
        is_due = not self.pushed or self.pushed != branch.tip.commit == self.landing.made
        if workspace.project.config.push and is_due and not branch.undelivered:
            self.pushed = branch.tip.commit
            pushing.push(workspace, branch.name, branch.tip, self.journal)

    def check_limits(self, *, counted: bool) -> None:
        signals.check()
        steering.obey_stop(self.journal.project)
        self.limits.check()
        if counted and self.limits.out_of_iterations:
            raise Stopped(Stop.ITERATION_LIMIT, f"The limit is {self.limits.iterations}.")

    def project_at(self, tip: Version) -> Project:
        self.workspace.check_out(tip.tree, tip.ledger)
        return self.workspace.project

    # Tasks.

    def start_task(self, tip: Version, place: int) -> bool:
        task_list, attempts = tip.ledger.tasks, self.landing.parking.attempts
        if (tried := attempts[attempts.key(task_list, place)]).attempts >= MOST:
            settling.block(self.landing, self.workspace, tip, place, tried.failure, task_list)
            self.note_result("blocked")
        else:
            self.check_limits(counted=True)
            self.limits.iterations += 1
            work = partial(self.attempt, self.worker, tip, place)
            self.crew.start(self.worker, Job(task_list, place), work)
        return True

    def attempt(self, worker: Worker, tip: Version, place: int) -> None:
        result = settling.settle(self.landing, worker.workspace, worker.attempt(tip, place))
        if result == "done":
            self.agenda.touch(tip.ledger.tasks, tip.ledger.tasks.tasks[place])
        self.note_result(result)

    def note_result(self, result: str) -> None:
        self.blocked_in_a_row = (self.blocked_in_a_row + (result == "blocked")) * (result != "done")
        if self.blocked_in_a_row >= MOST_BLOCKED_IN_A_ROW:
            raise Stopped(Stop.BLOCKED, "Two tasks in a row were blocked.")

    # Plans.

    def changed_specs(self, tip: Version) -> list[str]:
        if self.specs_read_at != self.landing.taken_in:  # Only a person can change one.
            self.specs_read_at = self.landing.taken_in
            self.changed = self.agenda.changed(self.project_at(tip), tip.ledger.tasks)
        return self.changed

    def about_changes(self, tip: Version, paths: list[str]) -> plan.Request:
        repository, project, planned = (
            self.landing.repository,
            self.project_at(tip),
            self.agenda.planned,
        )
        return plan.Request(changed_specs.diffs(repository, project, tip.commit, paths, planned))

    def plan_again(self, tip: Version, paths: list[str]) -> None:
        """If that fails, the other specs are still built."""
        try:
            self.plan(self.about_changes(tip, paths))
            self.agenda.touched |= dict.fromkeys(paths)
        except Stopped as stopped:
            if stopped.stop is not Stop.NO_PLAN:
                raise
            self.agenda.unplanned |= dict.fromkeys(paths, stopped.detail)
            self.journal.notice(f"Could not plan the changes to {some(paths)}: {stopped.detail}")

    def plan(self, request: plan.Request) -> bool:
        """Up to three tries at a usable plan. Returns whether the plan changed."""
        for number in range(1, MOST + 1):
            if self.options.mode == "plan" and self.limits.out_of_iterations:
                break
            self.check_limits(counted=False)
            tip = self.landing.catch_up(self.workspace)
            if not plan.is_possible(self.project_at(tip)):
                raise Stopped(Stop.NO_PLAN, plan.how_to_write_one(tip.ledger.tasks))
            page, verdict, digests = self.worker.plan(tip, number, request)
            self.limits.iterations += self.options.mode == "plan"
            if isinstance(verdict, plan.Planned):
                settling.adopt_plan(self.landing, self.workspace, tip, page, verdict)
                if request.changed or self.options.scope:
                    seen = self.agenda.planned | {p: digests.get(p, 0) for p in request.changed}
                    digests = {path: seen[path] for path in seen if path in digests}
                self.agenda.planned = digests
                self.journal.history.add(
                    "planned", specs=digests, commit=self.landing.branch.tip.commit
                )
                return verdict.task_list.text != tip.ledger.tasks.text
            request = request._replace(problem=verdict.problem)
            self.journal.end(page, "rejected", verdict.problem, tip.ledger.tasks)
        raise Stopped(Stop.NO_PLAN, f"{request.problem}.", "./loop.sh plan")

    # Audits.

    def finished_spec(self, tip: Version) -> Standing | None:
        agenda, task_list = self.agenda, tip.ledger.tasks
        for spec in agenda.finished_specs(task_list) if tip.tallies is not None else ():
            if spec in self.crew.auditing:
                continue
            if due := agenda.due(self.project_at(tip), task_list, [spec]):
                return due[0]
            del agenda.touched[spec]
        return None

    def announce_audits(self, tip: Version) -> list[Standing]:
        due = self.agenda.due(self.project_at(tip), tip.ledger.tasks)
        if untouched := [one.spec for one in due if not self.agenda.audits[one.spec]]:
            text = f"{count(len(untouched), 'spec')} with no open task will be audited"
            text += " last" * bool(self.agenda.tasks_left(tip.ledger.tasks))
            if tip.ledger.tasks.tasks:
                self.journal.notice(f"{text}: {some(untouched)}", about="untouched specs")
        return due

    def remaining_audits(self, tip: Version) -> list[Standing]:
        if tip.tallies is None:
            if self.agenda.tasks_left(tip.ledger.tasks):
                return []
            self.require_green(tip)
        return self.announce_audits(tip)

    def start_audit(self, tip: Version, standing: Standing) -> bool:
        self.check_limits(counted=False)
        self.agenda.audits[standing.spec] += 1
        work = partial(self.audit, self.worker, tip, standing)
        self.crew.start(self.worker, Job(tip.ledger.tasks, spec=standing.spec), work)
        return True

    def audit(self, worker: Worker, tip: Version, standing: Standing) -> None:
        spec, landing, workspace = standing.spec, self.landing, worker.workspace
        number, left = self.agenda.audits[spec], self.agenda.tasks_left(tip.ledger.tasks)
        portions, is_whole = audit.portions(standing), True
        for asked in portions:
            self.check_limits(counted=False)
            page, findings = worker.audit(tip, number, standing, asked)
            is_whole &= not findings.problem
            if is_whole and asked is portions[-1]:
                standing = standing._replace(audited=standing.digest)
            standing = settling.adopt_findings(landing, workspace, tip, page, standing, findings)
            tip = landing.branch.tip
        if not portions:
            page, verdict, _ = worker.plan(tip, number, plan.Request(audit=spec))
            settling.adopt_audit(landing, workspace, tip, page, standing, verdict)
        if self.agenda.tasks_left(landing.branch.tip.ledger.tasks) > left:
            self.agenda.touched.pop(spec, None)  # Those tasks come first, whichever spec they name.

    # The end.

    def finish(self, tip: Version) -> bool:
        """Returns whether the run is done. Otherwise there is more to do, or it raises."""
        agenda, task_list = self.agenda, tip.ledger.tasks
        if left := agenda.tasks_left(task_list):
            raise Stopped(Stop.BLOCKED, f"No agent can take the {count(left, 'task')} left.")
        if agenda.unplanned:
            detail = f"The changes to {some(agenda.unplanned)} are not planned: "
            raise Stopped(Stop.NO_PLAN, detail + [*agenda.unplanned.values()][-1], "./loop.sh plan")
        if unsettled := [one.spec for one in agenda.unsettled(self.project_at(tip), task_list)]:
            raise Stopped(Stop.UNPROVEN, f"{MOST_AUDITS} audits did not settle {some(unsettled)}.")
        if self.workspace.contents.used:
            self.check_afresh(tip)
        standings = agenda.standings(self.project_at(tip), task_list)
        if any(one.numbered("proven") for one in standings):
            console.say("  Running every proof again")
        rerun = [verify.rerun(self.workspace, tip, one) for one in standings]
        if broken := [new for old, new in zip(standings, rerun, strict=True) if old != new]:
            settling.withdraw_proofs(self.landing, self.workspace, tip, broken)
            return False
        tip = self.catch_up()
        is_new = self.landing.taken_in != self.specs_read_at  # A person has committed meanwhile.
        project, task_list = self.project_at(tip), tip.ledger.tasks
        has_work = agenda.tasks_left(task_list) or agenda.unsettled(project, task_list)
        return not (is_new and (has_work or agenda.changed(project, task_list)))

    def require_green(self, tip: Version) -> None:
        if failed := first_failure(results := checks.of_version(self.workspace, tip)):
            detail = "No task is open. Repair the project, or add a task that does."
            raise Stopped(Stop.CHECKS_FAIL, detail, failed.command)
        self.landing.branch.versions[-1] = tip._replace(tallies=checks.tallies(results))

    def check_afresh(self, tip: Version) -> None:
        """So that nothing counts which was installed or changed by hand."""
        console.say("\nLast check, in a fresh workspace", console.BOLD)
        self.worker.workspace = self.workspace.renewed()
        self.workspace.furnish(tip, self.journal.notice)
        if failed := first_failure(checks.of_version(self.workspace, tip)):
            detail = (
                f"`{one_line(failed.command, 80)}` fails in a fresh workspace: {failed.cause}\n"
                "The project may lean on something that was installed or changed by hand. "
                f"Declare it in a manifest, or have `setup` in {FILE} provide it."
            )
            raise Stopped(Stop.CHECKS_FAIL, detail, "ralph-init doctor")
