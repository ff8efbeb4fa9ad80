"""Files that git does not track: listing them, telling when they change, and copying them."""

import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from . import kinds

# Virtual environments and build trees go by any name, and hold the checkout's own path.
_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", "meson-private")
_FICLONE = 0x40049409
LONG_AGO = 946_684_800  # The year 2000.


class Lister:
    """Opens the folders in a listing from git, and tells dependencies and caches from the rest."""

    def __init__(self, top: Path, prefix: str) -> None:
        self.top, self.prefix = str(top), prefix
        self.installed: set[str] = set()
        self._marked: dict[str, str] = {}

    def files(self, entries: Iterable[str]) -> Iterator[str]:
        """A nested repository's `.git` counts as one file."""
        for entry in entries:
            if self.is_installed(entry):
                continue
            if not entry.endswith("/") or entry.endswith("/.git/"):
                yield entry.removesuffix("/")
                continue
            with suppress(OSError):
                inside = sorted(os.scandir(self.locate(entry)), key=lambda one: one.name)
                yield from self.files(
                    entry + one.name + ("/" if one.is_dir(follow_symlinks=False) else "")
                    for one in inside
                )

    def is_installed(self, path: str) -> bool:
        if root := kinds.installed_root(path) or self._marked_root(path.rpartition("/")[0]):
            self.installed.add(root)
        return bool(root)

    def locate(self, path: str) -> str:
        return os.path.normpath(f"{self.top}/{self.prefix}{path}")

    def _marked_root(self, folder: str) -> str:
        if folder.strip("./") and folder not in self._marked:
            is_marked = any(os.path.exists(self.locate(f"{folder}/{mark}")) for mark in _MARKS)
            above = self._marked_root(folder.rpartition("/")[0])
            self._marked[folder] = above or (f"{folder}/" if is_marked else "")
        return self._marked.get(folder, "")


def stamp(path: str) -> str:
    """A value that changes whenever the file is written. Empty if there is no file."""
    try:
        found = os.lstat(path.rstrip("/"))
    except OSError:
        return ""
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0] or 0)


def copy(source: Path | str, target: Path | str) -> None:
    """Copies by reflink where the file system can. Sockets and pipes are left out."""
    mode = os.lstat(source).st_mode
    if stat.S_ISDIR(mode):
        shutil.copytree(source, target, symlinks=True, copy_function=copy)
    elif stat.S_ISLNK(mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISREG(mode):
        if not (sys.platform == "linux" and _reflinked(source, target)):
            shutil.copyfile(source, target)
        shutil.copystat(source, target)


def _reflinked(source: Path | str, target: Path | str) -> bool:
    with open(source, "rb") as original, open(target, "wb") as new, suppress(OSError):
        fcntl.ioctl(new, _FICLONE, original.fileno())
        return True
    return False
