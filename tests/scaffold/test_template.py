"""The template through plain Copier."""

import json
import os
import random
import tomllib

import pytest

from ralph_init import spec_files, topics
from ralph_init.runner import config
from ralph_init.scaffold import bundle, record, source
from ralph_init.scaffold.create import create
from ralph_init.scaffold.jinja import environment
from ralph_init.scaffold.questions import is_users, questions
from ralph_init.scaffold.specs import file_name, skeleton
from tests.scaffold.helpers import AWKWARD, TOPIC, TWO_TOPICS, contents, copier, run
from tests.support import ROOT, git, make_repo, require, write

# For each stack: a program, a first test as an agent would write it, and what the tools leave.
STACKS = {
    "python": (
        "pytest",
        {
            "src/lib/sums.py": "def add(a, b):\n    return a + b\n",
            "tests/test_sums.py": "from src.lib.sums import add\n\n\n"
            "def test_add():\n    assert add(1, 2) == 3\n",
        },
        ".venv/bin/python",
    ),
    "node": (
        "npm",
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "src/lib/sums.test.js": "require('node:test')('adds', () => {});",
        },
        "node_modules/a/index.js",
    ),
    "go": (
        "go",
        {
            "go.mod": "module sums\n\ngo 1.19\n",
            "src/lib/sums_test.go": 'package lib\n\nimport "testing"\n\n'
            "func TestAdd(t *testing.T) {}\n",
        },
        "bin/sums",
    ),
    "rust": (
        "cargo",
        {
            "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "#[test]\nfn adds() {}\n",
        },
        "target/debug/sums",
    ),
    "other": ("sh", {}, ".env"),
}
# Read before the tests get a home folder of their own.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))


@pytest.fixture
def generate(copie, template):
    def generate(**answers):
        result = copie.copy({"topics": [TOPIC]} | answers, template_dir=template)
        assert result.exception is None
        return result.project_dir

    return generate


@pytest.mark.parametrize("stack", STACKS)
def test_each_stack_gets_a_project_whose_checks_can_pass(generate, stack):
    program, first_test, litter = STACKS[stack]
    project = make_repo(generate(stack=stack), {})
    assert os.access(project / "loop.sh", os.X_OK)
    assert (project / "IMPLEMENTATION_PLAN.md").read_text() == ""
    assert f"Topic: {TOPIC}\n" in (project / "specs/color-extraction.md").read_text()
    headings = [x[3:] for x in (project / "AGENTS.md").read_text().split("\n") if x[:3] == "## "]
    assert headings == ["Build/Test Commands", "Known Patterns"]
    assert {"src/lib/.gitkeep", ".ralph/runner/config.py"} <= set(git(project, "ls-files").split())
    assert git(project, "check-ignore", litter, ".ralph/runner/__pycache__/a.pyc").count("\n") == 1
    checks = config.load(project).checks
    assert bool(checks) == (stack != "other")

    if run(project, "sh", "-c", f"command -v {program}").returncode:
        pytest.skip(f"{program} is not installed")
    write(project, first_test)
    for check in checks:
        done = run(project, "sh", "-c", check, env=os.environ | {"RUSTUP_HOME": RUSTUP_HOME})
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "answers",
    [
        {"agent": "claude", "stack": "node", "github_workflow": True, "topics": [TOPIC, AWKWARD]},
        {"agent": "custom", "agent_command": AWKWARD, "minimal": True, "tasks": "prd"},
    ],
)
def test_new_writes_what_plain_copier_writes(generate, tmp_path, monkeypatch, answers):
    answers = {"project_name": AWKWARD, "checks": [AWKWARD], "topics": [TOPIC]} | answers
    project = generate(**answers)
    recorded = record.load_answers(project, ".copier-answers.yml")
    monkeypatch.setattr(
        source, "origin", lambda: {k: recorded[k] for k in ("_src_path", "_commit")}
    )
    create(tmp_path / "ours", answers)
    ours, plain = contents(tmp_path / "ours"), contents(project)
    # Only ralph-init can list the template's files, or bundle itself.
    ours.pop(bundle.PATH, None)
    text = ours.pop(".copier-answers.yml")[0].partition(b"_files:\n")[0]
    assert text == plain.pop(".copier-answers.yml")[0]
    assert ours == plain

    merged = record.parse_merge_base(ours[record.MERGE_BASE][0])
    assert merged == {path: ours[path][0] for path in merged}
    replaced = [path for path in ours if ours[path] and path not in merged and not is_users(path)]
    assert [path for path in replaced if not path.startswith(".")] == ["loop.sh"]


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("claude", {"CLAUDE.md", ".claude"}),
        ("gemini", {"GEMINI.md", ".agents"}),
        ("codex", {".agents"}),
        ("custom", set()),
    ],
)
def test_an_agent_gets_its_own_pointer_and_skill(tmp_path, agent, expected):
    create(tmp_path, {"agent": agent, "agent_command": "cat"})
    assert set(os.listdir(tmp_path)) & {"CLAUDE.md", "GEMINI.md", ".claude", ".agents"} == expected
    for name in expected:
        if name.endswith(".md"):
            assert (tmp_path / name).read_text() == "@AGENTS.md\n"
        else:
            skill = tmp_path / name / "skills/ralph-memory/SKILL.md"
            assert skill.read_text() == (ROOT / "ralph_init/memory/SKILL.md").read_text()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (json.dumps([TOPIC, TWO_TOPICS]), topics.problem(TWO_TOPICS)),
        (TOPIC, "must be a list"),
    ],
)
def test_plain_copier_refuses_bad_topics(template, tmp_path, value, message):
    done = copier(tmp_path, "copy", "--defaults", "--data", f"topics={value}", template, "app")
    assert done.returncode != 0
    assert message in done.stderr
    assert not (tmp_path / "app").exists()


