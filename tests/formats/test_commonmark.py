"""The plan scanner against CommonMark parsers."""

import random
import re

import pyromark
import pytest
from markdown_it import MarkdownIt

from ralph_init.runner.formats.tasks.checkboxes import Outline
from tests.support import CORPUS, corpus_table, needs_corpus

INDENTS = ["", "", "", "", " ", "  ", "  ", "   ", "    ", "      ", "\t"]
CONTAINERS = ["", "", "", "", "", "- ", "1. ", "> ", ">"]
LINES = [
    *(f"{marker} [{mark}] task" for marker in ("-", "*", "1.", "1)", "-  ") for mark in " x"),
    *("", "", "", "", "text", "text", "- item", "-", "2. item", "# Heading", "---", "===", "* * *"),
    *("```", "```py", "````", "~~~", "``` a ` b", "<!--", "-->", "<!-- x -->", "-      [ ] code"),
    *("<details>", "</details>", "<pre>", "</pre>", "<b>", "<b>bold</b> text"),
]


def theirs(text):
    """For each box: its line, whether it is ticked, and the line of the outermost box around it."""
    tokens = MarkdownIt("commonmark", {"maxNesting": 200}).parse(text)
    boxes, items = [], []
    for place, token in enumerate(tokens):
        if token.type == "list_item_close":
            items.pop()
        elif token.type == "list_item_open":
            line, box = token.map[0], None
            lead = tokens[place + 1]
            if lead.type in ("paragraph_open", "heading_open") and lead.map[0] == line:
                box = re.match(r"\[([ xX~/])\] ", tokens[place + 2].content)
            items.append(line if box else None)
            if box:
                boxes.append((line, box[1] in "xX", next(n for n in items if n is not None)))
    return boxes


def lines_by_pulldown(text):
    events = pyromark.events_with_range(text, options=pyromark.Options.ENABLE_TASKLISTS)
    return [text.count("\n", 0, at["start"]) for event, at in events if "TaskListMarker" in event]


def ours(text):
    found = Outline(text.split("\n"), "plan").tasks
    return [(box.line, box.ticked, task.line) for task in found for box in (task, *task.steps)]


def document(chance):
    lines = (
        chance.choice(INDENTS) + chance.choice(CONTAINERS) + chance.choice(LINES)
        for _ in range(chance.randrange(2, 12))
    )
    return "\n".join(lines) + "\n"


def test_random_documents():
    chance = random.Random(7)
    texts = [document(chance) for _ in range(3000)]
    assert sum(len(ours(text)) for text in texts) > 2000
    # markdown-it departs from the standard on some indented lazy lines; a second parser decides.
    disputed = [text for text in texts if ours(text) != theirs(text)]
    assert len(disputed) < 10
    for text in disputed:
        assert [box[0] for box in ours(text)] == lines_by_pulldown(text), text


@needs_corpus
@pytest.mark.parametrize("row", corpus_table("plans.tsv"), ids=lambda row: row["file"])
def test_real_plans(row):
    text = (CORPUS / row["file"]).read_text(encoding="utf-8-sig")
    assert ours(text) == theirs(text)
