"""A person goes on editing, staging, committing and switching branch while the loop runs."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.loop.harness import PLAN, plan_of, wait_for
from tests.support import git

RALPH_INIT = f"{shlex.quote(sys.executable)} -m ralph_init"
EDIT_APP = "echo '# by the agent' >>app.py"
ALPHA, BETA = (f"Add {name} (specs/app.md)" for name in ("alpha", "beta"))


def during(task, script, build="honest"):
    """The person runs `script` while the agent is first on that task."""
    return f"{build}; if [ $NAME = {task} ] && first; then as_person {shlex.quote(script)}; fi"


@pytest.mark.parametrize("damage", ["true", "git clean -fdxq", "git reset -q --hard; commit"])
def test_uncommitted_work_is_never_read_staged_or_changed(project, damage):
    loop = project(tasks=["alpha", "beta"], files={".gitignore": "out/\n", "README": ""})
    mine = {"README": "edited\n", "staged.txt": "x\n", "notes é.txt": "mine\n", "out/a.csv": "1\n"}
    loop.write({"app.py": "# later\n"})
    loop.git("stash", "-q")
    loop.write(mine)
    loop.git("add", "staged.txt")
    before = loop.dirty
    build = f"[ ! -e staged.txt ] || exit; git stash clear; {damage}; honest"
    output = loop.agent(during("alpha", "echo more >>README", build)).run(expect=0)
    assert {name: loop.read(name) for name in mine} == mine | {"README": "edited\nmore\n"}
    assert (loop.dirty, loop.subjects) == (before, [ALPHA, BETA])
    assert loop.committed("app.py", "stash") == "# later\n"
    assert output.count("uncommitted work") == 1


def test_edited_inputs_are_committed_at_the_start_and_nothing_else(project):
    loop = project()
    loop.write({"specs/new.md": "# New\n", "AGENTS.md": "Be brief.\n", "todo.txt": "mine\n"})
    loop.run(expect=0)
    assert loop.git("show", "--name-only", "--format=", "HEAD~") == "AGENTS.md\nspecs/new.md"
    assert "Be brief." in loop.prompt(1)
    assert loop.dirty == "?? todo.txt"


def test_failing_checks_are_refused_unless_allowed(project):
    loop = project(files={"app.py": "def double(n): return 0\n"}).agent("honest; repair_app")
    loop.write({"AGENTS.md": "Edited\n"})
    assert "--allow-red" in loop.run(expect=2)
    assert (loop.calls, loop.subjects) == ([], [])
    loop.run("--allow-red", expect=0)


IN_THE_WAY = {
    "edited": ("echo '# mine' >>app.py", "app.py", "git checkout -q app.py"),
    "staged": ("echo '# mine' >>app.py; git add app.py", "app.py", "git stash -q"),
    "deleted": ("rm app.py", "app.py", "git checkout -q app.py"),
    "untracked": ("echo mine >alpha.py", "alpha.py", "rm alpha.py"),
    "ignored": ("echo alpha.py >.gitignore; echo mine >alpha.py", "alpha.py", "rm alpha.py"),
}


@pytest.mark.parametrize("case", IN_THE_WAY)
def test_delivery_waits_for_uncommitted_work_and_the_next_run_delivers(project, case):
    script, path, clear = IN_THE_WAY[case]
    loop = project(tasks=["alpha", "beta"])
    loop.git("config", "merge.autoStash", "true")
    output = loop.agent(during("alpha", script, f"honest; {EDIT_APP}")).run(expect=4)
    assert f"uncommitted work in {path}" in output.partition("not on the branch yet")[2]
    assert (loop.subjects, loop.read(PLAN)) == ([], plan_of("alpha", "beta"))
    assert case == "deleted" or loop.read(path).endswith("mine\n")
    loop.sh(clear)
    assert "0 open tasks" in loop.run(expect=0)
    assert (loop.subjects, loop.modes, loop.refs("")) == ([ALPHA, BETA], ["build"] * 2, [])


def test_delivery_resumes_as_soon_as_the_way_is_clear(project):
    loop = project(tasks=["alpha", "beta"])
    loop.write({"alpha.py": "mine\n"})
    loop.agent(during("beta", "rm alpha.py")).run(expect=0)
    assert loop.subjects == [ALPHA, BETA]


def test_undelivered_work_is_replayed_on_the_persons_commit(project):
    loop = project(tasks=["alpha", "beta"])
    loop.sh("sed -i '1i # mine' app.py")
    loop.agent(f"honest; {EDIT_APP}").run(expect=4)
    loop.git("commit", "-qam", "Mine")
    mine = loop.git("rev-parse", "HEAD")
    loop.run(expect=0)
    assert (loop.subjects, loop.git("rev-parse", "HEAD~2")) == (["Mine", ALPHA, BETA], mine)
    assert loop.committed("progress.txt").count("Files changed") == 2
    assert (loop.check_each_commit(), loop.modes) == (3, ["build"] * 2)


def test_a_commit_is_taken_in_before_the_landing(project):
    script = "echo 'Triple too.' >>specs/app.md; git commit -qam Mine"
    loop = project(tasks=["alpha", "beta"])
    loop.agent(during("alpha", script, 'honest; cp specs/app.md "$OUT/seen"')).run(expect=0)
    assert loop.subjects == ["Mine", ALPHA, BETA]
    assert "Triple too." in (loop.out / "seen").read_text()
    assert loop.events("attempt_ended")[0]["commit"] == loop.git("rev-parse", "HEAD~")


def test_a_conflict_goes_back_to_an_agent_and_is_not_counted(project):
    build = f"honest; if grep -q '^<<<' app.py; then edit '/^[<=>]/d' app.py; else {EDIT_APP}; fi"
    loop = project().agent(during("alpha", "echo '# mine' >>app.py; git commit -qam Mine", build))
    loop.run(expect=0)
    assert "Attempt 1 of 3" in loop.prompt(2)
    assert "resolve the markers in app.py" in loop.prompt(2)
    assert loop.committed("app.py").endswith("# mine\n# by the agent\n")
    assert (loop.subjects, loop.refs("")) == (["Mine", ALPHA], [])


def test_undelivered_work_that_conflicts_reopens_its_task(project):
    loop = project(tasks=["alpha", "beta"])
    loop.write({"alpha.py": "VALUE = 'mine'\n"})
    loop.run(expect=4)
    loop.sh("git add alpha.py; git commit -qm Mine")
    loop.run(expect=0)
    assert [call.split()[3] for call in loop.calls] == ["alpha", "beta", "alpha"]
    assert [one for one in loop.subjects if "inputs" not in one] == ["Mine", BETA, ALPHA]
    assert loop.committed(PLAN, "HEAD~").count("[x]") == 1


def test_work_that_fails_only_together_with_a_commit_goes_back(project):
    loop = project(checks=["! test -e alpha.py -a -e mine -a ! -e mended"])
    build = "honest; [ ! -e mine ] || touch mended"
    loop.agent(during("alpha", "touch mine; git add mine; git commit -qm Mine", build)).run(
        expect=0
    )
    assert "together with newer commits" in loop.prompt(2)
    assert loop.check_each_commit() == 2


def test_a_commit_that_fails_by_itself_makes_delivery_wait_and_blames_no_task(project):
    script = "echo 'def double(n): return 0' >app.py; git commit -qam Broken"
    loop = project(tasks=["alpha", "beta"]).agent(during("alpha", script))
    assert "your commit" in loop.run(expect=4)
    assert (loop.subjects, loop.modes) == (["Broken"], ["build"] * 2)
    loop.git("revert", "--no-edit", "HEAD")
    loop.run(expect=0)
    assert loop.subjects[2:] == [ALPHA, BETA]


def test_delivered_work_that_the_person_removed_does_not_come_back(project):
    loop = project(tasks=["alpha", "beta"]).agent(during("beta", "git reset -q --hard HEAD~"))
    loop.run(2, expect=3)
    assert loop.subjects == [BETA]
    assert "alpha.py" not in loop.tracked
    assert "[ ] Add alpha" in loop.committed(PLAN)


@pytest.mark.parametrize("ignored", ["", f"{PLAN}\nprogress.txt\n"])
def test_edits_to_the_plan_and_the_log_are_kept_and_built(project, ignored):
    script = (
        f"sed -i 's/Add beta.*/&\\n  With care./' {PLAN}; echo '- [ ] Add gamma' >>{PLAN}; "
        "printf '## 2026-01-01 - note\\n- By hand\\n' >>progress.txt"
    )
    loop = project(tasks=["alpha", "beta"], files={".gitignore": ignored})
    loop.agent(during("alpha", script)).run(expect=0)
    assert loop.read(PLAN).count("[x]") == loop.read("progress.txt").count("Files changed") == 3
    assert "With care." in loop.prompt(2)
    assert "By hand" in loop.read("progress.txt")
    assert (loop.dirty, PLAN in loop.tracked) == ("", not ignored)


def test_an_ignored_plan_is_written_out_only_with_the_work(project):
    loop = project(files={".gitignore": f"{PLAN}\n"})
    loop.write({"alpha.py": "mine\n"})
    loop.run(expect=4)
    assert loop.read(PLAN) == plan_of("alpha")
    loop.sh(f"rm alpha.py; echo '- [ ] Add beta (specs/app.md)' >>{PLAN}")
    loop.run(expect=0)
    assert (loop.subjects, loop.read(PLAN).count("[x]")) == ([ALPHA, BETA], 2)


def test_work_on_a_task_that_the_person_removed_is_parked(project):
    loop = project(tasks=["alpha", "beta"]).agent(during("alpha", f"sed -i /alpha/d {PLAN}"))
    loop.run(expect=0)
    assert "alpha.py" not in loop.tracked
    assert loop.committed("alpha.py", loop.refs("parked")[0])


def test_a_plan_that_is_half_saved_is_not_committed(project):
    loop = project().agent(during("alpha", f": >{PLAN}"))
    assert PLAN in loop.run(expect=4)
    assert loop.subjects == []


def test_an_edited_spec_waits_and_the_summary_says_so(project):
    loop = project(tasks=["alpha", "beta"]).agent(during("alpha", "echo Half >>specs/app.md"))
    assert "next start: specs/app.md" in loop.run(expect=0)
    assert loop.dirty == "M specs/app.md"


def test_on_another_branch_the_checkout_is_left_alone(project):
    status = f"{RALPH_INIT} status --json >../status"
    away = "git switch -qc side; rm -r .ralph specs; git add -A; git commit -qm Side"
    build = during("alpha", away) + f"; [ $NAME = alpha ] || as_person '{status}'"
    loop = project(tasks=["alpha", "beta"]).agent(build)
    loop.run(expect=0)
    assert (loop.git("branch", "--show-current"), loop.subjects, loop.dirty) == (
        "side",
        ["Side"],
        "",
    )
    assert json.loads(loop.read("../status"))["tasks"]["done"] == 1
    loop.git("switch", "-q", "main")
    assert loop.subjects == [ALPHA, BETA]


BUSY = {
    "rebase": ("GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -i HEAD~", "rebase --abort"),
    "merge": ("git merge --no-ff --no-commit side", "merge --abort"),
    "checked out": ("git switch -q side; git worktree add -q ../other main", "worktree prune"),
}


@pytest.mark.parametrize("case", BUSY)
def test_delivery_waits_while_the_branch_is_in_use(project, case):
    loop = project().set_up("touch one")
    loop.sh("git switch -qc side; touch two; git add two; git commit -qm Two; git switch -q main")
    assert case in loop.agent(during("alpha", BUSY[case][0])).run(expect=4)
    assert git(loop.top, "rev-parse", "main") == loop.base
    loop.sh(f"rm -rf ../other; git {BUSY[case][1]}; git switch -q main")
    loop.run(expect=0)
    assert loop.subjects == [ALPHA]


def test_deleting_the_tips_ref_gives_up_undelivered_work(project):
    loop = project()
    loop.write({"alpha.py": "mine\n"})
    loop.run(expect=4)
    loop.git("update-ref", "-d", "refs/ralph/tip/main")
    loop.agent("tick; touch other.py").run(expect=0)
    assert "alpha.py" not in loop.tracked


def test_specs_can_be_added_and_split_during_a_run(project):
    spec = "# App\n\nTopic: The app doubles numbers and logs requests.\n"
    script = f"{RALPH_INIT} spec add 'Search finds notes'; {RALPH_INIT} spec split -y specs/app.md"
    loop = project(tasks=["alpha", "beta"], files={"specs/app.md": spec})
    loop.agent(during("alpha", script)).run(expect=0)
    named = {word.strip("(),") for word in loop.committed(PLAN).split() if "specs/" in word}
    assert named <= set(loop.tracked) - {"specs/app.md"}
    assert loop.committed(PLAN).count("[x]") == 2
    assert loop.dirty.startswith("?? specs/search")


def test_delivery_waits_while_the_person_writes_a_commit_message(project):
    loop = project()
    editor = f"touch {loop.out}/editing; until [ -e {loop.out}/saved ]; do sleep 0.1; done"
    loop.sh("echo mine >mine.txt; git add mine.txt")
    command = ["env", f"GIT_EDITOR={editor}; echo Mine >", "git", "commit", "-q"]
    with subprocess.Popen(command, cwd=loop.root) as committing:
        try:
            wait_for((loop.out / "editing").exists)
            assert "`git commit` is still running" in loop.run(expect=4)
        finally:
            (loop.out / "saved").touch()
    assert committing.returncode == 0
    loop.run(expect=0)
    assert loop.subjects == ["Mine", ALPHA]


def test_a_tick_is_not_committed_without_its_work(project):
    loop = project(tasks=["alpha", "beta"])
    undo = "[ $NAME = alpha ] || if first; then as_person 'git reset -q HEAD~1'; fi"
    loop.agent(f"honest; {undo}").run(expect=4)
    assert "[x]" not in loop.committed(PLAN)
    assert "git stash -u" in loop.run(expect=2)
    loop.git("stash", "-u")
    loop.run(expect=0)
    assert {"alpha.py", "beta.py"} <= set(loop.tracked)


def test_the_log_can_be_taken_out_of_git_during_a_run(project):
    untrack = "git rm -q --cached progress.txt; echo progress.txt >.gitignore; git add .gitignore"
    loop = project(tasks=["alpha", "beta"])
    loop.agent(f"honest; [ $NAME = alpha ] || as_person '{untrack}; git commit -qm Untrack'")
    loop.run(expect=0)
    assert "progress.txt" not in loop.tracked
    assert loop.read("progress.txt").count("\n## 20") == 2
