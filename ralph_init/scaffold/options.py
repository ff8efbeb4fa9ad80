"""The flags that answer questions, shared by `new` and `update`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ralph_init.runner.config import AGENT_NAMES
from ralph_init.runner.errors import Refusal

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--defaults", is_flag=True, help="Ask nothing: use the flags and the defaults."),
    click.option("--yes", "-y", is_flag=True, help="Write without asking for confirmation."),
    click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing."),
    click.option("--name", "project_name", metavar="NAME", help="The project's name."),
    click.option("--stack", metavar="NAME", help="python, node, go, rust or other."),
    click.option(
        "--check",
        "checks",
        multiple=True,
        metavar="COMMAND",
        help='A command that must pass before work is kept. Repeat it for each; "" for none.',
    ),
    click.option("--agent", metavar="NAME", help=", ".join(AGENT_NAMES[:-1]) + "."),
    click.option(
        "--agent-command",
        metavar="COMMAND",
        help="Your own agent: a shell command that gets the prompt on standard input.",
    ),
    click.option("--tasks", metavar="plan|prd", help="A Markdown plan, or stories in prd.json."),
    click.option("--task-file", metavar="PATH", help="Where the plan or prd.json is."),
    click.option(
        "--minimal/--no-minimal",
        default=None,
        help="Leave out specs and planning: you write the plan yourself.",
    ),
    click.option(
        "--jobs", type=int, metavar="N", help="How many agents may work at once (1 at first)."
    ),
    click.option("--sandbox/--no-sandbox", default=None, help="Confine the agent (on at first)."),
    click.option(
        "--commit-archives/--ignore-archives",
        default=None,
        help="Whether git keeps the archives of earlier runs (it does at first).",
    ),
    click.option(
        "--github-workflow/--no-github-workflow",
        default=None,
        help="Add a GitHub Actions workflow that runs the loop (none at first).",
    ),
)


def answer_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def given_answers(flags: dict[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if value not in (None, ())
    }
    for name in given.keys() & {"stack", "agent", "tasks"}:
        given[name] = given[name].lower()
    if "checks" in given:
        given["checks"] = [check for check in given["checks"] if check.strip()]
    if "agent_command" in given and given.setdefault("agent", "custom") != "custom":
        raise Refusal("--agent and --agent-command each choose the agent. Pass one of them.")
    return given
