"""A script that stands in for a coding agent in `ralph-init demo`. No model is involved.

Like any agent, it gets the prompt on standard input and its task in RALPH_TASK. Its first try at
the second task is wrong on purpose, and its test of the third is shallow. It mends each only when
the prompt shows what the loop has found.
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

PLAN_FILE = Path("IMPLEMENTATION_PLAN.md")

ADD_TIP = """\
def add_tip(cents, percent):
    return cents + (cents * percent + 50) // 100
"""
CARELESS_SPLIT = """\
def split(cents, people):
    return [cents // people] * people
"""
SPLIT = """\
def split(cents, people):
    share, spare = divmod(cents, people)
    return [share + (person < spare) for person in range(people)]
"""
GUARDED_SPLIT = SPLIT.replace(
    "    share,", '    if people < 1:\n        raise ValueError("nobody to pay")\n    share,'
)
TEST = """\
import unittest

from {module} import *


class Test(unittest.TestCase):
    def test_{name}(self):
        {assertion}
"""


class Task(NamedTuple):
    title: str
    spec: str
    module: str
    code: str
    test: str
    assertion: str
    learning: str


TASKS = (
    Task(
        "Add a tip to the bill",
        "tip",
        "tip",
        ADD_TIP,
        "tip_is_rounded",
        "self.assertEqual(add_tip(1999, 15), 2299)",
        "Amounts are whole cents, never floats",
    ),
    Task(
        "Split the bill evenly",
        "split",
        "shares",
        SPLIT,
        "no_cent_is_lost",
        "self.assertEqual(split(1000, 3), [334, 333, 333])",
        "Integer division drops cents: hand out the remainder from `divmod`",
    ),
    Task(
        "Refuse to split among nobody",
        "split",
        "shares",
        GUARDED_SPLIT,
        "nobody_is_refused",
        "self.assertRaises(Exception, split, 1000, 0)",
        "Bad arguments raise ValueError",
    ),
    Task(
        "Meet criterion 2",
        "split",
        "shares",
        GUARDED_SPLIT,
        "nobody_is_refused",
        "self.assertRaises(ValueError, split, 1000, 0)",
        "Name the exception that a test expects",
    ),
)
PLANNED = TASKS[:3]
# By a word of the criterion: the task whose test shows it, and an edit that makes it false.
PROOFS = {
    "2299": (TASKS[0], " + 50)", ")"),
    "334": (TASKS[1], "person < spare", "person < 0"),
    "ValueError": (TASKS[2], "people < 1", "people < 0"),
}


def plan() -> None:
    if PLAN_FILE.read_text().strip():
        print("Scripted agent: I have no task to add.")
        return
    specs = {spec: next(Path("specs").glob(f"*{spec}*.md")) for spec in ("tip", "split")}
    lines = [f"- [ ] {task.title} ({specs[task.spec].as_posix()})\n" for task in PLANNED]
    PLAN_FILE.write_text("# Plan\n\n" + "".join(lines))
    print(f"Scripted agent: I planned {len(PLANNED)} tasks.")


def audit(prompt: str) -> None:
    asked = prompt.partition("\n## Criteria\n")[2]
    proofs: list[dict[str, object]] = []
    for number, text in re.findall(r"(?m)^(\d+)\. (.+)", asked):
        task, old, new = next(proof for word, proof in PROOFS.items() if word in text)
        if "still passes with the break" in asked:
            claim: dict[str, object] = {"unmet": "Its test accepts any exception at all"}
        else:
            run = f"python3 -B -m unittest test_{task.test}"
            claim = {"run": run, "break": {"file": f"{task.module}.py", "old": old, "new": new}}
        proofs.append({"criterion": int(number), **claim})
    Path(os.environ["RALPH_PROOFS"]).write_text(json.dumps({"proofs": proofs}))
    print("Scripted agent: I have written down what I think of each criterion.")


def build(title: str, prompt: str) -> None:
    task = next(task for task in TASKS if title.startswith(task.title))
    is_repair = f"FAIL: test_{task.test}" in prompt
    is_careless = task.code == SPLIT and not is_repair
    source, test = f"{task.module}.py", f"test_{task.test}.py"
    Path(source).write_text(CARELESS_SPLIT if is_careless else task.code)
    Path(test).write_text(TEST.format(module=task.module, name=task.test, assertion=task.assertion))
    PLAN_FILE.write_text(PLAN_FILE.read_text().replace(f"[ ] {task.title}", f"[x] {task.title}"))
    if is_careless:
        print("Scripted agent: all done, and every test passes! (It never ran them.)")
        return
    with Path("progress.txt").open("a") as log:
        log.write(
            f"\n## {time.strftime('%Y-%m-%d %H:%M')} - {TASKS.index(task) + 1}\n"
            f"- {task.title}\n- Files changed: {source}, {test}\n"
            f"- **Learnings for future iterations:**\n  - {task.learning}\n---\n"
        )
    if task not in PLANNED:
        print(f"Scripted agent: I made {test} strict.\nCOMMIT: Test which error is raised")
        return
    did = "read the failure in my prompt, and repaired" if is_repair else "wrote"
    print(f"Scripted agent: I {did} {source}.\nCOMMIT: {task.title}")


def main() -> None:
    prompt = sys.stdin.read()
    mode, title = os.environ["RALPH_MODE"], os.environ.get("RALPH_TASK", "")
    if "RALPH_PROOFS" in os.environ:
        audit(prompt)
    elif mode == "plan":
        plan()
    elif mode == "review" and f"+        {TASKS[-1].assertion}" in prompt:
        print("Scripted agent: the test has become stricter.\nVERDICT: approve")
    elif mode == "build" and title.startswith(tuple(task.title for task in TASKS)):
        build(title, prompt)
    else:
        sys.exit("Scripted agent: that is not in my script. Choose a real agent in ralph.toml.")


if __name__ == "__main__":
    main()
