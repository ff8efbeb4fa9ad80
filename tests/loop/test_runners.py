"""Real test runners: proofs with each, and projects in which they run nothing."""

import json
import shlex
import sys

import pytest

from tests.loop.harness import CHECK, PLAN
from tests.loop.test_proofs import answering, proof, spec
from tests.support import require

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q -p no:cacheprovider"
NO_PYTHON = dict.fromkeys(["app.py", "tests/__init__.py", "tests/test_app.py"])
GO = {
    "go.mod": "module app\n\ngo 1.21\n",
    "app.go": "package app\n\nfunc Double(n int) int { return n * 2 }\n",
}
GO_TESTS = """package app

import "testing"

func TestDoubles(t *testing.T) { if Double(2) != 4 { t.Fatal("wrong") } }
func TestZero(t *testing.T) { if Double(0) != 0 { t.Fatal("wrong") } }
"""
VITEST = {
    "app.js": "export const double = (n) => n * 2\n",
    "app.test.js": "import { double } from './app.js'\n"
    "test('doubles', () => expect(double(2)).toBe(4))\n",
    ".gitignore": "node_modules/\n",
}
RUNNERS = {
    "pytest": (sys.executable, PYTEST, "-k", "app.py", {}),
    "vitest": ("vitest", "vitest run --globals", "-t", "app.js", {**NO_PYTHON, **VITEST}),
    "go": ("go", "go test .", "-run", "app.go", {**NO_PYTHON, **GO, "app_test.go": GO_TESTS}),
}


@pytest.mark.parametrize(
    ("program", "check", "select", "file", "files"), RUNNERS.values(), ids=RUNNERS
)
def test_proofs_work_with(project, program, check, select, file, files):
    require(program)
    loop = project(files={**files, "specs/app.md": spec("2 gives 4")}, checks=[check], audit=True)
    run = f"{check} {select} oubles"
    answering(
        loop,
        [proof(run=f"{check} {select} nothing", file=file)],
        [proof(run=run, file=file, new="n * * (")],
        [proof(run=run, file=file)],
        build="echo Alpha >notes.txt; tick",
    )
    assert "from loading" in loop.run(expect=0)
    assert loop.modes == ["build", "plan", "plan", "review", "plan"]
    assert "1 of 1 criterion proven" in loop.run("verify", expect=0)


UNTESTED = {
    "no Go test": (
        "go",
        "go test ./...",
        GO,
        """echo 'func Alpha() { panic("TODO") }' >>app.go""",
    ),
    "a script that only echoes": (
        "npm",
        "npm test",
        {"package.json": json.dumps({"scripts": {"test": "echo ok"}})},
        "echo 'exports.a = 1' >alpha.js; echo 'throw 1' >alpha.test.js",
    ),
    "tests that unittest does not collect": (
        sys.executable,
        f"{CHECK} || [ $? = 5 ]",
        {"tests/__init__.py": ""},
        "implement; echo 'def test_alpha(): assert False' >tests/test_alpha.py",
    ),
    "no test at all": ("true", "true", {}, "implement"),
}


@pytest.mark.parametrize(("program", "check", "files", "work"), UNTESTED.values(), ids=UNTESTED)
def test_source_that_no_test_has_run_gets_a_second_opinion(project, program, check, files, work):
    require(program)
    loop = project(files=NO_PYTHON | files, checks=[check]).agent(f"{work}; tick")
    assert "Second opinion: Source was changed, and " in loop.run(1, expect=3)
    assert "[x]" not in loop.read(PLAN)


def test_gos_tests_are_counted_rather_than_its_packages(project):
    require("go")
    loop = project(files={**NO_PYTHON, **GO, "app_test.go": GO_TESTS}, checks=["go test ./..."])
    loop.agent("edit /TestZero/d app_test.go; tick").run(1, expect=3)
    assert "reports 1 passing" in loop.prompt(2).partition("Causes for doubt")[2]
