import json
import os
import random
import sys
from collections import Counter

import pexpect
import pytest

from ralph_init.authoring.split import Split
from ralph_init.runner.formats import tasks
from ralph_init.runner.project import Project
from ralph_init.runner.system import lock
from tests.support import CORPUS, make_repo, needs_corpus, ralph_init, write

SHOP = """\
# Shop

Topic: The shop handles refunds and reviews

## Requirements

- A refund returns the full price.
  It goes to the original card.
- A review has one to five stars.
- Every action is logged.

## Moderation

```sh
# not a heading
- not an item
```

## Acceptance criteria

- Refunding twice pays once.
- A review of six stars is refused.
"""
PLAN = """\
- [x] Pay refunds (specs/shop.md)
- [ ] Store reviews
  - Spec: `specs/shop.md`
- [ ] Log actions (specs/shop.md)
- [ ] Book seats (specs/workshop.md)
"""


def specs_in(root):
    return {path.name: path.read_bytes().decode() for path in (root / "specs").iterdir()}


def test_add_writes_a_skeleton_once(tmp_path):
    done = ralph_init(tmp_path, "spec", "add", "Search finds {{ notes }}", "--criterion", "It's so")
    ((name, text),) = specs_in(tmp_path).items()
    assert f"specs/{name}" in done.stdout
    assert "Topic: Search finds {{ notes }}\n" in text
    assert ralph_init(tmp_path, "lint", "--strict").returncode == 0
    again = ralph_init(tmp_path, "spec", "add", "search finds {{ notes }}.")
    assert "already has this topic" in again.stderr
    ralph_init(tmp_path, "spec", "add", "Search finds notes quickly")
    assert len(specs_in(tmp_path)) == 2
    assert specs_in(tmp_path)[name] == text


def test_add_refuses_joined_topics_unless_allowed(tmp_path):
    done = ralph_init(tmp_path, "spec", "add", "The chart draws stocks and flows")
    assert done.returncode == 2
    assert "ralph-init spec add 'The chart draws flows'" in done.stderr
    assert list(tmp_path.iterdir()) == []
    write(tmp_path, {"ralph.toml": 'lint.allow = ["stocks and flows"]'})
    assert ralph_init(tmp_path, "spec", "add", "The chart draws stocks and flows").returncode == 0


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_split_sorts_the_parts_and_updates_references(tmp_path, newline):
    files = {"specs/shop.md": SHOP, "IMPLEMENTATION_PLAN.md": PLAN}
    files["specs/README.md"] = "- [shop.md](./shop.md), not workshop.md\n"
    write(tmp_path, {name: text.replace("\n", newline) for name, text in files.items()})
    done = ralph_init(tmp_path, "spec", "split", "specs/shop.md", "--move", "moderation=2", "--yes")
    assert done.returncode == 0, done.stderr
    written = specs_in(tmp_path)
    assert written.keys() == {"README.md", "shop-refunds.md", "shop-reviews.md"}
    assert written["shop-reviews.md"].split(newline) == [
        *("# Shop reviews", "", "Topic: The shop handles reviews", "", "## Requirements", ""),
        *("- A review has one to five stars.", "- Every action is logged.", ""),
        *("## Moderation", "", "```sh", "# not a heading", "- not an item", "```", ""),
        *("## Acceptance criteria", "", "- A review of six stars is refused.", ""),
    ]
    assert "original card" in written["shop-refunds.md"]
    assert written["README.md"].startswith(
        "- [shop-refunds.md](./shop-refunds.md), [shop-reviews.md](./shop-reviews.md), not workshop"
    )
    plan = tasks.load(Project(tmp_path))
    refunds, reviews = "specs/shop-refunds.md", "specs/shop-reviews.md"
    expected = [(refunds,), (reviews,), (refunds, reviews), ("specs/workshop.md",)]
    assert [task.specs for task in plan.tasks] == expected
    assert plan.text.count(newline) == PLAN.count("\n")
    assert ralph_init(tmp_path, "lint", "--strict", "specs").returncode == 0


def test_split_proposes_the_sections_of_an_umbrella(tmp_path):
    write(tmp_path, {"specs/misc.md": "# Misc\n## Overview\n## 1. Tags\n- a\n## 2. Themes\n- b\n"})
    assert ralph_init(tmp_path, "spec", "split", "specs/misc.md", "--yes").returncode == 0
    assert specs_in(tmp_path).keys() == {"tags.md", "themes.md"}


