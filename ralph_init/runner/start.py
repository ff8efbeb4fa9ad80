"""The start rules: what must hold before the first agent runs."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from . import changed_specs, features, plan, steering
from .agenda import Agenda
from .arguments import Options
from .config import FILE, MOST_JOBS
from .errors import Refusal
from .files import read_text, refuse_conflict_markers
from .formats import progress, proofs, tasks, toolkits
from .formats.tasks import TaskList
from .formats.tasks.schedule import Schedule
from .judge import checks
from .landing import Landing
from .limits import Limits
from .memory import editing
from .parking import Parking, unlock
from .project import PROMPTS, Project
from .records import console
from .records.attempts import Attempts
from .records.history import History
from .records.journal import Journal
from .records.state import refuse_older_attempt
from .repo import archive, delivery, inputs, ledger, prd_branch, provisioning
from .repo.branch import Branch
from .repo.git import open_operation
from .repo.repository import Repository, Status
from .repo.versions import Version
from .repo.workspace import Workspace
from .system import lock, watchdog
from .system.commands import first_failure
from .text import count, some


@contextmanager
def taking_over(repository: Repository, journal: Journal) -> Iterator[Parking]:
    """Become the only loop, and settle what an earlier one has left."""
    project, running = repository.project, repository.project.state_dir / "running"
    descriptor = lock.acquire(project)
    steering.forget_stop(project)
    watchdog.start(project.state_dir, descriptor, lambda: _rescue(project, journal.history))
    repository.require_usable()
    refuse_older_attempt(project)
    if running.exists():
        delivery.remove_stale_locks(repository)
        for workspace in Workspace.every(repository):
            unlock(workspace)
    running.touch()
    parking = Parking(repository, Attempts(project), journal)
    if parking.rescue():
        journal.notice("The last run was cut short. Its work comes back with its task.")
    for branch in Branch.stored(repository):
        branch.recover()
    try:
        yield parking
    finally:
        running.unlink()


def _rescue(project: Project, history: History) -> None:
    """The watchdog parks a crashed run's work, so that its workspace is safe to delete."""
    Parking(Repository(project), Attempts(project), Journal(project, history)).rescue()


def check_inputs(project: Project, options: Options) -> None:
    """Refusals that a dry run shares."""
    for name in (*PROMPTS.values(), "AGENTS.md"):
        refuse_conflict_markers(read_text(project.root / name), name)
    modes = ("build", "review", "audit") if project.config.audit else ("build", "review")
    for mode in modes if options.mode == "build" else ():
        if not (project.root / PROMPTS[mode]).is_file():
            raise Refusal(f"{PROMPTS[mode]} is missing. Bring it back with `ralph-init update`.")
    task_list = tasks.load(project)
    if (moved := project.moved_task_file()) and not (
        task_list.is_finished and moved == toolkits.put_away(task_list.name)
    ):
        others = features.waiting(project) or ["PATH"]
        raise Refusal(
            f"{task_list.name} has been put away, as {moved}. "
            f"Choose the next task file: ralph-init update --task-file {shlex.quote(others[0])}"
        )
    if (options.mode == "plan" or not task_list.tasks) and not project.can_plan:
        raise Refusal(plan.how_to_write_one(task_list))
    if project.config.audit:
        proofs.load_all(project, task_list)  # A damaged file is refused before anything is changed.
    if options.spec and not any(options.spec in task.specs for task in task_list.tasks):
        raise Refusal(f"no task names {options.spec}. Run `./loop.sh plan` first.")


def enter_named_branch(repository: Repository, options: Options) -> bool:
    """Checks out the branch that prd.json names. Returns whether HEAD had to move."""
    if operation := open_operation(repository.project.git_dir):
        raise Refusal(f"a {operation} is open. Finish it, or run `git {operation} --abort`.")
    named, current = (
        tasks.load(repository.project).branch,
        repository.git("branch", "--show-current"),
    )
    if named and named != current and not options.spec:  # Each spec may have its own branch.
        prd_branch.enter(repository, named, current)
        return True
    if not current:
        raise Refusal("HEAD is on no branch. Run `git switch -c NAME`.")
    return False


