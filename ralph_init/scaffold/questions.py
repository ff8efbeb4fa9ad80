"""The questions in copier.yml: their wording, defaults and rules."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import yaml
from jinja2 import Template

from ralph_init.runner.errors import Refusal

from .jinja import environment
from .source import ROOT

Answers = dict[str, Any]


class Question(NamedTuple):
    name: str
    type: str
    help: str
    default: object
    choices: Mapping[str, str] = {}
    when: str = "True"
    validator: str = ""
    placeholder: str = ""

    def applies(self, answers: Answers) -> bool:
        return _render(self.when, answers) == "True"

    def default_for(self, answers: Answers) -> Any:
        if not isinstance(self.default, str):
            return self.default
        text = _render(self.default, answers)
        return yaml.safe_load(text) if self.type == "yaml" else text

    def problem(self, value: object, answers: Answers) -> str:
        """What is wrong with this answer; empty for a good one."""
        if self.choices and value not in self.choices.values():
            return f"The {self.name} must be one of {', '.join(self.choices.values())}."
        if not isinstance(value, {"str": str, "bool": bool}.get(self.type, object)):
            return f"The answer `{self.name}` cannot be {value!r}."
        if re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False, default=str)):
            return f"The answer `{self.name}` is not UTF-8 text. Set your terminal to UTF-8."
        return " ".join(_render(self.validator, {**answers, self.name: value}).split())


@cache
def _copier_yml() -> dict[str, Any]:
    return dict(yaml.safe_load((ROOT / "copier.yml").read_bytes()))


def is_users(path: str) -> bool:
    """Whether a generated file belongs to the user, so that no update touches it."""
    return any(f"/{path}/".startswith(f"{own}/") for own in _copier_yml()["_skip_if_exists"])


@cache
def questions() -> dict[str, Question]:
    return {
        name: Question(name, **entry)
        for name, entry in _copier_yml().items()
        if not name.startswith("_") and entry.get("when") is not False
    }


def complete(given: Mapping[str, object]) -> Answers:
    """Fills in the defaults, and refuses a bad answer. Names that start with `_` pass through."""
    answers: Answers = {name: value for name, value in given.items() if name.startswith("_")}
    for name, question in questions().items():
        is_given = name in given and question.applies(answers)
        value = given[name] if is_given else question.default_for(answers)
        if is_given and (problem := question.problem(value, answers)):
            raise Refusal(problem)
        answers[name] = value
    return answers


@cache
def _compile(source: str) -> Template:
    return environment().from_string(source)


def _render(source: str, answers: Answers) -> str:
    return _compile(source).render(answers) if "{" in source else source
