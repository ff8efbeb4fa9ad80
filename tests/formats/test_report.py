"""Applying one version's edits of a task file to another."""

import json
import random

import pytest

from ralph_init.runner.formats import tasks
from ralph_init.runner.formats.tasks import report

WORDS = ["cart", "total", "refund", "search", "login", "export", "invoice", "theme", "audit", "tax"]


def applied(before, after, newest=None, own=0, name="plan.md"):
    versions = (tasks.parse(text, name) for text in (before, after, newest or before))
    return report.apply(*versions, own)


def test_a_new_task_stays_under_the_heading_that_names_its_spec():
    before = "## A (specs/a.md)\n\n- [ ] One\n\n## B (specs/b.md)\n\n- [ ] Two\n"
    after = (
        before.replace("- [ ] Two", "- [ ] First\n- [ ] Two") + "\n## C (specs/c.md)\n- [ ] New\n"
    )
    assert applied(before, after) == after


def test_a_task_that_a_person_gave_another_step_stays_open():
    assert (
        applied("- [ ] One\n", "- [x] One\n", "- [ ] One\n  - [ ] More\n")
        == "- [x] One\n  - [ ] More\n"
    )


def test_a_block_reaches_a_task_that_a_person_has_edited():
    found = applied("- [ ] One\n", "- [ ] One\n  Blocked: why\n", "- [ ] One\n  Note\n", own=None)
    assert found == "- [ ] One\n  Note\n  Blocked: why\n"


def test_a_pruned_finished_task_does_not_swallow_a_new_one():
    assert applied("- [x] Old\n- [ ] One\n", "- [ ] New\n- [x] One\n", own=1) == (
        "- [x] Old\n- [x] One\n- [ ] New\n"
    ).replace("- [x] One\n- [ ] New", "- [ ] New\n- [x] One")


def as_plan(items, chance):
    newline, bullet = chance.choice(["\n", "\r\n"]), chance.choice("-*")
    lines = [f"{bullet} [{' x'[done]}] {title}" for title, done in items]
    return newline.join(["\ufeff# Plan", "", *lines]) + chance.choice([newline, ""])


def as_prd(items, chance):
    stories = [{"id": title.split()[1], "title": title, "passes": done} for title, done in items]
    return json.dumps({"userStories": stories}, indent=chance.choice([None, 2]))


@pytest.mark.parametrize(("name", "written"), [("plan.md", as_plan), ("prd.json", as_prd)])
def test_no_task_is_lost_doubled_or_ticked_by_accident(name, written):
    for seed in range(300):
        chance = random.Random(seed)
        *titles, by_agent, by_person = (f"Build {word}{seed}" for word in chance.sample(WORDS, 7))
        own, dropped, theirs = chance.sample(range(5), 3)
        before = [(title, False) for title in titles]
        after = [(title, place == own) for place, title in enumerate(titles)]
        newest = [(title, place == theirs) for place, title in enumerate(titles)]
        newest.insert(chance.randrange(6), (by_person, False))
        if adds := chance.random() < 0.5:
            after.insert(chance.randrange(6), (by_agent, False))
        else:
            del after[dropped]
        texts = [written(items, chance) for items in (before, after, newest)]
        result = applied(*texts, own=own, name=name)
        found = [(task.title, task.done) for task in tasks.parse(result, name).tasks]
        expected = [(title, done or title == titles[own]) for title, done in newest]
        assert [item for item in found if item[0] != by_agent] == expected
        assert found.count((by_agent, False)) == adds
        assert result.count("\r") == ("\r" in texts[2]) * result.count("\n")
        assert applied(*texts[:2], result, own=own, name=name) == result


@pytest.mark.parametrize(
    "after",
    [
        "- [STUCK] Make a\n- [ ] Make b\n",
        "- ~~Make a~~\n- [ ] Make b\n",
        "- [ ] Make b\n\n## Deferred\n\n- make a\n",
        "# Plan\n\nNothing is left.\n",
    ],
)
def test_a_task_that_has_only_lost_its_box_is_not_done(after):
    before = "- [ ] Make a (specs/a.md)\n- [ ] Make b\n"
    assert applied(before, after) == before


@pytest.mark.parametrize(
    "after",
    [
        "- [STUCK] **3.1 Foo** — bar\n- [ ] Next\n",
        "- [ ] Next\n\n## Deferred\n\n- **3.1 Foo** — bar\n",
    ],
)
def test_a_styled_task_that_has_lost_its_box_is_not_done(after):
    before = "- [ ] **3.1 Foo** — bar\n- [ ] Next\n"
    assert applied(before, after) == before


@pytest.mark.parametrize(
    "rest",
    [
        "- ✅ Add X\n- [ ] Next\n",
        "- [ ] Next\n\n## Completed\n\n- Add X\n",
        "- [ ] Next\n",
        "- [ ] Next\n\n## Completed\n\n- [x] Shipped the new widget\n",
    ],
)
def test_a_task_that_is_deleted_or_listed_as_completed_is_done_once(rest):
    intro = "Next steps: Add X, then the rest.\n\n"
    before = f"{intro}- [ ] Add X\n- [ ] Next\n"
    assert applied(before, intro + rest) == before.replace("[ ] Add X", "[x] Add X")


def test_tasks_that_became_steps_are_not_doubled():
    found = applied("- [ ] Make a\n- [ ] Make b\n", "- [x] Make a\n  - [ ] Make b\n")
    assert found.count("Make b") == 1


def test_renumbered_stories_keep_distinct_ids():
    def prd(*titles):
        stories = [{"id": f"US-{n}", "title": t, "passes": False} for n, t in enumerate(titles)]
        return json.dumps({"userStories": stories})

    found = applied(prd("Add up", "Pay"), prd("Add up", "Log in", "Pay"), name="prd.json")
    assert [one["id"] for one in json.loads(found)["userStories"]] == ["US-0", "US-1-2", "US-1"]
