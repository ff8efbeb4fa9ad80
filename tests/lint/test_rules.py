import json
import random
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from ralph_init.lint.document import Document
from ralph_init.lint.rules import RULES
from ralph_init.lint.run import lint_project
from ralph_init.runner.project import Project
from tests.support import CORPUS, corpus_table, needs_corpus, write

CRITERIA = "\n## Acceptance criteria\n\n- An empty report gives only the header row.\n"


def spec(topic="The exporter writes reports as CSV", body=""):
    return f"# Export\n\nTopic: {topic}\n\n## Requirements\n\n{body}\n{CRITERIA}"


@pytest.fixture
def lint(tmp_path):
    def run(files):
        write(tmp_path, {"specs/export.md": files} if isinstance(files, str | bytes) else files)
        return lint_project(Project(tmp_path))

    return run


@pytest.fixture
def codes(lint):
    return lambda files: [finding.code for finding in lint(files)]


@pytest.mark.parametrize("rule", [r for r in RULES.values() if r.failing], ids=lambda r: r.code)
def test_the_documented_examples_hold(rule, codes):
    assert rule.code in codes(rule.failing)
    assert rule.code not in codes(rule.passing)


def test_a_good_spec_has_no_findings(codes):
    assert codes(spec()) == []


@pytest.mark.parametrize(
    "declaration",
    [
        "Topic: {}",
        "TOPIC : {}",
        "**Topic:** {}",
        "**Topic**: {}",
        "_topic:_ *{}*",
        "**Topic: {}**",
        "> - **Topic of concern:** {}",
        "Topic — {}",
        'Topic: "{}."',
        "Topic:\n{}",
        "Topic: {} <!-- and more -->\nStatus: draft, urgent, late",
        "Topic: {}\nOwned by sales and support",
        "## Topic\n\n{}\n\nMore text, and more.",
        "## 1. Topic of Concern\n> {}",
        "## Topic: {}",
        "Topic\n-----\n{}",
        "**Topic**\n\n- {}",
        "**Topic** {}",
        "<b>Topic:</b> {}",
        "`Topic:` {}",
        "🎯 **Topic:** {}",
        "1. Topic: {}",
        "| **Topic** | {} |\n| Owner | Sales and support |",
        "## Topic of Concern (one sentence)\n{}",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_topic_is_found_however_it_is_declared(declaration, newline, lint):
    def findings(sentence):
        text = f"\ufeff# Shop\n\n{declaration.format(sentence)}\n{CRITERIA}"
        return lint(text.replace("\n", newline))

    assert findings("The shop handles refunds") == []
    (finding,) = findings("The shop handles refunds and reviews")
    assert (finding.code, finding.severity) == ("T001", "error")
    assert '"The shop handles refunds' in finding.message
    assert '"The shop handles reviews' in finding.message


def test_topics_in_front_matter_wrapped_or_listed(codes):
    assert codes(f"---\ntopic: Refunds and reviews\n---\n# Shop\n{CRITERIA}") == ["T001"]
    assert codes(spec("The shop handles refunds\nand reviews")) == ["T001"]
    assert codes(spec("Refunds\nTopic: Reviews")) == ["T002"]
    assert codes(f"# Shop\n## Topic\n- Refunds\n- Reviews\n{CRITERIA}") == ["T002"]


def test_other_uses_of_the_word_topic_declare_nothing(codes):
    queue = "## Overview\n## Events\n- Topic: orders/created\n```\nTopic: a and b\n```\n"
    assert codes(f"# Events\n<!--\nTopic: a and b\n-->\n{queue}{CRITERIA}") == ["S001"]


def test_a_finding_has_its_line_and_column(lint):
    (finding,) = lint(spec(body="```\ncode\n```\n- Résumé [ok](#export) [gone](gone.md)"))
    assert (finding.code, finding.line, finding.column) == ("S007", 10, 24)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("user-system", "# Users\n## Login\n## Billing", '"user system" is an umbrella'),
        ("001-misc-fixes/spec", "# Feature Specification: Tidy up", '"misc fixes" is an umbrella'),
        ("a", "# Spec 7: Backend", '"backend" is an umbrella'),
        ("user-login-and-billing", "# User Login & Billing", 'joins topics by "and"'),
        ("import-and-billing/spec", "## ADDED Requirements", 'joins topics by "and"'),
    ],
)
def test_a_wide_name_is_a_warning(name, text, reason, lint):
    (finding,) = [f for f in lint({f"specs/{name}.md": text}) if f.code.startswith("T")]
    assert (finding.code, finding.severity) == ("T003", "warning")
    assert reason in finding.message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("drag-and-drop", "# Drag & Drop"),
        ("session-management", "# Session Management\n\nUsers can create, join and leave rooms."),
        ("design-system", "# Design System\n## Overview\n## Requirements\n## Error Handling"),
        ("viewer", "# Viewer\n\nDisplays file names, dates, sizes and owners in one table."),
        ("ci", "# CI/CD"),
        ("billing", "# Billing and Payments"),
        ("ingestion-and-search", "# Search Projections"),
        ("shell", "# Shell\n## Tabs\n## Themes\n## Crashes\n## Tours\n## Search"),
        ("core", "# Core: Receipt Reader"),
        ("avatars", "# Avatar Upload & Preview"),
        ("checkout", "# Checkout: Cart, Address, Payment"),
        ("backups", "# Backups & Snapshots\n\nA nightly backup goes to a second disk."),
        ("notes", "# Notes\n\nAs a writer, I need to add, sort, and pin my notes."),
        ("pins", "# Pins\n## Database Schema\n## Rate Limiting\n## Mail Integration\n## Mobile UI"),
    ],
)
def test_one_topic_specs_get_no_scope_finding(name, text, codes):
    assert "T003" not in codes({f"specs/{name}.md": text})


