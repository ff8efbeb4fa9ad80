"""Where other spec-driven tools keep their specs, supporting files and tasks."""

from fnmatch import fnmatchcase
from typing import NamedTuple


class Toolkit(NamedTuple):
    """One tool's layout. Paths are relative to the project, unless a comment says otherwise."""

    name: str
    task_files: str = ""  # A `*` stands for a feature's name.
    put_away: str = ""  # Where a finished feature's task file goes. `{}` is the feature's name.
    homes: tuple[str, ...] = ()  # The folders that hold its specs.
    guides: tuple[str, ...] = ()  # What the agent of every task is pointed to.
    specs: tuple[str, ...] = ()  # The specs, relative to a feature's folder.
    reading: tuple[str, ...] = ()  # The supporting files, relative to a feature's folder.
    own_folder: str = ""  # Nothing in there is a spec, unless `specs` says so.
    task_heading: str = ""  # A heading that starts with this pattern is a task.
    is_own_spec: bool = False  # The task file itself says what to build.
    state: tuple[str, str] | None = None  # The JSON file and key that name the feature in use.


TOOLKITS = (
    Toolkit(
        "Spec Kit",
        "specs/*/tasks.md",
        guides=(".specify/memory/constitution.md",),
        specs=("spec.md",),
        reading=("plan.md", "data-model.md", "contracts", "research.md", "quickstart.md"),
        # T001 or T-001, but not T001-T005.
        task_heading=r"T-?\d{2,}+[a-z]?+(?![^\W_]|\.\d| ?[-–,&+/] ?T-?\d|-\d)",
        state=(".specify/feature.json", "feature_directory"),
    ),
    Toolkit(
        "OpenSpec",
        "openspec/changes/*/tasks.md",
        put_away="openspec/changes/archive/????-??-??-{}/tasks.md",
        homes=("openspec/specs", "openspec/changes"),
        guides=("openspec/project.md", "openspec/config.yaml", "openspec/specs"),
        specs=("specs/**/spec.md", "specs/*.md"),
        reading=("proposal.md", "design.md"),
        own_folder="openspec",
    ),
    Toolkit(
        "Kiro",
        ".kiro/specs/*/tasks.md",
        homes=(".kiro/specs",),
        guides=(".kiro/steering",),
        specs=("requirements.md", "bugfix.md"),
        reading=("design.md",),
        own_folder=".kiro",
    ),
    Toolkit(
        "Task Master",
        ".taskmaster/tasks/tasks.json",
        guides=(".taskmaster/docs",),
        own_folder=".taskmaster",
        state=(".taskmaster/state.json", "currentTag"),
    ),
    Toolkit("Task Master", "tasks/tasks.json", guides=("scripts/prd.txt",)),
    Toolkit(
        "frankbria's Ralph",
        ".ralph/fix_plan.md",
        homes=(".ralph/specs",),
        guides=(".ralph/PROMPT.md", ".ralph/AGENT.md"),
    ),
    Toolkit("Ralph", ".ralph/prd.json"),
    Toolkit("frankbria's Ralph", "@fix_plan.md", guides=("PROMPT.md", "@AGENT.md")),
    Toolkit(
        "ralphex",
        "docs/plans/*.md",
        put_away="docs/plans/completed/{}.md",
        task_heading=r"(?i:task|iteration)\s[^:]{1,40}:|\d+\.(?=\s)",
        is_own_spec=True,
    ),
    Toolkit("ralphy", "PRD.md"),
    Toolkit("ralphy", "PRD.yaml"),  # Found only to say that it cannot be read.
    Toolkit("ralphy", "tasks.yaml"),
)
PLAIN = Toolkit("")
HOMES = ("specs", *[home for toolkit in TOOLKITS for home in toolkit.homes])


class Feature(NamedTuple):
    """What a task file's surroundings say of its tasks."""

    specs: tuple[str, ...] = ()  # Every task belongs to these.
    tag: str = ""  # Task Master's name for the list of tasks that is in use.


NO_FEATURE = Feature()


def of(task_file: str) -> Toolkit:
    return next((one for one in TOOLKITS if fnmatchcase(task_file, one.task_files)), PLAIN)


def feature_name(task_file: str) -> str:
    """The part of the path that names the feature. Empty if the tool has a single task file."""
    before, star, after = of(task_file).task_files.partition("*")
    return task_file.removeprefix(before).removesuffix(after) if star else ""


def put_away(task_file: str) -> str:
    """Where an agent may move a plan that it has finished. Empty if only its tool does that."""
    place = of(task_file).put_away
    return "" if "?" in place else place.format(feature_name(task_file))


def before_put_away(path: str) -> str:
    """The path that a feature's file had while the feature was open."""
    for toolkit in TOOLKITS:
        start = toolkit.put_away.partition("{}")[0]
        if start and fnmatchcase(path, f"{start}*"):
            return toolkit.task_files.partition("*")[0] + path[len(start) :]
    return path
