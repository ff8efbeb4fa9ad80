"""Backs up the untracked and ignored files that were there first, and puts them back."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from .files import MEGABYTE, replacing
from .project import Project
from .repo import kinds
from .workspace import Status

MOST_FILES, MOST_BYTES, LARGEST_FILE = 5_000, 500 * MEGABYTE, 100 * MEGABYTE
Stamp = tuple[int, int]


class Belongings:
    def __init__(self, project: Project) -> None:
        self.root, self.folder = project.root, project.state_dir / "backup"
        copies = _files_under(self.folder, "")
        self.stamps = {path: stamp_of(self.folder / path) for path in copies}

    def back_up(self, status: Status, skip: Callable[[str], bool]) -> bool:
        """Copies what is new or changed. Returns False if something was over the caps."""
        wanted: dict[str, Stamp | None] = {}
        room, complete = MOST_BYTES, True
        for path in self._candidates(status):
            if skip(path) or not (stamp := stamp_of(self.root / path)):
                continue
            if len(wanted) == MOST_FILES:
                complete = False
                break
            if stamp[0] > min(room, LARGEST_FILE):
                complete = False
                continue
            wanted[path], room = stamp, room - stamp[0]
        for path in self.stamps.keys() - wanted.keys():
            (self.folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((self.folder / path).parent)
        for path, stamp in list(wanted.items()):
            if self.stamps.get(path) != stamp:
                try:
                    _copy(self.root / path, self.folder / path)
                except (PermissionError, FileNotFoundError, shutil.SpecialFileError):
                    del wanted[path]
        self.stamps = wanted
        return complete

    def _candidates(self, status: Status) -> Iterator[str]:
        """The most precious first: build output can be made again."""
        paths = [path for path in status.untracked if not kinds.installed_root(path)]
        paths += [path for path in status.ignored if not kinds.is_disposable(path)]
        yield from (path for path in paths if not path.endswith("/"))
        for folder in (path for path in paths if path.endswith("/")):
            if not (self.root / folder / "pyvenv.cfg").exists():
                yield from _files_under(self.root, folder, kinds.is_disposable)

    def differing(self) -> tuple[list[str], list[str]]:
        """The files that are gone, and those that were overwritten."""
        now = {path: stamp_of(self.root / path) for path in self.stamps}
        differing = [p for p, was in self.stamps.items() if now[p] != was and not self._in_use(p)]
        return [p for p in differing if not now[p]], [p for p in differing if now[p]]

    def _in_use(self, path: str) -> bool:
        """A nested repository's own files come and go. Only the loss of the whole of it counts."""
        folder, found, _ = path.partition("/.git/")
        return bool(found) and (self.root / folder / ".git" / "HEAD").exists()

    def narrow_to(self, paths: Collection[str]) -> None:
        """Take every other file as it is now."""
        for path in self.stamps.keys() - set(paths):
            if stamp_of(self.root / path) != self.stamps[path]:
                (self.folder / path).unlink()
                del self.stamps[path]

    def put_back(self, path: str) -> None:
        _copy(self.folder / path, self.root / path)
        if path.endswith("/.git/HEAD"):  # Git needs this folder even when it is empty.
            (self.root / path).with_name("refs").mkdir(exist_ok=True)

    def keep(self, path: str, folder: Path, *, current: bool = False) -> bool:
        """Keep the old version, or the current one, for good. False if `folder` has one."""
        if os.path.lexists(folder / path):
            return False
        _copy((self.root if current else self.folder) / path, folder / path)
        return True


def _files_under(
    root: Path, folder: str, prune: Callable[[str], bool] | None = None
) -> Iterator[str]:
    with suppress(OSError), os.scandir(root / folder) as entries:
        for entry in entries:
            path = folder + entry.name
            if not entry.is_dir(follow_symlinks=False):
                yield path
            elif not (prune and prune(path + "/")):
                yield from _files_under(root, path + "/", prune)


def stamp_of(path: Path) -> Stamp | None:
    try:
        stat = path.lstat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        shutil.copy2(source, draft, follow_symlinks=False)
