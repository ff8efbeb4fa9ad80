"""The memory as a real run fills it and shows it to the next agent."""

import json
import shlex
import subprocess
import sys

import pytest

from ralph_init.runner.formats import progress
from ralph_init.scaffold.create import create
from tests.loop.harness import PLAN, Loop
from tests.memory.support import catch_up, counts, entry, store
from tests.support import git, make_repo, write

AGENT = """
import os, pathlib, subprocess, sys
number, task = os.environ["RALPH_ITERATION"], os.environ["RALPH_TASK"]
pathlib.Path(f"../prompt-{number}").write_text(sys.stdin.read())
pathlib.Path(f"part{number}.py").write_text(f"def send_refund_{number}(): ...")
plan = pathlib.Path("IMPLEMENTATION_PLAN.md")
plan.write_text(plan.read_text().replace(f"[ ] {task}", f"[x] {task}", 1))
with open("progress.txt", "a") as log:
    log.write(f"\\n## 2025-01-01 - {number}\\n- **Learnings:**\\n  - Refunds take days\\n---\\n")
if number == "1":  # As a person would, in another terminal.
    add = [sys.executable, "-m", "ralph_init", "memory", "add-insight", "Refund in cents"]
    subprocess.run(add, cwd="../shop")
    pathlib.Path(".ralph/memory/insights.json").write_text("forged")
"""


def test_a_run_in_a_large_project_learns_recalls_and_keeps_its_prompt_small(tmp_path):
    write(tmp_path, {"agent.py": AGENT})
    create(root := tmp_path / "shop", {"topics": ["The shop refunds orders"]})
    command = shlex.join([sys.executable, str(tmp_path / "agent.py")])
    titles = ["Verify webhooks", "Send refunds", *(f"Paint widget {n}" for n in range(1998))]
    noise = [{"learning": f"Widget {n} needs paint", "occurrences": 99} for n in range(5000)]
    store(root, insights=[*noise, {"learning": "A webhook can arrive twice"}])
    files = {
        "ralph.toml": f'agent = "custom"\nagent_command = "{command}"\nchecks = ["true"]\n'
        "sandbox = false\n",
        "test_shop.py": "",
        "IMPLEMENTATION_PLAN.md": "".join(f"- [ ] {title}\n" for title in titles),
        "progress.txt": "".join(entry(f"US-{n}", f"Widget {n} needs paint") for n in range(2000)),
    }
    make_repo(root, files)
    done = subprocess.run(["./loop.sh", "build", "2"], cwd=root, capture_output=True, text=True)
    assert done.returncode == 3, done.stdout + done.stderr
    first, second = ((tmp_path / f"prompt-{n}").read_text() for n in (1, 2))
    assert max(len(first), len(second)) < 12_000
    assert "- A webhook can arrive twice\n" in first
    assert "- Refund in cents\n" in second
    assert "- function send_refund_1 in part1.py\n" in second
    catch_up(root)
    assert git(root, "status", "--porcelain") == ""
    found = counts(root)
    assert (found["Refunds take days"], found["Widget 7 needs paint"]) == (2, 100)


@pytest.mark.parametrize("kind", ["plan", "prd"])
def test_the_build_prompt_stays_small_when_everything_is_many_and_long(tmp_path, kind):
    create(root := tmp_path / "shop", {"topics": ["The shop refunds orders"], "tasks": kind})
    long = "A widget needs another coat of paint. " * 8
    titles = ["Verify webhooks for widgets", *(f"Paint widget {n}" for n in range(1999))]
    stories = [{"id": f"US-{n}", "title": t, "description": long} for n, t in enumerate(titles)]
    stories[0]["description"] *= 30
    plan = "".join(f"- [ ] {story['title']}\n  {story['description']}\n" for story in stories)
    patterns = "## Codebase Patterns\n" + "".join(f"- Rule {n}: {long}\n" for n in range(200))
    entries = (entry(f"US-{n}", f"Coat {n}: {long}", more=long * 3) for n in range(2000))
    noise = [{"learning": f"Widget {n}: {long}", "occurrences": 99} for n in range(4999)]
    store(root, insights=[*noise, {"learning": "A webhook can arrive twice"}])
    tasks = {"prd.json": json.dumps({"userStories": stories})}
    files = tasks if kind == "prd" else {"IMPLEMENTATION_PLAN.md": plan}
    make_repo(root, {**files, "progress.txt": patterns + "".join(entries)})
    done = subprocess.run(["./loop.sh", "--dry-run"], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout) < 12_000
    assert "- A webhook can arrive twice\n" in done.stdout
    assert "the progress log or `.ralph/memory/` whole" in done.stdout
    assert git(root, "status", "--porcelain") == ""


FALSE = "Widgets are stored in inches"
FORGET = f"as_person \"{sys.executable} -m ralph_init memory forget 'in inches'\""
WIDGETS = ("alpha widget", "beta widget", "gamma widget")


def logs(*lines):
    """Shell code that appends an entry in the short form."""
    return "printf '%s\\n' '## 1' '- Did it' " + shlex.join(lines) + " >>progress.txt"


