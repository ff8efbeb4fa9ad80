"""P: the task file and the specs must name each other."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from ralph_init.lint.document import Document
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import toolkits
from ralph_init.runner.project import Project
from ralph_init.runner.text import head

if TYPE_CHECKING:
    from ralph_init.runner.formats.tasks.model import Task

_MARKDOWN_PATH = re.compile(r"(?<![\w./-])[\w./-]+\.(?i:md|markdown)\b")


@lru_cache(maxsize=1)
def _read(project: Project, task_file: Document | None) -> tuple[list["Task"], str]:
    """The tasks, or else why the loop would refuse the file."""
    if task_file is None or not task_file.text.strip():
        return [], ""
    from ralph_init.runner.formats import tasks  # Slow to import, and often not needed.

    try:
        return list(tasks.load(project).tasks), ""
    except Refusal as refusal:
        return [], str(refusal)


def _placed(scope: Scope) -> Iterator[tuple["Task", Document, int]]:
    """Each task, with the task file and the task's offset in it."""
    if plan := scope.task_file:
        starts = list(accumulate(len(line) + 1 for line in plan.text.split("\n")))
        for task in _read(scope.project, plan)[0]:
            yield task, plan, starts[min(max(task.line, 1), len(starts) - 1) - 1]


def _names_specs(scope: Scope) -> bool:
    """Whether this kind of task file names specs. Those of other tools do not."""
    return not toolkits.of(scope.project.config.task_file).name


def unplanned(scope: Scope) -> Iterator[Hit]:
    plan = scope.task_file if _names_specs(scope) else None
    tasks, _ = _read(scope.project, plan)
    named = {spec for task in tasks for spec in task.specs}
    if not plan or not tasks or (plan.path.endswith(".json") and not named):
        return
    missing = [s for s in scope.cards if s.path not in named and s.path.startswith("specs/")]
    if missing:
        mentions = _MARKDOWN_PATH.findall(plan.text)
        named = {mention.rpartition("specs/")[2].removeprefix("./") for mention in mentions}
        for spec in missing:
            name = spec.path.removeprefix("specs/")
            if name not in named and (_MARKDOWN_PATH.fullmatch(name) or name not in plan.text):
                yield Hit(spec, spec.top, f"No task in {plan.path} names this spec")


def missing_specs(scope: Scope) -> Iterator[Hit]:
    present = {spec.path for spec in scope.cards}
    for task, plan, offset in _placed(scope) if _names_specs(scope) else ():
        for name in task.specs if task.is_left else ():
            if not (name in present or os.path.exists(scope.project.root / name)):
                yield Hit(plan, offset, f'"{head(task.title, 60)}" names {name}, which is missing')


def tasks_without_specs(scope: Scope) -> Iterator[Hit]:
    tasks, _ = _read(scope.project, scope.task_file)
    most_do = 2 * sum(bool(task.specs) for task in tasks) >= len(tasks)
    if scope.cards and most_do and _names_specs(scope):
        for task, plan, offset in _placed(scope):
            if not task.specs and task.is_left:
                yield Hit(plan, offset, f'"{head(task.title, 60)}" names no spec')


def unknown_ids(scope: Scope) -> Iterator[Hit]:
    tasks, _ = _read(scope.project, scope.task_file)
    if any(task.after for task in tasks):
        from ralph_init.runner.formats.tasks.dependencies import Dependencies

        unknown = Dependencies(tasks, "").unknown
        for task, plan, offset in _placed(scope):
            for name in unknown.get(task, ()):
                text = (
                    f'"{head(task.title, 60)}" waits for {head(name, 60)}, which is no task\'s id'
                )
                yield Hit(plan, offset, text)


def broken_task_file(scope: Scope) -> Iterator[Hit]:
    if scope.task_file and (reason := _read(scope.project, scope.task_file)[1]):
        yield Hit(scope.task_file, 1, reason)


RULES = (
    Rule(
        "P001",
        "warning",
        "No task names the spec",
        "Run `./loop.sh plan`, or list the spec in the plan as already met.",
        "A spec that the plan does not name will not be built until its audit finds the gap. "
        "A mention anywhere in the task file counts. The rule waits until there are tasks, and "
        "leaves alone other tools' task files, and a `prd.json` whose stories name no specs.",
        unplanned,
        whole_file=True,
    ),
    Rule(
        "P002",
        "warning",
        "A task names a spec that does not exist",
        "Correct the path in the task, or restore the spec.",
        "The agent would build the task without its requirements. Finished tasks are not checked.",
        missing_specs,
    ),
    Rule(
        "P003",
        "warning",
        "A task names no spec",
        "Add the spec's path to the task, such as `(specs/export.md)`.",
        "The loop tells the agent which spec to read by the path in the task. Open tasks are "
        "checked where at least half of the tasks do name their specs.",
        tasks_without_specs,
    ),
    Rule(
        "P004",
        "error",
        "The loop cannot read the task file",
        "Correct the file: the loop refuses to start until then.",
        "The task file is read by the loop's own code, so the message is the one it would give. "
        "Tasks that wait for each other in a circle are refused too.",
        broken_task_file,
    ),
    Rule(
        "P005",
        "warning",
        "A task waits for an id that no task has",
        "Correct the id, or remove it.",
        "The loop takes an unknown id as met, so the task may start too early. It reads ids after "
        "`After:`, `Blocked by:` and `Depends on:`, and in a story's `dependsOn`.",
        unknown_ids,
    ),
)
