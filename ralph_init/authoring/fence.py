"""Undoes whatever a drafting agent changes outside specs/, and keeps what it takes away."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress

from ralph_init.runner.belongings import Belongings
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_bytes, write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.repo import kinds
from ralph_init.runner.repo.git import path_list
from ralph_init.runner.text import some
from ralph_init.runner.workspace import Workspace

REFLOG_MARK = "ralph-draft"
_FOLDER = (0, 0, 0)


class Fence:
    """Goes by what is on disk, so neither `.gitignore` nor a nested repository hides a change."""

    def __init__(self, project: Project) -> None:
        self.project, self.root = project, project.root
        self.kept = project.state_dir / "drafts" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        self.specs = os.path.relpath(project.specs_dir.resolve(), self.root)
        self.workspace = workspace = Workspace(project)
        workspace.open()
        self.git = workspace.their_git
        self.index = read_bytes(workspace.index, 10**9)
        self.status = status = workspace.status()
        self.reflog = len(self._reflog())
        self.committed: set[str] = set()  # What git can give back.
        others = list(status.changed)
        for entry in filter(None, workspace.git("ls-files", "-zsv").split("\0")):
            flags, _, path = entry.partition("\t")
            if flags.startswith("H ") and " 160000 " not in flags and path not in status.changed:
                self.committed.add(path)
            else:  # A submodule, or a file whose changes git has been told to overlook.
                others.append(path + "/" * (" 160000 " in flags))
        self.backup = Belongings(project)
        uncommitted = status._replace(untracked=others + status.untracked)
        self.backed_up_all = self.backup.back_up(uncommitted, lambda _: False)
        self.before = dict(self._stamps(""))
        self.undos = 0

    def undo(self) -> list[str]:
        """Returns what to tell the user."""
        self.undos += 1
        self._undo_commits()
        now = dict(self._stamps(""))
        changed = {path for path in self.before if now.get(path) != self.before[path]}
        edited_specs = {path for path in changed if self._in_specs(path) and path in now}
        changed -= edited_specs
        added = {path for path in now.keys() - self.before.keys() if not self._in_specs(path)}
        restorable = {p for p in changed if p in self.committed or p in self.backup.stamps}
        folders = {path for path in changed if self.before[path] == _FOLDER}
        taken = self.kept / f"undone-{self.undos}"
        for path in sorted(added | restorable | folders):
            if os.path.lexists(self.root / path):  # It may have gone with its folder.
                (taken / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.root / path, taken / path)
        for path in sorted(folders):
            (self.root / path).mkdir(parents=True, exist_ok=True)
        if from_git := restorable & self.committed:
            self.workspace.git("checkout-index", "-f", "-z", "--stdin", stdin=path_list(from_git))
        for path in restorable - from_git:
            self.backup.put_back(path)
        for path in edited_specs & self.backup.stamps.keys():
            self.backup.keep(path, self.kept / "before")
        after = dict(self._stamps(""))
        self.before |= {path: after[path] for path in changed if path in after}
        notes = []
        if undone := added | restorable:
            kept = f" The changed versions are in {taken}." if taken.exists() else ""
            notes.append(f"Undid changes to {some(sorted(undone))}.{kept}")
        if lost := changed - restorable - folders:
            notes.append(f"Could not undo changes to {some(sorted(lost))}: there was no backup.")
        if overwritten := edited_specs & self.backup.stamps.keys():
            notes.append(
                f"Your {some(sorted(overwritten))} from before: see {self.kept / 'before'}."
            )
        return notes

    def _in_specs(self, path: str) -> bool:
        return f"{path}/".startswith((f"{self.specs}/", "specs/"))

    def _stamps(self, folder: str) -> Iterator[tuple[str, tuple[int, int, int]]]:
        with suppress(OSError), os.scandir(self.root / folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if path == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield path, _FOLDER
                    if entry.name != ".git" and not kinds.installed_root(f"{path}/"):
                        yield from self._stamps(f"{path}/")
                else:
                    with suppress(FileNotFoundError):
                        stat = entry.stat(follow_symlinks=False)
                        yield path, (stat.st_mode, stat.st_size, stat.st_mtime_ns)

    def _reflog(self) -> list[str]:
        log = read_bytes(self.project.git_dir / "logs" / "HEAD", 10**9).decode(errors="replace")
        return [line.partition("\t")[2] for line in log.splitlines()]

    def _undo_commits(self) -> None:
        """The agent's commits stay in the reflog. A person's are never touched."""
        moves = self._reflog()[self.reflog :]
        if not all(move.startswith(REFLOG_MARK) for move in moves):
            raise Refusal(
                "someone else committed or switched branches during the draft, so nothing was "
                "undone. Look over `git status` for what the agent changed."
            )
        if moves:
            head, branch, why = self.status.head, self.status.branch, ("-m", REFLOG_MARK)
            if branch == "(detached)":
                self.git("update-ref", *why, "--no-deref", "HEAD", head)
            else:
                self.git("symbolic-ref", *why, "HEAD", f"refs/heads/{branch}")
                target = ("-d", "HEAD") if head == "(initial)" else ("HEAD", head)
                self.git("update-ref", *why, *target)
            self.reflog = len(self._reflog())
        index = self.project.git_dir / "index"
        if not self.index:
            index.unlink(missing_ok=True)
        elif read_bytes(index, 10**9) != self.index:
            write_atomic(index, self.index)
            shutil.copystat(self.workspace.index, index)  # Git weighs entries against its age.
