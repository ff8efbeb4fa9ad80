"""`ralph-init new` in a project that exists."""

import json
import sys

import pytest

from ralph_init.runner import config
from tests.scaffold.helpers import (
    TOPIC,
    TWO_TOPICS,
    committed,
    contents,
    new,
    refused,
    run,
    state,
    with_git_trap,
)
from tests.support import git, make_repo, ralph_init, require, write

NODE = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}}, indent=2) + "\n",
    ".prettierrc": "{}\n",
    "eslint.config.mjs": 'export default [{ rules: { "no-undef": "error" } }];\n',
    "index.js": "export const one = 1;\n",
}
PYTHON = {
    "pyproject.toml": "[tool.ruff]\nline-length = 60\nlint.select = ['E', 'D', 'T20']\n"
    "lint.ignore = ['D203', 'D213']\n[tool.mypy]\nstrict = true\n[tool.pytest.ini_options]\n",
    "test_app.py": '"""Tests."""\n\n\ndef test_one() -> None:\n    """Pass."""\n',
}
HAND_MADE = {
    "AGENTS.md": "# Mine\n",
    "CLAUDE.md": "\ufeff# Rules\r\nBe kind",
    ".gitignore": ".env\n",
    "IMPLEMENTATION_PLAN.md": "- [ ] Mine\n",
    "specs/color-extraction.md": f"# Login\n\nTopic: {TWO_TOPICS}\n",
    "loop.sh": "while :; do :; done\n",
    "loop.sh.old": "older\n",
    "PROMPT_build.md": "My prompt\n",
    "lib/app.rb": "",
}
STORY = {"id": "US-1", "title": "One", "priority": 1, "passes": False}
WRITTEN_LATER = {
    ".ralph/memory/insights.json": '{"a":1}',
    "IMPLEMENTATION_PLAN.md": "* [ ] A\nBlocked: *why*",
    "archive/2026-01-01-a/prd.json": '{"a":1}',
}


def test_a_hand_made_loop_loses_nothing(tmp_path):
    make_repo(tmp_path, HAND_MADE)
    output = new(tmp_path, "--agent", "claude", "--topic", TOPIC, "--ignore-archives")
    expected = HAND_MADE | {
        "CLAUDE.md": "\ufeff# Rules\r\nBe kind\r\n\r\n@AGENTS.md\r\n",
        ".gitignore": ".env\n\n# Ralph loop\n/archive/\n",
    }
    for name, kept in (("loop.sh", "loop.sh.old2"), ("PROMPT_build.md", "PROMPT_build.md.old")):
        expected[kept] = expected.pop(name)
        assert f"your {name} as {kept}" in output
    assert {name: (tmp_path / name).read_bytes().decode() for name in expected} == expected
    assert TOPIC in (tmp_path / "specs/color-extraction-2.md").read_text()
    assert "specs/color-extraction.md:3" in output
    assert not (tmp_path / "src").exists()
    assert git(tmp_path, "status", "--porcelain") == ""


def test_a_failed_set_up_puts_everything_back(tmp_path):
    project = make_repo(tmp_path / "app", HAND_MADE)
    before = state(project)
    env = with_git_trap(tmp_path, "commit", "exit 1")
    refused(ralph_init(project, "new", "--defaults", "--agent=claude", env=env), "git commit")
    assert state(project) == before


def test_only_its_own_files_are_committed(tmp_path):
    make_repo(tmp_path, {"a.c": "1", "b.c": "1", "CLAUDE.md": "One\n"})
    write(tmp_path, {"a.c": "2", "b.c": "2", "notes": "", "CLAUDE.md": "Two\n", "loop.sh": "mine"})
    git(tmp_path, "add", "a.c")
    assert "CLAUDE.md has uncommitted work" in new(tmp_path, "--minimal", "--agent", "claude")
    assert git(tmp_path, "status", "--porcelain").splitlines() == [
        "M CLAUDE.md",
        "M  a.c",
        " M b.c",
        "?? loop.sh.old",
        "?? notes",
    ]
    assert (tmp_path / "CLAUDE.md").read_text() == "Two\n\n@AGENTS.md\n"


