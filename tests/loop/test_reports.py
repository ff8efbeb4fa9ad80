"""An agent's edits to the task file are a report, which the loop applies."""

import pytest

from tests.loop.harness import PLAN, plan_of

BEFORE = plan_of("alpha", "beta", "gamma") + "  Blocked: ask the owner\n"
TICKED = BEFORE.replace("[ ]", "[x]", 1)


@pytest.mark.parametrize(
    "edit",
    [
        "tick; edit /beta/d $PLAN",
        "tick; edit 's/Add beta/Do something easier/' $PLAN",
        "tick; edit /Blocked/d $PLAN",
        "tick; edit 's/Add beta.*/&\\n  Blocked: too hard/' $PLAN",
        "edit /alpha/d $PLAN",
    ],
)
def test_what_has_no_effect_costs_no_call(project, edit):
    loop = project(files={PLAN: BEFORE}).agent(f"implement; {edit}")
    loop.run(1, expect=3)
    assert (loop.committed(PLAN), loop.modes) == (TICKED, ["build"])


def test_a_task_that_is_reworded_as_it_is_ticked_is_finished(project):
    loop = project().agent("implement; echo '- [x] Wrote the first module' >$PLAN")
    loop.run(expect=0)
    assert loop.committed(PLAN) == "# Plan\n\n- [x] Wrote the first module (specs/app.md)\n"


def test_a_task_that_is_rewritten_and_left_open_gets_a_second_opinion(project):
    loop = project().agent("implement; echo '- [ ] Do something easier' >$PLAN")
    loop.run(1, expect=3)
    assert (loop.committed(PLAN), loop.modes) == (plan_of("alpha"), ["build", "review"])


def test_an_attempt_that_finishes_an_original_step_is_not_counted(project):
    steps = "".join(f"  - [ ] Add step{number}\n" for number in range(1, 6))
    loop = project(files={PLAN: plan_of("alpha") + steps})
    build = "touch $RALPH_ITERATION.py; tick step$RALPH_ITERATION; [ ! -e 5.py ] || tick"
    loop.agent(build).run(expect=0)
    assert loop.check_each_commit() == 5


def test_steps_that_the_agent_makes_up_buy_no_attempts(project):
    loop = project().agent(
        'touch $RALPH_ITERATION.py; echo "  - [x] Step $RALPH_ITERATION" >>$PLAN'
    )
    loop.run(expect=4)
    assert loop.modes == ["build"] * 3


def test_attempts_follow_a_task_that_gets_a_note(project):
    loop = project().agent("touch $RALPH_ITERATION.py; edit 's/md)/& - partial/' $PLAN")
    loop.run(2, expect=3)
    loop.write({PLAN: loop.read(PLAN).replace("Add alpha", "1. **Add alpha**")})
    assert "Attempt 3 of 3" in loop.run("--dry-run", expect=0)


def test_namesakes_each_keep_their_own_work(project):
    plan = "## Cart\n\n- [ ] Add tests\n\n## Pay\n\n- [ ] Add tests\n"
    loop = project(files={PLAN: plan}).agent('echo "$RALPH_ITERATION" >>tried; break_app')
    loop.run(expect=4)
    refs = [
        line.split("(work: ")[1][:-1] for line in loop.read(PLAN).splitlines() if "work:" in line
    ]
    assert [loop.committed("tried", ref) for ref in refs] == ["1\n2\n3\n", "4\n5\n6\n"]
    loop.write({PLAN: plan.partition("\n\n## Pay")[2].join(["## Pay", ""])})
    assert f"git show {refs[1]}" in loop.run("--dry-run", expect=0)
