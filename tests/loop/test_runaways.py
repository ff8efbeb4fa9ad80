"""Nothing that an agent or a check does keeps the loop going for ever, or fills the machine."""

import subprocess
import sys

import pytest

from tests.loop.harness import CHECK, PLAN, is_gone, wait_for


def test_no_progress_ends_after_two_blocked_tasks(project):
    loop = project(tasks=["alpha", "beta", "gamma"]).agent(":")
    assert "Two tasks in a row" in loop.run(expect=4)
    assert len(loop.calls) == 6


def test_a_hanging_agent_is_ended_and_the_next_is_told_to_split_the_task(project):
    loop = project().agent("if first; then trap '' TERM; hang; fi; honest")
    loop.run("--agent-timeout", "2s", expect=0)
    assert is_gone(loop.hanging_pid())
    assert "Split the task" in loop.prompt(2)


def test_the_time_limit_ends_a_run_without_using_an_attempt(project):
    loop = project(checks=["true"]).agent("implement; hang")
    loop.run("--max-time", "3s", expect=3)
    assert loop.dirty == ""
    loop.agent("tick").run(expect=0)
    assert "Attempt 1 of 3" in loop.prompt(2)
    assert "alpha.py" in loop.tracked


def test_a_hanging_check_fails(project):
    loop = project(checks=["[ ! -e alpha.py ] || sleep 600"], check_timeout="0.5s")
    assert "timed out" in loop.run(1, expect=3)


def test_a_check_that_reads_standard_input_gets_none(project):
    loop = project(checks=["cat"])
    loop.run(expect=0)
    assert loop.modes == ["build"]


@pytest.mark.parametrize("child", ["sleep 600", "nohup sleep 600 >/dev/null", "setsid sleep 600"])
def test_a_child_neither_holds_the_loop_up_nor_outlives_the_agent(project, child):
    loop = project().agent(f'honest; {child} & echo $! >"$OUT/pid"')
    loop.run(expect=0)
    pid = loop.hanging_pid()
    wait_for(lambda: is_gone(pid), 5)


def test_a_large_prompt_arrives_whole(project):
    loop = project(files={"PROMPT_build.md": "Work hard. " * 100_000})
    loop.run(expect=0)
    assert loop.prompt(1).count("Work hard.") == 100_000


def test_an_agent_need_not_read_a_large_prompt(project):
    command = f"seq 100000; echo x >alpha.py; echo '- [x] Add alpha (specs/app.md)' >{PLAN}"
    loop = project(files={"PROMPT_build.md": "Work hard. " * 100_000}, agent_command=command)
    assert len(loop.run(expect=0).splitlines()) < 300


def test_200_mb_on_one_line_takes_little_memory_and_little_disk(project):
    loop = project(checks=["true"]).agent("head -c 200000000 /dev/zero | tr '\\0' x; honest")
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=-3, check=True); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, "env", f"RALPH_PYTHON={sys.executable}", "./loop.sh"]
    peak = int(subprocess.check_output(command, cwd=loop.root))
    assert peak * (1 if sys.platform == "darwin" else 1024) < 50_000_000
    [log] = (loop.top / ".git/ralph/logs").iterdir()
    assert log.stat().st_size < 6_000_000


def test_old_logs_are_pruned(project):
    loop = project()
    logs = loop.top / ".git/ralph/logs"
    logs.mkdir(parents=True)
    for number in range(30):
        with (logs / f"20200101-{number:02}.log").open("w") as log:
            log.truncate(5_000_000)
    loop.run(expect=0)
    assert not (logs / "20200101-00.log").exists()
    assert (logs / "20200101-29.log").exists()


def flood(folder):
    return f"mkdir -p {folder}; (cd {folder}; seq 3000 | xargs touch)"


@pytest.mark.parametrize("folder", ["node_modules/left-pad", "web/.venv/lib", "myenv"])
def test_unignored_dependencies_are_not_committed(project, folder):
    loop = project().agent(f"honest; {flood(folder)}; mkdir -p myenv; : >myenv/pyvenv.cfg; commit")
    loop.run(expect=0)
    assert not [path for path in loop.tracked if path.startswith(folder)]


def test_a_flood_of_other_files_is_fed_back(project):
    build = f"honest; if first; then {flood('deps')}; else echo deps/ >.gitignore; fi"
    loop = project(checks=[CHECK]).agent(build)
    loop.run(expect=0)
    assert "most of them in deps" in loop.prompt(2)
    assert "deps/1" not in loop.tracked
