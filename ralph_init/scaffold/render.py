"""Answers become files, in memory. Copier works in a temporary folder, never in the project."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .questions import Answers
from .source import PACKAGE, ROOT

RUNNER = ".ralph/runner"
Files = dict[str, bytes]


def render(answers: Answers, answers_file: str) -> Files:
    from copier import Settings, run_copy

    with TemporaryDirectory(prefix="ralph-init-") as scratch:
        template, project = Path(scratch, "template"), Path(scratch, "project")
        _assemble(template)
        run_copy(
            str(template),
            project,
            answers,
            answers_file=answers_file,
            settings=Settings(),
            defaults=True,
            quiet=True,
        )
        files = dict(_read(project))
    # The runner holds no Jinja, and Copier would start git once for each of its files.
    files |= {f"{RUNNER}/{name}": content for name, content in _read(PACKAGE / "runner")}
    return dict(sorted(files.items()))


def _assemble(folder: Path) -> None:
    """Lays the template out as in the repository, whichever way it was installed."""
    shutil.copytree(ROOT / "template", folder / "template", ignore=shutil.ignore_patterns("runner"))
    for name in ("copier.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    no_includes = shutil.ignore_patterns("*.py", "__pycache__", "packaged", "runner")
    shutil.copytree(PACKAGE, folder / "ralph_init", ignore=no_includes)


def _read(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_file() and "__pycache__" not in name.parts and path.name != ".DS_Store":
            yield name.as_posix(), path.read_bytes()
