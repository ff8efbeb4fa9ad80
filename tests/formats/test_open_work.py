"""What is open, what is skipped, and how other tools' task files are read."""

import json
import random

import pytest

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import tasks
from ralph_init.runner.formats.tasks import report
from ralph_init.runner.formats.tasks.schedule import Schedule
from ralph_init.runner.formats.toolkits import Feature

FEATURE = Feature(("specs/001-timer/spec.md",))
RALPHEX = """# Timer

## Implementation Steps

### Task 1: Countdown

**Files:** `timer.py`

- [x] count
- [x] test

### Task 2: Alarm
- [x] ring
#### Tests
- [ ] test

Keep it quiet.

## Post-Completion
- Try it by hand
"""
KIRO = """- [x] 1. Timer
  - _Requirements: 1.1_

- [x] 1.1 Count
- [ ]* 1.2 Write a property test

- [ ] 2. Alarm
- [ ] 2.1 Ring
  - [ ] 2.1.1 Loudly

- [ ] 20. Polish
- [ ]* 21. Benchmark
"""


def plan(text, name="plan.md", feature=Feature()):  # noqa: B008
    return tasks.parse(text, name, feature)


def stories(document, tag=""):
    return tasks.parse(json.dumps(document, indent=2), "tasks/tasks.json", Feature(tag=tag))


def states(task_list):
    return [
        "done" if t.done else "skipped" if t.skipped else "blocked" if t.blocked else "open"
        for t in task_list.tasks
    ]


def finish(task_list, place):
    task = task_list.tasks[place]
    steps = tuple(step._replace(done=True) for step in task.steps)
    source = task_list.ticked_source(task, task._replace(done=True, ticked=True, steps=steps))
    return task_list.reread(task_list.with_sources({place: source}))


@pytest.mark.parametrize(
    "box",
    [*"[o] [=] [w] [O] [🔄] [WIP] [todo] ☐ **[ ]**".replace("[ ]", "[]").split(), r"\[ \]", "[  ]"],
)
def test_any_other_box_is_open_and_can_be_ticked(box):
    found = plan(f"- [x] Boil water\n- {box} Pour\n")
    assert (states(found), found.tasks[1].title) == (["done", "open"], "Pour")
    assert not found.is_finished
    assert finish(found, 1).is_finished
    assert finish(found, 1).tasks[1].title == "Pour"


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ("- **[ ] Pour**", "open"),
        ("- [BLOCKED] Pour", "blocked"),
        (r"- \[x\] Pour", "done"),
        ("- [DONE] Pour", "done"),
        ("- [x]* Pour", "done"),
        ("- [ ]* Pour", "skipped"),
        (r"- [ ]\* Pour", "skipped"),
        ("- [cancelled] Pour", "skipped"),
        ("## Phase 4: Future work\n- [ ] Pour", "skipped"),
        ("## Phase 4: Deferred loading\n- [ ] Pour", "open"),
        ("## Out of scope (do not build)\n### Cups\n- [ ] Pour", "skipped"),
        ("## 7. Future Enhancements\n- [ ] Pour\n  Blocked: no cup", "skipped"),
        ("##\xa0Out\xa0of scope\n- [ ] Pour", "skipped"),
        ("## Optional\n- [x] Pour", "done"),
        ("## Optional\n## Next\n- [ ] Pour", "open"),
        ("## Deferred loading\n- [ ] Pour", "open"),
        ("## Future-proofing\n- [ ] Pour", "open"),
        ("## Tests (OPTIONAL - only if tests requested)\n- [ ] Pour", "open"),
    ],
)
def test_a_state(line, state):
    found = plan(f"- [x] Boil water\n{line}\n")
    assert (states(found), found.tasks[1].title) == (["done", state], "Pour")
    assert found.is_finished == (state in ("done", "skipped"))


@pytest.mark.parametrize(
    "line",
    [
        "- [1] Kettle manual",
        "- [RFC](https://example.invalid)",
        "- [a](https://example.invalid) link",
        "## Notes\n- [P] tasks = different files\n- [Story] label maps a task to its story",
        "## Out of scope\n- ⬜ Fax",
    ],
)
def test_what_is_no_task(line):
    found = plan(f"- [x] Boil water\n{line}\n")
    assert (len(found.tasks), found.is_finished) == (1, True)


def test_an_answer_opens_a_blocked_box():
    found = plan("- [BLOCKED] Pour\n")
    assert found.with_answer(found.tasks[0], "", "Go") == "- [ ] Pour\n  Answer: Go\n"


