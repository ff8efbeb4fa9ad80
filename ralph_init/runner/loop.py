"""The loop: choose a task, brief a fresh agent, verify its work, then accept, retry or block.

Every way out but the good one raises `Stopped`, and ending.py tidies up after it.
"""

from . import brief, commits, logbook, parking, planning, start, steering, work
from .agents import Outcome, Reply, calls
from .files import write_atomic
from .formats import progress, specs
from .formats.tasks import Task, TaskList
from .judge import checks
from .records import journal
from .records.attempts import MOST, Tried, key
from .repo import archive
from .run import Run
from .stops import Stop, Stopped
from .system import signals
from .text import count, one_line, some
from .verify import NeedsPerson, Rejected, Verification

MOST_BLOCKED_IN_A_ROW = 2


def build(run: Run) -> Stop:
    blocked_in_a_row = 0
    while True:
        steering.push(run)
        task_list = run.read_tasks()
        task = choose(run, task_list)
        if not task_list.tasks:
            plan(run)
            start.follow_new_plan(run)
        elif task is None:
            require_all_done(run, task_list)
            if not planning.audit_is_due(run, task_list):
                return Stop.DONE
            audit(run)
        elif run.attempts[key(task)].attempts >= MOST:
            block(run, task_list, task)
            blocked_in_a_row += 1
            if blocked_in_a_row == MOST_BLOCKED_IN_A_ROW:
                raise Stopped(Stop.BLOCKED, "Two tasks in a row were blocked.")
        else:
            check_limits(run, counted=True)
            if attempt(run, task_list, task):
                blocked_in_a_row = 0


def choose(run: Run, task_list: TaskList) -> Task | None:
    spec = run.options.spec
    return next((task for task in task_list.ready() if not spec or spec in task.specs), None)


def check_limits(run: Run, *, counted: bool) -> None:
    signals.check()
    steering.obey_stop(run.project)
    run.limits.check()
    if counted and run.limits.out_of_iterations:
        raise Stopped(Stop.ITERATION_LIMIT, f"The limit is {run.limits.iterations}.")


def attempt(run: Run, task_list: TaskList, task: Task) -> bool:
    """One fresh agent on one task. Returns whether the task is finished."""
    flight = run.flight or work.begin(run, task)
    page = journal.Page(run, "build", run.attempts[key(task)].attempts + 1, task)
    parking.resume(run, flight)
    notes = steering.waiting_notes(run.project)
    reply = calls.ask(run, "build", brief.build(run, task_list, task, notes.values()), task.title)
    steering.forget_notes(notes, reply)
    run.limits.iterations += 1

    check = Verification(run, flight, task_list, task, reply)
    try:
        message = check.judge()
    except Rejected as rejection:
        reject(run, check, rejection)
        page.close("rejected", rejection.reason, check)
        return False

    unfinished = "" if check.finished else "the work so far passes, but the task is not finished"
    remember(run, check, message.partition("\n")[0] + f"\n{unfinished}", accepted=True)
    tried = run.attempts[key(task)]
    run.attempts[key(task)] = Tried()
    if check.case.now and unfinished:
        run.attempts[key(check.case.now)] = Tried(tried.attempts + 1, unfinished + advice(reply))
    commit = commits.land(run, flight, check.work.tree, message)
    run.green, run.tallies = True, {result.command: result.tally for result in check.results}
    archive.remember(run.project, check.case.after)
    page.close("partial" if unfinished else "done", unfinished, check, commit)
    return check.finished


def reject(run: Run, check: Verification, rejection: Rejected) -> None:
    """The task file goes back. The work stays, uncommitted, for the next agent to repair."""
    title, tried = check.task.title, run.attempts[key(check.task)]
    if isinstance(rejection, NeedsPerson) and check.only_added_tasks:
        check.flight.note("blocked", check.case.after.text)  # With any tasks that it has added.
        write_atomic(run.project.task_file, check.before.text)
    work.restore_task_file(run, check.flight)
    run.workspace.sync_their_index()
    remember(run, check, f"Not accepted: {title}\n{rejection.reason}", accepted=False)
    if rejection.lesson and (suggestion := run.memory.record_rejection(rejection.reason, title)):
        run.notice(suggestion, about=rejection.reason)
    if isinstance(rejection, NeedsPerson):
        run.attempts[key(check.task)] = Tried(MOST, rejection.reason)
        return
    failure = f"{rejection.reason}{advice(check.reply)}\n\n{rejection.detail}".strip()
    asides = (a for a in run.asides if (a["iteration"], a["kind"]) == (run.iteration, "guarded"))
    if undone := [path for aside in asides for path in aside["paths"]]:
        failure += f"\n\nEdits to these files were undone: {some(undone)}."
    if check.work.changes:
        failure += "\n\nThat work is still in the working tree, uncommitted. Repair it."
    run.attempts[key(check.task)] = Tried(tried.attempts + 1, failure)


