"""Real users' files, through the real command."""

import json

import pytest

from ralph_init.runner.formats import progress, tasks
from tests.support import CORPUS, corpus_table, needs_corpus, ralph_init

pytestmark = needs_corpus


def rows(table):
    return pytest.mark.parametrize("row", corpus_table(table), ids=lambda row: row["file"])


def status(folder, name, row):
    (folder / name).symlink_to(CORPUS / row["file"])
    done = ralph_init(folder, "status", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def saved_as(row):
    text = (CORPUS / row["file"]).read_text(encoding="utf-8-sig")
    return text, "\ufeff" + text.replace("\n", "\r\n").rstrip()


@rows("plans.tsv")
def test_plans(tmp_path, row):
    counts = status(tmp_path, "IMPLEMENTATION_PLAN.md", row)["tasks"]
    clean, windows = (tasks.parse(text, "plan.md") for text in saved_as(row))
    assert clean.tasks == windows.tasks
    if row["shape"] == "checkbox":
        assert (counts["open"], counts["done"]) == (int(row["top_open"]), int(row["top_done"]))
        assert not clean.needs_converting
    else:
        assert counts["open"] or clean.needs_converting


@rows("prd.tsv")
def test_prds(tmp_path, row):
    found = status(tmp_path, "prd.json", row)
    assert (found["tasks"]["total"], found["tasks"]["done"]) == (
        int(row["stories"]),
        int(row["passing"]),
    )
    assert row["next_id"] in ("-", found["next"]["id"] if found["next"] else "(none)")
    clean, windows = (tasks.parse(text, "prd.json") for text in saved_as(row))
    assert (clean.tasks, clean.branch or "-") == (windows.tasks, row["branchName"])


@rows("progress.tsv")
def test_logs(tmp_path, row):
    assert status(tmp_path, "progress.txt", row)["progress_entries"] == int(row["entries"])
    clean, windows = map(progress.parse, saved_as(row))
    assert (clean.entries, clean.patterns) == (windows.entries, windows.patterns)
    assert bool(clean.pattern_sections) == (row["has_codebase_patterns"] == "y")
    kept = progress.reconciled(clean.text, progress.format_entry("NEW-1", "Did it", [], []))
    assert kept.text.startswith(clean.text)
    assert progress.parse(kept.text).entries == [*clean.entries, *kept.added.entries]
