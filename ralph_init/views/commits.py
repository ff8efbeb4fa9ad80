"""What some runs have put on their branch, as git tells it."""

from collections.abc import Sequence
from typing import NamedTuple

from ralph_init.runner.repo.branch import tip_ref
from ralph_init.runner.repo.repository import Repository

from .runs import Run

_TRAILER = "%(trailers:key=Ralph-{},valueonly,separator=%x20)"
_FORMAT = f"--format=%x01%H%x02%s%x02{_TRAILER.format('Mode')}%x02{_TRAILER.format('Task')}"


class Commit(NamedTuple):
    id: str
    subject: str
    mode: str  # Empty for a person's.
    task: str
    files: list[str]  # Without the task file, the log and the memory.


class Range(NamedTuple):
    base: str
    tip: str
    commits: list[Commit]  # Oldest first.
    is_rewritten: bool  # The commits may have other ids than the loop gave them.

    @property
    def own(self) -> list[Commit]:
        return [commit for commit in self.commits if commit.mode]


def diff_command(base: str, tip: str) -> str:
    return f"git diff {base[:12]} {tip[:12]}"


def of(repository: Repository, runs: Sequence[Run]) -> Range | None:
    """From the start of the first run that the last one builds on. None if git has lost them."""
    last = next((run for run in reversed(runs) if run.tip), None)
    if not last or not repository.resolve(f"{last.tip}^{{commit}}"):
        return None
    tip = _still_held(repository, last)
    bases = (run.base for run in runs if run.base and run.branch == last.branch)
    if not (base := next((one for one in bases if repository.is_ancestor(one, tip)), "")):
        return None
    base, ledger = repository.resolve(base), repository.ownership.ledger
    options = ("-z", "--reverse", "--name-only", "--no-renames", _FORMAT)
    commits = []
    for record in repository.git("log", *options, f"{base}..{tip}").split("\x01")[1:]:
        facts, *paths = record.split("\0")
        if len(fields := facts.split("\x02")) == 4:
            files = (repository.from_top(path.lstrip("\n")) for path in paths if path.strip())
            commit_id, subject, mode, task = fields
            own_files = [path for path in files if path not in ledger]
            commits.append(Commit(commit_id, subject, mode, task, own_files))
    return Range(base, tip, commits, tip != last.tip)


def _still_held(repository: Repository, run: Run) -> str:
    """The run's last commit, or its branch's if a person has reset or rebased that since."""
    refs = (f"refs/heads/{run.branch}", tip_ref(run.branch))
    heads = list(filter(None, map(repository.resolve, refs)))
    is_held = not heads or any(repository.is_ancestor(run.tip, head) for head in heads)
    return run.tip if is_held else heads[0]