def test_skipped_work_holds_nothing_up():
    found = stories(
        [
            {"id": 1, "title": "Fax", "status": "cancelled"},
            {"id": 2, "title": "Telex", "status": "Deferred", "passes": False},
            {"id": 3, "title": "Mail", "status": "pending", "dependencies": [1, 2]},
        ]
    )
    assert found.counts() == {"total": 3, "done": 0, "open": 1, "blocked": 0, "skipped": 2}
    assert [task.title for task in found.ready()] == ["Mail"]


def test_an_agent_cannot_skip_its_own_task():
    before = plan("- [ ] Boil\n- [ ] Pour\n")
    after = before.reread("- [ ]* Boil\n- [skip] Pour\n")
    assert states(before.reread(report.apply(before, after, before, 0))) == ["blocked", "open"]


def test_kiro():
    found = plan(KIRO, feature=FEATURE)
    assert [(task.id, len(task.steps)) for task in found.tasks] == [
        ("1", 1),
        ("2", 2),
        ("20", 0),
        ("21", 0),
    ]
    assert states(found) == ["done", "open", "open", "skipped"]
    assert "2.1.1 Loudly" in found.describe(found.tasks[1])
    assert finish(found, 1).text == KIRO.replace("[ ] 2.", "[x] 2.")
    assert found.with_task("Mend", "Soon.", *FEATURE.specs) == KIRO + "- [ ] 22. Mend\n  Soon.\n"


def test_a_step_that_names_its_own_task_is_no_cycle():
    assert plan("- [ ] 1. Timer\n- [ ] 1.1 Count\n  Depends on: 1\n").tasks[0].after == ()


def test_ralphex():
    found = plan(RALPHEX, "docs/plans/timer.md")
    assert [(task.id, task.title) for task in found.tasks] == [
        ("Task 1", "Task 1: Countdown"),
        ("Task 2", "Task 2: Alarm"),
    ]
    assert states(found) == ["done", "open"]
    assert found.describe(found.tasks[1]).endswith("Keep it quiet.")
    assert finish(found, 1).text == RALPHEX.replace("[ ]", "[x]")
    assert finish(found, 1).is_finished
    blocked = found.reread(found.with_blocked(found.tasks[1], "No bell"))
    assert blocked.tasks[1].blocked == "No bell"
    assert blocked.with_answer(blocked.tasks[1], "", "") == RALPHEX
    added = found.reread(found.with_task("Mend", "Soon.", ""))
    assert "quiet.\n\n### Task 3: Mend\n\n- [ ] Soon.\n\n## Post" in added.text
    assert len(plan(RALPHEX).tasks) == 4


def test_a_task_heading_without_boxes_is_not_finished():
    found = plan("### Task 1: Count\n- [x] count\n### Task 2: Ring\nSoon.\n", "docs/plans/a.md")
    assert states(found) == ["done", "open"]
    assert "### Task 2: Ring [x]\n" in finish(found, 1).text
    assert not plan("### Task 1: Count\nSome day.\n", "docs/plans/a.md").tasks


def test_numbered_headings_and_boxes_outside_them():
    text = "## 1. Goals\nTea.\n## Success\n- [ ] Hot\n## 2. Work\n### 1. Boil\n- [ ] a\n- [ ] b\n"
    found = plan(f"{text}## Post-Completion\n- [ ] Deploy\n", "docs/plans/a.md")
    assert states(found) == ["open", "open", "skipped"]
    assert [task.title for task in found.ready()] == ["1. Boil", "Hot"]


@pytest.mark.parametrize(
    ("section", "state"),
    [
        ("### T002: Pour [P]\n- Into cups", "open"),
        ("### [ ] T002: Pour\n- [x] Cups", "open"),
        ("### **T002** Pour\n#### Criteria\n- [x] Cups\n- [ ] Mugs", "open"),
        ("### T002: Pour ✅\n- [ ] Cups", "open"),
        ("### T002: Show a ✅ icon", "open"),
        ("### T002: Draw [ ] for cups\n- [x] Cups", "done"),
        ("### [ ] T002: Pour [x]", "done"),
        ("### T002: Pour ✅", "done"),
        ("### [X] T002 Pour", "done"),
        ("### T002: Pour [COMPLETED]", "done"),
        ("### T002: Pour\n- [x] Cups\n- [x] Mugs", "done"),
        ("### ~~T002~~ Pour", "skipped"),
    ],
)
def test_spec_kit_tasks_as_headings(section, state):
    text = f"## Setup\n### T001: Boil ✓\n{section}\n### T001-T002 together\n## Gate\n- [x] Ids\n"
    found = plan(text, "specs/001-tea/tasks.md", FEATURE)
    assert states(found) == ["done", state, "done"]
    assert (found.tasks[1].id, found.is_finished) == ("T002", state != "open")
    assert "### T003" in found.with_task("Mend", "Soon.", *FEATURE.specs)
    if state != "skipped":
        done = finish(found, 1)
        assert (done.is_finished, done.tasks[1].title) == (True, found.tasks[1].title)
        assert states(done.reread(done.with_reopened(done.tasks[1])))[1] == "open"