@pytest.mark.parametrize(
    "criteria",
    [
        "## 7. Success Criteria\n- It works offline.",
        "### ✅ Definition of Done\n- It works offline.",
        "## Verification\n```sh\nmake test\n```",
        "#### Scenario: offline\n- It works.",
        "**Acceptance criteria:**\n- It works offline.",
        "Done when: it works offline.",
        "- Given no network, when I save, then it works.",
    ],
)
def test_criteria_count_under_any_usual_name(criteria, codes):
    assert codes(f"# Notes\n\nTopic: Notes work offline\n\n{criteria}\n") == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- TODO: describe errors", ["S003"]),
        ("- The system SHALL TODO TBD", ["S003"]),
        ("- Keep logs for [NEEDS CLARIFICATION: how long?]", ["S003"]),
        ("- The limit is to be decided.", ["S003"]),
        ("- The scanner lists TODO comments from TODO.md.", []),
        ("- A card moves from TODO to DONE.", []),
        ('- Unknown dates show as "TBD" or `???`. <!-- TODO -->', []),
        ("- The app shows a TODO list.\n- TODO rows can be sorted.", []),
        ("- The app shows a TODO list.\n- TODO: decide the order", ["S003"]),
        ("- [x] No [NEEDS CLARIFICATION] markers remain", []),
        ("TBD - created by archiving change add-tea. Update Purpose after archive.", []),
        ("- Use [NEEDS CLARIFICATION: specific question] for any guess", []),
        ("- Sign in with [NEEDS CLARIFICATION]", ["S003"]),
        ("- Send the header Bearer <your-token>.", []),
        ("- It reports file errors (missing, locked, etc.).", []),
        ("- **THEN** the server stops gracefully", []),
        ("- **THEN** errors are handled gracefully", ["S004"]),
        ("- **WHEN** a user types quickly", []),
        ("1. WHEN a user types quickly THEN the app SHALL wait", []),
        ("1. WHEN a user types THEN the app SHALL answer quickly", ["S004"]),
        ("**User Story:** As a clerk, I want a fast export", []),
        ("- **Fast start**: It shows the last report first.", []),
        ("- **FR-001**: It MUST be intuitive.", ["S004"]),
        ("### Key Entities\n- **Report**: A title, rows, etc.", []),
        ("- Apps can read reports using the library.", []),
        ("- Use the Pandas library for rows.", ["S005"]),
        ("- The TODO list holds TBD rows.", ["S003"]),
        ("- Phone numbers read XXX-XXX-XXXX.", []),
        ("- It SHALL be fast, intuitive and robust, etc.", ["S004"]),
        ("- Supports CSV, JSON, etc.", ["S004"]),
        ("- It reads CSV, JSON and so on.", ["S004"]),
        ("- It retries as needed.", ["S004"]),
        ("- Search is fast: under 200 ms.", []),
        ("- Commands fail fast when /etc/app.conf is missing.", []),
        ("- Results are sorted so that users find notes quickly.", []),
        ("## Background\n- The old search was not fast.", []),
        ("## Preferences\nSaving must be fast.", ["S004"]),
        ("- Exports have good performance.", ["S004"]),
        ("- Use Redis for the queue.", ["S005"]),
        ("```js\nconst rows = (report) => {\n  return report.rows\n}\n```", ["S005"]),
        ("```java\npublic int rows(Report r) {\n  return r.size();\n}\n```", ["S005"]),
        ("- Create a class named `Exporter`.", ["S005"]),
        ("```python\ndef export(rows):\n    return rows\n```", ["S005"]),
        ("```python\ndef export(rows) -> str: ...\n```", []),
        ("## Example\n```python\ndef export(rows):\n    return rows\n```", []),
    ],
)
def test_wording(line, expected, codes):
    assert codes(spec(body=line)) == expected


