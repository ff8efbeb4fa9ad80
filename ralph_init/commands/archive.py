"""`ralph-init archive`"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from ralph_init.archives import catalog, show
from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.text import count, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _say(*lines: str) -> None:
    click.echo(printable("\n".join(lines)))


def _complete_name(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    try:
        return [run.name for run in catalog.archives(Project.find()) if run.name.startswith(start)]
    except Refusal:
        return []


def _table(runs: Iterable[catalog.Archive]) -> None:
    _say(*show.table([show.summary(run) for run in runs]))


@click.group("archive", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, search or restore earlier runs. With no command, list them.

    An archive is a folder in archive/, beside the task file, with one run's task file and
    progress.txt. The loop makes one whenever prd.json names a new branch.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_archives, as_json=as_json)
    elif as_json:
        raise click.UsageError(f"put --json after `{context.invoked_subcommand}`.")


@command.command("list")
@json_option
def list_archives(as_json: bool) -> None:
    """List the archives, the oldest first."""
    runs = catalog.archives(Project.find())
    if as_json:
        click.echo(json.dumps({"archives": [show.summary(run) for run in runs]}))
    elif runs:
        _table(runs)
    else:
        _say("No archives yet. `ralph-init archive now` archives the current run.")


@command.command()
@click.option("--name", metavar="TEXT", help="The name after the date. Default: the branch.")
@click.option("--clear", is_flag=True, help="Empty the task file too, so that the loop plans anew.")
def now(name: str | None, clear: bool) -> None:
    """Archive the current run.

    The task file and progress.txt are copied. Then progress.txt starts again, with only its
    Codebase Patterns.
    """
    from ralph_init.archives.runs import archive_now

    project = Project.find()
    folder = archive_now(project, name, clear=clear)
    state = "is empty, so `./loop.sh` plans first" if clear else "is unchanged"
    _say(
        f"Archived the run in {project.relative(folder)}/.",
        "progress.txt starts again, with its Codebase Patterns.",
        f"{project.config.task_file} {state}.",
    )


@command.command("show")
@click.argument("name", shell_complete=_complete_name)
def show_archive(name: str) -> None:
    """Show an archive's tasks and log.

    NAME is the folder's name, or any part of it that fits only one archive.
    """
    _say(*show.details(catalog.find(Project.find(), name)))


@command.command()
@click.argument("text", nargs=-1, required=True)
@json_option
def search(text: tuple[str, ...], as_json: bool) -> None:
    """Find text in every log and task file.

    The current run is searched too. Letter case is ignored, and TEXT is not a pattern.
    """
    wanted = " ".join(text)
    found = list(catalog.search(Project.find(), wanted))
    if as_json:
        click.echo(json.dumps({"matches": [hit._asdict() for hit in found]}))
    else:
        _say(*show.hits(found, wanted) if found else ["No matches."])


@command.command()
@click.argument("name", shell_complete=_complete_name)
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)  # It asks nothing.
def restore(name: str) -> None:
    """Make an archived run the current one.

    The current run is archived first. Then the archived run's branch is checked out and its files
    come back, so that ./loop.sh goes on with its first open task.
    """
    from ralph_init.archives import runs

    project = Project.find()
    run = catalog.find(project, name)
    saved, branch = runs.restore(project, run)
    if saved:
        _say(f"Archived the current run in {project.relative(saved)}/.")
    _say(f"Restored {run.name}" + (f" and checked out {branch}." if branch else "."))
    if ready := run.task_list.ready():
        _say(f"`./loop.sh` goes on with: {ready[0].title}")
    else:
        _say("It has no task that is ready to build.")


@command.command()
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0),
    default=90,
    metavar="DAYS",
    help="The age, by the date in the folder's name. Default: 90.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
def prune(days: int, yes: bool) -> None:
    """Delete old archives, after showing them."""
    from ralph_init.archives import upkeep

    project = Project.find()
    old = upkeep.older_than(project, days)
    if not old:
        _say(f"No archive is older than {count(days, 'day')}.")
        return
    _table(old)
    if not (yes or sys.stdin.isatty()):
        raise Refusal("nothing was deleted. Pass --yes to confirm without a terminal.")
    if yes or click.confirm(f"Delete {count(len(old), 'archive')}?", err=True):
        upkeep.remove(project, old)
        _say(f"Deleted {count(len(old), 'archive')}.")
    else:
        _say("Nothing was deleted.")


@command.command()
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=_complete_name)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write it. Default: ralph-archives-<date>.tar.gz.",
)
def export(names: tuple[str, ...], output: Path | None) -> None:
    """Write all archives, or those named, to a tarball."""
    from ralph_init.archives import upkeep

    project = Project.find()
    runs = [catalog.find(project, name) for name in names] or catalog.archives(project)
    _say(f"Wrote {count(len(runs), 'archive')} to {upkeep.export(runs, output)}.")
