"""`new` and `update` as the user meets them: ask, show, confirm, write, say what is next."""

import sys
from pathlib import Path

from ralph_init import topics
from ralph_init.runner.errors import Refusal

from . import create, summary
from .questions import Answers
from .site import Site


def set_up(folder: Path, given: Answers, *, defaults: bool, yes: bool, dry_run: bool) -> None:
    site = Site(folder)
    site.refuse_unfit()
    given = _with_criteria(given)
    _refuse_bad_topics(given)
    if "task_file" not in given and (found := site.task_file(given)):
        site.read_tasks(found)
    if "checks" not in given:
        summary.show_unreadable(site)
    asks = not defaults and _has_terminal()
    if asks:
        from . import wizard

        given = wizard.ask_new(site, given)
    elif not (defaults or yes or dry_run):
        raise Refusal("there is no terminal to ask in. Pass --defaults, and answer with flags.")
    answers = create.with_defaults(site, given)
    if not (answers["topics"] or answers["minimal"]) and site.needs_topics(answers):
        raise Refusal(
            'a project needs a topic. Pass --topic "Search finds notes by title", '
            "or --minimal to write the plan yourself."
        )
    site.read_tasks(answers["task_file"])
    planned = create.plan(site, answers)
    summary.show_set_up(site, answers, planned)
    if dry_run:
        return
    if asks and not yes:
        _confirm()
    create.apply(site, planned)
    summary.show_next_steps(site, answers, planned)


def upgrade(start: Path, given: Answers, *, defaults: bool, yes: bool, dry_run: bool) -> bool:
    """Returns whether the update went without conflicts."""
    from .update import open_project

    asks = not (defaults or yes) and _has_terminal()
    with open_project(start) as update:
        if asks:
            from . import wizard

            given = wizard.ask_update(update.current, given)
        answers = update.answers(given)
        if "task_file" in given:
            update.site.read_tasks(answers["task_file"])
        planned = update.plan(answers)
        if not planned:
            summary.say("The project is up to date.")
            return True
        changed = {name: (update.current[name], answers[name]) for name in update.changed(answers)}
        summary.show_update(update.version, changed, planned)
        if not dry_run:
            if asks:
                _confirm()
            update.apply(planned)
            summary.show_updated(changed, planned)
    return all(change.verb != "conflict" for change in planned)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _confirm() -> None:
    from . import wizard

    if not wizard.confirm("Write these files?", default=True):
        raise Refusal("nothing was written, as you asked.")


def _with_criteria(given: Answers) -> Answers:
    """Turns the numbered flags into the answer, which is keyed by topic."""
    criteria: dict[str, list[str]] = {}
    for number, text in given.get("criteria", ()):
        if not 1 <= number <= len(given.get("topics", ())):
            raise Refusal(f"--criterion {number} has no topic. The first --topic is number 1.")
        criteria.setdefault(given["topics"][number - 1], []).append(text)
    return given | {"criteria": criteria} if criteria else given


def _refuse_bad_topics(given: Answers) -> None:
    if given.get("minimal") and "topics" in given:
        raise Refusal("--minimal makes no specs, so it takes no --topic. Leave one of them out.")
    for topic in given.get("topics", ()):
        if problem := topics.problem(topic):
            raise Refusal(summary.topic_refusal(topic, problem))
