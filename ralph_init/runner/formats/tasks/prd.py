"""A prd.json as a task list: the order of its stories, and the loop's edits to them."""

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import count

from ...text import one_line
from .. import jsontext, toolkits
from ..toolkits import Feature
from . import story
from .dependencies import Dependencies
from .identity import Trace
from .model import Task, TaskList, written_exchange, written_reason
from .prd_file import PrdFile

_PROJECT_NAMES = ("project", "projectname", "name", "title")


class Prd(TaskList):
    def __init__(self, text: str, name: str, feature: Feature) -> None:
        super().__init__(text, name, feature)
        file = PrdFile(text, name, feature.tag)
        self.tasks, self.branch = file.tasks, file.branch
        self._stories, self._about = file.stories, file.about
        self._places = {id(task): place for place, task in enumerate(self.tasks)}
        self.dependencies = Dependencies(self.tasks, name, [one.list_start for one in file.stories])

    def order(self) -> list[int]:
        def urgency(place: int) -> tuple[int, float]:
            placed = self._stories[place]
            return placed.list_start, story.rank(placed.fields.get("priority"))

        return sorted(super().order(), key=urgency)

    def section(self, place: int) -> Hashable:
        return self._stories[place].list_start

    def describe(self, task: Task) -> str:
        about = (story.first(self._about, _PROJECT_NAMES), self._about.get("description"))
        heading = ": ".join(one_line(part, 300) for part in about if isinstance(part, str) and part)
        shown = json.dumps(json.loads(self.source(task)), indent=1, ensure_ascii=False)
        shown = shown.encode(errors="replace").decode()
        return f"# {heading}\n{shown}" if heading else shown

    def how_to_finish(self, task: Task) -> str:
        key, value = story.done_flag(self.source(task), done=True)
        return f'set its `"{key}"` to {json.dumps(value)}'

    def traces(self) -> list[Trace]:
        return [
            Trace(task.title, task.done, task.id, details=str(placed.fields.get("description")))
            for task, placed in zip(self.tasks, self._stories, strict=True)
        ]

    def with_blocked(self, task: Task, reason: str) -> str:
        start = self._stories[self._place(task)].start
        key = story.spellings(self.text, start).get("blocked", "blocked")
        return jsontext.with_member(self.text, start, key, written_reason(reason))

    def with_answer(self, task: Task, question: str, answer: str) -> str:
        """A second answer turns `question` and `answer` into lists."""
        source, fields = self.source(task), self._fields(task)
        keys = story.spellings(source)
        earlier, new = story.exchanges(fields), written_exchange(question, answer)
        if any(new) and new not in earlier:
            questions, answers = zip(*earlier, new, strict=True)
            for key, texts in (("question", questions), ("answer", answers)):
                if any(texts):
                    value = texts if earlier else texts[0]
                    source = jsontext.with_member(source, 0, keys.get(key, key), value)
        if str(fields.get("status")).lower() == "blocked":
            source = jsontext.with_member(source, 0, keys["status"], "pending")
        for key in ("blocked", *story.REASONS):
            if key in keys:
                source = jsontext.without_member(source, 0, keys[key])
        return self.with_sources({self._place(task): source})

    def with_reopened(self, task: Task) -> str:
        reopened = story.with_done_flag(self.source(task), done=False)
        return self.with_sources({self._place(task): reopened})

    def source(self, task: Task, naming: Sequence[str] = ()) -> str:
        placed = self._stories[self._place(task)]
        text = self.text[placed.start : placed.end]
        return jsontext.with_member(text, 0, "specs", naming) if naming and not task.specs else text

    def ticked_source(self, task: Task, like: Task) -> str:
        source = self.source(task)
        if like.done and not task.done:
            source = story.with_done_flag(source, done=True)
        finished = {step.title for step in like.steps if step.done}
        due = [
            place
            for place, subtask in enumerate(story.subtasks(self._fields(task)))
            if story.is_open(subtask) and story.title(subtask) in finished
        ]
        if due:
            key = story.spellings(source)["subtasks"]
            spans = jsontext.elements(source, jsontext.members(source, 0)[key].value_start)
            for start, end in (spans[place] for place in reversed(due)):
                ticked = story.with_done_flag(source[start:end], done=True)
                source = source[:start] + ticked + source[end:]
        return source

    def with_sources(self, sources: Mapping[int, str]) -> str:
        text, newline = self.text, "\r\n" if "\r\n" in self.text else "\n"
        for place in sorted(sources, reverse=True):
            placed = self._stories[place]
            source = re.sub(r"\r?\n", newline, sources[place])
            text = text[: placed.start] + source + text[placed.end :]
        return text

    def with_tasks_of(
        self, other: TaskList, added: Sequence[int], anchors: Mapping[int, int]
    ) -> str:
        if not self.tasks:
            return other.text
        before: dict[int, str] = defaultdict(str)  # The text to put before the story at a place.
        after: dict[int, str] = defaultdict(str)
        known, taken = sorted(anchors), {task.id for task in self.tasks}
        for place in added:
            task = other.tasks[place]
            source = other.source(task)
            # The id is taken if the other file's stories were renumbered.
            if task.id in taken and "id" in (members := json.loads(source)):
                free = _free_id(members["id"], taken)
                source = jsontext.with_member(source, 0, "id", free)
                taken.add(str(free))
            earlier = bisect(known, place)
            above, below = known[max(earlier - 1, 0) : earlier], known[earlier : earlier + 1]
            own_list = [one for one in above + below if other.section(one) == other.section(place)]
            near = next(iter(own_list or above or below), None)
            if near is not None and near < place:
                after[anchors[near]] += f",{self._indent(anchors[near])}{source}"
            else:
                here = 0 if near is None else anchors[near]
                before[here] += f"{source},{self._indent(here)}"
        return self.with_sources(
            {n: before[n] + self.source(self.tasks[n]) + after[n] for n in {*before, *after}}
        )

    def with_task(self, title: str, detail: str, spec: str) -> str:
        """The new story comes last, and is written like the one before it."""
        last, taken = len(self.tasks) - 1, {task.id for task in self.tasks}
        last_id, indent = self._stories[last].fields.get("id"), self._indent(last)
        fields: story.Fields = {
            "id": _free_id(last_id if str(last_id).isdecimal() else "AUDIT", taken),
            "title": title,
            "description": f"{detail} (`{spec}`)" if spec else detail,
        }
        if toolkits.of(self.name).name == "Task Master":  # It refuses a task without these.
            fields |= {"priority": "medium", "dependencies": [], "subtasks": []}
        key, value = story.done_flag(self.source(self.tasks[last]), done=False)
        fields[key] = value
        added = json.dumps(fields, indent=2 if "\n" in indent else None, ensure_ascii=False)
        added = added.replace("\n", indent)
        return self.with_sources({last: f"{self.source(self.tasks[last])},{indent}{added}"})

    def criteria(self, task: Task) -> list[str]:
        return story.criteria(self._fields(task))

    def _indent(self, place: int) -> str:
        """The white space before the first story of the list that holds this one."""
        start = self._stories[place].list_start
        return self.text[start + 1 : jsontext.skip(self.text, start + 1)]

    def _fields(self, task: Task) -> story.Fields:
        return self._stories[self._place(task)].fields

    def _place(self, task: Task) -> int:
        """Looks the object itself up first, since two stories on one line can be equal."""
        place = self._places.get(id(task))
        return self.tasks.index(task) if place is None else place


def _free_id(like: object, taken: set[str]) -> int | str:
    """An unused id of the same kind. A number stays a number, as Task Master requires."""
    if not re.fullmatch(r"[0-9]{1,9}", str(like)):
        ids = (f"{like}-{number}" for number in count(2 if str(like) in taken else 1))
        return next(one for one in ids if one not in taken)
    number = max([int(one) for one in taken if one.isdecimal() and len(one) < 10], default=0) + 1
    return number if isinstance(like, int) else str(number)
