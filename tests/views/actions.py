"""Runs the workflow's own scripts as GitHub would, against a bare repository on this disk.

Checkouts and artifacts are acted out, `gh` and the installation of ralph-init are stand-ins that
note their arguments, and steps that only install tools are left out.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support import git

WORKFLOW = ".github/workflows/ralph.yml"
_INSTALLERS = ("Install the agent", "Install what the checks need", "Set up the sandbox")
_NOTE = 'printf "%s\\0" "$@" > "$NOTES/$(basename "$0")-$$"'
_PYTHON = f"""\
[ "$2" = venv ] || exec "{sys.executable}" "$@"
mkdir -p "$3/bin" && cp "$(dirname "$0")/pip" "$3/bin" &&
    ln -s "{Path(sys.executable).with_name("ralph-init")}" "$3/bin"
"""


class Service:
    def __init__(self, folder, project, **context):
        self.folder, self.remote = folder, folder / "remote.git"
        self.workflow = yaml.safe_load((project / WORKFLOW).read_text())
        for name in ("bin", "notes", "artifacts"):
            (folder / name).mkdir(parents=True)
        for name, script in (("gh", _NOTE), ("pip", _NOTE), ("python", _PYTHON)):
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)
        git(folder, "clone", "-q", "--bare", str(project), str(self.remote))
        self.sha = git(self.remote, "rev-parse", "main")
        inputs = self.workflow[True]["workflow_dispatch"]["inputs"]  # YAML reads `on` as true.
        self.context = {
            f"inputs.{name}": each["default"] for name, each in inputs.items()
        } | context
        self.failures = []
        self.log = ""

    def dispatch(self):
        chosen = self.run_job("specs", {})
        matrix = [] if self.failures else json.loads(chosen["steps.choose.outputs.jobs"])
        for job in ("build", "publish"):
            for entry in matrix:
                self.run_job(job, {f"matrix.{key}": value for key, value in entry.items()})
        return matrix

    def calls(self, program):
        notes = (self.folder / "notes").glob(f"{program}-*")
        return sorted(note.read_text().split("\0")[:-1] for note in notes)

    def run_job(self, job, matrix):
        machine = Path(tempfile.mkdtemp(dir=self.folder, prefix=job))
        (machine / "temp").mkdir()
        context = self.context | matrix | {"runner.temp": machine / "temp"}
        failed = False
        for step in self.workflow["jobs"][job]["steps"]:
            if (failed and "if" not in step) or step.get("name") in _INSTALLERS:
                continue
            if "uses" in step:
                self._act(step["uses"], _expand(step.get("with", {}), context), machine)
            elif self._run(step, context, machine):
                failed = True
                self.failures.append(step["name"])
        return context

    def _act(self, action, given, machine):
        artifact = self.folder / "artifacts" / given.get("name", "")
        if "/checkout" in action:
            depth = [] if given.get("fetch-depth") == "0" else ["--depth=1"]
            git(machine, "clone", "-q", *depth, "--branch=main", self.remote.as_uri(), "work")
            if given.get("persist-credentials") == "False":
                git(machine / "work", "config", "remote.origin.pushurl", str(machine / "denied"))
        elif "/upload-artifact" in action and Path(given["path"]).exists():
            shutil.copytree(given["path"], artifact)
        elif "/download-artifact" in action:
            shutil.copytree(artifact, given["path"])

    def _run(self, step, context, machine):
        output = machine / "output"
        output.write_text("")
        env = {
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
            "HOME": str(machine),
            "NOTES": str(self.folder / "notes"),
            "RALPH_PYTHON": sys.executable,
            "RUNNER_TEMP": str(machine / "temp"),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(machine / "summary"),
            "GITHUB_SHA": self.sha,
            "GITHUB_REF_NAME": "main",
            "GITHUB_RUN_ID": "77",
            "GITHUB_RUN_ATTEMPT": "1",
        } | _expand(self.workflow["env"] | step.get("env", {}), context)
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=machine / "work",
            env=env,
            input="",
            capture_output=True,
            text=True,
        )
        self.log += done.stdout + done.stderr
        for line in output.read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode


def _expand(values, context):
    def evaluate(found):
        name, _, fallback = found[1].partition(" || ")
        return str(context.get(name, fallback.strip("'")))

    return {key: re.sub(r"\$\{\{ (.*?) }}", evaluate, str(value)) for key, value in values.items()}
