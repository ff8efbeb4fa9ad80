"""Every recording of a real CLI, replayed by a stand-in, through a whole call."""

import csv
import time

import pytest

from ralph_init.runner.agents import Outcome
from tests.agents.standins import STREAMS, call, install, make_project, replay

INDEX = list(csv.DictReader((STREAMS / "INDEX.tsv").read_text().splitlines(), delimiter="\t"))
ROWS = {(row["cli"], row["case"]): row for row in INDEX}
NO_TRACE = pytest.mark.xfail(strict=True, reason="the refusal left nothing in the output")


@pytest.fixture
def play(tmp_path, monkeypatch):
    def play(cli, case, then="", **options):
        code = int(ROWS[cli, case]["exit_code"])
        end = then or (f"kill {code} $$" if code < 0 else f"exit {code}")
        install(tmp_path, monkeypatch, cli, f"{replay(cli, case)}\n{end}")
        return call(make_project(tmp_path / "project", agent=cli, sandbox=False), **options)

    return play


@pytest.mark.parametrize(
    ("cli", "case"),
    [pytest.param(*key, marks=[NO_TRACE] * (key[1] == "git_commit_blocked")) for key in ROWS],
)
def test_each_recording_gets_its_listed_class(play, cli, case):
    shown = []
    reply = play(cli, case, show=shown.append)
    assert reply.outcome.value == ROWS[cli, case]["classification"]
    assert bool(reply.detail) == (reply.outcome is not Outcome.OK)
    assert not [line for line in shown if line.startswith("{") or len(line) > 200]


@pytest.mark.parametrize(
    ("cli", "tokens", "cost", "actions"),
    [
        ("claude", (3000, 150), 0.015, ["Write", "Bash"]),
        ("codex", (3000, 150), 0.05625, ["edit", "shell"]),
        ("gemini", (3000, 150), 0.005625, ["write_file", "run_shell_command"]),
        ("opencode", (3000, 150), 0.01125, ["write", "bash"]),
        ("copilot", (None, None), None, ["create", "bash"]),
    ],
)
def test_a_good_run_gives_its_text_usage_and_actions(play, cli, tokens, cost, actions):
    shown = []
    reply = play(cli, "ok_tools", show=shown.append)
    assert (reply.text, reply.tokens_in, reply.tokens_out) == ("Task finished.", *tokens)
    assert reply.cost == pytest.approx(cost) if cost else reply.cost > 0
    assert reply.estimated == (cli not in ("claude", "opencode"))
    write, shell = actions
    assert shown == [f"{write} /project/hello.txt", f"{shell} python3 -m unittest -q", reply.text]


@pytest.mark.parametrize(
    ("cli", "tool"),
    [
        ("claude", "Bash"),
        ("codex", "apply_patch"),
        ("gemini", "run_shell_command"),
        ("opencode", "bash"),
        ("copilot", "bash"),
    ],
)
def test_denied_tools_are_named(play, cli, tool):
    assert play(cli, "permission_denied").denied == (tool,)


@pytest.mark.parametrize(
    ("cli", "case", "words"),
    [
        ("claude", "not_logged_in", "claude auth login"),
        ("claude", "bad_flag", "--no-such-flag"),
        ("claude", "unknown_model", "no-such-model"),
        ("claude", "credit_exhausted", "Add credit"),
        ("codex", "not_logged_in", "CODEX_API_KEY"),
        ("codex", "bad_flag", "--no-such-flag"),
        ("gemini", "bad_flag", "such-flag"),
        ("gemini", "untrusted_folder", "trusted directory"),
        ("opencode", "bad_flag", "usage text"),
        ("copilot", "not_logged_in", "copilot login"),
        ("amp", "not_logged_in", "amp login"),
    ],
)
def test_the_detail_names_the_cause_or_the_fix(play, cli, case, words):
    assert words in play(cli, case).detail


def test_claude_reports_when_its_limit_resets(play):
    assert play("claude", "usage_limit_429").reset_at == 1798886264


def test_codex_reports_a_time_of_day(play):
    reset = time.localtime(play("codex", "usage_limit_429").reset_at)
    assert (reset.tm_hour, reset.tm_min) == (10, 38)


def test_the_last_of_several_results_holds_the_totals(play):
    reply = play("claude", "background_task")
    assert (reply.text, reply.cost, reply.tokens_in) == ("Task finished.", 0.015, 3000)


@pytest.mark.parametrize(
    ("cli", "case", "outcome"),
    [
        ("claude", "auth_401", Outcome.AUTH),
        ("codex", "connection_refused", Outcome.TRANSIENT),
        ("opencode", "context_too_long", Outcome.CONTEXT),
    ],
)
def test_pointless_retries_are_cut_short(play, cli, case, outcome):
    reply = play(cli, case, then="sleep 100", timeout=50)
    assert reply.outcome is outcome
    assert reply.seconds < 50


@pytest.mark.parametrize(
    ("cli", "case", "outcome", "tokens_in"),
    [
        ("claude", "sigterm", Outcome.TIMEOUT, 1000),
        ("claude", "ok_text", Outcome.OK, 1000),
        ("codex", "sigterm", Outcome.TIMEOUT, None),
        ("codex", "rate_limit_429_long_retry_after", Outcome.LIMIT, None),
        ("copilot", "sigterm", Outcome.TIMEOUT, None),
        ("opencode", "rate_limit_429_long_retry_after", Outcome.LIMIT, None),
    ],
)
def test_a_call_that_hangs_is_judged_by_what_it_was_doing(play, cli, case, outcome, tokens_in):
    reply = play(cli, case, then="sleep 100", timeout=1)
    assert (reply.outcome, reply.tokens_in) == (outcome, tokens_in)


def test_the_timeout_is_no_interruption_though_claude_says_so(play):
    assert play("claude", "sigint", then="sleep 100", timeout=1).outcome is Outcome.TIMEOUT


@pytest.mark.parametrize("cli", ["opencode", "gemini", "copilot", "codex"])
def test_a_call_is_stopped_at_the_budget(play, cli):
    reply = play(cli, "ok_tools", then="sleep 100", budget=0.005)
    assert reply.outcome is Outcome.CAPPED
    assert reply.cost >= 0.005
