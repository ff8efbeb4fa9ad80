"""Finds the checkboxes of a Markdown text, by CommonMark's rules for blocks.

It is more lenient than CommonMark only where a line is plainly meant as a task: a typographic
bullet, a missing space (`-[ ]`, `- []`), or a numbered box right below a paragraph.
"""

import re
from typing import NamedTuple

from ...errors import Refusal
from . import marks
from .marks import BOX, DONE, OPEN, SKIPPED
from .model import MOST_TASKS, too_many

DEEPEST = 100
_OTHER_BULLETS = "•◦▪‣–—"
_MARKER = re.compile(
    r"(?:[-+*]|(\d{1,9})[.)]|"
    rf"[{_OTHER_BULLETS}](?=\s*[\[☐☑☒]))(?:[ \xa0]+|$|(?=\[[ xX]\] ))"
)
_RULE = re.compile(r"([-*_])(?: *\1){2,}+ *$")
_UNDERLINE = re.compile(r"(?:=+|-+) *$")
_HEADING = re.compile(r"#{1,6}(?=[ \xa0]|$)")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details"
    "|dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header"
    "|hr|html|iframe|legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|param"
    "|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul"
)
_BLANK = r"^ *$"
_HTML = (  # How a block starts and ends. They are compiled on first use: few plans need them.
    (r"<!--", r"-->"),
    (r"(?i)<(pre|script|style|textarea)([ >]|$)", r"(?i)</(pre|script|style|textarea)>"),
    (r"<\?", r"\?>"),
    (r"<!\[CDATA\[", r"\]\]>"),
    (r"<![A-Za-z]", r">"),
    (rf"(?i)</?({_TAGS})([ >]|/>|$)", _BLANK),
)
_LONE_TAG = r"""</?[A-Za-z][\w-]*+( ++[\w:.-]++( *= *("[^"]*"|'[^']*'|[^ "'=<>`]++))?)*+ */?> *$"""
_COMMON_BOXES = {"- [ ] ": OPEN, "- [x] ": DONE}
_STARTERS = frozenset(_OTHER_BULLETS + "-+*0123456789>#`~<=_")


class Heading(NamedTuple):
    level: int
    line: int


class Box:
    """A list item that starts with a checkbox. Lines count from 0."""

    __slots__ = (
        "above",
        "end",
        "indent",
        "is_heading",
        "lead_end",
        "line",
        "prose",
        "state",
        "steps",
        "text",
    )

    def __init__(self, line: int, state: str, indent: str, text: str) -> None:
        self.line = line
        self.state = state
        self.text = text  # The rest of its first line.
        self.is_heading = False
        self.indent = indent  # The prefix that makes a further line part of the item.
        self.lead_end = line + 1  # The line after the item's first paragraph.
        self.end = line + 1  # The line after the whole item.
        self.above: tuple[int, ...] = ()  # The headings and plain list items that it stands under.
        self.steps: list[Box] = []  # Without the skipped ones.
        self.prose: list[int] = []  # Its further lines, apart from code, comments and boxes.

    @property
    def ticked(self) -> bool:
        return self.state == DONE


class _Container(NamedTuple):
    width: int  # How far a list item's content is indented; 0 for a block quote.
    line: int
    task: Box | None  # The task that this item or quote belongs to.


