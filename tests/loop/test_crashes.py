"""The loop is killed at random moments while a person writes. Nothing is lost or laundered."""

import os
import random
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.loop.harness import PLAN, plan_of

NAMES = [f"part{letter}" for letter in "abcdefgh"]
# The app is broken for a moment in every attempt, and the agent commits it so.
AGENT = "break_app; tick; commit; git clean -fdxq; implement; echo $NAME >>shared.txt; repair_app"


class Person(threading.Thread):
    def __init__(self, loop, seed):
        super().__init__()
        self.loop, self.chance, self.leaves = loop, random.Random(seed), threading.Event()
        self.lines, self.commits = 0, []

    def run(self):
        while not self.leaves.wait(self.chance.uniform(0, 0.1)):
            self.lines += 1
            for name in ("notes.txt", "draft.txt", "local.env"):
                with (self.loop.root / name).open("a") as file:
                    file.write(f"mine {self.lines}\n")
            if self.chance.random() < 0.03:
                (self.loop.root / "own.txt").write_text(f"mine {self.lines}\n")
                subject = f"Mine {self.lines}"
                command = ["git", "commit", "-qm", subject, "own.txt"]
                if not subprocess.run(command, cwd=self.loop.root, capture_output=True).returncode:
                    self.commits.append(subject)


def descendants(pid):
    found = []
    with suppress(OSError):
        os.kill(pid, signal.SIGSTOP)  # So that it starts no other meanwhile.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            found += [
                one for child in children.read_text().split() for one in descendants(int(child))
            ]
    return [pid, *found]


def kill(pid, what):
    if what == "group":
        os.killpg(pid, signal.SIGKILL)
    for one in {"runner": lambda: [pid], "group": list, "tree": lambda: descendants(pid)}[what]():
        with suppress(ProcessLookupError):
            os.kill(one, signal.SIGKILL)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CRASH_SEEDS", 3))))
def test_every_task_lands_once_and_the_persons_work_stays_theirs(project, seed):
    files = {".gitignore": "*.env\n", "draft.txt": "", "own.txt": "", "shared.txt": ""}
    loop = project(tasks=NAMES, files=files, checks=["grep -q 'n \\* 2' app.py"]).agent(AGENT)
    person, chance, patience, kills = Person(loop, seed), random.Random(seed), 0.5, 0
    person.start()
    try:
        while True:
            with loop.start(start_new_session=True) as running:
                try:
                    output = running.communicate(timeout=chance.uniform(0.1, patience))[0]
                except subprocess.TimeoutExpired:
                    kill(running.pid, chance.choice(["runner", "group", "tree"]))
                    kills, patience = kills + 1, patience + 0.03
                    continue
            assert "Traceback" not in output, output
            if running.returncode == 0 or kills > 200:
                break
            kills += 10  # The person's own git command can be in the way for a moment.
    finally:
        person.leaves.set()
        person.join()

    assert (running.returncode, kills > 0) == (0, True), output
    assert loop.read(PLAN) == plan_of(*NAMES).replace("[ ]", "[x]")
    built = [subject for subject in loop.subjects if subject.startswith("Add")]
    assert built == [f"Add {name} (specs/app.md)" for name in NAMES]
    assert [subject for subject in loop.subjects if subject.startswith("Mine")] == person.commits
    written = "".join(f"mine {number + 1}\n" for number in range(person.lines))
    assert {loop.read(name) for name in ("notes.txt", "draft.txt", "local.env")} == {written}
    assert loop.dirty.replace(" M own.txt\n", "") == "M draft.txt\n?? notes.txt"
    assert loop.git("log", "--all", "-G^mine", "--format=%s").split("\n")[::-1] == (
        person.commits or [""]
    )
    ticks_have_work = (
        f"for n in $(grep -F '[x]' {PLAN} | cut -d' ' -f4); do test -e $n.py || exit; done"
    )
    loop.check_each_commit(f"{loop.settings['checks'][0]} && {ticks_have_work}")
