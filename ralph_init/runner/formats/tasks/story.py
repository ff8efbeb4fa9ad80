"""One story of a prd.json, under the many names that tools give its fields."""

import json
import math
import re
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from ...text import one_line
from .. import jsontext
from .mentions import named_specs
from .model import NO_REASON, Step, Task, answered, read_reason

Fields = dict[str, Any]  # A JSON object, with each key as `plain_key` gives it.

# Of several keys for one field, the first that is present counts.
_IDS = ("id", "storyid", "taskid")
_TITLES = ("title", "name", "story", "task", "summary", "description", "text")
_DONE_FLAGS = ("passes", "passed", "complete", "completed", "done", "status")
_CRITERIA = ("acceptancecriteria", "acceptance", "criteria", "steps")
_DEPENDENCIES = ("dependson", "dependencies", "blockedby", "deps")
REASONS = ("blockedreason", "blockerreason")
_REMARKS = ("blocked", *REASONS, "question", "answer")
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


def to_task(story: Fields, number: int, line: int, in_skipped_list: bool) -> Task:
    done = is_done(story)
    skipped = not done and (in_skipped_list or is_skipped(story))
    story_id = _id(story) or str(number)
    wanted = [one for one in subtasks(story) if one and not is_skipped(one)]
    steps = [Step(title(one), done or is_done(one)) for one in wanted]
    needs = map(_id, _items(first(story, _DEPENDENCIES)))
    texts = [
        str(item) for key, value in story.items() if key not in _REMARKS for item in _items(value)
    ]
    return Task(
        story_id,
        title(story) or story_id,
        done,
        done,
        None if done or skipped else _blocked(story),
        named_specs("\n".join(texts)),
        tuple(steps + [Step(text, done) for text in criteria(story)]),
        line,
        tuple(filter(None, (part.strip() for ids in needs for part in ids.split(",")))),
        skipped,
        answered(exchanges(story)) if "answer" in story else (),
    )


def is_done(story: Fields) -> bool:
    flag = first(story, _DONE_FLAGS)
    return flag if isinstance(flag, bool) else bool(_DONE.fullmatch(str(flag)))


def is_skipped(story: Fields) -> bool:
    return "status" in story and bool(_SKIPPED.fullmatch(str(story["status"])))


def is_open(story: Fields) -> bool:
    return bool(story) and not (is_done(story) or is_skipped(story))


def done_flag(source: str, *, done: bool) -> tuple[str, object]:
    """The key and the value that mark a story as done or open, in that story's own style."""
    keys = {plain_key(key): key for key, value in json.loads(source).items() if value is not None}
    flag = next((key for key in _DONE_FLAGS if key in keys), "passes")
    if flag == "status":
        return keys[flag], "done" if done else "pending"
    return keys.get(flag, flag), done


def with_done_flag(source: str, *, done: bool) -> str:
    return jsontext.with_member(source, 0, *done_flag(source, done=done))


def subtasks(story: Fields) -> list[Fields]:
    listed = story.get("subtasks")
    return [fields_of(one) for one in listed] if isinstance(listed, list) else []


def criteria(story: Fields) -> list[str]:
    return [_criterion(item) for item in _items(first(story, _CRITERIA))]


def exchanges(story: Fields) -> list[tuple[str, str]]:
    asked, said = (
        [_line(str(text)) for text in _items(story.get(key))] for key in ("question", "answer")
    )
    return list(zip_longest(asked, said, fillvalue=""))


def _blocked(story: Fields) -> str | None:
    blocked = story.get("blocked")
    if isinstance(blocked, str):
        return read_reason(blocked) if blocked.strip() else None
    if blocked or str(story.get("status")).lower() == "blocked":
        return read_reason(str(first(story, REASONS) or "")) or NO_REASON
    return None


def rank(priority: object) -> float:
    """Stories without a priority that can be read come last."""
    if type(priority) is int or (type(priority) is float and not math.isnan(priority)):
        return priority
    word = str(priority).strip().lower()
    number = _NUMBER.match(word)
    return float(number[1]) if number else _RANKS.get(plain_key(word), math.inf)


def _id(value: object) -> str:
    found = first(value, _IDS) if isinstance(value, dict) else value
    return "" if found is None else _line(str(found))


def title(fields: Fields) -> str:
    text = next((str(fields[key]) for key in _TITLES if fields.get(key)), "")
    return _line(text.strip().partition("\n")[0])


def _criterion(item: object) -> str:
    return (isinstance(item, dict) and title(item)) or _line(str(item))


def _line(text: str) -> str:
    return text.strip() if text.isprintable() else one_line(text, len(text) + 1)


def _items(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]


def first(fields: Fields, keys: tuple[str, ...]) -> object:
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def fields_of(source: object) -> Fields:
    return (
        {plain_key(key): value for key, value in source.items()} if isinstance(source, dict) else {}
    )


@lru_cache(maxsize=1000)
def plain_key(key: str) -> str:
    """In lower case and without separators, so that `depends_on` is `dependsOn`."""
    return re.sub(r"[-_ ]", "", key.lower())


def spellings(text: str, start: int = 0) -> dict[str, str]:
    """For each plain key of the JSON object at `start`, the key as it is written there."""
    return {plain_key(key): key for key in jsontext.members(text, start)}
