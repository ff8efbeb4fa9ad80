"""Puts a finished run's task file and log away when prd.json names another branch."""

import re
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..errors import Refusal
from ..files import read_bytes, write_atomic
from ..formats import progress, tasks
from ..formats.tasks import TaskList
from ..project import Project
from ..text import one_line
from .git import Git, GitError

_MOST_VERSIONS = 200  # Of the task file, looked through for the previous run's.


def rotate(project: Project, task_list: TaskList) -> Path | None:
    """Archives the last run if the branch is new. This must come before the inputs' commit."""
    branch = task_list.branch
    if not branch:
        return None
    noted = read_bytes(last_branch_file(project)).decode("utf-8-sig", errors="replace")
    last = one_line(noted, 1000)
    folder = None
    if last and last != branch and not _is_back_on_own_branch(project, branch, last):
        log = _final_log(project, last)
        files = {project.task_file.name: _final_task_file(project, last)}
        folder = store(project, last, files, log)
        restart_log(project, log)
    if last != branch:
        write_atomic(last_branch_file(project), branch + "\n")
    remember(project, task_list)
    return folder


def remember(project: Project, task_list: TaskList) -> None:
    """Keeps a copy of the prd.json for its later archive, since git has none if it ignores it."""
    if task_list.branch and project.top:
        write_atomic(_snapshot(project, task_list.branch), task_list.text)


def last_branch_file(project: Project) -> Path:
    return project.task_file.with_name(".last-branch")


def store(project: Project, feature: str, files: Mapping[str, bytes], log: str) -> Path | None:
    """Writes a new archive, unless there is nothing to put into it."""
    if not log.strip() and not any(content.strip() for content in files.values()):
        return None
    slug = re.sub(r"[^\w.]+", "-", feature.removeprefix("ralph/"))
    slug = re.sub(r"\.{2,}", "-", slug)[:55].strip(".-") or "run"
    first = project.archive_dir / f"{time.strftime('%Y-%m-%d')}-{slug}"
    project.archive_dir.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = first.with_name(f"{first.name}-{number}") if number > 1 else first
        with suppress(FileExistsError):
            folder.mkdir()
            break
    for name, content in files.items():
        if content:
            write_atomic(folder / name, content)
    if log:
        progress.write(folder / project.progress_file.name, log)
    return folder


def restart_log(project: Project, archived: str) -> None:
    replace_log(project, progress.restarted(archived))


def replace_log(project: Project, text: str) -> None:
    """Also deletes the logs of `--spec` runs, so their entries must be in `text` or archived."""
    progress.write(project.progress_file, text)
    for side in progress.side_logs(project):
        side.unlink()


def fold_side_logs(project: Project) -> None:
    if progress.side_logs(project):
        replace_log(project, progress.load(project).text)


def _snapshot(project: Project, branch: str) -> Path:
    return project.state_dir / "task-files" / f"{zlib.crc32(branch.encode()):08x}.json"


def _is_back_on_own_branch(project: Project, branch: str, last: str) -> bool:
    """Whether the person went back to an earlier run's branch, and the last run is safe on its."""
    if not project.top or not (as_left := read_bytes(_snapshot(project, branch))):
        return False
    git = Git(project.root)
    return bool(
        as_left in (read_bytes(project.task_file), _committed(project, "HEAD", project.task_file))
        and git.ask("branch", "--show-current") == branch
        and _committed(project, f"refs/heads/{last}", project.progress_file)
        and git.ask("merge-base", "--is-ancestor", f"refs/heads/{last}", "HEAD") is None
    )


def _final_task_file(project: Project, branch: str) -> bytes:
    """The newest task file that names `branch`. The one on disk has replaced it by now."""
    if not project.top:
        return b""
    snapshot = read_bytes(_snapshot(project, branch))
    versions = (text for text in _versions(project, branch) if _branch_in(text) == branch)
    newest = next(versions, b"")
    if _branch_in(snapshot) != branch or snapshot == newest or snapshot in versions:
        return newest
    return snapshot  # git never saw it.


def _final_log(project: Project, branch: str) -> str:
    """The log on disk, and what it lacks if a person has left the run's branch or reset it."""
    log = progress.load(project)
    on_branch = _committed(project, f"refs/heads/{branch}", project.progress_file)
    merged = progress.parse(progress.merge(log.text, on_branch.decode(errors="surrogateescape")))
    return merged.text if merged.entry_count > log.entry_count else log.text


def _versions(project: Project, branch: str) -> Iterator[bytes]:
    """The committed versions of the task file, the newest first."""
    tips = ("--ignore-missing", f"refs/heads/{branch}", f"refs/remotes/origin/{branch}", "HEAD")
    path = project.relative(project.task_file)
    commits = Git(project.root).ask(
        "rev-list", "--date-order", f"-{_MOST_VERSIONS}", *tips, "--", path
    )
    return (_committed(project, commit, project.task_file) for commit in (commits or "").split())


def _committed(project: Project, commit: str, path: Path) -> bytes:
    try:
        return Git(project.root).raw(
            "cat-file", "--filters", f"{commit}:./{project.relative(path)}"
        )
    except GitError:
        return b""


def _branch_in(content: bytes) -> str | None:
    try:
        return tasks.parse(content.decode(errors="replace"), "prd.json").branch
    except Refusal:
        return None