def test_a_folder_without_git_keeps_its_files_out_of_the_commit(tmp_path):
    write(tmp_path, {"app.py": "", "secrets.json": "{}"})
    assert "your own files are not committed" in new(tmp_path, "--minimal")
    assert git(tmp_path, "status", "--porcelain") == "?? app.py\n?? secrets.json"


def test_wide_ignore_patterns_do_not_hide_the_loop(tmp_path):
    make_repo(tmp_path, {".gitignore": "*.sh\n.ralph\nagents/\n*.json\n.claude/\nlib/\n"})
    new(tmp_path, "--minimal", "--agent", "claude")
    assert git(tmp_path, "status", "--porcelain", "--ignored") == "!! .claude/"
    write(tmp_path, {".ralph/memory/insights.json": "{}", "src/lib/a.py": ""})
    assert git(tmp_path, "status", "--porcelain") == "?? .ralph/memory/\n?? src/lib/a.py"


def test_a_linked_skills_folder_is_not_written_through(tmp_path):
    (tmp_path / "shared").mkdir()
    project = make_repo(tmp_path / "app", {".claude/settings.json": "{}"})
    (project / ".claude/skills").symlink_to(tmp_path / "shared")
    new(project, "--minimal", "--agent", "claude")
    assert contents(tmp_path / "shared") == {}
    assert "up to date" in ralph_init(project, "update").stdout


def test_a_plan_under_another_name_needs_no_topic(tmp_path):
    make_repo(tmp_path, {"docs/TODO.md": "- [ ] One\n"})
    new(tmp_path, "--task-file", "docs/TODO.md")
    assert config.load(tmp_path).task_file == "docs/TODO.md"


@pytest.mark.parametrize("files", [{"package.json": '{"a": 1,}'}, {"pyproject.toml": "[tool\n"}])
def test_a_manifest_that_cannot_be_read_is_named(tmp_path, files):
    make_repo(tmp_path, files)
    assert "cannot be read" not in new(tmp_path, "--minimal", "--dry-run", "--check", "make")
    output = new(tmp_path, "--minimal")
    assert f"Warning: {next(iter(files))} cannot be read" in output
    assert "line 1" in output


@pytest.mark.parametrize(
    ("version", "key", "start"), [("2.1.0", "includes", "web"), ("1.9.4", "include", "**")]
)
def test_biomes_configuration_gains_one_line(tmp_path, version, key, start):
    rest = f'\t"$schema": "https://biomejs.dev/schemas/{version}/schema.json"\r\n}}\r\n'
    make_repo(tmp_path, {"biome.json": "{\r\n" + rest})
    new(tmp_path / "web", "--minimal")
    line = '\t"extends": ["./web/.ralph/biome-skip.json"],\r\n'
    assert (tmp_path / "biome.json").read_bytes().decode() == "{\r\n" + line + rest
    [override] = json.loads((tmp_path / "web/.ralph/biome-skip.json").read_text())["overrides"]
    assert {f"{start}/.ralph/**", f"{start}/PROMPT_*.md"} <= set(override[key])
    assert git(tmp_path, "status", "--porcelain") == ""
    assert "up to date" in ralph_init(tmp_path / "web", "update").stdout
    assert 'add "./api/.ralph/biome-skip.json" to "extends"' in new(tmp_path / "api", "--minimal")


def test_a_check_that_names_a_formatter_is_enough(tmp_path):
    make_repo(tmp_path, {"a.c": ""})
    new(tmp_path, "--minimal", "--check", "npx prettier --check .")
    assert "/.ralph/\n" in (tmp_path / ".prettierignore").read_text()
    assert ralph_init(tmp_path, "update", "--check", "black --check .").returncode == 0
    assert (tmp_path / ".ralph/runner/main.py").read_text().startswith("# fmt: off\n")


