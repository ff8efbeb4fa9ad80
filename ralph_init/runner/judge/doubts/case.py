"""What a doubt may look at."""

from collections.abc import Sequence
from typing import NamedTuple

from ...config import Config
from ...repo.repository import Repository
from ...repo.versions import Candidate
from ...system.commands import Result
from ...work import Work


class Case(NamedTuple):
    repository: Repository
    work: Work  # As the agent left it.
    candidate: Candidate  # As the hooks and the checks left it.
    results: Sequence[Result]

    @property
    def config(self) -> Config:
        return self.repository.project.config
