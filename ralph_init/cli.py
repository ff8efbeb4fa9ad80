"""The entry point. A command's module is imported only when that command runs."""

import atexit
import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

from ralph_init.runner.errors import Refusal, explain
from ralph_init.runner.text import printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

COMMANDS = {
    "new": "Set up a Ralph loop in a new or existing project.",
    "update": "Upgrade the loop, or change your answers.",
    "lint": "Check specs, prompts and the plan.",
    "spec": "Add, split or draft specs, or give them topics.",
    "status": "Show progress, and what needs you.",
    "report": "Write a report of the runs.",
    "doctor": "Check that the loop can run here.",
    "archive": "List, search or restore earlier runs.",
    "memory": "Query and maintain what the loop has learned.",
    "demo": "Watch the loop run with a scripted agent, for free.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        command: click.Command = import_module(f"ralph_init.commands.{name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=COMMANDS[name]) for name in names), *options]

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly on this one.
        except (Refusal, OSError) as error:
            click.echo(f"error: {printable(explain(error))}", err=True)
            sys.exit(2)
        except (KeyboardInterrupt, click.Abort):
            click.echo("\nInterrupted.", err=True)
            sys.exit(130)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ralph-init")
def cli() -> None:
    """Set up a Ralph loop that checks the agent's work itself and never loses yours."""


def main() -> None:
    gc.set_threshold(100_000)  # Reading many records makes much that lives, and little garbage.
    atexit.register(gc.freeze)  # Nor is it worth collecting on the way out.
    cli(prog_name="ralph-init")
