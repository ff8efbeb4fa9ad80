"""prd.json: stories with a priority, a done flag and, at times, dependencies."""

import json
import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count, zip_longest
from typing import Any

from ...errors import Refusal
from ...files import BOM
from ...text import one_line
from .. import jsontext
from ..toolkits import Feature
from .dependencies import Dependencies
from .identity import Trace
from .mentions import named_specs
from .model import (
    NO_REASON,
    Step,
    Task,
    TaskList,
    answered,
    read_reason,
    written_exchange,
    written_reason,
)

Fields = dict[str, Any]

# Keys are compared in lower case and without separators. The first that is present counts.
_LISTS = ("userstories", "stories", "tasks", "features", "items")
_PROJECT_NAMES = ("project", "projectname", "name", "title")
_IDS = ("id", "storyid", "taskid")
_TITLES = ("title", "name", "story", "task", "summary", "description", "text")
_DONE_FLAGS = ("passes", "passed", "complete", "completed", "done", "status")
_CRITERIA = ("acceptancecriteria", "acceptance", "criteria", "steps")
_DEPENDENCIES = ("dependson", "dependencies", "blockedby", "deps")
_REASONS = ("blockedreason", "blockerreason")
_REMARKS = ("blocked", *_REASONS, "question", "answer")
_SKIPPED = re.compile(r"(?i)\W*(cancell?ed|deferred|skipped)\W*")
_DONE = re.compile(r"\W*(true|yes|1|done|completed?|pass(e[ds]|ing)?|finished|closed)\W*", re.I)
_RANKS = {
    **dict.fromkeys(("critical", "highest", "urgent", "blocker"), 0),
    **dict.fromkeys(("high", "must", "musthave"), 1),
    **dict.fromkeys(("medium", "med", "normal", "should", "shouldhave"), 2),
    **dict.fromkeys(("low", "could", "couldhave", "nicetohave"), 3),
    "lowest": 4,
}
_NUMBER = re.compile(r"p?(-?\d+(?:\.\d+)?)")
_BAD_BRANCH = re.compile(  # The rules of `git check-ref-format --branch`.
    r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|^[-/.]|/\.|\.lock(/|$)|[/.]$|^(HEAD|@)$"
)
_LONGEST_BRANCH = 240  # In bytes: git keeps a branch in a file of that name.
_EXAMPLE = '{"userStories": [{"id": "US-001", "title": "…", "priority": 1, "passes": false}]}'


