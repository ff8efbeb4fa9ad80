"""Asks the questions of copier.yml in a terminal, and returns plain answers."""

from collections.abc import Callable, Sequence
from typing import Any

import questionary

from ralph_init import topics
from ralph_init.runner.formats import toolkits
from ralph_init.runner.project import TASK_FILES
from ralph_init.runner.text import count, one_line

from .questions import Answers, questions
from .site import Site, installed_agents, tasks_in
from .specs import WHY_CRITERIA
from .summary import say

# The defaults of these questions suit nearly everyone, so only a flag changes them.
_NOT_ASKED = ("minimal", "task_file", "sandbox")
_ASKED_AGAIN = (
    "checks",
    "agent",
    "agent_command",
    "tasks",
    "jobs",
    "commit_archives",
    "github_workflow",
)


def confirm(question: str, *, default: bool) -> bool:
    return bool(_ask(questionary.confirm(question, default=default, auto_enter=False)))


def ask_new(site: Site, given: Answers) -> Answers:
    answers = given | _ask_feature(site, given)
    for name, question in questions().items():
        if name in answers:
            continue
        suggestion = site.suggest(name, answers)
        if name in (*_NOT_ASKED, "criteria") or not question.applies(answers):
            answers[name] = suggestion
        elif name == "topics":
            answers["criteria"] = {}
            answers[name] = _ask_topics(answers["criteria"], site.needs_topics(answers))
        else:
            answers[name] = _ask_question(name, suggestion, answers)
    return answers


def _ask_feature(site: Site, given: Answers) -> Answers:
    """Offers the other tools' task files that have work left."""
    offered = [one for one in site.features if one.left]
    if not offered or given.keys() & {"task_file", "tasks", "topics"}:
        return {}
    choices = [
        questionary.Choice(
            f"{one_line(name)} ({toolkits.of(name).name}, {count(left, 'task')} left)", name
        )
        for name, left, _ in offered
    ]
    own = site.task_file({}) if site.has_own_tasks else TASK_FILES[0]
    plain = questionary.Choice(own if site.has_own_tasks else "None of these: a new plan", own)
    choices.insert(0 if site.has_own_tasks else len(choices), plain)
    name = _ask(questionary.select("Which tasks should the loop build?", choices))
    chosen = {"task_file": name, "tasks": tasks_in(name)}
    return chosen if name == own else chosen | {"topics": []}


def ask_update(current: Answers, given: Answers) -> Answers:
    answers = dict(given)
    if given or not confirm("Change any of your answers?", default=False):
        return answers
    for name in _ASKED_AGAIN:
        if questions()[name].applies(current | answers):
            answers[name] = _ask_question(name, current[name], current | answers)
    return answers


def _ask_question(name: str, default: Any, answers: Answers) -> Any:
    question = questions()[name]
    if name == "checks":
        say(f"{question.help}.")
        return _ask_list("Check", default)
    if question.type == "bool":
        return confirm(question.help, default=default)
    if question.choices:
        installed = installed_agents() if name == "agent" else []
        choices = [
            questionary.Choice(f"{label} (installed)" if value in installed else label, value)
            for label, value in question.choices.items()
        ]
        choices.sort(key=lambda choice: choice.value not in installed)
        return _ask(questionary.select(f"{question.help}:", choices, default=default))
    if question.type == "int":  # Offered as a hint, so that typing replaces it.

        def number(text: str) -> object:
            return int(text) if text.strip().isdecimal() else text or default

        def problem(text: str) -> str:
            return question.problem(number(text), answers)

        return number(_ask_text(question.help, "", problem, hint=str(default)))
    if name == "project_name":  # Offered as a hint, so that typing replaces it.
        return _ask_text(question.help, hint=one_line(default)) or default
    return _ask_text(question.help, default, lambda text: question.problem(text, answers))


def _ask_list(label: str, offered: Sequence[str] = ()) -> list[str]:
    """Clearing an offered item drops it. The list ends at an empty line after those."""
    items: list[str] = []
    for default in offered:
        if item := _ask_text(f"{label} {len(items) + 1}", default):
            items.append(item)
    while item := _ask_text(f"{label} {len(items) + 1}", hint="(Enter to finish)"):
        items.append(item)
    return items


def _ask_topics(criteria: dict[str, list[str]], needs_one: bool) -> list[str]:
    say(f"{questions()['topics'].help}.")
    say("For example: Color extraction analyzes images for dominant colors")
    say(WHY_CRITERIA)
    accepted: list[str] = []
    offered: list[str] = []
    while True:
        default = offered.pop(0) if offered else ""
        may_be_empty = bool(accepted or default or not needs_one)
        topic = _ask_text(
            f"Topic {len(accepted) + 1}",
            default,
            (lambda _: "") if may_be_empty else _require_topic,
            "(Enter to finish)" if may_be_empty and not default else "",
        )
        if not topic and not default:
            return accepted
        if not topic or topic in accepted:
            continue
        if problem := topics.problem(topic):
            parts = topics.split(topic)
            offered[:0] = parts or [topic]
            say(problem, bold=True)
            say(
                "Here is each part as a topic: edit it, or clear it." if parts[1:] else "Reword it."
            )
            continue
        accepted.append(topic)
        if items := _ask_list("  Acceptance criterion"):
            criteria[topic] = items


def _require_topic(text: str) -> str:
    return "" if text.strip() else "Name one topic at least, or start again with --minimal."


def _ask_text(
    label: str,
    default: str = "",
    problem: Callable[[str], str] = lambda _: "",
    hint: str = "",
) -> str:
    question = questionary.text(
        f"{label}:",
        default,
        validate=lambda text: problem(text) or True,
        validate_while_typing=False,
        placeholder=[("fg:ansibrightblack", hint)],
    )
    return str(_ask(question)).strip()


def _ask(question: questionary.Question) -> Any:
    try:
        return question.unsafe_ask()
    except EOFError:  # Ctrl-D.
        raise KeyboardInterrupt from None