def open_branch(repository: Repository, status: Status, journal: Journal) -> Branch:
    """The run's branch, with any work that an earlier run could not deliver."""
    found = None
    for branch in Branch.stored(repository):
        if branch.name == status.branch:
            found = branch
            continue
        if branch.undelivered and (repository.unversioned or branch.deliver()):
            way = f"A run on {branch.name} delivers it."
            if not repository.resolve(f"refs/heads/{branch.name}"):
                way = f"Its branch is gone. To take it: git merge {branch.ref}"
            journal.notice(f"Verified work waits on {branch.ref}. {way}")
        branch.close()
    if found and found.undelivered:
        return found
    return Branch(repository, status.branch, [Version.in_checkout(repository, status.head)])


def begin(
    landing: Landing, workspace: Workspace, status: Status, options: Options, limits: Limits
) -> None:
    """Checks the project, and only then commits the person's inputs."""
    repository, branch, journal = landing.repository, landing.branch, landing.journal
    project, role = repository.project, options.role(repository.project.config, options.mode)
    if inputs.ticks_uncommitted_work(repository, status):
        raise Refusal(
            f"{repository.ownership.task_file} ticks work that a `git reset` or `git merge "
            "--squash` has left uncommitted. Commit that work, or put it away with `git stash -u`."
        )
    landing.memory.at(project, ledger.in_checkout(repository, repository.ownership.ledger))
    agent = "a custom agent" if role.agent == "custom" else role.agent
    agent += f" ({role.model})" if role.model else ""
    task_list = branch.tip.ledger.tasks if branch.undelivered else tasks.load(project)
    tasks_open = count(task_list.counts()["open"], "open task")
    title = f"Ralph: {options.mode} on {branch.name} with {agent}"
    console.say(f"{title} · {tasks_open} · limits: {limits}", console.BOLD)
    console.say(f"  Agents work in {workspace.clone.folder}", console.DIM)
    edited = inputs.edited(repository, status)
    tell_of_their_work(journal, status, edited)
    for check in project.config.checks:
        if f"{repository.top}/" in f"{check} ".replace(" ", "/"):
            journal.notice(
                f"The check `{check}` names your checkout, where the agent's work is not."
            )

    if branch.undelivered:
        branch.versions[-1] = branch.tip._replace(tallies=None if options.allow_red else {})
        inputs.commit(repository, status, edited)
        first = landing.catch_up(workspace)
    else:
        first = inputs.as_edited(repository, status)
    workspace.furnish(first, journal.notice)
    provisioning.provide(workspace, first)
    if options.mode == "build":
        first = _require_green(workspace, first, options, journal)
    if branch.undelivered:
        branch.keep([*branch.versions[:-1], first])
    else:
        _settle_in(landing, first, options)
    if options.mode == "build" and (hint := _gain_from_jobs(project, branch.tip, options)):
        console.say(f"  {hint}", console.DIM)
    if options.spec:  # The memory's files stay as they are, so it learns this for one run.
        landing.memory.catch_up(progress.load(project))
    journal.history.add(
        "run_started",
        mode=options.mode,
        spec=options.spec,
        branch=branch.name,
        base=status.head,
        again=options.again("build"),
        agent=role.agent,
        jobs=project.config.jobs,
        pid=os.getpid(),
        tasks=branch.tip.ledger.tasks.counts(),
    )


def _gain_from_jobs(project: Project, tip: Version, options: Options) -> str:
    schedule, jobs = Schedule(tip.ledger.tasks, options.spec), project.config.jobs
    if len(schedule.order) < 4:
        return ""
    now, most = schedule.rounds(jobs), max(4, 2 * jobs)
    gain, fewer = max((now / schedule.rounds(more), -more) for more in {jobs + 1, most - 1, most})
    hint = f"With `--jobs {-fewer}`, this plan could be built about {gain:.1f} times as fast."
    return hint if gain >= 1.3 and most <= MOST_JOBS else ""


