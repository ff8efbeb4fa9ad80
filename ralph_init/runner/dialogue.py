"""`./loop.sh answer`: its arguments, and the walk through the inbox in a terminal."""

import sys
from collections.abc import Sequence
from contextlib import suppress

from . import answering
from .errors import Refusal
from .newest import Newest
from .project import Project
from .records import console
from .records.inbox import Inbox, Item
from .repo.repository import Repository
from .system import lock

HELP = """\
usage: ./loop.sh answer [WHAT ["TEXT"]]

WHAT is an item's id, a task's id, or a unique part of a task's title.
With no argument, it goes through the inbox.

a task       It is unblocked, and gets TEXT and its work so far.
a concern    Later agents get TEXT.
a proposal   It is applied. With `no`, it is not.
a criterion  A manual one is signed off. With "no: what is wrong", it becomes a task.

With the TEXT `dismiss`, an item leaves the inbox and nothing else changes."""
_PROMPTS = {
    "blocked": "Your answer, or `go` to go on without one",
    "proposal": "Apply it? yes or no",
    "manual": 'Is it met? yes, or "no: what is wrong"',
    "unproven": "A hint for the auditor",
    "concern": "Your answer, or `dismiss`",
}


def command(project: Project, argv: Sequence[str]) -> None:
    if argv[:1] in (["-h"], ["--help"]):
        console.say(HELP)
        return
    if argv:
        answering.answer(project, argv[0].strip(), " ".join(argv[1:]))
    else:
        _walk_through(project)
    newest = Newest(project)
    if newest.task_list.ready() and not lock.holder(project):
        console.say(f"Next: {answering.go_on(project)}", console.BOLD)


def _walk_through(project: Project) -> None:
    if not (items := answering.items(Newest(project))):
        console.say("Nothing waits for you.")
    for number, item in enumerate(items, 1):
        if not (item.id and sys.stdin.isatty()):
            console.item(item)
            continue
        console.say(f"\n{number} of {len(items)}", console.DIM)
        console.item(item._replace(advice="", command=""))
        if item.kind == "proposal":
            ref = Inbox(project).raised[item.id]["ref"]
            console.say(Repository(project).git.ask("diff", f"{ref}^!") or "", console.DIM)
        try:
            _ask(project, item)
        except EOFError:
            return


def _ask(project: Project, item: Item) -> None:
    with suppress(ImportError):
        import readline  # It lets `input` take the arrow keys.

        # Or the second line of a pasted text would answer the next item.
        readline.parse_and_bind("set enable-bracketed-paste on")

    while True:
        text = input(f"{_PROMPTS[item.kind]} (Enter skips): ").strip()
        if text.lower() in ("q", "quit"):
            raise EOFError
        if text.lower() in ("", "s", "skip"):
            return
        try:
            answering.answer(project, item.id, "" if text.lower() == "go" else text)
            return
        except Refusal as error:
            console.bad(str(error))
