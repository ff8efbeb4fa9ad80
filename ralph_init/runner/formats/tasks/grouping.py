"""Steps that are not indented: Kiro's `1.1` below `1.`, and the boxes under a task's heading."""

import re
from bisect import bisect_left

from . import marks
from .checkboxes import Box, Outline
from .marks import DONE, OPEN, SKIPPED

_NUMBER = re.compile(r"[\s*_]*+(\d++(?:\.\d++)*+)\.?[\s*_]")
_STATUS_DONE = re.compile(r"(?i)[\s*_-]*+status\W{1,8}(?:done|completed?)\W*+$")


def by_number(outline: Outline) -> None:
    """Makes the boxes `1.1` and `1.2` steps of the task `1.` right above them."""
    tasks: list[Box] = []
    prefix = ""
    for box in outline.tasks:
        number = _NUMBER.match(box.text)
        if number and prefix and number[1].startswith(prefix) and box.above == tasks[-1].above:
            _absorb(tasks[-1], box, outline)
        else:
            tasks.append(box)
            prefix = f"{number[1]}." if number and not box.is_heading else ""
    outline.tasks = tasks


def by_heading(outline: Outline, lines: list[str], label: str) -> None:
    """A heading that starts with the `label` is a task, unless a box has the same label."""
    starts = re.compile(rf"[\W_]*?(?:Task (?=T))?({label})").match
    boxes = {box.line: box for box in outline.tasks}
    boxed = {found[1] for box in outline.tasks if (found := starts(box.text))}
    tasks: list[Box] = []
    task: Box | None = None  # The task whose section is being read.
    has_boxes = False
    for line in [*sorted([*boxes, *outline.headings]), len(lines)]:
        box, above = boxes.get(line), outline.headings_above.get(line, ())
        text = marks.heading_text(lines[line]) if line in outline.headings_above else ""
        found = starts(text)
        is_task = bool(found and found[1] not in boxed)
        if task and box:
            _absorb(task, box, outline)
            has_boxes = True
        elif task and (is_task or task.line not in above):
            # Without boxes, "1. Overview" and a heading that only holds other tasks are no work.
            if has_boxes or not (task.line in above or _NUMBER.match(task.text)):
                tasks.append(_closed(task, line, outline, lines, has_boxes))
            task = None
        elif box:
            tasks.append(box)
        if is_task:
            task, has_boxes = Box(line, OPEN, "", text), False
            task.above, task.is_heading = above, True
    outline.tasks = tasks


def _closed(task: Box, end: int, outline: Outline, lines: list[str], has_boxes: bool) -> Box:
    """A heading without a mark of its own counts as ticked when all its boxes are."""
    _extend(task, next(n for n in range(end, 0, -1) if lines[n - 1].strip()), outline)
    if marks.is_dropped(task.text) or (has_boxes and not task.steps):
        task.state = SKIPPED
    elif state := marks.heading_state(lines[task.line]):
        task.state = state
    elif has_boxes:
        task.state = DONE if all(step.ticked for step in task.steps) else OPEN
    elif any(_STATUS_DONE.match(lines[line]) for line in task.prose):
        task.state = DONE
    return task


def _absorb(task: Box, box: Box, outline: Outline) -> None:
    _extend(task, box.line, outline)
    task.prose += box.prose
    task.end = box.end
    if box.state != SKIPPED:
        task.steps += [box, *box.steps]


def _extend(task: Box, end: int, outline: Outline) -> None:
    """Makes the task reach to that line, with the text in between."""
    task.prose += outline.prose[
        bisect_left(outline.prose, task.end) : bisect_left(outline.prose, end)
    ]
    task.end = end
