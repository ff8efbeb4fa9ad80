import random
import shutil

import pytest

from ralph_init.runner.background import MEMORY
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory, notes
from ralph_init.runner.memory.facts import declared
from ralph_init.runner.project import Project
from tests.memory.support import catch_up, counts, entry, learn, on_disk, run, store, stored
from tests.support import CORPUS, needs_corpus, write

SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/base.py": (
        "from typing import Protocol\nclass Priced(Protocol): ...\nclass Base: ...\n"
        "def tax(): ...\ndef main(): ...\n"
    ),
    "src/shop/cart.py": (
        "import os\nfrom . import base\nfrom .base import Base, Priced\n"
        "class Cart(Base, Priced):\n    'Holds items.'\n    def total(self): return base.tax()\n"
        "async def add_item(): return Cart()\ndef main(): ...\ndef _private(): ...\n"
    ),
    "tests/test_cart.py": "from shop.cart import Cart\ndef fake(): ...\ndef test_it(): Cart()\n",
    "pyproject.toml": "",
}


def things(root):
    return {f"{each['type']} {each['name']}" for each in stored(root, "entities")}


def links(root):
    names = {each["id"]: each["name"] for each in stored(root, "entities")}
    return {
        f"{names[link['fromId']]} {link['type']} {names[link['toId']]}"
        for link in stored(root, "relationships")
    }


def test_learnings_become_tagged_insights_and_patterns_entities(tmp_path):
    log = "## Codebase Patterns\n- Money is in cents\n\n---\n"
    log += entry("US-1", "Run migrations before the tests", "None")
    log += entry("US-2", "run migration, before the test.", when="2024-04-15 12:00")
    write(tmp_path, {"progress.txt": log})
    catch_up(tmp_path)
    [insight] = stored(tmp_path, "insights")
    assert (insight["occurrences"], insight["tags"]) == (2, ["database", "testing"])
    assert (insight["createdAt"][:7], insight["lastSeen"][:7]) == ("2024-03", "2024-04")
    assert insight["context"] == "US-1: Did the work"
    assert things(tmp_path) == {"pattern Money is in cents"}


def test_no_entry_counts_twice_across_runs_clones_and_archives(tmp_path):
    root, first = tmp_path / "a", entry("1", "Money is in cents")
    write(root, {"progress.txt": first * 2})
    catch_up(root)
    learn(root, first)
    write(root, {"progress.txt": first * 3})
    before = on_disk(root)
    clone = shutil.copytree(root, tmp_path / "clone")
    write(clone, {"archive/2024-01-01-x/progress.txt": (first * 3).replace("\n", "\r\n")})
    catch_up(clone)
    assert on_disk(clone) == before
    write(clone, {"progress.txt": entry("2", "Money is in cents")})
    catch_up(clone)
    assert counts(clone) == {"Money is in cents": 4}


def test_what_cleanup_removed_is_not_learned_again(tmp_path):
    write(tmp_path, {"archive/2024-01-01-x/progress.txt": entry("1", "Money is in cents")})
    assert len(run(tmp_path, "cleanup", "--yes")["insights"]) == 1
    catch_up(tmp_path)
    assert counts(tmp_path) == {}


def test_python_is_read_for_symbols_and_relationships(tmp_path):
    learn(tmp_path, files=SHOP | {"progress.txt": "", "broken.py": "def ("})
    assert things(tmp_path) == {
        *(f"file src/shop/{name}.py" for name in ("__init__", "base", "cart")),
        *("file broken.py", "test tests/test_cart.py", "config pyproject.toml"),
        *("class Priced", "class Base", "class Cart", "function tax", "function add_item"),
        *("function main", "function src/shop/cart.py::main"),
    }
    assert {link for link in links(tmp_path) if " exports " not in link} == {
        "src/shop/cart.py imports src/shop/base.py",
        "tests/test_cart.py tests src/shop/cart.py",
        *("Cart extends Base", "Cart extends Priced"),
    }
    assert "src/shop/cart.py exports Cart" in links(tmp_path)


def test_removed_code_and_deleted_files_drop_out(tmp_path):
    learn(tmp_path, files=SHOP)
    learn(tmp_path, files={"src/shop/cart.py": "class Cart: ...\n"}, deleted=["tests/test_cart.py"])
    assert not {"function add_item", "test tests/test_cart.py"} & things(tmp_path)
    assert {link for link in links(tmp_path) if "cart" in link.lower()} == {
        "src/shop/cart.py exports Cart"
    }
    (tmp_path / "src/shop/base.py").unlink()  # By a person, between runs.
    catch_up(tmp_path)
    assert links(tmp_path) == {"src/shop/cart.py exports Cart"}
    assert "class Base" not in things(tmp_path)


