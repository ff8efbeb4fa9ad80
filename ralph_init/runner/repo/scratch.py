"""A workspace's `.git`: the agent's scratch pad, made anew for each command that may read it.

It is what `git clone --shared` makes, less the remotes, and is written directly because that
takes a fraction of the time.
"""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path

from .clone import Clone, delete
from .sites import MARKER

_NOT_COPIED = re.compile(
    r"(branch|include|includeif|submodule|extensions|maintenance|gc)\.|index\.sparse"
    r"|core\.(worktree|bare|repositoryformatversion|sparse|splitindex|fsmonitor|ignorestat)"
)
_REACHES_OUT = re.compile(r"(remote|url|http|credential)\.|lfs\..*(url|access)$")
_REFS = ("refs/heads", "refs/tags", "refs/remotes", "refs/ralph/parked")


class Scratch:
    """With `own_objects` it leans on nothing outside the workspace, as a wrapper may need."""

    def __init__(self, clone: Clone, *, own_objects: bool) -> None:
        self.clone, self.repository, self.own_objects = clone, clone.repository, own_objects
        self.folder = clone.folder / ".git"
        self.refs = ""
        self._packed: set[str] = set()
        self._packs: set[Path] = set()

    def read_refs(self) -> None:
        self.refs = self.repository.git("for-each-ref", "--format=%(objectname) %(refname)", *_REFS)

    def rebuild(self, commit: str, branch: str, *, remotes: bool = False) -> None:
        """HEAD is at `commit`, and the index is a copy of the loop's."""
        self.clone.make_folder(self.folder)
        is_intact = (pack.is_file() and pack.resolve() == pack for pack in self._packs)
        has_packs = bool(self._packs) and all(is_intact)
        for entry in self.folder.iterdir():
            if entry.name != MARKER and not (entry.name == "objects" and has_packs):
                delete(entry)
        files = {
            "HEAD": f"ref: refs/heads/{branch}" if branch else commit,
            f"refs/heads/{branch}" if branch else "refs/.keep": commit,
            "packed-refs": self.refs,
            "config": self._config(remotes),
            "objects/info/alternates": "" if self.own_objects else str(self._common / "objects"),
        }
        for name, text in files.items():
            self.write(name, os.fsencode(text and text + "\n"))
        for name in ("shallow", "info/exclude", "info/attributes"):
            if (self._common / name).is_file():
                self.write(name, (self._common / name).read_bytes())
        # The copy keeps its date, from which git tells whether to trust an entry.
        shutil.copy2(self.clone.index, self.folder / "index")
        if self.own_objects:
            self._pack(commit, afresh=not has_packs)

    def write(self, name: str, content: bytes) -> Path:
        path = self.folder / name
        self.clone.make_folder(path.parent)
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        return path

    @property
    def _common(self) -> Path:
        return self.repository.project.common_dir

    def _pack(self, commit: str, *, afresh: bool) -> None:
        """Adds a pack of the objects that the workspace's own git lacks so far."""
        if afresh:
            self._packed, self._packs = set(), set()
        tips = {commit, self.clone.git("write-tree")}
        tips |= {line.partition(" ")[0] for line in self.refs.splitlines()}
        if new := tips - self._packed:
            self.clone.make_folder(packs := self.folder / "objects" / "pack")
            git = self.repository.git.using(
                env={
                    "GIT_OBJECT_DIRECTORY": str(packs.parent),
                    "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(self._common / "objects"),
                },
            )
            wanted = "\n".join([*new, *(f"^{tip}" for tip in self._packed), ""])
            name = git("pack-objects", "--revs", "-q", str(packs / "pack"), stdin=wanted.encode())
            self._packed = tips
            self._packs.add(packs / f"pack-{name}.pack")

    @cached_property
    def _local_settings(self) -> dict[str, list[str]]:
        return self.repository.read_settings("--local")

    def _config(self, remotes: bool) -> str:
        settings = {
            key: values
            for key, values in self._local_settings.items()
            if not _NOT_COPIED.match(key) and (remotes or not _REACHES_OUT.match(key))
        }
        # These may come from a file that is included only for the checkout's path.
        for key in ("user.name", "user.email", "core.hookspath", "extensions.objectformat"):
            settings[key] = self.repository.settings.get(key, [])[-1:]
        own = {"core.repositoryformatversion": "1", "core.bare": "false", "gc.auto": "0"}
        off = ("commit.gpgsign", "maintenance.auto", "core.splitindex", "core.fsmonitor")
        settings |= {key: [value] for key, value in (own | dict.fromkeys(off, "false")).items()}
        return "\n".join(_entry(key, value) for key in settings for value in settings[key])


def _entry(key: str, value: str) -> str:
    section, *inner, name = key.split(".")
    subsection = f" {_quoted('.'.join(inner))}" if inner else ""
    return f"[{section}{subsection}]\n\t{name} = {_quoted(value)}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
