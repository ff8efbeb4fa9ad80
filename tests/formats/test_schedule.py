"""Dependencies between tasks, and which tasks may run side by side."""

import json
import random

import pytest

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import tasks
from ralph_init.runner.formats.tasks import report
from ralph_init.runner.formats.tasks.schedule import Schedule

A, B, C = (f"(specs/{name}.md)" for name in "abc")


def plan(*items):
    text = "".join(
        "- " + "[ ] " * (item[0] != "[") + item.replace("\n", "\n  ") + "\n" for item in items
    )
    return tasks.parse(text, "plan.md")


@pytest.mark.parametrize(
    "words",
    [
        "\nAfter: T2, T3",
        "\n- **Depends on:** t2 and T3.",
        "\n*Blocked by*: `T2` (the model); [T3]",
        "\nafter: T2\nAfter: T3 must be there first",
        " (depends on T2, T3)",
        "\nAfter: T2 T3",
        "\nDepends on T2 / T3",
        "\nRequires: Redis, T2–T3",
        "\n- **Depends on:**\n  - T2: the model\n  - T3\n- Files: a.py",
    ],
)
def test_ways_to_name_a_dependency(words):
    found = plan(f"T1 One{words}", "T2 Two", "T3 Three")
    assert found.dependencies.waits == {0: [1, 2]}
    assert [task.id for task in found.ready()] == ["T2", "T3"]


@pytest.mark.parametrize("words", ["After: none", "Depends on: -", "After that, rest", "After: T0"])
def test_what_holds_nothing_up(words):
    assert len(plan("[x] T0 Zero", f"T1 One\n{words}").ready()) == 1


def test_numbers_and_reused_ids():
    found = plan("Task 1: A", "Task 2: B\nAfter: 1", "Task 1: C", "Task 2: D\nAfter: task #1")
    assert found.dependencies.waits == {1: [0], 3: [2]}


def test_a_cycle_is_refused_with_its_line():
    with pytest.raises(Refusal, match=r"plan.md:\d has a dependency cycle: T\d needs T\d needs"):
        plan("T0 Zero", "T1 One\nAfter: T2", "T2 Two\nAfter: T1")


@pytest.mark.parametrize(
    ("items", "running", "expected"),
    [
        ([f"One {A}", f"Two {A}", f"Three {B}"], [], [0, 2]),
        ([f"One {A}", f"Two {A} {B}", f"Three {B}", f"Four {C}"], [0], [3]),
        ([f"T1 One {A}", f"T2 Two {B}\nAfter: T1", f"T3 Three {B}"], [], [0]),
        ([f"One {A}", "Alone", f"Three {B}"], [], [0]),
        (["Alone", f"Two {A}"], [], [0]),
        (["Alone", f"Two {A}"], [0], []),
        (["[x] T1 Base", "T2 Two\nAfter: T1", "T3 Three\nAfter: T1"], [], [1, 2]),
        ([f"T1 One {A}\nBlocked: why", f"T2 Two {A}\nAfter: T1", f"T3 Three {A}"], [], [2]),
        ([f"T1 One {A}\nAfter: T2", f"T2 Two {A}"], [], [1]),
        (["T001 [P] One", "T002 [P] Two", "T003 Three", "T004 [P] Four"], [], [0, 1]),
        ([f"T1 [P] One {A}", f"T2 [P] Two {A}", f"T3 Three {A}", f"T4 [P] Four {A}"], [], [0, 1]),
    ],
)
def test_what_may_start(items, running, expected):
    assert list(Schedule(plan(*items)).startable(running)) == expected


def test_stories_go_by_priority_and_depends_on():
    stories = [
        {"id": "US-1", "title": f"One {A}", "priority": 3, "dependsOn": ["US-3"]},
        {"id": "US-2", "title": f"Two {B}", "priority": 2},
        {"id": "US-3", "title": f"Three {C}", "priority": 1},
    ]
    found = tasks.parse(json.dumps({"userStories": stories}), "prd.json")
    assert list(Schedule(found).startable([])) == [2, 1]
    assert (Schedule(found).rounds(1), Schedule(found).rounds(4)) == (3, 2)


@pytest.mark.parametrize("seed", range(100))
def test_every_task_runs_once_after_what_it_needs_and_never_beside_its_spec(seed):
    chance = random.Random(seed)
    ranks = chance.sample(range(15), 15)
    items = []
    for number, rank in enumerate(ranks):
        needs = [f"T{n}" for n in range(15) if ranks[n] < rank and chance.random() < 0.1]
        spec = chance.choice([A, B, C, f"{A} {B}", ""])
        items.append(f"T{number} Do it {spec}\nAfter: {', '.join(needs)}")
    found = plan(*items)
    schedule, running, finished = Schedule(found), [], []
    while len(finished) < 15:
        for place in list(schedule.startable(running, finished)):
            assert {int(one[1:]) for one in found.tasks[place].after} <= set(finished)
            assert not any({*found.tasks[place].specs} & {*found.tasks[n].specs} for n in running)
            running.append(place)
        finished.append(running.pop(chance.randrange(len(running))))
    assert sorted(finished) == list(range(15))


def test_tasks_that_two_agents_add_are_both_kept_and_each_keeps_its_dependants():
    before = plan(f"T1 One {A}", f"T2 Two {B}")
    newest = plan(f"T1 One {A}\nAfter: T3", f"T3 Test it {A}", f"T2 Two {B}")
    after = plan(f"T1 One {A}", f"T2 Two {B}\nAfter: T3", f"T3 Test it {B}")
    merged = before.reread(report.apply(before, after, newest))
    assert [(task.id, task.after) for task in merged.tasks] == [
        *[("T1", ("T3",)), ("T3", ())],
        *[("T2", ("T4",)), ("T4", ())],
    ]