@pytest.mark.parametrize(
    ("link", "dead"),
    [
        ("[a](../docs/my%20guide.md#setup--use)", False),
        ("[a](docs/my%20guide.md)", False),
        ("[a](<../docs/my guide.md#setup--use-1>)", False),
        (
            "[a](https://example.invalid/x.md) <me@example.invalid> [b](/login) `[c](gone.md)`",
            False,
        ),
        ("[a](../docs/my%20guide.md#gone)", True),
        ("![a](gone.png)", True),
        ("[a][r]\n\n[r]: gone.md", True),
    ],
)
def test_links(link, dead, codes):
    guide = "# Setup & use\n## Setup & use"
    assert codes({"specs/a.md": spec(body=link), "docs/my guide.md": guide}) == ["S007"] * dead


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("Exporter writes each monthly sales report as CSV.", True),
        ("The exporter writes finished monthly sales reports as CSV", True),
        ("The exporter writes monthly sales reports as PDF", False),
    ],
)
def test_two_specs_on_one_topic(other, same, codes):
    first = spec("The exporter writes monthly sales reports as CSV")
    assert codes({"specs/a.md": first, "specs/b.md": spec(other)}) == ["S006"] * 2 * same


def test_the_plan_and_the_specs_name_each_other(lint):
    plan = (
        "- [ ] Write rows (specs/a.md)\n- [ ] Sort rows (specs/gone.md)\n- [ ] Tidy up\n"
        "- [x] Old (specs/removed.md)\n\nAlready met: `specs/met.md`\n"
    )
    files = {f"specs/{name}.md": spec(f"Topic {name}{name}") for name in ("a", "met", "data")}
    found = lint(files | {"IMPLEMENTATION_PLAN.md": plan})
    assert [(f.code, f.path, f.line) for f in found] == [
        ("P002", "IMPLEMENTATION_PLAN.md", 2),
        ("P003", "IMPLEMENTATION_PLAN.md", 3),
        ("P001", "specs/data.md", 1),
    ]


def test_an_empty_plan_and_a_prd_without_specs_ask_for_nothing(codes):
    stories = json.dumps({"userStories": [{"id": "1", "title": "Export", "passes": False}]})
    assert codes({"specs/a.md": spec(), "prd.json": stories}) == []
    assert codes({"prd.json": "{"}) == ["P004"]
    assert codes({"IMPLEMENTATION_PLAN.md": ""}) == []


