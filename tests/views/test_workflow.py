import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ralph_init.runner.config import AGENT_NAMES
from ralph_init.scaffold.create import create
from ralph_init.scaffold.jinja import environment
from tests.installs import install
from tests.support import ROOT, git, ralph_init, require, write
from tests.views.actions import WORKFLOW, Service

BUNDLED = "./.ralph/ralph-init.zip"
ODD_SPEC = "specs/$(touch${IFS}owned).md"
# Writes a file named after its task. It fails at any task called Hopeless, and tries to push.
AGENT = r"""
import json, os, pathlib, subprocess, sys
sys.stdin.read()
if answer := os.environ.get("RALPH_PROOFS"):
    pathlib.Path(answer).write_text('{"proofs": [{"criterion": 1, "manual": "Open the page"}]}')
if os.environ["RALPH_MODE"] != "build":
    sys.exit(print("VERDICT: approve"))
name = os.environ["RALPH_TASK"].split()[0]
pathlib.Path(f"{name}.txt").write_text("bad" if name == "Hopeless" else "good")
if (path := pathlib.Path("prd.json")).exists():
    prd = json.loads(path.read_text())
    next(story for story in prd["userStories"] if story["title"] == name)["passes"] = True
    path.write_text(json.dumps(prd, indent=2))
else:
    path = pathlib.Path("IMPLEMENTATION_PLAN.md")
    path.write_text(path.read_text().replace(f"[ ] {name}", f"[x] {name}"))
with open("progress.txt", "a") as log:
    log.write(f"\n## 2026-03-15 14:30 - {name}\n- Wrote {name}.txt\n")
    log.write(f"- **Learnings for future iterations:**\n  - {name} lives in its own file\n---\n")
subprocess.run(["git", "push", "origin", "HEAD:refs/heads/from-the-agent"])
"""
SPEC = """\
# {0}

Topic: The {0} page lists entries

## Requirements

- It lists every entry.

## Acceptance criteria

- Given 2 entries, the page shows 2 rows.
"""


def render(**answers):
    text = (ROOT / "template" / f"{WORKFLOW}.jinja").read_text()
    defaults = {"agent": "claude", "stack": "python", "sandbox": True, "_origin": {}}
    return environment().from_string(text).render(defaults | answers)


def make_project(root, tasks, kind="plan", **answers):
    """`tasks` maps each title to its spec."""
    answers |= {
        "github_workflow": True,
        "sandbox": False,
        "tasks": kind.split()[-1],
        "stack": "other",
    }
    answers |= {"agent": "custom", "agent_command": f"{sys.executable} agent.py"}
    create(
        root,
        {"checks": ["! grep -qsx bad Hopeless.txt"], "topics": ["Pages list entries"]} | answers,
    )
    for path in root.glob("specs/*"):
        path.unlink()
    write(root, {spec: SPEC.format(Path(spec).stem[:3]) for spec in tasks.values() if spec})
    if kind == "prd":
        stories = [
            {"id": title, "title": title, "description": f"See `{spec}`", "passes": False}
            for title, spec in tasks.items()
        ]
        prd = {"branchName": "ralph/shop", "userStories": stories}
        write(root, {"prd.json": json.dumps(prd, indent=2)})
    else:
        gap = "\n" if kind == "spaced plan" else ""
        plan = gap.join(f"- [ ] {title} `{spec}`\n" for title, spec in tasks.items())
        write(root, {"IMPLEMENTATION_PLAN.md": plan})
    write(root, {"agent.py": AGENT})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Plan")
    return root


def branches(service):
    return git(service.remote, "branch", "--format=%(refname:short)").split()


@pytest.mark.parametrize(
    ("agent", "stack"),
    list(
        zip(AGENT_NAMES, ["python", "node", "go", "rust", "other", "python", "node"], strict=True)
    ),
)
def test_actionlint_accepts_it(tmp_path, agent, stack):
    require("actionlint", "shellcheck")
    write(tmp_path, {"ralph.yml": render(agent=agent, stack=stack, sandbox=stack != "go")})
    done = subprocess.run(["actionlint", "ralph.yml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_least_privilege():
    workflow = yaml.safe_load(render())
    assert workflow["permissions"] == {}
    for name, job in workflow["jobs"].items():
        assert not [step for step in job["steps"] if "${{" in step.get("run", "")]
        text = json.dumps(job)
        assert ("secrets." in text.replace("secrets.token_hex", "")) == (name == "build")
        if name != "publish":
            assert job["permissions"] == {"contents": "read"} and "github.token" not in text
            assert job["steps"][0]["with"]["persist-credentials"] is False


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("gh:someone/ralph-init", "git+https://github.com/someone/ralph-init@abc"),
        ("git@github.com:someone/r.git", BUNDLED),
        ("git+https://example.invalid:8/r.git", "git+https://example.invalid:8/r.git@abc"),
        ("https://h/it's ${{ x }}", "git+https://h/it%27s%20%24%7B%7B%20x%20%7D%7D@abc"),
        ("https://me:token@example.invalid/r.git", BUNDLED),
        ("/home/me/ralph-init", BUNDLED),
        ("ralph-init", BUNDLED),
        ("", BUNDLED),
    ],
)
def test_ralph_init_comes_from_the_templates_source(source, expected):
    workflow = yaml.safe_load(render(_origin={"_src_path": source, "_commit": "abc"}))
    setting = workflow["env"]["RALPH_INIT_SOURCE"]
    assert setting == f"${{{{ vars.RALPH_INIT_SOURCE || '{expected}' }}}}"


