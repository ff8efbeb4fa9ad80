"""What `new` and `update` print."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence

import click

from ralph_init import topics
from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import toolkits
from ralph_init.runner.project import Project
from ralph_init.runner.repo.git import Git
from ralph_init.runner.text import count, one_line, printable, some
from ralph_init.views import terminal

from . import detect, source
from .changes import Change
from .questions import Answers
from .render import RUNNER
from .site import Site

_COLOURS = {"add": "green", "remove": "red", "conflict": "red"}
_LINT_LINES = 20
Changed = Mapping[str, tuple[object, object]]  # For each answer, what it was and what it is.


def say(text: str = "", *, bold: bool = False) -> None:
    terminal.show(click.style(printable(text), bold=bold or None))


def topic_refusal(topic: str, problem: str) -> str:
    parts = topics.split(topic)
    flags = " ".join(f"--topic {shlex.quote(part)}" for part in parts)
    return f'"{one_line(topic)}": {problem} ' + (f"Try: {flags}" if parts[1:] else "Reword it.")


def show_changes(planned: Sequence[Change], folded: str = RUNNER) -> None:
    """The files in the folder `folded` are counted, not listed."""
    inside = [c for c in planned if c.path.startswith(f"{folded}/") and not c.moved_to]
    for change in planned:
        if change.moved_to:
            _show_change("keep", f"your {change.path} as {change.moved_to}")
        if change not in inside:
            _show_change(change.verb, change.path)
    for verb in sorted({change.verb for change in inside}):
        files = count(sum(change.verb == verb for change in inside), "file")
        _show_change(verb, f"{folded}/ ({files})")


def _show_change(verb: str, what: str) -> None:
    terminal.show(f"  {click.style(verb.ljust(9), _COLOURS.get(verb, 'yellow'))}{printable(what)}")


def show_unreadable(site: Site) -> None:
    for problem in detect.unreadable(site.folder):
        say(f"Warning: {problem}. So the checks are a guess: see that they are right.", bold=True)


def show_set_up(site: Site, answers: Answers, planned: Sequence[Change]) -> None:
    say(f"\n{answers['project_name']}, in {site.root}", bold=True)
    rows = {
        "Stack": [answers["stack"]],
        "Checks": answers["checks"] or ["none, so a second agent reviews all work"],
        "Agent": [answers["agent_command"] or answers["agent"]],
        "Sandbox": ["on" if answers["sandbox"] else "off"],
        "Tasks": _tasks(site, answers["task_file"]),
        "Topics": answers["topics"],
    }
    for label, values in rows.items():
        for index, value in enumerate(values):
            say(f"  {'' if index else label:<9}{value}")
    say()
    show_changes(planned, ".ralph")
    say()


def _tasks(site: Site, name: str) -> list[str]:
    """The task file, how it is read, and what else there was to choose from."""
    task_list = site.read_tasks(name)
    counts = task_list.counts()
    parts = [f"{counts[state]:,} {state}" for state in counts if counts[state] and state != "total"]
    if task_list.leftover_line:
        parts.append(f"line {task_list.leftover_line} tells of work that has no checkbox")
    elif task_list.needs_converting:
        parts.append("it has text but no `- [ ]` task, so it must be converted first")
    facts = ", ".join(filter(None, [toolkits.of(name).name, *parts]))
    lines = [f"{name} ({facts})" if facts else name]
    others = [one for one in site.features if one.path != name]
    if waiting := [one.path for one in others if one.left]:
        lines.append(f"Also open: {some(waiting)}")
        lines.append("To change over: ralph-init update --task-file PATH")
    return lines + [f"Not read: {one.problem}" for one in others if one.problem][:3]


def show_next_steps(site: Site, answers: Answers, planned: Sequence[Change]) -> None:
    say("Committed." if site.top else "Created a git repository, and committed.")
    for note in _notes(site, answers, planned):
        say(f"Note: {note}")
    if site.specs:
        _show_lint(site)
    say("\nNext:", bold=True)
    if (folder := os.path.relpath(site.root)) != ".":
        say(f"  cd {shlex.quote(str(site.root) if folder.startswith(('..', '-')) else folder)}")
    if answers["minimal"]:
        say(f"  # Write the requirements in PROMPT_build.md, and tasks in {answers['task_file']}")
    elif answers["topics"]:
        say("  # Fill in the specs in specs/, and check them with `ralph-init lint`")
    say("  ./loop.sh")


def _notes(site: Site, answers: Answers, planned: Sequence[Change]) -> list[str]:
    notes = [
        f"{change.path} has uncommitted work of yours, so its new lines are not committed."
        for change in planned
        if change.holds_uncommitted and not change.moved_to
    ]
    if site.has_code and not site.top and Git(site.root)("status", "--porcelain"):
        notes.append("your own files are not committed. Commit them before the loop starts.")
    if site.biome and site.biome.entry.encode() not in site.biome.config.read_bytes():
        notes.append(
            f'so that Biome skips the loop\'s files, add {site.biome.entry} to "extends" '
            f"in {site.biome.config.name}."
        )
    if answers["github_workflow"] and site.top not in (None, site.root):
        notes.append("GitHub runs only the workflows at the top of a repository. Move ralph.yml.")
    if answers["agent"] != "custom" and not shutil.which(answers["agent"]):
        notes.append(
            f"`{answers['agent']}` is not on PATH. Install it, "
            "or choose another with `ralph-init update --agent NAME`."
        )
    return notes


def show_update(version: str, changed: Changed, planned: Sequence[Change]) -> None:
    moved_on = "" if version == source.version() else f"{version} → "
    say(f"ralph-init {moved_on}{source.version()}", bold=True)
    for name, values in changed.items():
        before, after = (json.dumps(value, ensure_ascii=False) for value in values)
        say(f"  {name}: {before} → {after}")
    say()
    show_changes(planned)
    say()


def show_updated(changed: Changed, planned: Sequence[Change]) -> None:
    conflicts = [change.path for change in planned if change.verb == "conflict"]
    say("Committed, except for the conflicts." if conflicts else "Committed.")
    for change in planned:
        if change.verb == "keep":
            say(f"Note: the template no longer has {change.path}. You edited it, so it stays.")
    if changed.get("commit_archives") == (False, True):
        say("Note: .gitignore is yours. Remove its `archive/` line, or archives stay ignored.")
    if "checks" in changed:
        say("Note: AGENTS.md is yours, so it may still list the earlier checks.")
    if "agent" in changed:
        say("Note: if ralph.toml sets `model` or `agent_args`, see that they suit the new agent.")
    if conflicts:
        say(f"Resolve the conflicts in: {', '.join(conflicts)}", bold=True)
        say("Between <<<<<<< and >>>>>>>, keep the lines that you want. Then run ./loop.sh.")


def _show_lint(site: Site) -> None:
    from ralph_init.lint.formats import condensed
    from ralph_init.lint.run import format_text, lint_project

    try:
        findings = condensed(lint_project(Project(site.root)))
    except Refusal as refusal:  # The project is set up all the same.
        say(f"Note: {refusal}")
        return
    say(f"\nLinted {count(len(site.specs), 'existing spec')}: {count(len(findings), 'finding')}.")
    if findings:
        say(format_text(findings[:_LINT_LINES]).rstrip())
    if findings[_LINT_LINES:]:
        say("Run `ralph-init lint` to see them all.")