def test_plain_copier_keeps_the_users_files(template, tmp_path):
    own = {"AGENTS.md": "Mine\n", ".gitignore": "secret\n", "IMPLEMENTATION_PLAN.md": "- [ ] A\n"}
    write(tmp_path, own)
    assert copier(tmp_path, "copy", "--defaults", template, ".").returncode == 0
    assert {name: (tmp_path / name).read_text() for name in own} == own


def test_the_settings_shown_are_the_runners_defaults(tmp_path):
    create(tmp_path / "app", {"stack": "other", "agent": "claude"})
    text = (tmp_path / "app/ralph.toml").read_text()
    shown = [line.removeprefix("# ") for line in text.splitlines() if " = " in line]
    write(tmp_path, {"ralph.toml": "\n".join(shown)})
    assert config.load(tmp_path) == config.load(tmp_path / "nowhere")
    assert {"max_iterations", "max_time", "max_cost", "agent_timeout"} <= tomllib.loads(text).keys()
    assert tomllib.loads(text + "push = true\n")["push"]


def test_the_agents_offered_are_the_runners():
    assert tuple(questions()["agent"].choices.values()) == config.AGENT_NAMES


def test_any_text_becomes_valid_toml():
    toml = environment().get_template("ralph_init/scaffold/answers.jinja").module.toml
    alphabet = [*map(chr, range(1, 256)), "\u2028", "\U0001f600", '"""', "\\u", "{{"]
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices(alphabet, k=12))
        assert tomllib.loads(f"value = {toml(text)}") == {"value": text}


@pytest.mark.parametrize(
    ("topic", "name"),
    [
        (TOPIC, "color-extraction.md"),
        ("Authentication handles user login", "authentication-user-login.md"),
        ("The billing service sends invoices monthly", "billing-service.md"),
        ("Users can reset their password", "users-reset-password.md"),
        ("Le café sert des crêpes", "le-cafe-sert.md"),
        ("Поиск находит заметки по названию", "поиск-находит-заметки.md"),
        ("../../etc/passwd", "etc-passwd.md"),
        ("The email template renders a greeting", "email-template-spec.md"),
        ("Changelog", "changelog-spec.md"),
        ("???", "spec.md"),
        ("x" * 900, "x" * 48 + ".md"),
    ],
)
def test_spec_names_are_short_and_sensible(topic, name):
    assert file_name(topic, []) == name
    assert spec_files.is_spec(ROOT / name)


def test_colliding_topics_all_survive(generate):
    alike = [TOPIC, "Color extraction caches its results", "color extraction skips tiny images"]
    project = generate(topics=alike, criteria={TOPIC: [AWKWARD]})
    assert {path.name: path.read_text() for path in (project / "specs").iterdir()} == {
        "color-extraction.md": skeleton(TOPIC, [AWKWARD]),
        "color-extraction-2.md": skeleton(alike[1]),
        "color-extraction-3.md": skeleton(alike[2]),
    }
    assert file_name(TOPIC, ["Color-Extraction.md"]) == "color-extraction-2.md"


def test_prettier_accepts_a_new_node_project(generate):
    require("prettier")
    project = generate(stack="node", project_name="*app*", github_workflow=True)
    write(project, {".ralph/memory/insights.json": '{"a":1}', "IMPLEMENTATION_PLAN.md": "* [ ] A"})
    done = run(project, "prettier", "--check", ".")
    assert done.returncode == 0, done.stderr
