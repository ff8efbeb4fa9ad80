"""The loop: whenever a worker is free, choose its next job.

Every way out but the good one raises `Stopped`, and ending.py tidies up after it.
"""

from functools import partial

from . import finishing, pushing, settling, start, steering
from .agenda import Agenda
from .auditing import Auditing
from .crew import Crew, Job
from .formats.proofs import Standing
from .formats.tasks.schedule import runs_alone
from .landing import Landing
from .planning import Planning
from .records.attempts import MOST, MOST_SENT_BACK
from .repo.versions import Version
from .repo.workspace import Workspace
from .stops import Stop, Stopped
from .worker import Worker

MOST_FAILED_IN_A_ROW = 2


class Loop:
    def __init__(self, crew: Crew, landing: Landing, agenda: Agenda) -> None:
        self.crew, self.landing, self.agenda = crew, landing, agenda
        self.planning, self.auditing = Planning(landing, agenda), Auditing(landing, agenda)
        self.worker = crew.workers[0]  # One that is free. A job keeps to its own.
        self.options, self.limits = self.worker.caller.options, self.worker.caller.limits
        self.journal = landing.journal
        self.pushed = ""
        self.failed_in_a_row = 0
        self.herald = steering.Herald(self.journal, landing.branch.tip.ledger.tasks)
        self.has_converted = False

    @property
    def workspace(self) -> Workspace:
        return self.worker.workspace

    def run(self) -> Stop:
        if self.options.mode == "plan":
            settling.take_answers(self.landing, self.workspace)
            return self.planning.refine(self.worker)
        self.auditing.announce_the_rest(self.worker, self.landing.branch.tip)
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
        if not task_list.tasks or self.planning.changed_specs(self.worker, tip):
            return False
        is_alone = tip.tallies is None or any(job.is_alone for job in crew.jobs.values())
        if crew.jobs and (is_alone or self.names_another_branch(tip)):
            return False
        if standing := self.auditing.finished_spec(self.worker, tip, crew.auditing):
            return self.start_audit(tip, standing)
        if (place := self.agenda.task(task_list, running)) is not None:
            return self.start_task(tip, place)
        if len(crew.jobs) > len(crew.auditing) or self.needs_converting(tip):
            return False
        if tip.tallies is None:
            if self.agenda.tasks_left(task_list):
                return False
            tip = finishing.require_green(self.landing, self.worker)
        rest = self.auditing.announce_the_rest(self.worker, tip)
        due = [one for one in rest if one.spec not in crew.auditing]
        return bool(due) and self.start_audit(tip, due[0])

    def go_on_alone(self, tip: Version) -> bool:
        """Plans or finishes, once no job runs or can start. Returns whether the run is done."""
        if not tip.ledger.tasks.tasks:
            self.planning.make(self.worker)
        elif self.planning.changed_specs(self.worker, tip):
            self.planning.plan_changes(self.worker, tip)
        elif self.needs_converting(tip):
            self.has_converted = True
            self.planning.make(self.worker)
        else:
            return self.finish(tip)
        return False

    def start_task(self, tip: Version, place: int) -> bool:
        task_list, attempts = tip.ledger.tasks, self.landing.parking.attempts
        if (tried := attempts[attempts.key(task_list, place)]).attempts >= MOST:
            settling.block(self.landing, self.workspace, tip, place, task_list)
            self.note_failure()
            return True
        # Work that keeps losing the race to land must not lose it again.
        is_alone = runs_alone(task_list.tasks[place]) or tried.sent_back >= MOST_SENT_BACK
        if self.crew.jobs and (is_alone or self.limits.out_of_iterations):
            return False
        self.worker.check_limits()
        if self.limits.out_of_iterations:
            raise Stopped(Stop.ITERATION_LIMIT, f"The limit is {self.limits.iterations}.")
        self.limits.iterations += 1
        work = partial(self.attempt, self.worker, tip, place)
        self.crew.start(self.worker, Job(task_list, place, is_alone=is_alone), work)
        return True

    def attempt(self, worker: Worker, tip: Version, place: int) -> None:
        result = settling.settle(self.landing, worker.workspace, worker.attempt(tip, place))
        if result == "done":
            self.agenda.touch(tip.ledger.tasks, tip.ledger.tasks.tasks[place])
            self.failed_in_a_row = 0

    def note_failure(self) -> None:
        """A task that asks for a person is not counted: it says nothing of the next."""
        self.failed_in_a_row += 1
        # Failures come back sooner than work does, so each further worker allows one more.
        if self.failed_in_a_row >= MOST_FAILED_IN_A_ROW + len(self.crew.workers) - 1:
            number = "Two" if self.failed_in_a_row == 2 else self.failed_in_a_row
            raise Stopped(Stop.BLOCKED, f"{number} tasks in a row failed, and were blocked.")

    def start_audit(self, tip: Version, standing: Standing) -> bool:
        self.worker.check_limits()
        self.agenda.audits[standing.spec] += 1
        work = partial(self.auditing.audit, self.worker, tip, standing)
        self.crew.start(self.worker, Job(tip.ledger.tasks, spec=standing.spec), work)
        return True

    def finish(self, tip: Version) -> bool:
        """Returns whether the run is done. Otherwise there is more to do, or it raises."""
        agenda, worker = self.agenda, self.worker
        finishing.require_nothing_left(agenda, worker, tip)
        if any(one.workspace.contents.used for one in self.crew.workers):
            finishing.check_afresh(worker, tip)
        if not finishing.proofs_hold(self.landing, agenda, worker, tip):
            return False
        tip = self.catch_up()
        if not self.planning.has_news:
            return not agenda.tasks_left(tip.ledger.tasks)
        project, task_list = worker.project_at(tip), tip.ledger.tasks
        has_work = agenda.tasks_left(task_list) or agenda.unsettled(project, task_list)
        return not (has_work or self.planning.changed_specs(worker, tip))

    def catch_up(self) -> Version:
        self.landing.catch_up(self.workspace)
        self.herald.announce(self.landing.branch.tip.ledger.tasks)
        settling.take_answers(self.landing, self.workspace)
        if not self.crew.jobs:
            start.follow_named_branch(self.landing, self.workspace, self.options)
            for worker in self.crew.workers:
                worker.workspace.branch = self.landing.branch.name
        self.push()
        return self.landing.branch.tip

    def push(self) -> None:
        """What the person commits goes along only with later work of the loop's."""
        branch = self.landing.branch
        is_due = not self.pushed or self.pushed != branch.tip.commit == self.landing.made
        if self.workspace.project.config.push and is_due and not branch.undelivered:
            self.pushed = branch.tip.commit
            pushing.push(self.workspace, branch.name, branch.tip, self.journal)

    def names_another_branch(self, tip: Version) -> bool:
        named = tip.ledger.tasks.branch
        return not self.options.spec and named not in (None, self.landing.branch.name)

    def needs_converting(self, tip: Version) -> bool:
        return tip.ledger.tasks.needs_converting and not (self.has_converted or self.options.spec)
