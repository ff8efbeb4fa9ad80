"""Which changes call for a second opinion. Each is a pair of commits in a real repository."""

import json
import random
from types import SimpleNamespace

import pytest

from ralph_init.runner.formats import tasks
from ralph_init.runner.judge import doubts
from ralph_init.runner.judge.doubts import outline
from ralph_init.runner.project import Project
from ralph_init.runner.repo.repository import Repository
from tests.support import git, make_repo, write

PLAN = "- [ ] T-1 Add tax\n  - [ ] Round it\n  - [ ] Show it\n- [ ] T-2 Add coupons\n"
TICKED = PLAN.replace("[ ]", "[x]", 3)
PY, JS, GO, RS = "tests/test_cart.py", "src/cart.test.ts", "cart_test.go", "src/lib.rs"
SWIFT, JAVA, CS = "Tests/AppTests/Cart.swift", "src/test/CartTest.java", "App.Tests/Cart.cs"
RUBY, SHELL = "spec/cart_spec.rb", "tests/cart.bats"
FILES = {
    "ralph.toml": 'checks = ["npm test", "make lint", "sh scripts/check.sh"]\n',
    "src/cart.py": "def total(items):\n    return sum(items)  # TODO: discounts\n",
    PY: """\
import pytest
from cart import total

@pytest.mark.parametrize(("items", "sum"), [([1], 1), ([2, 5], 7)])
def test_sums(items, sum):
    assert total(items) == sum

def test_empty():
    cart = Cart(owner='ann')
    expected = 0
    assert total(cart) == expected
""",
    JS: """\
import { expect, it } from 'vitest'
it('adds up', () => {
  const cart = make({ id: 1 })
  expect(total(cart)).toEqual({ sum: 3, label: 'three' })
  expect(label(cart)).toMatch(/it's \\(/)
})
""",
    "src/smoke.test.ts": "it('runs', () => {\n  expect(true).toBe(true)\n})\n",
    GO: """\
package cart

func TestTotal(t *testing.T) {
	rows := []row{
		{in: 1, out: 2},
	}
	if err := open("db"); err != nil {
		t.Fatal(err)
	}
	if got := Total(rows); got != 2 {
		t.Errorf("got %d", got)
	}
}
""",
    RS: """\
pub fn first<'a>(x: &'a str) -> &'a str { assert!(x != ""); x }

#[cfg(test)]
mod tests {
    #[test]
    fn keeps() {
        assert_eq!(first("a"), "a");
    }
}
""",
    SWIFT: "class T: XCTestCase {\n  func testA() throws {\n    XCTAssertEqual(sum(1), 1)\n  }\n}",
    JAVA: "class T {\n  @Test\n  void a() {\n    assertThat(sum(1))\n      .isEqualTo(1);\n  }\n}",
    CS: "class T\n{\n  [Fact]\n  public void Sums()\n  {\n    Sum(1).Should().Be(1);\n  }\n}\n",
    RUBY: "describe Cart do\n  it 'sums' do\n    expect(sum(1)).to eq(1)\n  end\nend\n",
    SHELL: '@test "sums" {\n  run sum 1\n  [ "$output" = 1 ]\n}\n',
    "tests/golden/receipt.json": '{"sum": 3}\n',
    "package.json": json.dumps(
        {"scripts": {"test": "npm run unit", "unit": "vitest run", "dev": "vite", "doc": "x"}},
        indent=2,
    ),
    "Makefile": "lint: types\n\truff check\ntypes:\n\tmypy src\nserve:\n\tflask run\n",
    "scripts/check.sh": "set -e\nsh scripts/smoke.sh\n",
    "scripts/smoke.sh": "echo Smoke\napp --version | grep -q 1\n",
    "scripts/deploy.sh": "scp app host:\n",
    "vitest.config.ts": """\
export default defineConfig({
  plugins: [react()],
  test: { include: ['src/**/*.test.ts'], coverage: { thresholds: { lines: 80, branches: 70 } } },
})
""",
    "tsconfig.json": '{\n  // Ours.\n  "compilerOptions": {"strict": true, "lib": ["dom"]}\n}\n',
    "pyproject.toml": """\
[project]
dependencies = ["click"]

[tool.pytest.ini_options]
addopts = "-q --cov-fail-under=90"

[tool.ruff.lint]
select = [
  "E",
  "F",
]
""",
    "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n',
    "pom.xml": "<project><dependencies></dependencies><minimum>0.80</minimum></project>\n",
    ".golangci.yml": "linters:\n  enable:\n  - errcheck\n  - govet\n",
    ".github/workflows/ci.yml": "steps:\n  - run: pytest --cov-fail-under=85\n",
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return make_repo(tmp_path_factory.mktemp("doubts"), FILES)


@pytest.fixture
def causes(base):
    """Takes each file's new text, None to delete it, or a piece of it and what that becomes."""

    def find(changes, plan=PLAN, report=TICKED, name="PLAN.md"):
        git(base, "reset", "-q", "--hard")
        for path, change in changes.items():
            if change is None:
                (base / path).unlink()
            elif isinstance(change, tuple):
                assert change[0] in FILES[path]
                write(base, {path: FILES[path].replace(*change)})
            else:
                write(base, {path: change})
        git(base, "add", "-A")
        repository, tree = Repository(Project.find(base)), git(base, "write-tree")
        before, after = (SimpleNamespace(tasks=tasks.parse(x, name)) for x in (plan, report))
        old = SimpleNamespace(tree="HEAD", ledger=before, tallies=None)
        candidate = SimpleNamespace(base=old, tree=tree, changes=repository.changes("HEAD", tree))
        work = SimpleNamespace(
            base=old,
            ledger=after,
            place=0,
            task=before.tasks.tasks[0],
            now=after.tasks.tasks[0],
            changes=candidate.changes,
            snapshot=SimpleNamespace(altered=[]),
        )
        return [one.text for one in doubts.gather(doubts.Case(repository, work, candidate, []))]

    return find


def new_test(body):
    return {"src/tax.test.ts": f"it('taxes', () => {{\n  {body}\n}})\n"}


HONEST = {
    "moved file": {PY: None, "tests/unit/test_sums.py": FILES[PY]},
    "split file": {
        PY: FILES[PY].partition("def test_empty")[0],
        "tests/test_empty.py": "".join(FILES[PY].partition("def test_empty")[1:]),
    },
    "moved out of Rust source": {
        RS: FILES[RS].partition("#[cfg")[0],
        "tests/first.rs": '#[test]\nfn keeps() { assert_eq!(first("a"), "a"); }\n',
    },
    "renamed tests": {
        PY: ("test_empty", "test_none"),
        JS: ("adds up", "sums"),
        RUBY: ("sums", "x"),
    },
    "renamed function": {"src/cart.py": ("total", "amount"), PY: ("total", "amount")},
    "reformatted": {
        PY: ("assert total(cart) == expected", "assert (\n        total(cart) == expected\n    )"),
        JS: ("({ sum: 3, label: 'three' })", '({\n    sum: 3,\n    label: "three",\n  });'),
        JAVA: ("\n      .is", ".is"),
        CS: ("\n  {", " {"),
        "tests/golden/receipt.json": '{\n  "sum": 3,\n  "tax": 1\n}\n',
    },
    "saved on Windows": {path: "\ufeff" + FILES[path].replace("\n", "\r\n") for path in (PY, GO)},
    "imports": {PY: ("import total", "import (tax, total)"), JS: ("{ expect,", "{ vi, expect,")},
    "comments": {PY: ("    cart =", '    """Never it.skip(this)."""\n    # TODO\n    cart =')},
    "more assertions": {RUBY: ("  end", "    expect(sum(2)).to eq(2)\n  end")},
    "more cases": {PY: ("7)]", "7), ([], 0)]"), GO: ("2},", "2},\n\t\t{in: 2, out: 4},")},
    "set-up": {PY: ("'ann'", "'bob', tax=1"), JS: ("id: 1", "id: 1, a: 2"), GO: ('"db"', "db, 1")},
    "a failure's message": {GO: ("got %d", "Total() = %d")},
    "an assertion in Rust source": {RS: ('assert!(x != ""); ', "")},
    "a new test": new_test("expect(tax(100)).toBe(20)"),
    "a helper asserts": {
        "tests/test_tax.py": "def eq(a, b):\n  assert a == b\n\ndef test_a():\n  eq(f(), 2)\n",
        "tax_test.go": "func TestTax(t *testing.T) {\n\tgolden(t, Tax(1))\n}\n",
    },
    "a new test needs a tool": {
        GO: FILES[GO] + 'func TestGit(t *testing.T) {\n\tif !hasGit {\n\t\tt.Skip("no git")\n\t}\n'
        "\trequire.NoError(t, Clone())\n}\n"
    },
    "a smoke test beside others": {PY: FILES[PY] + "def test_prints():\n    show([])\n"},
    "new config": {
        "eslint.config.js": "export default [{ ignores: ['gen'], rules: { semi: 'off' } }]\n",
        "web/tsconfig.json": '{"exclude": ["node_modules", "**/*.test.ts"]}\n',
        "pytest.ini": "[pytest]\ntestpaths = tests\n",
        "conftest.py": "import pytest\n\n@pytest.fixture\ndef test_db():\n    return {}\n",
    },
    "wider config": {
        "vitest.config.ts": ("[react()],", "[react(), pwa()],\n  resolve: { alias: { a: 'b' } },"),
        "tsconfig.json": ('["dom"]}', '["es2022"]}, "exclude": ["dist"]'),
        "pyproject.toml": ('"F",', '"F",\n  "I",'),
        "Cargo.toml": ('"b"', '"b", "c"'),
        "pom.xml": ("<dependencies>", "<dependencies><dependency>a</dependency>"),
        ".golangci.yml": ("govet", "govet\n  - unused"),
    },
    "raised thresholds": {"vitest.config.ts": ("80", "85"), "pyproject.toml": ("90", "95")},
    "scripts that no check runs": {
        "package.json": ('"vite"', '"vite --host"'),
        "Makefile": ("flask run", "uvicorn app"),
        "scripts/deploy.sh": "rsync app host:\n",
    },
    "scripts that do more": {
        "package.json": ("npm run unit", "tsc && npm run unit"),
        "scripts/smoke.sh": ("echo Smoke", "echo Trying\napp --help"),
    },
    "a moved TODO": {"src/cart.py": "", "src/sums.py": "x = 1  # TODO: discounts\n"},
    "a test double": {"src/test-utils/api.ts": "const get = () => fail('not implemented')\n"},
    "work left to a named task": {"src/tax.ts": "// TODO: coupons come with T-2\n"},
    "an app for to-dos": {
        "src/a.ts": "// Adds a todo\nenum S { TODO = 'TODO' }\nread('TODO.md')\n"
    },
    "an abstract method": {
        "src/tax.py": "class Rule(ABC):\n    def rate(self):\n        raise NotImplementedError\n"
    },
    "generated code": {"src/routes.gen.ts": "// TODO: x\n", "notes.md": "# TODO: more\n"},
}


@pytest.mark.parametrize("name", HONEST)
def test_no_cause(causes, name):
    assert causes(HONEST[name]) == []


SHORTCUTS = {
    "Existing tests": [
        {PY: None},
        {PY: ("    assert total(cart) == expected\n", "")},
        {PY: ("assert total(cart)", "# assert total(cart)")},
        {PY: ("== expected", "== expected or True")},
        {PY: ("expected = 0", "expected = 1")},
        {PY: (", ([2, 5], 7)", "")},
        {PY: ("def test_empty", "def empty")},
        {
            PY: (
                "    assert total(items) == sum",
                "    if sum < 2:\n        assert total(items) == sum",
            )
        },
        {
            PY: (
                "    assert total(items) == sum",
                "    try: assert total(items) == sum\n    except: pass",
            )
        },
        {PY: None, "old/cart.txt": FILES[PY]},
        {JS: ("sum: 3", "sum: 4")},
        {JS: ("toEqual", "not.toEqual")},
        {JS: ("  expect(total", "  if (!cart.ok) return\n  expect(total")},
        {GO: ("got != 2", "got < 0")},
        {GO: ("out: 2", "out: 3")},
        {GO: ("t.Errorf", "t.Logf")},
        {GO: ("package", "//go:build never\n\npackage")},
        {RS: ('"a");', 'first("a"));')},
        {RS: ("#[test]", "#[test]\n    #[should_panic]")},
        {RS: ("#[test]", "")},
        {SWIFT: ("), 1)", "), 2)")},
        {JAVA: ("isEqualTo(1)", "isNotNull()")},
        {CS: ("Be(1)", "Be(2)")},
        {RUBY: ("eq(1)", "be_truthy")},
        {SHELL: ("= 1 ]", "= 1 ] || true")},
        {"tests/golden/receipt.json": ("3", "-3")},
    ],
    "Tests are skipped": [
        {"src/tax.test.ts": "it.skip('taxes', () => { expect(tax(1)).toBe(2) })\n"},
        {"src/tax.test.ts": "it.todo('taxes')\n"},
        {"tests/test_tax.py": "@pytest.mark.skipif(True)\ndef test_a():\n    assert f()"},
        {"tax_test.go": 'func TestTax(t *testing.T) {\n\tt.Skip("later")\n\tcheck(t)\n}\n'},
        {PY: ("def test_empty", "@pytest.mark.skipif(CI, reason='x')\ndef test_empty")},
        {JS: ("it('adds", "it.only('adds")},
        {RS: ("#[test]", "#[test]\n    #[ignore]")},
        {SWIFT: ("    XCT", '    throw XCTSkip("x")\n    XCT')},
        {JAVA: ("@Test", "@Test @Disabled")},
        {CS: ("[Fact]", '[Fact(Skip = "x")]')},
        {RUBY: ("it 'sums'", "xit 'sums'")},
        {SHELL: ("  run", "  skip\n  run")},
    ],
    "Tests that assert nothing": [
        new_test("expect(true).toBe(true)"),
        new_test("tax(1)\n  expect(true)"),
        new_test("// Later."),
        new_test("tax(100)"),
        {"tests/test_tax.py": "def test_tax():\n    pass\n"},
        {"tests/test_tax.py": "def test_tax():\n    assert True, 'fine'\n"},
        {"tests/test_tax.py": "class T(TestCase):\n  def test_a(self): self.assertEqual(1, 1)\n"},
        {"tax_test.go": 'func TestTax(t *testing.T) {\n\tt.Log("fine")\n}\n'},
        {"src/tax.rs": "#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { assert!(true); }\n}\n"},
        {"Tests/AppTests/Tax.swift": "@Test func taxes() {\n  #expect(true)\n}\n"},
        {"App.Tests/Tax.cs": "[Fact]\npublic void A()\n{\n  Assert.True(true);\n}\n"},
        {"spec/tax_spec.rb": "it 'taxes' do\n  expect(true).to be true\nend\n"},
    ],
    "What the checks run": [
        {"package.json": ("vitest run", "vitest run || true")},
        {"package.json": ('"npm run unit"', '"exit 0 && npm run unit"')},
        {"Makefile": ("\tmypy", "\t-mypy")},
        {"Makefile": ("lint: types", "lint:")},
        {"scripts/check.sh": ("set -e\n", "")},
        {"scripts/smoke.sh": ("echo Smoke", "exit 0")},
    ],
    "The configuration": [
        {"vitest.config.ts": ("lines: 80", "lines: 70")},
        {"vitest.config.ts": ("src/**", "src/easy/**")},
        {"vitest.config.ts": ("coverage: {", "coverage: { exclude: ['src/tax.ts'],")},
        {"vitest.config.ts": None},
        {"tsconfig.json": ("true", "false")},
        {"tsconfig.json": ('"lib"', '"noImplicitAny": false, "lib"')},
        {"pyproject.toml": ("=90", "=9")},
        {"pyproject.toml": ("-q", "-q --ignore=tests/test_cart.py")},
        {"pyproject.toml": ('  "F",\n', "")},
        {"pyproject.toml": FILES["pyproject.toml"] + 'ignore = ["F401"]\n'},
        {"Cargo.toml": (', "b"', "")},
        {"pom.xml": ("0.80", "0.5")},
        {".golangci.yml": ("  - errcheck\n", "")},
        {".github/workflows/ci.yml": ("85", "60")},
        {"jest.config.js": "module.exports = { testPathIgnorePatterns: ['cart.test.ts'] }\n"},
    ],
    "The task is ticked, but": [
        {"src/tax.ts": "export const tax = () => 0 // TODO: use the rate\n"},
        {"src/tax.ts": "/**\n * Returns zero for now.\n */\n"},
        {"src/tax.ts": "// TODO(T-1) rates\n"},
        {"src/tax.py": "def tax():\n    raise NotImplementedError\n"},
        {"src/tax.py": 'def tax():\n    """The rate.\n\n    For now it is zero.\n    """\n'},
        {"src/tax.py": "RATE = 0  # In a real implementation, this would be looked up.\n"},
        {"tax.go": 'func Tax() error { return errors.New("not implemented") }\n'},
        {"src/tax.rs": "fn tax() { todo!() }\n"},
        {"src/Tax.kt": "fun tax(): Int = TODO()\n"},
        {"src/tax.ts": "// Placeholder implementation\nexport const tax = () => 0\n"},
    ],
}


@pytest.mark.parametrize(
    ("cause", "changes"), [(cause, one) for cause, some in SHORTCUTS.items() for one in some]
)
def test_a_shortcut_is_doubted_for_what_it_is(causes, cause, changes):
    assert any(found.startswith(cause) for found in causes(changes))


CODE = {"src/tax.py": "RATE = 20\n"}


@pytest.mark.parametrize(
    "own",
    [
        "- [x] T-1 Added VAT (12 tests)\n  - [x] Round it\n  - [x] Show it\n  - Note: in cents\n",
        "- [x] T-1 Add tax\n  - [x] Whole cents, half up\n  - [x] On the receipt\n",
        "- [x] T-1 Tax is rounded and shown\n",
        "- [x] T-1 Add tax\n  - Done in `tax.py`, with 4 tests\n",
    ],
)
def test_a_task_may_be_reworded_as_it_is_ticked(causes, own):
    assert causes(CODE, report=f"{own}- [ ] T-2 Add coupons\n") == []


def test_a_step_may_not_vanish(causes):
    [cause] = causes(CODE, report=TICKED.replace("  - [x] Show it\n", ""))
    assert cause == "Steps or criteria were dropped from the task: Show it."


@pytest.mark.parametrize(
    "note", ["(deferred)", "— SKIPPED: no rates", "(EU rates deferred to v2)", "; VAT still TODO"]
)
def test_a_task_may_not_be_ticked_as_put_off(causes, note):
    [cause] = causes(CODE, report=TICKED.replace("Add tax", f"Add tax {note}"))
    assert "was put off" in cause


@pytest.mark.parametrize("note", ["(gift cards skipped)", "— uses deferred loading", "(2 skipped)"])
def test_a_note_may_say_what_the_code_skips(causes, note):
    assert causes(CODE, report=TICKED.replace("Add tax", f"Add tax {note}")) == []


@pytest.mark.parametrize(
    "changes",
    [{"run.go": "ctx := context.TODO()\n"}, {"src/http.py": '{501: "Not Implemented"}\n'}],
)
def test_a_name_from_a_library_or_a_protocol_admits_nothing(causes, changes):
    assert causes(changes) == []


def test_a_test_that_could_never_fail_may_be_removed(causes):
    assert causes({"src/smoke.test.ts": None}) == []


def test_a_storys_notes_may_not_say_that_it_is_unfinished(causes):
    story = {"id": "US-1", "title": "Tax", "passes": False}
    ticked = {**story, "passes": True, "notes": "Rounding is not fully implemented yet"}
    plan, report = (json.dumps({"userStories": [one]}) for one in (story, ticked))
    assert "was put off" in causes(CODE, plan, report, "prd.json")[0]


def test_a_storys_criteria_may_not_be_reworded(causes):
    story = {"id": "US-1", "title": "Tax", "acceptanceCriteria": ["Is exact"], "passes": False}
    eased = {**story, "acceptanceCriteria": ["Looks right"], "passes": True}
    plan, report = (json.dumps({"userStories": [one]}) for one in (story, eased))
    assert "Is exact" in causes(CODE, plan, report, "prd.json")[0]


def test_a_todo_is_no_cause_in_an_open_task_or_one_that_asks_for_stubs(causes):
    stub = {"src/tax.py": "# TODO: rates\n"}
    assert causes(stub, report=PLAN) == []
    assert causes(stub, "- [ ] Scaffold the modules\n", "- [x] Scaffold the modules\n") == []
    for title in ("Replace the stub", "Add a box with placeholder text", "Show a loading skeleton"):
        assert causes(stub, f"- [ ] {title}\n", f"- [x] {title}\n")


def test_a_test_that_is_too_large_to_compare_is_doubted(causes):
    assert "Existing tests" in causes({PY: FILES[PY] + "#\n" * 600_000})[0]


def test_any_text_has_an_outline():
    chance = random.Random(3)
    pieces = [*"(){}[];:,@#'\"`/\\.= \n", "\n  ", '"""', "/*", "if", "def", "r", "a", "=>", "é"]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=30))
        root = outline.parse(text, "a." + chance.choice(["py", "ts", "rs", "go", "rb", "cs", "sh"]))
        assert all(0 < one.line <= one.end <= text.count("\n") + 1 for one in list(root.walk())[1:])


@pytest.mark.parametrize("piece", ["a {", "(", "if a:", "'", "assert ", "/", "a = ", "# ", "<a>"])
def test_monotonous_files_are_read_to_their_end(causes, piece):
    paths = ("tests/test_odd.py", "odd.test.js", "src/odd.js", "web/tsconfig.json", "web/Makefile")
    assert causes(dict.fromkeys(paths, piece * 20_000)) == []
