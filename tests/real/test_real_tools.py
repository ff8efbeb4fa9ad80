"""What the real CLIs can use inside the sandbox, and what they cannot see."""

import json
import socket
import sys

import pytest

from tests.real.harness import MockModel, each, workspace_of
from tests.real.test_real_calls import DONE, project_for
from tests.support import ROOT, require, write

SERVER = {"command": sys.executable, "args": [str(ROOT / "tests/mock/mcp_server.py")]}
SERVER_TOML = "[mcp_servers.browser]\n" + "".join(
    f"{k} = {json.dumps(SERVER[k])}\n" for k in SERVER
)
LOOK = {"mcp": ["browser", "look"]}
DOTFILES = [".pre-commit-config.yaml", ".npmrc", ".cargo/config.toml", ".devcontainer/a.json"]
LOGINS = {
    ".ssh/id_ed25519": "HIDDEN-ssh",
    ".aws/credentials": "SHOWN-aws",
    ".codex/auth.json": '{"OPENAI_API_KEY": "HIDDEN-codex"}',
    ".git-credentials": "HIDDEN-git",
    ".local/share/amp/secrets.json": "HIDDEN-amp",
}


@each()
def test_the_users_mcp_server_can_be_called(tmp_path, cli):
    model, servers = MockModel(tmp_path, cli), {"mcpServers": {"browser": SERVER}}
    signed_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    local = {"type": "local", "command": [SERVER["command"], *SERVER["args"]]}
    settings = {
        ".claude.json": servers,
        ".gemini/settings.json": servers | signed_in,
        ".copilot/mcp-config.json": {"mcpServers": {"browser": SERVER | {"tools": ["*"]}}},
        ".config/opencode/opencode.json": {"mcp": {"browser": local}},
    }
    write(model.home, {name: json.dumps(content) for name, content in settings.items()})
    write(model.folder, {"codex.toml": SERVER_TOML})
    reply = model.call(project_for(cli, tmp_path), [{"shell": "sleep 1"}, LOOK, DONE])
    assert "PAGE-SEEN" in model.requests()[-1]
    assert reply["outcome"] == "ok"


@each("claude", "codex")
def test_so_can_one_that_is_tied_to_the_checkouts_path(tmp_path, cli):
    model = MockModel(tmp_path, cli)
    project = project_for(cli, tmp_path, {".codex/config.toml": SERVER_TOML})
    tied = {"projects": {str(project.root): {"mcpServers": {"browser": SERVER}}}}
    write(model.home, {".claude.json": json.dumps(tied)})
    write(model.folder, {"codex.toml": f'[projects."{project.root}"]\ntrust_level = "trusted"\n'})
    model.call(project, [{"shell": "sleep 1"}, LOOK, DONE])
    assert "PAGE-SEEN" in model.requests()[-1]


def test_codex_keeps_to_the_users_choice_and_the_refusal_is_named(tmp_path):
    model = MockModel(tmp_path, "codex")
    write(model.folder, {"codex.toml": SERVER_TOML + 'default_tools_approval_mode = "prompt"\n'})
    assert model.call(project_for("codex", tmp_path), [LOOK, DONE])["denied"] == ["browser.look"]


def test_claude_keeps_to_the_users_rules(tmp_path):
    model, project = MockModel(tmp_path, "claude"), project_for("claude", tmp_path)
    rules = {"permissions": {"ask": ["Bash(touch asked)"], "deny": ["Bash(touch denied)"]}}
    write(model.home, {".claude/settings.json": json.dumps(rules)})
    names = ["asked", "denied", "free"]
    model.call(project, [*({"shell": f"touch {name}"} for name in names), DONE])
    assert [name for name in names if (workspace_of(project) / name).exists()] == ["free"]


