"""`ralph-init update`: merges, new answers, refusals and failures."""

import json
import os
import random
import tomllib

import pytest

from ralph_init.runner import config
from ralph_init.runner.project import Project
from ralph_init.runner.system import lock
from ralph_init.scaffold.create import create
from ralph_init.scaffold.merge import merge
from tests.installs import commit_all
from tests.scaffold.helpers import AWKWARD, TOPIC, refused, replace, run, state, with_git_trap
from tests.support import git, make_repo, ralph_init, write

NEW_TITLE, OLD_TITLE = "# Build one task", "# Build things"


@pytest.fixture
def project(tmp_path):
    """A project in a monorepo, as an earlier template would have left it."""
    project = make_repo(tmp_path / "repo", {"README.md": ""}) / "app"
    create(project, {"topics": [TOPIC], "agent": "claude", "checks": ["true"]})
    for name in ("PROMPT_build.md", ".ralph/merge-base"):
        replace(project / name, NEW_TITLE, OLD_TITLE)
    write(project, {"loop.sh": "old\n", ".ralph/runner/gone/old.py": ""})
    (project / ".ralph/runner/text.py").unlink()
    commit_all(project, "An earlier version")
    return project


def update(project, *flags, **options):
    return ralph_init(project, "update", "--defaults", *flags, **options)


def assert_updated(project):
    assert (project / "PROMPT_build.md").read_text().startswith(NEW_TITLE)
    assert (project / ".ralph/runner/text.py").exists()
    assert not (project / ".ralph/runner/gone").exists()
    assert os.access(project / "loop.sh", os.X_OK)
    assert git(project, "status", "--porcelain") == ""


def test_says_what_changes_and_works_from_a_subfolder(project):
    before = state(project)
    shown = update(project, "--dry-run").stdout
    assert state(project) == before
    assert "replace  loop.sh" in shown
    assert "remove   .ralph/runner/ (1 file)" in shown
    assert update(project / "specs").stdout == shown + "Committed.\n"
    assert_updated(project)


def test_conflicts_are_marked_and_listed_and_stop_the_loop(project):
    replace(project / "PROMPT_build.md", OLD_TITLE, "# My title")
    commit_all(project, "Retitle")
    done = update(project, "--agent-command", "true", "--no-sandbox")
    assert done.returncode == 1
    assert "conflicts in: PROMPT_build.md" in done.stdout
    marked = f"<<<<<<< yours\n# My title\n=======\n{NEW_TITLE}\n>>>>>>> template\n"
    assert (project / "PROMPT_build.md").read_text().startswith(marked)
    assert git(project, "status", "--porcelain") == "M app/PROMPT_build.md"
    refused(update(project), "PROMPT_build.md:1 has conflict markers")
    refused(run(project, "./loop.sh"), "PROMPT_build.md:1 has conflict markers")

    replace(project / "PROMPT_build.md", marked, "# My title\n")
    assert "up to date" in update(project).stdout


def test_another_agent_and_check(project):
    done = update(project, "--agent", "gemini", "--check", AWKWARD, "--check", "make")
    assert 'agent: "claude" → "gemini"' in done.stdout
    assert (config.load(project).agent, config.load(project).checks) == (
        "gemini",
        (AWKWARD, "make"),
    )
    assert (project / "GEMINI.md").read_text() == (project / "CLAUDE.md").read_text()
    assert (project / ".agents/skills/ralph-memory/SKILL.md").exists()
    assert not (project / ".claude").exists()
    assert_updated(project)


def test_a_flag_beats_a_hand_edit_of_that_setting_only(project):
    replace(project / "ralph.toml", '[\n    "true",\n]', "['mine']  # Quick")
    replace(project / "ralph.toml", 'agent = "claude"', 'agent = "codex"')
    commit_all(project, "By hand")
    assert update(project, "--agent", "claude").returncode == 0
    assert config.load(project).agent == "claude"
    assert "checks = ['mine']  # Quick\n" in (project / "ralph.toml").read_text()
    assert update(project, "--check", "make").returncode == 0
    assert config.load(project).checks == ("make",)


def test_a_misspelt_setting_does_not_change_the_answer(project):
    assert update(project, "--agent", "amp").returncode == 0
    replace(project / "ralph.toml", 'agent = "amp"', 'agent = "ampp"')
    assert "up to date" in update(project).stdout


def test_stories_in_place_of_the_plan(project):
    assert update(project, "--tasks", "prd", "--ignore-archives").returncode == 0
    assert config.load(project).task_file == "prd.json"
    assert "userStories" in (project / "PROMPT_plan.md").read_text()
    assert (project / "IMPLEMENTATION_PLAN.md").exists()
    assert git(project, "check-ignore", "archive/a")


