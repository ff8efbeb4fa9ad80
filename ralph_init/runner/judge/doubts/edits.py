"""The files that a candidate changes, before and after, with renames as renames."""

from collections.abc import Iterable
from io import BytesIO
from typing import NamedTuple

from ...files import MEGABYTE
from ...repo import kinds
from ...repo.repository import Repository
from ...repo.versions import Candidate

LARGEST_FILE, _MOST_READ = MEGABYTE, 10 * MEGABYTE


class File(NamedTuple):
    path: str  # Empty if there is no such file.
    text: str


class Edit(NamedTuple):
    old: File
    new: File
    is_opaque: bool  # The file has changed, but is binary, generated or too large to read.

    @property
    def path(self) -> str:
        return self.new.path or self.old.path


def read(repository: Repository, candidate: Candidate) -> list[Edit]:
    if not candidate.changes:
        return []
    fields = iter(
        repository.git.paths("diff-tree", "-r", "-M", candidate.base.tree, candidate.tree)
    )
    pairs = []
    for record in fields:
        _, _, old_blob, new_blob, letter = record.split()
        old = repository.from_top(next(fields))
        new = repository.from_top(next(fields)) if letter.startswith("R") else old
        if old in candidate.changes or new in candidate.changes:
            old, new = "" if letter == "A" else old, "" if letter == "D" else new
            pairs.append(((old, old_blob), (new, new_blob)))
    wanted = (
        blob for pair in pairs for path, blob in pair if path and not kinds.is_generated(path)
    )
    texts = _texts(repository, wanted)
    return [
        Edit(File(old, texts.get(was, "")), File(new, texts.get(now, "")), False)
        if (was in texts or not old) and (now in texts or not new)
        else Edit(File(old, ""), File(new, ""), was != now)
        for (old, was), (new, now) in pairs
    ]


def _texts(repository: Repository, blobs: Iterable[str]) -> dict[str, str]:
    """The content of each blob that is text and is within the size limits."""
    sizes, room = {}, _MOST_READ
    for line in repository.git("cat-file", "--batch-check", stdin=_listed(blobs)).splitlines():
        blob, kind, *size = line.split()  # A submodule's commit is "missing".
        if kind == "blob" and blob not in sizes and int(size[0]) <= min(LARGEST_FILE, room):
            sizes[blob] = int(size[0])
            room -= sizes[blob]
    stream, texts = BytesIO(repository.git.raw("cat-file", "--batch", stdin=_listed(sizes))), {}
    for blob, length in sizes.items():
        stream.readline()
        if b"\0" not in (content := stream.read(length + 1)[:-1]):
            texts[blob] = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return texts


def _listed(blobs: Iterable[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()
