"""The loop builds, ticks and proves in other tools' repositories."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.formats.repositories import OPENSPEC, REPOSITORIES
from tests.loop.harness import PLAN
from tests.loop.test_proofs import APPROVE, answering, proof
from tests.support import ralph_init

TICK_STORY = f"""{sys.executable} -c '
import json, sys
file = json.load(open(sys.argv[1]))
next(t for t in file["master"]["tasks"] if sys.argv[2] in t["title"])["status"] = "done"
json.dump(file, open(sys.argv[1], "w"), indent=2)'"""


def in_repository(project, tool, then=":", **settings):
    files, task_file, _, _ = REPOSITORIES[tool]
    loop = project(
        files={PLAN: None, "specs/app.md": None, **files},
        audit=True,
        task_file=task_file,
        **settings,
    )
    tick = r'edit "/$NAME/s/\[ \] /[x] /" $PLAN'
    tick = f"{TICK_STORY} $PLAN $NAME" if task_file.endswith(".json") else tick
    name = 'NAME=$(echo "$RALPH_TASK" | grep -o "alpha\\|beta\\|gamma")'
    build = f"{name}; PLAN={task_file}; implement; {tick}; {then}"
    return answering(loop, [proof()], build=build, review=APPROVE)


def status(loop):
    return json.loads(ralph_init(loop.root, "status", "--json").stdout)


@pytest.mark.parametrize("tool", REPOSITORIES)
def test_builds_ticks_and_proves_in_place(project, tool):
    files, task_file, specs, reading = REPOSITORIES[tool]
    loop = in_repository(project, tool)
    loop.run(expect=0)
    assert [call.split()[-1] for call in loop.calls if call.startswith("plan")] == specs
    assert (loop.modes.count("build"), loop.dirty) == (2, "")
    assert reading in loop.prompt(1)
    found = status(loop)
    assert (found["state"], found["criteria"]["proven"]) == ("finished", len(specs))
    unticked = loop.read(task_file).replace("[x]", "[ ]").replace('"done"', '"pending"')
    assert unticked == files[task_file]
    loop.run("verify", expect=0)


@pytest.mark.parametrize("ignored", ["", ".kiro/"])
def test_a_feature_that_is_not_committed(project, ignored):
    loop = in_repository(project, "Kiro")
    loop.sh(f"git rm -rq --cached .kiro; echo {ignored} >.gitignore; git add .gitignore")
    loop.git("commit", "-m", "Forget the feature")
    loop.run(expect=0)
    found = status(loop)
    assert (found["state"], found["criteria"]["proven"]) == ("finished", 1)
    assert loop.dirty == ("" if ignored else "?? .kiro/steering/")


def test_an_unmet_criterion_becomes_a_numbered_task(project):
    loop = in_repository(project, "OpenSpec", then='edit "s/\\[ \\] 1.3/[x] 1.3/" $PLAN')
    script = (loop.out / "agent.sh").read_text()
    answering(loop, [{"criterion": 1, "unmet": "It gives 5"}], [proof()])
    (loop.out / "agent.sh").write_text(script)
    loop.run(expect=0)
    assert "- [x] 1.3 Meet criterion 1" in loop.read("openspec/changes/timer/tasks.md")


def test_one_spec_with_its_files_guarded(project):
    loop = in_repository(project, "Kiro", then="echo Easy >.kiro/specs/timer/requirements.md")
    loop.run("--spec", "timer", expect=0)
    assert "SHALL give 4" in loop.read(".kiro/specs/timer/requirements.md")
    assert status(loop)["criteria"]["proven"] == 1


def test_another_loops_files_are_the_agents_to_edit(project):
    loop = in_repository(project, "frankbria", then="echo $NAME >>.ralph/AGENT.md")
    loop.run(expect=0)
    assert loop.committed(".ralph/AGENT.md").endswith("alpha\nbeta\n")


def test_the_last_task_puts_its_plan_away(project):
    loop = in_repository(
        project, "ralphex", then="[ $NAME = alpha ] || git mv $PLAN docs/plans/completed"
    )
    loop.run(expect=0)
    assert "[ ]" not in loop.committed("docs/plans/completed/timer.md")
    assert ("docs/plans/timer.md" in loop.tracked, loop.dirty) == (False, "")
    assert status(loop)["state"] == "finished"
    loop.run(expect=0)
    assert "plan" not in loop.modes


def test_an_archived_change_keeps_its_proofs_and_is_not_planned_again(project):
    loop = in_repository(project, "OpenSpec")
    loop.run(expect=0)
    loop.set_up("git mv openspec/changes/timer openspec/changes/archive/2026-01-01-timer")
    assert "has been put away" in loop.run(expect=2)
    assert "1 of 1 criterion proven" in loop.run("verify", expect=0) and not status(loop)["needs"]


def test_the_next_feature_is_built_without_planning(project):
    loop = in_repository(project, "Spec Kit", jobs=2)
    loop.run(expect=0)
    loop.set_up("sed s/002-timer/003-later/ ralph.toml >next; mv next ralph.toml")
    assert loop.run("--dry-run", expect=0).startswith("Build one task.")


@pytest.mark.skipif(not shutil.which("openspec"), reason="OpenSpec is not installed")
def test_openspec_still_reads_the_change(project):
    loop = in_repository(project, "OpenSpec")
    loop.run(expect=0)
    for words in ("validate timer --strict", "archive timer --yes"):
        command = ["env", "OPENSPEC_TELEMETRY=0", "openspec", *words.split()]
        done = subprocess.run(command, cwd=loop.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "Complete" in done.stdout
    assert loop.read("openspec/specs/app/spec.md") == OPENSPEC["openspec/specs/app/spec.md"]


def test_work_without_a_box_is_never_done(project):
    loop = project(files={PLAN: "- [x] Add alpha (specs/app.md)\n\n## Remaining Work\n\n- Pour\n"})
    assert f"{PLAN}:5" in loop.run(expect=4)
    assert status(loop)["state"] != "finished"
