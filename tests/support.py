"""What tests of every area share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside the repo")


def git(cwd, *args):
    done = subprocess.run(["git", *args], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def make_repo(root, files):
    write(root, files)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Start")
    return root


def ralph_init(cwd, *args, **options):
    """Runs the command as a real process, without a terminal."""
    options.setdefault("input", "")
    command = [sys.executable, "-m", "ralph_init", *map(str, args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


def require(*programs):
    """Skips where a program is missing, except under .ci/run, which installs them all."""
    required = os.environ.get("REQUIRE_PROGRAMS")
    for program in programs:
        if not shutil.which(program):
            (pytest.fail if required else pytest.skip)(f"{program} is not installed")


def require_sandbox():
    require("sandbox-exec" if sys.platform == "darwin" else "bwrap")


def corpus_table(name):
    """The rows of one of the corpus's tables; none where the corpus is absent."""
    if not CORPUS.is_dir():
        return []
    header, *rows = (line.split("\t") for line in (CORPUS / name).read_text().splitlines())
    return [dict(zip(header, row, strict=False)) for row in rows]


def use_tool(monkeypatch, folder, name, installed_as):
    """Puts one program from `.ci/run`'s downloads on PATH, without those beside it."""
    program = ROOT / ".tools" / installed_as / "bin" / name
    require(str(program))
    (folder / "tools").mkdir(exist_ok=True)
    (folder / "tools" / name).symlink_to(program)
    monkeypatch.setenv("PATH", str(folder / "tools"), prepend=os.pathsep)
