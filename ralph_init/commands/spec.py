import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ralph_init.runner.config import AGENT_NAMES
from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.text import count, printable, some

if TYPE_CHECKING:
    from ralph_init.authoring.split import Split


def _say(text: str) -> None:
    click.echo(printable(text))


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _say_if_unbuilt(project: Project, written: Sequence[Path]) -> None:
    names = [os.path.relpath(path, project.root) for path in written]
    if (own := project.feature_specs()) and (others := [n for n in names if n not in own]):
        _say(f"The loop builds only {project.config.task_file}, which leaves out {some(others)}.")


def utf8(argument: str) -> str:
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise click.BadParameter("it is not UTF-8. Set your terminal to UTF-8.") from None
    return argument


@click.group("spec")
def command() -> None:
    """Add, split or draft specs, or give them topics."""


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

    path = add_spec(project := Project.find(), sentence, criteria)
    _say(f"Wrote {os.path.relpath(path)}. Fill it in, then run `ralph-init lint`.")
    _say_if_unbuilt(project, [path])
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
    A Spec Kit, OpenSpec or Kiro spec keeps the first topic, and the others get new folders.
    """
    from ralph_init.authoring.split import Split

    job = Split(file)
    updated = _split(job, topics, moves, yes=yes, dry_run=dry_run)
    if not dry_run and job.commit_for_the_loop(updated):
        _say("Committed, so that the running loop takes in the whole split at once.")


def _split(
    job: "Split", topics: Sequence[str], moves: Sequence[str], *, yes: bool, dry_run: bool
) -> list[Path]:
    """Asks, shows and writes the split. Returns the other files that were updated."""
    from ralph_init.authoring import questions

    asks = not (yes or dry_run) and _has_terminal()
    job.choose_topics(topics or (questions.ask_topics(job) if asks else job.proposed_topics()))
    settled = [part for order in moves for part in job.move(order)]
    if asks:
        questions.ask_places(job, job.outline.parts, settled)
        click.echo()
    _say(questions.account(job) + "\n")
    if dry_run:
        return []
    if not (asks or yes):
        raise Refusal("there is no terminal to ask in. Adjust this with --move, and pass --yes.")
    if asks and not click.confirm(f"Replace {job.path.name} with these?", default=True):
        raise Refusal("nothing was written, as you asked.")
    updated = job.write()
    for verb, paths in (("Wrote", job.files), ("Updated", updated)):
        for path in paths:
            _say(f"{verb} {os.path.relpath(path)}")
    if job.has_own_folder and job.path.with_name("tasks.md").exists():
        _say("Its plan and tasks stay with the first. Move those of the others yourself.")
    _say_if_unbuilt(job.project, job.files[1:])
    return updated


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
    _say("\n".join(f"Wrote {path}" for path in written) or "This run wrote no spec.")
    _say_if_unbuilt(project, [project.root / path for path in written])
    if findings:
        _say(f"\nLeft for you:\n{format_text(findings)}")
    if not written or any(finding.severity == "error" for finding in findings):
        sys.exit(1)
    _say("Read them, then run `./loop.sh plan`.")


@command.command("topics")
@click.option("--agent", type=click.Choice(AGENT_NAMES), help="In place of the planning agent.")
@click.option("--model", metavar="M", help="In place of the planning model.")
@click.option("--yes", "-y", is_flag=True, help="Add the sentences, and ask nothing.")
@click.option("--dry-run", is_flag=True, help="Show the sentences, and write nothing.")
def add_topics(agent: str | None, model: str | None, yes: bool, dry_run: bool) -> None:
    """Have the project's agent write the topic of each spec that lacks one.

    Shows the sentences, and once you confirm adds a `Topic:` line to each spec. Nothing else
    changes, and nothing is committed. Then it offers `spec split` for each spec whose sentence
    needs "and". Exits 1 if a spec is left with no topic, or with several.
    """
    from ralph_init.authoring import topic_lines
    from ralph_init.lint.collect import read_specs
    from ralph_init.runner.system.signals import Interrupted

    project = Project.find()
    if not (specs := read_specs(project).specs):
        raise Refusal('there are no specs here. Write one with `ralph-init spec add "SENTENCE"`.')
    if not (specs := [spec for spec in specs if not spec.topic]):
        _say("Every spec has a topic. `ralph-init lint` checks them.")
        return
    shown = topic_lines.Shown(project, specs)
    sentences = {} if dry_run or agent or model else shown.recall()
    if unasked := [spec for spec in specs if spec.path not in sentences]:
        role = project.config.role("plan", agent or "", model or "")
        try:
            sentences |= topic_lines.ask(project, unasked, role, _say)
        except Interrupted as interruption:
            click.echo("Interrupted. No spec was changed.", err=True)
            sys.exit(128 + interruption.number)
    shown.keep(sentences)
    for path, sentence in sentences.items():
        _say(f"\n{path}\n  Topic: {sentence}")
    click.echo()
    if missing := [spec.path for spec in specs if spec.path not in sentences]:
        _say(f"The agent gave no sentence for {some(missing)}. Its words are in {shown.folder}.")
    if dry_run or not sentences:
        sys.exit(1 if missing else 0)
    if not (yes or _has_terminal()):
        raise Refusal("there is no terminal to ask in. Pass --yes to add these sentences.")
    is_wanted = yes or click.confirm(f"Add {count(len(sentences), 'topic')}?", default=True)
    shown.forget()
    if not is_wanted:
        raise Refusal("nothing was written, as you asked.")
    added = {p: text for p, text in sentences.items() if topic_lines.add(project.root / p, text)}
    _say(f"Added {count(len(added), 'topic')}.")
    if changed := [path for path in sentences if path not in added]:
        _say(f"Left alone, because it is empty or has a topic by now: {some(changed)}.")
    left = [path for path in added if not _is_one_topic(project, path, added[path], asks=not yes)]
    sys.exit(1 if missing or left else 0)


def _is_one_topic(project: Project, path: str, sentence: str, *, asks: bool) -> bool:
    """Applies the rule, and offers a split. A spec that was split counts as put right."""
    from ralph_init import topics
    from ralph_init.authoring.split import Split

    if not (fault := topics.fault(sentence, project.config.lint_allow)):
        return True
    file = project.root / path
    _say(f"\nThe topic of {path} {fault}. Reword it, or run:")
    _say(f"  ralph-init spec split {shlex.quote(os.path.relpath(file))}")
    if asks and click.confirm("Split it now?", default=False):
        try:
            _split(Split(file), (), (), yes=False, dry_run=False)
            return True
        except Refusal as refusal:
            _say(f"Not split: {refusal}")
    return False
