"""Runs real agent CLIs against the mock model: no network, a fresh HOME, dummy keys.

claude and codex always run. RALPH_TEST_AGENTS="gemini opencode copilot" adds those, from PATH.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ralph_init.runner.project import Project
from tests.support import ROOT, require

MODELS = {
    "claude": "",
    "codex": "",
    "gemini": "gemini-2.5-pro",
    "opencode": "anthropic/claude-sonnet-4-5",
    "copilot": "claude-sonnet-4.5",
}
_WANTED = ["claude", "codex", *os.environ.get("RALPH_TEST_AGENTS", "").replace(",", " ").split()]


def each(*names):
    opt_in = pytest.mark.skip(reason="name it in RALPH_TEST_AGENTS")
    cases = [pytest.param(name, marks=[opt_in] * (name not in _WANTED)) for name in names or MODELS]
    return pytest.mark.parametrize("cli", cases)


def workspace_of(project):
    return project.copied_to(project.top.with_name(f"{project.top.name}.ralph-1")).root


class MockModel:
    def __init__(self, folder, cli):
        if sys.platform != "linux":
            pytest.skip("the harness needs Linux's network namespaces")
        require(cli, "bwrap", "unshare")
        self.folder = folder / "mock"
        self.home = self.folder / "home"
        self.home.mkdir(parents=True)

    def run(self, cwd, steps, *command, stdin="", uid=""):
        script = self.folder / "script.json"
        script.write_text(json.dumps(steps))
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        isolation = {"ISOLATED_DIR": self.folder, "ISOLATED_UID": uid}
        return subprocess.run(
            [ROOT / "tests/mock/isolated", script, *command],
            cwd=cwd,
            env={"PATH": path, "AGENT_FOLDER": workspace_of(Project(cwd)), **isolation},
            input=stdin,
            capture_output=True,
            text=True,
        )

    def call(self, project, steps, *options, prompt="Do the task.", env=(), uid=""):
        """One `agents.call`. Returns the reply as a dict."""
        command = [f"PYTHONPATH={ROOT}", *env, sys.executable, "-m", "tests.real.one_call"]
        done = self.run(project.root, steps, *command, *options, stdin=prompt, uid=uid)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def requests(self):
        """The body of each request that took a step of the script, as text."""
        entries = map(json.loads, (self.folder / "requests.jsonl").read_text().splitlines())
        side = {"text": "mock"}
        return [json.dumps(entry["body"]) for entry in entries if entry.get("step", side) != side]
