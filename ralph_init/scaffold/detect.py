"""Reads an existing project's stack, and the commands that test, lint and type-check it."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ralph_init.runner.files import BOM

_MANIFESTS = {
    "rust": ("Cargo.toml",),
    "go": ("go.mod",),
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "Pipfile"),
    "node": ("package.json",),
}
_PYTHON_HINTS = ("pytest.ini", "requirements*.txt", "*.py", "tests/*.py", "src/*/*.py")
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
# For each kind of check, the names that scripts and Make targets give it, the likeliest first.
_SCRIPTS = {
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check-types", "check:types", "types", "tsc", "mypy"),
    "test": ("test", "tests", "test:ci", "test:unit"),
}
_PARSERS: dict[str, Callable[[str], object]] = {
    "package.json": json.loads,
    "pyproject.toml": tomllib.loads,
}
Checks = dict[str, str]


class Folder:
    """A project's folder. In a monorepo, lock files and shared settings may be further up."""

    def __init__(self, root: Path, top: Path | None) -> None:
        self.root = root
        self.upwards = [up for up in (root, *root.parents) if up.is_relative_to(top or root)]

    def has(self, *patterns: str) -> bool:
        return any(any(self.root.glob(pattern)) for pattern in patterns)

    def text(self, *patterns: str) -> str:
        return "\n".join(_read(path) for pattern in patterns for path in self.root.glob(pattern))


def stacks(folder: Folder) -> list[str]:
    found = [stack for stack, names in _MANIFESTS.items() if folder.has(*names)]
    return ["python"] if not found and folder.has(*_PYTHON_HINTS) else found


def stack_and_checks(folder: Folder) -> tuple[str, list[str]]:
    """The main stack is the first that has tests. The checks cover every stack that is there."""
    found = {stack: _FINDERS[stack](folder) for stack in stacks(folder)}
    main = min(found, key=lambda stack: "test" not in found[stack], default="other")
    made = _make(folder)  # A Make target is the project's own word on how to run its tools.
    commands = [
        command
        for kind in _SCRIPTS
        for command in ([made[kind]] if kind in made else [own.get(kind) for own in found.values()])
        if command
    ]
    return main, commands


def unreadable(folder: Folder) -> Iterator[str]:
    """Why a manifest could not be read, for each that could not."""
    for name in _PARSERS:
        try:
            _parse(folder.root / name)
        except (ValueError, RecursionError) as error:
            yield f"{name} cannot be read: {error}"


def _node(folder: Folder) -> Checks:
    package = _manifest(folder.root / "package.json")
    scripts = _table(package, "scripts")
    needed = _table(package, "dependencies") | _table(package, "devDependencies")
    manager = _package_manager(folder)
    checks = {}
    for kind, names in _SCRIPTS.items():
        for name in names:
            script = str(scripts.get(name, ""))
            if script and "no test specified" not in script and _ends(script):
                is_builtin = name == "test" and manager != "bun"  # `bun test` skips the script.
                checks[kind] = f"{manager} {name}" if is_builtin else f"{manager} run {name}"
                break
    if "types" not in checks and folder.has("tsconfig.json") and "typescript" in needed:
        execute = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}[manager]
        checks["types"] = f"{execute} tsc --noEmit"
    if "test" not in checks and manager == "bun" and folder.has("*.test.*", "[st]*/**/*.test.*"):
        checks["test"] = "bun test"
    return checks


def _ends(script: str) -> bool:
    """Whether the script ends by itself, rather than watching for changes."""
    return not re.search(r"--watch(All)?(?![\w=-])|--watch(All)?=true", script)


def _package_manager(folder: Folder) -> str:
    for up in folder.upwards:
        declared = str(_manifest(up / "package.json").get("packageManager")).partition("@")[0]
        if declared in _LOCK_FILES.values():
            return declared
        for name, manager in _LOCK_FILES.items():
            if (up / name).exists():
                return manager
    return "npm"


