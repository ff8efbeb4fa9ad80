"""Usage limits, outages and costs, with stand-ins that speak the agent CLIs' formats."""

import json
import time

import pytest

from tests.loop.harness import PLAN, wait_for
from tests.support import ROOT

STREAMS = ROOT / "tests" / "mock" / "streams" / "claude"


def result(cost=None, text="Done", **more):
    event = {"type": "result", "is_error": False, "result": text, "session_id": "T-1", **more}
    event |= {} if cost is None else {"total_cost_usd": cost}
    return f"echo '{json.dumps(event | {'usage': {'input_tokens': 90, 'output_tokens': 10}})}'"


def replay(name):
    return f"cat {STREAMS / name}.jsonl; exit 1"


def limited_until(moment):
    return f"sed s/1798886264/{moment}/g {STREAMS}/usage_limit_429.jsonl; exit 1"


@pytest.mark.parametrize("name", ["not_logged_in", "credit_exhausted", "unknown_model"])
def test_what_only_a_person_can_fix_ends_the_run_at_once(with_cli, name):
    loop = with_cli().agent(replay(name))
    loop.run("note", "Keep me", expect=0)
    loop.run(expect=5)
    assert (loop.modes, loop.subjects) == (["build"], [])
    assert "Keep me" in loop.run("--dry-run", expect=0)


@pytest.mark.parametrize(
    "failure", [limited_until("$(($(date +%s) + 2))"), replay("overloaded_529")]
)
def test_limits_and_outages_are_sat_out_and_use_no_iteration(with_cli, failure, tmp_path):
    loop = with_cli(notify=f"cat >>{tmp_path}/events")
    loop.agent(f"if first; then {failure}; fi; honest; {result()}").run(1, expect=0)
    [waiting] = loop.events("waiting")
    assert loop.events("call")[1]["time"] > waiting["until"]
    assert "Attempt 2" not in loop.prompt(2)
    assert '"event": "waiting"' in (tmp_path / "events").read_text()


def test_a_reset_past_the_time_limit_ends_the_run_at_once(with_cli):
    loop = with_cli().agent(limited_until(int(time.time()) + 7200))
    assert "usage limit" in loop.run("--max-time", "1h", expect=3)


def test_stop_ends_a_wait(with_cli):
    loop = with_cli().agent(limited_until(int(time.time()) + 7200))
    with loop.start() as running:
        wait_for(lambda: loop.calls)
        loop.run("stop", expect=0)
        assert "Stopped as asked" in running.communicate()[0]
    assert running.returncode == 3


def test_a_full_context_uses_an_attempt(with_cli):
    loop = with_cli().agent(f"if first; then {replay('context_too_long')}; fi; honest; {result()}")
    loop.run(expect=0)
    assert "Attempt 2 of 3" in loop.prompt(2)
    assert "Split the task" in loop.prompt(2)


def test_the_cost_limit_holds_across_calls_reviews_included(with_cli, tmp_path):
    loop = with_cli(tasks=["alpha", "beta", "gamma"], review="always")
    loop.agent(f"honest; {result(1)}", review=result(0.5, "VERDICT: approve"))
    output = loop.run("--max-cost", "3", expect=3)
    assert loop.committed(PLAN).count("[x]") == 2
    assert "400 tokens, $3.00" in output
    assert "--max-budget-usd 1.5000" in (tmp_path / "arguments").read_text().splitlines()[2]


def test_an_api_key_is_pointed_out_and_never_shown(with_cli, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    output = with_cli().agent(f"honest; {result()}").run(expect=0)
    assert "ANTHROPIC_API_KEY" in output
    assert "dummy-key" not in output


@pytest.mark.parametrize("entry", ["", "## 2026-01-01 10:00 - 1\\n- Did it\\n---\\n"])
@pytest.mark.parametrize("name", ["amp", "claude"])
def test_only_amps_entries_link_to_a_thread(with_cli, name, entry):
    loop = with_cli(name).agent(f"honest; printf '{entry}' >>progress.txt; {result()}")
    loop.run(expect=0)
    links = loop.committed("progress.txt").count("Thread: https://ampcode.com/threads/T-1\n")
    assert links == (name == "amp")
