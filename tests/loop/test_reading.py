"""The small parsers that the loop's decisions rest on."""

import random

import pytest

from ralph_init.runner.config import load, parse_time
from ralph_init.runner.judge.tally import condense_go, tally
from ralph_init.runner.project import Project
from ralph_init.runner.repo import kinds
from ralph_init.runner.repo.messages import subject_from
from ralph_init.runner.text import printable
from tests.support import make_repo, write

SUMMARIES = {
    "pytest": "===== \x1b[32m{p} passed\x1b[0m, {s} skipped, 2 warnings in 0.12s =====",
    "pytest-k": "{p} passed, {s} deselected in 0.01s",
    "unittest": "Ran {p} tests in 0.001s\n\nOK (skipped={s})",
    "jest": "Tests:       {s} skipped, {p} passed, 99 total",
    "vitest": "      Tests  {p} passed | {s} skipped (99)",
    "mocha": "  {p} passing (9ms)\n  {s} pending",
    "node-tap": "# tests 99\n# pass {p}\n# fail 0\n# skipped {s}\n# todo 0",
    "node-spec": "ℹ tests 99\nℹ pass {p}\nℹ skipped {s}",
    "bun": " {p} pass\n {s} skip\n 0 fail",
    "cargo": "test result: ok. {p} passed; 0 failed; {s} ignored; 0 measured; 0 filtered out",
    "rspec": "{p} examples, 0 failures, {s} pending",
    "vitest-files": " Test Files  3 passed | 1 skipped (4)\n  Tests  {p} passed | {s} skipped (9)",
    "xctest": "\t Executed {p} tests, with {s} tests skipped and 0 failures (0 unexpected)",
    "dotnet": "Passed!  - Failed:     0, Passed:   {p}, Skipped:     {s}, Total:   99",
    "minitest": "{p} runs, 30 assertions, 0 failures, 0 errors, {s} skips",
    "bats": "{p} tests, 0 failures, {s} skipped",
    "maven": "[INFO] Tests run: {p}, Failures: 0, Errors: 0, Skipped: {s}",
}


@pytest.mark.parametrize("runner", SUMMARIES)
def test_counts_are_read_amid_other_output(runner):
    chance = random.Random(runner)
    noise = ["collected 12 items", "v1.2 passed on", "took 3 s", "....s..", "passed 4", ""]
    for _ in range(50):
        passed, skipped = chance.randrange(10**5), chance.randrange(99)
        lines = [*chance.choices(noise, k=5), SUMMARIES[runner].format(p=passed, s=skipped)]
        assert tally("\n".join(lines) + "\n") == (passed, skipped)


def test_go_is_counted_only_from_whole_output():
    output = "--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tshop/cart\t0.002s\n"
    assert tally(condense_go(output, whole=True)) == (1, 1)
    assert tally(condense_go(output, whole=False)) == (0, 0)


def test_times_add_up():
    chance = random.Random(1)
    for _ in range(200):
        hours, minutes, seconds = (chance.randrange(100) for _ in range(3))
        text = chance.choice(["{}h{}m{}s", "{}H {}M {}S"]).format(hours, minutes, seconds)
        assert parse_time(text) == hours * 3600 + minutes * 60 + seconds


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Done.\n\nCOMMIT: Add the cart\n", "Add the cart"),
        ("**Commit message:** `Add the cart`", "Add the cart"),
        ("COMMIT: First\nCOMMIT: Rename `a` to `b`\r\n", "Rename `a` to `b`"),
        ("I did not commit: the loop does", ""),
    ],
)
def test_the_commit_subject(message, subject):
    assert subject_from(message) == subject


def test_nothing_that_a_terminal_obeys_is_printable():
    chance = random.Random(2)
    pieces = ["\x1b", "[", "]", "0;", "m", "\x07", "\r", "\x9b", "\u202e", "é", "\n", "\udc80"]
    for _ in range(500):
        shown = printable("".join(chance.choices(pieces, k=12)))
        assert shown.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        *[(p, True) for p in ("tests/a.py", "a/test_b.py", "a_test.go", "src/a.spec.tsx")],
        *[(p, True) for p in ("src/__tests__/a.js", "src/CartTest.java", "test.js")],
        *[(p, True) for p in ("Tests/AppTests/Cart.swift", "App.Tests/Cart.cs", "cart.bats")],
        *[(p, False) for p in ("src/latest.py", "contest/a.py", "specs/a.md", "src/Contest.java")],
    ],
)
def test_which_paths_are_tests(path, is_test):
    assert kinds.is_test(path) == is_test


def test_a_project_is_not_looked_for_above_the_repository_or_in_a_shared_folder(tmp_path):
    write(tmp_path, {"ralph.toml": "", "plain/a": "", "repo/src/a": "", "repo/specs/a.md": ""})
    make_repo(tmp_path / "repo", {})
    assert Project.find(tmp_path / "repo" / "src").root == tmp_path / "repo"
    assert Project.find(tmp_path / "plain").root == tmp_path
    tmp_path.chmod(0o1777)
    assert Project.find(tmp_path / "plain").root == tmp_path / "plain"


def test_the_task_files_folder_belongs_to_its_project(tmp_path):
    make_repo(tmp_path, {"ralph.toml": "", "scripts/ralph/prd.json": "", "other/prd.json": ""})
    assert Project.find(tmp_path / "scripts" / "ralph").root == tmp_path
    assert Project.find(tmp_path / "other").root == tmp_path / "other"


def test_a_model_and_its_arguments_stay_with_their_agent(tmp_path):
    (tmp_path / "ralph.toml").write_text(
        'model = "big"\nagent_args = ["-x"]\nplan_model = "wise"\nreview_agent = "codex"\n'
    )
    config = load(tmp_path)
    assert config.role("plan") == ("claude", "wise", ("-x",))
    assert config.role("review") == ("codex", "", ())
    assert config.role("build", agent="gemini") == ("gemini", "", ())
    assert config.role("plan", model="small") == ("claude", "small", ("-x",))
