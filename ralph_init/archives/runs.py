"""Puts the current run away, and brings an archived one back."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_bytes, write_atomic
from ralph_init.runner.formats import progress, tasks
from ralph_init.runner.formats.progress.writing import HEADER_LINE, other_lines
from ralph_init.runner.project import Project
from ralph_init.runner.records.state import refuse_older_attempt
from ralph_init.runner.repo import archive as rotation
from ralph_init.runner.repo.branch import at_work
from ralph_init.runner.system import lock

from .branches import BranchSwitch, current_branch
from .catalog import MANIFEST, VERSION, Archive


class Restored(NamedTuple):
    saved: Path | None  # The archive of the run that was current.
    branch: str | None  # The restored run's branch, if it had to be checked out.


@contextmanager
def loop_held_off(project: Project) -> Iterator[None]:
    """Refuses while a loop runs, and keeps one from starting meanwhile."""
    if project.top is None:
        yield
        return
    if holder := lock.holder(project):
        raise Refusal(f"a loop is running ({holder}). Wait for it, or run `./loop.sh stop`.")
    descriptor = lock.acquire(project)
    try:
        refuse_older_attempt(project)
        if (branch := at_work(project)) and branch.undelivered:
            raise Refusal(
                f"verified work has yet to reach {branch.name}. "
                "Run `./loop.sh 1` to deliver it, then try again."
            )
        yield
    finally:
        os.close(descriptor)


def archive_now(project: Project, name: str | None = None, *, clear: bool = False) -> Path:
    with loop_held_off(project):
        log = progress.load(project).text
        folder = _save(project, log, name)
        if folder is None:
            raise Refusal(
                f"there is nothing to archive: {project.config.task_file} is empty or missing, "
                "and progress.txt has no entry."
            )
        rotation.restart_log(project, log)
        # With this file left in place, the next start would archive the run again.
        rotation.last_branch_file(project).unlink(missing_ok=True)
        if clear:
            write_atomic(project.task_file, "")
        return folder


def restore(project: Project, archive: Archive) -> Restored:
    task_list, log, branch = archive.task_list, archive.log.text, archive.branch
    assert archive.task_file
    if (archive.task_file.suffix == ".json") != (project.task_file.suffix == ".json"):
        raise Refusal(
            f"{archive.path} holds {archive.task_file.name}, but this project uses "
            f"{project.config.task_file}. Set `task_file` in ralph.toml to that kind first."
        )
    with loop_held_off(project):
        switch = None
        if project.top and branch and branch != current_branch(project):
            switch = BranchSwitch(project, branch)
        current_log = progress.load(project).text
        is_current = (read_bytes(project.task_file), current_log) == (task_list.text.encode(), log)
        saved = None if is_current else _save(project, current_log)
        if switch:
            switch.carry_out()
        write_atomic(project.task_file, task_list.text)
        rotation.replace_log(project, log or progress.restarted(current_log))
        rotation.last_branch_file(project).unlink(missing_ok=True)
        rotation.rotate(project, task_list)  # With no last branch, it only notes this one.
        if switch:
            switch.commit(f"Restore {archive.name}")
        return Restored(saved, branch if switch else None)


def _save(project: Project, log: str, name: str | None = None) -> Path | None:
    """Copies the current run, even if its task file cannot be read."""
    content = read_bytes(project.task_file)
    if not content.strip() and _is_fresh(progress.parse(log)):
        return None
    files, branch = {project.task_file.name: content}, None
    with suppress(Refusal):
        branch = tasks.load(project).branch
    if not branch and (branch := current_branch(project)):
        files[MANIFEST] = json.dumps({"version": VERSION, "branch": branch}).encode() + b"\n"
    return rotation.store(project, name or branch or "run", files, log)


def _is_fresh(log: progress.Log) -> bool:
    """Whether the log has only its header and its patterns, which a restart keeps."""
    return not log.first_entries and all(map(HEADER_LINE.fullmatch, other_lines(log)))
