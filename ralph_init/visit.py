"""Lends a workspace to a command other than the loop, such as `doctor`."""

from collections.abc import Iterator
from contextlib import contextmanager

from ralph_init.runner import start
from ralph_init.runner.project import Project
from ralph_init.runner.records import console
from ralph_init.runner.records.history import History
from ralph_init.runner.records.journal import Journal
from ralph_init.runner.repo import inputs
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.repo.versions import Version
from ralph_init.runner.repo.workspace import Workspace


@contextmanager
def visit(project: Project) -> Iterator[tuple[Workspace, Version]]:
    """Yields a workspace with what a run would start from. A new one is removed afterwards.

    The loop's lock is held for as long as this process lives.
    """
    repository = Repository(project)
    with start.taking_over(repository, Journal(project, History(project))):
        status = repository.status("--branch", "-uall", paths=["."])
        version = inputs.as_edited(repository, status)
        found = Workspace.find(repository)
        workspace = found or Workspace.open(repository)
        try:
            workspace.furnish(version, console.warn)
            yield workspace, version
        finally:
            if not found:
                workspace.remove()
