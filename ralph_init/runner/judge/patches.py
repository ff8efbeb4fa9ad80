"""Cuts a candidate's diff down to what a reviewer should read."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..text import head
from .doubts import Case
from .doubts.case import Spot
from .doubts.edits import LARGEST_FILE, Edit

_HUNK = re.compile(r"(?m)^(?=@@ -\d)")
# A long hunk, such as a new file, is cut into pieces of this many lines.
_PIECE = 40
_LONGEST_LINE = 400
_LEAST_SHOWN = 1000
_CUT = "[Cut here. Read the file for the rest.]\n"


def split(case: Case, edit: Edit, spots: Sequence[Spot]) -> tuple[str, str]:
    """The hunks of one file that hold a spot, and its other hunks."""
    old, new = edit.old.path, edit.new.path
    marked = {(one.is_old, one.line) for one in spots if one.path == (old if one.is_old else new)}
    pieces = list(_pieces(_patch(case, edit)))
    hits = [bool(lines & marked) for _, lines in pieces]
    if marked and not any(hits):  # The spot is in no hunk, so all of them are shown.
        hits = [True] * len(pieces)
    header = f"--- {old or '/dev/null'}\n+++ {new or '/dev/null'}\n"
    if old and new and old != new:
        header = f"rename from {old}\nrename to {new}\n"
    doubtful = "".join(text for (text, _), hit in zip(pieces, hits, strict=True) if hit)
    others = "".join(text for (text, _), hit in zip(pieces, hits, strict=True) if not hit)
    return doubtful and header + doubtful, header + others if others and new else ""


def fitted(patches: Sequence[str], room: int) -> str:
    """Joins patches within `room` characters.

    Short patches stay whole, and the long ones share what is left. The last ones may be left out.
    """
    patches = [patch for patch in patches if patch]
    needs = accumulate(min(len(patch), _LEAST_SHOWN) for patch in patches)
    shown = patches[: sum(need <= room for need in needs)]
    sizes = sorted(map(len, shown))
    share = room
    for index, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - index)):
            break
        room -= size
    text = "".join(
        patch if len(patch) <= share else patch[:share].rpartition("\n")[0] + f"\n{_CUT}"
        for patch in shown
    )
    return text if len(shown) == len(patches) else text + "[The other files are left out.]"


def _patch(case: Case, edit: Edit) -> str:
    repository, candidate = case.repository, case.candidate
    git = repository.git.using(f"core.bigFileThreshold={LARGEST_FILE}")
    paths = (repository.to_top(path) for path in (edit.old.path, edit.new.path) if path)
    patch = git.raw("diff-tree", "-p", "-M", candidate.base.tree, candidate.tree, "--", *paths)
    return patch.decode(errors="replace")


def _pieces(patch: str) -> Iterator[tuple[str, set[tuple[bool, int]]]]:
    """The text of each piece of the patch, and its lines as pairs of `is_old` and a number."""
    for hunk in _HUNK.split(patch)[1:]:
        header, *rows = hunk.removesuffix("\n").split("\n")
        old, new = (int(number) for number in re.findall(r" [-+](\d+)", header)[:2])
        size = _PIECE if len(rows) > 2 * _PIECE else 2 * _PIECE
        for start in range(0, len(rows), size):
            text, lines = f"@@ -{old} +{new} @@{head(header.split('@@', 2)[2], 80)}\n", set()
            for row in rows[start : start + size]:
                text += head(row.rstrip("\r"), _LONGEST_LINE) + "\n"
                if row[:1] in " -":
                    lines.add((True, old))
                    old += 1
                if row[:1] in " +":
                    lines.add((False, new))
                    new += 1
            yield text, lines
