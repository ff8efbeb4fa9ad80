"""While the loop holds the memory, a copy under the git directory is the truth.

Our own writes update both. Any other difference is an agent's edit, to be undone.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..files import MEGABYTE, read_bytes, write_atomic
from ..project import Project

LIMIT = 100 * MEGABYTE


class GuardedFiles:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.folder = project.memory_dir

    @contextmanager
    def locked(self, kind: int = fcntl.LOCK_EX) -> Iterator[None]:
        """Locks the project's folder itself, so there is no lock file to commit or delete."""
        descriptor = os.open(self.project.root, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, kind)
            yield
        finally:
            os.close(descriptor)

    @property
    def _held(self) -> Path:
        return self.project.state_dir / "memory-held"

    @property
    def _copy(self) -> Path:
        return self._held / "files"

    def is_held(self) -> bool:
        return self.project.top is not None and self._held.is_dir()

    def read(self, name: str) -> bytes | None:
        path = (self._copy if self.is_held() else self.folder) / name
        return read_bytes(path, LIMIT) if path.exists() else None

    def write(self, name: str, data: bytes) -> None:
        if self.is_held():
            untouched = not self._replaced_folder() and self._intact(name)
            write_atomic(self._copy / name, data)
            if not untouched:
                return  # The loop keeps the foreign edit on a ref, and then undoes it.
        write_atomic(self.folder / name, data)

    def hold(self) -> None:
        """Until `release`, only what goes through `write` counts, from any process."""
        with self.locked():
            if self.is_held():
                return
            draft = self._held.with_suffix(".tmp")
            shutil.rmtree(draft, ignore_errors=True)
            write_atomic(draft / "place", os.fsencode(os.path.realpath(self.folder)))
            for name in _files(self.folder):
                if (self.folder / name).is_file():
                    write_atomic(draft / "files" / name, read_bytes(self.folder / name, LIMIT))
            draft.rename(self._held)

    def release(self) -> None:
        with self.locked():
            if self.is_held():
                spent = self._held.with_suffix(".tmp")
                self._held.rename(spent)
                shutil.rmtree(spent)

    def foreign_edits(self) -> list[str]:
        with self.locked():
            if not self.is_held():
                return []
            if replaced := self._replaced_folder():
                return [self.project.relative(replaced)]
            return [self.project.relative(self.folder / name) for name in self._differing()]

    def undo_foreign_edits(self) -> None:
        with self.locked():
            if not self.is_held():
                return
            if replaced := self._replaced_folder():
                replaced.unlink()
            for name in self._differing():
                path, original = self.folder / name, self._copy / name
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                with suppress(FileNotFoundError, NotADirectoryError):
                    path.unlink()  # First, so that nothing is written through a link.
                if original.is_file():
                    write_atomic(path, original.read_bytes())

    def _differing(self) -> list[str]:
        names = {*_files(self.folder), *_files(self._copy)}
        return sorted(name for name in names if not self._intact(name))

    def _intact(self, name: str) -> bool:
        path, original = self.folder / name, self._copy / name
        if not original.is_file():
            return not os.path.lexists(path)
        same_size = path.is_file() and path.stat().st_size == original.stat().st_size
        return same_size and path.read_bytes() == original.read_bytes()

    def _replaced_folder(self) -> Path | None:
        """A file or a new link in a folder's place. What lies behind the link is not ours."""
        place = Path(os.fsdecode((self._held / "place").read_bytes()))
        for folder in (self.folder.parent, self.folder):
            new_link = folder.is_symlink() and Path(os.path.realpath(self.folder)) != place
            if new_link or folder.is_file():
                return folder
        return None


def _files(folder: Path) -> list[str]:
    return [
        os.path.relpath(os.path.join(parent, name), folder)
        for parent, _, names in os.walk(folder)
        for name in names
    ]