def test_a_heading_that_details_a_box_is_no_second_task():
    text = "- [x] T001 Boil\n## Details\n### T001: Boil\nUse the kettle.\n"
    assert states(plan(text, "specs/001-tea/tasks.md")) == ["done"]


@pytest.mark.parametrize(
    ("title", "state"),
    [
        ("~~Fax~~", "skipped"),
        ("~~T007~~ Removed, no line", "skipped"),
        ("T007 [P] ~~Fax it~~ (no line)", "skipped"),
        ("~~Fax~~ Mail it", "open"),
        ("Send it by ~~fax~~", "open"),
        ("T005 [P] [DEFERRED] Fax", "skipped"),
        ("**[Cancelled]** Fax", "skipped"),
        ("[skip](skip.md) a track", "open"),
        ("Show [DEFERRED] beside late jobs", "open"),
    ],
)
def test_a_title_that_is_struck_or_tagged(title, state):
    assert states(plan(f"- [ ] {title}\n")) == [state]


def test_parallel_tasks_stay_within_their_phase():
    text = "## 1\n- [ ] T1 [P] A\n- [ ] T2 [US1] [P] B\n## 2\n- [ ] T3 [P] C\n"
    assert list(Schedule(plan(text, feature=FEATURE)).startable(())) == [0, 1]


def task_master(*titles):
    subtasks = [{"id": 1, "title": "Try", "status": "pending"}, {"id": 2, "status": "cancelled"}]
    listed = [
        {"id": n, "title": title, "status": "pending", "dependencies": [], "subtasks": subtasks}
        for n, title in enumerate(titles, 1)
    ]
    return {"tasks": listed, "metadata": {"description": "Tasks"}}


def test_task_master():
    found = stories({"master": task_master("Boil", "Pour")})
    assert [task.steps for task in found.tasks] == [(("Try", False),)] * 2
    first = json.loads(finish(found, 0).text)["master"]["tasks"][0]
    assert [one["status"] for one in (first, *first["subtasks"])] == ["done", "done", "cancelled"]
    added = json.loads(found.with_task("Mend", "Soon.", ""))["master"]["tasks"][-1]
    assert (added["id"], added["status"], added["priority"]) == (3, "pending", "medium")


@pytest.mark.parametrize(("tag", "titles"), [("tea", ["Steep"]), ("gone", ["Boil", "Steep"])])
def test_the_tag_in_use(tag, titles):
    found = stories({"master": task_master("Boil"), "tea": task_master("Steep")}, tag)
    assert [task.title for task in found.tasks] == titles


def test_phases():
    phases = [
        {"name": "Kitchen", "tasks": [{"id": "1.1", "name": "Boil"}]},
        {"name": "Empty", "tasks": []},
        {"name": "Table", "tasks": [{"id": "2.1", "name": "Pour", "priority": 1}]},
        {"name": "Office", "status": "deferred", "tasks": [{"id": "3.1", "name": "Fax"}]},
    ]
    assert len(stories({"features": ["Tea"], "phases": phases}).tasks) == 3
    before = stories({"phases": phases})
    assert [task.title for task in before.ready()] == ["Boil", "Pour"]
    phases[2]["tasks"].insert(0, {"id": "2.0", "name": "Lay"})
    applied = report.apply(before, stories({"phases": phases}), before, 0)
    assert json.loads(applied) == {"phases": phases}
    assert finish(finish(before, 0), 1).is_finished


def test_phases_by_name_and_with_subtasks():
    kitchen = {"subtasks": [{"description": "Boil", "status": "pending"}]}
    for phases in ([kitchen], {"Kitchen": kitchen}):
        found = stories({"phases": phases})
        assert [task.title for task in found.ready()] == ["Boil"]
        assert finish(found, 0).is_finished


