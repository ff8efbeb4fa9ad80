"""What a person or an agent removes stays away."""

import sys

import pexpect
import pytest

from ralph_init.runner.background import MEMORY
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory
from ralph_init.runner.project import Project
from tests.memory.support import catch_up, counts, entry, learn, on_disk, run, store, stored
from tests.support import git, make_repo, ralph_init, write

FALSE, TRUE = "The server listens on port 3000", "The server logs to a file"


def forgotten(root, text):
    result = run(root, "forget", text)
    return [
        each.get("learning") or each["name"] for each in result["insights"] + result["entities"]
    ]


@pytest.mark.parametrize("with_git", [True, False])
def test_nothing_brings_a_forgotten_insight_back(tmp_path, with_git):
    root = tmp_path / "project"
    log = progress.fresh_log([FALSE]) + entry("1", FALSE, TRUE)
    (make_repo if with_git else write)(root, {"progress.txt": log})
    run(root, "export", "-o", export := tmp_path / "export.json")
    assert forgotten(root, "PORT 3000") == [FALSE, FALSE]
    reworded = "the servers listen on port 3000."
    archived = progress.fresh_log([reworded]) + entry("0", FALSE)
    write(root, {"archive/2024-01-01-x/progress.txt": archived})
    write(root, {"progress.txt": log + entry("2", reworded)})
    assert run(root, "import", export)["added"] == {
        "entities": 0,
        "relationships": 0,
        "insights": 0,
    }
    assert (counts(root), stored(root, "entities")) == ({TRUE: 1}, [])
    assert b"port 3000" not in b"".join(on_disk(root).values())
    assert [each["learning"] for each in run(root, "query", "server")["insights"]] == [TRUE]
    assert forgotten(root, FALSE) == []


def test_a_restore_does_not_bring_it_back_but_a_person_can(tmp_path):
    write(tmp_path, {"progress.txt": entry("1", FALSE)})
    run(tmp_path, "cleanup", "--yes")
    run(tmp_path, "add-insight", FALSE)
    assert forgotten(tmp_path, FALSE) == [FALSE]
    run(tmp_path, "restore")
    assert counts(tmp_path) == {}
    assert run(tmp_path, "add-insight", FALSE)["added"]
    assert FALSE in Memory(Project(tmp_path)).context("Move the server", budget=MEMORY)


def test_a_whole_sentence_removes_only_itself_and_a_part_all_that_have_it(tmp_path):
    learnings = ["Use pnpm", "Never use pnpm in CI", "Use pnpm for installs", "Use pnpmfile hooks"]
    store(tmp_path, insights=[{"learning": each} for each in learnings])
    assert forgotten(tmp_path, "use pnpm") == learnings[:1]
    assert forgotten(tmp_path, "use pnpm") == []
    assert forgotten(tmp_path, "pnpm") == learnings[1:3]
    assert list(counts(tmp_path)) == learnings[3:]


@pytest.mark.parametrize("text", ["zebra", "", "...", "x" * 2001])
def test_text_that_matches_nothing_is_refused(tmp_path, text):
    make_repo(tmp_path, {"progress.txt": entry("1", FALSE)})
    done = ralph_init(tmp_path, "memory", "forget", text)
    assert done.returncode == 2 and done.stderr.startswith("error: ")
    assert git(tmp_path, "status", "--porcelain") == ""


@pytest.mark.parametrize(("answer", "left"), [("n", 2), ("y", 0)])
def test_a_terminal_is_asked_before_several_go(tmp_path, answer, left):
    learn(tmp_path, entry("1", FALSE, TRUE))
    command = ["-m", "ralph_init", "memory", "forget", "server"]
    child = pexpect.spawn(sys.executable, command, cwd=tmp_path, encoding="utf-8")
    child.expect(f"(?s){FALSE}.*{TRUE}.*for good")
    child.sendline(answer)
    child.expect(pexpect.EOF)
    assert len(counts(tmp_path)) == left


@pytest.mark.parametrize(
    "learnings",
    [
        f"- Learnings:\n  - {FALSE}\n  - {TRUE}\n",
        f"- Learnings:\r\n  1. {TRUE}\r\n  2. The server listens\r\n     on port 3000\r\n",
        f"**Learnings:** {FALSE}\n- {TRUE}\n",
    ],
)
def test_the_log_is_shown_without_it(tmp_path, learnings):
    text = f"{progress.fresh_log([FALSE, TRUE])}## 2026-01-01 - 1\n{learnings}"
    write(tmp_path, {"progress.txt": text})
    run(tmp_path, "forget", FALSE)
    memory, log = Memory(Project(tmp_path)), progress.parse(text)
    assert memory.patterns(log) == [TRUE]
    shown = memory.entry_text(log.entries[0])
    assert TRUE in shown and "3000" not in shown and "listens" not in shown


@pytest.mark.parametrize(
    ("quoted", "left"),
    [
        (FALSE, [TRUE]),
        (f'"{FALSE}."', [TRUE]),
        (f"{FALSE} (seen 3 times)", [TRUE]),
        ("The server listens on po…", [TRUE]),
        (f"{FALSE} — it is 8080 now", [TRUE]),
        (f'"{FALSE}" (it is 8080 now)', [TRUE]),
        ("The server", [FALSE, TRUE]),
        ("Something else", [FALSE, TRUE]),
    ],
)
def test_an_agent_retires_the_one_note_that_it_quotes(tmp_path, quoted, left):
    log = entry("1", FALSE, TRUE) + entry("2", more=f"- Forget: {quoted}") + entry("3", FALSE)
    write(tmp_path, {"progress.txt": log})
    catch_up(tmp_path)
    assert list(counts(tmp_path)) == left
    run(tmp_path, "add-insight", FALSE)
    catch_up(tmp_path)
    assert FALSE in counts(tmp_path)


def test_a_recurring_cause_can_be_forgotten(tmp_path):
    cause = {"learning": "check `make` failed: 3 errors", "tags": ["rejection", "recurring"]}
    store(tmp_path, insights=[cause])
    assert forgotten(tmp_path, "3 errors") == [cause["learning"]]
    assert run(tmp_path)["recurring"] == []
