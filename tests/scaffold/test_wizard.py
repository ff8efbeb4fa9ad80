"""The wizard, typed into in a pseudo-terminal."""

import os
import sys

import pexpect
import pytest

from ralph_init.runner import config
from tests.scaffold.helpers import AWKWARD, TOPIC, TWO_TOPICS, new, state, with_program
from tests.support import git, make_repo

ENTER, DOWN, UP, CLEAR, CTRL_C, CTRL_D = "\r", "\x1b[B", "\x1b[A", "\x15", "\x03", "\x04"
LAST_QUESTIONS = [
    ("Task list", ENTER),
    ("at once", "2" + ENTER),
    ("archives", ENTER),
    ("GitHub", ENTER),
]


def converse(cwd, args, exchanges, env=None):
    """Waits for each text and types its keys. Returns the exit code."""
    env = dict(env or os.environ) | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    command = ["-m", "ralph_init", *args]
    with pexpect.spawn(
        sys.executable, command, cwd=cwd, env=env, encoding="utf-8", dimensions=(50, 200)
    ) as child:
        for text, keys in exchanges:
            child.expect_exact(text)
            child.send(keys)
        child.expect(pexpect.EOF)
        assert "Traceback" not in child.before
    return child.exitstatus


def test_a_whole_set_up_with_a_topic_that_is_split(tmp_path):
    env = with_program(tmp_path, "codex", "") | {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    exchanges = [
        ("Project name", AWKWARD + ENTER),
        ("Stack", DOWN + ENTER),
        ("npm test", ENTER),
        ("Check 2", "npm run lint" + ENTER),
        ("Check 3", ENTER),
        ("Codex (installed)", ""),
        ("Claude Code", ENTER),
        ("Topic 1", ENTER),
        ("Name one topic", TWO_TOPICS + ENTER),
        ('without "and", but', ""),
        ("Authentication handles user login", " by email" + ENTER),
        ("criterion 1", "A wrong password is refused" + ENTER),
        ("criterion 2", ENTER),
        ("Authentication handles session management", ENTER),
        ("criterion 1", ENTER),
        ("Topic 3", ENTER),
        *LAST_QUESTIONS,
        ("specs/authentication-user-login.md", ""),
        ("Write these files?", ENTER),
        ("./loop.sh", ""),
    ]
    assert converse(tmp_path, ["new", "app"], exchanges, env) == 0
    project = tmp_path / "app"
    settings = config.load(project)
    assert (settings.agent, settings.checks) == ("codex", ("npm test", "npm run lint"))
    assert settings.jobs == 2
    assert (project / "AGENTS.md").read_text().startswith(f"# {AWKWARD}\n")
    login = (project / "specs/authentication-user-login.md").read_text()
    assert "Topic: Authentication handles user login by email\n" in login
    assert "- A wrong password is refused\n" in login
    assert (project / "specs/authentication-session-management.md").exists()
    assert git(project, "status", "--porcelain") == ""


def test_an_existing_project_offers_its_checks_and_needs_no_topic(tmp_path):
    make_repo(tmp_path, {"go.mod": "module a\n", "specs/a.md": f"# A\n\nTopic: {TOPIC}\n"})
    exchanges = [
        ("Project name", ENTER),
        ("Stack", ENTER),
        ("go vet", CLEAR + ENTER),
        ("go test", ENTER),
        ("Check 2", ENTER),
        ("A command of your own", UP + ENTER),
        ("standard input", ENTER),
        ("needs a command", "my-agent" + ENTER),
        ("Topic 1", ENTER),
        *LAST_QUESTIONS,
        ("Write these files?", "y" + ENTER),
    ]
    assert converse(tmp_path, ["new"], exchanges) == 0
    settings = config.load(tmp_path)
    assert (settings.checks, settings.agent_command) == (("go test ./...",), "my-agent")


@pytest.mark.parametrize(
    ("exchanges", "code"),
    [
        ([("Task list", CTRL_C)], 130),
        ([("Task list", ENTER), ("at once", CTRL_D)], 130),
        ([*LAST_QUESTIONS, ("Write these files?", CTRL_C)], 130),
        ([*LAST_QUESTIONS, ("Write these files?", "n" + ENTER)], 2),
    ],
)
def test_giving_up_leaves_nothing_behind(tmp_path, exchanges, code):
    flags = ["--name=a", "--stack=go", "--check=true", "--agent=amp", f"--topic={TOPIC}"]
    assert converse(tmp_path, ["new", "app", *flags], exchanges) == code
    assert os.listdir(tmp_path) == []


def test_update_asks_again_and_writes_only_when_confirmed(tmp_path):
    new(tmp_path, "--minimal", "--check", "true", "--agent", "claude")
    before = state(tmp_path)
    exchanges = [
        ("Change any", "y" + ENTER),
        ("true", CLEAR + "make test" + ENTER),
        ("Check 2", ENTER),
        ("Coding agent", ENTER),
        *LAST_QUESTIONS,
    ]
    assert converse(tmp_path, ["update"], [*exchanges, ("Write these", CTRL_C)]) == 130
    assert state(tmp_path) == before
    assert converse(tmp_path, ["update"], [*exchanges, ("Write these", ENTER)]) == 0
    assert config.load(tmp_path).checks == ("make test",)
