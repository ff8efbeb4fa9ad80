"""Puts what an agent has for a person into the inbox: concerns, and edits to guarded files."""

import re

from .config import FILE
from .formats.tasks.model import read_reason
from .project import Project
from .records import console
from .records.inbox import Inbox, id_of
from .records.journal import Page
from .repo import proposals
from .repo.repository import Repository
from .text import count, one_line, some

_LABEL = r"[ *_`#>•\d.)-]{0,8}(?:%s)[*_]{0,2}:[*_]{0,2}"
# A concern goes on to the end of its paragraph, or to the next label.
_CONCERN = re.compile(
    r"(?im)^"
    + _LABEL % "concerns?"
    + r"\s*+((?:(?!^"
    + _LABEL % "concerns?|commit|verdict"
    + r").+\n?)+)"
)
_BULLET = re.compile(r"(?m)^ {0,3}(?:[-*•]|\d+[.)]) ")
_MOST_IN_A_REPLY, _LINES_SHOWN, _SETTINGS_SHOWN = 50, 6, 40


def in_reply(text: str) -> list[str]:
    found = []
    for paragraph in _CONCERN.findall(text.replace("\r\n", "\n")):
        parts = _BULLET.split(paragraph) if _BULLET.match(paragraph) else [paragraph]
        found += [one_line(part, 1000).strip("* ") for part in parts]
    is_real = (concern for concern in found if concern and read_reason(concern.partition(". ")[0]))
    return list(is_real)[:_MOST_IN_A_REPLY]


def hear(project: Project, page: Page, reply: str) -> None:
    for concern in in_reply(reply):
        item_id, title = id_of("c", concern.casefold().rstrip(".")), f"Concern, from: {page.title}"
        if Inbox(project).bring_up(item_id, "concern", title, concern, specs=page.specs):
            console.warn(f"Concern: {concern}")


def propose(repository: Repository, ref: str, branch: str) -> None:
    """The same edit, made again, is one proposal."""
    old, new = repository.resolve(f"{ref}^"), repository.resolve(ref)
    changes, lines = repository.project_changes(old, new), []
    # The settings come first and get more room, since one line there can turn the checks off.
    for path, how in sorted(changes.items(), key=lambda change: change[0] != FILE)[:100]:
        if len(changes) > 1 or how != "M":
            lines.append({"A": "Adds", "D": "Deletes"}.get(how, "Changes") + f" {path}")
        lines += proposals.changed_lines(repository, old, new, path) if how != "D" else []
    # What happens to each file matters more than any line of it.
    kept = sorted(range(len(lines)), key=lambda n: lines[n][0] in "+-")
    kept = kept[: _SETTINGS_SHOWN if FILE in changes else _LINES_SHOWN]
    shown = [one_line(lines[n], 160) for n in sorted(kept)]
    if hidden := len(lines) - len(shown):
        shown.append(f"and {count(hidden, 'more line')}")
    item_id, title = id_of("p", *changes, lines or ref), f"Proposed edit to {some(changes)}"
    inbox = Inbox(repository.project)
    if changes and inbox.bring_up(
        item_id, "proposal", title, "\n".join(shown), ref=ref, branch=branch
    ):
        text = f"Left out edits to guarded files: {some(changes)}"
        console.warn(f"{text}\nThey wait in the inbox, and on {ref}")