def advice(reply: Reply) -> str:
    if reply.finished:
        return ""
    if reply.outcome in (Outcome.TIMEOUT, Outcome.CONTEXT, Outcome.CAPPED):
        cause = "timed out" if reply.outcome is Outcome.TIMEOUT else "ran out of context or turns"
        return f" (the agent {cause})\nSplit the task into smaller ones, and do the first."
    return f" (the agent failed: {one_line(reply.detail)})"


def remember(run: Run, check: Verification, outcome: str, *, accepted: bool) -> None:
    """Every attempt leaves a progress entry. The agent's own is enough only if it was accepted."""
    changes, entry = check.work.changes, ""
    thread = check.reply.thread if run.role("build").agent == "amp" else None
    if not (accepted and check.work.logged.entries):
        entry = progress.format_entry(check.task.id, outcome, list(changes), (), thread)
    added = logbook.close_attempt(run, check.flight, entry, thread)
    changed = [path for path, letter in changes.items() if accepted and letter != "D"]
    deleted = [path for path, letter in changes.items() if accepted and letter == "D"]
    run.memory.learn(added, changed, deleted, check.task.title)


def block(run: Run, task_list: TaskList, task: Task) -> None:
    """Park the work and set the task aside until a person has looked."""
    flight = run.flight or work.begin(run, task)
    tried = run.attempts[key(task)]
    ref = parking.park(run, flight, resume=False) or tried.parked
    reason = one_line(tried.failure.partition("\n")[0], 300) + (f" (work: {ref})" if ref else "")
    text = flight.noted("blocked") or task_list.with_blocked(task, reason)
    write_atomic(run.project.task_file, text)
    hint = ref and parking.mention(ref)
    run.attempts[key(task)] = Tried(failure=hint, left_out=run.attempts[key(task)].left_out)
    message = commits.message(f"Block: {task.title}", "record", f"Blocked: {reason}", task.title)
    commit = commits.land(run, flight, flight.base, message)
    archive.remember(run.project, run.read_tasks())
    journal.blocked(run, task, tried.attempts, reason, commit)
    steering.notify(run, "blocked", f"Blocked: {task.title}: {reason}", task=task.title)


def require_all_done(run: Run, task_list: TaskList) -> None:
    spec = run.options.spec
    left = [task for task in task_list.tasks if not task.done and (not spec or spec in task.specs)]
    if left:
        raise Stopped(Stop.BLOCKED, f"No agent can take the {count(len(left), 'task')} left.")
    if not run.green and (failed := checks.first_failure(checks.run_checks(run))):
        detail = "No task is open. Repair the project, or add a task that does."
        raise Stopped(Stop.CHECKS_FAIL, detail, failed.command)
    run.green = True


def audit(run: Run) -> None:
    """An audit that fails does not unmake verified work. The next run tries it again."""
    run.audited = True
    try:
        plan(run, audit=True)
    except Stopped as stopped:
        if stopped.stop is not Stop.NO_PLAN or planning.overlooks_work(run):
            raise
        run.notice(f"The closing audit did not finish: {stopped.detail}")


def refine(run: Run) -> Stop:
    """`plan` ends at the first usable plan. `plan N` goes on while the plan keeps changing."""
    changed = plan(run)
    try:
        while changed and run.options.refine and not run.limits.out_of_iterations:
            changed = plan(run)
    except Stopped as stopped:
        if stopped.stop is not Stop.NO_PLAN:
            raise
        run.notice("The last refinement was refused, so the plan before it stands.")
    return Stop.PLANNED


def plan(run: Run, *, audit: bool = False) -> bool:
    """Up to three tries at a usable plan. Returns whether the plan changed."""
    if not planning.can_plan(run):
        raise Stopped(Stop.NO_PLAN, planning.how_to_write_one(run))
    before, problem, counted = run.read_tasks(), "", run.options.mode == "plan"
    for number in range(1, MOST + 1):
        if counted and run.limits.out_of_iterations:
            break
        check_limits(run, counted=False)
        flight = run.flight or work.begin(run, None)
        page = journal.Page(run, "audit" if audit else "plan", number)
        notes = steering.waiting_notes(run.project)
        reply = calls.ask(run, "plan", brief.plan(run, before, notes.values(), problem, audit))
        steering.forget_notes(notes, reply)
        run.limits.iterations += counted

        planning.undo_all_but_the_plan(run, flight)
        if problem := planning.problem(run, before, reply, audit):
            work.restore_task_file(run, flight)
            page.close("rejected", problem)
            continue
        planning.keep_open_work(run, before)
        after = run.read_tasks()
        subject = f"{'Audit' if audit else 'Plan'}: {count(after.counts()['open'], 'open task')}"
        commit = commits.land(run, flight, flight.base, commits.message(subject, "plan"))
        run.history.add("planned", specs=specs.digests(run.project), audit=audit)
        page.close("planned", subject, commit=commit)
        return after.text != before.text
    raise Stopped(Stop.NO_PLAN, f"{problem}.", "./loop.sh plan")
