import os
import sys

import click

from ralph_init.doctor.exam import examine
from ralph_init.runner.project import Project
from ralph_init.runner.text import count, printable

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.option("--skip-checks", is_flag=True, help="Do not run the set-up or the checks.")
def command(skip_checks: bool) -> None:
    """Check that the loop can run here.

    Examines git and its signing, ralph.toml, Python, the task file, each agent and its sign-in,
    and the sandbox, then runs the set-up and the checks in a workspace, as the loop would. Each
    failure comes with its fix. No model is called, so it costs nothing. Exits 1 if anything fails.
    """
    failures = 0
    for level, subject, text in examine(Project.find(), run_checks=not skip_checks):
        failures += level == "FAIL"
        mark = click.style(f"{level:<4}", fg=_COLOURS[level])
        body = printable(text).replace("\n", "\n" + " " * 15)
        colour = False if os.environ.get("NO_COLOR") else None
        click.echo(f"{mark}  {subject:<7}  {body}", color=colour)
    if failures:
        click.echo(f"\n{count(failures, 'problem')} to fix. Then run `ralph-init doctor` again.")
        sys.exit(1)
    click.echo("\nNothing to fix. Start the loop with ./loop.sh")
