"""`status --watch`."""

import time
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from ralph_init.runner.errors import Refusal, explain
from ralph_init.runner.project import Project
from ralph_init.runner.text import one_line

from . import status, terminal
from .overview import Overview

_PAUSE = 0.5
_FEWEST_ACTIONS, _MOST_ACTIONS = 3, 15


class Watcher:
    """Keeps the last good view, since an agent may be half-way through writing the task file."""

    def __init__(self, view: Overview) -> None:
        self.view = view
        self.problem = ""

    def wait_and_look(self) -> None:
        time.sleep(_PAUSE)
        try:
            self.view = Overview(Project(self.view.project.root))
            self.problem = ""
        except (Refusal, OSError) as error:
            self.problem = explain(error)

    def screen(self, width: int, height: int) -> Group:
        view = self.view
        top, *lower = (
            [Text.from_ansi(line) for line in block(view, width)]
            for block in (status.summary, status.attention, status.by_spec)
        )
        if self.problem:
            top.append(Text(one_line(f"Out of date: {self.problem}", 400), "yellow"))
        below = [line for block in lower if block for line in (Text(), *block)]
        room = height - len(top) - len(below) - 3
        each = max(min(max(room, _FEWEST_ACTIONS), _MOST_ACTIONS) // max(len(view.at_work), 1), 1)
        actions = [
            f"{iteration.worker}│ " * view.has_several_jobs + action
            for iteration in view.at_work
            for action in view.latest_actions(iteration, each)
        ]
        if view.running and actions:
            top += [Text(), Text("Latest actions", "bold")]
            top += [Text("  " + one_line(action, width)) for action in actions]
        lines = [*top, *below, *[Text()] * height][: height - 1]
        lines.append(Text("Ctrl-C leaves this view; the loop is not affected.", "dim"))
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return Group(*lines)


def watch(view: Overview) -> None:
    watcher = Watcher(view)
    with suppress(KeyboardInterrupt):
        (_on_screen if terminal.is_capable() else _into_pipe)(watcher)


def _on_screen(watcher: Watcher) -> None:
    console = Console()
    try:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                live.update(watcher.screen(max(console.width, 20), console.height), refresh=True)
                watcher.wait_and_look()
    finally:
        terminal.show(status.as_text(watcher.view, terminal.width()))


def _into_pipe(watcher: Watcher) -> None:
    """Prints the status again after each event, until no loop runs."""
    shown = None
    while True:
        view = watcher.view
        if (seen := (view.state, view.last and view.last.latest)) != shown:
            terminal.show(("\n" if shown else "") + status.as_text(view, terminal.width()))
            shown = seen
        if not view.running:
            return
        watcher.wait_and_look()
        if watcher.problem and not view.lock_holder():
            raise Refusal(watcher.problem)
