import random

import pytest

from ralph_init.runner.formats import criteria
from tests.support import CORPUS, corpus_table, needs_corpus

BOTH = ["An empty cart costs 0", "Tax is added once"]
HEAD = "# Cart\n\nTopic: The cart adds up prices.\n\n"
SAME = {
    "bullets": "## Acceptance criteria\n\n- {0}\n* {1}\n",
    "boxes": "## ACCEPTANCE CRITERIA:\n- [ ] {0}\n- [X] {1}\n",
    "numbers": "### 4. Success Criteria\n\n1. {0}\n2) {1}\n",
    "an introduction": "## Done when\n\nAll of these hold:\n\n• {0}\n• {1}\n",
    "groups": "## Acceptance\n\n### Empty\n\n- {0}\n\n### Tax\n\n- {1}\n\n## Notes\n\n- Not one\n",
    "an abbreviation": "## ACs\n- {0}\n- {1}\n",
    "underlined": "Definition of done\n---\n\n- {0}\n- {1}\n",
    "a bold label": "## Totals\n\n- Not one\n\n**Acceptance criteria:**\n- {0}\n- {1}\n",
    "paragraphs": "## Acceptance criteria\n\n{0}\n\n{1}\n",
    "comments": "## Acceptance\n\n<!-- - No -->\n- {0}\n\n- {1}\n",
    "bold groups": "## Acceptance\n**Happy path**\n- {0}\n\n**Error scenarios**\n- {1}\n",
    "groups under a label": "**Acceptance criteria:**\n\n*Happy*\n- {0}\n\n*Sad*\n- {1}\n",
    "a paragraph after a list": "## Acceptance\n- {0}\n\n{1}\n\nNote: not one\n",
    "what is excluded": "## Acceptance\n- {0}\n- ~~Gone~~\n- {1}\n\nOut of scope:\n- No\n"
    "### Notes\n- No\n## REMOVED Requirements\n#### Scenario: Old\n- No\n"
    "## Review & Acceptance Checklist\n- No\n",
}


@pytest.mark.parametrize("body", SAME.values(), ids=SAME)
def test_the_same_criteria_however_they_are_written(body):
    assert criteria.read(HEAD + body.format(*BOTH)) == BOTH


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "## Acceptance\n- It adds\n  over lines\n  - and below\n",
            ["It adds over lines and below"],
        ),
        (
            "## Test cases\n\n| In | Out |\n|---|---|\n| 1 | 2 |\n| 3 | 6 |\n",
            ["In: 1; Out: 2", "In: 3; Out: 6"],
        ),
        (
            "#### Scenario: Empty\n- **WHEN** it is empty\n- **THEN** it is free\n",
            ["Scenario: Empty: **WHEN** it is empty **THEN** it is free"],
        ),
        (
            "## Acceptance\n- Given a cart\n- When I pay\n- Then it empties\n- Tax is added\n",
            ["Given a cart When I pay Then it empties", "Tax is added"],
        ),
        (
            "```gherkin\nScenario: A\n  Then a\nScenario: B\n  Then b\n```\n",
            ["Scenario: A Then a", "Scenario: B Then b"],
        ),
        ("## Acceptance criteria\n\n- [ ]\n\n<!-- One for each line. -->\n", []),
        (
            "## Acceptance\n- It adds\n- Verification: by a test\n",
            ["It adds", "Verification: by a test"],
        ),
        ("## Acceptance\n- It asks: Are you sure?\n", ["It asks: Are you sure?"]),
        ("## Acceptance\nAC1: It adds\nAC2: It pays\n", ["AC1: It adds", "AC2: It pays"]),
        (
            "## Acceptance\n### GET\n- Needs a token\n### DELETE\n- Needs a token\n",
            ["GET: Needs a token", "DELETE: Needs a token"],
        ),
        (
            "## Acceptance\n- It prints:\n  ```\n  - 1\n  ```\n- It prints:\n\n```\n2\n```\n",
            ["It prints: `- 1`", "It prints: `2`"],
        ),
        ("## Notes\n\n- The acceptance of cards comes later\n", []),
    ],
)
def test_tables_scenarios_and_none(body, expected):
    assert criteria.read(HEAD + body) == expected


