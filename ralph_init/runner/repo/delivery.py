"""Moves the run's branch forward, and the person's checkout with it if that is where they are."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..files import read_bytes
from ..text import one_line, some
from . import inputs, packing
from .git import GitError, open_operation, path_list
from .repository import Changes, Repository


def fast_forward(repository: Repository, branch: str, old: str, new: str) -> str:
    """Returns an empty string on success. Otherwise it changes nothing, and says why."""
    ref = f"refs/heads/{branch}"
    changes = repository.changes(old, new)
    # Git would bring back a file that the person has deleted.
    root = repository.project.root
    missing = [p for p, how in changes.items() if how != "A" and not os.path.lexists(root / p)]
    head, _, checked_out = (
        repository.git.ask("rev-parse", "HEAD", "--symbolic-full-name", "HEAD") or ""
    ).partition("\n")
    try:
        if checked_out != ref:
            if obstacle := _use_elsewhere(repository, branch):
                return obstacle
            repository.git("update-ref", "-m", "ralph: deliver", ref, new, old)
        elif operation := open_operation(repository.project.git_dir):
            return f"a {operation} is open on {branch}"
        elif is_committing(repository):
            return "your `git commit` is still running"
        elif head != old:
            return f"{branch} has a commit that the loop has not taken in yet"
        elif missing and (obstacle := _uncommitted(repository, changes)):
            return obstacle
        else:
            _merge(repository, branch, new)
    except GitError as error:
        if "update_ref" in str(error):  # The files have moved, but the branch has not.
            undo_half(repository, branch, old, new)
        return (checked_out == ref and _uncommitted(repository, changes)) or one_line(str(error))
    return ""


def is_committing(repository: Repository) -> bool:
    """Looks for the process, since `git commit` holds no lock while an editor or a hook runs."""
    return any(b"commit" in words for words in _git_processes(repository.top).values())


def undo_half(repository: Repository, branch: str, old: str, new: str) -> None:
    """Takes back what a delivery that was cut short has written, so that it can start again."""
    status = repository.status("--branch", "-uno", paths=["."])
    if (status.branch, status.head) != (branch, old):
        return
    root, changes = repository.project.root, repository.changes(old, new)
    ours = [path for path in changes if _content(root / path) in (b"", repository.read(new, path))]
    if ours:
        inputs.reset_index(repository, old, ours)
    for path in (path for path in ours if changes[path] == "A" and not (root / path).is_dir()):
        (root / path).unlink(missing_ok=True)
    if earlier := [repository.to_top(path) for path in ours if changes[path] != "A"]:
        repository.git("checkout-index", "-fuqz", "--stdin", stdin=path_list(earlier))


def remove_stale_locks(repository: Repository) -> None:
    """After a crash, a git command that was killed with the loop may have left one."""
    project = repository.project
    found = [*project.git_dir.glob("*.lock"), *project.common_dir.glob("refs/**/*.lock")]
    locks = {
        path: _identity(path) for path in (*found, *project.common_dir.glob("packed-refs.lock"))
    }
    if not locks or sys.platform != "linux":
        return
    running = _git_processes(repository.top)
    time.sleep(1)  # An editor's git is gone by then, but a `git commit` may hold one for minutes.
    if running.keys().isdisjoint(_git_processes(repository.top)):
        for path, identity in locks.items():
            if identity == _identity(path):
                path.unlink(missing_ok=True)


def _merge(repository: Repository, branch: str, new: str) -> None:
    """Git refuses, as a whole, if that would touch a file that holds the person's work."""
    settings = ("merge.autoStash=false", "merge.verifySignatures=false", *packing.NOT_NOW)
    git = repository.git.using(
        *settings, f"branch.{branch}.mergeOptions=", env={"GIT_REFLOG_ACTION": "ralph"}
    )
    inputs.with_index_lock(git, "merge", "-q", "--ff-only", "--no-overwrite-ignore", new)


def _uncommitted(repository: Repository, changes: Changes) -> str:
    status, root = repository.status("-uno"), repository.project.root
    in_the_way = [
        path
        for path, how in changes.items()
        if path in status.changed or (how == "A" and os.path.lexists(root / path))
    ]
    return f"you have uncommitted work in {some(in_the_way, 20)}" if in_the_way else ""


def _use_elsewhere(repository: Repository, branch: str) -> str:
    """Why a branch that is not checked out here cannot be moved, if it cannot.

    A rebase counts, since `git rebase --abort` would drop what is delivered meanwhile.
    """
    common, ref = repository.project.common_dir, f"refs/heads/{branch}"
    for git_dir in (common, *common.glob("worktrees/*")):
        for name in ("rebase-merge/head-name", "rebase-apply/head-name"):
            if read_bytes(git_dir / name).strip() == os.fsencode(ref):
                return f"a rebase of {branch} is open"
    for worktree in repository.git("worktree", "list", "--porcelain").split("\n\n"):
        first, *facts = worktree.split("\n")
        if f"branch {ref}" in facts:
            return f"{branch} is checked out in {first.removeprefix('worktree ')}"
    return "" if repository.resolve(ref) else f"the branch {branch} is gone"


def _content(path: Path) -> bytes:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    return path.read_bytes() if path.is_file() else b""


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return path.stat().st_ino, path.stat().st_mtime_ns
    return None


def _git_processes(top: Path) -> dict[str, list[bytes]]:
    """The arguments of each git process in the checkout, by its id. Empty except on Linux."""
    found = {}
    for process in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError):
            if not os.path.basename(os.readlink(f"/proc/{process}/exe")).startswith("git"):
                continue
            if Path(os.readlink(f"/proc/{process}/cwd")).is_relative_to(top):
                found[process] = Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")
    return found
