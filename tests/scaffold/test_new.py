"""`ralph-init new`, driven by flags, in a folder that is new."""

import os
import sys

import pytest

from ralph_init.runner import config
from tests.scaffold.helpers import (
    AWKWARD,
    TOPIC,
    TWO_TOPICS,
    new,
    refused,
    run,
    with_git_trap,
    with_program,
)
from tests.support import git, make_repo, ralph_init


def test_writes_commits_and_names_the_next_command(tmp_path):
    project = tmp_path / "my app"
    output = new(project, "--topic", TOPIC, "--criterion", "1", "Gives five colors")
    assert output.endswith("  ./loop.sh\n")
    assert "cd 'my app'" in output
    assert git(project, "status", "--porcelain", "--ignored") == ""
    assert git(project, "ls-files", "--stage", "loop.sh").startswith("100755")
    spec = (project / "specs/color-extraction.md").read_text()
    assert spec.endswith("## Acceptance criteria\n\n- Gives five colors\n")


def test_answers_arrive_as_typed(tmp_path):
    project = tmp_path / "{{ app }}"
    flags = ("--name", "--topic", "--check", "--agent-command")
    new(project, *(word for flag in flags for word in (flag, AWKWARD)), "--check", "true")
    settings = config.load(project)
    assert (settings.agent, settings.agent_command) == ("custom", AWKWARD)
    assert settings.checks == (AWKWARD, "true")
    assert (project / "AGENTS.md").read_text().startswith(f"# {AWKWARD}\n")
    [spec] = (project / "specs").iterdir()
    assert f"Topic: {AWKWARD}\n" in spec.read_text()
    assert not list(tmp_path.rglob("pwned"))


def test_minimal_has_no_specs_and_no_planning(tmp_path):
    new(tmp_path, "--minimal", "--no-sandbox", "--check", "")
    assert not {"specs", "PROMPT_plan.md"} & set(os.listdir(tmp_path))
    assert (tmp_path / "IMPLEMENTATION_PLAN.md").exists()
    assert (config.load(tmp_path).sandbox, config.load(tmp_path).checks) == (False, ())


def test_stories_with_ignored_archives(tmp_path):
    new(tmp_path, "--topic", TOPIC, "--tasks", "prd", "--ignore-archives")
    assert config.load(tmp_path).task_file == "prd.json"
    assert not (tmp_path / "IMPLEMENTATION_PLAN.md").exists()
    assert git(tmp_path, "check-ignore", "archive/2026-01-01-a/prd.json")


def test_the_default_agent_is_one_that_is_installed(tmp_path):
    env = with_program(tmp_path, "gemini", "") | {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    assert "not on PATH" not in new(tmp_path / "app", "--minimal", env=env)
    assert config.load(tmp_path / "app").agent == "gemini"
    assert "`amp` is not on PATH" in new(tmp_path / "b", "--minimal", "--agent", "amp", env=env)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--topic", TWO_TOPICS], "--topic 'Authentication handles session management'"),
        (["--topic", " "], "empty"),
        ([], "--minimal"),
        (["--minimal", "--topic", TOPIC], "--minimal"),
        (["--minimal", "--agent", "hal"], "one of claude"),
        (["--minimal", "--agent", "custom"], "--agent-command"),
        (["--minimal", "--agent", "codex", "--agent-command", "cat"], "one of them"),
        (["--minimal", "--name", "two\nlines"], "one line"),
        (["--minimal", "--check", "caf\udce9"], "UTF-8"),
        (["--minimal", "--task-file", "../plan.md"], "inside the project"),
        (["--minimal", "--tasks", "prd", "--task-file", "TODO.md"], ".json"),
        (["--topic", TOPIC, "--criterion", "2", "Fast"], "no topic"),
        ([f"--topic=Topic number {n}" for n in range(201)], "limit is 200"),
        (["--topics", TOPIC], "No such option"),
    ],
)
def test_a_bad_answer_leaves_nothing_behind(tmp_path, flags, cause):
    refused(ralph_init(tmp_path, "new", "app", "--defaults", *flags), cause)
    assert os.listdir(tmp_path) == []


def test_nothing_is_asked_without_a_terminal(tmp_path):
    refused(ralph_init(tmp_path, "new", "app", "--topic", TOPIC), "--defaults")
    assert "loop.sh" in ralph_init(tmp_path, "new", "app", "--topic", TOPIC, "--dry-run").stdout
    assert os.listdir(tmp_path) == []


def test_no_git_identity(tmp_path, isolated_home):
    (isolated_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    refused(ralph_init(tmp_path, "new", "app", "--defaults", "--minimal"), "user.name")
    assert os.listdir(tmp_path) == []


def test_no_git(tmp_path):
    env = os.environ | {"PATH": str(tmp_path)}
    refused(ralph_init(tmp_path, "new", "--defaults", "--minimal", env=env), "git is not installed")


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "app").write_text("mine")
    refused(ralph_init(tmp_path, "new", "app/sub", "--defaults", "--minimal"), "is a file")


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_an_unwritable_folder(tmp_path):
    tmp_path.chmod(0o555)
    refused(ralph_init(tmp_path, "new", "app", "--defaults", "--minimal"), "not writable")


@pytest.mark.parametrize(
    ("subcommand", "action", "code"),
    [("commit", "exit 1", 2), ("add", "kill -INT $PPID", 130), ("add", "kill -TERM $PPID", 130)],
)
def test_a_failure_or_a_signal_leaves_nothing_behind(tmp_path, subcommand, action, code):
    env = with_git_trap(tmp_path, subcommand, action)
    done = ralph_init(tmp_path, "new", "deep/app", "--defaults", "--minimal", env=env)
    assert done.returncode == code, done.stderr
    assert os.listdir(tmp_path) == ["bin"]


def test_a_folder_that_the_enclosing_repository_ignores_gets_its_own(tmp_path):
    make_repo(tmp_path, {".gitignore": "scratch/\n"})
    new(tmp_path / "scratch", "--minimal")
    assert (tmp_path / "scratch/.git").is_dir()
    assert git(tmp_path, "log", "--format=%s") == "Start"


def test_an_empty_git_folder_further_up_is_no_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    new(tmp_path / "app", "--minimal")
    assert git(tmp_path / "app", "log", "--format=%s") == "Set up the Ralph loop"


def test_the_loop_runs_in_a_fresh_clone_without_ralph_init(tmp_path):
    agent = "echo hello > greeting; printf -- '- [x] Greet\\n' > IMPLEMENTATION_PLAN.md"
    flags = ("--check", "true", "--agent-command", agent)
    new(tmp_path / "app", "--minimal", "--no-sandbox", *flags)
    git(tmp_path, "clone", "-q", "app", "clone")
    clone = tmp_path / "clone"
    (clone / "IMPLEMENTATION_PLAN.md").write_text("- [ ] Greet\n")
    # `-S` hides every installed package.
    env = with_program(tmp_path, "python3", f'exec {sys.executable} -S "$@"')
    done = run(clone, "./loop.sh", env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert git(clone, "show", "HEAD:greeting") == "hello"
    assert git(clone, "status", "--porcelain") == ""