@pytest.mark.parametrize("seed", range(50))
def test_any_list_is_read_back(seed):
    chance = random.Random(seed)
    words = ["cart", "`a | b`", "5%", "größer", "**bold**", "x_1", "(see 2.)", "a - b", "#3"]
    items = [
        " ".join(["It", *chance.choices(words, k=chance.randint(1, 8))])
        for _ in range(chance.randint(1, 12))
    ]
    marker = chance.choice(["-", "*", "+", "1.", "1)", "- [ ]", "* [x]", "•"])
    margin, gap = " " * chance.randint(0, 3), "\n" * chance.randint(1, 2)
    lines = [
        f"{margin}{marker} " + item.replace(" cart", f"\n{margin}    cart", chance.randint(0, 1))
        for item in items
    ]
    text = f"{HEAD}## Acceptance criteria\n{gap.join(lines)}\n\n## Out of scope\n\n- Coupons\n"
    assert criteria.read(text) == items


@pytest.mark.parametrize("seed", range(50))
def test_any_text_gives_single_lines(seed):
    pieces = ["## Acceptance\n", "### Scenario: x\n", "- ", "[ ]", "|", "|---|\n", "```", "<!--"]
    pieces += ["-->", "Given ", "Then ", "**Done when:**", "\n", "\n\n", "  ", "word", "\x1b", "> "]
    found = criteria.read("".join(random.Random(seed).choices(pieces, k=300)))
    assert all(text.strip() and text.isprintable() for text in found)


@needs_corpus
def test_the_specs_that_people_write():
    rows = [row for row in corpus_table("specs.tsv") if row["has_acceptance_criteria"] == "y"]
    unread = [row["file"] for row in rows if not criteria.read((CORPUS / row["file"]).read_text())]
    assert (len(rows), unread) == (38, [])


SPEC_KIT = """# Feature Specification: Timer

## User Scenarios & Testing *(mandatory)*

### User Story 1 - Scenario editor (Priority: P1)

A cook sets a timer.

**Why this priority**: It is the point.

**Independent Test**: Set one.

**Acceptance Scenarios**:

1. **Given** a timer, **When** it ends, **Then** it rings
2. It is loud

---

### Edge Cases

- What happens at midnight?

## Success Criteria *(mandatory)*

### Measurable Outcomes

- **SC-001**: It takes one tap
"""
KIRO_BUGFIX = """# Bugfix Requirements Document

### Current Behavior (Defect)

WHEN it ends THEN it is silent

### Expected Behavior (Correct)

2.1 WHEN it ends THEN it SHALL ring
2.2 WHEN it rings THEN it SHALL flash

### Unchanged Behavior (Regression Prevention)

3.1 WHEN it runs THEN it SHALL CONTINUE TO tick
"""
OPENSPEC = """## ADDED Requirements
### Requirement: Acceptance of terms
- It SHALL ask.
#### Scenario: Ask
- **WHEN** it starts
- **THEN** it asks
## REMOVED Requirements
#### Scenario: Fax
"""


@pytest.mark.parametrize(
    ("text", "endings"),
    [
        (SPEC_KIT, ["it rings", "It is loud", "one tap"]),
        (KIRO_BUGFIX, ["SHALL ring", "SHALL flash", "TO tick"]),
        (OPENSPEC, ["it asks"]),
    ],
    ids=["Spec Kit", "Kiro", "OpenSpec"],
)
def test_other_tools_specs(text, endings):
    found = criteria.read(text)
    assert len(found) == len(endings), found
    assert all(map(str.endswith, found, endings)), found
