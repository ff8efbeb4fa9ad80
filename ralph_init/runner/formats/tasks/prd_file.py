"""Finds the stories and the branch in a prd.json, or says why it cannot."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import Refusal
from ...files import BOM
from ...text import one_line
from .. import jsontext
from . import story
from .model import MOST_TASKS, Task, too_many

_LISTS = ("userstories", "stories", "tasks", "features", "items")
_GROUPS = ("phases", "epics", "milestones", "sprints")
_DEEPEST_GROUP = 3
_MOST_BRACKETS = 1_000_000
_BAD_BRANCH = re.compile(  # The rules of `git check-ref-format --branch`.
    r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|^[-/.]|/\.|\.lock(/|$)|[/.]$|^(HEAD|@)$"
)
_LONGEST_BRANCH = 240  # In bytes: git keeps a branch in a file of that name.
_EXAMPLE = '{"userStories": [{"id": "US-001", "title": "…", "priority": 1, "passes": false}]}'


class Placed(NamedTuple):
    """A story, and where it stands in the text."""

    fields: story.Fields
    start: int
    end: int
    list_start: int  # The same for all stories of one phase or tag.


class PrdFile:
    def __init__(self, text: str, name: str, tag: str) -> None:
        """If the file has a list under Task Master's `tag`, only that list is read."""
        self.text, self.name, self.tag = text, name, tag
        self.stories: list[Placed] = []
        self.tasks: list[Task] = []
        self.about: story.Fields = {}  # The top object, which describes the project.
        self.branch: str | None = None
        if text.removeprefix(BOM).strip():
            self._read()

    def _read(self) -> None:
        text = self.text
        if text.count("{") + text.count("[") > _MOST_BRACKETS:
            raise too_many(self.name, _MOST_BRACKETS, "objects and lists")
        document, start = self._decode(), jsontext.skip(text, int(text.startswith(BOM)))
        if isinstance(document, dict):
            self.about = story.fields_of(document)
            self._read_branch(start)
            if "tasks" in story.fields_of(document.get(self.tag)):
                start = jsontext.members(text, start)[self.tag].value_start
                document = document[self.tag]
        if not (lists := list(self._story_lists(document, start))):
            raise self._refusal(start, f"has no list of stories. The format is {_EXAMPLE}")
        if sum(len(stories) for stories, _, _ in lists) > MOST_TASKS:
            raise too_many(self.name)
        line, counted = 1, 0
        for items, list_start, is_skipped in lists:
            for item, (start, end) in zip(items, jsontext.elements(text, list_start), strict=True):
                if not isinstance(item, dict) or not item:
                    raise self._refusal(start, f"holds something that is no story. Use {_EXAMPLE}")
                line, counted = line + text.count("\n", counted, start), start
                fields = story.fields_of(item)
                self.stories.append(Placed(fields, start, end, list_start))
                self.tasks.append(story.to_task(fields, len(self.stories), line, is_skipped))

    def _story_lists(
        self, value: object, start: int, depth: int = 0
    ) -> Iterator[tuple[list[object], int, bool]]:
        """Each list of stories, its position and whether it is skipped. A phase or tag has one."""
        if isinstance(value, list) and not depth:
            yield value, start, False
        if not isinstance(value, dict) or depth > _DEEPEST_GROUP:
            return
        lists = {story.plain_key(key): key for key in value if isinstance(value[key], list)}
        kinds = (*_LISTS, *_GROUPS, "subtasks") if depth else (*_LISTS, *_GROUPS)
        present = [lists[key] for key in kinds if key in lists]
        places = jsontext.members(self.text, start)
        if key := max(present, key=lambda key: _likelihood(value[key]), default=None):
            start = places[key].value_start
            if story.plain_key(key) not in _GROUPS:
                yield value[key], start, story.is_skipped(story.fields_of(value))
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
            place = f"{self.name}:{error.lineno}:{error.colno}"
            cause = error.msg.removesuffix(" at")
        except (RecursionError, ValueError):
            place, cause = self.name, "it is nested too deeply, or a number is too long"
        raise Refusal(
            f"{place} is not valid JSON: {cause}. Correct it; "
            "JSON has no comments, no code fences and no comma before a closing bracket."
        )

    def _read_branch(self, start: int) -> None:
        key = "branchname" if "branchname" in self.about else "branch"
        branch = self.about.get(key)
        if isinstance(branch, str) and is_branch_name(branch.strip()):
            self.branch = branch.strip()
        elif key == "branchname" and branch is not None and str(branch).strip():
            raise self._refusal(
                jsontext.members(self.text, start)[
                    story.spellings(self.text, start)[key]
                ].value_start,
                f"has a branchName that git does not allow: {one_line(json.dumps(branch), 80)}. "
                'Use letters, digits, "-" and "/", as in "ralph/my-feature".',
            )

    def _refusal(self, position: int, problem: str) -> Refusal:
        line = self.text.count("\n", 0, position) + 1
        return Refusal(f"{self.name}:{line} {problem}")


def is_branch_name(name: str) -> bool:
    return not _BAD_BRANCH.search(name) and 0 < len(name.encode()) <= _LONGEST_BRANCH


def _likelihood(items: list[object]) -> int:
    """How likely a list is to hold the stories: objects beat texts, which beat an empty list."""
    if not items:
        return 0
    return 2 if isinstance(items[0], dict) else 1
