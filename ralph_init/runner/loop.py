"""The loop: choose a task, give it to a fresh agent, judge the work, then land, retry or block.

Every way out but the good one raises `Stopped`, and ending.py tidies up after it.
"""

from . import plan, pushing, settling, start, steering
from .config import FILE
from .formats.tasks import TaskList
from .judge import checks
from .landing import Landing
from .records import console
from .records.attempts import MOST
from .repo.versions import Version
from .repo.workspace import Workspace
from .stops import Stop, Stopped
from .system import signals
from .system.commands import first_failure
from .text import count, one_line
from .worker import Worker

MOST_BLOCKED_IN_A_ROW = 2


class Loop:
    def __init__(self, worker: Worker, landing: Landing) -> None:
        self.worker, self.landing, self.attempts = worker, landing, landing.parking.attempts
        self.options, self.limits = worker.caller.options, worker.caller.limits
        self.journal = landing.journal
        self.pushed = ""

    @property
    def workspace(self) -> Workspace:
        return self.worker.workspace

    def build(self) -> Stop:
        blocked_in_a_row, has_audited = 0, bool(self.options.spec)
        while True:
            tip = self.catch_up()
            task_list = tip.ledger.tasks
            place = choose(task_list, self.options.spec)
            if not task_list.tasks:
                self.plan()
            elif place is None:
                require_all_done(task_list, self.options.spec)
                self.workspace.check_out(tip.tree, tip.ledger)
                if not has_audited and plan.audit_is_due(self.workspace.project, task_list):
                    has_audited = True
                    self.require_green(tip)
                    self.audit()
                elif self.finish(tip):
                    return Stop.DONE
            elif (tried := self.attempts[self.attempts.key(task_list, place)]).attempts >= MOST:
                settling.block(self.landing, self.workspace, tip, place, tried.failure, task_list)
                blocked_in_a_row += 1
            else:
                self.check_limits(counted=True)
                result = settling.settle(
                    self.landing, self.workspace, self.worker.attempt(tip, place)
                )
                blocked_in_a_row = (
                    0 if result == "done" else blocked_in_a_row + (result == "blocked")
                )
            if blocked_in_a_row == MOST_BLOCKED_IN_A_ROW:
                raise Stopped(Stop.BLOCKED, "Two tasks in a row were blocked.")

    def catch_up(self) -> Version:
        self.landing.catch_up(self.workspace)
        start.follow_named_branch(self.landing, self.workspace, self.options)
        self.push()
        return self.landing.branch.tip

    def push(self) -> None:
        """What the person commits goes along only with later work of the loop's."""
        branch = self.landing.branch
        is_due = not self.pushed or self.pushed != branch.tip.commit == self.landing.made
        if self.workspace.project.config.push and is_due and not branch.undelivered:
            self.pushed = branch.tip.commit
            pushing.push(self.workspace, branch.name, branch.tip, self.journal)

    def check_limits(self, *, counted: bool) -> None:
        signals.check()
        steering.obey_stop(self.journal.project)
        self.limits.check()
        if counted and self.limits.out_of_iterations:
            raise Stopped(Stop.ITERATION_LIMIT, f"The limit is {self.limits.iterations}.")

    def require_green(self, tip: Version) -> None:
        if tip.tallies is None and (
            failed := first_failure(checks.of_version(self.workspace, tip))
        ):
            detail = "No task is open. Repair the project, or add a task that does."
            raise Stopped(Stop.CHECKS_FAIL, detail, failed.command)

    def finish(self, tip: Version) -> bool:
        """Checks the tip where nothing was done by hand. False if a person has added work since."""
        if not self.workspace.contents.used:
            self.require_green(tip)
        else:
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
        return not left_in(self.catch_up().ledger.tasks, self.options.spec)

    def audit(self) -> None:
        """An audit that fails does not unmake verified work. The next run tries it again."""
        try:
            self.plan(audit=True)
        except Stopped as stopped:
            task_list = self.landing.branch.tip.ledger.tasks
            if stopped.stop is not Stop.NO_PLAN or plan.overlooks_work(
                self.workspace.project, task_list
            ):
                raise
            self.journal.notice(f"The closing audit did not finish: {stopped.detail}")

    def refine(self) -> Stop:
        """`plan` ends at the first usable plan. `plan N` goes on while the plan keeps changing."""
        changed = self.plan()
        try:
            while changed and self.options.refine and not self.limits.out_of_iterations:
                changed = self.plan()
        except Stopped as stopped:
            if stopped.stop is not Stop.NO_PLAN:
                raise
            self.journal.notice("The last refinement was refused, so the plan before it stands.")
        return Stop.PLANNED

    def plan(self, *, audit: bool = False) -> bool:
        """Up to three tries at a usable plan. Returns whether the plan changed."""
        problem = ""
        for number in range(1, MOST + 1):
            if self.options.mode == "plan" and self.limits.out_of_iterations:
                break
            self.check_limits(counted=False)
            tip = self.landing.catch_up(self.workspace)
            self.workspace.check_out(tip.tree, tip.ledger)
            if not plan.is_possible(self.workspace.project):
                raise Stopped(Stop.NO_PLAN, plan.how_to_write_one(tip.ledger.tasks))
            page, verdict, digests = self.worker.plan(tip, number, problem, audit=audit)
            if isinstance(verdict, plan.Planned):
                settling.adopt_plan(self.landing, self.workspace, tip, page, verdict)
                self.journal.history.add("planned", specs=digests, audit=audit)
                return verdict.task_list.text != tip.ledger.tasks.text
            problem = verdict.problem
            self.journal.end(page, "rejected", problem, tip.ledger.tasks)
        raise Stopped(Stop.NO_PLAN, f"{problem}.", "./loop.sh plan")


def choose(task_list: TaskList, spec: str) -> int | None:
    """The place of the next task."""
    task = next((task for task in task_list.ready() if not spec or spec in task.specs), None)
    return next((place for place, other in enumerate(task_list.tasks) if other is task), None)


def left_in(task_list: TaskList, spec: str) -> int:
    return sum(not task.done and (not spec or spec in task.specs) for task in task_list.tasks)


def require_all_done(task_list: TaskList, spec: str) -> None:
    if left := left_in(task_list, spec):
        raise Stopped(Stop.BLOCKED, f"No agent can take the {count(left, 'task')} left.")
