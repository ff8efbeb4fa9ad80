import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ralph_init.runner.errors import Refusal
from ralph_init.runner.system import sandbox
from tests.agents.standins import call, in_workspace, install, make_project
from tests.support import git, require, require_sandbox, write

FILES = {"loop.sh": "", ".ralph/runner/main.py": "", "src/app.py": "", ".mcp.json": ""}


@pytest.fixture(autouse=True)
def _sandbox():
    require_sandbox()


@pytest.fixture
def project(tmp_path):
    return in_workspace(make_project(tmp_path / "a project's, folder", FILES))


def works(project, script, **options):
    argv = sandbox.confine(project, ["sh", "-c", script], **options)
    done = subprocess.run(argv, cwd=project.root, capture_output=True, text=True)
    assert not done.stderr.startswith(("bwrap:", "sandbox-exec:"))
    return done.returncode == 0


@pytest.mark.parametrize(
    "script",
    [
        "echo x > src/app.py && mkdir new && mv src new/",
        "echo x > .ralph/other",
        'rm "$(mktemp)"',
        "touch ~/.cache/file",
        "git log && git switch -c other && touch new && git add new && git stash",
    ],
)
def test_ordinary_work_is_possible(project, script):
    assert works(project, script)


@pytest.mark.parametrize(
    "script",
    [
        "touch ~/outside",
        "echo x >> ~/.gitconfig",
        "ln -s ~ link && touch link/outside",
        "echo x >> .mcp.json",
        'echo x >> "$CHECKOUT/loop.sh"',
        'touch "$CHECKOUT/new"',
        'git -C "$CHECKOUT" branch other',
        'touch "$(cat .git/objects/info/alternates)/x"',
        "git push",
    ],
)
def test_the_checkout_the_outside_and_what_runs_as_code_are_closed(project, script, monkeypatch):
    monkeypatch.setenv("CHECKOUT", str(project.checkout.root))
    assert not works(project, script)


def test_root_is_not_left_the_power_to_mount(project):
    require("bwrap")
    assert works(project, "cat /proc/self/status > status")
    effective = (project.root / "status").read_text().split("CapEff:")[1].split()[0]
    cap_sys_admin = 1 << 21
    assert not int(effective, 16) & cap_sys_admin


def test_caches_open_but_not_the_programs_beside_them(project, isolated_home, monkeypatch):
    monkeypatch.delenv("CARGO_HOME", raising=False)
    folders = [
        isolated_home / ".cargo/bin",
        isolated_home / ".cache/bin",
        project.checkout.root / "v/bin",
    ]
    for folder in folders:
        folder.mkdir(parents=True)
    monkeypatch.setenv("PATH", ":".join([*map(str, folders[1:]), os.environ["PATH"]]))
    assert works(
        project, "touch ~/.cargo/registry/x && mkdir -p v/bin && cp /bin/true v/bin/x && x"
    )
    for closed in (".cargo/bin/x", ".cargo/config.toml", ".cache/bin/x"):
        assert not works(project, f"touch ~/{closed}")


def test_listed_paths_open(tmp_path, isolated_home):
    project = in_workspace(make_project(tmp_path / "a", FILES, writable=["~/data", "src"]))
    with pytest.raises(Refusal, match="data, which is missing"):
        sandbox.require(project)
    (isolated_home / "data").mkdir()
    sandbox.require(project)
    assert works(project, "touch ~/data/file")
    assert not works(project, "touch ../a/src/file")


def test_a_link_in_place_of_a_listed_path_opens_nothing(tmp_path):
    (tmp_path / "data").mkdir()
    project = in_workspace(make_project(tmp_path / "a", writable=["../data"]))
    assert works(project, "rm -r ../data && ln -s ~ ../data")
    assert not works(project, "touch ~/outside")


def test_a_database_on_localhost_is_reachable(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        assert works(project, f'{sys.executable} -c "{code}"')


def test_the_reviewer_cannot_write_the_project(project, tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "claude", "touch $RALPH_MODE ~/outside; true")
    for mode in ("build", "review"):
        call(project, mode, env={"RALPH_MODE": mode})
    assert git(project.root, "status", "--porcelain") == "?? build"
    assert not Path.home().joinpath("outside").exists()


def test_a_login_can_be_refreshed_but_settings_cannot_change(project, tmp_path, monkeypatch):
    folder = Path.home() / ".claude"
    write(folder, {".credentials.json": "old"})
    refresh = "cd ~/.claude; echo new > draft; mv draft .credentials.json; echo x > settings.json"
    install(tmp_path, monkeypatch, "claude", refresh)
    call(project)
    assert (folder / ".credentials.json").read_text() == "new\n"
    assert (folder / "settings.json").read_text() == "{}\n"


def test_a_custom_agent_is_confined_only_by_a_wrapper(tmp_path):
    command = 'touch ~/outside; echo "[$WRAPPED]"'
    plain = make_project(tmp_path / "a", agent="custom", agent_command=command)
    assert call(plain).text == "[]\n"
    assert Path.home().joinpath("outside").exists()
    wrapper = 'env WRAPPED="$PWD"'
    wrapped = make_project(tmp_path / "b c", agent="custom", agent_command=command, wrapper=wrapper)
    assert call(wrapped).text == f"[{wrapped.root}]\n"
    assert works(wrapped, 'test "$WRAPPED" && touch ~/outside')


def test_a_sandbox_that_cannot_be_set_up_is_refused(project, tmp_path, monkeypatch):
    require("bwrap")
    with pytest.raises(Refusal, match=r"`wrapper`.*no-such-program"):
        sandbox.require(make_project(tmp_path / "wrapped", wrapper="no-such-program"))
    install(tmp_path, monkeypatch, "bwrap", "echo 'bwrap: uid map: Permission denied' >&2; exit 1")
    with pytest.raises(Refusal, match=r"uid map.*user namespaces.*sandbox = false"):
        sandbox.require(project)
    off = make_project(tmp_path / "off", sandbox=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refusal, match="apt install bubblewrap"):
        sandbox.require(project)
    sandbox.require(off)


def test_placeholders_go_and_real_files_stay(project):
    write(project.root, dict.fromkeys([".bashrc", ".claude/skills", ".zshrc"], ""))
    write(project.root, {".gitmodules": "real", ".agents/real": ""})
    (project.root / ".codex").mkdir()
    for name in (".bashrc", ".claude/skills", ".gitmodules"):
        (project.root / name).chmod(0o444)
    sandbox.remove_placeholders(project)
    left = git(project.root, "ls-files", "--others").split()
    assert left == [".agents/real", ".gitmodules", ".zshrc"]
    assert not (project.root / ".codex").exists()
