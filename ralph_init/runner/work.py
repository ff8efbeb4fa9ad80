"""Finds out what an agent did, by comparing the working tree with the base, and undoes its
changes to what was not its to change."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from . import disturbance, logbook
from .belongings import stamp_of
from .disturbance import Disturbed
from .files import MEGABYTE, read_bytes, write_atomic
from .flight import Flight
from .formats import progress
from .formats.tasks import Task
from .records.attempts import key
from .repo import kinds
from .run import Run
from .system import sandbox
from .text import some
from .workspace import Changes, Status

MOST_NEW_FILES, LARGEST_NEW_FILE = 1000, 50 * MEGABYTE


class Work(NamedTuple):
    tree: str  # What would be committed, less the progress log and the memory.
    changes: Changes  # To the project itself: not the task file, and nothing guarded.
    logged: progress.Log
    left_out: list[str]  # New, but ignored or in a nested repository.
    overwritten: list[str]  # A person's untracked files.
    in_submodules: list[str]


def begin(run: Run, task: Task | None) -> Flight:
    """Record that work is in flight. Planning has no task."""
    workspace = run.workspace
    workspace.reset(run.head)
    status = workspace.status()
    if (status.head, status.branch) != (run.head, run.branch):
        raise Disturbed(f"Someone else committed to {run.branch}, or left it.")
    own = (run.ownership.task_file, run.ownership.progress_file)
    workspace.is_ignored(own[0])  # Settle it before an agent can rewrite .gitignore.
    left = run.attempts[key(task)].left_out if task else ()
    made = {path for path, at in left if last_written(run, path) == at}
    status = status._replace(
        untracked=[path for path in status.untracked if path not in made] + workspace.hidden,
        ignored=[path for path in status.ignored if path not in made],
    )
    if not run.belongings.back_up(status, lambda p: p in own or run.ownership.is_bookkeeping(p)):
        run.notice("Some untracked or ignored files are too many or too large to back up.")
    theirs = {kinds.installed_root(path) or path for path in (*status.untracked, *status.ignored)}
    run.flight = Flight.begin(
        run.project,
        run=run.history.run,
        branch=status.branch,
        base=status.head,
        task=task.title if task else "",
        key=key(task) if task else "",
        task_id=task.id if task else "",
        theirs=[path for path in theirs if path not in own],
        stashes=disturbance.stashes(workspace.their_git),
        outside=(workspace.prefix and workspace.their_git.ask("stash", "create")) or "",
    )
    if workspace.prefix:
        shutil.copy2(run.project.git_dir / "index", run.flight.folder / "index")
    return run.flight


def last_written(run: Run, path: str) -> int:
    place = run.project.root / path
    return max((stamp_of(one) or (0, 0))[1] for one in (place, *islice(place.rglob("*"), 1000)))


def collect(run: Run, flight: Flight, *, settled: bool = False) -> Work:
    """Leaves the work staged in our index. `settled` takes HEAD and the stashes as they are."""
    workspace, ownership = run.workspace, run.ownership
    sandbox.remove_placeholders(run.project)
    overwritten = _put_back_belongings(run)
    for path in (run.project.task_file, run.project.progress_file):
        if path.is_dir():
            run.kept_folder.mkdir(parents=True, exist_ok=True)
            shutil.move(path, run.kept_folder)
    workspace.reset(flight.base)
    status = workspace.status()
    rewound = False
    if not settled:
        rewound = disturbance.rewind_agent(run, flight, status)
        disturbance.check_stashes(run, flight)
    if _unnest(run, flight, status) or rewound:
        status = workspace.status()

    logged = logbook.protect(run, flight)
    if edited := run.memory.foreign_edits():
        run.save("guarded", "Undid edits to the memory", flight.base, edited)
        run.memory.undo_foreign_edits()
    paths = changed_paths(run, flight, status)
    if guarded := [path for path in paths if ownership.is_guarded(path)]:
        run.undo("guarded", "Undid edits to guarded files", flight.base, guarded)
    workspace.reset(flight.base)
    tree = workspace.stage([path for path in paths if not ownership.is_guarded(path)])
    ignores_changed = any(path.endswith(".gitignore") for path in paths)
    if dropped := _untracked_on_purpose(run, flight) if ignores_changed else []:
        workspace.unstage(dropped)
        tree = workspace.stage(())
    changes = workspace.changes(flight.base, tree)
    changes.pop(ownership.task_file, None)

    def new(candidates: Iterable[str]) -> list[str]:
        return [p for p in candidates if not flight.is_theirs(p) and not kinds.installed_root(p)]

    left_out = new(status.ignored) + [p for p in new(status.untracked) if p.endswith("/")]
    return Work(tree, changes, logged, left_out + dropped, overwritten, new(status.in_submodules))


def changed_paths(run: Run, flight: Flight, status: Status) -> list[str]:
    marks = ("/pyvenv.cfg", "/CACHEDIR.TAG")  # Virtualenvs and Cargo's output go by any name.
    installed = tuple(p.rpartition("/")[0] + "/" for p in status.untracked if p.endswith(marks))
    new = [
        path
        for path in status.untracked
        if not (path.endswith("/") or path.startswith(installed) or kinds.installed_root(path))
    ]
    tracked = [path for path, letters in status.changed.items() if letters[1] != "."]
    skipped = {*status.in_submodules, *filter(run.workspace.is_ignored, [run.ownership.task_file])}
    return [
        path
        for path in (*tracked, *new)
        if not (flight.is_theirs(path) or run.ownership.is_bookkeeping(path) or path in skipped)
    ]


def was_rewritten(run: Run, flight: Flight, staged: Collection[str]) -> bool:
    """Whether a hook or check has changed the work, or HEAD has moved.

    Files that it has made and not `staged` are its output, and stay out of the commit.
    """
    status = run.workspace.status()
    paths = set(changed_paths(run, flight, status))
    new = paths - status.changed.keys() - set(staged)
    made = {path for path in new if not kinds.is_output_to_keep(path)}
    root, guarded = run.project.root, run.ownership.is_guarded
    flight.made_by_checks |= {path: stamp_of(root / path) for path in made if not guarded(path)}
    return bool(paths - made) or (status.head, status.branch) != (flight.base, flight.branch)


def too_bulky(run: Run, work: Work) -> str | None:
    added = [path for path, letter in work.changes.items() if letter == "A"]
    if len(added) - Counter(work.changes.values())["D"] > MOST_NEW_FILES:
        [(folder, _)] = Counter(path.partition("/")[0] for path in added).most_common(1)
        return f"it adds {len(added):,} files, most of them in {folder}"
    root = run.project.root
    if large := [path for path in added if (root / path).lstat().st_size > LARGEST_NEW_FILE]:
        return f"it adds files over {LARGEST_NEW_FILE // MEGABYTE} MB: {some(large)}"
    return None


def restore_task_file(run: Run, flight: Flight) -> None:
    path, copy = run.project.task_file, flight.copy_of(run.project.task_file)
    before, current = read_bytes(copy), read_bytes(path, 10**9)
    if current == before and path.exists() == copy.exists():
        return
    # More than ticks may be a person's edit.
    marks = re.compile(rb"(?im)^\W*blocked\b.*$|\[.\]|true|false|[\s,]")
    if current.strip() and marks.sub(b"", before) != marks.sub(b"", current):
        why = "Undid the attempt's edits to the task file"
        run.save("guarded", why, flight.base, [run.ownership.task_file])
    if copy.exists():
        write_atomic(path, before)
    else:
        path.unlink()


def _put_back_belongings(run: Run) -> list[str]:
    """Returns those that were overwritten, and stay so."""
    gone, overwritten = run.belongings.differing()
    kept = run.kept_folder.parent  # One earlier version for each run: a log changes all the time.
    guarded = [path for path in overwritten if run.ownership.is_guarded(path)]
    for path in guarded:
        run.belongings.keep(path, run.kept_folder, current=True)
    for path in gone + guarded:
        try:
            run.belongings.put_back(path)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            overwritten.append(path)  # Something else stands in its place.
    if gone:
        run.notice(f"Put back your untracked files, which had been deleted: {some(gone)}")
    if guarded:
        run.notice(f"Undid edits to {some(guarded)}. The edited versions are under {kept}")
    if changed := [p for p in overwritten if p not in guarded and run.belongings.keep(p, kept)]:
        run.notice(
            f"Your untracked files changed, and stay uncommitted: {some(changed)}\n"
            f"The earlier versions are in {kept}"
        )
    return [path for path in overwritten if path not in guarded]


def _untracked_on_purpose(run: Run, flight: Flight) -> list[str]:
    """Files that the agent took out with `git rm --cached`, and listed in .gitignore."""
    git = run.workspace.their_git
    options = ("--cached", "--diff-filter=D", "--name-only", "-z", "--relative")
    removed = set(git("diff-index", *options, flight.base).split("\0"))
    ignored = run.workspace.git("ls-files", "-zci", "--exclude-standard").split("\0")
    own = run.ownership.is_input
    return [path for path in ignored if path and path in removed and not own(path, tracked=True)]


def _unnest(run: Run, flight: Flight, status: Status) -> bool:
    """Generators such as `cargo new` run `git init`, which would hide their files from a commit."""
    moved = False
    for folder in (p for p in status.untracked if p.endswith("/") and not flight.is_theirs(p)):
        config = run.project.root / folder / ".git" / "config"
        if (
            config.is_file()
            and b"[remote " not in config.read_bytes()
            and not kinds.installed_root(folder)
        ):
            target = run.kept_folder / folder
            target.mkdir(parents=True, exist_ok=True)
            shutil.move(config.parent, target / "dot-git")
            run.notice(f"Moved the new repository {folder}.git to {target / 'dot-git'}")
            moved = True
    return moved
