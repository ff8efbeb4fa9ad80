"""Puts what an agent has for a person into the inbox: concerns, and edits to guarded files."""

import re
from collections.abc import Sequence

from .formats.tasks.model import read_reason
from .project import Project
from .records import console
from .records.inbox import Inbox, id_of
from .records.journal import Page
from .text import one_line, some

_LINE = re.compile(r"(?im)^[ *_`#>•\d.)-]{0,8}concerns?[*_]{0,2}:[*_]{0,2}\s*(?:[-*] )?(.+)$")
_NEXT_LABEL = re.compile(r"(?i)\W*(commit|verdict)\b.{0,10}:")
_MOST_IN_A_REPLY, _LINES_SHOWN = 10, 4


def in_reply(text: str) -> list[str]:
    found = (line.strip(" *\r") for line in _LINE.findall(text))
    return [
        one_line(line, 1000)
        for line in found
        if line and read_reason(line) and not _NEXT_LABEL.match(line)
    ][:_MOST_IN_A_REPLY]


def hear(project: Project, page: Page, reply: str) -> None:
    for concern in in_reply(reply):
        item_id = id_of("c", *re.findall(r"\w+", concern.casefold()))
        title = f"Concern, from: {page.title}"
        if Inbox(project).bring_up(item_id, "concern", title, concern, page.specs):
            console.warn(f"Concern: {concern}")


def propose(project: Project, ref: str, paths: Sequence[str], lines: Sequence[str]) -> None:
    """`lines` are those that it adds and removes. The same edit, made again, is one proposal."""
    shown = [one_line(line, 160) for line in lines[:_LINES_SHOWN]]
    shown += [f"and {len(lines) - _LINES_SHOWN:,} more lines"] * (len(lines) > _LINES_SHOWN)
    item_id, title = id_of("p", paths, lines or ref), f"Proposed edit to {some(paths)}"
    if Inbox(project).bring_up(item_id, "proposal", title, "\n".join(shown), (), ref):
        console.warn(
            f"Left out edits to guarded files: {some(paths)}\nThey wait in the inbox, and on {ref}"
        )
