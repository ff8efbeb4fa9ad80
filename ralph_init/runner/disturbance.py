"""Tells the agent's use of git from a person's, and notices when the repository has moved."""

import shutil
from contextlib import suppress

from .flight import Flight
from .repo.git import Git, open_operation
from .run import Run
from .text import one_line, some
from .workspace import Status

AGENT_MARK = "ralph-agent"  # As GIT_REFLOG_ACTION, it labels each move of HEAD by the agent.


class Disturbed(Exception):
    def __init__(self, cause: str, next_command: str = "") -> None:
        self.cause, self.next_command = cause, next_command


def stashes(git: Git) -> list[str]:
    return git("stash", "list", "--format=%H %gs").splitlines()


def new_stashes(now: list[str], flight: Flight) -> list[str]:
    """Stashes are shared with other worktrees, whose branches are no concern of ours."""
    ours = (one for one in now if one not in flight.stashes and f"n {flight.branch}:" in one)
    return [stash.partition(" ")[0] for stash in ours]


def moves_since(git: Git, base: str) -> list[tuple[str, bool]]:
    """Where HEAD has been since `base`, newest first, and whether the agent put it there."""
    moves = []
    log = git.ask("log", "-g", "-n", "1000", "--format=%H %gs", "HEAD", "--")
    for line in log.split("\n") if log else ():
        commit, _, action = line.partition(" ")
        if commit == base and not action.startswith(AGENT_MARK):
            break
        moves.append((commit, action.startswith(AGENT_MARK)))
    return moves


def agent_commits(moves: list[tuple[str, bool]]) -> set[str]:
    """The move that first reached a commit made it."""
    return {commit for commit, ours in dict(moves).items() if ours}


def rewind_agent(run: Run, flight: Flight, status: Status) -> bool:
    """Turns the agent's commits back into uncommitted work. False if it made none.

    Raises Disturbed, having changed nothing, if anyone else moved HEAD.
    """
    moves = moves_since(run.workspace.their_git, flight.base)
    if operation := open_operation(run.project.git_dir):
        raise Disturbed(f"A {operation} was left open. Finish or abort it.", "git status")
    if status.branch != flight.branch:
        cause = f"The branch changed from {flight.branch} to {status.branch}."
        raise Disturbed(cause + _unverified(run, flight, moves), f"git switch {flight.branch}")
    only_agent = moves and agent_commits(moves) == dict(moves).keys()
    if (moves or status.head != flight.base) and not only_agent:
        cause = f"Someone else committed to {flight.branch}, or moved it. No commit was rewritten."
        raise Disturbed(cause + _unverified(run, flight, moves))
    if moves and flight.outside:
        _protect_outside(run, flight)
    if status.head == flight.base:
        return False
    run.workspace.move_branch(flight.branch, status.head, flight.base, "verify the agent's work")
    with suppress(FileNotFoundError):  # It may have committed what a person had staged outside.
        shutil.copy2(flight.folder / "index", run.project.git_dir / "index")
    return True


def check_stashes(run: Run, flight: Flight) -> None:
    git = run.workspace.their_git
    now = stashes(git)
    for stash in reversed([stash for stash in flight.stashes if stash not in now]):
        commit, _, message = stash.partition(" ")
        if git.ask("stash", "store", "-m", message, commit) is not None:
            run.notice(f"A stash was dropped during the attempt, and is back: {message}")
    if new_stashes(now, flight):
        raise Disturbed("Work was stashed during the attempt.", "git stash list")


def _unverified(run: Run, flight: Flight, moves: list[tuple[str, bool]]) -> str:
    """Names the agent's commits that stay, and saves a person's that HEAD has left behind."""
    git = run.workspace.their_git
    landed = git("log", "--format=%H %s", f"{flight.base}..HEAD", "--").splitlines()
    subjects = dict(line.partition(" ")[::2] for line in landed)
    agents = agent_commits(moves)
    for commit in dict(moves).keys() - agents - subjects.keys() - {flight.base}:
        if not git("for-each-ref", "--count=1", f"--contains={commit}"):
            paths = run.workspace.changes(flight.base, commit)
            run.set_aside("saved", "A commit is no longer on the branch", commit, paths)
    unverified = [f"{c[:7]} ({one_line(s, 50)})" for c, s in subjects.items() if c in agents]
    return f" The agent's commits {some(unverified)} are not verified." if unverified else ""


def _protect_outside(run: Run, flight: Flight) -> None:
    """`git reset --hard` in a subfolder also wipes a person's edits elsewhere."""
    assert run.project.top
    git = Git(run.project.top)
    edited = set(git("diff", "-z", "--name-only", flight.base, flight.outside).split("\0"))
    differing = git("diff", "-z", "--name-only", flight.outside, "--").split("\0")
    lost = [p for p in differing if p and p in edited and not p.startswith(run.workspace.prefix)]
    if lost:
        up = "../" * run.workspace.prefix.count("/")
        why = "Your uncommitted edits outside the project changed, so a copy is kept"
        run.set_aside("saved", why, flight.outside, [up + path for path in lost])
        flight.outside = ""