def test_an_edited_file_that_the_template_drops_is_kept(project):
    write(project, {"PROMPT_plan.md": "Mine\n"})
    commit_all(project, "My own planning")
    assert "keep     PROMPT_plan.md" in update(project, "--minimal").stdout
    assert (project / "PROMPT_plan.md").read_text() == "Mine\n"
    assert (project / "specs/color-extraction.md").exists()


def test_only_essential_files_come_back(project):
    git(project, "rm", "-q", "PROMPT_plan.md", "ralph.toml", "AGENTS.md")
    commit_all(project, "Remove some")
    assert update(project).returncode == 0
    assert not {"PROMPT_plan.md", "AGENTS.md"} & set(os.listdir(project))
    assert config.load(project).checks == ("true",)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"loop.sh": "My unsaved work"}, "loop.sh, where you have uncommitted work"),
        ({"ralph.toml": "checks = ["}, "not valid TOML"),
        ({"PROMPT_build.md": b"caf\xe9"}, "UTF-8"),
        ({"PROMPT_build.md": "a\0"}, "PROMPT_build.md holds a NUL"),
        ({".ralph/merge-base": "{"}, "damaged"),
        ({".copier-answers.yml": "_ralph_init: ["}, "damaged"),
        ({".copier-answers.yml": "_ralph_init: soon"}, "damaged"),
        ({".copier-answers.yml": ""}, "damaged"),
        ({".copier-answers.yml": "_ralph_init: 99.0.0"}, "downgrade"),
    ],
)
def test_a_refusal_changes_nothing(project, files, cause):
    write(project, files)
    before = state(project)
    refused(update(project), cause)
    assert state(project) == before


def test_refuses_a_running_loop(project):
    descriptor = lock.acquire(Project(project))
    refused(update(project), "loop is running")
    os.close(descriptor)


def test_refuses_a_folder_that_was_not_set_up(tmp_path):
    refused(update(make_repo(tmp_path, {})), "ralph-init new")


@pytest.mark.parametrize(
    ("subcommand", "action", "code"),
    [
        ("merge-file", "exit 128", 2),
        ("add", "exit 1", 2),
        ("commit", "exit 1", 2),
        ("merge-file", "kill -INT $PPID", 130),
        ("add", "kill -INT $PPID", 130),
        ("add", "kill -TERM $PPID", 130),
    ],
)
def test_a_failed_or_interrupted_update_leaves_the_project_as_it_was(
    project, tmp_path, subcommand, action, code
):
    replace(project / "PROMPT_build.md", "**Study.**", "**Read.**")
    commit_all(project, "Reword")
    write(project, {"staged.txt": "Mine"})
    git(project, "add", "staged.txt")
    before = state(project)
    done = update(project, "--agent=gemini", env=with_git_trap(tmp_path, subcommand, action))
    assert done.returncode == code, done.stderr
    assert state(project) == before


def test_the_update_after_a_killed_one_starts_afresh(project, tmp_path):
    env = with_git_trap(tmp_path, "commit", "kill -KILL $PPID; exit 1")
    assert update(project, "--agent=gemini", env=env).returncode == -9
    assert update(project).returncode == 0
    assert_updated(project)
    assert config.load(project).agent == "claude"
    assert not (project / "GEMINI.md").exists()


def test_a_merge_keeps_crlf_and_the_byte_order_mark():
    yours = "\ufeffa\r\nb\r\nc\r\nmine".encode()
    merged = merge("PROMPT_build.md", yours, b"a\nb\nc\n", b"A\nb\nc\n", [])
    assert merged.decode() == "\ufeffA\r\nb\r\nc\r\nmine\r\n"


def test_neighbouring_settings_merge_but_one_setting_conflicts():
    base, new = b"max_iterations = 50\nmax_cost = 50\n", b"max_iterations = 50\nmax_cost = 60\n"
    merged = merge("ralph.toml", b"max_iterations = 7\nmax_cost = 50\n", base, new, [])
    assert merged == b"max_iterations = 7\nmax_cost = 60\n"
    assert b"<<<<<<<" in merge("ralph.toml", b"max_iterations = 50\nmax_cost = 5\n", base, new, [])


def test_a_new_answer_replaces_a_setting_however_it_is_written():
    chance = random.Random(1)
    base, new = (f'version = 1\n\nchecks = ["{name}"]\n\npush = false\n' for name in "ab")
    for _ in range(40):
        items = [json.dumps("".join(chance.choices("]['#=\n\"x", k=5))) for _ in range(3)]
        gap = chance.choice(["", " ", "\n", " # ]\n"])
        key = chance.choice(["checks = ", "  checks=", '"checks" = '])
        line = chance.choice([f"{key}[{gap}{f',{gap}'.join(items)}{gap}]\n", ""])
        yours = f"version = 1\n\n{line}\npush = true\n"
        merged = merge("ralph.toml", yours.encode(), base.encode(), new.encode(), ["checks"])
        assert tomllib.loads(merged.decode()) == {"version": 1, "checks": ["b"], "push": True}
