import json
import random
import subprocess

import pytest

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import tasks
from ralph_init.runner.formats.tasks.prd_file import is_branch_name


def prd(document):
    text = document if isinstance(document, str) else json.dumps(document, indent=2)
    return tasks.parse(text, "prd.json")


def order(*stories):
    numbered = [{"id": number, **story} for number, story in enumerate(stories, 1)]
    return [int(task.id) for task in prd({"userStories": numbered}).ready()]


def test_a_story():
    story = {
        "id": "US-1",
        "title": "Log in",
        "description": "See\nspecs/login.md",
        "acceptanceCriteria": ["Works", {"text": "Is fast"}],
        "passes": False,
        "extra": "kept",
    }
    found = prd({"project": "Shop", "branchName": "ralph/a", "userStories": [story]})
    steps = (("Works", False), ("Is fast", False))
    assert found.tasks == [
        tasks.Task("US-1", "Log in", False, False, None, ("specs/login.md",), steps, 5, ())
    ]
    assert found.branch == "ralph/a"
    heading, _, shown = found.describe(found.tasks[0]).partition("\n")
    assert (heading, json.loads(shown)) == ("# Shop", story)


@pytest.mark.parametrize(
    "key", ["userStories", "user_stories", "stories", "Tasks", "features", None]
)
@pytest.mark.parametrize(
    ("flag", "yes", "no"),
    [
        ("passes", True, False),
        ("passes", "TRUE", "false"),
        ("passed", 1, 0),
        ("complete", True, None),
        ("status", "Completed", "incomplete"),
    ],
)
def test_variants(key, flag, yes, no):
    stories = [{"description": "A\nmore", flag: yes}, {"name": "B", flag: no}]
    found = prd({key: stories} if key else stories)
    assert [task[:3] for task in found.tasks] == [("1", "A", True), ("2", "B", False)]
    assert prd(found.with_reopened(found.tasks[0])).counts()["open"] == 2


def test_passes_outranks_other_flags():
    assert order({"passes": False, "completed": True, "status": "done"}) == [1]


def test_priorities():
    assert order(*({"priority": p} for p in (None, 10, "9", 2, 2, 0.5))) == [6, 4, 5, 3, 2, 1]
    assert order(*({"priority": p} for p in ("low", "HIGH", "?", "medium", "P0"))) == [
        5,
        2,
        4,
        1,
        3,
    ]
    assert order({"priority": 10**400}, {"priority": float("nan")}, {"priority": 1}) == [3, 1, 2]


def test_dependencies():
    assert order({"dependsOn": [2]}, {"dependencies": ["3", "gone"]}, {"passes": True}) == [2]


def test_a_story_behind_a_blocked_one_is_open_but_not_ready():
    found = prd([{"id": "a", "blocked": "no key"}, {"id": "b", "dependsOn": "A"}])
    assert found.counts() == {"total": 2, "done": 0, "open": 1, "blocked": 1, "skipped": 0}
    assert found.ready() == []


@pytest.mark.parametrize("value", [False, None, "", "false", []])
def test_not_blocked(value):
    assert order({"blocked": value}) == [1]


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "[]", '{"tasks": [], "branchName": ""}'])
def test_no_story(text):
    assert (prd(text).tasks, prd(text).needs_converting, prd(text).branch) == ([], False, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n "tasks": [{"id": 1},\n]}', r"prd.json:[23]:\d+ is not valid JSON"),
        ("[" * 100_000, "prd.json is not valid JSON"),
        ('{"project": "x"}', "prd.json:1 has no list of stories"),
        ("3", "prd.json:1 has no list of stories"),
        ('[{"id": 1},\n"text"]', "prd.json:2 holds something that is no story"),
        ('{"tasks": [],\n"branchName": "../x"}', 'prd.json:2 has a branchName .*"../x"'),
        ('{"tasks": [], "branchName": 3}', "prd.json:1 has a branchName"),
        (
            '[\n{"id": "a", "dependsOn": ["b"]},\n{"id": "b", "dependsOn": ["a"]}]',
            "prd.json:[23] has a dependency cycle: (a needs b needs a|b needs a needs b)",
        ),
    ],
    ids=range(8),
)
def test_refusals(text, message):
    with pytest.raises(Refusal, match=message):
        prd(text)


def test_branch_names_agree_with_git(tmp_path):
    chance = random.Random(5)
    pieces = ["a", "a", "b", "é", "/", ".", "-", ".lock", "@{", " ", "~", "HEAD", "$", "\\", "["]
    for _ in range(150):
        name = "".join(chance.choices(pieces, k=chance.randrange(1, 4)))
        command = ["git", "check-ref-format", "--branch", name]
        allowed = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
        assert is_branch_name(name) == allowed, name


def test_a_new_key_is_laid_out_like_its_neighbours():
    text = '\ufeff{"z": 1.50, "stories": [\r\n\t{\r\n\t\t"id" : "\\u00e9"\r\n\t}\r\n]}'
    found = prd(text)
    expected = text.replace('e9"', 'e9",\r\n\t\t"blocked" : "say \\"é\\""')
    assert found.with_blocked(found.tasks[0], 'say\n"é"') == expected


def test_random_edits_keep_everything_else():
    chance = random.Random(2)
    pieces = ['"', "\\", "}", "]", ",", '"passes": true', "\n", "é", "\udc80", "no", " "]
    for _ in range(200):
        noise = "".join(chance.choices(pieces, k=chance.randrange(5)))
        stories = [{"meta": {"passes": True}, "passes": True, "notes": noise} for _ in range(3)]
        document = {"about": {"tasks": [noise]}, "tasks": stories}
        indent, place = chance.choice([None, 0, 4, "\t"]), chance.randrange(3)
        found = prd(json.dumps(document, indent=indent))
        stories[place]["passes"] = False
        found = prd(found.with_reopened(found.tasks[place]))
        assert found.text == json.dumps(document, indent=indent)
        for _ in range(2):
            found = prd(found.with_blocked(found.tasks[place], noise).encode().decode())
            stories[place]["blocked"] = found.tasks[place].blocked
            assert json.loads(found.text) == document
            assert found.counts()["blocked"] == 1
