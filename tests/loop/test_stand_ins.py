"""`fallback_*`, `retry_*`, failures before any work, and costs that the loop estimates."""

import pytest

from tests.agents.standins import emit
from tests.loop.harness import PLAN
from tests.loop.test_providers import limited_until, replay, result
from tests.support import ralph_init

WORK = f"honest; {result(0.1)}"


@pytest.fixture
def by_model(with_cli, tmp_path):
    """What the stand-in for Claude Code does for each model."""

    def make(scripts, **settings):
        cases = "".join(f"*'--model {model}') {script};; " for model, script in scripts.items())
        loop = with_cli(model="usual", **settings)
        return loop.agent(f"case $(tail -n1 {tmp_path}/arguments) in {cases} esac")

    return make


def models(loop):
    return [call["model"] for call in loop.events("call")]


def test_the_fallback_works_until_the_reset(by_model):
    limited = f"if first; then {limited_until('$(($(date +%s) + 4))')}; fi; {WORK}"
    slow_at_beta = f'[ "$NAME" = alpha ] || sleep 5; {WORK}'
    scripts = {"usual": limited, "spare": slow_at_beta}
    loop = by_model(scripts, fallback_model="spare", tasks=["alpha", "beta", "gamma"])
    assert "claude (spare) takes over" in loop.run(expect=0)
    assert models(loop) == ["usual", "spare", "spare", "usual"]
    assert loop.events("waiting") == []
    assert {event["attempt"] for event in loop.events("attempt_ended")} == {1}


@pytest.mark.parametrize("failure", ["overloaded_529", "credit_exhausted"])
def test_the_fallback_covers_an_outage_and_an_empty_account(by_model, failure):
    scripts = {"usual": replay(failure), "spare": f"sleep 2; {WORK}"}
    loop = by_model(scripts, fallback_model="spare", tasks=["alpha", "beta"])
    loop.run(expect=0)
    assert models(loop) == ["usual", "spare", "spare"]


@pytest.mark.parametrize(
    "spare", [limited_until("$(($(date +%s) + 9999))"), replay("not_logged_in")]
)
def test_when_the_fallback_fails_too_the_loop_waits_for_the_reset(by_model, spare):
    limited = f"if first; then {limited_until('$(($(date +%s) + 3))')}; fi; {WORK}"
    loop = by_model({"usual": limited, "spare": spare}, fallback_model="spare")
    loop.run(expect=0)
    assert models(loop) == ["usual", "spare", "usual"]


def test_the_fallback_does_not_hide_a_missing_login(by_model):
    loop = by_model({"usual": replay("not_logged_in"), "spare": WORK}, fallback_model="spare")
    assert "claude auth login" in loop.run(expect=5)
    assert models(loop) == ["usual"]


def test_a_stronger_model_gets_what_failed(by_model):
    cheap = f'[ "$NAME" = beta ] || break_app; {WORK}'
    scripts = {"usual": cheap, "strong": f"repair_app; {WORK}"}
    loop = by_model(scripts, retry_model="strong", tasks=["alpha", "beta"])
    loop.run(expect=0)
    assert models(loop) == ["usual", "strong", "usual"]


def test_a_missing_stand_in_is_found_at_the_start(project, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    loop = project(fallback_agent="amp")
    assert "amp is not installed" in loop.run(expect=5)
    assert loop.calls == []


def test_a_cli_that_keeps_failing_before_any_work_ends_the_run(by_model):
    error = {"type": "result", "is_error": True, "result": "Your seat has lapsed"}
    loop = by_model({"usual": f"{emit(error)}; exit 1"})
    assert "Your seat has lapsed" in loop.run(expect=5)
    assert (len(loop.calls), loop.subjects) == (3, [])
    loop.agent(WORK).run(expect=0)
    assert "Attempt 2" not in loop.prompt(4)


def test_calls_that_are_killed_count_against_the_limit(by_model):
    hang = replay("sigterm").replace("exit 1", "sleep 100")
    loop = by_model({"usual": hang}, agent_timeout="1s", max_cost=0.008)
    assert "$0.01 estimated" in loop.run(expect=3)
    assert [call["cost"] for call in loop.events("call")] == [0.005, 0.005]
    assert "Blocked" not in loop.committed(PLAN)
    assert "$0.01 estimated" in ralph_init(loop.root, "status").stdout


@pytest.mark.parametrize(("settings", "shown"), [({}, False), ({"review_agent": "claude"}, True)])
def test_the_banner_shows_a_cost_limit_only_if_it_can_apply(with_cli, settings, shown):
    loop = with_cli(**settings, agent="custom")
    assert ("$50" in loop.run(expect=0)) is shown
