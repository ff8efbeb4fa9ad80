"""Moves unaccepted work out of the working tree and back, and cleans up after a crash."""

from contextlib import suppress

from . import commits, disturbance, logbook, tasks, work
from .disturbance import Disturbed
from .errors import Refusal
from .files import decode, read_bytes, write_atomic
from .flight import Flight
from .git import GitError
from .run import Run
from .tasks import TaskList


def park(run: Run, flight: Flight, *, settled: bool = False, resume: bool = True) -> str:
    """Returns the working tree to the base, bar the progress log. Returns the ref, if any."""
    found = work.collect(run, flight, settled=settled)
    work.restore_task_file(run, flight)
    why = "Parked unaccepted work" if flight.task else "Undid the planner's edits"
    ref, changes = run.save("parked" if flight.task else "saved", why, flight.base, found.changes)
    # After a crash in the middle of parking, the first ref is the whole one.
    if ref and resume and flight.task and not flight.noted("parked"):
        run.attempts[flight.task] = run.attempts[flight.task]._replace(parked=ref)
        flight.note("parked", ref)
    run.workspace.restore(flight.base, changes)
    return ref


def shelve(run: Run, flight: Flight) -> None:
    """Settle a flight that an early exit has cut short."""
    park(run, flight)
    _close(run, flight, flight.base)


def resume(run: Run, flight: Flight) -> None:
    tried = run.attempts[flight.task]
    if not tried.parked:
        return
    git = run.workspace.their_git
    try:
        patch = git.raw("diff-tree", "-r", "-p", "--binary", f"{tried.parked}^", tried.parked)
        git("apply", "--whitespace=nowarn", stdin=patch)  # All of it, or nothing.
    except GitError:
        hint = f"Earlier work on this task no longer applies. `git show {tried.parked}` shows it."
        run.notice(hint)
    else:
        hint = "Unfinished work on this task is in the working tree: see `git status`."
        run.history.add("resumed", task=flight.task, ref=tried.parked)
        run.asides = [aside for aside in run.asides if aside["ref"] != tried.parked]
    failure = tried.failure if hint in tried.failure else f"{tried.failure}\n\n{hint}".strip()
    run.attempts[flight.task] = tried._replace(parked="", failure=failure)


def save_as_it_stands(run: Run, flight: Flight) -> None:
    """When the repository has moved, nothing is reset and the flight stays on record."""
    run.workspace.reset(flight.base)
    paths = work.changed_paths(run, flight, run.workspace.status())
    run.save("saved", "Saved a copy of the working tree", flight.base, paths)


def recover(run: Run, flight: Flight) -> None:
    """Settle a flight that an earlier run left, so that none of it passes for a person's edit."""
    git = run.workspace.their_git
    run.flight, run.project.task_file = flight, run.project.root / flight.task_file
    landing = flight.noted("landing")
    if landing and git.ask("merge-base", "--is-ancestor", landing, "HEAD") is not None:
        run.workspace.sync_their_index()
        flight.end()
        return

    run.notice("The last run was cut short. Setting its unverified work aside.")
    status, old_base = run.workspace.status(untracked=False), flight.base
    try:
        disturbance.rewind_agent(run, flight, status)
    except Disturbed:
        flight.base, flight.branch = status.head, status.branch
    run.head, run.branch = flight.base, flight.branch
    by_agent, by_person = _committed_paths(run, old_base)
    _spare_the_person(run, flight, by_agent, by_person)
    park(run, flight, settled=True)

    committed = run.workspace.changes(old_base, flight.base)
    guarded = {
        path: letter
        for path, letter in committed.items()
        if path in by_agent - by_person
        and run.ownership.is_guarded(path)
        and path not in flight.edited_since
    }
    if guarded:
        run.set_aside("guarded", "Undid committed edits to guarded files", flight.base, guarded)
        run.workspace.restore(old_base, guarded)
    run.workspace.reset(flight.base)
    _close(run, flight, run.workspace.stage(guarded))


def _close(run: Run, flight: Flight, tree: str) -> None:
    text = commits.message("Record an unfinished attempt", "record", task=flight.task)
    run.memory.learn(logbook.close_attempt(run, flight, ""), task=flight.task)
    commits.land(run, flight, tree, text)


def _committed_paths(run: Run, base: str) -> tuple[set[str], set[str]]:
    """What the agent's commits since `base` touch, and what other people's do."""
    git = run.workspace.their_git
    agents = disturbance.agent_commits(disturbance.moves_since(git, base))
    log = git("log", "-z", "--format=/%H", "--name-only", "--no-renames", "--relative", f"{base}..")
    by_agent, by_person = set[str](), set[str]()
    paths = by_person
    for field in log.split("\0"):
        if field.startswith("/"):
            paths = by_agent if field[1:] in agents else by_person
        else:
            paths.add(field.removeprefix("\n"))
    return by_agent, by_person


def _spare_the_person(run: Run, flight: Flight, by_agent: set[str], by_person: set[str]) -> None:
    """What a person has changed since the run ended is not part of the attempt."""
    project, name = run.project, flight.task_file
    current = read_bytes(project.task_file)
    left = flight.noted("left")
    if left:
        run.workspace.reset(flight.base)
        status, touched = run.workspace.status(), {*left["paths"], *by_agent}
        if parked := run.attempts[flight.task].parked:  # `resume` may have outlived the runner.
            touched |= run.workspace.changes(f"{parked}^", parked).keys()
        flight.theirs |= set(status.untracked) - touched - {name}
        flight.edited_since = status.changed.keys() - touched - {name}
        if run.ownership.progress_file not in touched and project.progress_file.exists():
            write_atomic(flight.copy_of(project.progress_file), read_bytes(project.progress_file))
    left_text = left["tasks"] if left else current.decode(errors="replace")
    if name in by_person or left_text != current.decode(errors="replace"):
        # Their version stands, less the attempt's ticks. If it is broken, the attempt's base does.
        with suppress(Refusal):
            before = tasks.parse(decode(read_bytes(flight.copy_of(project.task_file)), name), name)
            text = _reopen(flight, before, tasks.parse(left_text, name), run.read_tasks())
            write_atomic(flight.copy_of(project.task_file), text)


def _reopen(flight: Flight, before: TaskList, left: TaskList, current: TaskList) -> str:
    for index, (task, ticked) in enumerate(zip(before.tasks, left.follow(before), strict=True)):
        if not task.done and (task.title == flight.task or (ticked and ticked.done)):
            now = current.follow(before)[index]
            if now and now.done:
                current = tasks.parse(current.with_reopened(now), flight.task_file)
    return current.text
