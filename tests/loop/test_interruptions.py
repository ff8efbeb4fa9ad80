"""However the runner dies, no agent runs on and the next run resumes."""

import os
import resource
import shutil
import signal
import sys

import pexpect
import pytest

from tests.loop.harness import PLAN, is_gone, stand_in, wait_for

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


def test_truncated_bytecode_of_the_runner_stops_no_start(project):
    loop = project()
    loop.run("--dry-run", expect=0)
    for cached in loop.root.glob(".ralph/runner/__pycache__/*.pyc"):
        cached.write_bytes(cached.read_bytes()[:40])
    loop.run(expect=0)


def test_after_a_crash_the_persons_edits_stay_theirs_and_the_workspace_can_go(project):
    loop = project().agent("implement; hang")
    loop.crash()
    shutil.rmtree(loop.workspace)
    loop.write({"notes.txt": "mine\n", "app.py": loop.read("app.py") + "# mine\n"})
    loop.agent("tick").run(expect=0)
    assert "alpha.py" in loop.tracked
    assert loop.dirty == "M app.py\n?? notes.txt"


def test_a_delivery_that_was_cut_short_is_done_again(project, tmp_path, monkeypatch):
    loop = project().agent("honest; echo '# more' >>app.py")
    half = f"echo \"VALUE = 'alpha'\" >alpha.py; : >app.py; sed -i 's/. . Add/[x] Add/' {PLAN}"
    trap = f'case "$*" in *--ff-only*) {half}; : >.git/index.lock; kill -9 $PPID; exit;; esac'
    script = f'{trap}\nexec {shutil.which("git")} "$@"'
    path = f"{stand_in(tmp_path, 'git', script)}:{os.environ['PATH']}"
    loop.run(expect=-9, env={**os.environ, "PATH": path})
    loop.run(expect=0)
    assert (loop.modes, loop.dirty, len(loop.subjects)) == (["build"], "", 1)
    assert loop.read("app.py").endswith("# more\n")
