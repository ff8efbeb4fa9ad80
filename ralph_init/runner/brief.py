"""The prompts. What the runner adds has a fixed budget, however long the plan and the log grow."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .agents.calls import Prompt
from .arguments import Options
from .files import read_bytes, read_text
from .formats import progress, specs, tasks
from .formats.tasks import Task, TaskList
from .memory import Memory
from .project import PROMPTS, Project
from .records import backlog
from .records.attempts import MOST, Tried
from .repo import dependencies
from .text import fenced, head, some

# In characters.
TASK, PATTERNS, RECENT, MEMORY, FAILURE, DIFF = 3000, 1200, 1200, 1200, 2200, 60_000


class Brief(NamedTuple):
    project: Project  # In the workspace, so that a person's unsaved edits play no part.
    options: Options
    memory: Memory
    task_list: TaskList

    def build(self, task: Task, tried: Tried, resumed: str, notes: Iterable[str]) -> Prompt:
        is_prd, project = tasks.is_prd(self.task_list.name), self.project
        done = (
            'set its `"passes"` (or the like) to true' if is_prd else "tick it and its steps, `[x]`"
        )
        block = (
            'add `"blocked": "<reason>"`' if is_prd else "add a line `Blocked: <reason>` under it"
        )
        checks = ", ".join(f"`{check}`" for check in project.config.checks) or "none configured"
        described = self._describe(task)
        facts = (
            f"- When it is done, {done}. To block it, {block}.\n"
            f"- Progress log: `{project.relative(project.progress_file)}`\n"
            f"- Checks: {checks}\n"
            "- You are in the loop's own clone of the repository, with dependencies installed. "
            "Work only in here. A new file that git ignores is removed before the checks run.\n"
            f"- To add a dependency: {dependencies.advice(project)}."
        )
        before = f"{head(tried.failure, FAILURE)}\n\n{resumed}".strip()
        return self._prompt(
            "build",
            ("Your task", f"{described}\n{facts}"),
            *self._past(f"{task.title}\n{described}", recent=True),
            ("Notes from a person", "\n\n".join(notes)),
            (f"Attempt {tried.attempts + 1} of {MOST}: what went before", before),
        )

    def plan(self, failure: str, audit: bool, notes: Iterable[str]) -> Prompt:
        task_list, scope, paths = self.task_list, self.options.scope, specs.paths(self.project)
        state = "It holds {total} tasks, {done} of them done.".format(**task_list.counts())
        if task_list.leftover_line:
            state += f" Line {task_list.leftover_line} tells of pending work that has no box."
        elif task_list.needs_converting:
            state = "It holds text but no task in the format above: convert it, losing nothing."
        job = f"Task file: `{task_list.name}`. {state}\n\nSpecs: {some(paths, 100) or 'none'}"
        if audit:
            job += (
                "\n\nThis is the closing audit: every task is ticked. Trust no tick. Compare each "
                "spec with the code and its tests, and add an open task for whatever is not met."
            )
        if scope:
            job += f"\n\nPlan only this piece of work, and keep the other tasks:\n{scope}"
        openings = (read_bytes(self.project.root / path)[:300] for path in paths[:50])
        query = "\n".join([scope, *(text.decode(errors="ignore") for text in openings)])
        return self._prompt(
            "plan",
            ("Your job", job),
            *self._past(query, finished=[task.title for task in task_list.tasks if task.done]),
            ("Notes from a person", "\n\n".join(notes)),
            ("Why the last plan was refused", head(failure, FAILURE)),
        )

    def review(self, task: Task, doubts: Sequence[str], claim: str, diff: str) -> Prompt:
        described = self._describe(task)
        if len(diff) > DIFF:
            diff = (
                head(diff, DIFF) + "\n[The diff is cut here. Read the changed files for the rest.]"
            )
        return self._prompt(
            "review",
            ("The task", described),
            ("Causes for doubt", "\n".join(f"- {doubt}" for doubt in doubts)),
            ("", self.memory.context(f"{task.title}\n{described}", budget=MEMORY)),
            ("What the agent said", claim and fenced(claim)),
            ("The diff", fenced(diff or "(nothing changed)")),
            # Last, so that an agent that only echoes its prompt never ends on a verdict.
            ("Your verdict", "Give your reasons, then the verdict alone on the last line."),
        )

    def _prompt(self, mode: str, *sections: tuple[str, str]) -> Prompt:
        parts = [f"## {title}\n\n{body}" if title else body for title, body in sections if body]
        return Prompt(read_text(self.project.root / PROMPTS[mode]), parts)

    def _describe(self, task: Task) -> str:
        text = self.task_list.describe(task).strip()
        if len(text) > TASK:
            text = head(text, TASK) + "\n[Cut here. Read the rest of this task in the task file.]"
        place = f"- Id: {task.id}, at line {task.line} of `{self.task_list.name}`"
        return f"{text}\n\n{place}" + (f"\n- Spec: {some(task.specs, 10)}" if task.specs else "")

    def _past(
        self, query: str, *, recent: bool = False, finished: Sequence[str] = ()
    ) -> list[tuple[str, str]]:
        project, log = self.project, progress.load(self.project)
        if waiting := backlog.read(project.checkout).log:
            log = progress.parse(progress.merge(log.text, waiting))
        patterns = "\n".join(f"- {pattern}" for pattern in log.patterns)
        if len(patterns) > PATTERNS:
            more = f"\n[More stand at the top of `{project.relative(project.progress_file)}`.]"
            patterns = patterns[:PATTERNS].rpartition("\n")[0] + more
        entries = log.recent(2) if recent else []
        latest = "\n".join(head(entry.text.strip(), RECENT // len(entries)) for entry in entries)
        return [
            ("Codebase Patterns", patterns),
            ("Latest progress", latest and fenced(latest)),
            ("", self.memory.context(query, budget=MEMORY, finished=finished)),
        ]
