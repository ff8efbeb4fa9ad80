"""prd.json: stories with a priority, a done flag and, at times, dependencies."""

import json
import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, zip_longest
from typing import Any

from ...errors import Refusal
from ...files import BOM
from ...text import one_line
from .. import jsontext, toolkits
from ..toolkits import Feature
from .dependencies import Dependencies
from .identity import Trace
from .mentions import named_specs
from .model import (
    MOST_TASKS,
    NO_REASON,
    Step,
    Task,
    TaskList,
    answered,
    read_reason,
    too_many,
    written_exchange,
    written_reason,
)

Fields = dict[str, Any]

# Keys are compared in lower case and without separators. The first that is present counts.
_LISTS = ("userstories", "stories", "tasks", "features", "items")
_GROUPS = ("phases", "epics", "milestones", "sprints")
_DEEPEST_GROUP = 3
_MOST_BRACKETS = 1_000_000
_PROJECT_NAMES = ("project", "projectname", "name", "title")
_IDS = ("id", "storyid", "taskid")
_TITLES = ("title", "name", "story", "task", "summary", "description", "text")
_DONE_FLAGS = ("passes", "passed", "complete", "completed", "done", "status")
_CRITERIA = ("acceptancecriteria", "acceptance", "criteria", "steps")
_DEPENDENCIES = ("dependson", "dependencies", "blockedby", "deps")
_REASONS = ("blockedreason", "blockerreason")
_REMARKS = ("blocked", *_REASONS, "question", "answer")
_SKIPPED = re.compile(
    r"(?i)\W*(cancell?ed|deferred|skip(ped)?|won'?t[-_ ]?(do|fix)|out[-_ ]of[-_ ]scope)\W*"
)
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
        self._lists: list[int] = []  # For each story, where its list starts.
        self._about: Fields = {}
        if text.removeprefix(BOM).strip():
            self._read()
        self._places = {id(task): place for place, task in enumerate(self.tasks)}
        self.dependencies = Dependencies(self.tasks, name, self._lists)

    def order(self) -> list[int]:
        lists, stories = self._lists, self._stories
        return sorted(super().order(), key=lambda n: (lists[n], _rank(stories[n].get("priority"))))

    def section(self, place: int) -> Hashable:
        return self._lists[place]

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
        return self.with_sources({self._place(task): _flagged(self.source(task), done=False)})

    def source(self, task: Task, naming: Sequence[str] = ()) -> str:
        place = self._place(task)
        text = self.text[self._starts[place] : self._ends[place]]
        return jsontext.with_member(text, 0, "specs", naming) if naming and not task.specs else text

    def ticked(self, task: Task, like: Task) -> str:
        source, subtasks = self.source(task), _subtasks(self._stories[self._place(task)])
        if like.done and not task.done:
            source = _flagged(source, done=True)
        finished = {step.title for step in like.steps if step.done}
        if due := [
            n for n, one in enumerate(subtasks) if _is_open(one) and _title(one) in finished
        ]:
            key = self._spellings(self._starts[self._place(task)])["subtasks"]
            spans = jsontext.elements(source, jsontext.members(source, 0)[key].value_start)
            for start, end in (spans[place] for place in reversed(due)):
                source = source[:start] + _flagged(source[start:end], done=True) + source[end:]
        return source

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
        known, before, after = (
            sorted(anchors),
            defaultdict[int, str](str),
            defaultdict[int, str](str),
        )
        taken = {task.id for task in self.tasks}
        for place in added:
            task = other.tasks[place]
            story = other.source(task)
            if task.id in taken and "id" in (members := json.loads(story)):
                free = _free_id(members["id"], taken)  # The other file was renumbered.
                story = jsontext.with_member(story, 0, "id", free)
                taken.add(str(free))
            earlier = bisect(known, place)
            above, below = known[max(earlier - 1, 0) : earlier], known[earlier : earlier + 1]
            own_list = [one for one in above + below if other.section(one) == other.section(place)]
            near = next(iter(own_list or above or below), None)
            if near is not None and near < place:
                after[anchors[near]] += f",{self._indent(anchors[near])}{story}"
            else:
                here = 0 if near is None else anchors[near]
                before[here] += f"{story},{self._indent(here)}"
        return self.with_sources(
            {n: before[n] + self.source(self.tasks[n]) + after[n] for n in {*before, *after}}
        )

    def with_task(self, title: str, detail: str, spec: str) -> str:
        last, taken = len(self.tasks) - 1, {task.id for task in self.tasks}
        model, indent = self._stories[last], self._indent(last)
        name = _free_id(model["id"] if str(model.get("id")).isdecimal() else "AUDIT", taken)
        detail += f" (`{spec}`)" * bool(spec)
        story: Fields = {"id": name, "title": title, "description": detail}
        if toolkits.of(self.name).name == "Task Master":  # It refuses a task without these.
            story |= {"priority": "medium", "dependencies": [], "subtasks": []}
        key, value = _flag(self.source(self.tasks[last]), done=False)
        added = json.dumps(
            {**story, key: value}, indent=2 if "\n" in indent else None, ensure_ascii=False
        )
        added = added.replace("\n", indent)
        return self.with_sources({last: f"{self.source(self.tasks[last])},{indent}{added}"})

    def criteria(self, task: Task) -> list[str]:
        return _criteria(self._stories[self._place(task)])

    def _indent(self, place: int) -> str:
        start = self._lists[place]
        return self.text[start + 1 : jsontext.skip(self.text, start + 1)]

    def _read(self) -> None:
        text = self.text
        if text.count("{") + text.count("[") > _MOST_BRACKETS:
            raise too_many(self.name, _MOST_BRACKETS, "objects and lists")
        document, start = self._decode(), jsontext.skip(text, int(text.startswith(BOM)))
        if isinstance(document, dict):
            self._about = _fields(document)
            self._read_branch(start)
            if "tasks" in _fields(document.get(self.feature.tag)):
                start = jsontext.members(text, start)[self.feature.tag].value_start
                document = document[self.feature.tag]
        if not (lists := list(self._story_lists(document, start))):
            raise self._refusal(start, f"has no list of stories. The format is {_EXAMPLE}")
        if sum(len(stories) for stories, _, _ in lists) > MOST_TASKS:
            raise too_many(self.name)
        line, counted = 1, 0
        for stories, list_start, is_skipped in lists:
            for story, (start, end) in zip(
                stories, jsontext.elements(text, list_start), strict=True
            ):
                if not isinstance(story, dict) or not story:
                    raise self._refusal(start, f"holds something that is no story. Use {_EXAMPLE}")
                line, counted = line + text.count("\n", counted, start), start
                self._stories.append(fields := _fields(story))
                self._starts.append(start)
                self._ends.append(end)
                self._lists.append(list_start)
                self.tasks.append(_task(fields, len(self._stories), line, is_skipped))

    def _story_lists(
        self, value: object, start: int, depth: int = 0
    ) -> Iterator[tuple[list[object], int, bool]]:
        """Each with its position, and whether it is skipped. Phases and tags have one each."""
        if isinstance(value, list) and not depth:
            yield value, start, False
        if not isinstance(value, dict) or depth > _DEEPEST_GROUP:
            return
        lists = {_plain(key): key for key in value if isinstance(value[key], list)}
        kinds = (*_LISTS, *_GROUPS, *["subtasks"] * bool(depth))
        present = [lists[key] for key in kinds if key in lists]
        places = jsontext.members(self.text, start)
        if key := max(present, key=lambda key: _promise(value[key]), default=None):
            start = places[key].value_start
            if _plain(key) not in _GROUPS:
                yield value[key], start, _is_skipped(_fields(value))
                return
            for group, (at, _) in zip(value[key], jsontext.elements(self.text, start), strict=True):
                if not (found := list(self._story_lists(group, at, depth + 1))):
                    raise self._refusal(
                        at, f'has an item of "{key}" with no list of tasks. Add one.'
                    )
                yield from found
        else:
            for tag, member in value.items():
                yield from self._story_lists(member, places[tag].value_start, depth + 1)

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

    def _read_branch(self, start: int) -> None:
        key = "branchname" if "branchname" in self._about else "branch"
        branch = self._about.get(key)
        if isinstance(branch, str) and is_branch_name(branch.strip()):
            self.branch = branch.strip()
        elif key == "branchname" and branch is not None and str(branch).strip():
            raise self._refusal(
                jsontext.members(self.text, start)[self._spellings(start)[key]].value_start,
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


def _task(story: Fields, number: int, line: int, in_skipped_list: bool) -> Task:
    done = _is_done(story)
    skipped = not done and (in_skipped_list or _is_skipped(story))
    story_id = _id(story) or str(number)
    wanted = [one for one in _subtasks(story) if one and not _is_skipped(one)]
    steps = [Step(_title(one), done or _is_done(one)) for one in wanted]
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
        tuple(steps + [Step(title, done) for title in _criteria(story)]),
        line,
        tuple(filter(None, (part.strip() for ids in needs for part in ids.split(",")))),
        skipped,
        answered(_exchanges(story)) if "answer" in story else (),
    )


