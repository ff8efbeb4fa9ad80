"""Upgrades a project to the installed template. It needs only what the project itself records."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ralph_init.runner import config
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import MEGABYTE, read_bytes, read_text
from ralph_init.runner.project import PROMPTS, Project
from ralph_init.runner.records.state import refuse_older_attempt
from ralph_init.runner.repo.git import Git
from ralph_init.runner.system import lock
from ralph_init.runner.text import some

from . import changes, linters, merge, record, recovery, source
from .additions import additions, attributes
from .changes import Change
from .questions import Answers, complete, is_users, questions
from .render import RUNNER, render
from .site import Site, tasks_in
from .source import Files

# The loop cannot run without these, so they come back if they were deleted.
_ESSENTIAL = (config.FILE, PROMPTS["build"], PROMPTS["review"], PROMPTS["audit"])
# The answers that can call for new lines in the user's own files, such as .gitignore.
_SHAPE_USERS_FILES = ("agent", "tasks", "task_file", "commit_archives", "github_workflow")


@contextmanager
def open_project(start: Path) -> Iterator["Update"]:
    """Holds the loop's lock, so that no run is under way and none can start."""
    for folder in (start, *start.parents):
        if answers_file := record.answers_file(folder):
            break
        if (folder / ".git").exists():
            break
    if not answers_file:
        if (Project.find(start).root / RUNNER).is_dir():
            raise record.damaged(record.ANSWERS_FILES[0])
        raise Refusal("ralph-init has not set up this folder. Run `ralph-init new .` to do that.")
    project = Project(folder)
    if running := lock.holder(project):
        raise Refusal(f"the loop is running ({running}). Wait for it, or run `./loop.sh stop`.")
    descriptor = lock.acquire(project)
    try:
        refuse_older_attempt(project)
        recovery.undo_killed_update(project)
        changes.refuse_unfinished_merge(project.git_dir)
        Git(project.root).require_identity()
        yield Update(project, answers_file)
    finally:
        os.close(descriptor)


