import os
import sys
from pathlib import Path

import click

from ralph_init.runner.config import AGENT_NAMES
from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.text import printable


def _say(text: str) -> None:
    click.echo(printable(text))


def utf8(argument: str) -> str:
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise click.BadParameter("it is not UTF-8. Set your terminal to UTF-8.") from None
    return argument


@click.group("spec")
def command() -> None:
    """Add, split or draft specs."""


@command.command()
@click.argument("sentence", type=utf8)
@click.option(
    "--criterion",
    "criteria",
    metavar="TEXT",
    type=utf8,
    multiple=True,
    help="An acceptance criterion.",
)
def add(sentence: str, criteria: tuple[str, ...]) -> None:
    """Start a spec for one topic.

    SENTENCE is the topic: one sentence without "and". If it joins topics, nothing is written and
    the split is proposed.
    """
    from ralph_init.authoring.add import add as add_spec
    from ralph_init.scaffold.specs import WHY_CRITERIA

    path = add_spec(Project.find(), sentence, criteria)
    _say(f"Wrote {os.path.relpath(path)}. Fill it in, then run `ralph-init lint`.")
    if not criteria:
        _say(WHY_CRITERIA)


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--topic", "topics", metavar="SENTENCE", type=utf8, multiple=True, help="A new spec's topic."
)
@click.option(
    "--move",
    "moves",
    metavar="PART=N",
    multiple=True,
    help="Send a section or item, by heading or line number, to topic N, to N,M or to all.",
)
@click.option("--yes", "-y", is_flag=True, help="Take the suggestions, and ask nothing.")
@click.option("--dry-run", is_flag=True, help="Show where each part would go, and write nothing.")
def split(
    file: Path, topics: tuple[str, ...], moves: tuple[str, ...], yes: bool, dry_run: bool
) -> None:
    """Split a spec into one for each topic.

    Proposes the topics, then walks through the sections and asks where each goes. No line is
    lost. The task file and other specs are pointed at the new files, and FILE is removed.
    """
    from ralph_init.authoring import questions
    from ralph_init.authoring.split import Split

    job = Split(file)
    asks = not (yes or dry_run) and sys.stdin.isatty() and sys.stdout.isatty()
    job.choose_topics(topics or (questions.ask_topics(job) if asks else job.proposed_topics()))
    settled = [part for order in moves for part in job.move(order)]
    if asks:
        questions.ask_places(job, job.outline.parts, settled)
        click.echo()
    _say(questions.account(job) + "\n")
    if dry_run:
        return
    if not (asks or yes):
        raise Refusal("there is no terminal to ask in. Adjust this with --move, and pass --yes.")
    if asks and not click.confirm(f"Replace {file.name} with these?", default=True):
        raise Refusal("nothing was written, as you asked.")
    updated = job.write()
    for verb, paths in (("Wrote", job.files), ("Updated", updated)):
        for path in paths:
            _say(f"{verb} {os.path.relpath(path)}")
    if job.commit_for_the_loop(updated):
        _say("Committed, so that the running loop takes in the whole split at once.")


@command.command()
@click.argument("idea", type=utf8)
@click.option("--agent", type=click.Choice(AGENT_NAMES), help="In place of the planning agent.")
@click.option("--model", metavar="M", help="In place of the planning model.")
@click.option(
    "--rounds", type=click.IntRange(1), default=4, show_default=True, help="The most agent calls."
)
def draft(idea: str, agent: str | None, model: str | None, rounds: int) -> None:
    """Have the project's agent write one-topic specs.

    IDEA is a description in words, the path of a document, or a folder of existing code to
    describe. Lint findings go back to the agent until the specs pass. The agent works in a
    workspace, from which only its specs come to you. Nothing is committed. Exits 1 if errors
    remain or no spec was written.
    """
    from ralph_init.authoring.draft import draft as draft_specs
    from ralph_init.lint.formats import format_text
    from ralph_init.runner.system.signals import Interrupted

    project = Project.find()
    role = project.config.role("plan", agent or "", model or "")
    try:
        written, findings, message = draft_specs(project, idea, role, rounds, _say)
    except Interrupted as interruption:
        click.echo("Interrupted. Whatever specs it had written are in specs/.", err=True)
        sys.exit(128 + interruption.number)
    if message.strip() and role.agent != "custom":  # A custom agent's was shown as it came.
        _say(f"\n{message.strip()}\n")
    _say("\n".join(f"Wrote {path}" for path in written) or "The agent wrote no spec.")
    if findings:
        _say(f"\nLeft for you:\n{format_text(findings)}")
    if not written or any(finding.severity == "error" for finding in findings):
        sys.exit(1)
    _say("Read them, then run `./loop.sh plan`.")
