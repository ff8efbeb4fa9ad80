"""The second opinion: a fresh, read-only agent judges work that passes but looks wrong."""

import re

from ..agents import Reply
from ..repo.repository import Repository
from ..repo.versions import Candidate
from ..text import head, one_line, tail
from .verdicts import Opinion

_APPROVAL = re.compile(r"[*_`]*verdict[*_]*:[*_ ]*approve[*_`.]*", re.IGNORECASE)
_MOST_PATHS = 200


def diff(repository: Repository, candidate: Candidate, doubts: list[str]) -> str:
    """What is in doubt comes first, in case it is cut."""
    named = [path for path in candidate.changes if path in " ".join(doubts)]
    others = [path for path in candidate.changes if path not in named]
    groups = ([repository.ownership.task_file], named, others[:_MOST_PATHS])
    return "".join(repository.patch(candidate.base.tree, candidate.tree, group) for group in groups)


def opinion_in(reply: Reply, doubts: list[str]) -> Opinion:
    text = reply.text.strip()
    if not reply.finished:
        return Opinion(doubts, False, f"The reviewer did not finish. {one_line(reply.detail)}")
    if _APPROVAL.fullmatch(text.rpartition("\n")[2].strip()):
        return Opinion(doubts, True, head(text, 2000))
    if not re.search("(?i)verdict.{1,5}reject", text.rpartition("\n")[2]):
        text = f"The reviewer gave no verdict. It ended with: {tail(text, 300)}"
    return Opinion(doubts, False, tail(text, 1500))
