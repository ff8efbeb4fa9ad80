import random
from datetime import datetime

import pytest

from ralph_init.runner.formats import progress
from ralph_init.runner.project import Project
from tests.support import ralph_init, write

HEAD = (
    "# Ralph Progress Log\nStarted: 2024-03-01\n---\n\n"
    "## Codebase Patterns\n- P1\n- P2\n- P3\n\n---\n"
)


def entry(number):
    return (
        f"\n## 2024-03-15 14:{number:02} - US-{number}\n- Did {number}\n"
        f"- Files changed: f{number}.py\n"
        f"- **Learnings for future iterations:**\n  - L{number}\n---\n"
    )


LOG = HEAD + entry(1) + entry(2)


def ids(text):
    return [found.task_id for found in progress.parse(text).entries]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
def test_reading(newline):
    log = progress.parse("\ufeff" + LOG.replace("\n", newline))
    assert log.patterns == ["P1", "P2", "P3"]
    assert log.entries[1] == (
        "2024-03-15 14:02 - US-2",
        "US-2",
        datetime(2024, 3, 15, 14, 2),
        entry(2).strip().removesuffix("\n---"),
        ("L2",),
        ("f2.py",),
    )


@pytest.mark.parametrize(
    ("heading", "when"),
    [
        ("2024-03-15 14:30 - US-1", "2024-03-15 14:30"),
        ("[2024-03-15T14:30:00Z] - [US-1]", "2024-03-15 14:30"),
        ("Mar 15, 2024 - US-1", "2024-03-15"),
        ("MARCH 15th 2024 at 2:30 PM — US-1: Log in", "2024-03-15 14:30"),
        ("Fri Mar 15 14:30:00 UTC 2024 - US-1", "2024-03-15 14:30"),
        ("Fri Mar 15 14:30:00 -03 2024 - US-1", "2024-03-15 14:30"),
        ("US-1 - 15 March 2024", "2024-03-15"),
        ("15.03.2024 - US-1", "2024-03-15"),
        ("3/15/2024 - US-1", "2024-03-15"),
        ("2024/03/15 25:15 (EET) - US-1", "2024-03-16 01:15"),
        ("01/02/2024 - US-1", None),
        ("2024-13-45 - US-1", None),
        ("US-1", None),
    ],
)
def test_headings(heading, when):
    (found,) = progress.parse(f"{HEAD}## {heading}\n- Did it\n").entries
    assert (found.task_id, found.when) == ("US-1", when and datetime.fromisoformat(when))


@pytest.mark.parametrize(
    "body",
    [
        "- Files changed: a.py, `b/c.ts` (new)\n- **Learnings for future iterations:**\n  - One\n"
        "  - Two\n    wraps\n- Tests pass",
        "Files changed:\n- a.py - why, x.y\n- `b/c.ts`: more\n\n**Learnings**:\n* One\n* Two wraps"
        "\n\n**Next:**\n- Other",
        "### Files Modified\n1. `a.py`\n2. b/c.ts\n### Key learnings\n\nOne\n- Two wraps\n"
        "### Notes\n- x",
        "- FILES: `a.py`, `b/c.ts`\n- Learnings: One\n- Gotchas:\n- Two wraps\n- None",
    ],
)
def test_learnings_and_files(body):
    (found,) = progress.parse(f"## 2024-03-15 - A\n{body}\n---\n").entries
    assert (found.learnings, found.files) == (("One", "Two wraps"), ("a.py", "b/c.ts"))


@pytest.mark.parametrize(
    "label",
    [
        "- **Future iteration learnings:**",
        "- **Learnings (for future iterations):**",
        "- 💡 Learnings/Gotchas：",
        "- Notes for the next iteration:",
        "### What I learned",
    ],
)
def test_labels_of_learnings_are_no_learnings(label):
    body = "  - Patterns discovered:\n    - One\n  - **Gotchas:** none\n  - Useful context: Two\n"
    text = f"## 2024-03-15 - A\n- Added deep learning: a model\n{label}\n{body}  - No new learnings"
    assert progress.parse(text).entries[0].learnings == ("One", "Useful context: Two")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Codebase Patterns\n- P\n## Odd Quirks\n- q\n---" + entry(1), ["US-1"]),
        ("# Log 2024-03-01\n## Key Files\n- a" + entry(1) + "## All done!\nYes", ["US-1"]),
        ("```\n## US-0\n```\n<!--\n## US-0\n-->\n## [Date] - [Story ID]" + entry(1), ["US-1"]),
        ("## 2024-03-15 - US-0\n```\nnever closed" + entry(1) + "```\n", ["US-0", "US-1"]),
        ("## Codebase Patterns - 2024-01-01\n### Added 2024-01-02\n### US-0 notes\n- P", []),
        (entry(1) + "US-2 is next\n## Next: US-2\n## [Date] - US-3\n", ["US-1", "US-3"]),
        ("## US-2\n## Cleanup\n", ["US-2", "Cleanup"]),
        ("## Session Log\n### US-1\n#### Notes\n### US-2\n", ["US-1", "US-2"]),
        ("2024-03-15 did US-1\nmore\n[2024-03-16] did US-2\n", ["US-1", "US-2"]),
        ("=== Iteration 1 ===\nx\n=== Iteration 2 ===\n", ["Iteration 1", "Iteration 2"]),
        ("## setup: the start\nx\n## api: more\n" + entry(1), ["setup", "api", "US-1"]),
        (entry(3) + entry(2) + entry(1) + entry(4), ["US-1", "US-2", "US-3", "US-4"]),
        ("## 2024-03-15 11:20 - a\n## 2024-03-15 - b\n## 2024-03-15 - c\n", ["a", "b", "c"]),
    ],
)
def test_what_is_an_entry(text, expected):
    assert ids(text) == expected


