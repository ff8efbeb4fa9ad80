"""The prompts. What the runner adds has a fixed budget, however long the plan and the log grow."""

import re
from collections.abc import Iterable, Sequence

from . import agents
from .files import read_bytes, read_text
from .formats import progress, specs
from .formats.tasks import Task, TaskList
from .project import PROMPTS
from .records.attempts import MOST, key
from .run import Run
from .text import head, some

# In characters.
TASK, PATTERNS, RECENT, MEMORY, FAILURE, DIFF = 3000, 1200, 1200, 1200, 2200, 60_000


def build(run: Run, task_list: TaskList, task: Task, notes: Iterable[str]) -> str:
    is_prd = run.ownership.is_prd
    done = 'set its `"passes"` (or the like) to true' if is_prd else "tick it and its steps, `[x]`"
    block = 'add `"blocked": "<reason>"`' if is_prd else "add a line `Blocked: <reason>` under it"
    checks = ", ".join(f"`{check}`" for check in run.project.config.checks) or "none configured"
    described = _describe(run, task_list, task)
    tried = run.attempts[key(task)]
    facts = (
        f"- When it is done, {done}. To block it, {block}.\n"
        f"- Progress log: `{run.ownership.progress_file}`\n"
        f"- Checks: {checks}"
    )
    return _prompt(
        run,
        "build",
        ("Your task", f"{described}\n{facts}"),
        *_past(run, f"{task.title}\n{described}", recent=True),
        ("Notes from a person", "\n\n".join(notes)),
        (f"Attempt {tried.attempts + 1} of {MOST}: what went before", head(tried.failure, FAILURE)),
    )


def plan(run: Run, task_list: TaskList, notes: Iterable[str], failure: str, audit: bool) -> str:
    name, counts, paths = run.ownership.task_file, task_list.counts(), specs.paths(run.project)
    state = f"It holds {counts['total']} tasks, {counts['done']} of them done."
    if task_list.leftover_line:
        state += f" Line {task_list.leftover_line} tells of pending work that has no box."
    elif task_list.needs_converting:
        state = "It holds text but no task in the format above: convert it, losing nothing."
    job = f"Task file: `{name}`. {state}\n\nSpecs: {some(paths, 100) or 'none'}"
    if audit:
        job += (
            "\n\nThis is the closing audit: every task is ticked. Trust no tick. Compare each spec "
            "with the code and its tests, and add an open task for whatever is not met."
        )
    if run.options.scope:
        job += f"\n\nPlan only this piece of work, and keep the other tasks:\n{run.options.scope}"
    openings = (read_bytes(run.project.root / path)[:300] for path in paths[:50])
    query = "\n".join([run.options.scope, *(text.decode(errors="ignore") for text in openings)])
    finished = [task.title for task in task_list.tasks if task.done]
    return _prompt(
        run,
        "plan",
        ("Your job", job),
        *_past(run, query, finished=finished),
        ("Notes from a person", "\n\n".join(notes)),
        ("Why the last plan was refused", head(failure, FAILURE)),
    )


def review(
    run: Run, task_list: TaskList, task: Task, doubts: Sequence[str], claim: str, diff: str
) -> str:
    described = _describe(run, task_list, task)
    if len(diff) > DIFF:
        diff = head(diff, DIFF) + "\n[The diff is cut here. Read the changed files for the rest.]"
    return _prompt(
        run,
        "review",
        ("The task", described),
        ("Causes for doubt", "\n".join(f"- {doubt}" for doubt in doubts)),
        ("", run.memory.context(f"{task.title}\n{described}", budget=MEMORY)),
        ("What the agent said", claim and fenced(claim)),
        ("The diff", fenced(diff or "(nothing changed)")),
        # Last, so that an agent that only echoes its prompt never ends on a verdict.
        ("Your verdict", "Give your reasons, then the verdict alone on the last line."),
    )


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`{3,}", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _prompt(run: Run, mode: str, *sections: tuple[str, str]) -> str:
    root = run.project.root
    parts = [read_text(root / PROMPTS[mode])]
    if not agents.loads_agents_md(run.project, run.role(mode)):
        parts.append(read_text(root / "AGENTS.md"))
    parts += [f"## {title}\n\n{body}" if title else body for title, body in sections if body]
    return "\n\n".join(part.strip() for part in parts if part.strip()) + "\n"


def _describe(run: Run, task_list: TaskList, task: Task) -> str:
    text = task_list.describe(task).strip()
    if len(text) > TASK:
        text = head(text, TASK) + "\n[Cut here. Read the rest of this task in the task file.]"
    place = f"- Id: {task.id}, at line {task.line} of `{run.ownership.task_file}`"
    return f"{text}\n\n{place}" + (f"\n- Spec: {some(task.specs, 10)}" if task.specs else "")


def _past(
    run: Run, query: str, *, recent: bool = False, finished: Sequence[str] = ()
) -> list[tuple[str, str]]:
    log = progress.load(run.project)
    patterns = "\n".join(f"- {pattern}" for pattern in log.patterns)
    if len(patterns) > PATTERNS:
        more = f"\n[More stand at the top of `{run.ownership.progress_file}`.]"
        patterns = patterns[:PATTERNS].rpartition("\n")[0] + more
    entries = log.recent(2) if recent else []
    latest = "\n".join(head(entry.text.strip(), RECENT // len(entries)) for entry in entries)
    return [
        ("Codebase Patterns", patterns),
        ("Latest progress", latest and fenced(latest)),
        ("", run.memory.context(query, budget=MEMORY, finished=finished)),
    ]