def test_a_link_to_a_section_follows_it(tmp_path):
    index = "[Rules](shop.md#moderation) specs/shop.md#moderation\n"
    write(tmp_path, {"specs/shop.md": SHOP, "specs/README.md": index})
    ralph_init(tmp_path, "spec", "split", "specs/shop.md", "--move", "moderation=2", "--yes")
    assert specs_in(tmp_path)["README.md"] == index.replace("shop", "shop-reviews")


@pytest.mark.parametrize("args", [["Caf\udce9 menus"], ["Menus", "--criterion", "Caf\udce9"]])
def test_add_refuses_text_in_another_encoding(tmp_path, args):
    done = ralph_init(tmp_path, "spec", "add", *args)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "not UTF-8" in done.stderr


def test_split_keeps_a_prd_valid(tmp_path):
    stories = [{"title": "Log", "passes": False, "spec": "specs/shop.md"}]
    write(tmp_path, {"specs/shop.md": SHOP, "prd.json": json.dumps({"userStories": stories})})
    assert ralph_init(tmp_path, "spec", "split", "specs/shop.md", "--yes").returncode == 0
    (story,) = tasks.load(Project(tmp_path)).tasks
    assert story.specs == ("specs/shop-refunds.md", "specs/shop-reviews.md")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "no terminal"),
        (["--yes", "--topic", "Refunds"], "two topics or more"),
        (["--yes", "--topic", "Refunds", "--topic", "Tags and stars"], "one sentence"),
        (["--yes", "--move", "Pricing=1"], "no section or item"),
        (["--yes", "--move", "Moderation=3"], "one of 1, 2, all"),
    ],
)
def test_a_refused_split_changes_nothing(tmp_path, args, cause):
    write(tmp_path, {"specs/shop.md": SHOP})
    done = ralph_init(tmp_path, "spec", "split", "specs/shop.md", *args)
    assert (done.returncode, specs_in(tmp_path)) == (2, {"shop.md": SHOP})
    assert cause in done.stderr


def test_no_draft_starts_under_a_running_loop(tmp_path):
    settings = 'agent = "custom"\nagent_command = "true"\nsandbox = false'
    make_repo(tmp_path, {"specs/shop.md": SHOP, "ralph.toml": settings})
    descriptor = lock.acquire(Project(tmp_path))
    done = ralph_init(tmp_path, "spec", "draft", "x")
    os.close(descriptor)
    assert (done.returncode, specs_in(tmp_path)) == (2, {"shop.md": SHOP})
    assert "loop is running" in done.stderr


def test_split_in_a_terminal(tmp_path):
    write(tmp_path, {"specs/shop.md": SHOP})
    args = ["-m", "ralph_init", "spec", "split", "specs/shop.md", "--move", "Requirements=all"]
    env = {**os.environ, "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(sys.executable, args, cwd=tmp_path, env=env, encoding="utf-8", timeout=60)
    for question, keys in [
        ("Topic 1", " by card\r"),
        ("Topic 2", "\r"),
        ("Topic 3", "\r"),
        ('"Moderation" go', "\x1b[A\r"),
        ('"Acceptance criteria" go', "\r"),
        ('pays once." go', "\r"),
        ('is refused." go', "\r"),
        ("Replace shop.md", "\r"),
    ]:
        child.expect_exact(question)
        child.send(keys)
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    first, second = (text for _, text in sorted(specs_in(tmp_path).items()))
    assert "Topic: The shop handles refunds by card" in first
    assert ["Moderation" in text for text in (first, second)] == [False, True]
    assert ["pays once" in text for text in (first, second)] == [True, False]


def assert_no_line_is_lost(root, text, chance):
    write(root, {"specs/old.md": text})
    split = Split(root / "specs" / "old.md")
    split.choose_topics(["Apples grow", "Pears fall"])
    for part in (part for top in split.outline.parts for part in top.walk()):
        part.send(frozenset([chance.randrange(2)]))
    split.write()
    kept = Counter(line for text in specs_in(root).values() for line in text.split("\n"))
    assert Counter(filter(str.strip, text.split("\n"))) - kept == {}


def test_no_line_is_ever_lost(tmp_path):
    chance = random.Random(2)
    lines = [
        *("# One", "## Two", "### Three", "", "", "- item", "  more", "text", "```", "---", "==="),
        *("Topic: a and b", "## Topic", "<!-- note", "| a |", "key: value", "1. step", "    code"),
    ]
    for number in range(200):
        text = "\n".join(chance.choices(lines, k=chance.randint(0, 25)))
        assert_no_line_is_lost(tmp_path / str(number), text, chance)


@needs_corpus
def test_no_line_of_a_real_spec_is_lost(tmp_path):
    for path in (CORPUS / "specs").iterdir():
        assert_no_line_is_lost(tmp_path / path.stem, path.read_text(), random.Random(3))
