import json

from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory
from ralph_init.runner.project import Project
from tests.support import ralph_init, write

OLD = "2020-01-01T00:00:00.000Z"
KINDS = ("entities", "relationships", "insights")


def entry(task_id, *learnings, files="", more="", when="2024-03-15 14:30"):
    lines = [f"## {when} - {task_id}", "- Did the work"]
    lines += [f"- Files changed: {files}"] * bool(files) + [more] * bool(more)
    lines += ["- **Learnings for future iterations:**", *(f"  - {each}" for each in learnings)]
    return "\n".join([*lines, "---", ""])


def store(root, **tables):
    for kind, records in tables.items():
        text = json.dumps({"version": "1.0.0", kind: records}, indent=2)
        write(root, {f".ralph/memory/{kind}.json": text + "\n"})


def stored(root, kind):
    return json.loads((root / f".ralph/memory/{kind}.json").read_text("utf-8-sig"))[kind]


def counts(root):
    return {each["learning"]: each.get("occurrences") for each in stored(root, "insights")}


def on_disk(root):
    return {path.name: path.read_bytes() for path in root.glob(".ralph/memory/*")}


def learn(root, text="", files=None, deleted=(), task="A task"):
    write(root, files or {})
    for path in deleted:
        (root / path).unlink()
    memory = Memory(Project(root))
    memory.learn(progress.parse(text), [*(files or ()), *deleted], task)
    memory.save()


def catch_up(root):
    memory = Memory(project := Project(root))
    memory.catch_up(progress.load(project))
    memory.save()


def run(root, *args):
    done = ralph_init(root, "memory", *args, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
