import json
import os
import random
import subprocess
import sys
import time

import pexpect
import pytest
from rich.cells import cell_len

from ralph_init.runner.project import Project
from ralph_init.runner.records import history
from ralph_init.runner.system import lock
from tests.support import make_repo, ralph_init, write
from tests.views import histories
from tests.views.histories import Recorder, counts

HOSTILE = "[bold red]x[/] \x1b[2J\x1b]0;owned\x07 <b>y</b>"


def status(folder, *args, **env):
    done = ralph_init(folder, "status", *args, env=os.environ | env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in args else done.stdout


def in_terminal(folder, *args, size=(40, 100), **env):
    env = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")} | env
    command = ["-m", "ralph_init", "status", *args]
    options = {"dimensions": size, "encoding": "utf-8", "timeout": 60}
    return pexpect.spawn(
        sys.executable, command, cwd=folder, env={"TERM": "xterm"} | env, **options
    )


@pytest.fixture
def running(tmp_path):
    run = histories.night(tmp_path)
    run.now = time.time() - 60
    run.begin("Convert currencies", attempt=2)
    descriptor = lock.acquire(run.project)
    yield run
    os.close(descriptor)


def test_a_plain_folder_without_git(tmp_path):
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": histories.PLAN})
    write(tmp_path, {"progress.txt": "## 2024-03-15 14:30 - 1\n- Did it\n---\n"})
    found = status(tmp_path, "--json")
    assert found["tasks"] == {"total": 5, "done": 3, "open": 1, "blocked": 1, "skipped": 0}
    assert found["next"]["title"].startswith("Convert currencies")
    assert (found["progress_entries"], found["running"], found["last_run"]) == (1, False, None)
    assert "loop.sh" not in status(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["IMPLEMENTATION_PLAN.md", "progress.txt"]


def test_stories(tmp_path):
    stories = [
        {"id": "US-1", "title": "Later", "priority": 2, "passes": False},
        {"id": "US-2", "title": "Sooner", "priority": 1, "passes": False},
        {"id": "US-3", "title": "Stuck", "priority": 0, "passes": False, "blocked": "no key"},
    ]
    write(tmp_path, {"prd.json": json.dumps({"userStories": stories})})
    assert status(tmp_path, "--json")["next"] == {"id": "US-2", "title": "Sooner"}
    assert "unblock it in prd.json" in status(tmp_path)
    write(tmp_path, {"loop.sh": ""})
    assert "./loop.sh answer t-" in status(tmp_path)


@pytest.mark.parametrize(
    ("plan", "state"),
    [
        ("", "unplanned"),
        ("# Plan\n\nStatus: COMPLETE\n\n### Task 1: parse\n", "unreadable_plan"),
        ("- [x] One\n", "finished"),
        ("- [x] One\n- [ ] Two\n", "ready"),
        ("- [x] One\n- [ ] Two\n  Blocked: why\n", "blocked"),
    ],
)
def test_only_a_finished_plan_reads_as_finished(tmp_path, plan, state):
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": plan})
    assert status(tmp_path, "--json")["state"] == state
    assert ("All tasks done" in status(tmp_path)) == (state == "finished")


def test_the_morning_after(tmp_path):
    histories.night(tmp_path).end()
    write(tmp_path, {"specs/totals.md": "# Other\n", "specs/new.md": "# New\n"})
    (tmp_path / "specs/import.md").unlink()
    text = status(tmp_path / "specs")
    for expected in ("3 of 5 tasks done", "$8.00", "needs an SMTP password", "./loop.sh answer"):
        assert expected in text
    found = status(tmp_path, "--json")
    assert found["changed_specs"] == {
        "specs/import.md": "removed",
        "specs/new.md": "added",
        "specs/totals.md": "edited",
    }
    assert [need["kind"] for need in found["needs"]] == ["blocked", "changed_specs"]
    assert found["specs"][-1] == {"path": "specs/totals.md", **counts(2, 1)}


def test_an_unreported_cost_is_never_zero(tmp_path):
    run = Recorder(histories.project(tmp_path), counts(5, 0))
    run.attempt("One", "done", cost=None)
    assert status(tmp_path, "--json")["cost"]["usd"] is None
    assert "unknown" in status(tmp_path) and "$" not in status(tmp_path)
    run.attempt("Two", "done", cost=2)
    assert "≥ $2.00 (1 of 2 calls reported no cost)" in status(tmp_path)


def test_a_running_loop(running, tmp_path):
    found = status(tmp_path, "--json")
    assert found["state"] == "running"
    assert (found["current"]["title"], found["current"]["attempt"]) == ("Convert currencies", 2)
    # Five attempts took 1,490 s and finished three tasks; the last task is a minute old.
    assert found["seconds_left"] == pytest.approx(1490 / 3 - 60, abs=30)
    running.add("waiting", until=time.time() + 3600, reason="usage limit")
    assert "usage limit" in status(tmp_path)
    assert status(tmp_path, "--json")["seconds_left"] > 3600


def test_a_loop_in_another_folder_of_the_repository_is_not_ours(tmp_path):
    make_repo(tmp_path, {"a/IMPLEMENTATION_PLAN.md": "- [ ] A\n", "b/prd.json": "[]"})
    Recorder(tmp_path / "a", counts(1, 0))
    descriptor = lock.acquire(Project(tmp_path / "b"))
    assert status(tmp_path / "a", "--json")["state"] == "crashed"
    os.close(descriptor)


def test_a_crash_with_a_torn_line(tmp_path):
    run = Recorder(histories.project(tmp_path, "- [x] Only\n"), counts(1, 0))
    run.begin("Only")
    with run.history.path.open("ab") as file:
        file.write(b'\0\xff\n[]\n{"v": 1, "time": 1, "run": "x", "event": "planned", "spe')
    assert status(tmp_path, "--json")["state"] == "crashed"


def test_a_long_history_counts_from_its_start(tmp_path):
    histories.night(tmp_path).end()
    for ago in range(900, 0, -100):
        run = Recorder(tmp_path, counts(5, 3), ago=ago)
        run.attempt("Big", "rejected", checks=[histories.check(False, "x" * 300_000)], seconds=1)
        run.end()
    write(tmp_path, {"specs/totals.md": "# Other\n"})
    found = status(tmp_path, "--json")
    assert (found["cost"]["usd"], found["cost"]["runs"]) == (17, 10)
    assert found["changed_specs"] == {"specs/totals.md": "edited"}
    assert "$1.00 in that run, $17.00 in all 10 runs" in status(tmp_path)
    assert found["needs"][0]["command"].startswith("./loop.sh answer")
    assert found["last_run"]["iterations"] == 1
    report = ralph_init(tmp_path, "report", "-o", "-").stdout
    assert "Parse the invoice header" in report.partition("Iterations")[2]


def test_pending_work_without_a_checkbox_is_located(tmp_path):
    histories.project(tmp_path, "- [x] One\n\n## Phase 2 (pending)\n")
    assert status(tmp_path, "--json")["state"] == "unlisted_work"
    text = status(tmp_path)
    assert ": Work is left\n" in text
    assert "IMPLEMENTATION_PLAN.md:3 tells of pending work" in text


def test_specs_that_share_a_task_are_not_independent(tmp_path):
    plan = """\
- [ ] Both (specs/import.md, specs/totals.md)
- [ ] Sum (specs/totals.md)
- [ ] Remind (specs/reminders.md)
- [ ] Lost (specs/missing.md)
"""
    found = status(histories.project(tmp_path, plan), "--json")
    assert found["independent_specs"] == ["specs/import.md", "specs/reminders.md"]


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        ({}, [], "ralph-init new"),
        ({"prd.json": '{"userStories": ['}, ["--json"], "prd.json"),
        ({"prd.json": "[]"}, ["--json", "--watch"], "either"),
        (
            {
                "specs/a.md": "",
                ".git/ralph/history.jsonl": '{"v":9,"time":1,"run":"r","event":"e"}',
            },
            [],
            "newer",
        ),
    ],
)
def test_refusals(tmp_path, files, args, cause):
    make_repo(tmp_path, {})
    write(tmp_path, files)
    done = ralph_init(tmp_path, "status", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize("columns", [20, 40, 60])
def test_narrow_terminals(running, tmp_path, columns):
    lines = status(tmp_path, COLUMNS=str(columns)).splitlines()
    assert not [line for line in lines if len(line) > columns and "./loop.sh" not in line]


def test_wide_characters_are_wrapped_by_their_width(tmp_path):
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": f"- [ ] x{'請求書' * 30}\n"})
    text = status(tmp_path, COLUMNS="50")
    assert max(map(cell_len, text.splitlines())) <= 50 and text.count("書") == 30


def test_colour_only_where_it_is_wanted(tmp_path):
    histories.project(tmp_path, f"- [ ] {HOSTILE}\n- [ ] Two\n  Blocked: {HOSTILE}\n")
    coloured = in_terminal(tmp_path).read()
    assert "\x1b[1m" in coloured and "\x1b[2J" not in coloured and "\x07" not in coloured
    assert "[bold red]x[/]" in coloured
    assert "\x1b" not in in_terminal(tmp_path, NO_COLOR="1").read()
    assert "\x1b" not in in_terminal(tmp_path, TERM="dumb").read()
    assert "\x1b" not in status(tmp_path)
    assert "Needs you" in status(tmp_path, PYTHONIOENCODING="ascii")


def test_status_loads_no_heavy_library(tmp_path):
    histories.night(tmp_path)
    done = ralph_init(tmp_path, "status", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"rich", "jinja2", "copier", "yaml"}


def test_watch_follows_the_loop(running, tmp_path):
    write(running.project.state_dir, {history.actions_file(1): f"Read rates.py\n{HOSTILE}\n"})
    screen = in_terminal(tmp_path, "--watch")
    for expected in ("60%", "Convert currencies", "at the recent pace", "[bold red]x[/] <b>y</b>"):
        screen.expect_exact(expected)
        assert "owned" not in screen.before
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": b"\xff"})
    screen.expect_exact("Out of date")
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": "- [x] One\n"})
    running.end("done", 0, "Done")
    screen.expect_exact("All tasks done")
    screen.sendintr()
    screen.expect_exact("\x1b[?1049l")  # The terminal gets its screen back.
    screen.expect(pexpect.EOF)
    assert screen.wait() == 0


def test_watch_into_a_pipe_ends_with_the_run(running, tmp_path):
    command = [sys.executable, "-m", "ralph_init", "status", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watch:
        assert "Running" in watch.stdout.readline()
        running.end()
        rest = watch.stdout.read()
    assert watch.returncode == 0 and "Not running" in rest and "\x1b" not in rest


def test_a_loop_that_is_still_running_its_first_checks(tmp_path):
    descriptor = lock.acquire(Project(histories.project(tmp_path)))
    assert status(tmp_path, "--json")["running"] and "starting" in status(tmp_path)
    os.close(descriptor)


def test_waits_do_not_count_as_a_tasks_time(running, tmp_path):
    running.add("waiting", until=0, reason="a usage limit")
    running.now += 18_000
    number = running.number
    running.add(
        "attempt_ended", iteration=number, result="done", seconds=18_090, tasks=counts(5, 4, 1)
    )
    report = ralph_init(tmp_path, "report", "--format", "markdown").stdout
    assert "| Convert currencies | Done | 1 | 1m 30s |" in report


@pytest.mark.parametrize("seed", range(3))
def test_a_digest_of_the_history_says_what_the_history_does(tmp_path, seed):
    dice, digest = random.Random(seed), tmp_path / ".git/ralph/history-digest.json"
    run = histories.night(tmp_path)
    for step in range(3):
        for _ in range(130):
            if dice.random() < 0.02 * seed:
                run.end()
                run = Recorder(tmp_path, counts(5, 3), ago=dice.randrange(10**6))
            cost = dice.choice([None, 0.25, 2])
            run.attempt(f"Part {step}", "rejected", cost=cost, reason="x" * 5000)
        run.begin("Left in flight")
        status(tmp_path)
        run.add("notice", text=f"After {step}")
        with_digest = status(tmp_path, "--json")
        saved = digest.rename(digest.with_suffix(".saved"))
        assert with_digest == status(tmp_path, "--json")
        saved.replace(digest)
    (tmp_path / ".git/ralph/history.jsonl").unlink()
    histories.Recorder(tmp_path, counts(5, 3)).attempt("Anew", "done", cost=3)
    assert status(tmp_path, "--json")["cost"]["usd"] == 3
