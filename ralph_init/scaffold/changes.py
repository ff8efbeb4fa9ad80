"""Writes a set of files and commits them: all of it, or nothing."""

import os
import shutil
import signal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import write_atomic
from ralph_init.runner.repo.git import Git, open_operation

_AGENT_FILES = (".agents/", ".claude/", "AGENTS.md", "CLAUDE.md", "GEMINI.md")


class Change(NamedTuple):
    verb: str  # As shown to the user: add, extend, replace, merge, conflict, keep or remove.
    path: str  # From the project's folder.
    content: bytes | None = None  # None removes the file.
    moved_to: str = ""  # If set, the existing file is first renamed to this.
    holds_uncommitted: bool = False  # The existing file has work that is not ours to commit.

    @property
    def is_script(self) -> bool:
        return bool(self.content and self.content.startswith(b"#!"))


def spare_name(root: Path, path: str) -> str:
    names = (f"{path}.old{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not os.path.lexists(root / name))


def locate(root: Path, path: str) -> Path:
    """A path may lead up to the top of a monorepo, from a folder that does not exist yet."""
    return Path(os.path.normpath(root / path))


def mark_uncommitted(root: Path, top: Path | None, changes: Sequence[Change]) -> list[Change]:
    """Marks the changes to files whose present state git could not bring back."""
    at_risk = {place for c in changes if os.path.lexists(place := locate(root, c.path))}
    if at_risk and top:
        diff, paths = ("diff", "--name-only", "--no-renames"), list(map(str, at_risk))
        listings = (diff, (*diff, "--cached"), ("ls-files", "--others"))
        found = "".join(Git(top)(*args, "-z", "--", *paths) for args in listings)
        at_risk = {top / name for name in found.split("\0")}
    return [c._replace(holds_uncommitted=locate(root, c.path) in at_risk) for c in changes]


def refuse_unfinished_merge(git_dir: Path) -> None:
    if open_operation(git_dir):
        raise Refusal("git is in the middle of a merge or rebase. Finish or abort that first.")


def possible(root: Path, changes: Iterable[Change]) -> list[Change]:
    """The changes, sorted. One behind a link is refused, or left out if it is an agent's file.

    People link an agent's folder to a shared one, which is not ours to write to.
    """
    found = []
    for change in sorted(changes, key=lambda change: change.path):
        folders = [root / folder for folder in Path(change.path).parents[:-1]]
        obstacle = next((f for f in folders if f.is_symlink() or f.is_file()), None)
        if not obstacle:
            found.append(change)
        elif not change.path.startswith(_AGENT_FILES):
            raise Refusal(
                f"{change.path} cannot be written, as {obstacle} is a file or a link. "
                "Move it out of the way, then try again."
            )
    return found


class Transaction:
    def __init__(self, undo: ExitStack) -> None:
        self.undo = undo
        self.signals: list[int] = []

    def create_repository(self, root: Path) -> None:
        self._make_folder(root)
        self.undo.callback(shutil.rmtree, root / ".git", ignore_errors=True)
        Git(root)("init", "--quiet")

    def write(self, root: Path, changes: Iterable[Change]) -> None:
        self._make_folder(root)
        for change in changes:
            path = root / change.path
            self._make_folder(path.parent)
            if change.moved_to:
                path.rename(root / change.moved_to)
                self.undo.callback((root / change.moved_to).rename, path)
            before = (path.read_bytes(), path.stat().st_mode) if path.exists() else None
            if change.content is None:
                path.unlink()
                for folder in Path(change.path).parents[:-1]:
                    _remove_if_empty(root / folder)
            else:
                write_atomic(path, change.content)
            self.undo.callback(_put_back, path, before)
            if change.is_script:
                mode = path.stat().st_mode
                path.chmod(mode | (mode & 0o444) >> 2)  # Whoever may read it may run it.

    def commit(self, root: Path, changes: Sequence[Change], message: str) -> None:
        """Commits these changes alone. Whatever else is staged stays staged."""
        git, paths = Git(root), _paths_to_commit(root, changes)
        if paths:
            git("add", "--force", "--", *paths)
            self.undo.callback(git.ask, "reset", "--quiet", "--", *paths)
        # Under WSL, git may not look at a file's mode.
        if scripts := [c.path for c in changes if c.is_script and c.path in paths]:
            git("update-index", "--chmod=+x", "--", *scripts)
        differs = paths and git("diff", "--cached", "--name-only", "--", *paths)
        if self.signals:  # The last moment to turn back.
            raise KeyboardInterrupt
        if differs:
            _commit_staged(root, paths, message)

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            self.undo.callback(_remove_if_empty, folder)


@contextmanager
def transaction() -> Iterator[Transaction]:
    """Undoes its steps on any failure. Signals are held back, so that none cuts a step short."""
    with ExitStack() as handlers, ExitStack() as undo:
        current = Transaction(undo)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            previous = signal.signal(number, lambda got, _: current.signals.append(got))
            handlers.callback(signal.signal, number, previous)
        yield current
        undo.pop_all()


def _commit_staged(root: Path, paths: Sequence[str], message: str) -> None:
    """Commits from a copy of the index without the user's staged work. `--only` loses modes."""
    with TemporaryDirectory(prefix="ralph-init-") as scratch:
        index = shutil.copy2(root / Git(root)("rev-parse", "--git-path", "index"), scratch)
        git = Git(root, {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "0"})
        git("reset", "--quiet", "--", ":/", *(f":(exclude,literal){path}" for path in paths))
        git("commit", "--quiet", "-m", message)


def _paths_to_commit(root: Path, changes: Sequence[Change]) -> list[str]:
    paths = []
    for change in changes:
        if change.moved_to:
            paths += [change.path] if change.holds_uncommitted else [change.path, change.moved_to]
        elif change.verb != "conflict" and not change.holds_uncommitted:
            paths.append(change.path)
    # The loop's own files belong in every clone. For an agent's files, the user's patterns decide.
    unwanted = Git(root).ignored(path for path in paths if path.startswith(_AGENT_FILES))
    return [path for path in paths if path not in unwanted]


def _put_back(path: Path, before: tuple[bytes, int] | None) -> None:
    if before is None:
        path.unlink(missing_ok=True)
    else:
        write_atomic(path, before[0])
        path.chmod(before[1])


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
