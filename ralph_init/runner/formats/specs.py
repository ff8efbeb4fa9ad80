"""Which files are specs. The loop, the linter and `status` all ask here."""

import os
import re
import zlib
from collections.abc import Collection, Iterator

from ..errors import Refusal
from ..files import read_bytes
from ..project import Project
from ..text import some
from . import toolkits
from .toolkits import HOMES, TOOLKITS

_NOT_A_SPEC = re.compile(
    r"(0+[-_])?(readme(\..*)?|index|toc|change-?log)|changes|agents|claude|gemini"
    r"|implementation_plan|.*\.(template|tmpl)|template\..*"
    r"|((spec|specification|feature|task|story|prd|adr|rfc|bug|issue|example|blank|new|\d+)[-_ ])*"
    r"template",  # But "email-template" is a spec.
    re.IGNORECASE,
)
SUFFIXES = (".md", ".markdown")
OWN_FOLDERS = {one.own_folder: one for one in TOOLKITS if one.own_folder}
_FEATURE_SPECS = frozenset(os.path.basename(name) for one in TOOLKITS for name in one.specs)
# Each tool's file names. A folder that holds two of one tool's is a feature's, wherever it lies.
_SIGNS = [
    {"tasks.md", "checklists", *one.specs, *one.reading} - {"specs/**/spec.md"}
    for one in TOOLKITS
    if one.specs
]


def every(project: Project) -> list[str]:
    """The specs of all features."""
    return [path for home in HOMES for path in _in_home(project, home)]


def paths(project: Project) -> list[str]:
    """The specs that the task file is held to: its feature's, or else the project's."""
    if own := project.feature_specs():
        return list(own)
    toolkit = toolkits.of(project.config.task_file)
    homes = ("specs", *toolkit.homes) if toolkit.name else HOMES
    others = project.other_task_files() if toolkit.specs else ()
    taken = {path for task_file in others for path in project.feature_specs(task_file)}
    free = ([path for path in _in_home(project, home) if path not in taken] for home in homes)
    return next(filter(None, free), [])


def digests(project: Project) -> dict[str, int]:
    """A checksum of each spec, by its path."""
    return {path: zlib.crc32(read_bytes(project.root / path)) for path in paths(project)}


def reading(project: Project) -> list[str]:
    """The supporting files and folders that a task's agent should know."""
    task_file = project.config.task_file
    toolkit, folder = toolkits.of(task_file), os.path.dirname(task_file)
    beside = dict.fromkeys(name for one in (toolkit, *TOOLKITS) for name in one.reading)
    names = [f"{folder}/{name}" for name in beside] if toolkit.specs else []
    if toolkit.is_own_spec:
        names.append(task_file)
    return [name for name in (*names, *toolkit.guides) if (project.root / name).exists()]


def name(path: str) -> str:
    """`timer` for `specs/timer.md` and for `.kiro/specs/timer/requirements.md`."""
    inside = f"/{path}".rpartition("/specs/")[2].lstrip("/")
    folder, _, file = inside.rpartition("/")
    return folder if folder and file.lower() in _FEATURE_SPECS else os.path.splitext(inside)[0]


def find(project: Project, wanted: str) -> str:
    """The spec that a person means by its path, its name or its feature's name."""
    known, task_file = paths(project), project.config.task_file
    plain = _plain(wanted)
    for spelling in (_plain, name, lambda _: toolkits.feature_name(task_file)):
        if found := [path for path in known if spelling(path) == plain]:
            return found[0]
    for other in project.other_task_files():
        if toolkits.feature_name(other) in plain.split("/"):
            raise Refusal(
                f"the loop builds {task_file}. To build {other} instead, "
                f"run `ralph-init update --task-file {other}`, or set `task_file` in ralph.toml."
            )
    raise Refusal(f"there is no spec {plain}. The specs are: {some(known, 20) or 'none'}.")


def _in_home(project: Project, home: str) -> list[str]:
    root = os.path.join(project.root, "")
    own = OWN_FOLDERS.get(home.partition("/")[0])
    return [path.removeprefix(root) for path in walk(root + home, own, False)]


def walk(folder: str, own: toolkits.Toolkit | None, in_feature: bool) -> Iterator[str]:
    """The specs in and below a folder. `own` is the tool whose own folder it lies in, if any."""
    try:
        with os.scandir(folder) as found:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in found}
    except OSError:
        return
    in_feature = in_feature or is_feature_folder(folder, entries)
    for entry, is_folder in sorted(entries.items(), key=lambda one: one[::-1]):
        if is_folder and is_searched(entry):
            yield from walk(f"{folder}/{entry}", own or OWN_FOLDERS.get(entry), in_feature)
        elif not is_folder and is_spec_name(folder, entry, own, in_feature):
            yield f"{folder}/{entry}"


def is_spec_name(folder: str, file: str, own: toolkits.Toolkit | None, in_feature: bool) -> bool:
    if own and own.put_away and f"/{own.put_away.partition('?')[0]}" in f"{folder}/":
        return False
    if own and not (folder.endswith("/specs") and "specs/*.md" in own.specs):
        return file.lower() in map(os.path.basename, own.specs)
    if in_feature and not own:  # Spec Kit's checklists/requirements.md is no spec of Kiro's.
        return file.lower() in _FEATURE_SPECS and not folder.endswith(("/checklists", "/contracts"))
    stem, suffix = os.path.splitext(file)
    is_markdown = suffix.lower() in SUFFIXES and not file.startswith(".")
    return is_markdown and not _NOT_A_SPEC.fullmatch(stem.strip("_"))


def is_feature_folder(folder: str, names: Collection[str]) -> bool:
    if len(names) < 2 or folder.endswith("/specs"):
        return False
    present = {one.lower() for one in names}
    if "specs" in present and "proposal.md" not in present:  # A project has specs/ too.
        return False
    return any(len(signs & present) > 1 for signs in _SIGNS)


def is_searched(folder: str) -> bool:
    return not folder.startswith(".") and folder != "_templates"


def _plain(path: str) -> str:
    """The path without the parts that a person may leave out."""
    return path.removeprefix("./").removeprefix("specs/").removesuffix(".md").rstrip("/")
