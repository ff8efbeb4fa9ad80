import random

import pytest

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import tasks


def plan(text):
    return tasks.parse(text, "PLAN.md")


def states(text):
    return [(task.title, task.done) for task in plan(text).tasks]


@pytest.mark.parametrize(
    "marker", ["- ", "* ", "+ ", "1. ", "7) ", "-", "-\t", "• ", "> - ", "  - "]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_marker_and_line_end(marker, newline):
    text = f"\ufeff{marker}[X] Один{newline}{marker}[ ] 二つ{newline}"
    assert states(text) == [("Один", True), ("二つ", False)]


@pytest.mark.parametrize("box", ["[ ] ", "[~] ", "[/] ", "[-] ", "[] ", "[\xa0] ", "[ ]"])
def test_open_boxes(box):
    assert states(f"- {box}Work") == [("Work", False)]


@pytest.mark.parametrize(
    "text",
    [
        "```\n- [ ] no\n```",
        "~~~~\n~~~\n- [ ] no\n~~~~",
        "<!--\n\n- [ ] no\n-->",
        "<!-- - [ ] no -->",
        "Text\n\n    - [ ] no",
        "- [x](link) no",
        "- []string is no box",
        "- note\n  ```\n  - [ ] no\n  ```",
    ],
)
def test_what_is_no_task(text):
    assert states(f"{text}\n\n- [ ] yes\n") == [("yes", False)]


def test_a_numbered_box_below_a_paragraph_is_a_task():
    assert states("**Phase 2**\n5. [ ] Work\n") == [("Work", False)]


def test_colour_codes_hide_no_task():
    assert states("\x1b[32m- [ ] Work\x1b[0m\n") == [("Work", False)]


def test_a_task_is_done_only_with_its_steps():
    (task,) = plan("- [x] A\n  - note\n    - [ ] deep\n\t- [x] tabbed\n").tasks
    assert (task.ticked, task.done) == (True, False)
    assert task.steps == (("deep", False), ("tabbed", True))


def test_boxes_under_a_plain_bullet_are_tasks_and_inherit_its_spec():
    found = plan("- Login (specs/login.md)\n  - [x] A\n  - [ ] B\n")
    assert [(task.title, task.specs) for task in found.ready()] == [("B", ("specs/login.md",))]


@pytest.mark.parametrize(
    ("line", "task_id", "title"),
    [
        ("**TASK-012**: Set up `a_b`", "TASK-012", "TASK-012: Set up `a_b`"),
        ("**1.2 Create it** — soon", "1.2", "1.2 Create it — soon"),
        ("~~Read [the docs](docs/a.md)~~ <!-- x -->", "1", "Read the docs"),
        ("Match src/**/*.py in __init__.py", "1", "Match src/**/*.py in __init__.py"),
        ("Run $(touch x) \x1b[31min *red*", "1", "Run $(touch x) in red"),
        ("404 page", "1", "404 page"),
    ],
)
def test_id_and_title(line, task_id, title):
    assert plan(f"- [ ] {line}\n").tasks[0][:2] == (task_id, title)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("- [ ] A (specs/a.md).", ["a.md"]),
        ("- [ ] A `./specs/a.md`, [b](specs/x/b.md#top)", ["a.md", "x/b.md"]),
        ("- [ ] A [specs/a.md](specs/a.md)", ["a.md"]),
        ("- [ ] A `specs/my spec.md` [b](specs/b%20c.md)", ["my spec.md", "b c.md"]),
        ("- [ ] A `specs/a.md specs/b.md`", ["a.md", "b.md"]),
        ("- [ ] A (spec: a.md)\n  - See specs/ü.md", ["a.md", "ü.md"]),
        ("- [ ] A specs/*.md myspecs/a.md docs/specs/a.md specs/a.mdx", []),
        ("# specs/a.md\n## specs/b.md\n### Part\n- [ ] A", ["b.md"]),
        ("## specs/a.md\n## Other\n- [ ] A", []),
        ("## specs/a.md\n- [ ] A specs/b.md", ["b.md"]),
        ("Title specs/a.md\n===\n- [ ] A", ["a.md"]),
        ("## One\n**Spec**: `specs/a.md`\n### Part\n- [ ] A", ["a.md"]),
        ("- [ ] A\n  Blocked: specs/a.md is unclear", []),
    ],
)
def test_specs(text, names):
    assert plan(text).tasks[0].specs == tuple(f"specs/{name}" for name in names)


def test_describe_gives_headings_and_details_but_no_other_task():
    found = plan("# P\n## Old\n## New\n- [x] A\n- [ ] B\n  more\n\n  ```\n  code\n  ```\n\nEnd\n")
    assert found.describe(found.tasks[1]) == "# P\n## New\n- [ ] B\n  more\n\n  ```\n  code\n  ```"


