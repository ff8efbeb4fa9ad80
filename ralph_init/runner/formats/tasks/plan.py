"""A Markdown plan: each outermost checkbox is a task, and the boxes inside it are its steps."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from ...errors import Refusal
from ...files import BOM
from ...text import printable
from .. import toolkits
from ..toolkits import Feature
from . import dependencies, grouping, remarks, titles
from .checkboxes import Box, Outline
from .identity import LABEL, Trace, match
from .leftovers import first_leftover
from .marks import BLOCKED, DONE, SKIPPED, heading_state, is_unwanted, marked, marked_heading
from .mentions import named_specs
from .model import (
    NO_REASON,
    Step,
    Task,
    TaskList,
    answered,
    too_many,
    written_exchange,
    written_reason,
)

MOST_LINES = 500_000
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_SPEC_LINE = re.compile(r"[\W_]*+spec(ification)?s?[*_ ]*:", re.I)
_OPEN_BOX = re.compile(r"[\s>]*+(?:[-+*]|\d+[.)])\s+\[[ ~/]\]\s")


class Plan(TaskList):
    def __init__(self, text: str, name: str, feature: Feature) -> None:
        super().__init__(text, name, feature)
        body = text.removeprefix(BOM)
        if max(body.count("\n"), body.count("\r")) > MOST_LINES:
            raise too_many(name, MOST_LINES, "lines")
        self._lines = _LINE_END.split(body)[::2] if "\r" in body else body.split("\n")
        if "\x1b" in body:  # Colour codes come along with text pasted from a terminal.
            self._lines = list(map(printable, self._lines))
        self._outline = outline = Outline(self._lines, name)
        toolkit = toolkits.of(name)
        # Without a box, a file in docs/plans/ may be any document.
        heading_marks = (heading_state(self._lines[n]) for n in outline.headings)
        if toolkit.task_heading and (toolkit.specs or outline.tasks or any(heading_marks)):
            grouping.by_heading(outline, self._lines, toolkit.task_heading)
        grouping.by_number(outline)
        self._unwanted: dict[tuple[int, ...], bool] = {}
        self._boxes = {box.line + 1: box for box in outline.tasks}
        self._loose_lines = frozenset(outline.prose)
        self._inherited: dict[tuple[int, ...], tuple[str, ...]] = {}
        self.tasks = [self._task(box, number) for number, box in enumerate(outline.tasks, 1)]
        self.dependencies = dependencies.Dependencies(self.tasks, name)
        if self.tasks and not any(task.is_left for task in self.tasks):
            self._refuse_hidden_tasks(name)
            self.leftover_line = first_leftover(self._lines, outline)
        self.needs_converting = bool(self.leftover_line) if self.tasks else outline.has_text

    def describe(self, task: Task) -> str:
        box = self._boxes[task.line]
        above = [self._lines[line] for line in box.above if line != box.line]
        return "\n".join([*above, *self._lines[box.line : box.end]])

    def how_to_finish(self, task: Task) -> str:
        box = self._boxes[task.line]
        if box.is_heading and self._has_own_mark(box):
            return "append `[x]` to its heading, or tick the box there, and tick any steps"
        return "tick it and its steps, `[x]`"

    def order(self) -> list[int]:
        """Tasks that are headings come first. A box outside them is a closing check."""
        boxes = self._outline.tasks
        return sorted(super().order(), key=lambda place: not boxes[place].is_heading)

    def section(self, place: int) -> Hashable:
        return self._outline.tasks[place].above

    def traces(self) -> list[Trace]:
        lines = self._lines
        return [
            Trace(
                task.title,
                task.done,
                section=tuple([lines[line] for line in box.above]),
                details=(
                    task.specs,
                    *[step.title for step in task.steps],
                    *[lines[line] for line in box.prose if not remarks.EXCHANGE.match(lines[line])][
                        :1
                    ],
                ),
            )
            for task, box in zip(self.tasks, self._outline.tasks, strict=True)
        ]

    def question(self, task: Task, earlier_source: str) -> str | None:
        """A question may go on below its line, as with a list of choices."""
        box = self._boxes[task.line]
        if task.blocked is None or not (blocks := self._blocked_lines(box)):
            return task.blocked
        first, known = min(blocks), set(earlier_source.split("\n"))
        rest = (self._lines[line] for line in box.prose if line > first)
        return " ".join([task.blocked, *(line.strip() for line in rest if line not in known)])

    def with_blocked(self, task: Task, reason: str) -> str:
        box = self._boxes[task.line]
        reason = _inert(written_reason(reason))
        if blocks := self._blocked_lines(box):
            line = next(iter(blocks))
            lead = re.split("(?i)[*_`[]*blocked", self._lines[line], maxsplit=1)[0]
            return self._edited({line: [f"{lead}Blocked: {reason}"]})
        last = box.lead_end - 1
        return self._edited({last: [self._lines[last], f"{box.indent}Blocked: {reason}"]})

    def with_answer(self, task: Task, question: str, answer: str) -> str:
        box = self._boxes[task.line]
        edits = {line: [marked(self._lines[line], done=False)] for line in _marked_blocked(box)}
        if edits := edits | {line: [] for line in self._blocked_lines(box)}:
            unblocked = self.reread(self._edited(edits))
            same = next(other for other in unblocked.tasks if other.line == task.line)
            return unblocked.with_answer(same, question, answer)
        asked, said = written_exchange(_inert(question), _inert(answer))
        exchanges = remarks.exchanges(self._lines, box.prose)
        if (asked, said) in exchanges.values():
            return self.text
        parts = (("Question", asked), ("Answer", said))
        added = [f"{box.indent}{label}: {text}" for label, text in parts if text]
        last = max(exchanges, default=box.lead_end - 1)
        return self._edited({last: [self._lines[last], *added]})

    def with_reopened(self, task: Task) -> str:
        box = self._boxes[task.line]
        ticked = [one for one in (box, *box.steps) if one.ticked and self._has_own_mark(one)]
        return self._edited({one.line: [self._marked(one, done=False)] for one in ticked})

    def source(self, task: Task, naming: Sequence[str] = ()) -> str:
        box = self._boxes[task.line]
        text = "\n".join(self._lines[box.line : self._end(box)])
        if naming and not task.specs and not self.feature.specs:
            first, newline, rest = text.partition("\n")
            return f"{first} ({', '.join(map(_mention, naming))}){newline}{rest}"
        return text

    def ticked_source(self, task: Task, like: Task) -> str:
        box = self._boxes[task.line]
        own, theirs = ([Trace(*step) for step in one.steps] for one in (task, like))
        pairs = zip(box.steps, match(own, theirs), strict=True)
        boxes = [step for step, place in pairs if place is not None and like.steps[place].done]
        lines = self._lines[box.line : self._end(box)]
        if like.ticked and self._has_own_mark(box):
            boxes.append(box)
        for one in (one for one in boxes if not one.ticked):
            lines[one.line - box.line] = self._marked(one, done=True)
        return "\n".join(lines)

    def with_sources(self, sources: Mapping[int, str]) -> str:
        replacements: dict[int, list[str]] = {}
        for place, source in sources.items():
            box = self._outline.tasks[place]
            *others, last = range(box.line, self._end(box))
            replacements |= {line: [] for line in others} | {last: source.split("\n")}
        return self._edited(replacements)

    def with_tasks_of(
        self, other: TaskList, added: Sequence[int], anchors: Mapping[int, int]
    ) -> str:
        """A task stays under its own heading, which may name its spec."""
        assert isinstance(other, Plan)
        boxes = other._outline.tasks
        last = max((n for n, line in enumerate(self._lines) if line.strip()), default=0)
        sections: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for place in sorted(anchors):
            sections[boxes[place].above].append(place)
        above: dict[int, list[str]] = defaultdict(list)
        below: dict[int, list[str]] = defaultdict(list)
        appended: list[str] = []
        for place in added:
            box, lines = boxes[place], other.source(other.tasks[place]).split("\n")
            gap = [""] if box.line and not other._lines[box.line - 1].strip() else []
            neighbours = sections[box.above]
            if earlier := bisect(neighbours, place):
                anchor = self._outline.tasks[anchors[neighbours[earlier - 1]]]
                below[self._end(anchor) - 1] += gap + lines
            elif neighbours:
                above[self._outline.tasks[anchors[neighbours[0]]].line] += lines
            elif box.above and not (place and boxes[place - 1].line > box.above[-1]):
                appended += ["", *other._lines[box.above[-1] : box.line], *lines]
            else:
                appended += gap + lines
        below[last] += appended
        return self._edited({n: [*above[n], self._lines[n], *below[n]] for n in {*above, *below}})

    def with_task(self, title: str, detail: str, spec: str) -> str:
        """The new task follows the spec's last. In another tool's file it gets the next label."""
        title, detail = _inert(title), _inert(detail)
        if spec and (spec,) != self.feature.specs:
            title += f" ({_mention(spec)})"
        boxes = self._outline.tasks
        places = [
            place
            for place, task in enumerate(self.tasks)
            if (spec in task.specs or boxes[place].is_heading)
            and not self._is_unwanted(boxes[place].above)
        ]
        if not places:
            added = self.reread(f"## Found by the audit\n\n- [ ] {title}\n  {detail}")
            return self.with_tasks_of(added, [0], {})
        last = max(places, key=lambda place: (boxes[place].is_heading, place))
        task, box = self.tasks[last], boxes[last]
        first = self._lines[box.line]
        if self.feature.specs or box.is_heading:
            title = titles.next_label(task.title) + title
        if box.is_heading:
            lines = ["", f"{first.split()[0]} {title}", "", f"- [ ] {detail}"]
        else:
            margin = re.split(r"[^\s>]", first, maxsplit=1)[0]
            lines = [f"{margin}- [ ] {title}", f"{margin}  {detail}"]
        return self.with_sources({last: "\n".join([self.source(task), *lines])})

    def spaced(self) -> str:
        pairs = pairwise(zip(self.tasks, self._outline.tasks, strict=True))
        return self._edited(
            {
                box.line - 1: [self._lines[box.line - 1], box.indent.rstrip()]
                for (previous, previous_box), (task, box) in pairs
                if previous_box.end == box.line and previous.specs != task.specs
            }
        )

    def _task(self, box: Box, number: int) -> Task:
        title, lines = titles.plain(box.text), self._lines
        label, ticked = LABEL.match(title), box.state == DONE
        steps = (
            tuple([Step(titles.plain(one.text), one.ticked) for one in box.steps])
            if box.steps
            else ()
        )
        done = ticked and (not steps or all(step.done for step in steps))
        skipped = not done and (box.state == SKIPPED or self._is_unwanted(box.above))
        text, details = "\n".join(lines[box.line : box.end]), box.prose
        answers: tuple[str, ...] = ()
        if details and remarks.may_be_in(text):
            # A spec or a task that a reason or an answer mentions is not this task's own.
            left_out = {n for n in details if remarks.EXCHANGE.match(lines[n])}
            left_out.update(self._blocked_lines(box))
            text = "\n".join([lines[n] for n in range(box.line, box.end) if n not in left_out])
            details = [line for line in details if line not in left_out]
            answers = answered(remarks.exchanges(self._lines, box.prose).values())
        is_left = not (done or skipped)
        task_id = label["label"] if label else str(number)
        after = dependencies.named(title, [lines[line] for line in details]) if is_left else ()
        if steps and task_id in after:  # A step may say that it comes after its own task.
            after = tuple(one for one in after if one != task_id)
        return Task(
            task_id,
            title,
            done,
            ticked,
            self._reason(box) if is_left else None,
            self.feature.specs or named_specs(text) or self._specs_above(box.above),
            steps,
            box.line + 1,
            after,
            skipped,
            answers,
        )

    def _has_own_mark(self, box: Box) -> bool:
        """False only for an unmarked heading with steps, which is done when they are."""
        return not (box.is_heading and box.steps) or bool(heading_state(self._lines[box.line]))

    def _marked(self, box: Box, *, done: bool) -> str:
        return (marked_heading if box.is_heading else marked)(self._lines[box.line], done=done)

    def _reason(self, box: Box) -> str | None:
        if reasons := self._blocked_lines(box):
            return next(iter(reasons.values()))
        return NO_REASON if _marked_blocked(box) else None

    def _is_unwanted(self, above: tuple[int, ...]) -> bool:
        if above not in self._unwanted:
            self._unwanted[above] = any(is_unwanted(self._lines[line]) for line in above)
        return self._unwanted[above]

    def _end(self, box: Box) -> int:
        """The line after the task, and after any `Blocked:` line that follows it unindented."""
        return box.end + 1 if box.end in self._blocked_lines(box) else box.end

    def _blocked_lines(self, box: Box) -> dict[int, str]:
        """A `Blocked:` line may follow its task without an indent."""
        return remarks.reasons(self._lines, box, with_next_line=box.end in self._loose_lines)

    def _specs_above(self, above: tuple[int, ...]) -> tuple[str, ...]:
        """The specs of the nearest heading or list item in `above` that names any."""
        if above and above not in self._inherited:
            nearest = above[-1]
            named = named_specs(self._lines[nearest]) or self._spec_lines.get(nearest)
            self._inherited[above] = named or self._specs_above(above[:-1])
        return self._inherited.get(above, ())

    @cached_property
    def _spec_lines(self) -> dict[int, tuple[str, ...]]:
        """For each heading, the specs that the first `Spec:` line of its section names."""
        headings = self._outline.headings
        return {
            headings[section - 1]: named_specs(self._lines[line])
            for line in reversed(self._outline.prose)
            if _SPEC_LINE.match(self._lines[line]) and (section := bisect(headings, line))
        }

    def _refuse_hidden_tasks(self, name: str) -> None:
        opener = self._outline.unclosed
        if opener is not None and any(_OPEN_BOX.match(line) for line in self._lines[opener:]):
            raise Refusal(
                f"{name}:{opener + 1} starts a code fence or comment that never ends, "
                "which hides the open tasks below it. Close it."
            )

    def _edited(self, replacements: dict[int, list[str]]) -> str:
        """Replaces each numbered line by a list of lines, and leaves every other byte as it is."""
        body = self.text.removeprefix(BOM)
        pieces = _LINE_END.split(body)  # Lines and their ends, in turns.
        for line, new in replacements.items():
            newline = pieces[min(2 * line + 1, len(pieces) - 2)] if len(pieces) > 1 else "\n"
            pieces[2 * line] = newline.join(new)
        for line in (line for line, new in replacements.items() if not new):
            pieces[min(2 * line + 1, len(pieces) - 1)] = ""
        return self.text[: len(self.text) - len(body)] + "".join(pieces)


def _mention(spec: str) -> str:
    """The path, in backticks if it would not be recognised without them."""
    return spec if named_specs(spec) == (spec,) else f"`{spec}`"


def _marked_blocked(box: Box) -> list[int]:
    """The lines of the task whose box is `[BLOCKED]`."""
    return [one.line for one in (box, *box.steps) if one.state == BLOCKED]


def _inert(text: str) -> str:
    """Breaks up `<!--`, which would hide the tasks below it."""
    return text.replace("<!--", "<! --")
