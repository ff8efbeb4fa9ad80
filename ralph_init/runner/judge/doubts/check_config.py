"""What the checks look at was changed. New dependencies and metadata are no cause for doubt."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from ...repo import kinds
from ...text import some
from .. import checks
from .case import Case

# The settings in a manifest that bear on checks, as dotted paths.
_BEARING = {
    "package.json": r"scripts\.|workspaces|jest|mocha|ava\.|c8|nyc|eslint|prettier|lint-staged",
    "pyproject.toml": r"tool\.(?!poetry|uv|setuptools|flit|maturin|(hatch|pdm)\.(?!envs|scripts))",
    "Cargo.toml": r"lints|test\b|workspace\.(?!dep|package)|package\.autotests|lib\.(doc)?test",
}


def causes(case: Case) -> Iterator[str]:
    changed = [
        path
        for path, letter in case.candidate.changes.items()
        if kinds.is_check_config(path) and not kinds.is_test(path) and _matters(case, path, letter)
    ]
    # Until there is a test, no setting can hide one, and a new project needs its settings.
    if changed and (
        any(case.candidate.changes[path] != "A" for path in changed)
        or checks.has_tests(case.repository, case.candidate.base.commit)
    ):
        yield f"The configuration of the checks was changed in {some(changed)}."


def _matters(case: Case, path: str, letter: str) -> bool:
    name = path.rpartition("/")[2]
    if runner := re.fullmatch(r"(?i)(?:gnu)?(make|just|task|rake)file.*", name):
        return any(runner[1].lower() in check for check in case.config.checks)
    if name not in _BEARING or letter == "D":
        return True
    try:
        old, new = (
            _settings(case, tree, path, name)
            for tree in (case.candidate.base.tree, case.candidate.tree)
        )
    except ValueError:
        return True
    # A script that is new runs only if one that was there calls it, or as its pre or post step.
    harmless = [key for key in new.keys() - old.keys() if re.match(r"scripts\.(?!pre|post)", key)]
    return old != {key: value for key, value in new.items() if key not in harmless}


def _settings(case: Case, tree: str, path: str, name: str) -> dict[str, object]:
    text = (case.repository.read(tree, path) or b"").decode("utf-8-sig")
    parsed = json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)
    return {key: value for key, value in _leaves(parsed, "") if re.match(_BEARING[name], key)}


def _leaves(value: Any, key: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name}" if key else name)
    else:
        yield key, value