def _promise(items: list[object]) -> int:
    """Objects are likelier to be the stories than texts, and those than nothing."""
    return isinstance(items[0], dict) + 1 if items else 0


def _is_done(story: Fields) -> bool:
    flag = _first(story, _DONE_FLAGS)
    return flag if isinstance(flag, bool) else bool(_DONE.fullmatch(str(flag)))


def _is_skipped(story: Fields) -> bool:
    return "status" in story and bool(_SKIPPED.fullmatch(str(story["status"])))


def _is_open(story: Fields) -> bool:
    return bool(story) and not (_is_done(story) or _is_skipped(story))


def _flag(source: str, *, done: bool) -> tuple[str, object]:
    """The key and the value that say so, in that story's own way."""
    keys = {_plain(key): key for key, value in json.loads(source).items() if value is not None}
    flag = next((key for key in _DONE_FLAGS if key in keys), "passes")
    return keys.get(flag, flag), ("done" if done else "pending") if flag == "status" else done


def _flagged(source: str, *, done: bool) -> str:
    return jsontext.with_member(source, 0, *_flag(source, done=done))


def _free_id(like: object, taken: set[str]) -> int | str:
    """Task Master reads numbers only."""
    if not re.fullmatch(r"[0-9]{1,9}", str(like)):
        return next(
            one for n in count(1 + (str(like) in taken)) if (one := f"{like}-{n}") not in taken
        )
    number = max([int(one) for one in taken if one.isdecimal() and len(one) < 10], default=0) + 1
    return number if isinstance(like, int) else str(number)


def _subtasks(story: Fields) -> list[Fields]:
    listed = story.get("subtasks")
    return [_fields(one) for one in listed] if isinstance(listed, list) else []


def _criteria(story: Fields) -> list[str]:
    return [_criterion(item) for item in _items(_first(story, _CRITERIA))]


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


def _fields(source: object) -> Fields:
    return {_plain(key): value for key, value in source.items()} if isinstance(source, dict) else {}


@lru_cache(maxsize=1000)
def _plain(key: str) -> str:
    return re.sub(r"[-_ ]", "", key.lower())
