"""The commands that install a project's dependencies, read from its manifests and lock files."""

import json
import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..project import Project
from . import kinds


class SetupStep(NamedTuple):
    command: str
    folder: Path
    optional: bool = False  # Its failure is never the agent's fault.


class Manager(NamedTuple):
    program: str
    marks: tuple[str, ...]  # A project with any of these files uses this manager.
    install: str
    add: str  # How the agent adds a dependency.


# Under CI=1, pnpm and Yarn would refuse to bring their lock file up to date.
_NODE = (
    Manager(
        "pnpm",
        ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
        "pnpm install --no-frozen-lockfile",
        "`pnpm add NAME`",
    ),
    Manager(
        "yarn",
        ("yarn.lock",),
        "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
        "`yarn add NAME`",
    ),
    Manager("bun", ("bun.lock", "bun.lockb"), "bun install", "`bun add NAME`"),
    Manager(
        "npm",
        ("package-lock.json", "npm-shrinkwrap.json"),
        "npm install --no-audit --no-fund",
        "`npm install NAME`",
    ),
)
_UNLOCKED_NPM = _NODE[-1]._replace(install=f"{_NODE[-1].install} --no-package-lock")
_PYTHON = (
    Manager("uv", ("uv.lock",), "uv sync --inexact", "`uv add NAME`"),
    Manager("poetry", ("poetry.lock",), "poetry install --no-root", "`poetry add NAME`"),
    Manager("pdm", ("pdm.lock",), "pdm install", "`pdm add NAME`"),
    Manager("pipenv", ("Pipfile",), "pipenv install --dev", "`pipenv install NAME`"),
)
_OTHERS = (
    Manager("go", ("go.mod",), "go mod download", "`go get MODULE`"),
    Manager("cargo", ("Cargo.toml",), "cargo fetch", "`cargo add NAME`"),
)
_PIP = Manager(
    "sh",
    (),
    "python -m pip install --disable-pip-version-check -q",
    "`pip install NAME`, then list it in `pyproject.toml` or `requirements.txt`",
)
_RENEWED_BY_INSTALLING = (
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "Cargo.lock",
)
_FOR_TESTS = r"(dev|develop|development|tests?|testing|lint|typing)"
_REQUIREMENTS = re.compile(
    rf"({_FOR_TESTS}[-_])?requirements([-_]{_FOR_TESTS})?\.txt"
    rf"|requirements/(base|common|main|{_FOR_TESTS})\.txt"
)
_RUNS_PYTHON = re.compile(r"(?<![\w/.-])(?:\.?venv/bin/)?(python[\d.]*|pytest|pip3?)(?![\w/-])")
_NODE_NEEDS = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")


def steps(project: Project, theirs: Collection[str]) -> list[SetupStep]:
    """`theirs` lists the dependency folders of the checkout, which show where else to look."""
    if project.config.setup is not None:
        return [SetupStep(command, project.root) for command in project.config.setup]
    named = {*re.findall(r"[\w.-]+", " ".join(project.config.checks))}
    named |= {path.partition("/")[0] for path in theirs if re.search(r"/(node_m|\.?venv/)", path)}
    inner = [one for one in sorted(project.root.iterdir()) if one.name in named and one.is_dir()]
    found = [
        step
        for folders in (project.upwards, *([one, *project.upwards] for one in inner))
        for manager, home in _managers(folders, project.config.checks)
        if project.config.wrapper or shutil.which(manager.program)
        for step in _steps(manager, home)
    ]
    trees = (path for path in theirs if (project.checkout.root / path / "CMakeCache.txt").is_file())
    used = (path for path in trees if path.partition("/")[0] in named)
    found += [SetupStep(f"cmake -B {shlex.quote(path)}", project.root) for path in used]
    return list(dict.fromkeys(found))


def renewable_locks(project: Project, among: Iterable[str], edited: Collection[str]) -> list[str]:
    """The lock files that the set-up brings up to date, if the work has changed what they lock."""
    locks = [path for path in among if path.rpartition("/")[2] in _RENEWED_BY_INSTALLING]
    has_new_needs = any(
        kinds.is_manifest(one) and not kinds.is_output_to_keep(one) for one in edited
    )
    return locks if has_new_needs and project.config.setup is None else []


def needs_venv(project: Project) -> bool:
    """Whether the loop must make the virtual environment, since no package manager will."""
    config = project.config
    if config.setup is not None and re.search(
        r"^$|venv|\b(uv|poetry|pdm)\b", " ".join(config.setup)
    ):
        return False
    return any(manager is _PIP for manager, _ in _managers(project.upwards, config.checks))


