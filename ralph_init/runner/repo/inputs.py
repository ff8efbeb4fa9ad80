"""Commits a person's edits to the files that steer the loop, and nothing else of theirs."""

import time
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from ..files import read_bytes, write_atomic
from ..formats import tasks
from . import messages
from .git import PATHS_ON_STDIN, Git, GitError, path_list
from .repository import Repository, Status
from .versions import Version

SUBJECT = "Record the loop's inputs"


def edited(repository: Repository, status: Status) -> list[str]:
    is_input = repository.ownership.is_input
    changed = [path for path in status.changed if is_input(path, tracked=True)]
    return changed + [path for path in status.untracked if is_input(path, tracked=False)]


def ticks_uncommitted_work(repository: Repository, status: Status) -> bool:
    """Whether the task file ticks work that is uncommitted, as after a reset or a squash merge."""
    project, name = repository.project, repository.ownership.task_file
    if name not in status.changed:
        return False
    committed = Version.in_checkout(repository, status.head).ledger.tasks
    if tasks.load(project).counts()["done"] <= committed.counts()["done"]:
        return False
    if status.changed[name][0] != "." and (project.git_dir / "SQUASH_MSG").exists():
        return True
    earlier = repository.git.ask("rev-list", "-g", "-10", f"refs/heads/{status.branch}") or ""
    return any(
        repository.read(commit, name) == read_bytes(project.task_file)
        and not repository.is_ancestor(commit, status.head)
        and repository.project_changes(status.head, commit)
        for commit in earlier.split()
    )


def as_edited(repository: Repository, status: Status) -> Version:
    """What the branch will be once the inputs are committed. No branch moves yet."""
    head = status.head
    if paths := edited(repository, status):
        head = repository.commit(tree_with(repository, head, paths), head, SUBJECT)
    return Version.in_checkout(repository, head)


def tree_with(repository: Repository, head: str, paths: Collection[str]) -> str:
    """The tree of `head`, with these files as they are in the checkout."""
    with TemporaryDirectory(dir=repository.project.state_dir) as scratch:
        git = repository.with_index(Path(scratch, "index"))
        git("read-tree", head)
        listing = path_list(map(repository.to_top, paths))
        git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing)
        return git("write-tree")


def commit(
    repository: Repository, status: Status, paths: Collection[str], subject: str = SUBJECT
) -> str:
    """Returns the branch's new head."""
    if not paths:
        return status.head
    tree, made = tree_with(repository, status.head, paths), status.head
    if repository.changes(status.head, tree):
        made = repository.commit(tree, made, messages.message(subject, "record"), sign=True)
    _move(repository, status, made, paths)
    return made


def separate_tasks(repository: Repository, status: Status) -> str:
    """Git cannot merge ticks on neighbouring lines, so put a blank line between such tasks.

    The commit depends on its parent alone: every branch makes the same one, and merges from it.
    """
    task_list, name = tasks.load(repository.project), repository.ownership.task_file
    if (text := tasks.spaced(task_list)) == task_list.text or name in repository.unversioned:
        return status.head
    write_atomic(repository.project.task_file, text)
    who = repository.git("log", "-1", "--date=raw", "--format=%cn%n%ce%n%cd", status.head)
    env = {
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in zip(("NAME", "EMAIL", "DATE"), who.split("\n"), strict=True)
    }
    message = messages.message("Separate the tasks of different specs", "record").encode()
    tree = tree_with(repository, status.head, [name])
    made = repository.git.using(env=env)("commit-tree", "-p", status.head, tree, stdin=message)
    _move(repository, status, made, [name])
    return made


def reset_index(repository: Repository, commit: str, paths: Collection[str]) -> None:
    listing = path_list(map(repository.to_top, paths))
    with_index_lock(repository.git, "reset", "-q", commit, *PATHS_ON_STDIN, stdin=listing)


def with_index_lock(git: Git, *args: str, stdin: bytes = b"") -> None:
    """Runs git on the person's index, whose lock an editor's `git status` may hold for a moment."""
    for tries_left in reversed(range(20)):
        try:
            git(*args, stdin=stdin)
            return
        except GitError as error:
            if not (tries_left and "index.lock" in str(error)):
                raise
            time.sleep(0.05)


def _move(repository: Repository, status: Status, made: str, paths: Collection[str]) -> None:
    """The index goes first, so that a crash in between leaves the edits merely staged."""
    reset_index(repository, made, paths)
    ref = f"refs/heads/{status.branch}"
    repository.git("update-ref", "-m", "ralph: record inputs", ref, made, status.head)
