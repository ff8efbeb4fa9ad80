"""Planning, changed specs, the audit of a spec without criteria, and prd.json's branch."""

import json

import pytest

from tests.loop.harness import PLAN, plan_of

WRITE = "echo '- [ ] Add alpha (specs/app.md)' >$PLAN"


def test_plan_ends_at_the_first_usable_plan_and_undoes_everything_else(project):
    loop = project(files={PLAN: ""}).agent(plan=f"{WRITE}; break_app; echo x >new.py; commit")
    assert "Next: ./loop.sh" in loop.run("plan", expect=0)
    assert loop.modes == ["plan"]
    assert loop.git("diff", "--name-only", loop.base) == PLAN
    assert loop.dirty == ""
    assert loop.committed("new.py", loop.refs("saved")[0]) == "x\n"


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (": >$PLAN", "holds no task"),
        ("echo 'Just do it' >$PLAN", "holds no task"),
        ("echo '- [ ] Add alpha' >$PLAN", "specs/app.md"),
        (f"{WRITE}; exit 1", "did not finish"),
    ],
)
def test_an_unusable_plan_is_fed_back_and_then_needs_a_person(project, plan, cause):
    loop = project(files={PLAN: ""}).agent(plan=plan)
    assert cause in loop.run(expect=4)
    assert loop.modes == ["plan"] * 3
    assert cause in loop.prompt(2).partition("Why the last plan was refused")[2]
    assert loop.subjects == []


def test_plan_n_refines_until_nothing_changes(project):
    more = '[ "$RALPH_ITERATION" -gt 2 ] || echo "- [ ] Add n$RALPH_ITERATION" >>$PLAN'
    loop = project().agent(plan=more)
    loop.run("plan", 9, expect=0)
    assert loop.modes == ["plan"] * 3


def test_a_scoped_plan_need_not_name_every_spec(project):
    loop = project(files={PLAN: ""}).agent(plan="echo '- [ ] Add login' >$PLAN")
    loop.run("plan", "--scope", "only the login page", expect=0)
    assert "only the login page" in loop.prompt(1)


def test_the_planner_can_neither_finish_nor_unblock_a_task(project):
    before = plan_of("alpha", "beta") + "  Blocked: ask the owner\n"
    loop = project(files={PLAN: before}).agent(plan="tick alpha; edit /Blocked/d $PLAN")
    loop.run("plan", expect=0)
    assert loop.read(PLAN) == before


def test_the_planner_cannot_finish_by_replacing_the_open_tasks(project):
    loop = project().agent(plan="echo '- [x] Everything is met (specs/app.md)' >$PLAN")
    loop.run("plan", expect=4)
    assert loop.read(PLAN) == plan_of("alpha")


def test_build_plans_first_and_audits_last_and_builds_what_the_audit_adds(project):
    audit = "if first; then echo '- [ ] Add beta (specs/app.md)' >>$PLAN; fi"
    loop = project(files={PLAN: "## Ideas\n\nAlpha comes first.\n"}, audit=True)
    assert "specs/app.md has no criteria" in loop.agent(plan=WRITE, audit=audit).run(2, expect=0)
    assert loop.modes == ["plan", "build", "plan", "build", "plan"]
    assert "convert it" in loop.prompt(1)
    assert "closing audit" in loop.prompt(3)


def test_the_audit_runs_once_for_each_version_of_the_specs(project):
    loop = project(audit=True)
    loop.run(expect=0)
    loop.run(expect=0)
    assert loop.modes == ["build", "plan"]
    loop.write({"specs/app.md": "# App\n\nTopic: The app triples numbers.\n"})
    loop.run(expect=0)
    assert loop.calls[1:] == ["plan 2 specs/app.md", "plan 1 ", "plan 2 specs/app.md"]


def test_a_changed_spec_is_planned_and_built_although_a_task_is_blocked(project):
    plan = plan_of("alpha") + "- [ ] Add gamma (specs/other.md)\n  Blocked: ask the owner\n"
    loop = project(files={PLAN: plan, "specs/other.md": "# Other\n"})
    loop.run(expect=4)
    loop.write({"specs/app.md": "# App\n\nTopic: The app triples numbers.\n"})
    loop.agent(plan="echo '- [ ] Add beta (specs/app.md)' >>$PLAN").run(expect=4)
    assert loop.modes == ["build", "plan", "build"]
    assert "-Topic: The app doubles numbers.\n+Topic: The app triples numbers." in loop.prompt(2)
    assert "Specs: specs/app.md\n" in loop.prompt(2)
    loop.run(expect=4)
    assert len(loop.calls) == 3


def test_a_spec_that_a_person_changes_during_the_run_is_built_in_it(project):
    change = "as_person 'echo More. >>specs/app.md; git commit -qam More'"
    loop = project().agent(
        f"honest; if first; then {change}; fi", plan="echo '- [ ] Add beta (specs/app.md)' >>$PLAN"
    )
    loop.run(expect=0)
    assert loop.modes == ["build", "plan", "build"]
    assert "+More." in loop.prompt(2)


def test_a_planning_on_another_branch_does_not_count(project):
    loop = project().agent(plan="echo '- [ ] Add beta (specs/app.md)' >>$PLAN")
    loop.run(expect=0)
    loop.sh("echo More. >>specs/app.md; git commit -qam More; git switch -qc try")
    loop.run(expect=0)
    loop.git("switch", "-q", "main")
    loop.run(expect=0)
    assert "beta.py" in loop.tracked


