"""The questions of `spec split`, and its account of where everything goes."""

from collections.abc import Iterator, Sequence

import click

from ralph_init import topics
from ralph_init.authoring.parts import Part
from ralph_init.authoring.split import Split
from ralph_init.runner.text import one_line

_ONE_BY_ONE = "parts"


def ask_topics(split: Split) -> list[str]:
    import questionary

    allow = split.project.config.lint_allow
    offered, chosen = split.proposed_topics(), list[str]()
    click.echo("Edit or clear each topic. An empty line ends the list.")

    def validate(text: str) -> str | bool:
        if text.strip():
            return topics.problem(text, allow) or True
        return bool(default) or len(chosen) > 1 or "A split needs two topics or more."

    while True:
        default = one_line(offered.pop(0), topics.MAX_LENGTH) if offered else ""
        label = f"Topic {len(chosen) + 1}:"
        question = questionary.text(label, default, validate, validate_while_typing=False)
        if answer := question.unsafe_ask().strip():
            chosen.append(answer)
        elif not default:
            return chosen


def ask_places(split: Split, parts: Sequence[Part], settled: Sequence[Part]) -> None:
    import questionary

    answers = {str(place): frozenset([place]) for place in range(len(split.topics))}
    answers["all"] = split.matcher.everywhere
    labels = [*(one_line(topic, 90) for topic in split.topics), "All of them"]
    for part in parts:
        if any(part is done for done in settled):
            continue
        choices = [questionary.Choice(*pair) for pair in zip(labels, answers, strict=True)]
        default = "all"
        if part.children:
            choices.append(questionary.Choice("Decide part by part", _ONE_BY_ONE))
            default = _ONE_BY_ONE
        default = next((key for key in answers if part.destinations() == {answers[key]}), default)
        click.echo()
        for line in [line for line in part.text().split("\n") if line.strip()][:8]:
            click.secho(f"  {one_line(line, 100)}", dim=True)
        question = f'Where does "{one_line(part.label, 50)}" go?'
        answer = questionary.select(question, choices, default=default).unsafe_ask()
        if answer == _ONE_BY_ONE:
            ask_places(split, part.children, settled)
        else:
            part.send(answers[answer])


def account(split: Split) -> str:
    pairs = enumerate(zip(split.files, split.topics, strict=True), 1)
    home = split.path.parent.parent if split.has_own_folder else split.path.parent
    lines = [f"{n}. {file.relative_to(home)}: {one_line(topic)}" for n, (file, topic) in pairs]
    return "\n".join([*lines, "", " Line  Goes to", *_rows(split, split.outline.parts, "")])


def _rows(split: Split, parts: Sequence[Part], indent: str) -> Iterator[str]:
    for part in parts:
        places, *others = part.destinations()
        numbers = ",".join(str(place + 1) for place in sorted(places))
        shown = "" if others else "all" if places == split.matcher.everywhere else numbers
        yield f"{part.line:5}  {shown:8} {indent}{one_line(part.label, 70)}"
        if others:
            yield from _rows(split, part.children, indent + "  ")
