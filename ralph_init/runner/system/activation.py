"""The variables that make a command use the workspace's code, never the checkout's."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ..project import Project

PYTHON_HELPERS = ".git/ralph-python"
VENV_NAMES = (".venv", "venv", "env", ".env")
_SEARCH_PATHS = ("PATH", "PYTHONPATH")


def venv_of(project: Project) -> Path | None:
    """The project's virtual environment, which in a monorepo may be further up."""
    places = (folder / name for folder in project.upwards for name in VENV_NAMES)
    return next((place for place in places if os.path.isfile(place / "pyvenv.cfg")), None)


def variables(project: Project) -> dict[str, str]:
    values = _own_values(project)
    for name in values.keys() & _SEARCH_PATHS:
        if inherited := os.getenv(name):
            values[name] += os.pathsep + inherited
    return values


def around(project: Project, argv: Sequence[str]) -> list[str]:
    """Sets the variables by shell code: a wrapper may pass none on, and has a PATH of its own."""
    if not (values := _own_values(project)):
        return list(argv)
    exports = " ".join(_assignment(name, value) for name, value in values.items())
    return ["sh", "-c", f'unset VIRTUAL_ENV; export {exports}; exec "$@"', "sh", *argv]


def _assignment(name: str, value: str) -> str:
    """A search path keeps the shell's own value, after ours."""
    inherited = '"${' + f"{name}:+:${name}" + '}"' if name in _SEARCH_PATHS else ""
    return f"{name}={shlex.quote(value)}{inherited}"


def _own_values(project: Project) -> dict[str, str]:
    top, checkout = project.top, project.checkout.top
    if not (top and checkout) or top == checkout:
        return {}
    venv = venv_of(project)
    programs = [str(venv / "bin")] if venv else []
    for folder in map(os.path.normpath, os.get_exec_path()):
        if f"{folder}/".startswith(f"{checkout}/"):
            programs.append(f"{top}{folder.removeprefix(str(checkout))}")
    values = {
        "PATH": os.pathsep.join(dict.fromkeys(programs)),
        "PYTHONPATH": str(top / PYTHON_HELPERS),
        "VIRTUAL_ENV": str(venv or ""),
        # Without these, the tools would look elsewhere, and may find the person's environment.
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "PIPENV_VENV_IN_PROJECT": "1",
        "PDM_IGNORE_SAVED_PYTHON": "1",
        "UV_PROJECT_ENVIRONMENT": ".venv" if "UV_PROJECT_ENVIRONMENT" in os.environ else "",
    }
    return {name: value for name, value in values.items() if value}
