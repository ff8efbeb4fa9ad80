"""A small repository of each tool that the loop finds its way in."""

import json

SCENARIO = "**Given** 2, **When** it is doubled, **Then** the result is 4"
REQUIREMENT = """### Requirement: Doubling
The app SHALL double a number.

#### Scenario: Two
- **WHEN** the number is 2
- **THEN** the result is 4
"""
PURPOSE = (
    "## Purpose\nThe app does arithmetic for people who would rather not do it themselves.\n\n"
)
SUPPORT = "# Notes\n\n- [ ] No [NEEDS CLARIFICATION] markers remain\n"
SPEC_KIT = {
    "specs/001-old/spec.md": f"# Old\n\n**Acceptance Scenarios**:\n\n1. {SCENARIO}\n",
    "specs/001-old/tasks.md": "- [X] T001 Start\n",
    "specs/002-timer/spec.md": f"# Timer\n\n**Acceptance Scenarios**:\n\n1. {SCENARIO}\n",
    "specs/002-timer/plan.md": SUPPORT,
    "specs/002-timer/SUMMARY.md": SUPPORT,
    "specs/002-timer/checklists/requirements.md": SUPPORT,
    "specs/002-timer/contracts/api.md": SUPPORT,
    "specs/002-timer/tasks.md": (
        "## Phase 1\n\n- [ ] T001 [P] Add alpha (see specs/002-timer/plan.md)\n"
        "- [ ] T002 [P] Add beta\n\n## Notes\n\n- [P] tasks = different files\n"
    ),
    "specs/003-later/spec.md": "# Later\n",
    "specs/003-later/tasks.md": "- [ ] T001 Add gamma\n",
}
OPENSPEC = {
    "openspec/project.md": SUPPORT,
    "openspec/specs/app/spec.md": f"# App\n\n{PURPOSE}## Requirements\n\n{REQUIREMENT}",
    "openspec/specs/app/design.md": SUPPORT,
    "openspec/changes/timer/proposal.md": (
        "## Why\nPeople boil their eggs for too long, and they would like to be told.\n\n"
        "## What Changes\n- Add a timer\n"
    ),
    "openspec/changes/timer/specs/timer/spec.md": f"## ADDED Requirements\n\n{REQUIREMENT}",
    "openspec/changes/timer/tasks.md": "## 1. Timer\n\n- [ ] 1.1 Add alpha\n- [ ] 1.2 Add beta\n",
    "openspec/changes/archive/2025-01-01-app/specs/app/spec.md": REQUIREMENT,
    "openspec/changes/archive/2025-01-01-app/tasks.md": "- [ ] 1.1 Add gamma\n",
}
KIRO = {
    ".kiro/steering/tech.md": SUPPORT,
    ".kiro/specs/timer/requirements.md": (
        "# Requirements Document\n\n## Introduction\n\nIt doubles.\n\n## Requirements\n\n"
        "### Requirement 1\n\n**User Story:** As a cook, I want doubles.\n\n"
        "#### Acceptance Criteria\n\n1. WHEN the number is 2 THEN the system SHALL give 4\n"
    ),
    ".kiro/specs/timer/design.md": SUPPORT,
    ".kiro/specs/timer/tasks.md": (
        "- [ ] 1. Add alpha\n- [ ] 1.1 Write alpha\n  - _Requirements: 1.1_\n- [ ]* 1.2 Fuzz it\n\n"
        "- [ ] 2. Add beta\n\n- [ ]* 3. Add gamma\n"
    ),
}
_TASKS = [
    {
        "id": number,
        "title": f"Add {name}",
        "description": "Soon.",
        "priority": "high",
        "status": status,
        "dependencies": [],
        "subtasks": [],
    }
    for number, name, status in (
        (1, "alpha", "pending"),
        (2, "beta", "pending"),
        (3, "x", "cancelled"),
    )
]
TASK_MASTER = {
    ".taskmaster/docs/prd.txt": "It doubles.\n",
    ".taskmaster/state.json": '{"currentTag": "master"}',
    ".taskmaster/tasks/tasks.json": json.dumps(
        {"master": {"tasks": _TASKS}, "other": {"tasks": _TASKS[:1]}}, indent=2
    ),
}
RALPHEX = {
    "docs/plans/20250101-design.md": "# Thoughts\n\nNo tasks here.\n",
    "docs/plans/completed/old.md": "### Task 1: Add gamma\n- [ ] write gamma\n",
    "docs/plans/timer.md": (
        "# Timer\n\n### Task 1: Add alpha\n\n- [ ] write alpha\n- [ ] test alpha\n\n"
        "### Task 2: Add beta\n\n- [ ] write beta\n- [ ] after beta, move this plan to completed/\n"
    ),
}
FRANKBRIA = {
    ".ralph/AGENT.md": "# How to build\n",
    ".ralph/specs/app.md": "# App\n\n## Acceptance criteria\n\n- 2 gives 4\n",
    ".ralph/fix_plan.md": "- [ ] Add alpha\n- [ ] Add beta\n\n## Optional\n- [ ] Add gamma\n",
}
# Each with its task file, the specs that the loop proves, and one file for the agent to read.
REPOSITORIES = {
    "Spec Kit": (
        SPEC_KIT,
        "specs/002-timer/tasks.md",
        ["specs/002-timer/spec.md"],
        "specs/002-timer/contracts",
    ),
    "OpenSpec": (
        OPENSPEC,
        "openspec/changes/timer/tasks.md",
        ["openspec/changes/timer/specs/timer/spec.md"],
        "openspec/changes/timer/proposal.md",
    ),
    "Kiro": (
        KIRO,
        ".kiro/specs/timer/tasks.md",
        [".kiro/specs/timer/requirements.md"],
        ".kiro/specs/timer/design.md",
    ),
    "Task Master": (TASK_MASTER, ".taskmaster/tasks/tasks.json", [], ".taskmaster/docs"),
    "ralphex": (RALPHEX, "docs/plans/timer.md", [], "docs/plans/timer.md"),
    "frankbria": (FRANKBRIA, ".ralph/fix_plan.md", [".ralph/specs/app.md"], ".ralph/AGENT.md"),
}
