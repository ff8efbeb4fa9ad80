"""The person's ignored files, such as `.env`, which a workspace gets as copies."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..files import MEGABYTE
from ..secrecy import masking, shapes
from . import untracked
from .clone import Clone
from .repository import Repository

MOST_FILES, MOST_BYTES = 10_000, 1000 * MEGABYTE
# Past these limits a file is taken for data, and is not searched for secrets.
_MOST_SETTINGS_FILES, _LARGEST_SETTINGS, _MOST_SECRETS = 200, 100_000, 200
LIST = ".worktreeinclude"
Copies = dict[str, list[str]]  # For each path, the stamps of the original and of its copy.


class Offer(NamedTuple):
    """What the checkout has for a workspace."""

    stamps: dict[str, str]  # The files to carry, each with its stamp.
    too_large: list[str]
    installed: list[str]  # Dependency folders and caches, which are not carried.
    empty_folders: Sequence[str] = ()
    head: bytes = b""  # What the person had checked out.


def offer(repository: Repository, too_large: list[str]) -> Offer:
    """Chooses the files to carry. What is known to be `too_large` is not measured again."""
    lister = untracked.Lister(repository.top, repository.prefix)
    ignored = _untracked(repository, "--ignored", "--exclude-standard", "--directory")
    entries = [entry for entry in ignored if not lister.is_installed(entry)]
    if (listing := repository.top / LIST).is_file():
        needed = [entry for entry in entries if _is_needed(repository, entry)]
        listed = _untracked(repository, "--ignored", f"--exclude-from={listing}", "--directory")
        entries = [*needed, *_within(listed, entries), *_within(entries, listed)]
    if hooks := repository.hooks_in_tree:
        entries += _untracked(repository, "--", repository.to_top(hooks))

    skipped = set(too_large)
    groups = {
        entry: {
            path: untracked.stamp(lister.locate(path))
            for path in islice(lister.files([entry]), MOST_FILES + 1)
            if path not in repository.ownership.ledger and not path.endswith("/.git")
        }
        for entry in _outermost(entries)
        if entry not in skipped
    }
    sizes = {entry: sum(map(untracked.size_in, group.values())) for entry, group in groups.items()}
    stamps: dict[str, str] = {}
    room, left_out = MOST_BYTES, list(too_large)
    for entry in sorted(groups, key=lambda one: (not _is_needed(repository, one), sizes[one])):
        if sizes[entry] > room or len(stamps) + len(groups[entry]) > MOST_FILES:
            left_out.append(entry)
        else:
            stamps |= groups[entry]
            room -= sizes[entry]
    empty = [entry for entry, group in groups.items() if entry.endswith("/") and not group]
    return Offer(stamps, left_out, sorted(lister.installed), empty, _head(repository))


def renewed(repository: Repository, last: Offer) -> Offer:
    """The last offer stands while the person is on another branch, which ignores other files."""
    return offer(repository, last.too_large) if last.head in (b"", _head(repository)) else last


def learn_secrets(repository: Repository, stamps: Mapping[str, str]) -> None:
    """Has the secrets in these files masked from now on, even after the person replaces them."""
    paths = sorted(filter(shapes.may_hold_settings, stamps), key=lambda path: path.count("/"))
    for path in {*paths[:_MOST_SETTINGS_FILES], *filter(shapes.is_dotenv, paths)}:
        _learn_from(repository.project.root / path, stamps[path])


@cache
def _learn_from(path: Path, _stamp: str) -> None:
    """The stamp is for the cache: a file is read again only once it has changed."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST_SETTINGS:
            found = set(shapes.in_settings(path.name, path.read_text(errors="replace")))
            if len(found) <= _MOST_SECRETS or shapes.is_dotenv(path.name):
                masking.learn(found)


def bring(clone: Clone, wanted: Mapping[str, str], copies: Copies) -> Copies:
    """Copies what is missing or has changed in the checkout.

    A copy that the agent changed stays so, unless it is a hook or steers the loop.
    """
    brought = {}
    for path, stamp in wanted.items():
        (original, copied), now = copies.get(path, ("", "")), clone.stamp(path)
        if now and path not in copies:
            continue  # The tip tracks it, or the workspace has made its own.
        if not now or original != stamp or (now != copied and _is_needed(clone.repository, path)):
            with suppress(FileNotFoundError, PermissionError):
                copy_in(clone, path)
                # So that `make` never takes what the person has built for up to date.
                os.utime(clone.path(path), (untracked.LONG_AGO,) * 2, follow_symlinks=False)
            copied = clone.stamp(path)
        brought[path] = [stamp, copied]
    return brought


def copy_in(clone: Clone, path: str) -> None:
    top, target = clone.repository.top, clone.vacate(path)
    original = top / clone.repository.to_top(path)
    if original.is_symlink() and (link := Path(os.readlink(original))).is_relative_to(top):
        target.symlink_to(clone.folder / link.relative_to(top))
    else:
        untracked.copy(original, target)


def _head(repository: Repository) -> bytes:
    return (repository.project.git_dir / "HEAD").read_bytes()


def _is_needed(repository: Repository, path: str) -> bool:
    return repository.is_hook(path) or path == ".ralph/" or repository.ownership.steers(path)


def _untracked(repository: Repository, *options: str) -> list[str]:
    return list(map(repository.from_top, repository.git.paths("ls-files", "--others", *options)))


def _within(paths: list[str], entries: list[str]) -> list[str]:
    folders, known = tuple(entry for entry in entries if entry.endswith("/")), set(entries)
    return [path for path in paths if path in known or path.startswith(folders)]


def _outermost(entries: list[str]) -> Iterator[str]:
    """Git lists a folder whose every file is ignored, and then those files."""
    folder = None
    for entry in sorted(set(entries)):
        if not (folder and entry.startswith(folder)):
            folder = entry if entry.endswith("/") else None
            yield entry
