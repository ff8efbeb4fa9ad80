"""Bad input is refused with its cause and the way out, before anything is changed."""

import os
import shutil
import subprocess

import pytest

from tests.loop.harness import PLAN, stand_in

CONFLICT = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--fast"], "--fast"),
        (["--max"], "--max"),
        (["bild"], "'bild'"),
        (["-1"], "'-1'"),
        (["--max-time", "10"], "90s"),
        (["--max-cost", "nan"], "dollars"),
        (["--agent", "hal"], "claude"),
        (["--spec", "nope"], "specs/app.md"),
        (["plan", "--spec", "app"], "--scope"),
        (["note"], "the note is empty"),
    ],
)
def test_bad_arguments(project, args, cause):
    [line] = project().run(*args, expect=2).splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"ralph.toml": "max_iteration = 3\n"}, "Did you mean `max_iterations`?"),
        ({"ralph.toml": 'checks = "pytest"\n'}, "`checks` must be a list"),
        ({"ralph.toml": "max_time = 8\n"}, '"90s"'),
        ({"ralph.toml": "checks = [\n"}, "not valid TOML"),
        ({"ralph.toml": "version = 99\n"}, "newer"),
        ({"ralph.toml": CONFLICT}, "ralph.toml:1 has conflict markers"),
        ({"PROMPT_build.md": f"Build.\n{CONFLICT}"}, "PROMPT_build.md:2 has conflict markers"),
        ({".ralph/PROMPT_review.md": CONFLICT}, "conflict markers"),
        ({PLAN: "- [ ] Add caf\xe9\n".encode("latin-1")}, "Save the file as UTF-8"),
    ],
)
def test_bad_files(project, files, cause):
    loop = project()
    loop.write(files)
    [line] = loop.run(expect=2).splitlines()
    assert cause in line
    assert (loop.calls, loop.subjects) == ([], [])


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_files_as_other_systems_save_them(project, end):
    loop = project()
    for name in ("ralph.toml", PLAN, "PROMPT_build.md"):
        loop.write({name: "\ufeff" + loop.read(name).replace("\n", end)})
    loop.run(expect=0)
    assert loop.calls == ["build 1 Add alpha (specs/app.md)"]
    assert loop.prompt(1).startswith("Build one task.\n")


def test_no_git_identity(project, isolated_home):
    loop = project()
    (isolated_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "user.email" in loop.run(expect=2)


def test_no_repository(project):
    loop = project()
    shutil.rmtree(loop.top / ".git")
    assert "git init" in loop.run(expect=2)


def test_no_branch(project):
    loop = project()
    loop.git("switch", "-q", "--detach")
    assert "git switch -c" in loop.run(expect=2)


def test_python_too_old(project, tmp_path):
    folder = stand_in(tmp_path, "python3", "exit 1")
    os.symlink(shutil.which("dirname"), folder / "dirname")
    done = subprocess.run([project().root / "loop.sh"], env={"PATH": folder}, capture_output=True)
    assert done.returncode == 2
    assert b"Python 3.11 or newer" in done.stderr


@pytest.mark.parametrize("settings", [{"agent": "amp"}, {"agent_command": "no-such-agent"}])
def test_a_missing_agent_costs_no_attempt(project, settings):
    loop = project(**settings)
    loop.run(expect=5)
    assert loop.subjects == []


def test_no_file_in_the_project_shadows_the_standard_library(project):
    planted = "raise SystemExit('shadowed')"
    project(files={"json.py": planted, ".ralph/msvcrt.py": planted}, checks=["true"]).run(expect=0)


def test_a_dry_run_prints_the_next_prompt_and_changes_nothing(project):
    loop = project()
    prompt = loop.run("--dry-run", expect=0)
    assert not (loop.top / ".git" / "ralph").exists()
    assert (loop.dirty, loop.calls) == ("", [])
    loop.run(expect=0)
    assert prompt == loop.prompt(1)
    assert prompt.count("Use tabs nowhere.") == 1
