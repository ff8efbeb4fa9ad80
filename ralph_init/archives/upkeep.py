"""Prunes and exports archives."""

import shutil
import tarfile
from datetime import date
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import replacing
from ralph_init.runner.project import Project

from .catalog import Archive, archives
from .runs import loop_held_off


def older_than(project: Project, days: int) -> list[Archive]:
    """Goes by the date in the folder's name, which a clone or a copy leaves as it is."""
    today = date.today()
    return [run for run in archives(project) if run.date and (today - run.date).days > days]


def remove(project: Project, runs: list[Archive]) -> None:
    with loop_held_off(project):
        for run in runs:
            shutil.rmtree(run.folder)


def export(runs: list[Archive], target: Path | None) -> Path:
    """Writes a gzipped tarball, by default under a new name in the current folder."""
    if not runs:
        raise Refusal("there is no archive to export. `ralph-init archive now` makes one.")
    if target is None or target.is_dir():
        target = _unused_name(target or Path())
    if not target.parent.is_dir():
        raise Refusal(f"{target.parent} is not a folder. Create it, or choose another with -o.")
    if any(target.resolve().is_relative_to(run.folder) for run in runs):
        raise Refusal(f"{target} is inside an archive. Choose another place with -o.")
    if target.exists() and not (target.is_file() and _may_be_replaced(target)):
        raise Refusal(f"{target} exists and is not a tarball. Choose another name with -o.")
    with replacing(target) as draft, draft.open("wb") as file, _open_tarball(target, file) as tar:
        for run in runs:
            tar.add(run.folder, f"archive/{run.name}")
    return target


def _open_tarball(target: Path, file: BinaryIO) -> tarfile.TarFile:
    if target.suffix == ".tar":
        return tarfile.open(target.name, "w", file)
    return tarfile.open(target.name, "w:gz", file, compresslevel=6)


def _unused_name(folder: Path) -> Path:
    suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
    paths = (folder / f"ralph-archives-{date.today()}{suffix}.tar.gz" for suffix in suffixes)
    return next(path for path in paths if not path.exists())


def _may_be_replaced(path: Path) -> bool:
    return not path.stat().st_size or tarfile.is_tarfile(path)
