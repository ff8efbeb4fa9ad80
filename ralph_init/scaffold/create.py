"""Sets up a project: decides on every change first, then makes them all in one commit."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from ralph_init.runner.git import Git

from . import changes, record, source
from .additions import additions
from .changes import Change
from .questions import Answers, complete, questions
from .render import Files, render
from .site import Site


def create(folder: Path, answers: Mapping[str, object]) -> None:
    """Does what `ralph-init new --defaults` does, silently."""
    site = Site(folder)
    site.refuse_unfit()
    apply(site, plan(site, with_defaults(site, answers)))


def with_defaults(site: Site, given: Mapping[str, object]) -> Answers:
    answers = dict(given)
    for name in questions():
        if name not in answers:
            answers[name] = site.suggest(name, answers)
    return complete(answers)


def plan(site: Site, answers: Answers) -> list[Change]:
    private = site.facts() | {"_origin": source.origin()}
    files = render(answers | private, record.free_answers_file(site.root))
    planned = {change.path: change for change in additions(site.folder, files, {})}
    planned |= {change.path: change for change in _new_files(site.root, files)}
    found = sorted(planned.values(), key=lambda change: change.path)
    changes.refuse_obstacles(site.root, found)
    return _decide_commits(site, found)


def apply(site: Site, planned: list[Change]) -> None:
    is_new_repository = site.top is None
    with changes.transaction() as (undo, stop_if_signalled):
        changes.make_folder(site.root, undo)
        if is_new_repository:
            undo.callback(shutil.rmtree, site.root / ".git", ignore_errors=True)
            Git(site.root)("init", "--quiet")
        changes.write(site.root, planned, undo)
        paths = changes.paths_to_commit(site.root, planned)
        stop_if_signalled()
        changes.commit(site.root, paths, "Set up the Ralph loop", undo)


def _new_files(root: Path, files: Files) -> Iterator[Change]:
    merged = record.parse_merge_base(files[record.MERGE_BASE])
    for path, content in files.items():
        if not os.path.lexists(root / path):
            yield Change("add", path, content)
        elif path in merged or record.is_templates(path):
            yield Change("add", path, content, moved_to=changes.spare_name(root, path))


def _decide_commits(site: Site, planned: list[Change]) -> list[Change]:
    """What the user has not committed is not committed for them."""
    present = [change.path for change in planned if os.path.lexists(site.root / change.path)]
    theirs = changes.uncommitted(site.root, present) if site.top else set(present)
    return [change._replace(holds_uncommitted=change.path in theirs) for change in planned]