def test_unknown_ids_and_cycles(codes):
    plan = "- [ ] T1 One\n  After: T2\n- [ ] T2 Two\n  After: {}\n"
    assert codes({"IMPLEMENTATION_PLAN.md": plan.format("T9")}) == ["P005"]
    assert codes({"IMPLEMENTATION_PLAN.md": plan.format("T1")}) == ["P004"]


def test_one_stray_mention_does_not_make_every_task_need_a_spec(codes):
    plan = "- [x] Write specs/a.md\n- [ ] Add logging\n- [ ] Add retries\n"
    assert codes({"specs/a.md": spec(), "IMPLEMENTATION_PLAN.md": plan}) == []


GENERATED = "# App\n\n## Commands\n\nAll must pass (`checks` in `ralph.toml`):\n\n```sh\n{}\n```\n"


@pytest.mark.parametrize(
    ("agents", "checks", "named"),
    [
        (GENERATED.format("pytest\nruff check"), ["ruff check", "pytest"], None),
        (GENERATED.format("pytest\nruff check"), ["ruff check && pytest"], None),
        (GENERATED.format("pytest\nruff check"), ["pytest"], "ruff check"),
        (GENERATED.format("pytest"), ["pytest", "mypy"], "mypy"),
        (GENERATED.format("pytest"), [], "pytest"),
        ("## Testing\n- Run `npm run test`\n- Start with `npm run dev`", ["npm test"], None),
        ("## Testing\n- Run `yarn jest`", ["npm test"], "npm test"),
        ("## Build/Test Commands\n```\nmake check  # All\n```", ["make test"], "make test"),
        ("## Style\n- Prefer `const x`\n## Testing\nTest first.", ["npm test"], None),
        ("## Commands\n```sh\nmake check\n```", [], None),
    ],
)
def test_agents_md_and_the_checks_agree(agents, checks, named, lint):
    found = lint({"AGENTS.md": agents, "ralph.toml": f"checks = {json.dumps(checks)}"})
    assert [(f.code, f"`{named}`" in f.message) for f in found] == [("A001", True)] * bool(named)


def test_a_change_that_only_removes_needs_no_criteria(codes):
    assert codes("Topic: Faxes end\n\n## REMOVED Requirements\n### Requirement: Fax\n") == []


def test_budgets(codes):
    words = "word " * 4200
    assert (
        codes({"specs/a.md": spec(body=words), "AGENTS.md": words, "PROMPT_build.md": words})
        == ["B001"] * 3
    )
    many = {f"specs/{n}.md": spec(f"Topic {n}", "word " * 3800) for n in range(36)}
    assert Counter(codes(many)) == {"B001": 3, "B002": 1}
    assert "B003" in codes({"specs/a.md": spec(body=words * 35)})


def test_unreadable_files_are_errors_and_the_rest_is_still_checked(lint, tmp_path):
    (tmp_path / "specs").mkdir()
    (tmp_path / "specs" / "d.md").symlink_to("gone.md")
    found = lint(
        {
            "specs/a.md": b"# A\n\ncaf\xe9",
            "specs/b.md": "# B\n<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n",
            "specs/c.md": spec("Refunds and reviews"),
            "specs/e.md": "x" * 2_000_001,
        }
    )
    assert [(f.code, f.line) for f in found] == [
        *(("F001", 3), ("F001", 2), ("T001", 3), ("F001", 1), ("F001", 1))
    ]
    assert "UTF-8" in found[0].message


def test_indexes_changelogs_and_templates_are_not_specs(lint):
    found = lint(
        {
            "specs/README.md": "# All",
            "specs/_template.md": "Topic: a and b",
            "specs/list.md": "# Shop\n- [A](a.md)\n- [B](b.md)\n- [C](c.md)",
            "specs/history.md": "# History\n## 1.2.0\n- Fixes\n## 1.1.0",
            "specs/example.md": "# [Feature Name]\nTODO",
            "specs/kit/spec.md": spec(),
            "specs/kit/tasks.md": "# Tasks",
            "specs/email-template.md": "# Email Template",
            "specs/search-index.md": "# Search Index",
        }
    )
    assert {f.path for f in found} == {"specs/email-template.md", "specs/search-index.md"}


