"""The loop: choose a task, give it to a fresh agent, judge the work, then land, retry or block.

Every way out but the good one raises `Stopped`, and ending.py tidies up after it.
"""

from functools import partial

from . import attempt, parking, plan, pushing, start, steering, work
from .agents import Reply
from .agents.calls import Caller
from .brief import Brief
from .config import FILE
from .files import write_atomic
from .formats import specs
from .formats.tasks import TaskList, open_steps
from .judge import checks
from .judge.verdicts import Accepted, Blocked, Rejected
from .landing import Conflict, Landing
from .records import backlog, console
from .records.attempts import MOST, Tried
from .records.journal import Page
from .repo import messages, provisioning
from .repo.ledger import Ledger
from .repo.versions import Candidate, Version
from .repo.workspace import Workspace
from .stops import Stop, Stopped
from .system import signals
from .system.commands import first_failure
from .text import count, one_line
from .work import Work

MOST_BLOCKED_IN_A_ROW = 2


class Loop:
    def __init__(self, caller: Caller, landing: Landing, workspace: Workspace) -> None:
        self.caller, self.landing, self.workspace = caller, landing, workspace
        self.options, self.limits, self.journal = caller.options, caller.limits, caller.journal
        self.parking, self.attempts = landing.parking, landing.parking.attempts
        self.pushed = ""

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
            elif self.attempts[self.attempts.key(task_list, place)].attempts >= MOST:
                self.block(tip, place)
                blocked_in_a_row += 1
            else:
                self.check_limits(counted=True)
                result = self.attempt(tip, place)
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

    def admit_agent(self, tip: Version) -> Brief:
        workspace = self.workspace
        workspace.note(used=True)
        workspace.expose(tip.commit)
        memory = self.landing.memory.at(workspace.project, tip.ledger.files)
        return Brief(workspace.project, self.options, memory, tip.ledger.tasks)

    def ask(self, page: Page, mode: str, prompt: str) -> Reply:
        return self.caller.ask(self.workspace.project, self.workspace.env, page, mode, prompt)

    def attempt(self, tip: Version, place: int) -> str:
        """Returns "done", "partial", "rejected" or "blocked"."""
        workspace, task_list = self.workspace, tip.ledger.tasks
        task, key = task_list.tasks[place], self.attempts.key(task_list, place)
        tried = self.attempts[key]
        page = self.journal.begin("build", tried.attempts + 1, task_list, task)
        start.furnish(workspace, tip, self.journal)
        resumed, brief = attempt.resume(workspace, tip, tried), self.admit_agent(tip)
        if resumed.startswith(attempt.RESUMED):
            self.journal.resumed(task.title, tried.parked)
        else:
            self.parking.tell(tried.parked)
        if tried.steps is None:
            tried = tried._replace(steps=[step.title for step in task.steps if not step.done])
        self.attempts[key] = tried = tried._replace(worker=workspace.number, base=tip.commit)

        notes = steering.waiting_notes(self.journal.project)
        reply = self.ask(page, "build", brief.build(task, tried, resumed, notes.values()))
        steering.forget_notes(notes, reply)
        self.limits.iterations += 1

        report = work.Notes.read(workspace)
        snapshot = self.parking.snapshot(workspace, tip.commit, task.title)
        self.attempts[key] = self.parking.with_kept(tried, snapshot)._replace(tree=snapshot.tree)
        changes = workspace.repository.changes(tip.tree, snapshot.tree)
        done = work.read(tip, place, reply, snapshot, changes, report)
        verdict = attempt.judge(workspace, done, brief, partial(self.ask, page))
        if isinstance(verdict, Accepted):
            return self.accept(page, done, verdict)
        self.reject(page, done, brief, verdict)
        if isinstance(verdict, Rejected):
            return "rejected"
        self.block(tip, place, done.ledger.tasks)
        return "blocked"

    def accept(self, page: Page, done: Work, verdict: Accepted) -> str:
        tried = self.attempts[self.attempts.key(done.base.ledger.tasks, done.place)]
        landed = self.landing.land(self.workspace, verdict.candidate)
        if isinstance(landed, Conflict):
            self.end_page(page, "rejected", landed.reason, done, verdict)
            return "rejected"
        self.attempts.conclude(self.workspace.number, *_next_try(done, tried))
        self.parking.drop(tried.parked)
        result, reason = ("done", "") if done.now.done else ("partial", attempt.UNFINISHED)
        self.end_page(page, result, reason, done, verdict, landed.commit)
        return result

    def reject(self, page: Page, done: Work, brief: Brief, verdict: Rejected | Blocked) -> None:
        """The work waits on a ref for the next agent, and its log entry for the next commit."""
        rejection = Rejected(verdict.reason) if isinstance(verdict, Blocked) else verdict
        title, key = done.task.title, self.attempts.key(done.base.ledger.tasks, done.place)
        log = attempt.log_of(
            done, brief, f"Not accepted: {title}\n{verdict.reason}", accepted=False
        )
        is_lesson = bool(rejection.results or rejection.opinion)
        backlog.add(self.journal.project, log, [[verdict.reason, title]] * is_lesson)
        tried = self.attempts[key]
        tried = tried._replace(
            attempts=tried.attempts + 1, failure=attempt.feedback(self.workspace, done, rejection)
        )
        if isinstance(verdict, Blocked):
            tried = tried._replace(attempts=MOST, failure=verdict.reason)
        self.parking.park(key, tried, done.base.commit, done.snapshot.tree)
        self.end_page(page, "rejected", verdict.reason, done, rejection)

    def end_page(
        self,
        page: Page,
        result: str,
        reason: str,
        done: Work,
        verdict: Accepted | Rejected,
        commit: str | None = None,
    ) -> None:
        for flaky in (one for one in verdict.results if one.flaky):
            self.journal.flaky(flaky)
        self.journal.end(
            page,
            result,
            reason,
            self.landing.branch.tip.ledger.tasks,
            commit=commit,
            files=verdict.candidate.changes if isinstance(verdict, Accepted) else done.changes,
            checks=verdict.results,
            review=verdict.opinion and verdict.opinion._asdict(),
        )

    def block(self, tip: Version, place: int, with_new_tasks: TaskList | None = None) -> None:
        """Sets the task aside until a person has looked."""
        task_list = tip.ledger.tasks
        task, key = task_list.tasks[place], self.attempts.key(task_list, place)
        tried, ref = self.attempts[key], self.attempts[key].parked
        reason = one_line(tried.failure.partition("\n")[0], 300) + f" (work: {ref})" * bool(ref)
        edited = with_new_tasks or task_list
        text = edited.with_blocked(edited.follow(task_list)[place] or task, reason)
        self.parking.tell(ref)
        message = messages.message(
            f"Block: {task.title}", "record", f"Blocked: {reason}", task.title
        )
        self.attempts[key] = Tried(failure=ref and parking.mention(ref))
        commit = self.record(tip, tip.ledger.with_tasks(text), message)
        self.journal.blocked(
            task, tried.attempts, reason, self.landing.branch.tip.ledger.tasks, commit
        )
        steering.notify(
            self.journal, "blocked", f"Blocked: {task.title}: {reason}", task=task.title
        )

    def record(self, tip: Version, ledger: Ledger, message: str) -> str | None:
        """Commits a change to the ledger alone, which needs no check."""
        landed = self.landing.land(self.workspace, Candidate(tip, tip.tree, ledger, {}, message))
        assert not isinstance(landed, Conflict)
        return landed.commit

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
            self.workspace = self.workspace.renewed()
            start.furnish(self.workspace, tip, self.journal)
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
        workspace, problem, counted = self.workspace, "", self.options.mode == "plan"
        for number in range(1, MOST + 1):
            if counted and self.limits.out_of_iterations:
                break
            self.check_limits(counted=False)
            tip = self.landing.catch_up(workspace)
            start.furnish(workspace, tip, self.journal)
            provisioning.provide(workspace, tip)
            brief, before = self.admit_agent(tip), tip.ledger.tasks
            if not plan.is_possible(workspace.project):
                raise Stopped(Stop.NO_PLAN, plan.how_to_write_one(before))
            page = self.journal.begin("audit" if audit else "plan", number, before)
            notes, digests = (
                steering.waiting_notes(self.journal.project),
                specs.digests(brief.project),
            )
            reply = self.ask(page, "plan", brief.plan(notes.values(), problem, audit=audit))
            steering.forget_notes(notes, reply)
            self.limits.iterations += counted

            report = work.Notes.read(workspace)
            others = self.parking.snapshot(workspace, tip.commit).tree
            self.parking.save("saved", "Left out the planner's other edits", tip.commit, others)
            workspace.check_out(tip.tree, tip.ledger)
            verdict = plan.judge(brief.project, self.options, before, report, reply, audit=audit)
            if isinstance(verdict, plan.Refused):
                problem = verdict.problem
                self.journal.end(page, "rejected", problem, before)
                continue
            after = verdict.task_list
            for notice in (*verdict.notices, *self.keep_replaced(before, after)):
                self.journal.notice(notice)
            subject = (
                f"{'Audit' if audit else 'Plan'}: {count(after.counts()['open'], 'open task')}"
            )
            commit = self.record(
                tip, tip.ledger.with_tasks(after.text), messages.message(subject, "plan")
            )
            self.journal.history.add("planned", specs=digests, audit=audit)
            self.journal.end(page, "planned", subject, after, commit=commit)
            return after.text != before.text
        raise Stopped(Stop.NO_PLAN, f"{problem}.", "./loop.sh plan")

    def keep_replaced(self, before: TaskList, after: TaskList) -> list[str]:
        """Git has no copy of a task file that it ignores."""
        is_lost = before.text.strip() and before.text != after.text
        if not (is_lost and before.name in self.workspace.repository.unversioned):
            return []
        write_atomic(copy := self.journal.kept_folder / before.name, before.text)
        return [f"The earlier {before.name} is kept as {copy}"]


def choose(task_list: TaskList, spec: str) -> int | None:
    """The place of the next task."""
    task = next((task for task in task_list.ready() if not spec or spec in task.specs), None)
    return next((place for place, other in enumerate(task_list.tasks) if other is task), None)


def left_in(task_list: TaskList, spec: str) -> int:
    return sum(not task.done and (not spec or spec in task.specs) for task in task_list.tasks)


def require_all_done(task_list: TaskList, spec: str) -> None:
    if left := left_in(task_list, spec):
        raise Stopped(Stop.BLOCKED, f"No agent can take the {count(left, 'task')} left.")


def _next_try(done: Work, tried: Tried) -> tuple[TaskList, int, Tried]:
    """An attempt that finishes one of the task's original steps is not counted against it."""
    task_list = done.ledger.tasks
    place = task_list.tasks.index(done.now)
    if done.now.done:
        return task_list, place, Tried()
    steps = open_steps(tried.steps or (), done.now)
    is_counted = len(steps) == len(tried.steps or ())
    failure = attempt.UNFINISHED + done.advice
    return task_list, place, Tried(tried.attempts + is_counted, failure, steps=steps)
