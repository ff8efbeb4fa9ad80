import json
import random

import pytest

from ralph_init.runner.formats import tasks


def follow(before, after, name="PLAN.md"):
    """The place in `after` of each task of `before`."""
    new = tasks.parse(after, name)
    found = new.follow(tasks.parse(before, name))
    places = {id(task): place for place, task in enumerate(new.tasks)}
    return [task and places[id(task)] for task in found]


def boxes(*titles):
    return "".join(f"- [x] {t[1:]}\n" if t[0] == "+" else f"- [ ] {t}\n" for t in titles)


@pytest.mark.parametrize(
    "edited",
    [
        "2.1 Add the login form (specs/login.md) — done, see login.py",
        "2.1 Add the login form (specs/login.md) (3 tests)",
        "2.1 Add the login form (uses bcrypt) (specs/login.md)",
        "2.1 Add the login form (specs/login.md): bcrypt",
        "2.1 Add the login form (specs/login.md). Uses bcrypt.",
        "2.1 Add the login form (specs/login.md) done in a1b2c3",
        "2.1 Add the login form (specs/login.md) uses bcrypt now",
        "~~2.1 Add the login form (specs/login.md)~~ ✅",
        "**2.1 Add the *login* form** (`specs/login.md`)",
        "✅ 2.1 Add the login form (specs/login.md)",
        "DONE: 2.1 Add the login form (specs/login.md)",
        "3.4 Add the login form (specs/login.md)",
        "Task 9: add the login form",
        "2.1 Added the login form (specs/login.md)",
    ],
)
def test_an_edited_and_moved_task_is_the_same(edited):
    before = boxes("2.1 Add the login form (specs/login.md)", "2.2 Add the logout form")
    assert follow(before, boxes("New", "2.2 Add the logout form", "+" + edited)) == [2, 1]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["Task 1", "Task 10"], ["Task 10"], [None, 0]),
        (["Task 1"], ["+Task 10"], [None]),
        (["Task 1"], ["+Task 1.5"], [None]),
        (["Task 1 (specs/a.md)"], ["+Task 10 (specs/a.md)"], [None]),
        (["Task 1", "Task 10"], ["Task 10 - later", "+Task 1 - fine"], [1, 0]),
        (["Task 1: work", "Task 10: work"], ["Task 10: work"], [None, 0]),
        (["Add login", "Add login page"], ["+Add login page"], [None, 0]),
        (["Add login", "Add login (OAuth)"], ["+Add login (OAuth): ok", "Add login"], [1, 0]),
        (["Add login"], ["Add login: rate limit", "+Add login"], [1]),
        (["Add login, with a rate limit"], ["+Add login"], [None]),
        (["Add an endpoint for listing users"], ["+Add an endpoint for deleting users"], [None]),
        (["Convert CSV to JSON"], ["+Convert JSON to CSV"], [None]),
        (["US-1: Export"], ["+US-1: Write a comment"], [None]),
        (["Support C++"], ["+Support C#"], [None]),
        (["Export (partial: no dates)"], ["+Export (done)"], [0]),
        (["实现登录", "🚀"], ["🚀", "+实现登录（已完成）"], [1, 0]),
        (["Test", "Test"], ["+Test — ok", "Test"], [0, 1]),
        (["Test", "Test"], ["Test", "+Test"], [0, 1]),
        (["+Test", "Test"], ["Test", "+Test"], [1, 0]),
        (["Test", "Test"], ["+Test"], [0, None]),
        (["+Test", "Test"], ["Test"], [None, 0]),
        (["Test"], ["+Test", "Test"], [0]),
        (["1. Test", "2. Test"], ["1. New", "+2. Test", "3. Test"], [1, 2]),
        (["T1: Test", "T2: Test"], ["T2: Test", "+T1: Test"], [1, 0]),
        (["Test specs/a.md", "Test specs/b.md"], ["Test specs/b.md", "+Test specs/a.md"], [1, 0]),
    ],
)
def test_identity(before, after, expected):
    assert follow(boxes(*before), boxes(*after)) == expected


def test_namesakes_follow_their_headings():
    a, b = "## A\n- [ ] Test\n", "## B\n- [ ] Test\n"
    assert follow(a + b, b + a.replace("[ ]", "[x]")) == [1, 0]
    assert follow(a + b, b) == [None, 0]
    assert follow(a + "- [ ] Test\n", a + "## Done\n- [x] Test\n") == [1, 0]


def test_stories():
    def prd(*stories):
        return json.dumps([{"id": key, "title": title} for key, title in stories])

    before = prd((1, "Import"), (2, "Test"), (3, "Test"), (4, "Export"))
    after = prd((3, "Test"), (2, "Test"), (7, "Import (done)"), (4, "Say hello"))
    assert follow(before, after, "prd.json") == [2, 1, 0, None]


def test_dropped_steps():
    def task(*steps):
        text = "- [ ] A\n" + boxes(*steps).replace("- [", "  - [")
        return tasks.parse(text, "PLAN.md").tasks[0]

    before = task("Step 1", "Step 10", "Parse dates", "+Old")
    assert tasks.dropped_steps(before, task("+~~Parse dates~~ (ISO)", "Step 10", "New")) == [
        "Step 1"
    ]
    assert tasks.dropped_steps(before, before) == []


def test_random_edits():
    chance = random.Random(3)
    styles = ["{}", "{}", "+{}", "+~~{}~~", "+**{}** — see a.py", "+{} (2 tests)", "{} [wip]"]
    for _ in range(200):
        names = [f"{verb} item {n}" for verb in ("Add", "Fix") for n in (1, 2, 10, 11, 100)]
        chance.shuffle(names)
        old, new = names[:7], chance.sample(names, 7)
        before = boxes(*(f"1.{n} {name}" for n, name in enumerate(old)))
        after = boxes(*(chance.choice(styles).format(f"1.{n} {x}") for n, x in enumerate(new)))
        assert follow(before, after) == [new.index(x) if x in new else None for x in old]
