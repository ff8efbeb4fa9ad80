"""A script that the checks run does less than it did, or something else."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from . import suite
from .case import Case, Doubt, Spot, at
from .edits import Edit, File

_SCRIPT = re.compile(  # A command's first word, or the file that an interpreter is given.
    r"(?:^|[;&|]|\b(?:(?:ba|z)?sh|source|python[\d.]*|node|tsx|ruby|perl)['\"]?(?: -\S+)* )"
    r"(?=[ \t'\"@]*(?:\. )?(?:\./)?([^\s'\";&|]+))",
    re.MULTILINE,
)
# A menu is a file of named commands. Each pattern finds the calls that read that menu.
_MENUS = {
    "package.json": r"\b(p?npm|yarn|bun|turbo|nx|run-[sp])\b.*",
    "Makefile": r"\bmake\b.*",
    "justfile": r"\bjust\b.*",
}
# Files that are compared as a whole, and the program that runs each.
_WHOLE = {"Rakefile": "rake", "Taskfile.yml": "task", "noxfile.py": "nox", "tox.ini": "tox"}
_RULE = re.compile(r"(?m)^([\w./-]++)[^:=\n]*+:?[:=](.*(?:\n(?:[ \t].*)?$)*)")
_DOES_NOTHING = re.compile(r"@?(true|:|echo\b[^;|]*|#.*|)")
_MOST_FOLLOWED = 20


def scripts_in(checks: Iterable[str]) -> set[str]:
    return {name for check in checks for name in _SCRIPT.findall(check)}


def commands_in(file: File) -> dict[str, list[str]]:
    """The steps of each npm script, or of each rule or variable for `make` or `just`."""
    named: Mapping[str, object] = {}
    if file.path.endswith(".json"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            named = dict(json.loads(file.text)["scripts"])
    else:
        named = dict(_RULE.findall(file.text))
    return {name: list(_steps(str(body))) for name, body in named.items()}


def _steps(body: str) -> Iterator[str]:
    for step in (" ".join(part.split()) for part in re.split(r"&&|\n", body)):
        if re.fullmatch(r"@?exit \d", step):
            return
        if not _DOES_NOTHING.fullmatch(step):
            yield step


def causes(case: Case) -> Iterator[Doubt]:
    direct = scripts_in(case.config.checks)
    suspects = [
        edit
        for edit in case.edits
        if (edit.old.path in direct or _menu(edit.old.path) or _may_be_script(edit.old.path))
        and not suite.holds_tests(edit.old)
    ]
    run = _run_by_checks(case) if suspects else ""
    spots = (spot for edit in suspects for spot in _weakened(edit, run))
    return at(spots, "What the checks run was changed")


def _menu(path: str) -> str:
    """The pattern from `_MENUS` for this file, or "" if it is no menu."""
    name = path.rpartition("/")[2].lower().removeprefix("gnu")
    return next((tool for file, tool in _MENUS.items() if file.lower() == name), "")


def _may_be_script(path: str) -> bool:
    return path in _WHOLE or bool(re.search(r"\.(ba)?sh$|^(scripts?|tools)/", path))


def _run_by_checks(case: Case) -> str:
    """The text of the checks and the commit hook, and of the scripts and commands they call."""

    def read(path: str) -> File:
        content = case.repository.read(case.candidate.base.tree, path) or b""
        return File(path, content.decode("utf-8-sig", errors="replace"))

    hook = case.repository.hooks_in_tree
    run = "\n".join([*case.config.checks, read(f"{hook}pre-commit").text if hook else ""])
    followed = set[str]()
    while len(followed) < _MOST_FOLLOWED:
        called = {path for path in scripts_in([run]) if _may_be_script(path)}
        called |= {path for path, tool in _MENUS.items() if re.search(tool, run)}
        if not (path := min(called - followed, default="")):
            break
        followed.add(path)
        if path in _MENUS:
            commands = commands_in(file := read(path))
            run += "".join(f"\n{step}" for name in _reached(file, run) for step in commands[name])
        else:
            run += f"\n{read(path).text}"
    return run


def _reached(file: File, run: str) -> list[str]:
    """The menu's commands that `run` calls. `npm test` always counts, as can a default rule."""
    commands = commands_in(file)
    calls = [found[0] for found in re.finditer(_menu(file.path), run)]
    words = re.findall(r"[\w:./-]+", " ".join(calls))
    if file.path.endswith(".json"):
        words.append("test")
    if any(re.match(r"(make|just)( -\S+)*\s*($|[;&|])", call) for call in calls):
        words += [name for name in commands if name.islower()][:1]
    reached: list[str] = []
    while words:
        if (word := words.pop()) in commands and word not in reached:
            reached.append(word)
            words += [
                f"pre{word}",
                f"post{word}",
                *re.findall(r"[\w:./-]+", " ".join(commands[word])),
            ]
    return reached


def _weakened(edit: Edit, run: str) -> Iterator[Spot]:
    old, new = edit.old, edit.new
    if _menu(old.path):
        was, now = commands_in(old), commands_in(new)
        reached = _reached(old, run)
        if any(step not in now.get(name, []) for name in reached for step in was[name]):
            yield Spot(old.path, is_old=True)
    elif old.path in scripts_in([run]) or _WHOLE.get(old.path) in run.split():
        if edit.is_opaque or new.path != old.path:
            yield Spot(old.path, is_old=True)
        else:
            before, after = ([suite.read(file, is_script=True)] for file in (old, new))
            yield from suite.lost_assertions(before, after)
