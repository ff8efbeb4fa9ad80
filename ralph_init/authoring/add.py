"""`spec add`, and the checks that every command which writes specs makes first."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ralph_init import topics
from ralph_init.lint.collect import read_specs
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.text import one_line
from ralph_init.scaffold.specs import file_name, skeleton


def add(project: Project, sentence: str, criteria: Sequence[str]) -> Path:
    sentence = " ".join(sentence.split())
    require_one_topic(project, sentence, "\n  ralph-init spec add ")
    for spec in read_specs(project).specs:
        if spec.topic and spec.topic.sentence.lower().rstrip(".") == sentence.lower().rstrip("."):
            raise Refusal(f"{spec.path} already has this topic. Edit that file.")
    path = project.specs_dir / file_name(sentence, names_in(project.specs_dir))
    write_atomic(path, skeleton(sentence, criteria))
    return path


def names_in(folder: Path) -> list[str]:
    return [path.name for path in folder.glob("*")]


def require_one_topic(project: Project, sentence: str, before_each: str) -> None:
    """Refuses a sentence that joins topics, and proposes them, each after `before_each`."""
    allow = project.config.lint_allow
    if problem := topics.problem(sentence, allow):
        parts = topics.split(sentence, allow)
        proposal = "".join(before_each + shlex.quote(part) for part in parts)
        one_thing = "If the phrase names one thing, put it in quotes or add it to `lint.allow`."
        way_out = f"Try:{proposal}\n{one_thing}" if parts[1:] else "Reword it."
        raise Refusal(f'"{one_line(sentence)}": {problem} {way_out}')
