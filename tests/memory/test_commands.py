import json
import sys
from datetime import date

import pexpect
import pytest

from ralph_init.runner.memory.table import timestamp
from tests.memory.support import KINDS, OLD, counts, entry, on_disk, run, store, stored
from tests.support import git, make_repo, ralph_init, write


@pytest.fixture
def root(tmp_path):
    now = timestamp()
    store(
        root := tmp_path / "project",
        entities=[
            {"id": "e0", "type": "file", "name": "src/forgotten.ts", "updatedAt": OLD},
            {"id": "e1", "type": "file", "name": "src/cart.ts", "updatedAt": OLD},
            {"id": "e2", "type": "function", "name": "addItem", "updatedAt": now},
            {"type": "class", "name": "Undated"},
        ],
        relationships=[
            {"id": "r0", "fromId": "e1", "toId": "gone", "type": "uses"},
            {"id": "r1", "fromId": "e1", "toId": "e2", "type": "exports"},
            {"fromId": "Undated", "toId": "src/cart.ts", "type": "uses"},
        ],
        insights=[
            {"learning": "Said once, long ago", "tags": ["misc"], "timestamp": OLD},
            {"learning": "Carts expire", "tags": ["cart"], "occurrences": 4.0, "lastSeen": OLD},
            {"learning": "Authentication is by \x1b[2Jcookie", "tags": ["cart"], "lastSeen": now},
        ],
    )
    return root


def in_terminal(root, *args):
    command = ["-m", "ralph_init", "memory", *args]
    return pexpect.spawn(sys.executable, command, cwd=root, encoding="utf-8")


def test_stats_are_the_default(root):
    stats = run(root)
    assert (
        stats
        == run(root, "stats")
        == json.loads(ralph_init(root, "memory", "--json", "stats").stdout)
    )
    assert stats["entity_types"] == {"file": 2, "function": 1, "class": 1}
    assert stats["top_tags"] == {"cart": 2, "misc": 1}
    text = ralph_init(root, "memory").stdout
    assert "4 entities, 3 relationships, 3 insights" in text
    assert "Recent insights\n    1×  Authentication is by cookie" in text


def test_reading_sees_the_log_and_changes_nothing(root):
    make_repo(root, {"progress.txt": entry("1", "Refunds take days")})
    assert "Refunds take days" in ralph_init(root, "memory", "query", "refunding").stdout
    assert git(root, "status", "--porcelain", "--ignored") == ""


def test_reading_notices_a_longer_log_and_an_older_memory(root):
    make_repo(root, {"progress.txt": entry("1", "Refunds take days")})
    run(root, "add-insight", "Carts expire")
    assert [run(root)["insights"] for _ in range(2)] == [4, 4]
    git(root, "restore", ".ralph/memory")
    assert run(root)["insights"] == 4
    write(root, {"progress.txt": entry("1", "Refunds take days", "Prices include tax")})
    assert run(root)["insights"] == 5


def test_what_reading_keeps_of_a_log_follows_the_files(root):
    make_repo(root, {"a.py": "", "progress.txt": entry("1", "Refunds take days", files="a.py")})
    run(root, "add-insight", "Carts expire")
    first = run(root, "entities")
    (root / "a.py").unlink()
    assert run(root, "entities")["total"] == first["total"] - 1
    git(root, "restore", "a.py")
    assert run(root, "entities") == first
    write(root, {".ralph/memory/insights.json": "{"})
    assert ralph_init(root, "memory", "query", "refunds").returncode == 2


def test_a_query_covers_all_three_kinds(root):
    found = run(root, "query", "carts")
    assert found["insights"][0]["learning"] == "Carts expire"
    assert [each["name"] for each in found["entities"]] == ["src/cart.ts"]
    assert len(found["relationships"]) == 3
    assert "src/cart.ts exports addItem" in ralph_init(root, "memory", "query", "items").stdout
    assert len(run(root, "query", "auth")["insights"]) == 1


def test_a_query_that_finds_nothing_suggests_other_terms(root):
    assert "expire" in run(root, "query", "exprie")["suggestions"]
    done = ralph_init(root, "memory", "query", "zebra")
    assert (done.returncode, done.stdout.splitlines()[1]) == (0, "Try a broader term: cart, misc")


