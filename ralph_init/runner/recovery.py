"""Settles a flight that an earlier run left, so that none of it passes for a person's edit.

A person may have worked here since. What was left when the run ended tells the two apart.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import disturbance, parking
from .belongings import Belongings, stamp_of
from .disturbance import Disturbed
from .errors import Refusal
from .files import decode, read_bytes, write_atomic
from .flight import Flight
from .formats import tasks
from .project import Project
from .repo.git import Git
from .run import Run

_DIFF = ("diff", "--name-only", "--no-renames", "-z", "--relative")


class Left(NamedTuple):
    stamps: dict[str, str]  # Each path that differed from the base, with its size and time.
    task_files: list[str]  # The task file's text, then that of any new stash.
    belongings: list[str]  # The person's untracked files that were gone or changed.


def note_what_is_left(project: Project, run: str) -> None:
    """Called as the runner ends or dies."""
    flight = Flight.find(project)
    if flight and flight.run == run and flight.noted("left") is None:
        flight.note("left", _look(project, flight)._asdict())
        # Files announced to the checks would slip into a person's `git commit -a`.
        git = Git(project.root)
        if announced := git.raw(*_DIFF, "--diff-filter=A"):
            git.ask("update-index", "--force-remove", "-z", "--stdin", stdin=announced)


def recover(run: Run, flight: Flight) -> None:
    run.flight, run.project.task_file = flight, run.project.root / flight.task_file
    _remove_stale_locks(run, flight)
    if parking.finish_landing(run, flight):
        return
    status, old_base = run.workspace.status(untracked=False), flight.base
    _require_its_branch(run, flight, status.branch)
    run.notice("The last run was cut short. Setting its unverified work aside.")
    noted = flight.noted("left")
    left = Left(**noted) if noted else _look(run.project, flight, until=_boot_after(flight))
    try:
        disturbance.rewind_agent(run, flight, status)
    except Disturbed as disturbed:
        run.notice(disturbed.cause)
        flight.base, flight.branch = status.head, status.branch
    run.head, run.branch = flight.base, flight.branch

    by_agent, by_person = _committed_paths(run.workspace.their_git, old_base)
    is_mixed = _spare_the_persons_files(run, flight, left)
    _spare_the_persons_tasks(run, flight, left, committed=run.ownership.task_file in by_person)
    parking.park(run, flight, settled=True, resume=not is_mixed)

    # `git commit -a` may have swept the attempt's edits into a person's commit, unchanged.
    swept = {p for p in by_person if left.stamps.get(p) == str(stamp_of(run.project.root / p))}
    unwanted = (by_agent - by_person | swept) - flight.edited_since
    guarded = {
        path: letter
        for path, letter in run.workspace.changes(old_base, flight.base).items()
        if path in unwanted and run.ownership.is_guarded(path)
    }
    if guarded:
        run.set_aside("guarded", "Undid committed edits to guarded files", flight.base, guarded)
        run.workspace.restore(old_base, guarded)
    run.workspace.reset(flight.base)
    parking.close(run, flight, run.workspace.stage(guarded))


def _look(project: Project, flight: Flight, until: float = 0) -> Left:
    git, root = Git(project.root, {"GIT_OPTIONAL_LOCKS": "0"}), project.root
    names = git(*_DIFF, flight.base, "--") + git("ls-files", "-zo", "--exclude-standard")
    stamps = {name: stamp_of(root / name) for name in filter(None, names.split("\0"))}
    by_agent, by_person = _committed_paths(git, flight.base)
    uncommitted = git(*_DIFF, "HEAD", "--").split("\0")
    for name in by_person - by_agent - set(uncommitted):
        stamps.pop(name, None)
    if until:
        stamps = {name: at for name, at in stamps.items() if not at or at[1] < until * 1e9}
    gone, overwritten = Belongings(project).differing()
    left = Left(
        {name: str(stamp) for name, stamp in stamps.items()},
        [_text(root / flight.task_file)],
        gone + overwritten,
    )
    # Popping a stash does not make its edits a person's.
    for stash in disturbance.new_stashes(disturbance.stashes(git), flight):
        left.stamps.update(dict.fromkeys(git(*_DIFF, flight.base, stash, "--").split("\0"), ""))
        left.task_files.append(git.ask("cat-file", "blob", f"{stash}:./{flight.task_file}") or "")
    return left


def _remove_stale_locks(run: Run, flight: Flight) -> None:
    """A git command that was killed with the agent may have left one."""
    project, git = run.project, run.workspace.their_git
    branch = project.root / git("rev-parse", "--git-path", f"refs/heads/{flight.branch}.lock")
    locks = {path: stamp_of(path) for path in (*project.git_dir.glob("*.lock"), branch)}
    if not any(locks.values()) or sys.platform != "linux":
        return
    time.sleep(1)  # An editor holds one only for a moment. `git commit` may for minutes.
    assert project.top
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_git = (process / "comm").read_bytes().startswith(b"git")
            if is_git and (process / "cwd").readlink().is_relative_to(project.top):
                return
    for path, stamp in locks.items():
        if stamp and stamp == stamp_of(path):
            path.unlink()


def _text(path: Path) -> str:
    return read_bytes(path).decode(errors="replace") if path.is_file() else ""


def _boot_after(flight: Flight) -> float:
    """A power cut leaves no note, but whatever was written since the boot is a person's."""
    if sys.platform != "linux":
        return 0
    boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return boot if boot > flight.folder.stat().st_mtime else 0


