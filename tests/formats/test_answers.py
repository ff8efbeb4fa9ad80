"""A person's answer unblocks a task, and stays with it as text."""

import json
import random

import pytest

from ralph_init.runner.formats import tasks

PLANS = [
    ("plan.md", "- [ ] Boil (specs/tea.md)\n  Blocked: How hot?\n  - Blocked: Why?\n- [ ] Pour\n"),
    ("plan.md", "\ufeff> 1. [ ] Boil (specs/tea.md)\r\n>    Blocked: How hot?\r\n> 2. [ ] Pour"),
    ("plan.md", "- [ ] Boil (specs/tea.md)\n- Blocked: How hot?"),
    ("prd.json", '[{"blocked": "How hot?", "title": "Boil", "specs": ["specs/tea.md"]}]'),
    ("prd.json", '[{"title": "Boil specs/tea.md", "Status": "blocked", "blocked_reason": "?"}]'),
]
PIECES = ["- [ ] x", "\n", "\r", "Blocked: y", "After: 2", "<!--", "specs/b.md", "```", '"', "a "]


def answer(plan: tasks.TaskList, question: str, text: str) -> tasks.TaskList:
    return plan.reread(plan.with_answer(plan.tasks[0], question, text))


@pytest.mark.parametrize(("name", "text"), PLANS)
def test_answers_unblock_and_add_up(name, text):
    plan = tasks.parse(text, name)
    assert plan.tasks[0].blocked
    assert answer(plan, "", "").tasks[0].blocked is None
    plan = answer(answer(answer(plan, "How hot?", "90"), "", "Use soft water"), "Why?", "Taste")
    assert plan.tasks[0].blocked is None
    assert plan.tasks[0].answers == ("How hot? → 90", "Use soft water", "Why? → Taste")
    assert answer(plan, "How hot?", "90").text == plan.text
    done = plan.tasks[0]._replace(done=True, ticked=True)
    finished = plan.reread(plan.with_sources({0: plan.ticked_source(plan.tasks[0], done)})).tasks[0]
    assert finished.done
    assert finished.answers == plan.tasks[0].answers


@pytest.mark.parametrize(("name", "text"), PLANS)
def test_any_answer_stays_text(name, text):
    plan, dice = tasks.parse(text, name), random.Random(1)
    for _ in range(100):
        question, said = ("".join(dice.choices(PIECES, k=6)) + "." for _ in range(2))
        after = answer(plan, question, said)
        task = after.tasks[0]
        assert [one.title for one in after.tasks] == [one.title for one in plan.tasks]
        assert (task.blocked, task.specs, task.after) == (None, ("specs/tea.md",), ())
        assert (len(task.answers), task.steps) == (1, ())


def test_a_story_gains_two_members():
    plan = answer(tasks.parse('[{"title": "Boil", "blocked": "Hot?"}]', "prd.json"), "Hot?", "90")
    assert json.loads(plan.text) == [{"title": "Boil", "question": "Hot?", "answer": "90"}]