def test_lists_are_ordered_and_filtered(root):
    assert run(root, "insights")["insights"][0]["learning"] == "Carts expire"
    assert run(root, "insights", "--tag", "MISC")["total"] == 1
    assert "cart 2, misc 1" in ralph_init(root, "memory", "insights").stdout
    assert [e["name"] for e in run(root, "entities", "--type", "function")["entities"]] == [
        "addItem"
    ]
    assert "3 more" in ralph_init(root, "memory", "entities", "--limit", "1").stdout


def test_a_repeated_insight_merges_tags(root):
    result = run(root, "add-insight", "carts EXPIRE", "--tags", "Time, cart,")
    assert not result["added"] and result["insight"]["lastSeen"] > OLD
    assert (result["insight"]["occurrences"], result["insight"]["tags"]) == (5, ["cart", "time"])


def test_a_terminal_is_asked_for_context_and_tags(root):
    child = in_terminal(root, "add-insight", "Money is in cents")
    for question, answer in (("Context", "Billing"), ("Tags", "money, api")):
        child.expect(question)
        child.sendline(answer)
    child.expect(pexpect.EOF)
    added = stored(root, "insights")[-1]
    assert (added["context"], added["tags"]) == ("Billing", ["money", "api"])


def test_an_export_imports_once_however_often(root, tmp_path):
    path = root / f".ralph/memory-export-{date.today()}.json"
    assert run(root, "export")["path"] == str(path)
    assert list(json.loads(path.read_text())) == ["exportedAt", "version", *KINDS]
    before = on_disk(root)
    run(root, "import", path)
    assert on_disk(root) == before

    other = tmp_path / "other"
    clashing = [
        {"id": "e1", "type": "class", "name": "Other"},
        {"id": "mine", "type": "function", "name": "addItem"},
    ]
    store(other, entities=clashing, insights=[{"learning": "CARTS expire", "occurrences": 2}])
    assert run(other, "import", path)["added"] == {"entities": 3, "relationships": 3, "insights": 2}
    assert counts(other)["CARTS expire"] == 4
    [link] = run(other, "query", "addItem")["relationships"]
    assert (link["from"], link["toId"]) == ("src/cart.ts", "mine")
    once = on_disk(other)
    run(other, "import", path)
    assert on_disk(other) == once


@pytest.mark.parametrize("with_git", [True, False])
def test_cleanup_shows_confirms_and_is_undone(root, with_git):
    if with_git:
        make_repo(root, {})
    before = on_disk(root)
    unconfirmed = ralph_init(root, "memory", "cleanup")
    assert unconfirmed.returncode == 2 and "--yes" in unconfirmed.stderr
    assert "src/forgotten.ts" in unconfirmed.stdout
    assert not run(root, "cleanup", "--dry-run")["removed"]
    assert on_disk(root) == before
    removed = run(root, "cleanup", "--yes")
    assert [[each.get("id") for each in removed[kind]] for kind in KINDS] == [
        ["e0"],
        ["r0"],
        [None],
    ]
    assert [len(stored(root, kind)) for kind in KINDS] == [3, 2, 2]
    assert not with_git or "??" not in git(root, "status", "--porcelain")
    run(root, "restore")
    assert on_disk(root) == before
    assert ralph_init(root, "memory", "restore").returncode == 2


def test_cleanup_spares_what_was_used_while_it_asked_and_restore_keeps_it(root):
    child = in_terminal(root, "cleanup")
    child.expect("Remove them")
    run(root, "add-insight", "Said once, long ago")
    child.sendline("y")
    child.expect("Removed 1 entity, 1 relationship, 0 insights")
    run(root, "add-insight", "Learned later")
    run(root, "restore")
    assert [len(stored(root, kind)) for kind in KINDS] == [4, 3, 4]


@pytest.mark.parametrize(
    "args",
    [
        ("add-insight", " "),
        ("add-insight", "x" * 2001),
        ("query", ""),
        ("import", "missing.json"),
        ("import", "other.json"),
        ("import", "half.json"),
        ("export", "-o", ".ralph/memory/insights.json"),
        ("export", "-o", "."),
    ],
    ids=lambda args: " ".join(args)[:30],
)
def test_bad_input_is_refused_and_changes_nothing(root, args):
    half = '{"insights": [{"learning": "Fine"}], "entities": [{}]}'
    write(root, {"other.json": '{"name": "x"}', "half.json": half})
    before = on_disk(root)
    done = ralph_init(root, "memory", *args)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert on_disk(root) == before
