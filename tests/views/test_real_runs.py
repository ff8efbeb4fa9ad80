"""The views, on histories that the real loop wrote."""

import json
import re
import subprocess
import sys
import time

import pytest

from ralph_init.scaffold.create import create
from tests.support import git, ralph_init, write

# Ticks its task, then does what the task's title says.
AGENT = """\
cat > /dev/null
[ "$RALPH_MODE" = review ] && printf 'Looks sound.\\nVERDICT: approve\\n' && exit
sed "s/. . $RALPH_TASK/[x] $RALPH_TASK/" IMPLEMENTATION_PLAN.md > .git/plan
cp .git/plan IMPLEMENTATION_PLAN.md
case $RALPH_TASK in
    Break) echo bad > broken.txt ;;
    Meddle) echo more >> AGENTS.md; echo good > good.txt ;;
    Clash) echo theirs > clash.txt; echo mine > "${PWD%.ralph-1}/clash.txt" ;;
    Hang) echo "Thinking hard"; touch "${PWD%.ralph-1}/.git/hanging"; sleep 60 ;;
esac
"""


@pytest.fixture(autouse=True)
def quick_python(monkeypatch):
    monkeypatch.setenv("RALPH_PYTHON", sys.executable)


def make_project(root, *titles):
    answers = {"agent": "custom", "agent_command": "sh agent.sh", "minimal": True}
    create(root, answers | {"sandbox": False, "checks": ["! cat broken.txt"], "stack": "other"})
    plan = "".join(f"- [ ] {title}\n" for title in titles)
    write(root, {"agent.sh": AGENT, "IMPLEMENTATION_PLAN.md": plan})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Plan")


def loop(root):
    return subprocess.run(["./loop.sh"], cwd=root, capture_output=True, text=True, input="")


def status(root):
    return json.loads(ralph_init(root, "status", "--json").stdout)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_block_a_review_and_an_undone_edit(tmp_path):
    make_project(tmp_path, "Idle", "Break", "Meddle")
    assert "5 iterations" in loop(tmp_path).stdout
    found = status(tmp_path)
    assert (found["state"], found["last_run"]["iterations"]) == ("blocked", 5)
    assert [need["kind"] for need in found["needs"]] == ["blocked", "proposal"]
    text = ralph_init(tmp_path, "report", "--format", "markdown").stdout
    assert "| Break | Blocked | 3 |" in text and "Looks sound." in text
    commits = git(tmp_path, "rev-list", "--count", "--grep=Ralph-Mode", "HEAD")
    assert f"and {commits} commits" in text
    whole_diff = re.search("git (diff .*)", text)[1].split()
    assert git(tmp_path, *whole_diff) == git(tmp_path, "diff", f"HEAD~{commits}")
    assert git(tmp_path, "rev-parse", "HEAD")[:10] in ralph_init(tmp_path, "report", "-o-").stdout
    for need in found["needs"]:
        subprocess.run(need["command"], shell=True, cwd=tmp_path, check=True)
    assert not status(tmp_path)["needs"] and "more" in (tmp_path / "AGENTS.md").read_text()


def test_undelivered_work_counts_and_does_not_read_as_finished(tmp_path):
    make_project(tmp_path, "Clash")
    assert loop(tmp_path).returncode == 4
    found = status(tmp_path)
    assert (found["state"], found["tasks"]["done"], found["undelivered"]) == ("stopped", 1, 1)
    assert "clash.txt" in found["needs"][0]["detail"]
    assert "1 commit not on your branch yet" in ralph_init(tmp_path, "status").stdout


def test_running_then_killed_then_refused(tmp_path):
    make_project(tmp_path, "Hang")
    with subprocess.Popen(["./loop.sh"], cwd=tmp_path, stdout=subprocess.DEVNULL) as running:
        try:
            wait_for((tmp_path / ".git/hanging").exists)
            found = status(tmp_path)
        finally:
            running.kill()
    assert (found["state"], found["tasks"]["done"]) == ("running", 0)
    assert found["current"]["title"] == "Hang"
    wait_for(lambda: status(tmp_path)["state"] == "crashed")
    refused = ["./loop.sh", "--spec", "missing"]
    assert subprocess.run(refused, cwd=tmp_path, capture_output=True).returncode == 2
    found = status(tmp_path)
    assert found["tasks"]["done"] == 0
