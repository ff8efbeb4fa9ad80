"""Notes, stop, --spec, pushing and notifications."""

import json

from tests.loop.harness import PLAN
from tests.support import git

TWO_SPECS = {
    PLAN: "- [ ] Add alpha (specs/app.md)\n- [ ] Add beta (specs/web.md)\n",
    "specs/web.md": "# Web\n",
}


def test_a_note_reaches_the_next_prompt_only(project):
    loop = project(tasks=["alpha", "beta", "gamma"])
    loop.run("note", "--prefer $(small) functions", expect=0)
    loop.agent('honest; [ "$NAME" != beta ] || ./loop.sh note "Mid-run advice"').run(expect=0)
    assert ["--prefer $(small)" in loop.prompt(n) for n in (1, 2, 3)] == [True, False, False]
    assert ["Mid-run advice" in loop.prompt(n) for n in (1, 2, 3)] == [False, False, True]


def test_a_note_outlives_an_agent_that_crashed(project):
    loop = project().agent("first && exit 1; honest")
    loop.run("note", "Use integers", expect=0)
    loop.run(expect=0)
    assert "Use integers" in loop.prompt(2)


def test_a_spec_that_no_task_names_is_refused(project):
    loop = project(files={PLAN: "From specs/app.md.\n\n## Tasks\n\n- [ ] Add alpha\n"})
    assert "no task names" in loop.run("--spec", "app", expect=2)


def test_parked_work_does_not_go_to_a_namesake(project):
    plan = "- [ ] Add tests\n  specs/app.md\n- [ ] Add tests\n  specs/web.md\n"
    loop = project(files={**TWO_SPECS, PLAN: plan}).agent("break_app")
    loop.run(1, "--spec", "app", expect=3)
    assert "Attempt" not in loop.run("--dry-run", "--spec", "web", expect=0)


def test_stop_ends_the_run_after_this_iteration_and_no_later_run(project):
    loop = project(tasks=["alpha", "beta"]).agent("honest; ./loop.sh stop")
    loop.run(expect=3)
    assert loop.subjects == ["Add alpha (specs/app.md)"]
    assert "No loop is running" in loop.run("stop", expect=0)
    loop.agent().run(expect=0)


def test_specs_built_on_branches_merge_and_are_folded_in(project):
    loop = project(files=TWO_SPECS, audit=True)
    for spec in ("web", "specs/app.md"):
        loop.git("switch", "-qc", f"build-{spec[0]}", "main")
        loop.run("--spec", spec, expect=0)
        assert loop.dirty == ""
    assert loop.calls == [
        *("build 1 Add beta (specs/web.md)", "plan 2 specs/web.md"),
        *("build 1 Add alpha (specs/app.md)", "plan 2 specs/app.md"),
    ]
    loop.git("merge", "-q", "--no-edit", "build-w")
    loop.run(expect=0)
    assert loop.committed(PLAN).count("[x]") == 2
    assert loop.committed("progress.txt").count("Files changed") == 2
    assert "beta.py" in loop.committed(".ralph/memory/entities.json")
    assert not [path for path in loop.tracked if path.startswith(".ralph/progress/")]


def with_remote(loop):
    git(loop.out, "init", "-q", "--bare", "remote")
    loop.git("remote", "add", "origin", str(loop.out / "remote"))
    loop.git("push", "-q", "origin", "main")
    return loop.out / "remote"


def test_nothing_is_pushed_unless_asked(project):
    loop = project()
    remote = with_remote(loop)
    loop.run(expect=0)
    assert git(remote, "rev-parse", "main") == loop.base


def test_accepted_commits_are_pushed(project):
    loop = project(push=True)
    remote = with_remote(loop)
    loop.run(expect=0)
    assert git(remote, "rev-parse", "main") == loop.git("rev-parse", "HEAD")


def test_a_push_goes_where_git_push_would(project):
    loop = project(push=True)
    upstream = with_remote(loop)
    loop.sh("git init -q --bare ../fork; git remote add fork ../fork; git branch -qu origin/main")
    loop.git("config", "remote.pushDefault", "fork")
    loop.run(expect=0)
    assert git(upstream, "rev-parse", "main") == loop.base
    assert git(loop.top / "../fork", "rev-parse", "main") == loop.git("rev-parse", "HEAD")


def test_a_push_is_never_forced(project):
    loop = project(push=True)
    remote = with_remote(loop)
    theirs = git(remote, "commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}")
    git(remote, "update-ref", "refs/heads/main", theirs)
    assert "Could not push" in loop.run(expect=0)
    assert git(remote, "rev-parse", "main") == theirs


def test_the_pre_push_hook_can_stop_a_push(project):
    loop = project(push=True)
    remote = with_remote(loop)
    loop.hook("pre-push", "! grep -q refs/heads/main")
    loop.run(expect=0)
    assert git(remote, "rev-parse", "main") == loop.base


def test_notify_hears_of_blocks_and_of_the_end(project, tmp_path):
    loop = project(notify=f"cat >>{tmp_path}/events; exit 1").agent(":")
    assert "notify command failed" in loop.run(expect=4)
    blocked, finished = map(json.loads, (tmp_path / "events").read_text().splitlines())
    assert (blocked["event"], blocked["task"]) == ("blocked", "Add alpha (specs/app.md)")
    assert (finished["event"], finished["exit_code"]) == ("finished", 4)
