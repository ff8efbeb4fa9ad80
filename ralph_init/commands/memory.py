"""`ralph-init memory`"""

import gc
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from ralph_init.memory import access, browse, cleanup, show, transfer
from ralph_init.runner.errors import Refusal
from ralph_init.runner.memory.table import Record, to_json
from ralph_init.runner.project import Project
from ralph_init.runner.text import printable


def _choose_json(context: click.Context, _: click.Parameter, given: bool) -> None:
    if given:
        context.meta["json"] = True


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_choose_json, help="Print JSON."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")


def limit_option(
    default: int | None, text: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--limit", type=click.IntRange(0), default=default, metavar="N", help=text)


list_limit = limit_option(None, "List at most N; 0 for all. Default: 100, or all with --json.")


def _wants_json() -> bool:
    return "json" in click.get_current_context().meta


def _print(result: Record, lines: Iterable[str]) -> None:
    click.echo(json.dumps(result) if _wants_json() else "\n".join(lines))


def _list_length(limit: int | None) -> int:
    return limit if limit is not None else 0 if _wants_json() else 100


@click.group("memory", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context) -> None:
    """Query and maintain what the loop has learned. With no command, show the stats."""
    gc.disable()  # Records hold no cycles, and looking for some is slow in a large memory.
    if context.invoked_subcommand is None:
        context.invoke(stats)


@command.command()
@json_option
def stats() -> None:
    """Show counts by type, recent insights and top tags."""
    result = browse.stats(access.read(Project.find()))
    _print(result, show.stats(result))


@command.command()
@click.argument("text", nargs=-1, required=True)
@limit_option(10, "Show at most N of each kind; 0 for all. Default: 10.")
@json_option
def query(text: tuple[str, ...], limit: int) -> None:
    """Search insights, entities and relationships.

    The best matches come first. Other forms of a word match, as do the start of a word and the
    parts of camelCase and snake_case names.
    """
    result = browse.query(access.read(Project.find()), " ".join(text), limit)
    _print(result, show.query(result))


@command.command()
@click.option("--tag", metavar="TAG", help="Only insights with this tag.")
@list_limit
@json_option
def insights(tag: str | None, limit: int | None) -> None:
    """List insights by frequency, and count them by tag."""
    result = browse.insights(access.read(Project.find()), tag, _list_length(limit))
    _print(result, show.insights(result))


@command.command()
@click.option(
    "--type", "kind", metavar="TYPE", help="file, function, class, pattern, config or test."
)
@list_limit
@json_option
def entities(kind: str | None, limit: int | None) -> None:
    """List files, functions, classes, patterns, configs and tests."""
    result = browse.entities(access.read(Project.find()), kind, _list_length(limit))
    _print(result, show.entities(result))


@command.command("add-insight")
@click.argument("text", nargs=-1, required=True)
@click.option("--context", metavar="TEXT", help="Where or when it applies.")
@click.option("--tags", metavar="A,B", help="Tags, with commas between. Default: guessed.")
@json_option
def add_insight(text: tuple[str, ...], context: str | None, tags: str | None) -> None:
    """Tell later agents something, even during a run.

    In a terminal it asks for the context and tags that no flag gives.
    """
    transfer.check_learning(learning := " ".join(text))
    context = _ask(context, "Context, such as a module or task (Enter for none)")
    tags = _ask(tags, "Tags, with commas between (Enter to have them guessed)")
    result = transfer.add_insight(Project.find(), learning, context, tags)
    _print(result, show.added(result))


@command.command("forget")
@click.argument("text", nargs=-1, required=True)
@yes_option
@json_option
def forget_(text: tuple[str, ...], yes: bool) -> None:
    """Remove an insight or a pattern for good, even during a run.

    If none says just TEXT, all that contain it are removed. A terminal is asked before several go.
    """
    from ralph_init.memory import forget

    transfer.check_learning(quoted := " ".join(text))
    found = forget.find(project := Project.find(), quoted)
    result = {
        "insights": [note for note in found if "learning" in note],
        "entities": [note for note in found if "learning" not in note],
    }
    if len(found) > 1 and sys.stdin.isatty() and not (yes or _wants_json()):
        click.echo("\n".join(show.notes("These match:", result)))
        if not click.confirm("Forget them for good?"):
            click.echo("Nothing was forgotten.")
            return
    if found:
        forget.remove(project, found)
    _print(result, show.notes("Forgotten:" if found else "It is forgotten already.", result))


def _ask(given: str | None, question: str) -> str:
    if given is not None or not sys.stdin.isatty() or _wants_json():
        return given or ""
    return str(click.prompt(question, default="", show_default=False))


@command.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write; - for standard output. Default: .ralph/memory-export-DATE.json.",
)
@json_option
def export(output: Path | None) -> None:
    """Write the whole memory to one JSON file."""
    if str(output) == "-":
        click.echo(to_json(transfer.snapshot(Project.find())))
        return
    result = transfer.export(Project.find(), output)
    _print(result, [f"Exported {show.amounts(result)} to {printable(result['path'])}"])


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def import_(file: Path) -> None:
    """Merge an export into the memory. Doing it twice changes nothing."""
    result = transfer.import_file(Project.find(), file)
    _print(result, (f"{what.title()} {show.amounts(result[what])}." for what in result))


@command.command("cleanup")
@click.option(
    "--days",
    type=click.IntRange(0, 36500),
    default=90,
    metavar="N",
    help="What is old. Default: 90.",
)
@click.option("--dry-run", is_flag=True, help="List all that would go, and change nothing.")
@yes_option
@json_option
def clean_up(days: int, dry_run: bool, yes: bool) -> None:
    """Remove stale records, after showing them and backing them up.

    Stale are: old entities that nothing refers to, relationships with a missing end, and old
    insights that were seen only once.
    """
    project = Project.find()
    stale = cleanup.stale(access.read(project), days)
    preview = {"removed": False, **stale, "backup": None}
    if not any(stale.values()):
        _print(preview, ["Nothing to clean up."])
        return
    if dry_run or not (yes or sys.stdin.isatty()):
        _print(preview, show.stale(stale, everything=dry_run))
        if dry_run:
            return
        raise Refusal("nothing was removed. Pass --yes to confirm without a terminal.")
    if not (yes and _wants_json()):
        click.echo("\n".join(show.stale(stale, everything=False)) + "\n", err=_wants_json())
    if not (yes or click.confirm("Remove them?", err=True)):
        _print(preview, ["Nothing was removed."])
        return
    removed, backup = cleanup.remove(project, days, stale)
    result = {"removed": True, **removed, "backup": backup and str(backup)}
    _print(result, [f"Removed {show.sizes(removed)}. `ralph-init memory restore` undoes this."])


@command.command()
@yes_option
@json_option
def restore(yes: bool) -> None:
    """Undo the last cleanup. What was learned since then stays."""
    project = Project.find()
    backup = cleanup.latest_backup(project)
    if sys.stdin.isatty() and not yes:
        question = f"Put back {show.sizes(transfer.read_export(backup)[1])}?"
        if not click.confirm(question, default=True, err=True):
            _print({"restored": None, "backup": str(backup)}, ["Nothing was restored."])
            return
    result = cleanup.restore(project, backup)
    _print(result, [f"Restored {show.amounts(result['restored'])}."])
