import json
import random
import re
import signal
import tracemalloc
from datetime import datetime

import pytest

from ralph_init.runner import agents
from ralph_init.runner.agents import Outcome
from ralph_init.runner.agents.base import Request
from ralph_init.runner.agents.outcomes import diagnose, reset_time
from ralph_init.runner.config import AGENT_NAMES, Role
from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.system import signals
from ralph_init.runner.system.process import Finished
from tests.agents.standins import STREAMS, call, emit, install, make_project, replay
from tests.support import require_sandbox, write

BUILT_IN = AGENT_NAMES[:-1]


def custom(folder, command, **settings):
    return make_project(folder, agent="custom", agent_command=command, **settings)


def test_every_configurable_agent_has_an_adapter():
    assert tuple(agents.AGENTS) == AGENT_NAMES


def test_a_custom_agent_gets_the_prompt_as_typed(tmp_path):
    prompt = "/fix @ralph.toml $(id) é\n" * 1000
    project = custom(tmp_path, "cat; echo $RALPH_MODE $RALPH_MODEL", model="m", agent_args=["$x"])
    reply = call(project, prompt=prompt, env={"RALPH_MODE": "build"})
    assert (reply.outcome, reply.text) == (Outcome.OK, prompt + "build m $x\n")
    assert (reply.cost, reply.tokens_in) == (None, None)


@pytest.mark.parametrize(
    ("command", "outcome", "words"),
    [
        ("echo '429 rate limit, not logged in' >&2; exit 1", Outcome.CRASHED, "exit code 1: 429"),
        ("kill $$", Outcome.CRASHED, "exit code -15"),
        ("no-such-program", Outcome.USAGE_ERROR, "agent_command"),
        ("./ralph.toml", Outcome.USAGE_ERROR, "agent_command"),
        ("sleep 100", Outcome.TIMEOUT, "stopped after"),
    ],
)
def test_a_custom_agent_is_judged_by_its_exit(tmp_path, command, outcome, words):
    reply = call(custom(tmp_path, command), timeout=2)
    assert reply.outcome is outcome
    assert words in reply.detail


@pytest.mark.parametrize("cli", BUILT_IN[:-1])
def test_an_agent_that_builds_a_rate_limiter_is_not_rate_limited(tmp_path, monkeypatch, cli):
    require_sandbox()
    words = "API Error: 429 rate limit exceeded. Credit balance is too low. Not logged in."
    worded = f"{replay(cli, 'ok_tools')}".split(";")[0] + f" | sed 's/Task finished./{words}/'"
    install(tmp_path, monkeypatch, cli, worded)
    project = make_project(tmp_path / "project", agent=cli)
    reply = call(project)
    assert (reply.outcome, reply.text) == (Outcome.OK, words)
    install(tmp_path, monkeypatch, cli, f"{worded} | sed '$d'; exit 7")
    assert call(project).outcome is Outcome.CRASHED


@pytest.mark.parametrize("cli", BUILT_IN)
@pytest.mark.parametrize("mode", ["build", "review"])
def test_model_and_arguments_pass_through_and_nothing_is_bypassed(tmp_path, monkeypatch, cli, mode):
    require_sandbox()
    install(tmp_path, monkeypatch, cli, "printf '%s\\n' \"$@\"")
    project = make_project(tmp_path / "project", agent=cli, model="big one", agent_args=["-x", "y"])
    argv = call(project, mode).text
    assert argv.splitlines()[-3:] == ["big one", "-x", "y"]
    assert not re.search("--danger|danger-full|bypass|yolo|--allow-all|--auto\n", argv)


def test_the_budget_is_passed_down(tmp_path, monkeypatch):
    require_sandbox()
    install(tmp_path, monkeypatch, "claude", 'echo "$@"')
    assert "--max-budget-usd 1.2500" in call(make_project(tmp_path / "p"), budget=1.25).text


