"""Which tasks wait for which: the ids on `After:` lines, and in a story's `dependsOn`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from ...errors import Refusal
from ...text import one_line
from .identity import LABEL

if TYPE_CHECKING:
    from .model import Task

_LINE = re.compile(r"(?i)[\W_]*+(?:after|blocked[ -]by|depends[ -]on)[*_` ]*+[:：](.*)")
_IN_TITLE = re.compile(r"(?i)\((?:after:|(?:blocked by|depends on):?) ([^()]*)\)")
_NOTHING = re.compile(r"(?i)|none|nothing|n/a|[-–—]+")


def named(title: str, details: Iterable[str]) -> tuple[str, ...]:
    """The ids that a task of a plan names."""
    lists = [found[1] for found in map(_LINE.match, details) if found]
    lists += _IN_TITLE.findall(title) if "(" in title else ()
    if not lists:
        return ()
    parts = re.split(r"[,;&+]|\band\b", re.sub(r"\([^()]*\)", "", ",".join(lists)))
    texts = (part.strip(" \t*_`[].") for part in parts)
    ids = (label["label"] if (label := LABEL.match(text)) else text for text in texts)
    return tuple(dict.fromkeys(one for one in ids if not _NOTHING.fullmatch(one)))


class Dependencies:
    """An id that no task has is taken as met, since finished tasks get pruned."""

    def __init__(self, tasks: Sequence["Task"], name: str) -> None:
        self.waits: dict[int, list[int]] = {}  # For a task's place, those of its open needs.
        self.unknown: dict[Task, list[str]] = {}
        if not any(task.after and not task.done for task in tasks):
            return
        places = defaultdict[str, list[int]](list)
        for place, task in enumerate(tasks):
            places[_plain(task.id)].append(place)
        for place, task in enumerate(tasks):
            for other in task.after if not task.done else ():
                if not (found := places.get(_plain(other))):
                    self.unknown.setdefault(task, []).append(other)
                    continue
                # Sections may reuse an id. The nearest above is meant.
                needed = found[max(bisect_left(found, place) - 1, 0)]
                if not tasks[needed].done:
                    self.waits.setdefault(place, []).append(needed)
        try:
            TopologicalSorter(self.waits).prepare()
        except CycleError as error:
            cycle = [tasks[place] for place in reversed(error.args[1])]
            chain = one_line(" needs ".join(task.id for task in cycle), 300)
            raise Refusal(
                f"{name}:{cycle[0].line} has a dependency cycle: {chain}. "
                "Remove one of these dependencies."
            ) from None


def _plain(task_id: str) -> str:
    return re.sub(r"^(task|step|story|item)? ?#?(?=\d)", "", task_id.casefold())