def test_patterns_are_found_anywhere_without_placeholders():
    text = "## Codebase Patterns\n(None yet)\n### Tests\n* A\n  wraps\n<!-- x -->\n# Log\n- no\n"
    assert progress.parse(text + entry(1) + "## CODEBASE PATTERNS:\n- B").patterns == [
        "A wraps",
        "B",
    ]


PIECES = [
    *map(entry, range(4)),
    *(
        "## Codebase Patterns\n",
        "- P\n",
        "---\n",
        "```\n",
        "<!--\n",
        "-->\n",
        "text\n",
        "\n",
        "\r\n",
    ),
    *(
        "## Notes\n",
        "## Weak\n",
        "### US-9\n",
        "# Title\n",
        "2024-01-01 plain\n",
        "- Learnings: x\n",
    ),
]


def test_recent_agrees_with_entries():
    chance = random.Random(4)
    for _ in range(1500):
        text = "".join(chance.choices(PIECES, k=chance.randrange(12)))
        count = chance.randrange(1, 4)
        assert progress.parse(text).recent(count) == progress.parse(text).entries[-count:], text


def test_format_entry():
    text = progress.format_entry("US-1", "Did it", ["a b.py", "c"], ["L"], thread="T-1")
    assert text.split("\n")[1:] == [
        "Thread: https://ampcode.com/threads/T-1",
        "- Did it",
        "- Files changed: `a b.py`, `c`",
        "- **Learnings for future iterations:**",
        "  - L",
        "---",
        "",
    ]
    (found,) = progress.parse(text).entries
    assert (found.task_id, found.files, found.learnings) == ("US-1", ("a b.py", "c"), ("L",))


def test_text_given_to_format_entry_stays_text():
    chance = random.Random(6)
    for _ in range(300):
        noise = "".join(chance.choices([*PIECES, "\u2028## x", "\r", "Learnings: y"], k=3))
        made = progress.format_entry(noise, noise, [noise], [], noise)
        assert [line[:2] for line in made.splitlines() if line.startswith(("#", "--"))] == [
            "##",
            "--",
        ]
        log = progress.parse(progress.append(LOG, made) + entry(3))
        assert [found.learnings for found in log.entries] == [("L1",), ("L2",), (), ("L3",)]
        assert log.patterns == ["P1", "P2", "P3"]


def test_append_follows_the_line_ends_and_starts_a_missing_log():
    assert progress.append("a\r\nb", "## US-1\n") == "a\r\nb\r\n\r\n## US-1\r\n"
    assert progress.append("", entry(1)).startswith("# Ralph Progress Log\nStarted: ")


def test_restarted_keeps_the_patterns_as_written():
    patterns = "## Codebase Patterns\n### Tests\n* A\n  ```\n  code\n  ```\n"
    assert progress.restarted(patterns + entry(1)).endswith(f"\n---\n\n{patterns}\n---\n")


@pytest.mark.parametrize(
    ("after", "tampered"),
    [
        (LOG + entry(3), False),
        (HEAD + entry(3) + entry(1) + entry(2), False),
        (HEAD + entry(1) + entry(3) + entry(2), False),
        (entry(3) + LOG, False),
        ((LOG + entry(3)).replace("\n", "\r\n"), False),
        (HEAD + entry(2) + entry(3), True),
        ((LOG + entry(3)).replace("Did 1", "Forged"), True),
        ((LOG + entry(3)).replace("US-1", "US-8"), True),
        (entry(3), True),
        (progress.fresh_log() + entry(3), True),
        (LOG.replace("- P1\n- P2\n", "") + entry(3), True),
    ],
    ids=range(11),
)
def test_reconciled_appends_the_new_entry_and_nothing_else(after, tampered):
    kept = progress.reconciled(LOG, after)
    assert (kept.text, kept.tampered) == (LOG + entry(3), tampered)
    assert (ids(kept.added.text), kept.added.patterns) == (["US-3"], [])


