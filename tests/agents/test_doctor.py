import re
import shutil

import pytest

from ralph_init.scaffold.create import create
from tests.agents.standins import install
from tests.support import git, ralph_init, require, write


@pytest.fixture
def root(tmp_path, monkeypatch):
    require("bwrap")
    install(tmp_path, monkeypatch, "claude", "echo 2.1.0")
    answers = {"topics": ["Greeting says hello"], "agent": "claude", "checks": ["true"]}
    create(tmp_path / "project", answers)
    return tmp_path / "project"


def failures(root, *flags):
    done = ralph_init(root, "doctor", *flags)
    found = dict(re.findall(r"(?m)^FAIL +(\S+) +(.*)", done.stdout))
    assert (done.returncode, done.stderr) == (int(bool(found)), "")
    return found


def test_a_new_project_is_healthy_and_stays_clean(root):
    done = ralph_init(root / "specs", "doctor")
    subjects = re.findall(r"(?m)^ok +(\S+)", done.stdout)
    assert subjects == ["git", "config", "Python", "tasks", "agent", "sandbox", "checks"]
    assert done.returncode == 0
    assert git(root, "status", "--porcelain") == ""


def test_an_empty_folder(tmp_path):
    found = failures(tmp_path)
    assert "git init" in found["git"]
    assert "ralph-init new" in found["config"]


def test_every_failure_is_listed_with_its_fix(root, tmp_path, monkeypatch, isolated_home):
    (isolated_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    shutil.rmtree(root / ".ralph/runner")
    install(tmp_path, monkeypatch, "claude", 'test "$1" = --version')
    install(tmp_path, monkeypatch, "bwrap", "exit 1")
    write(root, {"ralph.toml": 'task_file = "prd.json"', "prd.json": "{"})
    found = failures(root)
    assert "git config" in found["git"]
    assert "git checkout" in found["Python"]
    assert "prd.json" in found["tasks"]
    assert "claude auth login" in found["agent"]
    assert "sandbox = false" in found["sandbox"]


def test_settings_that_cannot_work(root):
    write(root, {"tests/test_app.py": "def test(): pass"})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Add a test")
    for setting, subject, fix in [
        ("max_cots = 1", "config", "max_cost"),
        ('agent = "custom"\nagent_command = "no-such-agent -p"', "agent", "agent_command"),
        ('agent = "custom"\nagent_command = "./AGENTS.md"', "agent", "not executable"),
        ('agent = "custom"\nagent_command = "cat \'"', "agent", "cannot read"),
        ('checks = ["no-such-tool"]', "checks", "Install"),
        ('checks = ["touch ~/x"]', "checks", "`writable`"),
        ('checks = ["sleep 99"]\ncheck_timeout = "0.2s"', "checks", "check_timeout"),
        ('checks = ["false"]', "checks", "--allow-red"),
    ]:
        write(root, {"ralph.toml": setting})
        found = failures(root)
        assert list(found) == [subject]
        assert fix in found[subject]
    assert failures(root, "--skip-checks") == {}


def test_checks_may_fail_before_there_are_tests(root):
    write(root, {"ralph.toml": 'checks = ["false"]'})
    assert failures(root) == {}


def test_what_would_stop_a_run_later_is_found_now(root, tmp_path, monkeypatch):
    write(root, {"ralph.toml": 'setup = ["echo no such mirror; false"]'})
    assert "no such mirror" in failures(root)["checks"]
    assert not list(tmp_path.glob("*.ralph-*"))
    git(root, "config", "commit.gpgSign", "true")
    git(root, "config", "gpg.program", "false")
    assert "cannot be signed" in failures(root)["git"]
    install(tmp_path, monkeypatch, "git", "echo git version 2.24.1")
    assert "2.25 or newer" in failures(root)["git"]


def test_the_checks_run_on_what_is_committed_and_leave_the_checkout_alone(root):
    write(root, {"tests/test_app.py": ""})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Add a test")
    write(root, {"ralph.toml": 'checks = ["touch made; test -e helper.py"]', "helper.py": ""})
    assert "what is committed" in failures(root)["checks"]
    assert not (root / "made").exists()
