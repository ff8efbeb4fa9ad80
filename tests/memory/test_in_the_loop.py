"""The memory as a real run fills it and shows it to the next agent."""

import json
import shlex
import subprocess
import sys

import pytest

from ralph_init.scaffold.create import create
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