def test_a_deleted_log_comes_back():
    kept = progress.reconciled(LOG, "")
    assert (kept.text, kept.added.entries, kept.tampered) == (LOG, [], True)


@pytest.mark.parametrize("after", [entry(1), HEAD + entry(1)])
def test_the_agent_creates_the_log(after):
    kept = progress.reconciled("", after)
    assert (ids(kept.text), kept.tampered) == (["US-1"], False)
    assert kept.text.count("# Ralph Progress Log") == 1
    assert (
        kept.added.patterns == progress.parse(kept.text).patterns == progress.parse(after).patterns
    )


@pytest.mark.parametrize("before", [LOG, LOG.removesuffix("---\n"), HEAD, ""])
def test_text_without_a_heading_becomes_an_entry(before):
    kept = progress.reconciled(before, before + "Did more\nLearnings: L9\n", "US-9")
    assert kept.text.startswith(before)
    assert ids(kept.text) == [*ids(before), "US-9"]
    assert (kept.added.entries[0].learnings, kept.tampered) == (("L9",), False)


def test_patterns_may_be_edited():
    after = LOG.replace("- P2\n", "- P2, corrected\n- P4\n") + entry(3)
    kept = progress.reconciled(LOG, after)
    assert (kept.text, kept.added.patterns, kept.tampered) == (
        after,
        ["P2, corrected", "P4"],
        False,
    )


@pytest.mark.parametrize("before", [LOG, entry(1), ""])
@pytest.mark.parametrize("rest", ["{}", ""])
def test_patterns_written_elsewhere_join_those_on_top(before, rest):
    kept = progress.reconciled(before, rest.format(before) + "## Codebase Patterns\n- New\n")
    assert progress.parse(kept.text).patterns == [*progress.parse(before).patterns, "New"]
    assert "New" not in kept.text.partition("## 2024")[2]


def test_no_edit_loses_an_entry_or_leaves_a_log_that_looks_tampered_with():
    chance = random.Random(8)
    for _ in range(1000):
        lines = LOG.splitlines(keepends=True)
        for _ in range(chance.randrange(1, 4)):
            start = chance.randrange(len(lines) + 1)
            lines[start : start + chance.choice([0, 0, 1, 9])] = chance.choices(PIECES, k=2)
        text = progress.reconciled(LOG, "".join(lines)).text
        assert entry(1) + entry(2) in text
        assert ids(text)[:2] == ["US-1", "US-2"], text
        assert not progress.reconciled(LOG, text).tampered, text


def test_invalid_bytes_survive(tmp_path):
    path, data = tmp_path / "progress.txt", LOG.encode().replace(b"1\n", b"\xff1\n")
    path.write_bytes(data)
    before = progress.read(path)
    progress.write(path, progress.reconciled(before, entry(3)).text)
    assert path.read_bytes() == data + entry(3).encode()
    log = progress.parse(before)
    assert (log.patterns[0], log.entries[0].learnings) == ("P\ufffd1", ("L\ufffd1",))


def test_a_log_in_utf_16_is_refused_and_not_taken_for_empty(tmp_path):
    write(tmp_path, {"progress.txt": LOG.encode("utf-16")})
    done = ralph_init(tmp_path, "memory")
    assert (done.returncode, done.stderr) == (
        2,
        "error: progress.txt is UTF-16. Save it as UTF-8.\n",
    )


def test_side_logs_are_folded_in_once(tmp_path):
    side = progress.fresh_log(["P1", "Side"]) + entry(3)
    write(tmp_path, {"progress.txt": LOG, ".ralph/progress/a.txt": side})
    log = progress.load(Project(tmp_path))
    assert log.text == LOG.replace("P3\n", "P3\n- Side\n") + entry(3)
    assert progress.merge(log.text, side) == log.text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("earlier", [LOG, HEAD + entry(5) + entry(4), HEAD + entry(3)])
def test_a_thread_is_named_once_in_the_entry_appended_last(earlier, newline):
    named = entry(3).replace("US-3\n", "US-3\nThread: https://ampcode.com/threads/T-1\n")
    text, expected = ((earlier + last).replace("\n", newline) for last in (entry(3), named))
    assert {progress.completed(each, (), "T-1") for each in (text, expected)} == {expected}
