"""Tells the terminal and the run history what happens, and keeps it for the closing summary."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..formats.tasks import Task, TaskList
from ..limits import Spending
from ..project import Project
from ..system.commands import Result
from ..text import duration, one_line, some, tail
from . import console
from .history import History

_RECORDED = ("command", "passed", "flaky", "seconds", "output", "log")


class Page(NamedTuple):
    """What the journal knows of one iteration: an attempt at a task, a plan or an audit."""

    iteration: int
    mode: str
    task: str
    task_id: str
    specs: Sequence[str]
    attempt: int
    worker: int = 1

    @property
    def title(self) -> str:
        if self.mode == "audit":
            return f"Audit of {one_line(self.specs[0])}"
        return one_line(self.task) or "Planning"


class Journal:
    def __init__(self, project: Project, history: History) -> None:
        self.project, self.history = project, history
        self.iteration = 0
        self.open_pages: dict[Page, float] = {}  # Each with the time at which it began.
        self.finished: list[str] = []
        self.set_aside: dict[str, str] = {}  # Each ref, with what it holds.
        self.waiting_inputs: list[str] = []  # Edited during the run, and not committed.
        self.spent_on: dict[str, Spending] = defaultdict(Spending)
        self._noticed: set[str] = set()

    @property
    def kept_folder(self) -> Path:
        """Where this run keeps files that git must not or cannot hold."""
        return self.project.state_dir / "kept" / self.history.run

    def notice(self, text: str, about: str = "") -> None:
        """Warns once a run for each text, or for each thing that it is `about`."""
        if (about or text) not in self._noticed:
            self._noticed.add(about or text)
            console.warn(text)
            self.history.add("notice", text=text)

    def tell_of_flaky(self, results: Sequence[Result]) -> None:
        for check in (result for result in results if result.flaky):
            text = f"The check `{check.command}` is flaky: it failed, then passed unchanged."
            self.notice(f"{text}\n{check.cause}\nIts output is in {check.log}", about=text)

    def resumed(self, task: str, ref: str) -> None:
        self.history.add("resumed", task=task, ref=ref)
        self.set_aside.pop(ref, None)

    def record_ref(self, ref: str, paths: Collection[str], task: str) -> None:
        about = {"iteration": self.iteration, "task": task, "kind": ref.split("/")[2], "ref": ref}
        self.history.add("set_aside", **about, paths=list(paths)[:100])

    def tell_of_ref(self, why: str, ref: str, paths: Collection[str], task: str = "") -> None:
        """The command only shows the work: one that applied it could undo later work."""
        self.record_ref(ref, paths, task)
        self.set_aside[ref] = some(paths, 3)
        console.warn(f"{why}: {some(paths)}\nTo see it: git show {ref}")

    def begin(
        self,
        worker: int,
        mode: str,
        attempt: int,
        task_list: TaskList,
        task: Task | None = None,
        spec: str = "",
    ) -> Page:
        self.iteration += 1
        page = self._page(mode, attempt, task)._replace(worker=worker)
        page = page._replace(specs=(spec,)) if spec else page
        self.open_pages[page] = self.history.add("attempt_started", **page._asdict())["time"]
        counts = task_list.counts()
        details = [f"{counts['done']} of {counts['total']} done"] if task else []
        details += [f"attempt {attempt}"] if attempt > 1 else []
        console.say()
        console.say(" · ".join([f"[{page.iteration}] {page.title}", *details]), console.BOLD)
        return page

    def end(
        self,
        page: Page,
        result: str,
        reason: str,
        task_list: TaskList,
        *,
        commit: str | None = None,
        files: Collection[str] = (),
        checks: Sequence[Result] = (),
        review: Mapping[str, object] | None = None,
        said: str = "",
    ) -> None:
        seconds = time.time() - self.open_pages.pop(page, time.time())
        self.history.add(
            "attempt_ended",
            **page._asdict(),
            result=result,
            reason=reason,
            seconds=seconds,
            commit=commit,
            files=list(files)[:200],
            checks=[{name: getattr(one, name) for name in _RECORDED} for one in checks],
            review=review,
            said=tail(said.strip(), 3000),
            tasks=task_list.counts(),
        )
        spent = self.spent_on[page.task or page.title]
        cost = duration(seconds) + (f"; so far {spent}" if spent.is_known else "")
        if result == "blocked":
            console.bad(f"blocked: {reason}")
        elif result == "rejected":
            console.bad(f"not accepted: {one_line(reason, 300)} ({cost})")
        elif result != "interrupted":
            saved = f"committed {commit[:7]}" if commit else "nothing to commit"
            line = f"{reason or 'done'}; {saved} ({cost})"
            if result == "audited":  # It gets no tick, since it may have found faults.
                console.say(f"  {line}")
            else:
                console.good(line)
        if result == "done":
            self.finished.append(page.task)

    def blocked(
        self, task: Task, attempts: int, reason: str, task_list: TaskList, commit: str | None
    ) -> None:
        self.end(self._page("build", attempts, task), "blocked", reason, task_list, commit=commit)

    def _page(self, mode: str, attempt: int, task: Task | None) -> Page:
        about = (task.title, task.id, task.specs) if task else ("", "", ())
        return Page(self.iteration, mode, *about, attempt)
