"""Checks and hooks run on what will be kept, and what they write is not the agent's work."""

import os
import sys

import pytest

from tests.loop.harness import CHECK
from tests.support import write


@pytest.mark.parametrize("then", ["exit 1", "git add alpha.py", "true"])
def test_a_formatter_hook_costs_no_attempt(project, then):
    loop = project()
    rewrite = "echo 'VALUE = \"alpha\"' >alpha.py"
    loop.hook("pre-commit", f"""if grep -q "'" alpha.py; then {rewrite}; {then}; fi""")
    loop.run(expect=0)
    assert loop.modes == ["build"]
    assert loop.committed("alpha.py") == 'VALUE = "alpha"\n'
    assert loop.dirty == ""


def test_a_failing_hook_rejects_the_work(project):
    loop = project()
    loop.git("config", "core.hooksPath", str(loop.top / ".git" / "hooks"))
    loop.hook("pre-commit", "git diff --cached --name-only | grep alpha && echo no secrets; exit 1")
    loop.run(expect=4)
    assert "no secrets" in loop.prompt(2)
    assert "alpha.py" not in loop.tracked


def test_the_commit_msg_hook_has_its_say(project):
    loop = project().agent("honest; first || echo 'COMMIT: `feat: alpha`'")
    loop.hook("commit-msg", 'grep -q ^feat: "$1" || { echo use a prefix; exit 1; }')
    loop.run(expect=0)
    assert "use a prefix" in loop.prompt(2)
    assert loop.subjects == ["feat: alpha"]


def test_a_check_that_rewrites_files_is_judged_on_the_result(project):
    spoil = "[ ! -e alpha.py ] || echo 'def double(n): return 1' >app.py"
    loop = project(checks=[CHECK, spoil])
    loop.run(expect=4)
    assert "n * 2" in loop.committed("app.py")


def test_a_flaky_check_costs_no_attempt(project, tmp_path):
    loop = project(checks=[f"[ ! -e alpha.py ] || ! mkdir {tmp_path}/failed-once"])
    assert "flaky" in loop.run(expect=0)
    assert loop.modes == ["build"]


def test_old_bytecode_does_not_pass_for_new_code(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    loop = project(checks=[CHECK.replace(" -B", "")])
    loop.agent("honest; cp -p app.py $OUT/was; edit s/2/3/ app.py; touch -r $OUT/was app.py")
    loop.run(1, expect=3)


def test_a_check_that_lists_files_through_git_sees_the_new_ones(project):
    loop = project(checks=["! git grep -q BROKEN -- alpha.py"]).agent("echo BROKEN >alpha.py; tick")
    loop.run(1, expect=3)
    assert (loop.modes, loop.dirty) == (["build"], "")


def test_a_report_that_a_check_rewrites_does_not_hide_a_bare_tick(project):
    loop = project(checks=[CHECK, "echo $$ >report.txt"], files={"report.txt": ""}).agent("tick")
    loop.run(expect=4)


def test_what_a_failed_check_leaves_is_not_committed(project):
    loop = project(checks=[f"{CHECK} || {{ echo >failure.log; exit 1; }}"])
    loop.agent("honest; if first; then break_app; else repair_app; fi").run(expect=0)
    assert loop.dirty == "?? failure.log"


@pytest.mark.parametrize("when", ["true", "[ -e alpha.py ]"])
def test_a_lock_file_that_a_check_makes_is_committed(project, when):
    loop = project(checks=[f"if {when}; then echo v1 >uv.lock; fi"])
    loop.run(expect=0)
    assert "uv.lock" in loop.tracked


def test_a_refused_start_leaves_no_changes(project):
    loop = project(checks=["echo '# formatted' >>app.py; false"])
    loop.run(expect=2)
    assert loop.dirty == ""


def test_real_pre_commit_leaves_edits_outside_a_subfolder_alone(project, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    loop = project(subfolder="api")
    hook = "{id: a, name: a, language: system, entry: grep -q mine other.txt}"
    write(loop.top, {".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    loop.set_up("echo a >../other.txt").sh("echo mine >>../other.txt; pre-commit install")
    loop.run(1, expect=0)
    assert loop.read("../other.txt") == "a\nmine\n"


def test_a_file_that_a_check_made_and_an_agent_corrected_is_committed(project):
    loop = project(checks=["[ ! -e alpha.py ] || { : >>golden.txt; grep -q alpha golden.txt; }"])
    loop.agent("honest; first || echo alpha >golden.txt").run(expect=0)
    assert loop.committed("golden.txt") == "alpha\n"


def test_of_what_a_hook_writes_only_what_it_stages_is_committed(project):
    loop = project()
    loop.hook("pre-commit", "echo x >api.txt; git add api.txt; echo ran >>hook.log")
    loop.run(expect=0)
    assert "api.txt" in loop.tracked
    assert loop.dirty == "?? hook.log"
