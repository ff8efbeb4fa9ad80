"""The progress log during an attempt: entries are added, and never changed or lost."""

from .flight import Flight
from .formats import progress
from .run import Run


def protect(run: Run, flight: Flight) -> progress.Log:
    """Undo changes to earlier entries. Returns what the attempt has added."""
    path = run.project.progress_file
    before, current = progress.read(flight.copy_of(path)), progress.read(path)
    text, added, tampered = progress.keep_history(before, current, flight.task_id)
    if tampered:
        why = "Undid changes to earlier entries"
        run.save("guarded", why, flight.base, [run.ownership.progress_file])
    if text != current:
        progress.write(path, text)
    return added


def close_attempt(run: Run, flight: Flight, entry: str, thread: str | None = None) -> progress.Log:
    """Append the runner's own entry, if any. Later attempts must leave all of it alone."""
    path = run.project.progress_file
    before, text = progress.read(flight.copy_of(path)), progress.read(path)
    if entry:
        text = progress.append(text, entry)
        progress.write(path, text)
    elif thread:
        text = progress.with_thread(text, thread)
        progress.write(path, text)
    progress.write(flight.copy_of(path), text)
    return progress.keep_history(before, text).added


def move_to_side_log(run: Run, base: str) -> list[str]:
    """For `--spec`: two branches that append to one file would conflict. Returns what to commit."""
    path, name = run.project.progress_file, run.ownership.progress_file
    if run.workspace.is_ignored(name):
        return []
    committed = run.workspace.git.ask("cat-file", "--filters", f"{base}:./{name}")
    added = progress.keep_history(committed or "", progress.read(path)).added
    if not added.entries and not added.patterns:
        return []
    stem = run.options.spec.removeprefix("specs/").rpartition(".")[0].replace("/", "--")
    side = run.project.root / ".ralph" / "progress" / f"{stem}.txt"
    progress.write(side, progress.merge(progress.read(side), added.text))
    run.workspace.restore(base, {name: "A" if committed is None else "M"})
    return [run.project.relative(side)]


def fold_side_logs(run: Run) -> None:
    path = run.project.progress_file
    for side in progress.side_logs(run.project):
        progress.write(path, progress.merge(progress.read(path), progress.read(side)))
        side.unlink()
