"""However the runner dies, no agent runs on and the next run resumes."""

import os
import random
import resource
import signal
import subprocess
import sys

import pexpect
import pytest

from tests.loop.harness import CHECK, PLAN, is_gone, plan_of, wait_for

WEAKEN = "edit '/^checks/d' ralph.toml"


@pytest.mark.parametrize(
    ("number", "code"),
    [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 143), (signal.SIGKILL, -9)],
)
@pytest.mark.parametrize("then", ["true", "commit"])
def test_a_signal_ends_the_agent_and_the_work_comes_back(project, number, code, then):
    loop = project().agent(f"honest; {WEAKEN}; {then}; hang")
    with loop.start() as running:
        agent = loop.hanging_pid()
        running.send_signal(number)
        output = running.communicate()[0]
    assert running.returncode == code, output
    wait_for(lambda: is_gone(agent), 10)
    if code > 0:
        assert (loop.dirty, loop.subjects) == ("", [])
        assert "Next: ./loop.sh" in output

    loop.agent("[ -e alpha.py ] && tick").run(expect=0)
    assert loop.modes == ["build", "build"]
    assert "checks = " in loop.committed("ralph.toml")
    assert "alpha.py" in loop.tracked


def test_closing_the_terminal(project):
    loop = project().agent("honest; hang")
    env = {**os.environ, "RALPH_PYTHON": sys.executable}
    terminal = pexpect.spawn(str(loop.root / "loop.sh"), cwd=str(loop.root), env=env)
    agent = loop.hanging_pid()
    terminal.ptyproc.fileobj.close()
    wait_for(lambda: is_gone(terminal.pid))
    assert is_gone(agent)
    assert loop.dirty == ""
    loop.agent().run(expect=0)


def test_parked_work_that_no_longer_applies_is_named(project):
    loop = project().agent("honest; break_app")
    loop.run(1, expect=3)
    loop.write({"app.py": "def double(number):\n    return number + number\n"})
    loop.git("commit", "-qam", "Rework")
    loop.agent().run(expect=0)
    assert f"git show {loop.refs('parked')[0]}" in loop.prompt(2)
    assert "number + number" in loop.committed("app.py")


def test_a_disk_that_takes_no_more(project):
    loop = project().agent("honest; yes")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert "Free some disk space" in loop.run(expect=4, preexec_fn=fill)
    loop.agent("tick").run(expect=0)
    assert "alpha.py" in loop.tracked


def test_a_second_loop_is_refused_and_names_the_first(project):
    loop = project().agent("hang")
    with loop.start() as first:
        agent = loop.hanging_pid()
        assert f"pid {first.pid}" in loop.run(expect=2)
        assert not is_gone(agent)
        first.terminate()


@pytest.mark.parametrize("seed", [1, 2])
def test_killed_at_random_moments_every_task_is_done_once(project, tmp_path, seed):
    names = [f"part{letter}" for letter in "abcdefgh"]
    loop = project(tasks=names)
    loop.write({"notes.txt": "mine\n"})
    # The app is broken for a moment in every attempt, and the agent commits it so.
    loop.agent("break_app; tick; commit; git clean -fdq; implement; repair_app")
    chance, patience, kills = random.Random(seed), 0.3, 0
    while True:
        with loop.start(start_new_session=True) as running:
            try:
                output = running.communicate(timeout=chance.uniform(0.05, patience))[0]
            except subprocess.TimeoutExpired:
                os.killpg(running.pid, signal.SIGKILL)
                kills, patience = kills + 1, patience + 0.02
                continue
        assert running.returncode == 0, output
        break

    assert kills
    assert loop.read(PLAN) == plan_of(*names).replace("[ ]", "[x]")
    built = [subject for subject in loop.subjects if subject.startswith("Add")]
    assert built == [f"Add {name} (specs/app.md)" for name in names]
    assert (loop.dirty, loop.read("notes.txt")) == ("?? notes.txt", "mine\n")
    assert loop.git("log", "--format=%s", "--", "notes.txt") == ""
    loop.git("clone", "-q", ".", str(tmp_path / "clone"))
    for commit in loop.git("rev-list", "HEAD").split():
        command = f"git checkout -q {commit} && {CHECK}"
        subprocess.run(command, shell=True, cwd=tmp_path / "clone", check=True)