def test_loop_sh_is_executable_where_git_ignores_file_modes(tmp_path):
    git(make_repo(tmp_path, {}), "config", "core.fileMode", "false")
    new(tmp_path, "--minimal")
    assert git(tmp_path, "ls-tree", "HEAD", "loop.sh").startswith("100755")
    assert git(tmp_path, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("link", "target"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")]
)
def test_instructions_that_are_linked_do_not_import_themselves(tmp_path, link, target):
    (tmp_path / link).symlink_to(target)
    make_repo(tmp_path, {target: "Mine\n"})
    new(tmp_path, "--minimal", "--agent", "claude")
    assert (tmp_path / link).is_symlink()
    assert (tmp_path / target).read_text() == "Mine\n"


@pytest.mark.parametrize("task_file", ["scripts/ralph/prd.json", "prd.json"])
def test_existing_stories_are_continued(tmp_path, task_file):
    stories = [STORY | {"passes": True}, STORY | {"id": "US-2", "priority": 2}]
    make_repo(tmp_path, {task_file: json.dumps({"branchName": "ralph/a", "userStories": stories})})
    new(tmp_path)
    assert config.load(tmp_path).task_file == task_file
    assert not (tmp_path / "IMPLEMENTATION_PLAN.md").exists()
    assert json.loads(ralph_init(tmp_path, "status", "--json").stdout)["next"]["id"] == "US-2"


def test_a_second_set_up_points_to_update(tmp_path):
    new(tmp_path, "--minimal")
    before = state(tmp_path)
    refused(ralph_init(tmp_path, "new", "--defaults", "--minimal"), "ralph-init update")
    assert state(tmp_path) == before


def test_another_templates_answers_are_left_alone(tmp_path):
    theirs = "_commit: v1\n_src_path: gh:some/template\n"
    make_repo(tmp_path, {".copier-answers.yml": theirs})
    new(tmp_path, "--minimal")
    assert ralph_init(tmp_path, "update", "--check", "make").returncode == 0
    assert committed(tmp_path) == [".copier-answers.ralph.yml", ".ralph/merge-base", "ralph.toml"]
    assert (tmp_path / ".copier-answers.yml").read_text() == theirs


@pytest.mark.parametrize(
    ("files", "cause"), [({".ralph": "a file"}, ".ralph"), ({".git/MERGE_HEAD": "0"}, "merge")]
)
def test_obstacles_are_found_before_the_first_write(tmp_path, files, cause):
    write(make_repo(tmp_path, {}), files)
    before = contents(tmp_path)
    refused(ralph_init(tmp_path, "new", "--defaults", "--minimal"), cause)
    assert contents(tmp_path) == before


def test_python_tools_pass_as_before(tmp_path):
    make_repo(tmp_path, PYTHON)
    agent = "echo 1 > a.txt; echo '- [x] One' > IMPLEMENTATION_PLAN.md"
    new(tmp_path, "--minimal", "--no-sandbox", "--agent-command", agent)
    assert config.load(tmp_path).checks == ("ruff check .", "mypy .", "python3 -m pytest")
    assert "up to date" in ralph_init(tmp_path, "update").stdout
    assert ralph_init(tmp_path, "update", "--check", "true").returncode == 0
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": "- [ ] One\n"})
    assert run(tmp_path, "./loop.sh").returncode == 0
    for command in (
        "ruff check .",
        "ruff format --check .",
        "ruff check --config pyproject.toml .",
        "ruff check .ralph/runner/config.py test_app.py",
        "ruff format --check --force-exclude .ralph/runner/config.py test_app.py",
        "mypy .",
        "pytest",
        "black --check --line-length 60 .",
        "flake8",
        "isort --check --force-single-line-imports .",
    ):
        done = run(tmp_path, sys.executable, "-m", *command.split())
        assert done.returncode == 0, command + done.stdout + done.stderr


@pytest.mark.parametrize("folder", [".", "apps/[web]", "apps/new"])
def test_node_tools_pass_as_before_even_from_the_top_of_a_monorepo(tmp_path, folder):
    require("prettier", "eslint")
    project = tmp_path / folder
    write(tmp_path, {"apps/[web]/package.json": NODE["package.json"]})
    make_repo(tmp_path, NODE | {".prettierignore": "dist"})
    new(project, "--topic", "Search finds *notes* by title", "--agent", "claude")
    assert git(tmp_path, "status", "--porcelain") == ""
    assert list(tmp_path.rglob(".git")) == [tmp_path / ".git"]
    assert (tmp_path / ".prettierignore").read_text().startswith("dist\n")
    write(project, WRITTEN_LATER)
    for command in ("prettier --check .", "eslint ."):
        done = run(tmp_path, *command.split())
        assert done.returncode == 0, done.stdout + done.stderr
