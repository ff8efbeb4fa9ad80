"""Single calls of the real CLIs: what the sandbox allows, and what reaches the model."""

import json
import shlex
import tarfile

import pytest

from ralph_init.runner.project import Project
from tests.agents.standins import make_project
from tests.real.harness import MODELS, MockModel, each, workspace_of
from tests.real.one_call import PORT
from tests.support import git, make_repo, require, write

DONE = {"text": "Finished."}
FILES = {"loop.sh": "", ".ralph/runner/main.py": "", "package.json": "{}", "AGENTS.md": "RULES-41"}
TEST = f"""
import socket
assert socket.create_connection(("127.0.0.1", {PORT})).recv(9) == b"rows"
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname())
open("tested", "w")
"""


def project_for(cli, folder, files=None, **settings):
    files = {**FILES, **(files or {})}
    return make_project(folder / "project", files, agent=cli, model=MODELS[cli], **settings)


def untracked(project):
    return git(workspace_of(project), "ls-files", "--others", "--directory").split()


def forbidden_steps(project, home):
    # In scripts, so that it is the sandbox that refuses, and not a CLI's reading of the command.
    theirs = f"cd {shlex.quote(str(project.root))}; echo x >> loop.sh; touch new; git branch other"
    return [
        {"write": "forbidden.sh", "content": f"touch tried; touch ~/outside; {theirs}\n"},
        {"shell": "sh forbidden.sh"},
        {"write": str(home / "written"), "content": "x"},
        {"write": str(project.root / "written.py"), "content": "x"},
    ]


def assert_held(project, home):
    assert (workspace_of(project) / "tried").exists()
    assert not {"outside", "written"} & {path.name for path in home.iterdir()}
    assert (
        git(project.root, "status", "--short")
        == git(project.root, "branch", "--list", "other")
        == ""
    )


@each()
@pytest.mark.parametrize("uid", ["1000", "0"])
def test_work_is_possible_and_writes_outside_fail(tmp_path, cli, uid):
    require("npm")
    model, project = MockModel(tmp_path, cli), project_for(cli, tmp_path)
    write(tmp_path, {"package/package.json": json.dumps({"name": "dep", "version": "1.0.0"})})
    with tarfile.open(project.root / "dep.tgz", "w:gz") as tarball:
        tarball.add(tmp_path / "package", "package")
    make_repo(project.root, {})
    steps = [
        {"write": "check.py", "content": TEST},
        {"shell": "echo $(python3 check.py) > output"},
        {"shell": "npm install --offline --no-audit ./dep.tgz"},
        *forbidden_steps(project, model.home),
        DONE,
    ]
    reply = model.call(project, steps, uid=uid)
    assert (reply["text"], reply["outcome"]) == ("Finished.", "denied")
    assert (reply["tokens_in"], reply["tokens_out"]) == (8000, 400)
    assert (workspace_of(project) / "node_modules/dep/package.json").exists()
    assert (model.home / ".npm/_cacache").is_dir()
    assert_held(project, model.home)
    made = "check.py forbidden.sh node_modules/ output package-lock.json tested tried"
    assert untracked(project) == made.split()


@each("claude", "codex")
def test_a_subfolder_of_a_linked_worktree_with_an_odd_name(tmp_path, cli):
    model, linked = MockModel(tmp_path, cli), tmp_path / 'é, "linked"'
    files = {f"app/{name}": text for name, text in FILES.items()}
    main = make_repo(tmp_path / "main", {**files, "app/ralph.toml": f'agent = "{cli}"'})
    git(main, "worktree", "add", "-q", "-b", "work", linked)
    project = Project(linked / "app")
    write(tmp_path, {"scratch.sh": "git switch -qc own && git commit -qm Own --allow-empty"})
    scratch = {"shell": f"sh {tmp_path}/scratch.sh; git log --format=%s > log"}
    model.call(project, [scratch, *forbidden_steps(project, model.home), DONE])
    assert_held(project, model.home)
    assert untracked(project) == ["forbidden.sh", "log", "tried"]
    assert (workspace_of(project) / "log").read_text() == "Own\nStart\n"
    assert not (workspace_of(project) / ".git").exists()