@pytest.mark.parametrize("change", ["echo '# App' >specs/app.md", "rm specs/app.md"])
def test_the_planner_may_drop_the_tasks_of_what_was_withdrawn(project, change):
    loop = project(tasks=["alpha", "beta"]).agent(plan="edit /beta/d $PLAN")
    loop.run(1, expect=3)
    loop.sh(change)
    loop.run(expect=0)
    assert loop.modes == ["build", "plan"]
    assert "-Topic: The app doubles numbers." in loop.prompt(2)


def test_line_ends_are_no_change_to_a_spec(project):
    loop = project(audit=True)
    loop.run(expect=0)
    loop.write({"specs/app.md": "\ufeff" + loop.read("specs/app.md").replace("\n", "\r\n")})
    loop.run(expect=0)
    assert loop.modes == ["build", "plan"]


def test_a_plan_that_names_no_spec_passes_an_audit_that_finds_nothing(project):
    loop = project(files={PLAN: "- [ ] Add alpha\n"}, audit=True)
    loop.run(expect=0)
    assert loop.modes == ["build", "plan"]


def test_a_new_spec_that_the_audit_passes_over_needs_a_person(project):
    loop = project(audit=True)
    loop.run(expect=0)
    loop.write({"specs/new.md": "# New\n"})
    assert "specs/new.md" in loop.run(expect=4)


def test_an_audit_that_never_finishes_needs_a_person_and_is_tried_again(project):
    loop = project(audit=True).agent(plan=": >$PLAN; exit 1")
    assert "3 audits did not settle specs/app.md" in loop.run(expect=4)
    assert (loop.dirty, loop.read(PLAN).count("[x]")) == ("", 1)
    loop.agent().run(expect=0)
    assert loop.modes == ["build", *["plan"] * 4]


def test_pending_work_that_has_no_box_is_planned_before_the_run_is_done(project):
    loop = project(files={PLAN: plan_of("alpha") + "\n## Beta [PENDING]\n"})
    loop.agent(plan="echo '- [ ] Add beta' >>$PLAN").run(expect=0)
    assert loop.modes == ["build", "plan", "build"]


def test_without_a_plan_prompt_the_error_shows_the_format(project):
    loop = project(files={PLAN: "1. Do things\n", "PROMPT_plan.md": None})
    assert "- [ ] " in loop.run(expect=2)


def prd(branch, *names):
    stories = [
        {"id": f"US-{n}", "title": f"Add {name}", "priority": n, "passes": False}
        for n, name in enumerate(names, 1)
    ]
    return json.dumps({"branchName": branch, "userStories": stories}, indent=2) + "\n"


PASS = 'implement; edit \'0,/"passes": false/s//"passes": true/\' prd.json'


def test_a_prd_is_built_on_its_branch_and_archived_when_the_branch_changes(project):
    files = {PLAN: None, "prd.json": prd("ralph/one", "alpha", "beta")}
    loop = project(files=files, task_file="prd.json").agent(PASS)
    loop.run(expect=0)
    assert loop.git("branch", "--show-current") == "ralph/one"
    assert loop.git("rev-parse", "main") == loop.base
    assert " - US-2" in loop.read("progress.txt")

    loop.write({"prd.json": prd("ralph/two", "gamma")})
    loop.run(expect=0)
    [folder] = (loop.root / "archive").iterdir()
    assert folder.name.endswith("-one")
    assert (folder / "prd.json").read_text().count('"passes": true') == 2
    assert " - US-2" not in loop.read("progress.txt")
    assert loop.git("branch", "--show-current") == "ralph/two"
    assert loop.dirty == ""

    loop.write({"prd.json": prd("ralph/one", "delta")})
    loop.run(expect=0)
    assert loop.git("branch", "--show-current") == "ralph/one"
    assert {"gamma.py", "delta.py"} <= set(loop.tracked)


def test_starting_from_main_resumes_on_the_prds_branch(project):
    files = {PLAN: None, "prd.json": prd("ralph/one", "alpha", "beta")}
    loop = project(files=files, task_file="prd.json").agent(PASS)
    loop.run(1, expect=3)
    loop.git("switch", "-q", "main")
    loop.run(expect=0)
    assert [call.split()[-1] for call in loop.calls] == ["alpha", "beta"]
    assert loop.dirty == ""


def test_stories_added_on_main_are_not_lost_by_switching_to_the_branch(project):
    loop = project(files={PLAN: None, "prd.json": prd("ralph/one", "alpha")}, task_file="prd.json")
    loop.agent(PASS).run(expect=0)
    loop.git("switch", "-q", "main")
    loop.write({"prd.json": prd("ralph/one", "alpha", "beta")})
    assert "git merge main" in loop.run(expect=2)
    loop.git("commit", "-qam", "More")
    assert "git merge main" in loop.run(expect=2)


def test_a_prd_that_is_planned_in_the_run_gets_its_branch(project):
    loop = project(files={PLAN: None}, task_file="prd.json")
    (loop.out / "prd").write_text(prd("ralph/new", "alpha"))
    loop.agent(PASS, plan='cp "$OUT/prd" prd.json').run(expect=0)
    assert loop.git("branch", "--show-current") == "ralph/new"
    assert "alpha.py" in loop.tracked


def test_ignored_task_files_stay_out_of_git(project):
    files = {PLAN: None, "prd.json": prd("main", "alpha"), ".gitignore": "prd.json\nprogress.txt\n"}
    loop = project(files=files, task_file="prd.json")
    loop.agent(f"{PASS}; if first; then break_app; else repair_app; fi").run(expect=0)
    assert loop.modes == ["build", "build"]
    assert not {"prd.json", "progress.txt"} & set(loop.tracked)