@pytest.mark.parametrize(
    "choice", [["--sandbox", "danger-full-access"], ["--dangerously-bypass-approvals-and-sandbox"]]
)
def test_a_bypass_for_codex_reaches_the_builder_only(tmp_path, monkeypatch, choice):
    require_sandbox()
    install(tmp_path, monkeypatch, "codex", 'echo "$@"; touch ~/outside 2>/dev/null || echo held')
    project = make_project(tmp_path / "p", agent="codex", agent_args=choice)
    assert call(project).text.endswith(" ".join(choice) + "\nheld\n")
    review = call(project, "review").text
    assert "--sandbox read-only" in review
    assert "danger" not in review


def test_amp_is_read_as_its_documentation_describes(tmp_path, monkeypatch):
    require_sandbox()
    usage = {"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 2}
    message = {"content": [{"type": "text", "text": "Hi"}], "usage": usage}
    said = {"type": "assistant", "message": message, "session_id": "T-1"}
    good = {"type": "result", "subtype": "success", "is_error": False, "result": "Done"}
    bad = {**good, "subtype": "error_during_execution", "is_error": True, "error": "Out of credits"}
    install(tmp_path, monkeypatch, "amp", emit(said, said, good))
    project = make_project(tmp_path / "project", agent="amp")
    reply = call(project)
    assert reply[:6] == (Outcome.OK, "Done", "", (), 30, 4)
    assert (reply.thread, reply.estimated) == ("T-1", True)
    install(tmp_path, monkeypatch, "amp", emit(bad))
    assert call(project).outcome is Outcome.CREDIT


def test_an_interrupted_call_tells_what_it_used(tmp_path, monkeypatch):
    require_sandbox()
    install(tmp_path, monkeypatch, "claude", replay("claude", "sigterm") + "; sleep 100")
    monkeypatch.setattr(signals, "_received", received := [])
    with pytest.raises(signals.Interrupted) as caught:
        call(make_project(tmp_path / "p"), show=lambda _: received.append(signal.SIGINT))
    assert (caught.value.number, caught.value.reply.tokens_in) == (signal.SIGINT, 1000)


@pytest.mark.parametrize("agent", ["claude", "gemini", "custom"])
def test_memory_is_flat_whatever_is_printed(tmp_path, monkeypatch, agent):
    require_sandbox()
    piece = json.dumps({"type": "message", "role": "assistant", "content": "x" * 3000})
    flood = f"head -c 40000000 /dev/zero; echo; yes '{piece}' | head -n 10000"
    install(tmp_path, monkeypatch, agent, flood)
    project = make_project(tmp_path / "project", agent=agent, agent_command=flood)
    tracemalloc.start()
    reply = call(project)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reply.outcome is Outcome.OK
    assert peak < 10_000_000


def _mutate(value, rng):
    if rng.random() < 0.06:
        return rng.choice([None, 7, -1, 1e999, True, "x", [], [None], {}, {"type": None}])
    if isinstance(value, dict):
        return {key: _mutate(item, rng) for key, item in value.items() if rng.random() > 0.03}
    return [_mutate(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("cli", BUILT_IN[:-1])
def test_events_of_any_shape_give_a_well_formed_reply(tmp_path, cli):
    rng = random.Random(cli)
    for recording in sorted(STREAMS.glob(f"{cli}/*.jsonl")) * 15:
        agent = agents.AGENTS[cli](Request(Project(tmp_path), Role(cli, "", ())))
        for line in recording.read_text().splitlines():
            line = json.dumps(_mutate(json.loads(line), rng))
            agent.feed(line[: rng.randrange(len(line))] if rng.random() < 0.03 else line)
        agent.feed('{"type":' + "[" * 100_000)
        reply = agent.reply(Finished(rng.choice([0, 1, 145, -9]), "itself", "", "", 1))
        json.dumps(reply[1:], allow_nan=False)
        assert isinstance(reply.text, str)
        assert isinstance(reply.thread, str | None)
        assert min(reply.cost or 0, reply.tokens_in or 0, reply.tokens_out or 0) >= 0


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("try again at 10:37 AM.", "2027-01-02 10:38:00"),
        ("Try again at 1:05 AM.", "2027-01-03 01:06:00"),
        ("try again at 8:58 AM.", "2027-01-02 08:59:00"),
        ("try again at Jan 3rd, 2027 12:05 PM.", "2027-01-03 12:06:00"),
        ("try again in 2 days 3 hours 4 minutes.", "2027-01-04 12:04:00"),
        ("Your quota will reset after 1h2m3s.", "2027-01-02 10:02:03"),
        ("Please retry in 2000ms", "2027-01-02 09:00:02"),
        ("try again at 77:00 AM", None),
        ("try again later", None),
    ],
)
def test_reset_times(message, expected):
    moment = reset_time(message, datetime(2027, 1, 2, 9).timestamp())
    assert (moment and str(datetime.fromtimestamp(moment))) == expected


@pytest.mark.parametrize(
    ("message", "status", "outcome"),
    [
        ("insufficient_quota", 429, Outcome.CREDIT),
        ("Quota exceeded for metric: requests per minute", 429, Outcome.LIMIT),
        ("Your refresh token was already used. Please log out and sign in again.", 0, Outcome.AUTH),
        ("unexpected status 502 Bad Gateway", None, Outcome.TRANSIENT),
        ("The 'x' model is not supported when using a ChatGPT account", 400, Outcome.USAGE_ERROR),
        ("The model is not available right now", 503, Outcome.TRANSIENT),
        ("something new", 400, Outcome.CRASHED),
    ],
)
def test_errors_that_were_not_recorded(message, status, outcome):
    assert diagnose(message, status).outcome is outcome


def test_a_flag_is_not_taken_for_an_outage(tmp_path, monkeypatch):
    install(
        tmp_path, monkeypatch, "claude", "echo \"error: unknown option '--network'\" >&2; exit 1"
    )
    assert call(make_project(tmp_path / "project")).outcome is Outcome.USAGE_ERROR


def test_preflight(tmp_path, monkeypatch):
    project, role = make_project(tmp_path / "project"), Role("claude", "", ())
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(agents.AgentUnavailable, match="npm install -g @anthropic-ai/claude-code"):
        agents.preflight(project, role)
    with pytest.raises(Refusal, match="agent_command"):
        agents.preflight(project, Role("custom", "", ()))
    install(tmp_path, monkeypatch, "claude", "")
    assert agents.preflight(project, role) == []
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-value")
    [notice] = agents.preflight(project, role)
    assert "ANTHROPIC_API_KEY" in notice
    assert "secret-value" not in notice


@pytest.mark.parametrize(
    ("agent", "files", "loads"),
    [
        ("claude", {}, True),
        ("claude", {"CLAUDE.md": "\ufeff@AGENTS.md\r\n"}, True),
        ("claude", {"CLAUDE.md": "# Notes\nSee @./AGENTS.md first"}, True),
        ("claude", {".claude/CLAUDE.md": "@../AGENTS.md"}, True),
        ("claude", {"CLAUDE.md": "Write `@AGENTS.md` or\n```\n@AGENTS.md\n```"}, False),
        ("claude", {"../CLAUDE.md": "@AGENTS.md"}, False),
        ("gemini", {}, False),
        ("gemini", {"GEMINI.md": "@AGENTS.md"}, True),
        ("gemini", {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, True),
        ("codex", {"AGENTS.override.md": "Other"}, False),
        ("copilot", {"CLAUDE.md": "@AGENTS.md"}, False),
        ("custom", {}, False),
    ],
)
def test_who_loads_agents_md(tmp_path, agent, files, loads):
    write(tmp_path / "project", {"AGENTS.md": "Rules", **files})
    assert agents.loads_agents_md(Project(tmp_path / "project"), Role(agent, "", ())) is loads
