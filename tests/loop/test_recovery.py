"""After a crash, the attempt's leftovers are undone and what a person did since is not."""

import os
import subprocess

from tests.loop.harness import PLAN, wait_for


def test_what_a_person_does_after_a_crash_stays_theirs(project):
    loop = project().agent("honest; edit '/^checks/d' ralph.toml; hang")
    loop.crash()
    loop.write({"notes.txt": "mine\n", "specs/app.md": "# Revised\n"})
    loop.write({PLAN: loop.read(PLAN) + "- [ ] Add beta (specs/app.md)\n"})
    loop.agent().run(expect=0)
    assert [call.split()[3] for call in loop.calls] == ["alpha", "alpha", "beta"]
    assert loop.dirty == "?? notes.txt"
    assert loop.committed("specs/app.md") == "# Revised\n"
    assert "checks = " in loop.committed("ralph.toml")


def test_a_broken_config_left_by_a_crash_is_undone_before_it_is_read(project):
    loop = project().agent("echo '[[[' >ralph.toml; hang")
    loop.crash()
    loop.agent().run(expect=0)
    assert loop.committed("ralph.toml") == loop.committed("ralph.toml", loop.base)


def test_a_file_that_both_have_edited_is_set_aside_and_does_not_resume(project):
    loop = project().agent("break_app; hang")
    loop.crash()
    loop.sh("git checkout -q .; echo '# draft' >>app.py")
    loop.agent().run(expect=0)
    assert "draft" not in loop.committed("app.py")
    assert "draft" in loop.committed("app.py", loop.refs("parked")[0])


def test_a_task_that_a_person_finishes_stays_finished(project):
    loop = project().agent("hang")
    loop.crash()
    loop.set_up(f"echo x=1 >alpha.py; echo '- [x] Add alpha (specs/app.md)' >{PLAN}")
    loop.run(expect=0)
    assert loop.modes == ["build"]


def test_their_later_changes_to_untracked_files_stand(project):
    loop = project(files={".gitignore": "AGENTS.md\n"}).agent("hang")
    loop.write({"secret.txt": "x"})
    loop.crash()
    loop.sh("rm secret.txt; echo Mine >>AGENTS.md")
    loop.agent().run(expect=0)
    assert not (loop.root / "secret.txt").exists()
    assert "Mine" in loop.read("AGENTS.md")


def test_after_a_power_cut_what_was_written_since_the_boot_is_theirs(project):
    loop = project().agent("implement; hang")
    loop.crash()
    flight = loop.top / ".git/ralph/flight"
    (flight / "left.json").unlink()
    for before_the_boot in (flight, loop.root / "alpha.py"):
        os.utime(before_the_boot, (1, 1))
    loop.write({"diary.txt": "private"})
    loop.agent("tick").run(expect=0)
    assert "alpha.py" in loop.tracked
    assert loop.dirty == "?? diary.txt"


def test_an_unverified_commit_beneath_a_persons_is_named(project):
    loop = project().agent("implement; commit Unchecked; hang")
    loop.crash()
    loop.set_up("echo x >mine.txt")
    assert "(Unchecked)" in loop.agent("honest; echo '#' >>alpha.py").run(expect=0)


def test_unverified_commits_are_not_left_behind_on_another_branch(project):
    loop = project().agent("tick; commit; hang")
    loop.crash()
    loop.git("switch", "-qc", "other", loop.base)
    assert "git switch main" in loop.agent().run(expect=2)
    loop.git("switch", "-q", "main")
    loop.run(expect=0)
    assert "alpha.py" in loop.tracked


def test_an_agents_own_branch_is_not_built_on(project):
    loop = project().agent("git switch -qc feature; tick; commit Unchecked")
    assert "(Unchecked)" in loop.run(expect=4)
    assert "git switch main" in loop.run(expect=2)


def test_popping_the_agents_stash_does_not_make_it_a_persons(project):
    loop = project(tasks=["alpha", "beta"])
    loop.agent("tick; tick beta; edit '/^checks/d' ralph.toml; git stash -q").run(expect=4)
    loop.git("stash", "pop")
    loop.agent().run(expect=0)
    assert "checks = " in loop.committed("ralph.toml")
    assert {"alpha.py", "beta.py"} <= set(loop.tracked)


def test_a_lock_left_by_git_costs_no_work(project):
    loop = project().agent("honest; : >.git/index.lock")
    assert "index.lock" in loop.run(expect=4)
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=loop.top, stdin=subprocess.PIPE):
        assert "index.lock" in loop.run(expect=2)  # It may be this command's.
    loop.run(expect=0)
    assert (loop.modes, loop.dirty) == (["build"], "")


def test_a_file_that_a_person_committed_mid_run_stays_theirs(project):
    loop = project()
    commit = "echo b >>specs/app.md; as_person git commit -qm Mine specs/app.md"
    loop.agent(f"honest; {commit}").run(expect=4)
    loop.sh("echo Later >>specs/app.md")
    loop.agent().run(expect=0)
    assert loop.committed("specs/app.md").endswith("b\nLater\n")


def test_switching_back_as_told_undoes_the_agents_commit(project):
    loop = project().agent("honest; break_app; commit Unchecked; git switch -qc other")
    loop.run(expect=4)
    loop.git("switch", "-q", "main")
    loop.agent("repair_app; honest").run(expect=0)
    assert "Unchecked" not in loop.subjects


def test_a_dropped_task_returns_although_a_person_edited_the_plan(project):
    loop = project(tasks=["alpha", "beta"]).agent("honest; edit /beta/d $PLAN; hang")
    loop.crash()
    loop.sh(f"echo '- [ ] Add gamma' >>{PLAN}")
    loop.agent().run(expect=0)
    assert "beta.py" in loop.tracked
    assert "gamma" in loop.committed(PLAN, loop.refs("guarded")[0])


def test_a_weakened_config_swept_into_a_persons_commit_is_undone(project):
    loop = project().agent("edit '/^checks/d' ralph.toml; hang")
    loop.crash()
    loop.git("commit", "-qam", "Mine")
    loop.agent().run(expect=0)
    assert "checks = " in loop.committed("ralph.toml")


def test_a_crash_in_the_checks_leaves_the_index_as_it_was(project, tmp_path):
    hang = f"echo $$ >{tmp_path}/out/pid; sleep 60"
    loop = project(checks=[f"git ls-files | grep -q alpha.py || exit 0; {hang}"])
    loop.crash()
    wait_for(lambda: "?? alpha.py" in loop.dirty, 10)
