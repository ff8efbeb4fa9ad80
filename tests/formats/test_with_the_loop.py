"""Rotation, `archive now` and `restore` around the real loop, with a scripted agent."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.formats.runs import TODAY, contents, prd
from tests.support import git, ralph_init, write

AGENT = """
import json, os, pathlib
if os.environ["RALPH_MODE"] == "build":
    title = os.environ["RALPH_TASK"]
    document = json.loads(pathlib.Path("prd.json").read_text())
    next(s for s in document["userStories"] if s["title"] == title)["passes"] = True
    pathlib.Path("prd.json").write_text(json.dumps(document, indent=2) + "\\n")
    pathlib.Path(title + ".txt").write_text(os.urandom(4).hex())
print("VERDICT: approve")
"""


def loop(root, *args):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["./loop.sh", *args],
        cwd=root,
        env=os.environ | {"PATH": path},
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 3), done.stdout + done.stderr
    return done.returncode


@pytest.mark.parametrize("choice", ["--commit-archives", "--ignore-archives"])
def test_two_features_then_back_to_the_first(tmp_path, choice):
    write(tmp_path, {"agent.py": AGENT})
    root, agent = tmp_path / "shop", shlex.join([sys.executable, str(tmp_path / "agent.py")])
    options = ["--minimal", "--no-sandbox", "--tasks", "prd", "--check", "true", choice]
    made = ralph_init(tmp_path, "new", root, "--defaults", "--agent-command", agent, *options)
    assert made.returncode == 0, made.stderr

    write(root, {"prd.json": prd("ralph/cart", False, False)})
    assert loop(root, "1") == 3
    write(root, {"prd.json": prd("ralph/next", False)})
    assert loop(root) == 0
    archived = contents(root / "archive" / f"{TODAY}-cart")
    assert archived["prd.json"] == prd("ralph/cart", True, False)
    assert "- US-1\n" in archived["progress.txt"]
    assert bool(git(root, "ls-files", "archive")) == (choice == "--commit-archives")

    assert ralph_init(root, "archive", "restore", "cart").returncode == 0
    assert loop(root) == 0
    assert git(root, "branch", "--show-current") == "ralph/cart"
    assert (root / "cart story 2.txt").exists() and not (root / "next story 1.txt").exists()

    assert ralph_init(root, "archive", "now").returncode == 0
    assert ralph_init(root, "archive", "export").returncode == 0
    write(root, {"prd.json": prd("ralph/last", False)})
    assert loop(root) == 0
    names = {folder.name.removeprefix(f"{TODAY}-") for folder in (root / "archive").iterdir()}
    assert names == {"cart", "next", "cart-2"}