def open_agenda(
    planned: dict[str, int] | None, project: Project, task_list: TaskList, options: Options
) -> Agenda:
    """`planned` is None if no planning is on record."""
    if planned is None:
        planned = changed_specs.first_seen(project, task_list)
    return Agenda(options.spec, planned)


def tell_of_their_work(journal: Journal, status: Status, inputs: list[str]) -> None:
    if theirs := [path for path in (*status.changed, *status.untracked) if path not in inputs]:
        text = f"Your uncommitted work stays yours, and no agent or check sees it: {some(theirs)}"
        journal.notice(text, about="uncommitted work")


def follow_named_branch(landing: Landing, workspace: Workspace, options: Options) -> None:
    """A prd.json that was written during the run names its branch only now."""
    old, repository = landing.branch, landing.repository
    named = old.tip.ledger.tasks.branch
    if options.spec or named in (None, old.name) or old.undelivered or landing.obstacle:
        return
    if repository.git("branch", "--show-current") != old.name:
        return
    with suppress(Refusal):  # The person may be half-way through editing the task file.
        if tasks.load(repository.project).branch != named or open_operation(
            repository.project.git_dir
        ):
            return
    if enter_named_branch(repository, options):
        old.close()
        status = repository.status("--branch", "-uno", paths=repository.ownership.ledger)
        landing.branch = open_branch(repository, status, landing.journal)
        workspace.branch = landing.branch.name
        if not landing.branch.undelivered:
            _settle_in(landing, old.tip, options)


def _require_green(
    workspace: Workspace, first: Version, options: Options, journal: Journal
) -> Version:
    has_tests = checks.has_tests(workspace.repository, first.commit)
    results = checks.of_version(workspace, first, rerun=has_tests)
    journal.tell_of_flaky(results)
    if (failed := first_failure(results)) and not options.allow_red:
        if has_tests and (set_up := workspace.installation.failed):
            raise provisioning.SetupFails(next(iter(set_up.values())))
        if has_tests:
            raise Refusal(
                f"`{failed.command}` fails before the loop has done anything. Repair it, or pass "
                "--allow-red to have the first task do so. If it passes in your checkout, it needs "
                f"a file that you have not committed, or a `setup` command in {FILE}."
            )
        console.say("  The project has no tests yet, so the first task must make this pass.")
    return first._replace(tallies=checks.tallies(results))


def _settle_in(landing: Landing, checked: Version, options: Options) -> None:
    """Does the housekeeping in the checkout, commits the inputs, and starts from there."""
    repository, project = landing.repository, landing.repository.project
    branch = landing.branch
    if repository.git("branch", "--show-current") != branch.name:  # The person has switched away.
        branch.keep([branch.tip._replace(tallies=checked.tallies)])
        return
    if not options.spec:
        archive.fold_side_logs(project)
        if folder := archive.rotate(project, tasks.load(project)):
            console.good(f"archived the previous run in {project.relative(folder)}")
        with editing(project) as memory:
            memory.catch_up(progress.load(project))
    status = repository.status("--branch", "-uall", paths=["."])
    edited = inputs.edited(repository, status)
    if (head := inputs.commit(repository, status, edited)) != status.head:
        console.good(f"committed {head[:7]} with {some(edited)}")
    if options.spec:
        head = inputs.separate_tasks(repository, status._replace(head=head))
    first = Version.in_checkout(repository, head)
    since = repository.changes(checked.tree, first.tree)
    is_checked = all(repository.ownership.is_input(path, tracked=True) for path in since)
    # A commit that they made during the checks is taken in like any later one.
    branch.keep([(first if is_checked else branch.tip)._replace(tallies=checked.tallies)])
