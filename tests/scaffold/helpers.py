import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import git, ralph_init

TOPIC = "Color extraction analyzes images for dominant colors"
TWO_TOPICS = "Authentication handles user login and session management"
AWKWARD = """Caf\u00e9 "menu" {{ 7 * 7 }} {% raw %} $(touch pwned) `id` it's \\n \U0001f600"""


def new(folder, *flags, **options):
    done = ralph_init(folder.parent, "new", folder, "--defaults", *flags, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(done, *words):
    assert done.returncode == 2, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    for word in words:
        assert word in done.stderr


def run(cwd, *command, **options):
    return subprocess.run(command, cwd=cwd, input="", capture_output=True, text=True, **options)


def copier(cwd, *args):
    """Plain Copier. TEST_COPIER names another version's executable, to try the oldest."""
    other = os.environ.get("TEST_COPIER")
    return run(cwd, *([other] if other else [sys.executable, "-m", "copier"]), *args)


def contents(folder):
    """Every file and folder outside .git, with its bytes and whether it is executable."""
    return {
        path.relative_to(folder).as_posix(): path.is_file()
        and (path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
        if not {".git", "__pycache__"} & set(path.relative_to(folder).parts)
    }


def state(folder):
    return contents(folder), git(folder, "rev-parse", "HEAD"), git(folder, "status", "--porcelain")


def committed(folder):
    return git(folder, "show", "--name-only", "--no-renames", "--format=").splitlines()


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def with_program(folder, name, script):
    """An environment in which `name` is this shell script."""
    path = Path(folder, "bin", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {**os.environ, "PATH": f"{path.parent}{os.pathsep}{os.environ['PATH']}"}


def with_git_trap(folder, subcommand, action):
    """An environment whose git runs `action` first, whenever it is given that subcommand."""
    script = f'case " $* " in *" {subcommand} "*) {action};; esac\nexec {shutil.which("git")} "$@"'
    return with_program(folder, "git", script)
