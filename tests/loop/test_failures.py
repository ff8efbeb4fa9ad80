"""What is kept and shown of a failed check."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from ralph_init.runner.system import failures
from tests.loop.harness import CHECK, Loop
from tests.support import ralph_init, require, write

TABLE = "".join(f"src/errors_{n:02}.py{' ' * 40}120     12    90%\n" for n in range(60))
JS_TESTS = """test("throws an Error: as expected", () => {{ console.error("Error: harmless") }})
test("adds up", () => {{ {} }})"""
GO_TEST = """package a
import "testing"
func TestFine(t *testing.T) {}
func TestAddsUp(t *testing.T) { t.Errorf("got %d, want 42", 41) }
"""
UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_adds_up(self): {}
"""
EXPECT = JS_TESTS.format("expect(41).toBe(42)")
NODE = 'const {test} = require("node:test");' + JS_TESTS.format("require('assert').equal(41, 42)")
RUNNERS = {
    "pytest": ("pytest -v", {"test_a.py": "def test_adds_up():\n    assert 40 + 1 == 42\n"}),
    "unittest": ("python3 -m unittest", {"test_a.py": UNITTEST.format("self.assertEqual(41, 42)")}),
    "crash": ("python3 -m unittest", {"test_a.py": UNITTEST.format("int('42?')")}),
    "vitest": ("vitest run --globals", {"a.test.js": EXPECT}),
    "bun": ("bun test", {"a.test.js": EXPECT}),
    "node": ("node --test", {"a.test.js": NODE}),
    "go": ("go test -v", {"go.mod": "module a\n", "a_test.go": GO_TEST}),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_assertion_is_found_before_a_coverage_table(tmp_path, runner):
    command, files = RUNNERS[runner]
    require(command.split()[0])
    write(tmp_path, files)
    done = subprocess.run(
        f"NO_COLOR=1 {command} 2>&1", shell=True, cwd=tmp_path, capture_output=True, text=True
    )
    output = TABLE + done.stdout + TABLE + "TOTAL 90%"
    cause, excerpt = failures.cause(output), failures.excerpt(output, 1800)
    assert "42" in cause and "harmless" not in cause, cause
    assert cause.lower().replace("_", "").replace(" ", "").count("addsup") == 1, cause
    assert "42" in excerpt and excerpt.endswith("TOTAL 90%")


def test_pytests_values_come_before_the_source_that_it_shows():
    output = "    assert cart == []\n>   assert total == 120\nE   assert 125 == 120\n"
    assert failures.cause(output) == "assert 125 == 120"


def test_an_excerpt_keeps_to_its_budget():
    lines = ["", "E   assert 1", "FAIL: a", "x" * 900, "ok 1", "Error: e:", "panicked at a:", "…"]
    for seed in range(300):
        dice = random.Random(seed)
        output = "\n".join(dice.choices(lines, k=dice.randrange(200)))
        assert len(failures.excerpt(output, budget := dice.randrange(400, 2000))) <= budget
        assert "\n" not in failures.cause(output)


def test_the_failure_reaches_the_prompt_and_the_report_and_all_is_kept(tmp_path):
    noise = f"{sys.executable} -c 'print(\"src/a.py 10 2 80%\\n\" * 5000)'"
    loop = Loop(tmp_path, checks=[f"echo first; {CHECK}; code=$?; {noise}; exit $code"])
    loop.agent("honest; if first; then break_app; else repair_app; fi").run(expect=0)
    assert loop.prompt(2).count("AssertionError: 102 != 4") == 1
    [check] = loop.events("attempt_ended")[0]["checks"]
    whole = Path(check["log"]).read_text()
    assert whole.startswith("first") and whole.count("src/a.py") == 5000
    page = ralph_init(loop.root, "report", "-o", "-").stdout
    assert "102 != 4 (in test_doubles)" in page and page.count("src/a.py") > 5000


def test_a_flaky_check_keeps_its_failing_run(tmp_path):
    once = f"! mkdir {tmp_path}/seen 2>/dev/null || {{ echo 'Error: port taken'; false; }}"
    loop = Loop(tmp_path, sandbox=False, checks=[f"[ ! -e alpha.py ] || {once}"])
    loop.agent(review="echo 'VERDICT: approve'").run(expect=0)
    [check] = loop.events("attempt_ended")[0]["checks"]
    assert check["flaky"] and check["output"] == "Error: port taken"
    assert (
        "```text\nError: port taken" in ralph_init(loop.root, "report", "--format=markdown").stdout
    )
