"""Finds open work that a plan keeps outside its checkboxes, in a heading, a table or a list."""

import re
from bisect import bisect

from .checkboxes import Outline
from .marks import is_unwanted

_STATE = r"pending|to[ -]?do|not started|in[ -]progress"
_MARK = r"\[(?:[ ~/🔄🚧⏳]|wip|todo)\]|[⬜☐🔲□◻]|［.］|\( \)"
_OPEN_HEADING = rf"(?i){_MARK}|\w.?.?[\[(:–—-] ?\W?\W?\W?\W?(?:{_STATE})\W*+$|^\W*\[(?:{_STATE})\]"
_OPEN_STATUS = r"(?i)[\s>*_-]*+status\W{1,8}" rf"(?:{_STATE})\W*+$"
_OPEN_MARK = rf"(?i)[\s\d.)>*_+-]*+(?:{_MARK})[ *_]++(?!(?:{_STATE}|open)\W*+(?:$|\|))\w"
_OPEN_CELL = rf"(?i)\| *+(?:{_MARK}|[^\w|]*+(?:{_STATE})[^\w|]*+) *+\|"
_LEFT = r"remaining|outstanding|unfinished|(?:still|left) to do|open(?= )"
_OPEN_LIST = rf"(?i)\W*+(?:{_STATE}|{_LEFT})(?: work| tasks| items)?\W*+$"
_ODD_BOX = r"[\s>]*+(?:[-+*]|\d+[.)]) ++[*_`]*+\[(?!P\]|\d+\])[^\[\]]*+\][*_`]*+ ++\w"
_HIDDEN_BOX = r"\s*+(?:[-+*]|\d+[.)]) \[ \] "
_TASK_ID = r"(?:[-+*] ++\*\*(T\d\d++)(?:\*\*|:)(?![-,&]| ?(?:\+|→|->))|.*?\b(T\d\d++)[*_]*+ \[ \])"
_ITEM = r"(?i)(?:[-+*]|\d+[.)]) ++(?!\W*+(?:none|nothing|no |n/a|all ))\W*+\w"


def first_leftover(lines: list[str], outline: Outline) -> int | None:
    """The first line, counted from 1, that tells of open work without a checkbox.

    A status such as "pending" above ticked boxes is merely out of date, so it does not count.
    """
    boxed = {line for box in outline.tasks for line in (box.line, *box.above)}
    neighbours = {line for box in outline.tasks for line in (box.line - 1, box.end)}
    found = [n for n in outline.headings if n not in boxed and re.search(_OPEN_HEADING, lines[n])]
    found += [n for n in outline.raw if re.match(_HIDDEN_BOX, lines[n])]
    own = (one.line for box in outline.tasks for one in (box, *box.steps))
    ids = {label for line in own for label in re.findall(r"\bT\d\d+", lines[line])}
    for number in outline.prose:
        line, section = lines[number], bisect(outline.headings, number)
        heading = outline.headings[section - 1] if section else None
        in_row = line.count("|") > 3 and re.search(_OPEN_CELL, line)  # Two cells would be a legend.
        if heading is not None and is_unwanted(lines[heading]):
            continue
        is_odd_box = number in neighbours and re.match(_ODD_BOX, line)  # Such as `- [LATER] Pour`.
        named = re.match(_TASK_ID, line[:200])
        is_unboxed = named and ids.isdisjoint(named.groups())  # Such as `- **T031** Pour`.
        if in_row or is_odd_box or is_unboxed or re.match(_OPEN_MARK, line):
            found.append(number)
        elif heading is not None and heading not in boxed:
            listed = re.match(_ITEM, line) and re.match(_OPEN_LIST, lines[heading][:100])
            if listed or re.match(_OPEN_STATUS, line):
                found.append(number)
    return min(found) + 1 if found else None
