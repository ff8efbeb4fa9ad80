"""Brings what version 0.1 left waiting into the inbox, which that version did not have."""

from ralph_init.runner import concerns
from ralph_init.runner.project import Project
from ralph_init.runner.records import history, inbox
from ralph_init.runner.repo.repository import Repository


def carry_over(project: Project) -> None:
    """The edits to guarded files from the last run that did work, as its `status` listed them."""
    if project.top is None or (project.state_dir / inbox.FILE).exists():
        return
    events = list(history.read(project, "attempt_started", "set_aside"))
    repository = Repository(project)
    for event in (one for one in events if one["run"] == events[-1]["run"]):
        if event.get("kind") == "guarded" and repository.resolve(event["ref"]):
            concerns.propose(repository, event["ref"], branch="")
