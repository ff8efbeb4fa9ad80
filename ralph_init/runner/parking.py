"""Moves unaccepted work out of the working tree and back."""

from . import commits, logbook, work
from .flight import Flight
from .repo.git import GitError
from .run import Run


def park(run: Run, flight: Flight, *, settled: bool = False, resume: bool = True) -> str:
    """Returns the working tree to the base, bar the progress log. Returns the ref, if any."""
    found = work.collect(run, flight, settled=settled)
    work.restore_task_file(run, flight)
    why = "Parked unaccepted work" if flight.task else "Undid the planner's edits"
    ref, changes = run.save("parked" if flight.task else "saved", why, flight.base, found.changes)
    # After a crash in the middle of parking, the first ref is the whole one.
    if flight.task and not flight.noted("parked"):
        left = [(path, work.last_written(run, path)) for path in found.left_out[:100]]
        tried = run.attempts[flight.key]._replace(left_out=left)
        if ref:
            tried = tried._replace(parked=ref) if resume else tried.told(mention(ref))
        run.attempts[flight.key] = tried
        flight.note("parked", ref)
    run.workspace.restore(flight.base, changes)
    return ref


def shelve(run: Run, flight: Flight) -> None:
    """Settle a flight that an early exit has cut short."""
    if not finish_landing(run, flight):
        park(run, flight)
        close(run, flight, flight.base)


def resume(run: Run, flight: Flight) -> None:
    tried = run.attempts[flight.key]
    if not tried.parked:
        return
    git = run.workspace.their_git
    try:
        patch = git.raw("diff-tree", "-r", "-p", "--binary", f"{tried.parked}^", tried.parked)
        git("apply", "--whitespace=nowarn", stdin=patch)  # All of it, or nothing.
    except GitError:
        hint = mention(tried.parked)
        run.notice(f"{hint} It no longer applies.")
    else:
        hint = "Unfinished work on this task is in the working tree: see `git status`."
        run.history.add("resumed", task=flight.task, ref=tried.parked)
        run.asides = [aside for aside in run.asides if aside["ref"] != tried.parked]
    run.attempts[flight.key] = tried.told(hint)._replace(parked="")


def save_as_it_stands(run: Run, flight: Flight) -> None:
    """When the repository has moved, nothing is reset and the flight stays on record."""
    run.workspace.reset(flight.base)
    paths = work.changed_paths(run, flight, run.workspace.status())
    run.save("saved", "Saved a copy of the working tree", flight.base, paths)


def finish_landing(run: Run, flight: Flight) -> bool:
    """Whether the flight's commit is on the branch already, so that only tidying was left."""
    landing, git = flight.noted("landing"), run.workspace.their_git
    if not landing or git.ask("merge-base", "--is-ancestor", landing, "HEAD") is None:
        return False
    commits.end_flight(run, flight)
    return True


def close(run: Run, flight: Flight, tree: str) -> None:
    text = commits.message("Record an unfinished attempt", "record", task=flight.task)
    run.memory.learn(logbook.close_attempt(run, flight, ""), task=flight.task)
    commits.land(run, flight, tree, text)


def mention(ref: str) -> str:
    return f"Earlier work on this task was set aside. `git show {ref}` shows it."