def test_a_dependency_stays_within_its_tag():
    old, new = task_master("Boil", "Pour"), task_master("Steep", "Buy")
    old["tasks"][0]["status"] = old["tasks"][1]["status"] = "done"
    new["tasks"][0]["dependencies"] = [2]
    assert [task.title for task in stories({"master": old, "tea": new}).ready()] == ["Buy"]


def test_a_phase_without_tasks_is_refused():
    with pytest.raises(Refusal, match=r'tasks.json:3 has an item of "phases" with no list'):
        stories({"phases": [{"name": "Kitchen", "todo": ["Boil"]}]})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("PRD.yaml", "tasks:\n  - title: Boil\n", "It reads Markdown .* and JSON"),
        ("plan.md", "- [ ] a\n" * 2_400_000, "limit of 500,000 lines"),
        ("plan.md", "- [ ] a\n" * 100_001, "limit of 100,000 tasks"),
        ("prd.json", "[" + '{"a":1},' * 2_400_000 + "1]", "limit of 1,000,000 objects"),
    ],
    ids=["yaml", "lines", "tasks", "objects"],
)
def test_refusals(name, text, message):
    with pytest.raises(Refusal, match=message):
        tasks.parse(text, name)


@pytest.mark.parametrize("name", ["tasks.md", "docs/plans/a.md", "specs/a/tasks.md"])
def test_every_task_of_a_random_plan_can_be_finished(name):
    lines = ["### Task 1: A", "## Task 2: B", "#### More", "## Optional", "", "Text", "Blocked: x"]
    lines += ["### T001 C", "## [ ] T002 D", "#### T003 E ✅"]
    lines += [
        f"{box} {n} Go" for box in ("- [ ]", "  - [o]", "- [x]", "- [ ]*") for n in ("1.", "1.1")
    ]
    dice = random.Random(3)
    for _ in range(500):
        found = plan("\n".join(dice.choices(lines, k=9)) + "\n", name)
        titles = [task.title for task in found.tasks]
        for place, task in enumerate(found.tasks):
            found = finish(found, place) if task.is_left else found
        assert [task.title for task in found.tasks] == titles
        assert not any(task.is_left for task in found.tasks), found.text


SPEC_KIT = "specs/001-timer/tasks.md"


@pytest.mark.parametrize(
    "text",
    [
        "- **T001** [X] Boil\n  - [X] Fill\n- **T002** [ ] Pour\n",
        "- T001 [x] Boil\n- T002 [ ]: Pour\n",
        "- [x] T001 Boil\n- [ ] T002 Pour\n\n### Task T002\nSlowly.\n",
        "### Task T001: Boil\n- [x] Fill\n\n### Task T002: Pour\nSlowly.\n",
        "### T001: Boil\n**Status**: completed\n\n### T002: Pour\n**Status**: pending\n",
    ],
)
def test_spec_kits_tasks_as_models_write_them(text):
    found = plan(text, SPEC_KIT)
    assert (states(found), [task.id for task in found.tasks]) == (
        ["done", "open"],
        ["T001", "T002"],
    )
    assert finish(found, 1).is_finished


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("- **T002** [US3]: Pour", 2),
        ("\n| Task | After |\n|---|---|\n| **T002** [ ] Pour | - |", 5),
        ("\n<details>\n<summary>Later</summary>\n- [ ] Pour\n</details>", 5),
        ("## Next\n\n    - [ ] Pour", 4),
        ("## Dependencies\n- **T001** blocks nothing\n- **T001-T009** run in order", None),
        ("\n```\n- [ ] Pour\n```\n<!--\n- [ ] Pour\n-->", None),
    ],
)
def test_a_task_that_markdown_hides_is_named(rest, line):
    assert plan(f"- [x] T001 Boil\n{rest}\n", SPEC_KIT).leftover_line == line


def test_an_agent_is_told_the_files_own_way_to_finish():
    pending = stories({"master": {"tasks": [{"id": 1, "title": "Boil", "status": "pending"}]}})
    assert pending.how_to_finish(pending.tasks[0]) == 'set its `"status"` to "done"'


def test_a_story_takes_the_line_ends_of_its_file():
    found = tasks.parse('[{\r\n"title": "A",\r\n"passes": false}]\r\n', "prd.json")
    assert found.with_sources({0: '{\n"title": "B"}'}) == '[{\r\n"title": "B"}]\r\n'


def test_a_plan_may_have_its_boxes_in_its_headings_alone():
    found = plan("### Task 1: [x] Boil\n\n### Task 2: [ ] Pour\n", "docs/plans/tea.md")
    assert states(found) == ["done", "open"]
