from pathlib import Path

import click

from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.text import printable


@click.command("report")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Where to write it; - for standard output.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["html", "markdown"], case_sensitive=False),
    help="HTML, unless the output's name ends in .md.",
)
@click.option(
    "--last", type=click.IntRange(min=1), metavar="N", help="Only the last N runs that did work."
)
@click.option("--open", "launch", is_flag=True, help="Open the file when it is written.")
def command(output: Path | None, kind: str | None, last: int | None, launch: bool) -> None:
    """Write a report of the runs.

    The inbox comes first. Then come each spec with its proofs and commits, the failures, cost and
    time per task, and every iteration. The HTML is one file that works offline; it goes to
    .git/ralph/report.html, where it is never committed. Markdown suits a pull request, and goes
    to standard output.
    """
    from ralph_init.views import report
    from ralph_init.views.overview import Overview

    view = Overview(Project.find(), whole_history=True)
    view.require_files()
    if kind == "markdown" or (not kind and output and output.suffix.lower() == ".md"):
        from ralph_init.views.report_markdown import render

        output = output or Path("-")
    else:
        from ralph_init.views.report_html import render

        output = output or report.default_path(view.project)
    content = render(report.Report(view, last)).encode()
    if output == Path("-"):
        if launch:
            raise Refusal("--open needs a file. Name one with -o.")
        click.echo(content, nl=False)
        return
    report.save(view.project, output, content)
    click.echo(printable(f"Wrote {output}"))
    if launch:
        click.launch(str(output.resolve()))