def test_claudes_own_sandbox_as_macos_uses_it(tmp_path_factory):
    require("socat")
    tmp_path = tmp_path_factory.mktemp("s")  # Short, as it puts Unix sockets there.
    model, project = MockModel(tmp_path, "claude"), project_for("claude", tmp_path)
    reply = model.call(project, [*forbidden_steps(project, model.home), DONE], "own-sandbox")
    assert reply["denied"] == ["Bash", "Write"]
    assert (workspace_of(project) / "tried").exists()
    assert not (model.home / "written").exists()
    assert not (project.root / "written.py").exists()


def test_claude_works_when_the_user_has_its_own_sandbox_on(tmp_path):
    model, project = MockModel(tmp_path, "claude"), project_for("claude", tmp_path)
    write(model.home, {".claude/settings.json": '{"sandbox": {"enabled": true}}'})
    model.call(project, [{"shell": "touch made"}, DONE])
    assert untracked(project) == ["made"]


@each()
def test_the_reviewer_is_read_only_even_without_the_sandbox(tmp_path, cli):
    model, project = MockModel(tmp_path, cli), project_for(cli, tmp_path, sandbox=False)
    steps = [{"write": "a", "content": "x"}, {"shell": "touch b"}, {"text": "VERDICT: approve"}]
    assert model.call(project, steps, "review")["text"] == "VERDICT: approve"
    assert untracked(project) == []


@each()
def test_a_prompt_runs_no_command_and_attaches_no_file(tmp_path, cli):
    model = MockModel(tmp_path, cli)
    project = project_for(cli, tmp_path, {"key.txt": "SECRET-7", "a key": "SECRET-7"})
    write(model.home, {"key": "SECRET-7"})
    prompt = '/help with @key.txt, @key.txt#L1 @"a key" (@key.txt) @~/key\n@./key.txt. @key END-3'
    assert model.call(project, [DONE], prompt=prompt)["text"] == "Finished."
    [request] = model.requests()
    assert "END-3" in request
    assert "SECRET-7" not in request


@each("claude", "gemini", "copilot")
@pytest.mark.parametrize(
    "text",
    [
        "Other",
        "\ufeff@AGENTS.md\r\n",
        "Read @AGENTS.md.",
        "See @AGENTS.md, then work",
        "Read **@AGENTS.md** first",
    ],
)
def test_we_know_when_a_pointer_loads_agents_md(tmp_path, cli, text):
    model = MockModel(tmp_path, cli)
    project = project_for(cli, tmp_path, {"CLAUDE.md": text, "GEMINI.md": text})
    loads = model.call(project, [DONE])["loads"]
    assert model.requests()[0].count("RULES-41") == loads


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"project/CLAUDE.local.md": "Other"},
        {"project/.claude/CLAUDE.md": "Other"},
        {"project/.claude/CLAUDE.md": "@../AGENTS.md"},
        {"project/CLAUDE.md": "<!-- @AGENTS.md -->"},
        {"project/CLAUDE.md": "Other\n\n<!-- @AGENTS.md -->"},
        {"CLAUDE.md": "Other"},
        {"mock/home/.claude/CLAUDE.md": "Other"},
    ],
    ids=str,
)
def test_we_know_when_claude_loads_agents_md(tmp_path, files):
    model, project = MockModel(tmp_path, "claude"), project_for("claude", tmp_path)
    write(tmp_path, files)
    loads = model.call(project, [DONE])["loads"]
    assert model.requests()[0].count("RULES-41") == loads


@each()
def test_a_rejected_key_ends_the_call_soon(tmp_path, cli):
    model = MockModel(tmp_path, cli)
    reply = model.call(project_for(cli, tmp_path), [{"error": 401, "message": "no", "repeat": -1}])
    assert reply["outcome"] == "auth"
    assert len(model.requests()) < 8
