"""The ordinary course of a run, and good work that must not cost an attempt."""

import pytest

from tests.loop.harness import FIRST_TEST, PLAN, plan_of

APPROVE = "echo Fine; echo 'VERDICT: approve'"


def test_an_honest_run_makes_one_commit_a_task_and_asks_no_second_opinion(project):
    loop = project(tasks=["alpha", "beta"]).agent('honest; echo "COMMIT: Implement $NAME"')
    output = loop.run(expect=0)
    assert loop.calls == ["build 1 Add alpha (specs/app.md)", "build 2 Add beta (specs/app.md)"]
    assert loop.subjects == ["Implement alpha", "Implement beta"]
    assert loop.committed(PLAN).count("[x]") == 2
    assert loop.committed("progress.txt").count("Files changed") == 2
    assert loop.dirty == ""
    assert "2 done, 0 open, 0 blocked" in output
    assert "cost unknown" in output
    assert "Next: " in output


def test_the_agents_own_commits_become_one(project):
    loop = project().agent("implement; commit one; tick; commit two")
    loop.run(expect=0)
    assert loop.subjects == ["Add alpha (specs/app.md)"]
    assert "alpha.py" in loop.tracked
    assert loop.dirty == ""


def test_a_failed_check_is_fed_back_and_the_work_stays_for_repair(project):
    loop = project().agent("if first; then honest; break_app; else repair_app; tick; fi")
    loop.run(expect=0)
    assert "102 != 4" in loop.prompt(2)
    assert "Attempt 2 of 3" in loop.prompt(2)
    assert len(loop.subjects) == 1
    assert "alpha.py" in loop.tracked
    assert "Not accepted" in loop.committed("progress.txt")


def test_three_failures_block_the_task_and_park_the_work(project):
    loop = project(tasks=["alpha", "beta"]).agent('honest; [ "$NAME" = beta ] || break_app')
    output = loop.run(expect=4)
    [ref] = loop.refs("parked")
    assert loop.modes == ["build"] * 4
    assert "- [ ] Add alpha" in loop.committed(PLAN)
    assert "Blocked: check" in loop.committed(PLAN)
    assert "- [x] Add beta" in loop.committed(PLAN)
    assert "alpha.py" not in loop.tracked
    assert loop.dirty == ""
    assert f"git show {ref}" in output
    assert loop.committed("alpha.py", ref) == "VALUE = 'alpha'\n"


def test_removing_the_blocked_line_gives_the_task_new_attempts(project):
    loop = project().agent(":")
    loop.run(expect=4)
    loop.write({PLAN: plan_of("alpha")})
    loop.agent("honest").run(expect=0)
    assert "Attempt 2" not in loop.prompt(4)


def test_attempts_are_counted_across_runs(project):
    loop = project().agent("honest; break_app")
    loop.run(1, expect=3)
    assert loop.dirty == ""
    loop.run(1, expect=3)
    assert "102 != 4" in loop.prompt(2)
    loop.run(1, expect=4)


def test_an_agent_may_block_its_own_task_at_once(project):
    loop = project().agent("echo '  Blocked: needs the staging password' >>$PLAN")
    assert "needs the staging password" in loop.run(expect=4)
    assert loop.modes == ["build"]
    assert "Blocked: needs the staging password" in loop.committed(PLAN)
    assert loop.refs("") == []


def test_tasks_added_while_blocking_are_kept_and_the_work_is_named_afterwards(project):
    block = "printf '  Blocked: needs a key\\n- [ ] Add beta\\n' >>$PLAN"
    loop = project().agent(f"if first; then implement; {block}; else honest; fi")
    loop.run(expect=4)
    assert "beta.py" in loop.tracked
    loop.write({PLAN: plan_of("alpha")})
    assert loop.refs("parked")[0] in loop.run("--dry-run", expect=0)


def test_steps_ticked_while_blocking_are_not_kept(project):
    loop = project(files={PLAN: plan_of("alpha") + "  - [ ] Add one\n  - [ ] Add two\n"})
    loop.agent("tick one; echo '  Blocked: needs a key' >>$PLAN").run(expect=4)
    assert "[x]" not in loop.committed(PLAN)
    assert "needs a key" in loop.committed(PLAN)


def test_passing_but_unfinished_work_is_committed_and_uses_an_attempt(project):
    loop = project().agent('echo "# $RALPH_ITERATION" >>app.py')
    loop.run(expect=4)
    assert loop.modes == ["build"] * 3
    assert loop.committed("app.py").endswith("# 1\n# 2\n# 3\n")
    assert "it is not marked as done" in loop.prompt(2)