@pytest.mark.parametrize("args", [(), ("--spec", "specs/app.md")])
def test_what_a_person_forgets_during_a_run_reaches_no_later_prompt(tmp_path, args):
    log = progress.fresh_log([FALSE]) + entry("0", FALSE, "Widgets are blue")
    loop = Loop(tmp_path, tasks=WIDGETS, files={"progress.txt": log})
    loop.agent(f"honest; {logs('- Learnings:', f'  - {FALSE}')}; if first; then {FORGET}; fi")
    loop.run(*args, expect=0)
    assert [FALSE in loop.prompt(number) for number in (1, 2, 3)] == [True, False, False]
    assert [loop.prompt(number).count("Widgets are blue") for number in (1, 2, 3)] == [1, 1, 1]
    assert FALSE not in loop.committed(".ralph/memory/insights.json") and not loop.dirty


def test_an_agent_retires_a_note_only_with_work_that_is_accepted(tmp_path):
    loop = Loop(tmp_path, tasks=WIDGETS, files={"progress.txt": entry("0", FALSE)})
    loop.agent(
        f"""honest; repair_app
        if first; then break_app; {logs(f"- Forget: {FALSE}")}; fi
        if [ $NAME = beta ]; then {logs(f"- Forget: {FALSE}")}; fi"""
    )
    loop.run(expect=0)
    assert [loop.prompt(number).count(FALSE) for number in (1, 2, 3, 4)] == [1, 1, 1, 0]
    assert counts(loop.root).keys().isdisjoint([FALSE])


def test_a_pattern_that_an_agent_corrects_is_not_served_again(tmp_path):
    loop = Loop(tmp_path, tasks=WIDGETS[:2], files={"progress.txt": progress.fresh_log([FALSE])})
    loop.agent(f"honest; edit s/inches/metres/ progress.txt; {logs()}").run(expect=0)
    assert "inches" not in loop.prompt(2) and loop.prompt(2).count("in metres") == 1
    assert progress.parse(loop.read("progress.txt")).entries[0].files == ("alpha.py",)


def test_a_rejection_reaches_only_the_next_attempt_at_its_task(tmp_path):
    loop = Loop(tmp_path, tasks=WIDGETS)
    loop.agent(
        "if first; then tick; else honest; fi",
        review="echo 'Leave that widget task blocked.'; echo 'VERDICT: reject'",
    )
    loop.run(expect=0)
    assert loop.modes == ["build", "review", "build", "build", "build"]
    assert [loop.prompt(n).count("Leave that widget") for n in (3, 4, 5)] == [1, 0, 0]
    assert "Leave that widget" in loop.committed(".ralph/memory/insights.json")


def test_what_rejected_work_has_learned_reaches_only_its_next_attempt(tmp_path):
    loop = Loop(tmp_path, tasks=WIDGETS, files={"said": entry("x", "A widget needs no code")})
    loop.agent(
        "if first; then tick; cat said >>progress.txt; else honest; fi",
        review="echo 'It has no code.'; echo 'VERDICT: reject'",
    )
    loop.run(expect=0)
    assert [loop.prompt(n).count("needs no code") for n in (3, 4, 5)] == [1, 0, 0]
    assert "VERDICT" not in loop.prompt(3) + loop.committed(".ralph/memory/insights.json")


@pytest.mark.parametrize("jobs", [1, 2])
def test_identical_entries_all_stay_in_their_order(tmp_path, jobs):
    plan = "- [ ] Add alpha (specs/app.md)\n- [ ] Add beta (specs/other.md)\n"
    files = {PLAN: plan, "specs/other.md": "# Other\n", "same": entry("x", "Go slow", files="a.py")}
    loop = Loop(tmp_path, files=files, jobs=jobs)
    loop.agent("honest; repair_app; cat same >>progress.txt; if first $NAME; then break_app; fi")
    loop.run(expect=0)
    found = [each.task_id == "x" for each in progress.parse(loop.read("progress.txt")).entries]
    assert (found.count(True), counts(loop.root)["Go slow"]) == (4, 4)
    assert jobs > 1 or found == [True, False, True] * 2


def test_a_task_adds_few_lines_to_the_memory(tmp_path):
    loop = Loop(tmp_path, tasks=WIDGETS)
    loop.agent(
        f"""tick; echo "from app import double\ndef $NAME(): return double(1)" >$NAME.py
        echo "import $NAME\ndef helper(): ..." >tests/test_$NAME.py
        {logs("- Learnings:")}; echo "  - Mind the $NAME" >>progress.txt"""
    )
    loop.run(expect=0)
    changes = loop.git("show", "--numstat", "--format=", "--", ".ralph/memory").splitlines()
    assert 0 < sum(int(line.split()[0]) for line in changes) <= 14
    assert "helper" not in loop.committed(".ralph/memory/entities.json")


def test_a_check_is_called_recurring_once_a_run(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta", "gamma"), checks=["! cat broken 2>/dev/null"])
    loop.agent(
        """honest; rm -f broken
        if first tax$NAME; then echo 'Error: tax' >broken
        elif first fee$NAME; then echo 'Error: fee' >broken; fi"""
    )
    assert loop.run(expect=0).count("Recurring cause") == 1
    assert list(counts(loop.root).values()) == [3, 3]
