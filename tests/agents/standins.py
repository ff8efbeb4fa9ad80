"""Projects whose agent CLI is a script."""

import json
import os
import shlex

from ralph_init.runner import agents
from ralph_init.runner.project import Project
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.repo.versions import Version
from ralph_init.runner.repo.workspace import Workspace
from tests.support import ROOT, make_repo

STREAMS = ROOT / "tests" / "mock" / "streams"


def make_project(root, files=None, **settings):
    config = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    return Project(make_repo(root, {"ralph.toml": config, **(files or {})}))


def install(folder, monkeypatch, name, script):
    program = folder / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


def replay(cli, case):
    """Shell commands that print a recording."""
    out, err = (STREAMS / cli / f"{case}.{suffix}" for suffix in ("jsonl", "stderr"))
    return f"cat {shlex.quote(str(out))}" + f"; cat {shlex.quote(str(err))} >&2" * err.exists()


def emit(*events):
    return "printf '%s\\n' " + shlex.join(map(json.dumps, events))


def call(project, mode="build", prompt="Do the next task.", **options):
    defaults = {"env": {}, "timeout": 60, "budget": None, "log": None, "show": lambda _: None}
    return agents.call(project, project.config.role(mode), mode, prompt, **defaults | options)


def in_workspace(project):
    """The project as an agent has it."""
    workspace = Workspace.open(repository := Repository(project))
    version = Version.in_checkout(repository, repository.resolve("HEAD"))
    workspace.check_out(version.tree, version.ledger)
    workspace.expose(version.commit)
    return workspace.project
