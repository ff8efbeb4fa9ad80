"""Checks and hooks run on what will be kept, and what they write is not the agent's work."""

import os
import sys

import pytest

from tests.loop.harness import CHECK, PLAN
from tests.support import git, use_tool, write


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
    assert "failure.log" not in loop.tracked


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
    hook = "{id: a, name: a, language: system, entry: grep -q VALUE api/alpha.py}"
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
    assert "hook.log" not in loop.tracked


def test_a_check_that_keeps_rewriting_a_file_rejects_the_work(project):
    stamp = "[ ! -e alpha.py ] || date +%N >stamp.txt"
    loop = project(checks=[stamp], files={"stamp.txt": ""})
    assert "keep rewriting stamp.txt" in loop.run(1, expect=3)


def test_a_check_cannot_tick_a_task_or_edit_a_spec(project):
    meddle = f"[ ! -e alpha.py ] || {{ sed -i 's/. . Add/[x] Add/' {PLAN}; : >specs/app.md; }}"
    loop = project(tasks=["alpha", "beta"], checks=[meddle])
    loop.run(1, expect=3)
    assert loop.committed(PLAN).count("[x]") == 1
    assert "doubles" in loop.committed("specs/app.md")


def test_a_hook_may_restyle_the_plan(project):
    loop = project(tasks=["alpha", "beta"])
    loop.hook("pre-commit", f"grep -q '^- ' {PLAN} || exit 0; sed -i 's/^- /* /' {PLAN}; exit 1")
    loop.run(expect=0)
    assert loop.committed(PLAN).count("* [x]") == 2


def test_checks_see_a_clean_commit_and_know_their_worker(project):
    clean = 'test -z "$(git status --porcelain)" && test "$CI $RALPH_WORKER" = "1 1"'
    project(checks=[clean]).agent('[ "$RALPH_WORKER" = 1 ] && honest').run(expect=0)


def test_every_hook_of_a_commit_runs_but_the_one_after_it(project):
    loop = project().agent("honest; git config core.hooksPath /dev/null")
    loop.hook("prepare-commit-msg", 'sed -i "1s/^/T-1 /" "$1"')
    loop.hook("commit-msg", 'grep -q ^T-1 "$1"')
    for name in ("post-commit", "post-merge", "post-checkout"):
        loop.hook(name, f"touch {loop.out}/{name}")
    loop.run(expect=0)
    assert loop.subjects == ["T-1 Add alpha (specs/app.md)"]
    assert not list(loop.out.glob("post-*"))


@pytest.mark.parametrize("sabotage", ["true", "rm -r .hooks", "echo 'exit 0' >.hooks/_/pre-commit"])
@pytest.mark.parametrize("files", [{}, {".worktreeinclude": "nothing\n"}])
def test_hooks_that_git_ignores_come_along(project, sabotage, files):
    loop = project(files={".hooks/pre-commit": "echo refused; exit 1\n", **files})
    stub = '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n'
    loop.write({".hooks/_/.gitignore": "*\n", ".hooks/_/pre-commit": stub})
    loop.sh("chmod +x .hooks/_/pre-commit; git config core.hooksPath .hooks/_")
    assert "failed: refused" in loop.agent(f"honest; {sabotage}").run(1, expect=3)


def test_hooks_in_gits_settings_run_in_the_workspace_only(project, tmp_path, monkeypatch):
    use_tool(monkeypatch, tmp_path, "git", "git-2.55")
    loop = project(push=True).agent("honest; first || touch fine")
    git(loop.out, "init", "-q", "--bare", "remote")
    loop.git("remote", "add", "origin", str(loop.out / "remote"))
    for event in ("pre-commit", "post-commit", "post-merge", "pre-push"):
        loop.git("config", f"hook.{event}-1.event", event)
        command = f'echo "$PWD" >>{loop.out}/{event}; test -e fine; exit'
        loop.git("config", f"hook.{event}-1.command", command + " $? #")
    loop.run(expect=0)
    assert loop.modes == ["build", "build"]
    for event in ("pre-commit", "pre-push"):
        assert set((loop.out / event).read_text().split()) == {str(loop.workspace)}
    assert not list(loop.out.glob("post-*"))