class Prd(TaskList):
    def __init__(self, text: str, name: str, feature: Feature) -> None:
        super().__init__(text, name, feature)
        self.tasks: list[Task] = []
        self._stories: list[Fields] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._list_start = 0
        self._about: Fields = {}
        if text.removeprefix(BOM).strip():
            self._read()
        self._places = {id(task): place for place, task in enumerate(self.tasks)}
        self.dependencies = Dependencies(self.tasks, name)

    def order(self) -> list[int]:
        return sorted(super().order(), key=lambda n: _rank(self._stories[n].get("priority")))

    def describe(self, task: Task) -> str:
        story = json.JSONDecoder().raw_decode(self.text, self._starts[self._place(task)])[0]
        about = (_first(self._about, _PROJECT_NAMES), self._about.get("description"))
        heading = ": ".join(one_line(part, 300) for part in about if isinstance(part, str) and part)
        shown = json.dumps(story, indent=1, ensure_ascii=False).encode(errors="replace").decode()
        return f"# {heading}\n{shown}" if heading else shown

    def traces(self) -> list[Trace]:
        return [
            Trace(task.title, task.done, task.id, details=str(story.get("description")))
            for task, story in zip(self.tasks, self._stories, strict=True)
        ]

    def with_blocked(self, task: Task, reason: str) -> str:
        start = self._starts[self._place(task)]
        key = self._spellings(start).get("blocked", "blocked")
        return jsontext.with_member(self.text, start, key, written_reason(reason))

    def with_answer(self, task: Task, question: str, answer: str) -> str:
        """A second answer turns both members into lists."""
        place, source = self._place(task), self.source(task)
        story, keys = self._stories[place], self._spellings(self._starts[place])
        exchanges, new = _exchanges(story), written_exchange(question, answer)
        if any(new) and new not in exchanges:
            for key, texts in zip(
                ("question", "answer"), zip(*exchanges, new, strict=True), strict=True
            ):
                if any(texts):
                    value = texts if exchanges else texts[0]
                    source = jsontext.with_member(source, 0, keys.get(key, key), value)
        if str(story.get("status")).lower() == "blocked":
            source = jsontext.with_member(source, 0, keys["status"], "pending")
        for key in ("blocked", *_REASONS):
            if key in keys:
                source = jsontext.without_member(source, 0, keys[key])
        return self.with_sources({place: source})

    def with_reopened(self, task: Task) -> str:
        return self.with_sources({self._place(task): self._flagged(task, done=False)})

    def source(self, task: Task, naming: Sequence[str] = ()) -> str:
        place = self._place(task)
        text = self.text[self._starts[place] : self._ends[place]]
        return jsontext.with_member(text, 0, "specs", naming) if naming and not task.specs else text

    def ticked(self, task: Task, like: Task) -> str:
        return self._flagged(task, done=task.done or like.done)

    def with_sources(self, sources: Mapping[int, str]) -> str:
        text = self.text
        for place in sorted(sources, reverse=True):
            text = text[: self._starts[place]] + sources[place] + text[self._ends[place] :]
        return text

    def with_tasks_of(
        self, other: TaskList, added: Sequence[int], anchors: Mapping[int, int]
    ) -> str:
        if not self.tasks:
            return other.text
        indent = self.text[self._list_start + 1 : self._starts[0]]
        known, stories = sorted(anchors), defaultdict[int, list[str]](list)
        taken = {task.id for task in self.tasks}
        for place in added:
            earlier = bisect(known, place)
            anchor = anchors[known[earlier - 1]] if earlier else -1
            task = other.tasks[place]
            story, members = other.source(task), json.loads(other.source(task))
            if task.id in taken and "id" in members:  # The other file was renumbered.
                free = next(n for k in count(2) if (n := f"{task.id}-{k}") not in taken)
                story = jsontext.with_member(story, 0, "id", free)
            stories[anchor].append(story)
        first = stories.pop(-1, [])
        groups = {
            place: [self.source(self.tasks[place]), *stories[place]] for place in {0, *stories}
        }
        groups[0][:0] = first
        return self.with_sources({place: f",{indent}".join(one) for place, one in groups.items()})

    def with_task(self, title: str, detail: str, spec: str) -> str:
        taken = {task.id for task in self.tasks}
        name = next(f"AUDIT-{n}" for n in count(1) if f"AUDIT-{n}" not in taken)
        story = {"id": name, "title": title, "description": detail + f" (`{spec}`)" * bool(spec)}
        indent, last = self.text[self._list_start + 1 : self._starts[0]], len(self.tasks) - 1
        key, value = self._flag(last, done=False)
        added = json.dumps(
            {**story, key: value}, indent=2 if "\n" in indent else None, ensure_ascii=False
        )
        added = added.replace("\n", indent)
        return self.with_sources({last: f"{self.source(self.tasks[last])},{indent}{added}"})

    def _flagged(self, task: Task, *, done: bool) -> str:
        if done == task.done:
            return self.source(task)
        return jsontext.with_member(self.source(task), 0, *self._flag(self._place(task), done=done))

    def _flag(self, place: int, *, done: bool) -> tuple[str, object]:
        """The key and the value that say so, in that story's own way."""
        flag = next((k for k in _DONE_FLAGS if self._stories[place].get(k) is not None), "passes")
        value = ("done" if done else "pending") if flag == "status" else done
        return self._spellings(self._starts[place]).get(flag, flag), value

    def _read(self) -> None:
        text = self.text
        document = self._decode()
        stories, start = document, jsontext.skip(text, int(text.startswith(BOM)))
        if isinstance(document, dict):
            self._about = _fields(document)
            places = {
                _plain(key): at.value_start for key, at in jsontext.members(text, start).items()
            }
            self._read_branch(places)
            lists = [key for key in _LISTS if isinstance(self._about.get(key), list)]
            if key := next((key for key in lists if self._about[key]), lists[0] if lists else None):
                stories, start = self._about[key], places[key]
        if not isinstance(stories, list):
            raise self._refusal(start, f"has no list of stories. The format is {_EXAMPLE}")
        spans, self._list_start = jsontext.elements(text, start), start
        self._starts, self._ends = [span[0] for span in spans], [span[1] for span in spans]
        line, counted = 1, 0
        for number, (story, start) in enumerate(zip(stories, self._starts, strict=True), 1):
            if not isinstance(story, dict) or not story:
                raise self._refusal(start, f"holds something that is no story. Use {_EXAMPLE}")
            line, counted = line + text.count("\n", counted, start), start
            self._stories.append(fields := _fields(story))
            self.tasks.append(_task(fields, number, line))

    def _decode(self) -> object:
        try:
            return json.loads(self.text.removeprefix(BOM))
        except json.JSONDecodeError as error:
            place, cause = (
                f"{self.name}:{error.lineno}:{error.colno}",
                error.msg.removesuffix(" at"),
            )
        except (RecursionError, ValueError):
            place, cause = self.name, "it is nested too deeply, or a number is too long"
        raise Refusal(
            f"{place} is not valid JSON: {cause}. Correct it; "
            "JSON has no comments, no code fences and no comma before a closing bracket."
        )

    def _read_branch(self, places: dict[str, int]) -> None:
        key = "branchname" if "branchname" in places else "branch"
        branch = self._about.get(key)
        if isinstance(branch, str) and is_branch_name(branch.strip()):
            self.branch = branch.strip()
        elif key == "branchname" and branch is not None and str(branch).strip():
            raise self._refusal(
                places[key],
                f"has a branchName that git does not allow: {one_line(json.dumps(branch), 80)}. "
                'Use letters, digits, "-" and "/", as in "ralph/my-feature".',
            )

    def _place(self, task: Task) -> int:
        """Stories can be equal in every field, as on one line, so the very object comes first."""
        place = self._places.get(id(task))
        return self.tasks.index(task) if place is None else place

    def _spellings(self, story_start: int) -> dict[str, str]:
        return {_plain(key): key for key in jsontext.members(self.text, story_start)}

    def _refusal(self, position: int, problem: str) -> Refusal:
        line = self.text.count("\n", 0, position) + 1
        return Refusal(f"{self.name}:{line} {problem}")