class Outline:
    """A plan's tasks, headings and other text, found in one pass over its lines."""

    def __init__(self, lines: list[str], name: str) -> None:
        self.name = name
        self.tasks: list[Box] = []
        self.headings: list[int] = []
        self.headings_above: dict[int, tuple[int, ...]] = {}  # For each heading.
        self.prose: list[int] = []  # Lines of text outside tasks.
        self.raw: list[int] = []  # Lines outside tasks that a tag or an indent keeps from Markdown.
        self.has_text = False  # Whether there is more than headings, rules and comments.
        self._open: list[_Container] = []
        self._trail: list[Heading] = []  # The headings that the current line stands under.
        self._under: tuple[int, ...] = ()  # The lines of those headings.
        self._paragraph: int | None = None  # Where the open paragraph began.
        self._closer: re.Pattern[str] | None = None  # What ends the open fence or HTML block.
        self._opened_at = 0
        self._empty_item = False
        for number, line in enumerate(lines):
            # Shortcuts for the commonest lines: a plain task, and one more line of its text.
            if (state := _COMMON_BOXES.get(line[:6])) and line[6:7].isalnum() and not self._closer:
                self._empty_item = False
                self._enter_box(0, 2, Box(number, state, "  ", line[6:]))
            elif self._paragraph is not None and line[2:3].isalpha() and line.startswith("  "):
                self._add_text(number)
            else:
                self._read(number, line.expandtabs(4) if "\t" in line else line)
        # The line of a code fence or a comment that never ends.
        self.unclosed = self._opened_at if self._closer and self._closer.pattern != _BLANK else None

    def _read(self, number: int, line: str) -> None:
        containers, length = self._open, len(line)
        margin, first, depth = 0, length - len(line.lstrip(" \xa0")), 0
        for width, _, _ in containers:
            if not width:
                if not line.startswith(">", first):  # At any indent, as common parsers have it.
                    break
                margin, first = _after_quote_mark(line, first)
            elif first == length:
                if self._empty_item and depth == len(containers) - 1:
                    break
            elif first - margin >= width:
                margin += width
            else:
                break
            depth += 1
        self._empty_item = False
        if self._closer and depth == len(containers):
            if self._closer.search(line[margin:]):
                self._closer = None
            elif self._closer.pattern == _BLANK and not containers:
                self.raw.append(number)
        elif first == length:
            del containers[depth:]
            self._paragraph = self._closer = None
        else:
            self._closer = None
            self._read_content(number, line, margin, first, depth)
        if first < length and containers and (task := containers[-1].task):
            task.end = number + 1

    def _read_content(self, number: int, line: str, margin: int, first: int, depth: int) -> None:
        containers = self._open
        while first - margin < 4 and line[first] in _STARTERS:
            interrupts = self._paragraph is not None and depth == len(containers)
            if line[first] == ">":
                self._enter(depth, 0, number)
                margin, first = _after_quote_mark(line, first)
            elif self._read_leaf(number, line, first, depth, interrupts):
                return
            elif marker := _MARKER.match(line, first):
                content, mark_end = marker.end(), first + len(marker[0].rstrip())
                empty = content == len(line)
                inner = mark_end + 1 if empty or content - mark_end > 4 else content
                label = marks.ID_BEFORE_BOX.match(line, content)
                box_at = label.end() if label else content
                box = BOX.match(line, box_at) if content - mark_end <= 4 else None
                if interrupts and not box and (empty or int(marker[1] or 1) != 1):
                    break
                if box:
                    lead = line[:content]
                    indent = re.sub(r"[^>]", " ", lead) if ">" in lead else " " * content
                    text = line[content:box_at] + marks.text_after(box)
                    found = Box(number, marks.state(box), indent, text)
                    self._enter_box(depth, inner - margin, found)
                    return
                self._enter(depth, inner - margin, number)
                self._empty_item = empty
                margin, first = inner, content
            else:
                break
            depth += 1
            if first == len(line):
                return
        self.has_text = True
        if self._paragraph is None:  # An open paragraph takes the line, however it is indented.
            del containers[depth:]
            if first - margin >= 4:
                if not containers:
                    self.raw.append(number)
                return
            self._paragraph = number
        self._add_text(number)

    def _add_text(self, number: int) -> None:
        if self._open and (task := self._open[-1].task):
            task.prose.append(number)
            task.end = number + 1
            if self._paragraph == task.line:
                task.lead_end = number + 1
        else:
            self.prose.append(number)

    def _read_leaf(self, number: int, line: str, first: int, depth: int, interrupts: bool) -> bool:
        """Reads a heading, a rule, or the start of a fence or of HTML, if the line is one."""
        start = line[first]
        if start == "#" and (heading := _HEADING.match(line, first)):
            self._add_heading(len(heading[0]), number, depth)
        elif interrupts and start in "=-" and _UNDERLINE.match(line, first):
            assert self._paragraph is not None
            self._add_heading(1 if start == "=" else 2, self._paragraph, depth)
        elif start in "`~" and (fence := _FENCE.match(line, first)):
            self._closer = re.compile(r"^ {0,3}" f"{fence[0]}{start}* *$")
            self._opened_at, self.has_text = number, True
        elif start == "<" and (end := _html_end(line[first:], self._paragraph is None)):
            self._closer = None if re.search(end, line[first:]) else re.compile(end)
            self._opened_at = number
            self.has_text |= end != "-->"
        elif not (start in "-*_" and _RULE.match(line, first)):
            return False
        del self._open[depth:]
        self._paragraph = None
        return True

    def _add_heading(self, level: int, number: int, depth: int) -> None:
        if not depth:
            self._trail = [*(h for h in self._trail if h.level < level), Heading(level, number)]
            self._under = tuple([heading.line for heading in self._trail])
            self.headings.append(number)
            self.headings_above[number] = self._under[:-1]

    def _enter(self, depth: int, width: int, number: int, box: Box | None = None) -> None:
        if depth >= DEEPEST:
            raise Refusal(f"{self.name}:{number + 1} is nested over {DEEPEST} deep. Flatten it.")
        containers = self._open
        del containers[depth:]
        task = containers[-1].task if containers else None
        if box and task:
            if box.state != SKIPPED:
                task.steps.append(box)
        elif box:
            if len(self.tasks) == MOST_TASKS:
                raise too_many(self.name)
            box.above = self._under
            if containers:
                box.above += tuple([parent.line for parent in containers if parent.width])
            self.tasks.append(box)
        containers.append(_Container(width, number, task or box))
        self._paragraph = None

    def _enter_box(self, depth: int, width: int, box: Box) -> None:
        if box.state == OPEN and marks.is_dropped(box.text):
            box.state = SKIPPED
        self._enter(depth, width, box.line, box)
        self._paragraph, self.has_text = box.line, True


def _after_quote_mark(line: str, mark: int) -> tuple[int, int]:
    margin = mark + 1 + line.startswith(" ", mark + 1)
    return margin, len(line) - len(line[margin:].lstrip(" "))


def _html_end(text: str, may_be_any_tag: bool) -> str | None:
    for start, end in _HTML:
        if re.match(start, text):
            return end
    return _BLANK if may_be_any_tag and re.match(_LONE_TAG, text) else None
