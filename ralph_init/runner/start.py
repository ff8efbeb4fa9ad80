"""The start rules: what must hold before the first agent runs."""

import os
from pathlib import Path

from . import agents, branches, commits, logbook, planning, recovery, steering
from .errors import Refusal
from .files import read_text, refuse_conflict_markers
from .flight import Flight
from .formats import progress, specs
from .judge import checks
from .project import PROMPTS, Project
from .records import console
from .records.history import History
from .repo import archive, kinds
from .repo.git import open_operation
from .run import Options, Run
from .system import lock, sandbox, watchdog
from .text import count, some
from .workspace import Status


def take_over(project: Project, history: History) -> Run:
    """Become the only loop, and settle what an earlier one left before ralph.toml is read."""
    descriptor = lock.acquire(project)
    steering.forget_stop(project)
    watchdog.start(
        project.state_dir, descriptor, lambda: recovery.note_what_is_left(project, history.run)
    )
    run = Run(project, Options(), history)
    run.workspace.their_git.require_identity()
    if not run.workspace.their_git.ask("rev-parse", "--verify", "-q", "HEAD"):
        raise Refusal("the repository has no commit yet. Run `git add -A && git commit -m Start`.")
    if operation := open_operation(project.git_dir):
        raise Refusal(f"a {operation} is open. Finish it, or run `git {operation} --abort`.")
    if flight := Flight.find(project):
        run.workspace.open()
        recovery.recover(run, flight)
    run.memory.release()
    return run


def open_run(root: Path, options: Options, history: History) -> Run:
    project = Project(root)
    project.config = project.config._replace(**dict(options.overrides))
    return Run(project, options, history)


def check_inputs(run: Run) -> None:
    """Refusals that a dry run shares."""
    root, options = run.project.root, run.options
    for name in (*PROMPTS.values(), "AGENTS.md", run.ownership.task_file):
        refuse_conflict_markers(read_text(root / name), name)
    for mode in ("build", "review") if options.mode == "build" else ():
        if not (root / PROMPTS[mode]).is_file():
            raise Refusal(f"{PROMPTS[mode]} is missing. Bring it back with `git checkout`.")
    task_list = run.read_tasks()
    run.memory.knowledge()  # A damaged file is refused before anything is changed.
    if (options.mode == "plan" or not task_list.tasks) and not planning.can_plan(run):
        raise Refusal(planning.how_to_write_one(run))
    if options.spec:
        if options.spec not in (known := specs.paths(run.project)):
            raise Refusal(
                f"there is no {options.spec}. The specs are: {some(known, 20) or 'none'}."
            )
        if not any(options.spec in task.specs for task in task_list.tasks):
            raise Refusal(f"no task names {options.spec}. Run `./loop.sh plan` first.")


def prepare(run: Run) -> Run:
    """Returns the run to go on with: checking out a branch may bring another ralph.toml."""
    check_inputs(run)
    status = _refuse_other_changes(run)
    roles = [run.role(mode) for mode in ("plan", "build", "review")]
    roles = roles[:1] if run.options.mode == "plan" else roles
    billing = [notice for role in set(roles) for notice in agents.preflight(run.project, role)]
    sandbox.require(run.project, roles)
    if branches.enter(run, status.branch):
        asides, run = run.asides, open_run(run.project.root, run.options, run.history)
        run.asides = asides
        return prepare(run)
    if status.branch == "(detached)":
        raise Refusal("HEAD is on no branch. Run `git switch -c NAME`.")
    run.head, run.branch = status.head, status.branch
    run.workspace.open()
    if run.workspace.signs:  # Ask for the passphrase now, while someone is there to give it.
        run.workspace.make_commit(run.workspace.tree_of(run.head), run.head, "Test", sign=True)

    role, counts = run.role(run.options.mode), run.read_tasks().counts()
    agent = "a custom agent" if role.agent == "custom" else role.agent
    agent += f" ({role.model})" if role.model else ""
    title = f"Ralph: {run.options.mode} on {run.branch} with {agent}"
    console.say(
        f"{title} · {count(counts['open'], 'open task')} · limits: {run.limits}", console.BOLD
    )
    for notice in dict.fromkeys(billing):
        console.warn(notice)
    _commit_inputs(run, _first_checks(run, status) if run.options.mode == "build" else [])
    run.history.add(
        "run_started",
        mode=run.options.mode,
        spec=run.options.spec,
        branch=run.branch,
        agent=role.agent,
        pid=os.getpid(),
        tasks=counts,
    )
    return run


def follow_new_plan(run: Run) -> None:
    """A prd.json that was written in this run names its branch only now."""
    run.memory.release()
    if branches.enter(run, run.branch):
        status = run.workspace.status(untracked=False)
        run.head, run.branch = status.head, status.branch
    _commit_inputs(run, [])


def _refuse_other_changes(run: Run) -> Status:
    status = run.workspace.status(git=run.workspace.their_git)
    if others := [p for p in status.changed if not run.ownership.is_input(p, tracked=True)]:
        raise Refusal(
            f"you have uncommitted changes in {some(others)}. Commit or stash them, so that "
            "they are not taken for the agent's."
        )
    return status


def _first_checks(run: Run, before: Status) -> list[str]:
    """Undoes what they change. Returns the files that they made which belong in git."""
    try:
        _require_green(run)
    finally:
        run.workspace.reset(run.head)
        status = run.workspace.status()
        changed = [
            path
            for path in status.changed.keys() - set(status.in_submodules)
            if not run.ownership.is_input(path, tracked=True)
        ]
        run.undo("saved", "Undid changes made while the checks first ran", run.head, changed)
    made = set(status.untracked) - set(before.untracked)
    return [
        path for path in made if kinds.is_output_to_keep(path) and not kinds.installed_root(path)
    ]


def _require_green(run: Run) -> None:
    has_tests = checks.has_tests(run.workspace.their_git, run.head)
    results = checks.run_checks(run, rerun=has_tests)
    run.tallies = {result.command: result.tally for result in results}
    failed = checks.first_failure(results)
    run.green = failed is None
    if failed and not run.options.allow_red:
        if has_tests:
            raise Refusal(
                f"`{failed.command}` fails before the loop has done anything. Repair it, or pass "
                "--allow-red to have the first task do so."
            )
        console.say("  The project has no tests yet, so the first task must make this pass.")


def _commit_inputs(run: Run, made: list[str]) -> None:
    workspace, ownership = run.workspace, run.ownership
    if not run.options.spec:
        logbook.fold_side_logs(run)
        if folder := archive.rotate(run.project, run.read_tasks()):
            console.good(f"archived the previous run in {run.project.relative(folder)}")
    run.memory.catch_up(progress.load(run.project))
    run.memory.save()
    workspace.reset(run.head)
    status = workspace.status()
    inputs = [path for path in status.changed if ownership.is_input(path, tracked=True)]
    inputs += made
    for draft in (path for path in status.untracked if path.endswith(".ralph-tmp")):
        (run.project.root / draft).unlink(missing_ok=True)  # A write that a kill cut short.
    staged = workspace.status(untracked=False, git=workspace.their_git).changed
    inputs += [p for p in status.untracked if ownership.is_input(p, tracked=p in staged)]
    if commit := commits.record(run, inputs, "Record the loop's inputs"):
        console.good(f"committed {commit[:7]} with {some(inputs)}")
    if run.options.spec:
        branches.separate_tasks(run)
    run.memory.hold()
