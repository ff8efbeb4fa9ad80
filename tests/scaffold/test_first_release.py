"""Projects that the first release really made and ran go on after an update."""

import json
import os
import signal
import subprocess
import sys

import pytest

from ralph_init.scaffold.linters import MARKS
from ralph_init.scaffold.source import read_folder
from tests.installs import commit_all, snapshot
from tests.loop.harness import wait_for
from tests.scaffold.helpers import copier, refused, run
from tests.support import ROOT, git, make_repo, ralph_init, write

FIRST_RELEASE = "76a10c7"
PLAN = "IMPLEMENTATION_PLAN.md"
AGENT = f"""
cat >../prompt
sed -i "s/. . $RALPH_TASK/[x] $RALPH_TASK/" {PLAN}
echo work >>$RALPH_TASK.txt
printf '## 2026-01-01 - %s\\n- **Learnings:**\\n  - Two needs care\\n' $RALPH_TASK >>progress.txt
[ ! -e ../hang ] || {{ touch ../hanging; sleep 60; }}
if [ $RALPH_TASK = Two ] && [ ! -e ../mend ]; then touch broken; else rm -f broken; fi
"""


@pytest.fixture
def project(tmp_path):
    return made_by_first_release(tmp_path, "test ! -e broken")


def made_by_first_release(folder, *checks):
    if run(ROOT, "git", "cat-file", "-e", FIRST_RELEASE).returncode:
        pytest.skip("this clone lacks the first release")
    source, project = folder / "source", folder / "project"
    git(folder, "clone", "-q", ROOT, source)
    git(source, "reset", "-q", "--hard", FIRST_RELEASE)
    write(folder, {"agent.sh": AGENT})
    options = ["--minimal", "--agent-command=sh ../agent.sh", *(f"--check={one}" for one in checks)]
    made = run(source, sys.executable, "-m", "ralph_init", "new", project, "--defaults", *options)
    assert made.returncode == 0, made.stderr
    write(project, {PLAN: "- [ ] One\n- [ ] Two\n"})
    return project


def release_this_version(folder):
    source = folder / "source"
    git(source, "rm", "-rq", ".")
    snapshot(folder / "new")
    git(source, "fetch", "-q", folder / "new")
    git(source, "checkout", "FETCH_HEAD", "--", ".")
    commit_all(source, "This version")


@pytest.mark.parametrize("updater", ["ralph-init", "copier"])
def test_history_memory_notes_attempts_and_parked_work_go_on(project, tmp_path, updater):
    assert run(project, "./loop.sh", "3").returncode == 3
    run(project, "./loop.sh", "note", "Mind the gap")
    if updater == "copier":
        release_this_version(tmp_path)
        updated = copier(project, "update", "--defaults")
        commit_all(project, "Update")
    else:
        updated = ralph_init(project, "update", "--defaults")
    assert updated.returncode == 0, updated.stdout + updated.stderr
    assert not (project / ".ralph/runner/flight.py").exists()
    attributes = git(project, "check-attr", "-a", ".ralph/runner/loop.py", "loop.sh")
    assert attributes.count("eol: lf") == 2 and "linguist-vendored: set" in attributes

    (tmp_path / "mend").touch()
    done = run(project, "./loop.sh")
    assert done.returncode == 0, done.stdout + done.stderr
    prompt = (tmp_path / "prompt").read_text()
    for kept in ("Attempt 3 of 3", "Mind the gap", "Two needs care"):
        assert kept in prompt
    insights = json.loads(ralph_init(project, "memory", "insights", "--json").stdout)["insights"]
    assert insights[0]["occurrences"] == 4
    assert (project / "Two.txt").read_text() == "work\n" * 3
    status = json.loads(ralph_init(project, "status", "--json").stdout)
    assert (status["cost"]["calls"], status["state"]) == (4, "finished")


def test_a_question_with_its_work_and_a_guarded_edit_reach_the_inbox(project, tmp_path):
    ask = f"sed -i '/ One/a\\  Blocked: how?' {PLAN}; echo half >half.txt; echo Hi >>AGENTS.md"
    write(tmp_path, {"agent.sh": f"cat >/dev/null; {ask}"})
    assert run(project, "./loop.sh", "1").returncode == 3
    assert ralph_init(project, "update", "--defaults").returncode == 0
    needs = json.loads(ralph_init(project, "status", "--json").stdout)["needs"]
    assert [item["kind"] for item in needs] == ["blocked", "proposal"]
    for item in needs:
        assert run(project, *item["command"].split()).returncode == 0
    write(tmp_path, {"agent.sh": AGENT})
    run(project, "./loop.sh", "1")
    assert git(project, "show", "HEAD:half.txt") == "half"
    assert git(project, "show", "HEAD:AGENTS.md").endswith("Hi")


def test_after_plain_copier_the_projects_linters_still_skip_the_runner(tmp_path):
    linters = ("black --check -l 60 .", "flake8", "isort --check --sl .", "ruff check .", "mypy .")
    checks = [f"{sys.executable} -m {linter}" for linter in linters]
    make_repo(tmp_path / "project", {"test_app.py": "VALUE = 1\n", ".gitignore": ".*_cache/\n"})
    project = made_by_first_release(tmp_path, *checks)
    commit_all(project, "Plan")
    release_this_version(tmp_path)
    updated = copier(project, "update", "--defaults")
    assert updated.returncode == 0, updated.stdout + updated.stderr
    assert not git(project, "ls-files", "--unmerged")
    assert read_folder(project / ".ralph/runner") == {
        name: MARKS * name.endswith(".py") + content
        for name, content in read_folder(ROOT / "ralph_init/runner").items()
    }
    commit_all(project, "Update")
    (tmp_path / "mend").touch()
    done = run(project, "./loop.sh", "1")  # It lands the task only if the linters pass.
    assert (project / "One.txt").exists(), done.stdout + done.stderr

    assert copier(project, "update", "--defaults").returncode == 0
    assert git(project, "status", "--porcelain") == ""


def test_an_attempt_in_flight_must_be_settled_first(project, tmp_path):
    (tmp_path / "hang").touch()
    with subprocess.Popen(["./loop.sh"], cwd=project, stdout=subprocess.DEVNULL) as running:
        wait_for((tmp_path / "hanging").exists)
        os.kill(running.pid, signal.SIGKILL)
    (tmp_path / "hang").unlink()
    refused(ralph_init(project, "update", "--defaults"), "`./loop.sh 1`")
    assert run(project, "./loop.sh", "1").returncode == 3
    assert ralph_init(project, "update", "--defaults").returncode == 0
