"""Runs the rules and puts their findings in order."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ralph_init import spec_files
from ralph_init.lint.collect import read, read_others, read_specs, relative
from ralph_init.lint.directives import Silenced
from ralph_init.lint.document import Document
from ralph_init.lint.formats import format_text
from ralph_init.lint.model import Card, Finding, Rule, Scope
from ralph_init.lint.parallel import forked_map
from ralph_init.lint.rules import RULES, named
from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import specs, toolkits
from ralph_init.runner.project import PROMPTS, Project, is_marked

__all__ = ["Finding", "Report", "format_text", "lint_paths", "lint_project"]
_SMALLEST_SHARE = 100  # Fewer specs take less time to check than a process takes to start.


class Choice(NamedTuple):
    """`--select` replaces the configuration's list, and `--ignore` adds to the configuration's."""

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()


class Report(NamedTuple):
    findings: list[Finding]
    specs: int
    other_files: int  # Prompts, the task file and so on. 0 if they alone are not worth linting.


class _Checked(NamedTuple):
    """What is kept of a share of the specs."""

    findings: list[Finding]
    cards: list[Card]
    unreadable: list[str]


def lint_project(project: Project) -> list[Finding]:
    """Lints a whole project. The findings' paths are relative to it."""
    names = specs.every(project)
    return _lint(read_others(project), [names], set(names), _enabled(project, Choice())).findings


def lint_paths(paths: Sequence[Path], choice: Choice, base: Path) -> Report:
    """Lints what the paths hold, each in its own project. Findings are relative to `base`."""
    findings: list[Finding] = []
    spec_count = other_count = 0
    for root, asked in _by_project(paths).items():
        project = Project(root)
        found, its_specs, its_others = _lint_part(project, asked, choice)
        findings += _rebased(found, root, base)
        spec_count += its_specs
        other_count += its_others
    return Report(findings, spec_count, other_count)


def _lint_part(project: Project, asked: set[Path], choice: Choice) -> Report:
    """Reports on the paths asked for. The whole project is read, as some rules compare files."""
    whole = project.root in asked and _is_project(project.root)
    places = asked - {project.root} if whole else asked
    own = specs.every(project)
    wanted = {name for place in places for name in _specs_in(project, place, own)}
    others, shares = read_others(project), _shares(list(dict.fromkeys([*own, *sorted(wanted)])))
    wanted.update(own if whole else ())
    findings, cards, unreadable = _lint(others, shares, wanted, _enabled(project, choice))
    files = [file.path for file in (*others.instructions, others.task_file) if file]
    if whole:
        # A project made with --minimal has prompts and no specs/.
        minimal = not project.specs_dir.exists() and any("PROMPT" in path for path in files)
        is_worth_a_run = minimal or findings or toolkits.of(project.config.task_file).name
        return Report(findings, len(cards), len(files + unreadable) if is_worth_a_run else 0)
    files += unreadable
    files = [name for name in files if any(map((project.root / name).is_relative_to, places))]
    wanted.update(files)
    findings = [finding for finding in findings if finding.path in wanted]
    return Report(findings, sum(card.path in wanted for card in cards), len(files))


def _shares(names: list[str]) -> list[list[str]]:
    """Divides the names into one list for each process that is worth starting."""
    processes = max(1, min(os.cpu_count() or 1, 8, len(names) // _SMALLEST_SHARE))
    size = math.ceil(len(names) / processes) or 1
    return [names[start : start + size] for start in range(0, len(names), size)]


def _lint(others: Scope, shares: list[list[str]], wanted: set[str], rules: list[Rule]) -> _Checked:
    """Checks each wanted spec by itself, and then the project as a whole."""

    def check_share(names: list[str]) -> _Checked:
        scope = read_specs(others.project, names)
        chosen = scope._replace(specs=[spec for spec in scope.specs if spec.path in wanted])
        unreadable = [file.path for file, _ in scope.unreadable]
        return _Checked(_check(chosen, rules), list(map(Card.of, scope.specs)), unreadable)

    parts = forked_map(check_share, shares)
    cards = [card for part in parts for card in part.cards]
    findings = [finding for part in parts for finding in part.findings]
    findings += _check(others._replace(cards=cards), rules)
    unreadable = [name for part in parts for name in part.unreadable]
    return _Checked(sorted(findings), cards, unreadable + [f.path for f, _ in others.unreadable])


def _specs_in(project: Project, place: Path, own: list[str]) -> list[str]:
    name = relative(project, place)
    if place.is_file():
        return [name] if spec_files.is_spec(place) else []
    if name in toolkits.HOMES:  # `own` has the specs of such a folder already.
        return [path for path in own if path.startswith(f"{name}/")]
    return [relative(project, path) for path in spec_files.under(place)]


def _by_project(paths: Sequence[Path]) -> dict[Path, set[Path]]:
    """Each project's root, with the absolute paths asked for in it."""
    if not paths:
        root = Project.find().root
        return {root: {root}} if _is_project(root) else {}
    asked: dict[Path, set[Path]] = defaultdict(set)
    root_of = cache(lambda folder: Project.find(folder).root)
    for given in paths:
        if not given.exists():
            raise Refusal(f"{given} does not exist. Name a spec, a folder of specs or a project.")
        path = Path(os.path.abspath(given))
        if not path.is_dir() and path.suffix.lower() not in (".md", ".markdown", ".json"):
            raise Refusal(f"{given} is not Markdown. Name a spec, a folder of specs or a project.")
        root = root_of(path if path.is_dir() else path.parent)
        asked[root].add(path if path.is_relative_to(root) else path.resolve())
    return asked


def _is_project(folder: Path) -> bool:
    return is_marked(folder) or any((folder / name).exists() for name in (".git", PROMPTS["build"]))


def _enabled(project: Project, choice: Choice) -> list[Rule]:
    config = project.config
    selected = named(config.lint_select, "`lint.select` in ralph.toml") or set(RULES)
    codes = selected - named(config.lint_ignore, "`lint.ignore` in ralph.toml")
    codes = (named(choice.select, "--select") or codes) - named(choice.ignore, "--ignore")
    return [rule for rule in RULES.values() if rule.code in codes]


def _check(scope: Scope, rules: list[Rule]) -> list[Finding]:
    hits: dict[Document | Card, list[tuple[int, str, str]]] = defaultdict(list)
    for rule in rules:
        for file, offset, message in rule.check(scope):
            hits[file].append((offset, rule.code, message))
    findings: list[Finding] = []
    for file, its_hits in hits.items():
        document = read(scope.project, file.path, []) if isinstance(file, Card) else file
        findings += _located(document, its_hits) if document else []
    return findings


def _located(document: Document, hits: list[tuple[int, str, str]]) -> Iterator[Finding]:
    text, line, passed = document.text, 0, 0
    silenced = Silenced(document) if "<!--" in text else None
    for offset, code, message in sorted(hits):
        line += text.count("\n", passed, offset)
        passed = offset
        if not (silenced and silenced.covers(code, line)):
            rule, column = RULES[code], offset - text.rfind("\n", 0, offset)
            yield Finding(document.path, line, column, code, rule.severity, message, rule.hint)


def _rebased(findings: list[Finding], root: Path, base: Path) -> Iterable[Finding]:
    if root == base:
        return findings
    paths = {finding.path for finding in findings}
    moved = {path: os.path.relpath(f"{root}/{path}", base) for path in paths}
    return (finding._replace(path=moved[finding.path]) for finding in findings)
