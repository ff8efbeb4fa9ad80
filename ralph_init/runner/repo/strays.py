"""Finds what has changed in a workspace, and sorts out what a commit may hold.

Besides the commit, a workspace holds dependencies, caches, carried files and what commands have
made. Any other file that git does not track is a stray.
"""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..files import MEGABYTE
from ..secrecy import masking
from ..text import some
from . import kinds, leaks, untracked
from .carried import Copies
from .clone import Clone
from .repository import Repository

MOST_NEW_FILES, LARGEST_NEW_FILE = 1000, 50 * MEGABYTE


class Found(NamedTuple):
    changed: dict[str, str]  # Tracked files, with git's two letters.
    new: list[str]  # Strays that git would add. A nested repository ends with a slash.
    ignored: list[str]  # Strays that git ignores.
    installed: set[str]  # Dependency folders and caches.


class Sorted(NamedTuple):
    to_commit: list[str]  # Without the ledger.
    guarded: set[str]
    left_out: list[str]
    altered: list[str]
    in_submodules: list[str]
    bulk: str
    leaks: list[leaks.Leak]


def find(clone: Clone, copies: Copies, made: Mapping[str, str]) -> Found:
    """`made` gives the stamp of each file that the set-up or the checks have left."""
    repository, status = clone.repository, clone.status()
    lister = untracked.Lister(clone.folder, repository.prefix)

    def is_stray(path: str) -> bool:
        is_known = path in copies or path in repository.ownership.ledger
        return not (is_known or (path in made and made[path] == clone.stamp(path)))

    new = [path for path in status.untracked if not lister.is_installed(path) and is_stray(path)]
    ignored = list(filter(is_stray, lister.files(status.ignored)))
    changed = {p: how for p, how in status.changed.items() if p not in repository.unversioned}
    return Found(changed, new, ignored, lister.installed)


def sort_out(clone: Clone, copies: Copies, made: Mapping[str, str], kept: Path) -> Sorted:
    """Sorts an agent's changes. What no commit can hold goes to `kept`, and secrets are masked."""
    repository, found = clone.repository, find(clone, copies, made)
    if nested := _nested_git_folders(clone, found.new):
        _move(clone, nested, kept)
        found = find(clone, copies, made)
    new = [path for path in found.new if not path.endswith("/")]
    other_clones = [path for path in found.new if path.endswith("/")]
    bulk, bulky = _bulk(clone, new, found.changed)
    left_out = sorted({*found.ignored, *other_clones, *bulky})
    altered = [
        path
        for path, (_, stamp) in copies.items()
        if clone.stamp(path) not in ("", stamp) and not repository.is_hook(path)
    ]
    in_submodules = _edits_in_submodules(clone)
    if repository.from_top(".gitmodules") in (*new, *found.changed):  # It has added a submodule.
        in_submodules += other_clones
    _copy(clone, altered, kept)
    _move(clone, {*left_out, *in_submodules}, kept)

    paths = [*found.changed, *(path for path in new if path not in bulky)]
    guarded = _guarded(repository, paths)
    paths = [path for path in paths if path not in repository.ownership.ledger]
    leaked = _take_secrets_out(clone, paths, set(new), kept)
    to_commit = [path for path in paths if path not in guarded]
    return Sorted(to_commit, guarded, left_out, altered, in_submodules, bulk, leaked)


def _nested_git_folders(clone: Clone, new: list[str]) -> list[str]:
    """Generators such as `cargo new` run `git init`, which hides their files from a commit.

    A repository with a remote is a clone of another project, and is left as it is.
    """
    configs = {f"{path}.git": clone.read(f"{path}.git/config") for path in new if path[-1] == "/"}
    return [path for path, config in configs.items() if config and b"[remote " not in config]


def _bulk(clone: Clone, new: list[str], changed: Mapping[str, str]) -> tuple[str, set[str]]:
    """Why some new files are too many or too large to commit, and which they are."""
    deleted = sum(letters[1] == "D" for letters in changed.values())  # A move adds nothing.
    if len(new) - deleted > MOST_NEW_FILES:
        [(folder, _)] = Counter(path.partition("/")[0] for path in new).most_common(1)
        return f"it adds {len(new):,} files, most of them in {folder}", set(new)
    if large := [path for path in new if untracked.size_in(clone.stamp(path)) > LARGEST_NEW_FILE]:
        return f"it adds files over {LARGEST_NEW_FILE // MEGABYTE} MB: {some(large)}", set(large)
    return "", set()


def _edits_in_submodules(clone: Clone) -> list[str]:
    statuses = {name: inner.status() for name, inner, _ in clone.submodules()}
    return [
        f"{name}/{path}"
        for name, status in statuses.items()
        for path in (*status.changed, *status.untracked)
        if not kinds.installed_root(path)
    ]


def _guarded(repository: Repository, paths: list[str]) -> set[str]:
    """The guarded paths, and any file that takes a guarded folder's place or the reverse."""
    ledger = repository.ownership.ledger
    guarded = set(filter(repository.is_guarded, paths))
    protected = guarded.union(ledger)
    folders = {str(folder) for path in protected for folder in PurePosixPath(path).parents}
    inside = tuple(f"{path}/" for path in protected)
    guarded.update(path for path in paths if path in folders or path.startswith(inside))
    return guarded.difference(ledger)


def _take_secrets_out(
    clone: Clone, paths: list[str], new: set[str], kept: Path
) -> list[leaks.Leak]:
    """A new `.env` or key may be the only copy, so it is kept, without the person's secrets."""
    found = leaks.find(clone, paths)
    for leak in found:
        is_kept = leak.is_whole and leak.path in new
        if not is_kept or masking.known_in(os.fsdecode(clone.read(leak.path) or b"")):
            leaks.mask(clone, leak)
        if is_kept:
            _move(clone, [leak.path], kept)
    return found


def _move(clone: Clone, paths: Collection[str], kept: Path) -> None:
    _copy(clone, paths, kept)
    clone.remove(*paths)


def _copy(clone: Clone, paths: Collection[str], kept: Path) -> None:
    store = Clone(clone.repository, kept, clone.index)
    for path in paths:
        if os.path.lexists(clone.path(path)):
            kept.mkdir(parents=True, exist_ok=True)
            untracked.copy(clone.path(path), store.vacate(path))
