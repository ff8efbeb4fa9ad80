import json
import random
import subprocess
import sys

import pytest

from ralph_init.runner.background import MEMORY
from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory
from ralph_init.runner.memory.table import Table
from ralph_init.runner.project import Project
from tests.memory.support import KINDS, counts, entry, learn, on_disk, run, stored
from tests.support import ralph_init, write

INSIGHTS = ".ralph/memory/insights.json"


def test_the_files_are_created_by_the_first_write_only(tmp_path):
    memory = Memory(Project(tmp_path))
    memory.catch_up(progress.parse(""))
    memory.save()
    assert run(tmp_path)["insights"] == 0
    assert not list(tmp_path.iterdir())
    learn(tmp_path, entry("1", "Money is in cents"))
    assert sorted(on_disk(tmp_path)) == sorted(f"{kind}.json" for kind in KINDS)
    fields = ["id", "context", "learning", "tags", "occurrences", "createdAt", "lastSeen"]
    assert list(stored(tmp_path, "insights")[0]) == fields


@pytest.mark.parametrize(
    ("indent", "newline", "mark"), [(2, "\n", ""), (4, "\r\n", "\ufeff"), ("\t", "\n", "")]
)
def test_a_write_leaves_other_tools_records_byte_for_byte(tmp_path, indent, newline, mark):
    records = [{"learning": f"Café rule {n}", "timestamp": "x", "mine": [1.50]} for n in range(9)]
    document = {"version": "1.0.0", "owner": {"a": []}, "insights": records}
    before = mark + (json.dumps(document, indent=indent) + "\n").replace("\n", newline)
    write(tmp_path, {INSIGHTS: before})
    run(tmp_path, "add-insight", "Something new")
    after = (tmp_path / INSIGHTS).read_bytes().decode()
    end = before.rindex("}", 0, before.rindex("]")) + 1
    assert after.startswith(before[:end] + ",") and after.endswith(before[end:])
    assert after.count("\n") == before.count("\n") + 1
    assert after.count("\n") == after.count(newline)
    assert stored(tmp_path, "insights")[:9] == records


def test_any_document_survives_any_edits():
    chance = random.Random(2)
    texts = ['"', "]", "}", "\\", ",", "insights", "\n", "é", "\ud800", "\u2028", '"insights": [']

    def record():
        return {"learning": "".join(chance.choices(texts, k=3)), "insights": [{}, chance.random()]}

    for _ in range(200):
        members = [("insights", [record() for _ in range(chance.randrange(4))]), ("x", record())]
        chance.shuffle(members)
        expected = dict(members)
        text = json.dumps(expected, indent=chance.choice([None, 0, 2]))
        table = Table("insights", text.encode())
        for _ in range(4):
            table.add(record())
            table.update(chance.choice(list(table.rows)), occurrences=chance.random())
            if chance.random() < 0.6:
                table.remove(chance.choice(list(table.rows)))
            data = table.render()
            assert json.loads(data) == {**expected, "insights": list(table.rows.values())}


@pytest.mark.parametrize(
    "damage",
    [
        "",
        '{"version": "1.0.0", "insights": [{"learning": "cut',
        "[]",
        '{"insights": {}}',
        '{"insights": [3]}',
        '{"insights": [{"context": "no learning"}]}',
        '{"insights": [], "learnedFrom": [[]]}',
        '{"version": "2.0.0", "insights": []}',
        '<<<<<<< HEAD\n{"insights": []}\n=======\n{}\n>>>>>>> other\n',
        pytest.param("[" * 100_000, id="deep"),
        b"\xff\xfe{",
    ],
)
def test_a_damaged_file_is_named_and_left_alone(tmp_path, damage):
    write(tmp_path, {INSIGHTS: damage})
    before = on_disk(tmp_path)
    with pytest.raises(Refusal, match=INSIGHTS):
        learn(tmp_path, entry("1", "Money is in cents"))
    assert on_disk(tmp_path) == before


def test_commands_refuse_a_damaged_file(tmp_path):
    write(tmp_path, {INSIGHTS: "{"})
    done = ralph_init(tmp_path, "memory", "add-insight", "Anything")
    assert done.returncode == 2
    assert f"git restore {INSIGHTS}" in done.stderr
    assert on_disk(tmp_path) == {"insights.json": b"{"}


def test_writers_in_several_processes_lose_nothing(tmp_path):
    script = (
        "import sys, pathlib; from ralph_init.runner import memory, project\n"
        "for n in range(15):\n"
        "    with memory.editing(project.Project(pathlib.Path())) as mine:\n"
        "        memory.notes.add(mine.insights, f'Rule {sys.argv[1]}-{n}', '')\n"
        "        memory.notes.add(mine.insights, 'Shared', '')\n"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, n], cwd=tmp_path) for n in "1234"]
    assert [writer.wait() for writer in writers] == [0] * 4
    found = counts(tmp_path)
    assert found.pop("Shared") == 60
    assert list(found.values()) == [1] * 60


def test_a_read_only_memory_recalls_what_it_learns_and_writes_nothing(tmp_path):
    memory = Memory(Project(tmp_path), read_only=True)
    memory.learn(progress.parse(entry("1", "Money is in cents")))
    memory.save()
    assert "Money is in cents" in memory.context("Format money", budget=MEMORY)
    assert not list(tmp_path.iterdir())
