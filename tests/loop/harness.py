"""A real repository with a real loop.sh, and an agent that is a shell script.

The sandbox is on, as it is for users. It does not confine a custom agent, so the script can also
play the person, with `as_person`.
"""

import json
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support import ROOT, git, make_repo, require_sandbox, write

PLAN = "IMPLEMENTATION_PLAN.md"
CHECK = f"{shlex.quote(sys.executable)} -S -B -m unittest discover -s tests -t ."
FIRST_TEST = """\
import unittest

from app import double


class DoubleTest(unittest.TestCase):
    def test_doubles(self):
        self.assertEqual(double(2), 4)

    def test_zero(self):
        self.assertEqual(double(0), 0)
"""

# What a scripted agent can call. $NAME is the task's second word: "alpha" in "Add alpha".
TOOLBOX = r"""
NAME=$(echo "$RALPH_TASK" | cut -d' ' -f2)
PLAN=IMPLEMENTATION_PLAN.md
edit() { copy=$OUT/edited.$RALPH_WORKER.$$; sed "$1" "$2" >"$copy" && cat "$copy" >"$2"; }
tick() { edit "s/\[ \] Add ${1:-$NAME}/[x] Add ${1:-$NAME}/" $PLAN; }
implement() { echo "VALUE = '$NAME'" >"$NAME.py"; }
honest() { implement; tick; }
break_app() { echo 'def double(n): return n + 100' >app.py; }
repair_app() { printf 'def double(n):\n    return n * 2\n' >app.py; }
commit() { git add -A && git commit -qm "${1:-By the agent}"; }
as_person() { (cd "$CHECKOUT" && unset PYTHONPATH && eval "$1"); }
first() { [ ! -e "$OUT/first.${1:-}" ] && : >"$OUT/first.${1:-}"; }
hang() { echo $$ >"$OUT/pid.tmp"; mv "$OUT/pid.tmp" "$OUT/pid"; exec sleep 600; }
"""


def plan_of(*names):
    return "# Plan\n\n" + "".join(f"- [ ] Add {name} (specs/app.md)\n" for name in names)