class Update:
    def __init__(self, project: Project, answers_file: str) -> None:
        self.project = project
        self.root = project.root
        self.site = Site(project.root)
        self.answers_file = answers_file
        self.stored = record.load_answers(self.root, answers_file)
        self.version = str(self.stored.get(record.VERSION_KEY))
        self.origin = source.origin()
        self._refuse_downgrade()
        self.current = self._current_answers()

    def answers(self, given: Mapping[str, object]) -> Answers:
        answers = self.current | dict(given)
        if "task_file" in given and "tasks" not in given:
            answers["tasks"] = tasks_in(str(given["task_file"]))
        elif "task_file" not in given and answers["tasks"] != self.current["tasks"]:
            answers["task_file"] = self.site.suggest("task_file", answers)
        return complete(answers)

    def changed(self, answers: Answers) -> list[str]:
        asked = [name for name, question in questions().items() if question.applies(answers)]
        return [name for name in asked if answers[name] != self.current[name]]

    def plan(self, answers: Answers) -> list[Change]:
        private = self.site.facts(answers) | {"_origin": self._next_origin(), "_updating": True}
        files = render(answers | private, self.answers_file)
        old = record.parse_merge_base(read_bytes(self.root / record.MERGE_BASE))
        new = record.parse_merge_base(files[record.MERGE_BASE])
        planned = [
            *self._replaced(files, new),
            *self._merged(old, new, self.changed(answers)),
        ]
        # The user's files gain lines only for answers that are new.
        earlier = self._valid(self.stored | {"topics": []})
        if any(answers[name] != earlier[name] for name in _SHAPE_USERS_FILES):
            before = render(complete(earlier) | private, self.answers_file)
            planned += additions(self.root, self.site.prettier_folders(answers), files, before)
        planned += attributes(self.root, files)
        if self.site.biome and not (self.root / linters.BIOME_SKIP).exists():
            planned += self.site.biome.extension()
        return self._mind_uncommitted(changes.possible(self.root, planned))

    def apply(self, planned: list[Change]) -> None:
        message = f"Update the Ralph loop (ralph-init {source.version()})"
        with recovery.recording(self.project, planned), changes.transaction() as transaction:
            transaction.write(self.root, planned)
            transaction.commit(self.root, planned, message)

    def _refuse_downgrade(self) -> None:
        try:
            theirs, ours = Version(self.version), Version(source.version())
            revisions = (self.stored.get("_revision"), self.origin.get("_revision"))
            is_later = all(revisions) and revisions[0] > revisions[1]  # type: ignore[operator]
        except (InvalidVersion, TypeError):
            raise record.damaged(self.answers_file) from None
        if theirs > ours or (theirs == ours and is_later):
            newer = theirs if theirs > ours else f"a later commit of {theirs}"
            raise Refusal(
                f"this would be a downgrade: the project has {newer}, and this ralph-init is "
                f"{ours}. Upgrade ralph-init, then run the command again."
            )

    def _current_answers(self) -> Answers:
        """The stored answers, overridden by ralph.toml, which the user may have edited since."""
        settings, answers = config.read(self.root), dict(self.stored)
        if read_text(self.root / config.FILE):  # A deleted file comes back with the stored answers.
            for key in merge.SETTINGS:
                answers[key] = settings.get(key, config.SETTINGS[key].default)
        answers["agent"] = str(answers.get("agent")).lower()
        if isinstance(task_file := answers.get("task_file"), str):
            answers["tasks"] = tasks_in(task_file)
        return self._valid(answers, self.stored)

    def _valid(self, *sources: Answers) -> Answers:
        """Each question's first answer that fits. A new question gets its default."""
        answers: Answers = {}
        for name, question in questions().items():
            offered = [each[name] for each in sources if name in each]
            fitting = [value for value in offered if not question.problem(value, answers)]
            answers[name] = fitting[0] if fitting else self.site.suggest(name, answers)
        return answers

    def _next_origin(self) -> dict[str, object]:
        """This installation's origin, unless the one that the project has recorded is better."""
        origin, stored = self.origin, self.stored
        recorded = stored.get("_src_path")
        if not ("_commit" in origin and "_commit" in stored and isinstance(recorded, str)):
            return origin
        # Teammates who installed the same commit in different ways have nothing to update.
        if str(origin["_commit"]).startswith(str(stored["_commit"])):
            return origin | {"_src_path": recorded, "bundled": bool(stored.get("bundled"))}
        # A source that the whole team can reach is not traded for a folder on one machine.
        if _is_remote(recorded) and not _is_remote(str(origin["_src_path"])):
            return origin | {"_src_path": recorded}
        return origin

    def _replaced(self, files: Files, merged: Files) -> Iterator[Change]:
        listed = self.stored.get(record.INVENTORY_KEY)
        listed = listed if isinstance(listed, list) else []
        tracked = Git(self.root).paths("ls-files", "--", RUNNER, *map(str, listed))
        for path, content in files.items():
            place, change = self.root / path, Change("replace", path, content)
            if path in merged or is_users(path):
                continue
            if not place.exists():
                yield Change("add", path, content)
            elif read_bytes(place) == content:
                if change.is_script and not os.access(place, os.X_OK):
                    yield change
            elif path in (*listed, "loop.sh", self.answers_file) or path.startswith(".ralph/"):
                yield change
            else:  # New in the template, and the user has a file of that name.
                yield Change("add", path, content, changes.spare_name(self.root, path))
        for path in tracked:
            is_ours = path in listed or path.startswith(f"{RUNNER}/")
            if is_ours and path not in files and (self.root / path).is_file():
                yield Change("remove", path)

    def _merged(self, old: Files, new: Files, changed: Collection[str]) -> Iterator[Change]:
        for path in old.keys() | new.keys():
            place = self.root / path
            if not place.exists():
                if path in new and (path not in old or path in _ESSENTIAL):
                    yield Change("add", path, new[path])
                continue
            yours = read_bytes(place, MEGABYTE)
            if path not in new:
                is_edited = merge.plain(yours.decode(errors="replace")) != old[path].decode()
                yield Change("keep", path, yours) if is_edited else Change("remove", path)
            elif path not in old:
                if yours != new[path]:
                    yield Change("add", path, new[path], changes.spare_name(self.root, path))
            elif (merged := merge.merge(path, yours, old[path], new[path], changed)) != yours:
                verb = "replace" if merged == new[path] else "merge"
                yield Change("conflict" if merge.has_conflict(merged) else verb, path, merged)

    def _mind_uncommitted(self, planned: list[Change]) -> list[Change]:
        planned = changes.mark_uncommitted(self.root, self.project.top, planned)
        at_risk = [
            change.path
            for change in planned
            if change.holds_uncommitted and change.verb not in ("add", "extend", "keep")
        ]
        if blocking := sorted(set(at_risk) - set(Git(self.root).ignored(at_risk))):
            raise Refusal(
                f"the update would change {some(blocking, 3)}, where you have uncommitted work. "
                "Commit or stash it, then run the command again."
            )
        return planned


def _is_remote(address: str) -> bool:
    return ":" in address and "file://" not in address