@pytest.mark.parametrize(
    "name",
    [
        *(
            "TEMPLATE",
            "SPEC_TEMPLATE",
            "000-template",
            "rfc-template",
            "template-spec",
            "spec.tmpl",
        ),
        *("templates/feature", "_templates/bug", "00-index", "spec-index", "README.zh-CN"),
        *("CHANGELOG-2025", "IMPLEMENTATION_PLAN"),
    ],
)
def test_the_usual_names_of_other_files(name, codes):
    assert codes({f"specs/{name}.md": "# Shop\n\nTODO"}) == []


@pytest.mark.parametrize(
    "text",
    [
        "# Login Specifications",
        "# Login - [Draft]",
        "# Login\n## Acceptance criteria\n- [A](a.md)\n- [B](b.md)\n- [C](c.md)",
    ],
)
def test_a_spec_is_not_skipped_for_looking_like_another_file(text, codes):
    assert "S001" in codes(text)


def test_vague_words_count_in_a_spec_without_sections(codes):
    assert codes(f"# Export\n\nTopic: Reports export\n\n- It is fast.\n{CRITERIA}") == ["S004"]


def test_inline_comments_switch_rules_off(lint):
    body = (
        "- TBD, but fast. <!-- lint: ignore S004 (agreed with sales) -->\n"
        "<!-- lint: ignore S003, S004 -->\n\n- TBD, but fast.\n- Fast.\n"
        "`<!-- lint: ignore-file -->`\n```\n<!-- lint: ignore-file -->\n```"
    )
    assert [(f.code, f.line) for f in lint(spec(body=body))] == [("S003", 7), ("S004", 11)]
    assert lint(spec(body=body + "\n<!-- lint: ignore-file S -->")) == []
    assert [f.code for f in lint("# A & B stuff\nTBD\n<!-- lint: select S003 -->")] == ["S003"]


def test_any_text_can_be_linted(lint):
    chance = random.Random(1)
    pieces = [
        *(
            "# ",
            "## ",
            "\n",
            "\n",
            "\n\n",
            "```",
            "~~~",
            "<!--",
            "-->",
            "---",
            "===",
            "`",
            "İ",
            "é",
        ),
        *("Topic", "Topic: ", "and ", ", ", "- ", "[a](", ")", "#", "TODO ", "must be fast", "\0"),
        *("**", '"', "word ", ". ", "acceptance", "%00", "<!-- lint: ignore -->", "\t", "> "),
    ]
    files = {f"specs/{n}.md": "".join(chance.choices(pieces, k=n % 40)) for n in range(1500)}
    for finding in lint(files):
        lines = files[finding.path].split("\n")
        assert 1 <= finding.column <= len(lines[finding.line - 1]) + 1


@needs_corpus
def test_headings_agree_with_a_markdown_parser():
    for path in (CORPUS / "specs").iterdir():
        text = path.read_text()
        body = text.partition("\n---\n")[2] if text.startswith("---\n") else text
        tokens = MarkdownIt().parse(body)
        expected = [
            tokens[at + 1].content
            for at, token in enumerate(tokens)
            if token.type == "heading_open" and token.level == 0
        ]
        assert [heading.text for heading in Document("a.md", text).headings] == expected, path


@needs_corpus
def test_scope_findings_on_real_specs():
    findings = lint_project(Project(CORPUS))
    scoped = {f.path for f in findings if f.code.startswith("T")}
    errors = {f.path for f in findings if f.severity == "error"}
    rows = corpus_table("specs.tsv")
    one = {row["file"] for row in rows if row["verdict"] == "one-topic"}
    multi = {row["file"] for row in rows if row["verdict"] == "multi-topic"}
    undeclared = {row["file"] for row in rows if not row["topic_sentence"].startswith("topic")}
    assert not errors & one & undeclared
    assert scoped & multi
    assert not scoped & one & undeclared