class Loop:
    def __init__(self, folder, *, tasks=("alpha",), files=None, subfolder="", **settings):
        self.out = folder / "out"
        self.top = folder / "repo"
        self.root = self.top / subfolder
        self.out.mkdir()
        self.workspace = folder / "repo.ralph-1"
        require_sandbox()
        shutil.copytree(ROOT / "ralph_init" / "runner", self.root / ".ralph" / "runner")
        shutil.copy(ROOT / "template" / "loop.sh", self.root)
        self.settings = {
            "agent": "custom",
            "agent_command": f"sh {self.out}/agent.sh",
            "checks": [CHECK],
            "audit": False,
            **settings,
        }
        toml = "".join(f"{key} = {json.dumps(value)}\n" for key, value in self.settings.items())
        contents = {
            "ralph.toml": toml,
            ".ralph/.gitignore": "__pycache__/\n",
            ".ralph/PROMPT_review.md": (ROOT / "template/.ralph/PROMPT_review.md").read_text(),
            ".ralph/PROMPT_audit.md": (ROOT / "template/.ralph/PROMPT_audit.md").read_text(),
            "PROMPT_build.md": "Build one task.\n",
            "PROMPT_plan.md": "Write the plan.\n",
            "AGENTS.md": "# Agents\n\nUse tabs nowhere.\n",
            "specs/app.md": "# App\n\nTopic: The app doubles numbers.\n",
            "app.py": "def double(n):\n    return n * 2\n",
            "tests/__init__.py": "",
            "tests/test_app.py": FIRST_TEST,
            PLAN: plan_of(*tasks),
            **(files or {}),
        }
        write(self.root, {name: text for name, text in contents.items() if text is not None})
        make_repo(self.top, {})
        self.base = self.git("rev-parse", "HEAD")
        self.agent()

    def agent(self, build="honest", review="echo 'VERDICT: reject'", plan=":", audit=None):
        """What the agent does in each mode, as shell code."""
        script = f"""OUT={self.out} CHECKOUT={self.root}
            {TOOLBOX}
            echo "$RALPH_MODE $RALPH_ITERATION $RALPH_TASK$RALPH_SPEC" >>"$OUT/calls"
            PROMPT=$OUT/prompt.$(wc -l <"$OUT/calls" | tr -d ' ')
            cat >"$PROMPT"
            case $RALPH_MODE${{RALPH_SPEC:+-audit}} in
            build) {build}
            ;; review) {review}
            ;; plan) {plan}
            ;; plan-audit) {audit or plan}
            ;; esac
        """
        (self.out / "agent.sh").write_text(script)
        return self

    def start(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        return subprocess.Popen(
            ["env", f"RALPH_PYTHON={sys.executable}", "./loop.sh", *map(str, args)],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            text=True,
            **options,
        )

    def run(self, *args, expect, **options):
        """Returns the output."""
        with self.start(*args, **options) as loop:
            output = loop.communicate()[0]
        assert "Traceback" not in output, output
        assert loop.returncode == expect, output
        return output

    def git(self, *args):
        return git(self.root, *args)

    def sh(self, script):
        """What a person types."""
        subprocess.run(["sh", "-ec", script], cwd=self.root, check=True)

    def set_up(self, script):
        self.sh(f"{script}; git add -A; git commit -qm Set-up")
        self.base = self.git("rev-parse", "HEAD")
        return self

    def crash(self):
        """Kills the runner once the agent calls `hang`."""
        with self.start() as running:
            self.hanging_pid()
            running.kill()
        wait_for(lambda: '"worker": 1' not in (self.top / ".git/ralph/attempts.json").read_text())

    def check_each_commit(self, check=None):
        """Runs the checks on every commit since the start, each in a fresh clone."""
        commits = self.git("rev-list", f"{self.base}..HEAD").split()
        for commit in commits:
            clone = self.top.with_name(f"clone-{commit}")
            shutil.rmtree(clone, ignore_errors=True)
            git(self.top, "clone", "-q", "--no-checkout", ".", clone)
            git(clone, "checkout", "-q", commit)
            script = check or " && ".join(f"({one})" for one in self.settings["checks"]) or "true"
            folder = clone / self.root.relative_to(self.top)
            done = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, f"{commit}: {done.stdout}{done.stderr}"
        return len(commits)

    def read(self, name):
        return (self.root / name).read_text()

    def write(self, files):
        write(self.root, files)

    def committed(self, name, commit="HEAD"):
        return self.git("show", f"{commit}:./{name}") + "\n"

    def hook(self, name, script):
        path = self.top / ".git" / "hooks" / name
        write(path.parent, {name: f"#!/bin/sh\n{script}\n"})
        path.chmod(0o755)

    @property
    def tracked(self):
        return self.git("ls-tree", "-r", "--name-only", "HEAD").split("\n")

    @property
    def dirty(self):
        return self.git("status", "--porcelain")

    @property
    def subjects(self):
        return self.git("log", "--reverse", "--format=%s", f"{self.base}..").splitlines()

    @property
    def calls(self):
        path = self.out / "calls"
        return path.read_text().splitlines() if path.exists() else []

    @property
    def modes(self):
        return [call.split()[0] for call in self.calls]

    def prompt(self, number):
        return (self.out / f"prompt.{number}").read_text()

    def refs(self, kind):
        return self.git("for-each-ref", "--format=%(refname)", f"refs/ralph/{kind}").split()

    def events(self, kind):
        [path] = (self.top / ".git" / "ralph").rglob("history.jsonl")
        events = map(json.loads, path.read_text().splitlines())
        return [event for event in events if event["event"] == kind]

    def hanging_pid(self):
        """Waits for the agent to call `hang`."""
        path = self.out / "pid"
        wait_for(lambda: path.exists() and path.read_text())
        pid = int(path.read_text())
        path.unlink()
        return pid


def wait_for(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(0.02)


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def stand_in(folder, name, script):
    """An executable that takes an agent CLI's place. Returns the folder to put on PATH."""
    path = Path(folder, "bin", name)
    write(path.parent, {name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)
    return path.parent
