"""What the judge can say of an attempt."""

from collections.abc import Sequence
from typing import NamedTuple

from ..repo.versions import Candidate
from ..system.commands import Result


class Opinion(NamedTuple):
    doubts: list[str]
    approved: bool
    text: str


class Accepted(NamedTuple):
    candidate: Candidate
    results: Sequence[Result] = ()
    opinion: Opinion | None = None


class Rejected(NamedTuple):
    reason: str
    detail: str = ""
    results: Sequence[Result] = ()
    opinion: Opinion | None = None
    lead: str = ""  # The reason without what it quotes from `detail`, for a reader who gets both.


class Blocked(NamedTuple):
    """The agent says that the task needs a person."""

    reason: str
