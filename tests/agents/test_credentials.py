"""What the sandbox hides. Every credential here is a dummy, and every socket the test's own."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ralph_init.runner.errors import Refusal
from ralph_init.runner.system import commands, credentials, sandbox, seatbelt
from tests.agents.standins import call, in_workspace, install, make_project
from tests.support import require_sandbox, write

FILES = [
    *(".ssh/id_rsa", ".ssh/deploy", ".aws/credentials", ".config/gcloud/credentials.db"),
    *(".azure/tokens", ".kube/config", ".config/gh/hosts.yml", ".git-credentials", ".netrc"),
    *(".docker/config.json", ".claude/.credentials.json", ".codex/auth.json"),
]
SHOW = f"cd; cat {' '.join(FILES)} 2>/dev/null; echo $GH_TOKEN $CODEX_API_KEY $ANTHROPIC_API_KEY"


@pytest.fixture
def project(tmp_path, isolated_home, monkeypatch):
    require_sandbox()
    write(isolated_home, {name: f"{name}\n" for name in FILES})
    for name in ("GH_TOKEN", "CODEX_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, f"{name[:2].lower()}7")
    return lambda **settings: in_workspace(make_project(tmp_path / 'a "project"', **settings))


def run(project, script):
    return commands.run(project, "check", ["sh", "-c", script], {})


@pytest.mark.parametrize(
    ("settings", "seen"),
    [
        ({}, []),
        ({"readable": ["~/.ssh"]}, [".ssh/id_rsa", ".ssh/deploy"]),
        ({"readable": ["~/.ssh/deploy"]}, [".ssh/deploy"]),
        ({"readable": ["GH_TOKEN"]}, [".config/gh/hosts.yml", "gh7"]),
        ({"writable": ["~/.aws"]}, [".aws/credentials"]),
        ({"sandbox": False}, [*FILES, "gh7", "co7", "an7"]),
    ],
)
def test_a_check_sees_only_what_is_listed(project, settings, seen):
    assert run(project(**settings), SHOW).printed.split() == seen


@pytest.mark.parametrize(
    ("agent", "variable", "seen"),
    [
        ("claude", "OTHER", [".claude/.credentials.json", "an7"]),
        ("claude", "CLAUDE_CODE_USE_BEDROCK", [FILES[2], ".claude/.credentials.json", "an7"]),
        ("copilot", "OTHER", [".config/gh/hosts.yml", "gh7"]),
        ("opencode", "OTHER", ["an7"]),
        ("amp", "OTHER", []),
    ],
)
def test_an_agent_sees_what_it_signs_in_with(project, tmp_path, monkeypatch, agent, variable, seen):
    monkeypatch.setenv(variable, "1")
    install(tmp_path, monkeypatch, agent, SHOW)
    assert call(project(agent=agent)).text.split() == seen


@pytest.mark.parametrize(
    ("variable", "scheme"), [("SSH_AUTH_SOCK", ""), ("DOCKER_HOST", "unix://")]
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_sockets(project, tmp_path_factory, monkeypatch, variable, scheme, is_listed):
    path = str(tmp_path_factory.mktemp("s") / "s")
    monkeypatch.setenv(variable, scheme + path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)
        server.listen()
        code = f"import socket; socket.socket(socket.AF_UNIX).connect('{path}')"
        result = run(project(readable=[path] * is_listed), f'{sys.executable} -c "{code}"')
    assert result.passed is is_listed


@pytest.mark.parametrize(
    ("output", "entry"),
    [
        ("git@host: Permission denied (publickey).", "~/.ssh"),
        ("Error: Unable to locate credentials", "~/.aws"),
        ("KeyError: 'ANTHROPIC_API_KEY'", "ANTHROPIC_API_KEY"),
        ("AssertionError: 1 != 2", None),
        ("gpg: no secret key", None),  # There is none to hide.
    ],
)
def test_a_failure_that_may_come_from_hiding_names_it(project, output, entry):
    result = run(project(), f'echo "{output}"; exit 1')
    assert re.findall(r'readable = \["(.*?)"', result.cause) == [entry] * bool(entry)


def test_a_word_in_readable_that_means_nothing_is_refused(project):
    with pytest.raises(Refusal, match=r'"shh".*"~/\.ssh"'):
        sandbox.require(project(readable=["shh"]))


def allows(profile, operation, path):
    """As Seatbelt reads the lines about folders: the last one that fits holds."""
    answer = True
    for verb, operations, folder in re.findall(
        r'(?m)^\((allow|deny) ([^()]+?)(?: \(subpath "((?:[^"\\]|\\.)*)"\))?\)$', profile
    ):
        if operation in operations and path.is_relative_to(re.sub(r"\\(.)", r"\1", folder) or "/"):
            answer = verb == "allow"
    return answer


@pytest.mark.parametrize("read_only", [False, True])
def test_the_seatbelt_profile_says_what_the_sandbox_does(project, tmp_path, read_only):
    project, home = project(files={".mcp.json": "{}"}, readable=["~/.ssh/deploy"]), Path.home()
    rules = sandbox.rules(project, read_only=read_only)
    profile = seatbelt.profile(rules, credentials.hidden(project))
    paths = [project.root / "ralph.toml", project.root / ".mcp.json", tmp_path / "file"]
    paths += [project.checkout.root / "ralph.toml", project.checkout.git_dir / "description"]
    paths += [home / name for name in (".gitconfig", ".cache/file", *FILES)]
    for path in paths:
        path.write_text("before\n")
        script = ["sh", "-c", 'cat "$0"; echo after >>"$0"', str(path)]
        argv = sandbox.confine(project, script, read_only=read_only)
        was_read = b"before" in subprocess.run(argv, capture_output=True).stdout
        assert allows(profile, "file-read-data", path) == was_read, path
        assert allows(profile, "file-write*", path) == ("after" in path.read_text()), path


@pytest.mark.parametrize("agent", ["gemini", "opencode", "copilot", "amp", "claude", "codex"])
def test_on_macos_all_runs_under_one_seatbelt(project, tmp_path, monkeypatch, agent):
    project = project(agent=agent)
    install(tmp_path, monkeypatch, "sandbox-exec", 'echo seatbelt; shift 2; exec "$@"')
    install(tmp_path, monkeypatch, agent, 'echo "$@"')
    monkeypatch.setattr(sys, "platform", "darwin")
    sandbox.require(project)
    assert run(project, "echo [$GH_TOKEN]").printed == "seatbelt\n[]"
    text = call(project).text
    assert text.startswith("seatbelt") == (agent not in ("claude", "codex"))  # They have their own.
    assert ('"enableWeakerNetworkIsolation": true' in text) == (agent == "claude")
