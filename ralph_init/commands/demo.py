import shlex
import sys
from pathlib import Path

import click

from ralph_init.runner.text import printable


@click.command("demo")
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--open", "launch", is_flag=True, help="Open the report at the end.")
def command(folder: Path | None, launch: bool) -> None:
    """Watch the loop run with a scripted agent, for free.

    Generates a small example in DIR, or in a temporary folder, and runs the real loop on it. A
    script stands in for the agent: it fails a check and writes a shallow test, and the loop has
    both repaired. No model is called, and only Python and git are needed.
    """
    from ralph_init.views.demo import run

    folder = run.choose_folder(folder)
    click.echo(
        "The agent in this demo is scripted: no model is called, and nothing is spent.\n"
        "The loop is real. Watch it catch a false claim, and then a shallow test.\n"
    )
    run.set_up(folder)
    if code := run.run_loop(folder):
        sys.exit(code)
    report = run.write_report(folder)
    click.echo(
        printable(
            f"\nThe report:        {report}\n"
            f"Look around:       cd {shlex.quote(str(folder))} && git log --stat\n"
            "With a real agent: ralph-init new"
        )
    )
    if launch:
        click.launch(str(report))
