"""Writes a set of files and commits them: all of it, or nothing."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import write_atomic
from ralph_init.runner.git import Git, path_list

_AGENT_FILES = (".agents/", ".claude/", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Change(NamedTuple):
    verb: str  # As shown to the user: add, extend, replace, merge, conflict or remove.
    path: str  # From the project's folder.
    content: bytes | None = None  # None removes the file.
    moved_to: str = ""  # Where what is there now goes first.
    holds_uncommitted: bool = False  # What is there now is not ours to commit.


def spare_name(root: Path, path: str) -> str:
    names = (f"{path}.old{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not os.path.lexists(root / name))


def paths_to_commit(root: Path, changes: Sequence[Change]) -> list[str]:
    paths = []
    for change in changes:
        if change.moved_to:
            paths += [change.path] if change.holds_uncommitted else [change.path, change.moved_to]
        elif change.verb != "conflict" and not change.holds_uncommitted:
            paths.append(change.path)
    # The loop's own files belong in every clone. For an agent's files, the user's patterns decide.
    unwanted = ignored(root, [path for path in paths if path.startswith(_AGENT_FILES)])
    return [path for path in paths if path not in unwanted]


def uncommitted(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of `paths` whose present state git could not bring back. Needs a repository."""
    git, paths = Git(root), list(paths)
    if not paths:
        return set()
    staged = git("diff", "--cached", "--name-only", "--no-renames", "-z", "--", *paths)
    edited = git("diff", "--name-only", "--no-renames", "-z", "--", *paths)
    untracked = git("ls-files", "--others", "--full-name", "-z", "--", *paths)
    found = set("\0".join((staged, edited, untracked)).split("\0"))
    prefix = git("rev-parse", "--show-prefix")
    return {path for path in paths if os.path.normpath(prefix + path) in found}


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    git = Git(root, {"GIT_LITERAL_PATHSPECS": "0"})  # `check-ignore` refuses that setting.
    with suppress(Refusal):  # It fails when no path is ignored.
        return set(git("check-ignore", "--stdin", "-z", stdin=path_list(paths)).split("\0")[:-1])
    return set()


def refuse_unfinished_merge(git_dir: Path) -> None:
    if any((git_dir / name).exists() for name in _UNFINISHED):
        raise Refusal("git is in the middle of a merge or rebase. Finish or abort that first.")


def refuse_obstacles(root: Path, changes: Iterable[Change]) -> None:
    for change in changes:
        for folder in Path(change.path).parents[:-1]:
            place = root / folder
            if place.is_symlink() or (place.exists() and not place.is_dir()):
                raise Refusal(
                    f"{change.path} cannot be written, as {folder} is a file or a link. "
                    "Move it out of the way, then try again."
                )


@contextmanager
def transaction() -> Iterator[tuple[ExitStack, Callable[[], None]]]:
    """Gives a stack of steps to undo on failure, and a test for signals, which are held back."""
    received: list[int] = []

    def stop_if_signalled() -> None:
        if received:
            raise KeyboardInterrupt

    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            previous = signal.signal(number, lambda got, _: received.append(got))
            handlers.callback(signal.signal, number, previous)
        with ExitStack() as undo:
            yield undo, stop_if_signalled
            undo.pop_all()


def make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(_remove_if_empty, folder)


def write(root: Path, changes: Iterable[Change], undo: ExitStack) -> None:
    for change in changes:
        path = root / change.path
        make_folder(path.parent, undo)
        if change.moved_to:
            path.rename(root / change.moved_to)
            undo.callback((root / change.moved_to).rename, path)
        before = (path.read_bytes(), path.stat().st_mode) if path.exists() else None
        if change.content is None:
            path.unlink()
        else:
            write_atomic(path, change.content)
        undo.callback(_put_back, path, before)
        if change.path == "loop.sh":
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)


def commit(root: Path, paths: Sequence[str], message: str, undo: ExitStack) -> None:
    """Commits these paths alone. Whatever else is staged stays staged."""
    git = Git(root)
    listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git("add", "--force", *listed, stdin=path_list(paths))
    undo.callback(git.ask, "reset", "--quiet", "--", *paths)
    git("commit", "--quiet", "--only", "-m", message, *listed, stdin=path_list(paths))


def _put_back(path: Path, before: tuple[bytes, int] | None) -> None:
    if before is None:
        path.unlink(missing_ok=True)
    else:
        write_atomic(path, before[0])
        path.chmod(before[1])


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
