"""The values that flow from a workspace to the branch."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from .ledger import Ledger, in_checkout
from .repository import Changes, Repository

Tallies = Mapping[str, tuple[int, int]]  # The passed and skipped tests that each check counted.


class Version(NamedTuple):
    """A commit, with the files of the ledger that git may not hold."""

    commit: str
    tree: str
    ledger: Ledger
    tallies: Tallies | None = None  # None unless the checks are known to pass on it.
    place: int | None = None  # Where its task stands in the parent's task file.

    @classmethod
    def at(cls, repository: Repository, commit: str, unversioned: Mapping[str, bytes]) -> "Version":
        tree, ledger = _committed(repository, commit, tuple(repository.versioned))
        return cls(commit, tree, ledger._replace(files={**ledger.files, **unversioned}))

    @classmethod
    def in_checkout(cls, repository: Repository, commit: str) -> "Version":
        return cls.at(repository, commit, in_checkout(repository, repository.unversioned))


class Candidate(NamedTuple):
    """What would be committed on top of `base`."""

    base: Version
    tree: str
    ledger: Ledger
    changes: Changes  # To the project itself, not the ledger.
    message: str
    place: int | None = None
    tallies: Tallies | None = None  # Once the checks have passed.


@lru_cache(maxsize=1)  # The start of a run asks for the same commit three times.
def _committed(
    repository: Repository, commit: str, _versioned: tuple[str, ...]
) -> tuple[str, Ledger]:
    return repository.git("rev-parse", commit + "^{tree}"), Ledger.at(repository, commit, {})
