"""Answers become files, in memory. Copier works in a temporary folder, never in the project."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from . import bundle, linters, record
from .questions import Answers
from .source import PACKAGE, ROOT, Files, read_folder

RUNNER = ".ralph/runner"
WORKFLOW = ".github/workflows/ralph.yml"


def render(answers: Answers, answers_file: str) -> Files:
    """`answers` must include `Site.facts` and `_origin`."""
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
        files = read_folder(project)
    if bundle.PATH.encode() in files.get(WORKFLOW, b""):
        files[bundle.PATH] = bundle.build()
    files[answers_file] += record.inventory(files, answers_file)
    # The runner holds no Jinja, and Copier would start git once for each of its files.
    for name, content in read_folder(PACKAGE / "runner").items():
        is_marked = answers["_marks_runner"] and name.endswith(".py")
        files[f"{RUNNER}/{name}"] = linters.MARKS + content if is_marked else content
    return dict(sorted(files.items()))


def _assemble(folder: Path) -> None:
    """Lays the template out as in the repository, whichever way it was installed."""
    shutil.copytree(ROOT / "template", folder / "template", ignore=shutil.ignore_patterns("runner"))
    for name in ("copier.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    no_includes = shutil.ignore_patterns("*.py", "__pycache__", "packaged", "runner")
    shutil.copytree(PACKAGE, folder / "ralph_init", ignore=no_includes)