def interpreter(project: Project) -> str:
    named = (name for check in project.config.checks for name in _RUNS_PYTHON.findall(check))
    return next((name for name in named if name[:6] == "python" and shutil.which(name)), "python3")


def advice(project: Project) -> str:
    """How an agent adds a dependency."""
    ways = [manager.add for manager, _ in _managers(project.upwards, project.config.checks)]
    return "; ".join(ways) or "declare it in the project's manifest, and install it here"


def _managers(folders: list[Path], checks: Iterable[str]) -> Iterator[tuple[Manager, Path]]:
    """The first folder's managers, and where each runs. The folders above may hold a lock file."""
    here, commands = folders[0], " ".join(checks)
    if (here / "package.json").is_file():
        declared = str(_parsed(here / "package.json", json.loads).get("packageManager"))
        by_name = (
            one for one in _NODE[:-1] if re.search(rf"\b{one.program}\b", declared + commands)
        )
        yield _nearest(_NODE, folders) or (next(by_name, _UNLOCKED_NPM), here)
    tools = _table(_parsed(here / "pyproject.toml", tomllib.loads), "tool")
    used = (one for one in _PYTHON if f"{one.program} run" in commands or one.program in tools)
    is_declared = any((here / name).is_file() for name in ("pyproject.toml", "Pipfile"))
    chosen = (is_declared and _nearest(_PYTHON, folders)) or (next(used, _PIP), here)
    runs_python = _RUNS_PYTHON.search(commands)
    if chosen[0] is not _PIP and (shutil.which(chosen[0].program) or not is_declared):
        yield chosen
    elif is_declared or _requirements(here) or (here / "setup.py").is_file() or runs_python:
        yield _PIP, here
    for manager in _OTHERS:
        if found := _nearest([manager], folders):
            yield found


def _nearest(managers: Iterable[Manager], folders: list[Path]) -> tuple[Manager, Path] | None:
    pairs = ((manager, folder) for folder in folders for manager in managers)
    return next((p for p in pairs if any((p[1] / mark).is_file() for mark in p[0].marks)), None)


def _steps(manager: Manager, folder: Path) -> Iterator[SetupStep]:
    pyproject = _parsed(folder / "pyproject.toml", tomllib.loads)
    if manager is _PIP:
        wanted = [word for name in _requirements(folder) for word in ("-r", name)]
        if wanted := wanted + _declared(pyproject):
            yield SetupStep(f"{manager.install} {shlex.join(wanted)}", folder)
        if "build-system" in pyproject or (folder / "setup.py").is_file():
            yield SetupStep(f"{manager.install} -e .", folder, optional=True)
    elif manager.program == "uv" and "project" in pyproject:
        extras = _table(_table(pyproject, "project"), "optional-dependencies")
        flags = [f" --extra {name}" for name in extras if re.fullmatch(_FOR_TESTS, name)]
        if "workspace" in _table(_table(pyproject, "tool"), "uv"):
            flags.append(" --all-packages")
        yield SetupStep(manager.install + "".join(flags), folder)
    elif manager.program == "poetry" and pyproject:
        yield SetupStep(manager.install, folder)
        yield SetupStep("poetry install --only-root", folder, optional=True)
    elif manager is _UNLOCKED_NPM:
        if any(map(_parsed(folder / "package.json", json.loads).get, _NODE_NEEDS)):
            yield SetupStep(manager.install, folder)
    elif manager not in _PYTHON or pyproject or (folder / "Pipfile").is_file():
        yield SetupStep(manager.install, folder)


def _requirements(folder: Path) -> list[str]:
    paths = (*folder.glob("*requirements*.txt"), *folder.glob("requirements/*.txt"))
    return sorted(filter(_REQUIREMENTS.fullmatch, (os.path.relpath(p, folder) for p in paths)))


def _declared(pyproject: dict[str, Any]) -> list[str]:
    project = _table(pyproject, "project")
    groups = [*_table(project, "optional-dependencies").items()]
    groups += _table(pyproject, "dependency-groups").items()
    lists = [project.get("dependencies"), *(v for k, v in groups if re.fullmatch(_FOR_TESTS, k))]
    own_extra = f"{project.get('name')}["  # By that name, pip would fetch a stranger's package.
    return [
        f".[{item.removeprefix(own_extra)}" if item.startswith(own_extra) else item
        for items in lists
        if isinstance(items, list)
        for item in items
        if isinstance(item, str)
    ]


def _parsed(path: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    """The package manager reports what is wrong with a manifest better than we could."""
    try:
        data = parse(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key)
    return value if isinstance(value, dict) else {}
