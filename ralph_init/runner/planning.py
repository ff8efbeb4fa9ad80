"""What makes a plan usable, and when the closing audit is due."""

from . import work
from .agents import Reply
from .errors import Refusal
from .files import write_atomic
from .flight import Flight
from .formats import specs
from .formats.tasks import Task, TaskList
from .project import PROMPTS
from .records import history
from .run import Run
from .text import one_line, some


def can_plan(run: Run) -> bool:
    return (run.project.root / PROMPTS["plan"]).is_file()


def audit_is_due(run: Run, task_list: TaskList) -> bool:
    """Once for each version of the specs, and for a plan whose text tells of work with no box."""
    if run.options.spec or run.audited:
        return False
    if task_list.needs_converting:
        return True
    if not run.project.config.audit or not can_plan(run):
        return False
    current = specs.digests(run.project)
    audits = (event for event in history.read(run.project, "planned") if event["audit"])
    return bool(current) and not any(audit["specs"] == current for audit in audits)


def overlooks_work(run: Run) -> bool:
    """Whether the plan has pending work with no box, or lacks a spec that came after planning."""
    task_list, plannings = run.read_tasks(), list(history.read(run.project, "planned"))
    new = set(specs.paths(run.project)) - plannings[-1]["specs"].keys() if plannings else ()
    return task_list.needs_converting or any(path not in task_list.text for path in new)


def how_to_write_one(run: Run) -> str:
    name = run.ownership.task_file
    if line := run.read_tasks().leftover_line:
        return f"{name}:{line} tells of pending work. Give it a `- [ ]` box, or reword the line."
    example = "- [ ] Total the cart"
    if run.ownership.is_prd:
        example = '{"userStories": [{"id": "US-001", "title": "Total the cart", "passes": false}]}'
    return (
        f"there is no {PROMPTS['plan']} to plan with. Write the tasks in {name}, as in: {example}"
    )


def undo_all_but_the_plan(run: Run, flight: Flight) -> None:
    found = work.collect(run, flight)
    log = run.ownership.progress_file
    logged = [log] if found.logged.entries and not run.workspace.is_ignored(log) else []
    run.undo("saved", "Undid the planner's other edits", flight.base, [*found.changes, *logged])


def problem(run: Run, before: TaskList, reply: Reply, audit: bool) -> str:
    """Why the task file cannot be used, or nothing."""
    name = run.ownership.task_file
    if not reply.finished:
        return f"the planner did not finish: {one_line(reply.detail)}"
    try:
        after = run.read_tasks()
    except Refusal as error:
        return str(error)
    if audit and after.text == before.text and not overlooks_work(run):
        return ""
    if not after.tasks:
        return f"{name} holds no task"
    if all(task.done for task in after.tasks) and after.branch == before.branch:
        pairs = zip(before.tasks, after.follow(before), strict=True)
        if dropped := [old.title for old, new in pairs if new is None and not old.done]:
            return f"it leaves nothing open, yet drops the open tasks {some(dropped)}"
    if audit and after.branch != before.branch:
        return "the audit changed the branch name"
    if not (run.ownership.is_prd or run.options.scope):
        unnamed = [path for path in specs.paths(run.project) if path not in after.text]
        if unnamed:
            return f"{name} does not name, in a task or as already met, {some(unnamed, 20)}"
    return ""


def keep_open_work(run: Run, before: TaskList) -> None:
    """Only verified work finishes a task, and only a person unblocks one."""
    after, name = run.read_tasks(), run.ownership.task_file
    if before.text.strip() and before.text != after.text and run.workspace.is_ignored(name):
        copy = run.kept_folder / name  # Git does not have the version that was replaced.
        write_atomic(copy, before.text)
        run.notice(f"The earlier {name} is kept as {copy}")
    if before.branch != after.branch:
        return  # A new feature, whose stories may reuse the ids of the last.
    pairs = [
        pair for pair in zip(before.tasks, after.follow(before), strict=True) if not pair[0].done
    ]
    if dropped := [old.title for old, new in pairs if new is None]:
        run.notice(f"The planner dropped or rewrote open tasks: {some(dropped)}")
    kept = [(old, after.tasks.index(new)) for old, new in pairs if new and _differ(old, new)]
    for old, index in kept:
        if after.tasks[index].done:
            write_atomic(run.project.task_file, after.with_reopened(after.tasks[index]))
            after = run.read_tasks()
        if old.blocked is not None and after.tasks[index].blocked is None:
            write_atomic(run.project.task_file, after.with_blocked(after.tasks[index], old.blocked))
            after = run.read_tasks()
    if kept:
        titles = some([old.title for old, _ in kept])
        run.notice(f"The planner ticked or unblocked these tasks, which was undone: {titles}")


def _differ(old: Task, new: Task) -> bool:
    return new.done or (old.blocked is not None and new.blocked is None)