def test_records_from_another_tool_are_reused_and_not_dropped(tmp_path):
    known = [{"type": "file", "name": "a.py"}, {"type": "file", "name": "elsewhere.ts"}]
    store(tmp_path, entities=known)
    learn(tmp_path, files={"a.py": "def go(): ...\n"})
    write(tmp_path, {"progress.txt": entry("1", files="elsewhere.ts")})
    catch_up(tmp_path)
    assert things(tmp_path) == {"file a.py", "file elsewhere.ts", "function go"}
    assert stored(tmp_path, "relationships")[0]["fromId"] == "a.py"


@pytest.mark.parametrize(
    "line",
    [
        "- Code: src/cart.ts exports function addItem, class Cart; imports src/price.ts",
        "  * **Code:** `./src/cart.ts` Exports `addItem()` and `Cart`; imports `src/price.ts`.",
        "-\xa0Code:\xa0src/cart.ts exports addItem,\xa0Cart; imports src/price.ts\r",
        "code: src/cart.ts exports async function addItem, Cart and imports src/price.ts, gone.ts",
    ],
)
def test_other_languages_come_from_the_agents_declarations(tmp_path, line):
    more = f"{line}\n- Code: src/cart.test.ts tests src/cart.ts\n- Code: Cart extends Base"
    more += "\n- Code: src/cart.test.ts exports function makeCart"
    files = {"src/cart.ts": "addItem Cart", "src/price.ts": "", "src/cart.test.ts": ""}
    learn(tmp_path, entry("1", more=more), files)
    assert {"function addItem", "class Cart", "test src/cart.test.ts"} <= things(tmp_path)
    assert links(tmp_path) == {
        *("src/cart.ts exports addItem", "src/cart.ts exports Cart", "Cart extends Base"),
        *("src/cart.ts imports src/price.ts", "src/cart.test.ts tests src/cart.ts"),
    }
    learn(tmp_path, files={"src/cart.ts": "Cart"})
    assert "function addItem" not in things(tmp_path)


def test_rejected_work_leaves_its_learnings_but_no_code(tmp_path):
    write(tmp_path, {"a.ts": ""})
    text = entry("1", "It failed", files="a.ts", more="- Code: a.ts exports function go")
    learn(tmp_path, text)
    write(tmp_path, {"progress.txt": text})
    catch_up(tmp_path)
    assert (counts(tmp_path), things(tmp_path)) == ({"It failed": 1}, set())


def test_folded_entries_add_only_files_of_the_project(tmp_path):
    root = tmp_path / "project"
    log = entry("1", files="a.py, gone.py, ../out.py, progress.txt")
    write(root, {"a.py": "def go(): ...\n", "../out.py": "", "progress.txt": log})
    catch_up(root)
    assert things(root) == {"file a.py", "function go"}


def test_any_declaration_gives_well_formed_facts():
    chance = random.Random(3)
    pieces = ["a.ts", "b/c", "Cart", "class", "exports", "extends", "tests", *";,.:`(", "and", ""]
    for _ in range(3000):
        for fact in declared(["- Code: " + " ".join(chance.choices(pieces, k=8))]):
            assert fact.verb in ("exports", "extends", "tests")
            assert fact.subject.name and fact.object.name


def test_the_third_rejection_for_one_cause_is_recurring(tmp_path):
    def reject(cause, task="Add carts"):
        memory = Memory(Project(tmp_path))
        suggestion = notes.add_rejection(memory.insights, cause, task)
        memory.save()
        return suggestion

    failure = "check `pytest -q` failed: {} failed in {}s, KeyError in /tmp/{}/a.py:{}"
    assert reject(failure.format(1, 0.5, "x1", 10)) is None
    assert reject("check `ruff check` failed: unused import") is None
    assert reject("the reviewer rejected it: a test was deleted") is None
    assert reject(failure.format(12, 31.25, "pytest-of-me", 7)) is None
    suggestion = reject(failure.format(3, 2, "z", 99), "Add prices")
    assert "Recurring" in suggestion and "AGENTS.md" in suggestion and "`pytest -q`" in suggestion
    assert sorted(counts(tmp_path).values()) == [1, 1, 3]
    assert len(run(tmp_path)["recurring"]) == 1
    for task in ("Add carts", "Mend the KeyError and the unused import that the reviewer saw"):
        assert Memory(Project(tmp_path)).context(task, budget=MEMORY) == ""


@needs_corpus
def test_real_logs_are_learned_once(tmp_path):
    for number, path in enumerate(sorted((CORPUS / "progress").iterdir())):
        write(tmp_path, {f"archive/2024-01-01-{number}/progress.txt": path.read_bytes()})
    catch_up(tmp_path)
    before = on_disk(tmp_path)
    assert len(counts(tmp_path)) > 50
    memory = Memory(Project(tmp_path))
    memory.catch_up(progress.parse(""))
    memory.save()
    assert on_disk(tmp_path) == before
