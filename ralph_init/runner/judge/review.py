"""The second opinion: a fresh, read-only agent judges work that passes but looks wrong."""

import re
from collections.abc import Sequence

from ..agents import Reply
from ..repo import kinds
from ..text import fenced, one_line, tail
from . import patches
from .doubts import Case, Doubt
from .doubts.edits import Edit, File
from .verdicts import Opinion

_APPROVAL = re.compile(r"[*_`]*verdict[*_]*:[*_ ]*approve[*_`.]*", re.IGNORECASE)
_REJECTION = re.compile(r"[*_`]*verdict.{1,5}reject[*_`.]*", re.IGNORECASE)
_MOST_FILES = 40
# How many characters each part of the prompt may have. The reviewer can read the files for more.
_CLAIM, _OPINION, _DOUBTFUL, _BACKGROUND, _WHOLE = 1200, 2000, 10_000, 6000, 12_000


def evidence(case: Case, doubts: Sequence[Doubt]) -> list[tuple[str, str]]:
    """The sections of the reviewer's prompt that follow the task, each with its title."""
    spots = [spot for doubt in doubts for spot in doubt.spots]
    named = {spot.path for spot in spots}
    edits = sorted(case.edits, key=lambda edit: _rank(edit, named))
    task_file = File(case.repository.ownership.task_file, "")
    readable = [Edit(task_file, task_file, False)]
    readable += (edit for edit in edits[:_MOST_FILES] if not kinds.is_generated(edit.path))
    doubtful, others = zip(*(patches.split(case, edit, spots) for edit in readable), strict=True)
    room = _BACKGROUND if all(doubt.spots for doubt in doubts) else _WHOLE
    state = "marked the task done" if case.work.now.done else "left the task open"
    checks = ", ".join(f"`{one_line(check)}`" for check in case.config.checks)
    facts = f"The agent {state}." + (f" These checks pass: {checks}." if checks else "")
    files = [_listed(edit) for edit in edits[:_MOST_FILES]]
    if len(edits) > _MOST_FILES:
        files.append(f"and {len(edits) - _MOST_FILES:,} more")
    sections = {
        "What the agent said": tail(case.work.reply.text.strip(), _CLAIM),
        "Changed files": "\n".join(files),
        "The doubtful changes": patches.fitted(doubtful, _DOUBTFUL),
        "The other changes" if any(doubtful) else "The changes": patches.fitted(others, room),
    }
    return [
        ("Causes for doubt", "".join(f"- {doubt.text}\n" for doubt in doubts) + f"\n{facts}"),
        *((title, fenced(body)) for title, body in sections.items() if body),
    ]


def _rank(edit: Edit, named: set[str]) -> tuple[bool, ...]:
    """Files in doubt come first, then source, then tests."""
    is_named = edit.old.path in named or edit.new.path in named
    is_code = kinds.is_source(edit.path) and not kinds.is_generated(edit.path)
    return not is_named, not is_code, kinds.is_test(edit.path)


def _listed(edit: Edit) -> str:
    old, new = one_line(edit.old.path), one_line(edit.new.path)
    if old and new and old != new:
        return f"renamed {old} -> {new}"
    return f"{'changed' if old and new else 'added' if new else 'deleted'} {new or old}"


def opinion_in(reply: Reply, doubts: list[str]) -> Opinion:
    """Reads the reviewer's verdict. A long reply keeps its end, where the reasons stand."""
    if not reply.finished:
        return Opinion(doubts, False, f"The reviewer did not finish. {one_line(reply.detail)}")
    text = reply.text.strip()
    verdict = text.rpartition("\n")[2].strip()
    is_approved = bool(_APPROVAL.fullmatch(verdict))
    if _REJECTION.fullmatch(verdict):  # The reasons are quoted in prompts and in advice.
        text = text.removesuffix(verdict).strip() or "It gave no reason."
    elif not is_approved and not _REJECTION.search(verdict):
        text = f"The reviewer gave no verdict. It ended with: {tail(text, 300)}"
    return Opinion(doubts, is_approved, tail(text, _OPINION))
