"""A project as the loop has it, seen from outside a run. The checkout may be behind that."""

from functools import cached_property
from typing import TYPE_CHECKING

from . import answers
from .files import read_text
from .formats import proofs, tasks
from .project import Project
from .records.inbox import Inbox

if TYPE_CHECKING:
    from .repo.branch import Branch


class Newest:
    def __init__(self, project: Project) -> None:
        self.project, self.inbox, self.branch = project, Inbox(project), _branch_at_work(project)
        self.unanswered = self.branch.newest_tasks() if self.branch else tasks.load(project)
        self.task_list = answers.applied(self.unanswered, self.inbox).task_list
        self.undelivered = len(self.branch.undelivered) if self.branch else 0

    @cached_property
    def standings(self) -> list[proofs.Standing]:
        """What is proven of each spec."""
        names, on_disk = proofs.subjects(self.project, self.task_list), proofs.reader(self.project)
        if not self.branch:
            return [proofs.load(name, on_disk, self.task_list, quickly=True) for name in names]
        repository, tip = self.branch.repository, self.branch.tip.commit
        ahead = repository.changes(repository.resolve("HEAD"), tip)

        def read(name: str) -> bytes:
            return repository.read(tip, name) or b"" if name in ahead else on_disk(name)

        return [
            proofs.load(name, read, self.task_list, quickly=True)
            for name in names
            if ahead.get(name) != "D"
        ]


def is_elsewhere(project: Project, branch: str) -> bool:
    """Whether that branch has commits which the checked-out one lacks."""
    head = read_text(project.git_dir / "HEAD").strip()
    if not branch or head == f"ref: refs/heads/{branch}":
        return False
    from .repo.repository import Repository  # Slow to import, and `status` seldom needs it.

    repository = Repository(project)
    commit = repository.resolve(f"refs/heads/{branch}")
    return bool(commit) and not repository.is_ancestor(commit, "HEAD")


def _branch_at_work(project: Project) -> "Branch | None":
    if project.top is None or not any((project.state_dir / "tips").glob("*.json")):
        return None
    from .repo.branch import at_work  # Slow to import, and `status` seldom needs it.

    return at_work(project)
