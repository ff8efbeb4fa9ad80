"""Sets up a project: decides on every change first, then makes them all in one commit."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import changes, record, source
from .additions import additions, attributes, gitignore
from .changes import Change
from .questions import Answers, complete, is_users, questions
from .render import render
from .site import Site
from .source import Files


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
    private = site.facts(answers) | {"_origin": source.origin()}
    files = render(answers | private, record.free_answers_file(site.root))
    files = {**files, ".gitignore": gitignore(site.root, files, site.hidden(files))}
    offered = (
        *additions(site.root, site.prettier_folders(answers), files, {}),
        *attributes(site.root, files),
        *(site.biome.extension() if site.biome else ()),
        *_new_files(site.root, files),
    )
    planned = {change.path: change for change in offered}
    found = changes.possible(site.root, planned.values())
    return changes.mark_uncommitted(site.root, site.top, found)


def apply(site: Site, planned: list[Change]) -> None:
    with changes.transaction() as transaction:
        if site.top is None:
            transaction.create_repository(site.root)
        transaction.write(site.root, planned)
        transaction.commit(site.root, planned, "Set up the Ralph loop")


def _new_files(root: Path, files: Files) -> Iterator[Change]:
    for path, content in files.items():
        if not os.path.lexists(root / path):
            yield Change("add", path, content)
        elif not is_users(path):
            yield Change("add", path, content, moved_to=changes.spare_name(root, path))
