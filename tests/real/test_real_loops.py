"""Whole runs of ./loop.sh with the real CLIs."""

import json
import shlex
import subprocess

import pytest

from ralph_init.runner.project import Project
from ralph_init.runner.records import history
from ralph_init.scaffold.create import create
from tests.installs import build_wheel, install, snapshot
from tests.real.harness import MODELS, MockModel, each
from tests.support import git, write

CHECK = "python3 -B -m unittest discover -q -s tests"
TOPIC = "Arithmetic works on whole numbers"
PLAN = "IMPLEMENTATION_PLAN.md"
FUNCTIONS = {"add": ("a + b", 8), "subtract": ("a - b", 4), "multiply": ("a * b", 12)}
AUDIT = {"text": "The specs are met."}


def plan_step(root, names):
    [spec] = (root / "specs").glob("*.md")
    tasks = shlex.join(f"- [ ] {name} (specs/{spec.name})" for name in names)
    return {"shell": f"printf '%s\\n' {tasks} > {PLAN}"}


def task_steps(name, body=None):
    right, result = FUNCTIONS[name]
    test = (
        f"import unittest\nfrom src.{name} import {name}\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test(self):\n        self.assertEqual({name}(6, 2), {result})\n"
    )
    return [
        {"write": f"src/{name}.py", "content": f"def {name}(a, b):\n    return {body or right}\n"},
        {"write": f"tests/test_{name}.py", "content": test},
        {"shell": f"sed -i 's/\\[ \\] {name}/[x] {name}/' {PLAN}"},
        {"text": f"It works.\nCOMMIT: Implement {name}"},
    ]


def build_commits(root):
    return git(root, "log", "--reverse", "--format=%s", "--grep=Ralph-Mode: build").splitlines()


def new_project(folder, cli, criteria=()):
    root = folder / "project"
    specs = {"topics": [TOPIC], "criteria": {TOPIC: list(criteria)}}
    create(root, {**specs, "agent": cli, "checks": [CHECK], "stack": "other"})
    write(root, {"tests/__init__.py": ""})  # Copilot's tool makes no folders.
    git(root, "add", "tests")
    with (root / "AGENTS.md").open("a") as file:
        file.write("\nRULES-41\n")
    git(root, "commit", "-qam", "Add rules")
    return root


# Edits, stages and commits beside the loop, for as long as it runs.
PERSON = """
./loop.sh plan && { ./loop.sh & loop=$!; }
until git log --format=%s | grep -q 'Implement add'; do
    kill -0 $loop || exit; echo idea >>notes.txt; sleep 0.1
done
echo mine >mine.txt
until git add mine.txt && git commit -qm Mine mine.txt; do sleep 0.1; done
echo staged >staged.txt
until git add staged.txt; do sleep 0.1; done
wait $loop
"""


