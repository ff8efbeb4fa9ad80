"""A workspace's files, seen through the person's git directory and an index of the loop's own.

So no setting that an agent wrote is ever obeyed, and no link that it made is followed.
"""

import glob
import os
import shutil
import stat
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from ..errors import Refusal
from ..project import Project, is_top
from . import untracked
from .git import Git, GitError, path_list
from .repository import Repository, Status


class Clone:
    def __init__(self, repository: Repository, folder: Path, index: Path) -> None:
        self.repository, self.folder, self.index = repository, folder, index

    @cached_property
    def git(self) -> Git:
        places = {
            "GIT_DIR": str(self.repository.project.git_dir),
            "GIT_WORK_TREE": str(self.folder),
        }
        return self.repository.with_index(self.index).using(cwd=self.folder, env=places)

    def path(self, name: str) -> Path:
        return self.folder / self.repository.to_top(name)

    def stamp(self, name: str) -> str:
        return untracked.stamp(f"{self.folder}/{self.repository.to_top(name)}")

    def status(self) -> Status:
        """How the files differ from the index."""
        status = self.repository.status("-uall", "--ignored=matching", git=self.git)
        changed = {path: letters for path, letters in status.changed.items() if letters[1] != "."}
        return status._replace(changed=changed)

    def stage(self, paths: Collection[str]) -> str:
        """Returns the resulting tree."""
        # Git refuses to look at a path whose folder has become a link.
        gone = {path for path in paths if not self._is_reachable(path)}
        gone |= self.repository.unversioned.intersection(paths)
        present = [path for path in paths if path not in gone]
        for options, group in ((["--force-remove"], gone), (["--add", "--remove"], present)):
            if group:
                listing = path_list(map(self.repository.to_top, group))
                self.git("update-index", *options, "--replace", "-z", "--stdin", stdin=listing)
        self.forget_bytecode(paths)
        return self.git("write-tree")

    def check_out(self, tree: str) -> None:
        """Untracked files stay, unless they are in the way."""
        self.git("read-tree", "--reset", "-u", tree)

    def merge(self, base: str, ours: str, theirs: str) -> list[str]:
        """Returns the paths in conflict, which are left with their markers."""
        labels = {f"GITHEAD_{ours}": "the branch", f"GITHEAD_{theirs}": "this task"}
        try:
            self.git.using(env=labels)("merge-recursive", base, "--", ours, theirs)
        except GitError:
            entries = self.git.paths("ls-files", "--unmerged")
            if not entries:
                raise
            return list({self.repository.from_top(e.partition("\t")[2]): None for e in entries})
        return []

    def submodules(self) -> Iterator[tuple[str, "Clone", str]]:
        """The path, clone and commit of each submodule that the person has, at any depth."""
        if not (self.folder / ".gitmodules").exists():
            return
        for entry in self.git.paths("ls-files", "--stage"):
            details, _, path = entry.partition("\t")
            if details.startswith("160000") and is_top(self.repository.top / path):
                name = self.repository.from_top(path)
                self.make_folder(self.folder / path)
                index = self.index.with_name(f"{self.index.name}-{zlib.crc32(os.fsencode(path))}")
                inner = Clone(
                    Repository(Project(self.repository.top / path)), self.path(name), index
                )
                commit = details.split()[1]
                if not inner.repository.resolve(commit + "^{commit}"):
                    raise Refusal(f"{name} lacks commit {commit[:7]}. Run `git submodule update`.")
                yield name, inner, commit
                for below, clone, its_commit in inner.submodules():
                    yield f"{name}/{below}", clone, its_commit

    def read(self, name: str, limit: int = -1) -> bytes | None:
        """A plain file's content. Anything else gives None."""
        path = self.path(name)
        with suppress(OSError):
            if self._is_reachable(name) and stat.S_ISREG(path.lstat().st_mode):
                with path.open("rb") as file:
                    return file.read(limit)
        return None

    def vacate(self, name: str) -> Path:
        """Makes room for a file."""
        path = self.path(name)
        self.make_folder(path.parent)
        delete(path)
        return path

    def remove(self, *names: str) -> None:
        """Deletes these files, and any folder that this leaves empty."""
        for name in names:
            if self._is_reachable(name) and os.path.lexists(path := self.path(name)):
                delete(path)
                with suppress(OSError):
                    os.removedirs(path.parent)

    def backdate(self, name: str, content: bytes) -> None:
        """Spares git from hashing a large file again in each command.

        Git does so while a file is as new as the index. The date follows from the content, so two
        versions of the same size still differ in it.
        """
        path, date = self.path(name), untracked.LONG_AGO + zlib.crc32(content) // 8
        if path.lstat().st_mtime != date:
            os.utime(path, (date, date), follow_symlinks=False)

    def make_folder(self, folder: Path) -> None:
        if folder != self.folder:
            self.make_folder(folder.parent)
            if folder.is_symlink() or not folder.is_dir():
                delete(folder)
                folder.mkdir()

    def forget_bytecode(self, paths: Iterable[str]) -> None:
        """Python would reuse the bytecode of a file with the same size and second of writing."""
        for source in (self.path(path) for path in paths if path.endswith(".py")):
            for cached in source.parent.glob(f"__pycache__/{glob.escape(source.stem)}.*.pyc"):
                cached.unlink(missing_ok=True)

    def _is_reachable(self, name: str) -> bool:
        """Whether no folder on the way to that file is a link."""
        parts = self.repository.to_top(name).rstrip("/").split("/")
        folders = accumulate(parts[:-1], os.path.join, initial=str(self.folder))
        return ".." not in parts and bool(parts[0]) and not any(map(os.path.islink, folders))


def delete(path: Path) -> None:
    """Deletes whatever is there. Go's module cache, for one, leaves folders that are read-only."""
    if path.is_symlink() or not os.path.isdir(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)
