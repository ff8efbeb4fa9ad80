"""Which tasks wait for which: the ids on `After:` lines, and in a story's `dependsOn`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, takewhile
from typing import TYPE_CHECKING

from ...errors import Refusal
from ...text import one_line
from .identity import LABEL

if TYPE_CHECKING:
    from .model import Task

_LINE = re.compile(
    r"(?i)[\W_]*+(?:(?P<sure>after|blocked[ -]by|depends[ -]on)|dependencies|requires|needs)\b"
    r"[*_` ]*+(?P<colon>[:：])?(?P<rest>.*)"
)
_IN_TITLE = re.compile(r"(?i)\((?:after:|(?:blocked by|depends on):?) ([^()]*)\)")
_NOTHING = re.compile(r"(?i)|none|nothing|n/a|[-–—]+")
_RANGE = re.compile(r"\b([A-Z][A-Z-]{0,24})(\d{1,6}) ?(?:[-–—]|\.{2,3}|to|through) ?\1(\d{1,6})\b")
_SEPARATOR = re.compile(r"[,;&+]|\band\b|(?<=\d)(?: ?/ ?| )(?=[A-Z][A-Z-]*\d)")
_BULLET = re.compile(r"\s*[-+*] (.*)")


def named(title: str, details: Sequence[str]) -> tuple[str, ...]:
    """The ids that a task of a plan names."""
    ids = [one for text in _IN_TITLE.findall(title) for one in _ids(text)] if "(" in title else []
    for place, line in enumerate(map(_LINE.match, details)):
        if not line:
            continue
        # "After lunch" and "Requires: Redis" speak of no task, so there only a label counts.
        is_sure = bool(line["sure"] and line["colon"])
        ids += (one for one in _ids(line["rest"]) if is_sure or _is_label(one))
        if not line["rest"].strip("*_ "):
            below = (_BULLET.match(details[n]) for n in range(place + 1, len(details)))
            listed = (_ids(item[1]) for item in takewhile(bool, below) if item)
            ids += chain(*takewhile(lambda found: found and _is_label(found[0]), listed))
    return tuple(dict.fromkeys(ids))


def _ids(text: str) -> list[str]:
    text = _RANGE.sub(_spelled_out, re.sub(r"\([^()]*\)", "", text))
    parts = (part.strip(" \t*_`[].") for part in _SEPARATOR.split(text))
    ids = (label["label"] if (label := LABEL.match(part)) else part for part in parts)
    return [one for one in ids if not _NOTHING.fullmatch(one)]


def _is_label(text: str) -> bool:
    return bool(LABEL.fullmatch(text)) and not text[0].isdigit()


def _spelled_out(found: re.Match[str]) -> str:
    prefix, first, last = found.groups()
    numbers = range(int(first), int(last) + 1)[:1000]
    return ", ".join(f"{prefix}{number:0{len(first)}}" for number in numbers) or found[0]


class Dependencies:
    """An id that no task has is taken as met, since finished tasks get pruned."""

    def __init__(self, tasks: Sequence["Task"], name: str, lists: Sequence[int] = ()) -> None:
        """`lists` tells each task's tag or phase. An id is looked for there first."""
        self.waits: dict[int, list[int]] = {}  # By place, the open tasks that each waits for.
        self.unknown: dict[Task, list[str]] = {}  # The ids that each names, and no task has.
        if not any(task.after and task.is_left for task in tasks):
            return
        places = defaultdict[str, list[int]](list)
        for place, task in enumerate(tasks):
            places[_plain(task.id)].append(place)
        in_list = {(one, _plain(tasks[place].id)): place for place, one in enumerate(lists)}
        for place, task in enumerate(tasks):
            for other in task.after if task.is_left else ():
                if not (found := places.get(_plain(other))):
                    self.unknown.setdefault(task, []).append(other)
                    continue
                # Sections may reuse an id. The nearest above is meant.
                needed = found[max(bisect_left(found, place) - 1, 0)]
                if lists and lists[needed] != lists[place]:
                    needed = in_list.get((lists[place], _plain(other)), needed)
                if tasks[needed].is_left:
                    self.waits.setdefault(place, []).append(needed)
        try:
            TopologicalSorter(self.waits).prepare()
        except CycleError as error:
            cycle = [tasks[place] for place in reversed(error.args[1])]
            ring = one_line(" needs ".join(task.id for task in cycle), 300)
            raise Refusal(
                f"{name}:{cycle[0].line} has a dependency cycle: {ring}. "
                "Remove one of these dependencies."
            ) from None


def _plain(task_id: str) -> str:
    return re.sub(r"^(task|step|story|item)? ?#?(?=\d)", "", task_id.casefold())