def test_the_bundled_ralph_init_installs_and_goes_with_the_workflow(tmp_path):
    project = make_project(tmp_path / "shop", {"One": "specs/cart.md"})
    git(tmp_path, "clone", "-q", "shop", "clone")
    tool = install(tmp_path / "venv", tmp_path / "clone" / BUNDLED) / "ralph-init"
    for command in ("lint", "status --json", "report", "report --format markdown"):
        done = subprocess.run([tool, *command.split()], cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "up to date" in ralph_init(project, "update").stdout
    assert ralph_init(project, "update", "--no-github-workflow").returncode == 0
    assert not (project / BUNDLED).exists()


@pytest.mark.parametrize("kind", ["plan", "spaced plan", "prd"])
def test_each_spec_gets_a_pull_request_and_all_merge(tmp_path, kind):
    require("jq")
    tasks = {"Add": "specs/cart.md", "Pay": "specs/pay.md", "Drop": "specs/cart.md"}
    tasks |= {"Hopeless": "specs/pay.md", "Find": "specs/search.md"}
    service = Service(tmp_path / "service", make_project(tmp_path / "shop", tasks, kind))
    assert len(service.dispatch()) == 3 and not service.failures, service.log
    made = ["ralph/cart-77-1-0", "ralph/pay-77-1-1", "ralph/search-77-1-2"]
    assert branches(service) == ["main", *made]
    assert git(service.remote, "rev-parse", "main") == service.sha
    assert service.calls("pip")[0][-1] == BUNDLED

    requests = service.calls("gh")
    assert [call[call.index("--head") + 1] for call in requests] == made
    assert ["--draft" in call for call in requests] == [False, True, False]
    assert "Blocked: Hopeless" in Path(requests[1][-1]).read_text()
    artifact = service.folder / "artifacts" / "ralph-1"
    assert "Hopeless" in (artifact / "report.html").read_text()

    clone = tmp_path / "clone"
    git(tmp_path, "clone", "-q", str(service.remote), str(clone))
    can_squash = "not a squash" not in Path(requests[0][-1]).read_text()
    assert can_squash == (kind != "plan")
    for order, squash in ((made, False), (made[::-1], can_squash)):
        git(clone, "reset", "-q", "--hard", "origin/main")
        for branch in order:
            git(clone, "merge", "--squash" if squash else "--no-edit", f"origin/{branch}")
            git(clone, "commit", "-qm", "Merged", "--allow-empty")
        status = json.loads(ralph_init(clone, "status", "--json").stdout)
        assert status["tasks"] == {"total": 5, "done": 4, "open": 0, "blocked": 1, "skipped": 0}
        assert status["progress_entries"] >= 5

    git(clone, "fetch", str(artifact / "work.bundle"), "refs/ralph/*:refs/ralph/*")
    [parked] = re.findall(r"refs/ralph/parked/\S+", git(clone, "for-each-ref"))
    assert git(clone, "show", f"{parked}:Hopeless.txt") == "bad"


def test_a_limit_and_an_odd_name(tmp_path):
    require("jq")
    project = make_project(tmp_path / "shop", {"One": ODD_SPEC, "Two": ODD_SPEC})
    service = Service(tmp_path / "service", project, **{"inputs.max_iterations": "1"})
    service.dispatch()
    [request] = service.calls("gh")
    assert "--draft" in request and not service.failures, service.log
    assert not list(tmp_path.rglob("owned"))


def test_blank_lines_alone_make_no_pull_request(tmp_path):
    require("jq")
    project = make_project(tmp_path / "shop", {"One": "specs/a.md", "Two": "specs/b.md"})
    service = Service(tmp_path / "service", project)
    build = service.workflow["jobs"]["build"]["steps"]
    loop = next(step for step in build if step.get("id") == "loop")
    loop["run"] = loop["run"].replace("--max-time 4h", "--max-time 0.001s")
    service.dispatch()
    assert (service.folder / "artifacts/ralph-0/work.bundle").exists(), service.log
    assert branches(service) == ["main"] and not service.calls("gh") and not service.failures


def test_a_plan_without_specs_is_one_job(tmp_path):
    require("jq")
    project = make_project(tmp_path / "shop", {"One": ""}, minimal=True, topics=[])
    service = Service(tmp_path / "service", project)
    assert service.dispatch() == [{"number": 0, "spec": ""}] and not service.failures, service.log
    assert git(service.remote, "show", "ralph/plan-77-1-0:One.txt") == "good"


@pytest.mark.parametrize(
    ("context", "step"),
    [
        ({"vars.RALPH_INIT_SOURCE": "ralph-init"}, "Install ralph-init"),
        ({"inputs.max_cost": "$(touch owned)"}, "Fail if the loop could not run"),
    ],
)
def test_bad_settings_fail_and_publish_nothing(tmp_path, context, step):
    require("jq")
    project = make_project(tmp_path / "shop", {"One": "specs/cart.md"})
    service = Service(tmp_path / "service", project, **context)
    service.dispatch()
    assert service.failures == [step], service.log
    assert branches(service) == ["main"] and not service.calls("gh")
    assert "ralph-init" not in [call[-1] for call in service.calls("pip")]
    assert not list(tmp_path.rglob("owned"))
