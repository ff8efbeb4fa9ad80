"""Steps that are not indented: Kiro's `1.1` below `1.`, and the boxes under ralphex's headings."""

import re
from bisect import bisect_left

from .markdown import Box, Outline
from .marks import DONE, OPEN, SKIPPED

_NUMBER = re.compile(r"[\s*_]*+(\d++(?:\.\d++)*+)\.?[\s*_]")
TASK_HEADING = re.compile(r"(?i) *+#++ ++([\W_]*+(?:task|iteration)\s[^:]+:.*)")


def by_number(outline: Outline) -> None:
    tasks: list[Box] = []
    prefix = ""
    for box in outline.tasks:
        number = _NUMBER.match(box.text)
        if number and prefix and number[1].startswith(prefix) and box.above == tasks[-1].above:
            _absorb(tasks[-1], box, outline)
        else:
            tasks.append(box)
            prefix = f"{number[1]}." if number else ""
    outline.tasks = tasks


def by_heading(outline: Outline, lines: list[str]) -> None:
    """A heading has no mark of its own. It counts as ticked when all its boxes are."""
    tasks: list[Box] = []
    headed: list[Box] = []
    headings = {
        line: found for line in outline.headings if (found := TASK_HEADING.match(lines[line]))
    }
    for box in outline.tasks:
        line = next((line for line in reversed(box.above) if line in headings), None)
        if line is None:
            tasks.append(box)
            continue
        if not tasks or tasks[-1].line != line:
            if tasks and tasks[-1].line > line:  # Tasks of their own lie between.
                tasks.append(box)
                continue
            tasks.append(task := Box(line, OPEN, "", headings[line][1]))
            task.above, task.is_heading = box.above[: box.above.index(line)], True
            headed.append(task)
        _absorb(tasks[-1], box, outline)
    for task in headed:
        following = bisect_left(outline.headings, task.end)
        end = outline.headings[following] if following < len(outline.headings) else len(lines)
        _extend(task, next(n for n in range(end, 0, -1) if lines[n - 1].strip()), outline)
        is_done = all(step.ticked for step in task.steps)
        task.state = SKIPPED if not task.steps else DONE if is_done else OPEN
    outline.tasks = tasks


def _absorb(task: Box, box: Box, outline: Outline) -> None:
    _extend(task, box.line, outline)
    task.prose += box.prose
    task.end = box.end
    if box.state != SKIPPED:
        task.steps += [box, *box.steps]


def _extend(task: Box, end: int, outline: Outline) -> None:
    """The text on the way becomes the task's."""
    task.prose += outline.prose[
        bisect_left(outline.prose, task.end) : bisect_left(outline.prose, end)
    ]
    task.end = end
