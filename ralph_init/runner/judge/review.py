"""The second opinion: a fresh, read-only agent judges work that passes but looks wrong."""

import re
from typing import NamedTuple

from .. import brief, work
from ..agents import calls
from ..records import console
from ..text import head, one_line, tail
from .doubts import Case

_APPROVAL = re.compile(r"[*_`]*verdict[*_]*:[*_ ]*approve[*_`.]*", re.IGNORECASE)
_MOST_PATHS = 200


class Opinion(NamedTuple):
    doubts: list[str]
    approved: bool
    text: str


def second_opinion(case: Case, doubts: list[str], claim: str) -> Opinion:
    run, flight, workspace = case.run, case.flight, case.run.workspace
    for doubt in doubts:
        console.warn(f"Second opinion: {doubt}")
    # What is in doubt comes first, in case the diff is cut.
    named = [path for path in case.work.changes if path in " ".join(doubts)]
    others = [path for path in case.work.changes if path not in named]
    groups = ([run.ownership.task_file], named, others[:_MOST_PATHS])
    diff = "".join(workspace.patch(flight.base, case.work.tree, group) for group in groups if group)
    prompt = brief.review(run, case.before, case.task, doubts, tail(claim, 1500), diff)
    reply = calls.ask(run, "review", prompt, case.task.title)

    if (left := work.collect(run, flight).tree) != case.work.tree:
        judged = workspace.make_commit(case.work.tree, flight.base, "Work under review")
        edited = workspace.changes(judged, left)
        run.undo("saved", "Undid edits made during the second opinion", judged, edited)

    text = reply.text.strip()
    if not reply.finished:
        return Opinion(doubts, False, f"The reviewer did not finish. {one_line(reply.detail)}")
    if _APPROVAL.fullmatch(text.rpartition("\n")[2].strip()):
        console.good("the second opinion approves")
        return Opinion(doubts, True, head(text, 2000))
    if not re.search("(?i)verdict.{1,5}reject", text.rpartition("\n")[2]):
        text = f"The reviewer gave no verdict. It ended with: {tail(text, 300)}"
    return Opinion(doubts, False, tail(text, 1500))
