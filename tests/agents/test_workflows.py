"""This repository's workflow, and what a project's does with work on workflows."""

import subprocess
from pathlib import Path

import yaml

from tests.support import ROOT, git, require, write
from tests.views.actions import Service
from tests.views.test_workflow import AGENT, make_project

REFUSE_WORKFLOWS = """#!/bin/sh
while read -r _ new _; do
    [ -z "$(git rev-list "main..$new" -- .github/workflows)" ] || exit 1
done
"""


def test_the_tests_run_on_linux_and_macos():
    require("actionlint")
    path = ROOT / ".github/workflows/test.yml"
    subprocess.run(["actionlint", path], check=True)
    job = yaml.safe_load(path.read_text())["jobs"]["test"]
    assert [name.split("-")[0] for name in job["strategy"]["matrix"]["os"]] == ["ubuntu", "macos"]
    assert job["steps"][-1] == {"run": "scripts/test"}


def test_a_task_that_adds_a_workflow_does_not_cost_the_pull_request(tmp_path):
    require("jq")
    project = make_project(tmp_path / "shop", {"Add": "specs/ci.md", "Check": "specs/ci.md"})
    adding = 'pathlib.Path(".github/workflows/new ci.yml").write_text(name)\n'
    write(project, {"agent.py": AGENT + adding})
    git(project, "commit", "-qam", "Add CI")
    service = Service(tmp_path / "service", project)
    write(service.remote, {"hooks/pre-receive": REFUSE_WORKFLOWS})
    (service.remote / "hooks/pre-receive").chmod(0o755)
    service.dispatch()

    assert not service.failures, service.log
    [request] = service.calls("gh")
    branch = request[request.index("--head") + 1]
    assert git(service.remote, "show", f"{branch}:.github/proposed-workflows/new ci.yml") == "Check"
    assert git(service.remote, "show", f"{branch}:Add.txt") == "good"
    assert "proposed-workflows" in Path(request[-1]).read_text()