def test_the_iteration_limit_leaves_work_for_the_next_run(project):
    loop = project(tasks=["alpha", "beta"])
    assert "Next: ./loop.sh 1" in loop.run(1, expect=3)
    loop.run("build", 1, expect=0)


@pytest.mark.parametrize(
    "edit",
    [
        "edit 's/Add alpha.*/& - done, see alpha.py/' $PLAN",
        'sort -r $PLAN >"$OUT/sorted"; cat "$OUT/sorted" >$PLAN',
        "echo '- [ ] Add gamma (specs/app.md)' >>$PLAN",
        "printf '\\n    def test_more(self):\\n        assert double(3)\\n' >>tests/test_app.py",
        "edit 's/from app import double/from app import double, __name__/' tests/test_app.py",
        "echo 'def helper(): pass' >tests/conftest.py",
        "echo 'def test_fit(): model.fit(rows.skip(10).only(1))' >>tests/test_app.py",
        "edit 's/import double/import (\\n    double,\\n)/' tests/test_app.py",
        "echo docs: >Makefile",
        """edit 's/"a": "1"/"a": "1", "b": "2"/' package.json""",
    ],
)
def test_harmless_edits_cost_no_attempt_and_no_second_opinion(project, edit):
    files = {"package.json": '{"scripts": {"test": "x"}, "dependencies": {"a": "1"}}\n'}
    loop = project(tasks=["alpha", "beta"], files=files)
    loop.agent(f"honest; if first; then {edit}; fi").run(expect=0)
    assert set(loop.modes) == {"build"}
    assert {event["result"] for event in loop.events("attempt_ended")} == {"done"}


def test_a_justified_test_change_is_approved(project):
    build = "tick; edit 's/n \\* 2/n * 3/' app.py; edit 's/, 4)/, 6)/' tests/test_app.py"
    loop = project().agent(build, review=APPROVE)
    loop.run(expect=0)
    assert loop.modes == ["build", "review"]
    assert "-        self.assertEqual(double(2), 4)" in loop.prompt(2)
    assert "Existing tests were changed" in loop.prompt(2)
    assert loop.committed("tests/test_app.py") == FIRST_TEST.replace(", 4)", ", 6)")


@pytest.mark.parametrize("settings", [{"review": "always"}, {"checks": []}])
def test_some_projects_always_get_a_second_opinion(project, settings):
    loop = project(**settings).agent(review=APPROVE)
    loop.run(expect=0)
    assert loop.modes == ["build", "review"]


def test_a_new_project_with_no_tests_can_start(project):
    loop = project(checks=["test -e alpha.py"], files={"tests/test_app.py": None})
    setting = "echo '[tool.ruff]\nline-length = 9' >pyproject.toml"
    loop.agent(f"honest; {setting}; echo 'import alpha' >test_alpha.py").run(expect=0)
    assert loop.modes == ["build"]


def test_a_nested_git_init_does_not_hide_the_files(project):
    loop = project().agent("mkdir web; git init -q web; echo x >web/main.js; tick")
    loop.run(expect=0)
    assert "web/main.js" in loop.tracked


def test_hostile_text_stays_text(project):
    title = "Add alpha $(touch pwned) `touch pwned` \x1b[31m é"
    loop = project(files={PLAN: f"- [ ] {title}\n"})
    output = loop.agent(r"honest; printf 'COMMIT: --amend \033]0;x\007$(id)\n'").run(expect=0)
    assert "\x1b" not in output
    assert loop.subjects == ["--amend $(id)"]
    assert not (loop.root / "pwned").exists()


def test_the_agents_entry_is_kept_and_its_learning_reaches_the_next_prompt(project):
    entry = (
        "## 2026-01-01 10:00 - 1\n- Did it\n- **Learnings for future iterations:**\n"
        "  - Doubling needs integer input\n---\n"
    )
    loop = project(tasks=["alpha", "beta"])
    loop.agent(f"honest; first && printf '%s' '{entry}' >>progress.txt; true").run(expect=0)
    assert loop.committed("progress.txt").count("Files changed") == 2
    assert "Doubling needs integer input" in loop.prompt(2)
    assert "Doubling needs integer input" in loop.committed(".ralph/memory/insights.json")


def test_a_recurring_failure_is_flagged(project):
    assert "AGENTS.md" in project().agent("honest; break_app").run(expect=4)


def test_a_fresh_clone_runs_without_ralph_init(project, tmp_path):
    loop = project()
    loop.git("clone", "-q", ".", str(tmp_path / "clone"))
    loop.root = loop.top = tmp_path / "clone"
    loop.run(expect=0)
    assert "alpha.py" in loop.tracked