def is_branch_name(name: str) -> bool:
    return not _BAD_BRANCH.search(name) and 0 < len(name.encode()) <= _LONGEST_BRANCH


def _task(story: Fields, number: int, line: int) -> Task:
    flag = _first(story, _DONE_FLAGS)
    done = flag if isinstance(flag, bool) else bool(_DONE.fullmatch(str(flag)))
    skipped = not done and bool(_SKIPPED.fullmatch(str(story.get("status"))))
    story_id = _id(story) or str(number)
    criteria = [_criterion(item) for item in _items(_first(story, _CRITERIA))]
    needs = map(_id, _items(_first(story, _DEPENDENCIES)))
    texts = [
        str(item) for key, value in story.items() if key not in _REMARKS for item in _items(value)
    ]
    return Task(
        story_id,
        _title(story) or story_id,
        done,
        done,
        None if done or skipped else _blocked(story),
        named_specs("\n".join(texts)),
        tuple([Step(title, done) for title in criteria]),
        line,
        tuple(filter(None, (part.strip() for ids in needs for part in ids.split(",")))),
        skipped,
        answered(_exchanges(story)) if "answer" in story else (),
    )


def _exchanges(story: Fields) -> list[tuple[str, str]]:
    asked, said = (
        [_line(str(text)) for text in _items(story.get(key))] for key in ("question", "answer")
    )
    return list(zip_longest(asked, said, fillvalue=""))


def _blocked(story: Fields) -> str | None:
    blocked = story.get("blocked")
    if isinstance(blocked, str):
        return read_reason(blocked) if blocked.strip() else None
    if blocked or str(story.get("status")).lower() == "blocked":
        return read_reason(str(_first(story, _REASONS) or "")) or NO_REASON
    return None


def _rank(priority: object) -> float:
    """Stories without a priority that can be read come last."""
    if type(priority) is int or (type(priority) is float and not math.isnan(priority)):
        return priority
    word = str(priority).strip().lower()
    number = _NUMBER.match(word)
    return float(number[1]) if number else _RANKS.get(_plain(word), math.inf)


def _id(value: object) -> str:
    found = _first(value, _IDS) if isinstance(value, dict) else value
    return "" if found is None else _line(str(found))


def _title(fields: Fields) -> str:
    text = next((str(fields[key]) for key in _TITLES if fields.get(key)), "")
    return _line(text.strip().partition("\n")[0])


def _criterion(item: object) -> str:
    return (isinstance(item, dict) and _title(item)) or _line(str(item))


def _line(text: str) -> str:
    return text.strip() if text.isprintable() else one_line(text, len(text) + 1)


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _first(fields: Fields, keys: tuple[str, ...]) -> object:
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def _fields(source: Fields) -> Fields:
    return {_plain(key): value for key, value in source.items()}


@lru_cache(maxsize=1000)
def _plain(key: str) -> str:
    return re.sub(r"[-_ ]", "", key.lower())