def _require_its_branch(run: Run, flight: Flight, branch: str) -> None:
    """Unverified commits, on either branch, can be dealt with only from where the attempt began."""
    git = run.workspace.their_git
    tip = git.ask("rev-parse", "--verify", "-q", f"refs/heads/{flight.branch}")
    if branch == flight.branch or (not tip and branch != "(detached)"):
        return
    agents = disturbance.agent_commits(disturbance.moves_since(git, flight.base)) - {flight.base}
    if agents or tip != flight.base or branch == "(detached)":
        raise Refusal(
            f"the last run left unverified work, which began on {flight.branch}. "
            f"Run `git switch {flight.branch}`, then the loop."
        )


def _committed_paths(git: Git, base: str) -> tuple[set[str], set[str]]:
    """What the agent's commits since `base` touch, and what other people's do."""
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


def _spare_the_persons_files(run: Run, flight: Flight, left: Left) -> bool:
    """Returns whether a file holds both their work and the attempt's, which must not resume."""
    project, ownership = run.project, run.ownership
    run.workspace.reset(flight.base)
    status, touched = run.workspace.status(), {*left.stamps, ownership.task_file}
    if parked := run.attempts[flight.key].parked:  # `resume` may have outlived the runner.
        touched |= run.workspace.changes(f"{parked}^", parked).keys()
    flight.theirs |= set(status.untracked) - touched
    flight.edited_since = status.changed.keys() - touched
    run.belongings.narrow_to(left.belongings)
    if ownership.progress_file not in touched and project.progress_file.is_file():
        write_atomic(flight.copy_of(project.progress_file), read_bytes(project.progress_file))
    return any(
        str(stamp_of(project.root / path)) != left.stamps[path]
        for path in left.stamps.keys() & {*status.changed, *status.untracked}
        if not (flight.is_theirs(path) or ownership.is_input(path, tracked=True))
    )


def _spare_the_persons_tasks(run: Run, flight: Flight, left: Left, *, committed: bool) -> None:
    """A task file that a person has changed stands, less the attempt's ticks."""
    name, copy = run.ownership.task_file, flight.copy_of(run.project.task_file)
    if not committed and left.task_files[0] == _text(run.project.task_file):
        return
    with suppress(Refusal):  # One that cannot be read goes back to what it was.
        before, current = tasks.parse(decode(read_bytes(copy), name), name), run.read_tasks()
        for text in left.task_files:
            for index, ticked in enumerate(tasks.parse(text, name).follow(before)):
                if before.tasks[index].done or (ticked and not ticked.done):
                    continue
                now = current.follow(before)[index]
                if not (ticked or now or committed):
                    return  # The attempt dropped it, so theirs goes on a ref with the attempt's.
                if ticked and now and now.done:
                    current = tasks.parse(current.with_reopened(now), name)
        write_atomic(copy, current.text)
