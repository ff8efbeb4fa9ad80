"""Which specs have changed since they were planned, and how."""

import difflib
import zlib
from collections.abc import Collection, Mapping

from .files import read_bytes
from .formats import proofs, specs
from .formats.tasks import TaskList
from .project import Project
from .records import history
from .repo.repository import Repository

_MOST_VERSIONS = 30


def last_planned(repository: Repository, commit: str) -> dict[str, int] | None:
    """The digests at the last planning that this commit holds the result of, if there was one."""
    events = list(history.read(repository.project, "planned"))[-_MOST_VERSIONS:]
    if feature := repository.ownership.feature.specs:  # Other features have their own plannings.
        events = [one for one in events if not one["specs"].keys().isdisjoint(feature)]
    own = (
        one for one in reversed(events) if repository.is_ancestor(one.get("commit", commit), commit)
    )
    return next((dict(event["specs"]) for event in own), None)


def first_seen(project: Project, task_list: TaskList) -> dict[str, int]:
    """Without a planning on record, the specs count as planned, unless their audit saw another."""
    digests = specs.digests(project)
    for path in digests:
        standing = proofs.load(path, proofs.reader(project), task_list, quickly=True)
        if standing.audited not in (None, standing.digest):
            digests[path] = standing.audited or 0
    return digests


def find(project: Project, task_list: TaskList, planned: Mapping[str, int]) -> list[str]:
    """The specs to plan again. One that arrived with its tasks or its audit needs no plan."""
    named = {spec for task in task_list.tasks for spec in task.specs}
    with_work = task_list.specs_with_work()
    digests = specs.digests(project)

    def needs_planning(path: str) -> bool:
        if path in planned and path in with_work:  # Its open tasks may be outdated.
            return True
        standing = proofs.load(path, proofs.reader(project), task_list, quickly=True)
        is_unaudited = path in digests and standing.audited != standing.digest
        return is_unaudited and (path in planned or path not in named)

    differing = (path for path in {**digests, **planned} if planned.get(path) != digests.get(path))
    return list(filter(needs_planning, differing))


def diffs(
    repository: Repository,
    project: Project,
    commit: str,
    paths: Collection[str],
    planned: Mapping[str, int],
) -> dict[str, str]:
    """Each is empty if the spec is new, or git does not have the version that was planned."""
    found = dict.fromkeys(paths, "")
    for path in (path for path in paths if path in planned):
        commits = repository.git(
            "rev-list", f"-{_MOST_VERSIONS}", commit, "--", repository.to_top(path)
        )
        for old in (repository.read(one, path) or b"" for one in commits.split()):
            if planned[path] in (zlib.crc32(old), proofs.digest(old)):
                was, now = (
                    content.decode(errors="replace").splitlines()
                    for content in (old, read_bytes(project.root / path))
                )
                found[path] = "\n".join(list(difflib.unified_diff(was, now, n=2, lineterm=""))[2:])
                break
    return found
