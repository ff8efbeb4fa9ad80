import json

import click

from ralph_init.runner.project import Project
from ralph_init.views import status, terminal
from ralph_init.views.overview import Overview


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for scripts.")
@click.option("--watch", is_flag=True, help="Keep a live view open, with the agent's actions.")
def command(as_json: bool, watch: bool) -> None:
    """Show progress, and what needs you.

    Says whether the loop is running and on what, how far each spec is, which tasks are blocked
    and why, what the runs have cost, and which specs have changed since they were planned. It
    works in any folder with an IMPLEMENTATION_PLAN.md or a prd.json, and changes nothing.
    """
    if as_json and watch:
        raise click.UsageError("Choose either --json or --watch.")
    view = Overview(Project.find())
    view.require_files()
    if as_json:
        click.echo(json.dumps(status.as_json(view), indent=2))
    elif watch:
        from ralph_init.views.watch import watch as keep_watching

        keep_watching(view)
    else:
        terminal.show(status.as_text(view, terminal.width()))