def _python(folder: Folder) -> Checks:
    pyproject = _manifest(folder.root / "pyproject.toml")
    tools = _table(pyproject, "tool")
    settings = folder.text("setup.cfg", "tox.ini")
    project = _table(pyproject, "project")
    # Names of tools' tables, and every list that may hold a requirement.
    lists = [project.get("dependencies"), project.get("optional-dependencies"), list(tools)]
    lists += [pyproject.get("dependency-groups"), *map(tools.get, ("poetry", "pdm", "uv"))]
    declared = json.dumps(lists, default=str) + " ".join(re.findall(r"(?m)^\[.*", settings))
    declared += folder.text("setup.py", "Pipfile", "*requirements*.txt", "requirements/*.txt")
    declared = re.sub(r"(?m)^ *#.*", "", declared).lower()

    def uses(tool: str, *files: str) -> bool:
        return folder.has(*files) or bool(re.search(rf"\b{tool}(?![a-z_]|-ext)", declared))

    prefix = _python_prefix(folder, tools)
    python = f"{prefix}python" if prefix else "python3"
    checks = {}
    if uses("ruff", "ruff.toml", ".ruff.toml"):
        checks["lint"] = f"{prefix}ruff check ."
    if uses("mypy", "mypy.ini", ".mypy.ini"):
        mypy_settings = folder.text("mypy.ini", ".mypy.ini", "setup.cfg")
        knows_files = _table(tools, "mypy").keys() & {"files", "packages", "modules"} or re.search(
            r"^(files|modules) *=", mypy_settings, re.MULTILINE
        )
        target = "" if knows_files else " src" if folder.has("src/**/*.py") else " ."
        checks["types"] = f"{prefix}mypy{target}"
    elif uses("pyright", "pyrightconfig.json"):
        checks["types"] = f"{prefix}pyright"
    tests = ("test_*.py", "test/**/*.py", "tests/**/*.py")
    if "[testenv" in settings or "[tox" in settings or "tox" in tools or folder.has("tox.toml"):
        checks["test"] = "tox"
    elif uses("pytest", "pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"):
        checks["test"] = f"{prefix}pytest" if prefix.endswith("run ") else f"{python} -m pytest"
    elif folder.has(*tests):
        if re.search(r"^(async )?def test|^import pytest", folder.text(*tests), re.MULTILINE):
            checks["test"] = f"{python} -m pytest"
        else:
            start = next((f" -s {name}" for name in ("tests", "test") if folder.has(name)), "")
            checks["test"] = f"{python} -m unittest discover{start}"
    return checks


def _python_prefix(folder: Folder, tools: dict[str, Any]) -> str:
    """What runs a tool inside the project's own environment."""
    for manager in ("uv", "poetry", "pdm"):
        if any((up / f"{manager}.lock").exists() for up in folder.upwards):
            return f"{manager} run "
    for manager in ("uv", "poetry"):
        if manager in tools:
            return f"{manager} run "
    if folder.has("Pipfile"):
        return "pipenv run "
    return next((f"{name}/bin/" for name in (".venv", "venv") if folder.has(f"{name}/bin")), "")


def _go(folder: Folder) -> Checks:
    lint = "golangci-lint run" if folder.has(".golangci.*") else "go vet ./..."
    return {"lint": lint, "test": "go test ./..."}


def _rust(folder: Folder) -> Checks:
    manifest = folder.text("Cargo.toml")
    scope = " --workspace" if "[workspace" in manifest else ""
    checks = {"test": f"cargo test{scope}"}
    if "clippy" in manifest or folder.has("clippy.toml", ".clippy.toml"):
        checks["lint"] = f"cargo clippy{scope}"
    return checks


def _make(folder: Folder) -> Checks:
    rules = re.findall(
        r"^(\w[\w -]{0,200}):(?!:?=)", folder.text("Makefile", "makefile", "GNUmakefile"), re.M
    )
    targets = set(" ".join(rules).split())
    return {
        kind: f"make {name}"
        for kind, names in (_SCRIPTS | {"test": (*_SCRIPTS["test"], "check")}).items()
        for name in reversed(names)
        if name in targets
    }


_FINDERS = {"rust": _rust, "go": _go, "python": _python, "node": _node}


def _parse(path: Path) -> object:
    return _PARSERS[path.name](_read(path)) if path.is_file() else {}


def _manifest(path: Path) -> dict[str, Any]:
    try:
        data = _parse(path)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key)
    return value if isinstance(value, dict) else {}


def _read(path: Path) -> str:
    """A file that cannot be read only costs a suggestion, so it is no error."""
    try:
        return path.read_text("utf-8", errors="replace").removeprefix(BOM)
    except OSError:
        return ""
