"""What the modules of this package are given (a `Case`), and what they return (a `Doubt`)."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...config import Config
from ...repo.repository import Repository
from ...repo.versions import Candidate
from ...system.commands import Result
from ...text import some
from ...work import Work
from . import edits


@dataclass(frozen=True, eq=False)
class Case:
    repository: Repository
    work: Work  # As the agent left it.
    candidate: Candidate  # As the hooks and the checks left it.
    results: Sequence[Result]

    @property
    def config(self) -> Config:
        return self.repository.project.config

    @cached_property
    def edits(self) -> list[edits.Edit]:
        return edits.read(self.repository, self.candidate)


class Spot(NamedTuple):
    """A place in the change that the reviewer should look at."""

    path: str
    line: int = 0  # 0 stands for the whole file.
    is_old: bool = False  # The path and the line are those from before the change.


class Doubt(NamedTuple):
    text: str
    spots: Sequence[Spot] = ()  # Empty if all of the work is in doubt.


def at(spots: Iterable[Spot], what: str) -> Iterator[Doubt]:
    """One doubt that names the files, if there is any spot."""
    if found := list(spots):
        yield Doubt(f"{what} in {some(dict.fromkeys(spot.path for spot in found))}.", found)


def surplus(
    these: Iterable[tuple[Hashable, Spot]], those: Iterable[tuple[Hashable, Spot]]
) -> list[Spot]:
    """The spots of each thing that `these` has more often than `those`. A move cancels out."""
    mine = list(these)
    extra = Counter(thing for thing, _ in mine) - Counter(thing for thing, _ in those)
    return [spot for thing, spot in mine if thing in extra]