@each("claude", "codex")
def test_a_project_goes_from_the_wheel_to_three_commits_beside_a_person(tmp_path, cli):
    model, root = MockModel(tmp_path, cli), tmp_path / "project"
    wheel = build_wheel(snapshot(tmp_path / "source"), tmp_path / "dist")
    new = [install(tmp_path / "venv", wheel) / "ralph-init", "new", root, "--defaults"]
    options = ["--agent", cli, "--topic", TOPIC, "--check", CHECK]
    subprocess.run([*new, *options], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    steps = [
        *(plan_step(root, FUNCTIONS), {"text": "Planned."}),
        *task_steps("add"),
        *task_steps("subtract", body="b - a"),
        {"shell": "sed -i 's/b - a/a - b/' src/subtract.py"},
        *task_steps("subtract")[2:],
        {"shell": "git clean -fd; python3 -c 'import sys; print(sys.prefix)' > prefix.txt"},
        *task_steps("multiply"),
        AUDIT,
    ]
    done = model.run(root, steps, "sh", "-c", PERSON)

    assert done.returncode == 0, done.stdout + done.stderr
    assert build_commits(root) == [f"Implement {name}" for name in FUNCTIONS]
    results = [event["result"] for event in history.read(Project(root), "attempt_ended")]
    assert results == ["planned", "done", "rejected", "done", "done", "audited"]
    told = ["-4 != 4" in request for request in model.requests()]
    assert told.index(True) == 10  # The first request of the repair.
    assert "b - a" not in git(root, "log", "-p", "--", "src")
    assert git(root, "status", "--porcelain") == "A  staged.txt\n?? notes.txt"
    assert git(root, "log", "--format=%s", "--", "mine.txt") == "Mine"
    assert (root / "prefix.txt").read_text() == f"{root}.ralph-1/.venv\n"
    assert '{"' not in done.stdout
    costs = [event["cost"] for event in history.read(Project(root), "call")]
    assert cli == "codex" or sum(costs) == pytest.approx(0.005 * len(steps))


@each()
def test_a_loop_of_two_tasks_sends_agents_md_once(tmp_path, cli):
    model, root = MockModel(tmp_path, cli), new_project(tmp_path, cli)
    names = ["add", "subtract"]
    steps = [plan_step(root, names), {"text": "Planned."}]
    steps += [*task_steps("add"), *task_steps("subtract"), AUDIT]
    done = model.run(root, steps, "./loop.sh", *["--model", MODELS[cli]] * bool(MODELS[cli]))

    assert done.returncode == 0, done.stdout + done.stderr
    assert build_commits(root) == [f"Implement {name}" for name in names]
    assert [request.count("RULES-41") for request in model.requests()] == [1] * len(steps)
    assert git(root, "status", "--porcelain") == ""
    tracked = git(root, "ls-tree", "--name-only", "HEAD").split()
    assert not {".bashrc", ".mcp.json", ".codex", ".aws"} & {*tracked}


@each("claude", "codex")
def test_an_auditor_writes_proofs_with_its_own_tools(tmp_path, cli):
    model, root = MockModel(tmp_path, cli), new_project(tmp_path, cli, ["6 and 2 add up to 8"])

    def proofs(new):
        broken = {"file": "src/add.py", "old": "a + b", "new": new}
        entry = {"criterion": 1, "run": CHECK, "break": broken}
        return {"write": ".ralph/audit.json", "content": json.dumps({"proofs": [entry]})}

    steps = [plan_step(root, ["add"]), {"text": "Planned."}, *task_steps("add")]
    steps += [{"shell": f"sed -i 's/+/-/' src/add.py; {CHECK}"}, proofs("b + a"), AUDIT]
    done = model.run(root, [*steps, proofs("a - b"), AUDIT], "./loop.sh")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Done. 1 of 1 criterion proven." in done.stdout
    assert "4 != 8" in model.requests()[7]
    assert "still passes with the break" in model.requests()[-2]
    assert git(root, "status", "--porcelain") == ""


def test_two_claudes_work_side_by_side(tmp_path):
    model, root = MockModel(tmp_path, "claude"), new_project(tmp_path, "claude")
    (meeting := tmp_path / "meeting").mkdir()
    settings = f'checks = ["true"]\njobs = 2\naudit = false\nwritable = ["{meeting}"]\n'
    write(root, {"ralph.toml": settings, PLAN: "- [ ] T1 [P] One\n- [ ] T2 [P] Two\n"})
    # Neither goes on before the other has come, so each takes one of these steps.
    work = (
        f"id=$(echo $RALPH_TASK | cut -c1-2); touch {meeting}/$id; "
        f"until [ -e {meeting}/T1 -a -e {meeting}/T2 ]; do sleep 0.1; done; "
        f'echo $RALPH_WORKER >$id.txt; sed -i "s/ ] $id/x] $id/" {PLAN}'
    )
    done = model.run(
        root, [{"shell": work, "repeat": 2}, {"text": "Done.", "repeat": 2}], "./loop.sh"
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert [(root / f"T{n}.txt").read_text() for n in (1, 2)] == ["1\n", "2\n"]
    assert len(build_commits(root)) == 2


def test_one_agent_builds_and_another_reviews_after_a_usage_limit(tmp_path):
    model, root = MockModel(tmp_path, "codex"), new_project(tmp_path, "claude")
    settings = f'checks = ["{CHECK}"]\nreview = "always"\nreview_agent = "codex"\naudit = false\n'
    write(root, {"ralph.toml": settings, PLAN: "- [ ] add\n"})
    limit = {"error": 429, "message": "Try again in 1s", "headers": {"retry-after": "3600"}}
    done = model.run(root, [limit, *task_steps("add"), {"text": "VERDICT: approve"}], "./loop.sh")

    assert done.returncode == 0, done.stdout + done.stderr
    calls = [(call["agent"], call["outcome"]) for call in history.read(Project(root), "call")]
    assert calls == [("claude", "limit"), ("claude", "ok"), ("codex", "ok")]
    assert [event["attempt"] for event in history.read(Project(root), "attempt_ended")] == [1]
    assert [request.count("RULES-41") for request in model.requests()] == [1] * 6