@pytest.mark.parametrize(
    "line",
    [
        "  Blocked: no key",
        "Blocked: no key",
        "  - BLOCKED: no key",
        "- blocked: no key",
        "  * **Blocked:** no key",
        "  **Blocked**: no key",
        "  **Blocked: no key**",
        "  _Blocked: no key_",
        "  > ⛔ Blocked — no key",
        "  1. Blocked: no key",
        "\n  Blocked: no key",
        "  - [ ] step\n    Blocked: no key",
    ],
)
def test_blocked(line):
    found = plan(f"- [ ] A\n{line}\n- [ ] B\n")
    assert [task.blocked for task in found.tasks] == ["no key", None]
    assert found.counts() == {"total": 2, "done": 0, "open": 1, "blocked": 1, "skipped": 0}
    again = plan(found.with_blocked(found.tasks[0], "other"))
    assert again.tasks[0].blocked == "other"
    assert "no key" not in again.text


@pytest.mark.parametrize(
    "text",
    [
        "- [x] A\n  Blocked: once",
        "- [ ] A\n  Blocked by: B",
        "- [ ] A\n  Blocked: none",
        "- [ ] A\n  ```\n  Blocked: x\n  ```",
        "- [ ] A\n  <!-- Blocked: x -->",
    ],
)
def test_not_blocked(text):
    assert plan(text).tasks[0].blocked is None


def test_edits_change_only_what_they_must():
    found = plan("\ufeff* [X] A  \r\n  wraps\r\n\t* [x] s [x] \r\n\r\n10. [ ] B")
    first, second = found.tasks
    assert found.with_reopened(first) == found.text.replace("* [X]", "* [ ]").replace(
        "* [x]", "* [ ]"
    )
    assert found.with_blocked(first, "why") == found.text.replace(
        "wraps", "wraps\r\n  Blocked: why"
    )
    assert found.with_blocked(second, "why") == found.text + "\r\n    Blocked: why"


def test_any_reason_stays_text():
    pieces = ["\n", "\r", "- [ ] x", "```", "<!--", "-->", "# h", "---", "no", "*", "\udc80", "\0"]
    chance = random.Random(1)
    for _ in range(300):
        found = plan(chance.choice(["- [ ] A\n- [ ] B\n", "> 1. [ ] A\n> 2. [ ] B"]))
        reason = "".join(chance.choices(pieces, k=chance.randrange(6)))
        blocked = plan(found.with_blocked(found.tasks[0], reason).encode().decode())
        assert [(t.title, bool(t.blocked), t.steps) for t in blocked.tasks] == [
            ("A", True, ()),
            ("B", False, ()),
        ]


def test_spaced_parts_only_touching_tasks_of_different_specs():
    text = "- [ ] A specs/a.md\r\n- [ ] B specs/a.md\r\n  - [ ] s\r\n- [ ] C specs/c.md\r\n"
    spaced = tasks.spaced(plan(text))
    assert spaced == text.replace("- [ ] C", "\r\n- [ ] C")
    assert tasks.spaced(plan(spaced)) == spaced


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", False),
        ("\ufeff\n", False),
        ("# Plan\n\n<!--\n- [ ] sample\n-->\n## Done\n", False),
        ("# Plan\n- a bullet\n", True),
        ("| Task | Status |\n|-|-|\n| A | Pending |\n", True),
    ],
)
def test_text_without_tasks(text, expected):
    assert (plan(text).tasks, plan(text).needs_converting) == ([], expected)


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("## Task 2: Export [PENDING]", 4),
        ("## [ ] Export", 4),
        ("## Export\n**Status:** Not started", 5),
        ("## Remaining work\n- Export", 5),
        ("| 2 | Export | ⬜ Pending |", 4),
        ("- ⬜ Export", 4),
        ("- ( ) Export", 4),
        ("[ ] Export", 4),
        ("- [x] Sort\n- [LATER] Export", 5),
        ("## Legend\n- ⬜ Not started\n- [🔄] In progress\n- `[ ]` Waiting", None),
        ("## Remaining work\n- None", None),
        ("## In Progress\n<!-- nothing -->", None),
        ("## Export (in progress)\nStatus: pending\n- [x] Export", None),
        ("## Show pending orders\nDone.", None),
    ],
)
def test_ticked_boxes_beside_open_work_do_not_read_as_done(rest, line):
    found = plan(f"## Done\n- [x] Import\n\n{rest}\n")
    assert (found.leftover_line, found.needs_converting) == (line, bool(line))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- [x] A\n\n```\n- [ ] B\n", "PLAN.md:3 starts a code fence"),
        ("- [x] A\n<!-- oops\n- [ ] B\n", "PLAN.md:2 starts a code fence or comment"),
        ("<<<<<<< HEAD\n- [x] A\n=======\n- [ ] A\n>>>>>>> b\n", "PLAN.md:1 has conflict markers"),
        ("- " * 5000 + "[ ] A", "PLAN.md:1 is nested over 100 deep"),
    ],
    ids=["fence", "comment", "conflict", "depth"],
)
def test_refusals(text, message):
    with pytest.raises(Refusal, match=message):
        plan(text)
