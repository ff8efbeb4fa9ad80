"""Costs and account errors with the real CLIs."""

import pytest

from ralph_init.runner.agents import prices
from ralph_init.runner.project import Project
from ralph_init.runner.records import history
from tests.real.harness import MockModel, each
from tests.real.test_real_calls import DONE, project_for
from tests.real.test_real_loops import CHECK, PLAN, new_project, task_steps
from tests.support import git, write

REQUEST = prices.Tokens(fresh=1000, out=50)
SPEND_CAP = {"x-codex-rate-limit-reached-type": "workspace_member_usage_limit_reached"}


def loop_for(folder, cli, settings=""):
    root = new_project(folder, cli)
    toml = f'agent = "{cli}"\nchecks = ["{CHECK}"]\naudit = false\n{settings}'
    write(root, {"ralph.toml": toml, PLAN: "- [ ] add\n"})
    return root


def calls_in(root):
    return list(history.read(Project(root), "call"))


def test_codex_is_priced_by_the_model_that_it_chose(tmp_path):
    model = MockModel(tmp_path, "codex")
    reply = model.call(project_for("codex", tmp_path), [{"shell": "true"}, DONE])
    assert (reply["tokens_in"], reply["estimated"]) == (2000, True)
    assert reply["cost"] == pytest.approx(2 * prices.dollars("gpt-6.3-astra", REQUEST))
    assert reply["cost"] < 2 * prices.dollars("unknown", REQUEST)


@each()
def test_a_call_that_is_killed_is_not_free(tmp_path, cli):
    model = MockModel(tmp_path, cli)
    steps = [{"shell": "true", "repeat": 2}, DONE | {"delay": 100}]
    reply = model.call(project_for(cli, tmp_path), steps, "--timeout=20")
    assert reply["outcome"] == "timeout"
    assert reply["cost"] > 0
    assert cli not in ("claude", "codex") or (reply["tokens_in"], reply["estimated"]) == (
        2000,
        True,
    )


def test_max_cost_ends_a_codex_call_that_would_go_on_for_ever(tmp_path):
    model, root = MockModel(tmp_path, "codex"), loop_for(tmp_path, "codex")
    steps = [{"shell": "sleep 0.2", "repeat": -1}]
    done = model.run(root, steps, "./loop.sh", "--max-cost", "0.05")
    assert done.returncode == 3, done.stdout + done.stderr
    assert "Cost limit reached" in done.stdout
    assert " estimated" in done.stdout
    assert len(model.requests()) < 8


@pytest.mark.parametrize(
    ("error", "calls"),
    [
        ({"error": 429, "body": {"error": {"type": "usage_not_included"}}}, 1),
        (
            {
                "error": 429,
                "body": {"error": {"type": "usage_limit_reached"}},
                "headers": SPEND_CAP,
            },
            1,
        ),
        ({"error": 400, "message": "Your seat has lapsed"}, 3),
    ],
)
def test_an_error_about_the_account_is_not_blamed_on_the_task(tmp_path, error, calls):
    model, root = MockModel(tmp_path, "codex"), loop_for(tmp_path, "codex")
    done = model.run(root, [error | {"repeat": -1}], "./loop.sh")
    assert done.returncode == 5, done.stdout + done.stderr
    assert len(calls_in(root)) == calls
    assert "Blocked" not in git(root, "log", "-p", "--", PLAN)


def test_codex_takes_over_while_claude_is_at_its_limit(tmp_path):
    model = MockModel(tmp_path, "codex")
    root = loop_for(tmp_path, "claude", 'fallback_agent = "codex"\n')
    limit = {"error": 429, "message": "Try again in 2h", "headers": {"retry-after": "3600"}}
    done = model.run(root, [limit, *task_steps("add")], "./loop.sh")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [(call["agent"], call["outcome"]) for call in calls_in(root)] == [
        ("claude", "limit"),
        ("codex", "ok"),
    ]
    assert [request.count("RULES-41") for request in model.requests()] == [1] * 5
