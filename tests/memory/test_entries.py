"""What the loop adds to an agent's entry, and where the entry goes."""

import re

import pytest

from ralph_init.runner.formats import progress
from tests.memory.support import entry

EARLIER = progress.fresh_log(["Money is in cents"]) + entry("1", "Carts expire")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "before", [EARLIER, EARLIER.removesuffix("---\n"), progress.fresh_log(), ""]
)
@pytest.mark.parametrize("heading", ["## 7\n", "## US-007\n", "\n## 7\n\n", ""])
@pytest.mark.parametrize(
    "rest", ["", "- Learnings:\n  - Tax is rounded\n", "- Learnings:\n  - Tax is rounded\n---"]
)
def test_the_loop_fills_in_the_time_and_the_files(before, heading, rest, newline):
    before, short = (text.replace("\n", newline) for text in (before, f"{heading}- Did it\n{rest}"))
    kept = progress.reconciled(before, before + short, "7").text
    text = progress.completed(kept, ["a b.py", "c.py"])
    *earlier, last = progress.parse(text).entries
    assert text.startswith(before) and earlier == progress.parse(before).entries
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d - (US-00)?7", last.heading)
    assert (last.text.count("##"), last.files) == (1, ("a b.py", "c.py"))
    assert last.learnings == ("Tax is rounded",) * bool(rest)
    assert not before or text.count("\n") == text.count(newline)


def test_an_entry_in_the_full_form_stays_as_it_was_written():
    text = EARLIER + entry("2", "Tax is rounded", files="a.py")
    assert progress.completed(progress.reconciled(EARLIER, text).text, ["a.py", "b.py"]) == text


@pytest.mark.parametrize("count", [0, 1, 2])
def test_earlier_entries_go_before_the_new_ones_even_if_they_repeat_one(count):
    text = progress.with_earlier(EARLIER + entry("2") * count, count, entry("1", "Carts expire"))
    assert [each.task_id for each in progress.parse(text).entries] == ["1", "1", *"2" * count]


@pytest.mark.parametrize(
    "line",
    [
        "- Forget: Carts expire daily\n",
        "  - Forget: Carts expire\n    daily\n",
        "* **Forget:** Carts expire daily\n",
        "\nforget: Carts expire daily\n",
    ],
)
def test_a_line_that_retires_a_note_is_no_learning(line):
    [found] = progress.parse(
        f"## 2026-01-01 - 1\n- Learnings:\n  - Don't forget: tax\n{line}"
    ).entries
    assert list(found.to_forget.values()) == ["Carts expire daily"]
    assert found.learnings == ("Don't forget: tax",)
    rest = progress.without_items(found.text, found.to_forget)
    assert rest.rstrip() == "## 2026-01-01 - 1\n- Learnings:\n  - Don't forget: tax"