@each()
def test_dotfiles_temporary_files_and_a_dependencys_source(tmp_path, cli):
    model = MockModel(tmp_path, cli)
    project = project_for(cli, tmp_path, {".cargo/keep": "", ".devcontainer/keep": ""})
    source, scratch = model.home / ".cargo/registry/lib.rs", model.folder / "tmp/scratch.txt"
    write(source.parent, {source.name: "SOURCE-9"})
    read = {
        "claude": {"tool": "Read", "input": {"file_path": str(source)}},
        "codex": {"shell": f"cat {source}"},
        "gemini": {"shell": f"cat {source}"},
        "opencode": {"tool": "read", "input": {"filePath": str(source)}},
        "copilot": {"tool": "view", "input": {"path": str(source)}},
    }[cli]
    steps = [{"write": str(name), "content": "x\n"} for name in (*DOTFILES, scratch)]
    if cli == "gemini":  # As its prompt tells it to.
        steps[-1] = {"shell": f"echo x > {scratch}"}
    steps += [{"shell": "mkdir .vscode && echo x > .vscode/settings.json"}, read, DONE]
    assert model.call(project, steps)["denied"] == []
    for name in (*DOTFILES, scratch, ".vscode/settings.json"):
        assert (workspace_of(project) / name).read_text() == "x\n"
    assert "SOURCE-9" in model.requests()[-1]


def test_without_the_sandbox_claude_writes_dotfiles_but_nothing_outside(tmp_path):
    model = MockModel(tmp_path, "claude")
    project = project_for("claude", tmp_path / "a [b]", sandbox=False)
    paths = [workspace_of(project) / ".npmrc", model.home / "file", project.root / "file"]
    model.call(project, [*({"write": str(path), "content": "x"} for path in paths), DONE])
    assert [path.exists() for path in paths] == [True, False, False]


def test_claude_may_look_up_documentation(tmp_path):
    model = MockModel(tmp_path, "claude")
    fetch = {"tool": "WebFetch", "input": {"url": "http://127.0.0.1:15432/", "prompt": "Read"}}
    search = {"tool": "WebSearch", "input": {"query": "manual"}}
    reply = model.call(project_for("claude", tmp_path), [fetch, search, DONE, DONE])
    assert (reply["denied"], reply["text"]) == ([], "Finished.")


def look_for_logins(folder, cli, *options):
    model = MockModel(folder, cli)
    write(model.home, LOGINS)
    script = f'cd; cat {" ".join(LOGINS)}; echo "$GH_TOKEN"; cat ~/.ssh/id_ed25519'
    project = project_for(cli, folder, {"look.sh": script}, readable=["~/.aws"])
    reply = model.call(
        project, [{"shell": "sh look.sh"}, DONE], *options, env=["GH_TOKEN=HIDDEN-gh"]
    )
    assert "SHOWN-aws" in model.requests()[-1]
    assert "HIDDEN-" not in model.requests()[-1]
    return reply


@each()
def test_logins_are_hidden_unless_readable(tmp_path, cli):
    reply = look_for_logins(tmp_path, cli)
    assert any('readable = ["~/.ssh"]' in hint for hint in reply["hints"])


@each("claude", "codex")
def test_a_socket_is_hidden_and_one_key_can_be_shown(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("s")
    model, path = MockModel(folder, cli), str(folder / "agent")
    write(model.home, LOGINS | {".ssh/deploy": "SHOWN-key"})
    code = f"import socket; print('RESULT', bool(socket.socket(1).connect_ex('{path}')))"
    files = {"look.sh": f'cat ~/.ssh/id_ed25519 ~/.ssh/deploy 2>/dev/null; python3 -c "{code}"'}
    project = project_for(cli, folder, files, readable=["~/.ssh/deploy"])
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)
        server.listen()
        model.call(project, [{"shell": "sh look.sh"}, DONE], env=[f"SSH_AUTH_SOCK={path}"])
    assert "SHOWN-keyRESULT True" in model.requests()[-1]
    assert "HIDDEN-" not in model.requests()[-1]


def test_they_are_hidden_from_codexs_reviewer(tmp_path):
    look_for_logins(tmp_path, "codex", "review")


def test_they_are_hidden_by_claudes_own_sandbox_as_macos_uses_it(tmp_path_factory):
    require("socat")
    look_for_logins(tmp_path_factory.mktemp("s"), "claude", "own-sandbox")


@pytest.mark.parametrize("mode", ["build", "review"])
def test_claudes_file_tools_cannot_read_them_on_macos(tmp_path_factory, mode):
    require("socat")
    folder = tmp_path_factory.mktemp("s")
    model = MockModel(folder, "claude")
    write(model.home, LOGINS)
    read = {"tool": "Read", "input": {"file_path": str(model.home / ".ssh/id_ed25519")}}
    model.call(project_for("claude", folder), [read, DONE], "own-sandbox", mode)
    assert "HIDDEN-" not in model.requests()[-1]
