"""The linter and the `spec` commands in Spec Kit, OpenSpec and Kiro projects."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import make_repo, ralph_init, write

NOTES = "# Notes\n\nTODO: it must be fast. See [this](gone.md).\n"
TASKS = "# Tasks\n\n- [ ] 1. Count down\n- [ ] 2. Write specs/contract.md\n"
SPEC_KIT = """\
# Feature Specification: Timer & Alarm

## User Scenarios & Testing *(mandatory)*

### Acceptance Scenarios
1. **Given** a timer, **When** it ends, **Then** it rings

## Review & Acceptance Checklist
- [x] No [NEEDS CLARIFICATION] markers remain
"""
KIRO = """\
# Requirements Document

## Introduction

It counts, rings, and stops.

## Requirements

### Requirement 1

**User Story:** As a cook, I want a fast timer, so that I eat soon.

#### Acceptance Criteria

1. WHEN a cook taps quickly THEN the timer SHALL start once
"""
REQUIREMENTS = """\
### Requirement: Pay back
The shop SHALL pay each refund once.

#### Scenario: Twice
- **WHEN** a refund is asked for twice
- **THEN** it is paid once

### Requirement: Stars
The shop SHALL show each review.

#### Scenario: Five
- **WHEN** a review has five stars
- **THEN** the page is gold
"""
OPENSPEC = {
    "openspec/project.md": NOTES,
    "openspec/specs/shop/spec.md": "# shop Specification\n\n## Purpose\n"
    "Buyers who are unhappy with an order can get a refund within a month.\n\n"
    f"## Requirements\n{REQUIREMENTS}",
    "openspec/changes/gold/proposal.md": "## Why\nBuyers overlook the best reviews on a plain "
    "white page.\n\n## What Changes\n- Gold pages\n",
    "openspec/changes/gold/tasks.md": TASKS,
    "openspec/changes/gold/specs/shop/spec.md": f"## MODIFIED Requirements\n\n{REQUIREMENTS}",
    "openspec/changes/archive/2026-01-01-old/specs/shop/spec.md": NOTES,
}
SUPPORTING = ("plan.md", "research.md", "quickstart.md", "checklists/requirements.md")
PROJECTS = {
    "specs": {
        "specs/001-timer/spec.md": SPEC_KIT,
        "specs/001-timer/tasks.md": TASKS,
        "specs/002-clock/spec.md": SPEC_KIT.replace("Timer", "Clock"),
        **{f"specs/001-timer/{name}": NOTES for name in SUPPORTING},
    },
    ".kiro": {
        ".kiro/specs/timer/requirements.md": KIRO,
        ".kiro/specs/timer/design.md": NOTES,
        ".kiro/specs/timer/tasks.md": TASKS,
        ".kiro/specs/clock/requirements.md": KIRO,
        ".kiro/steering/product.md": NOTES,
    },
    "openspec": OPENSPEC,
}


@pytest.mark.parametrize("folder", PROJECTS)
def test_only_the_specs_are_linted_and_they_lack_only_a_topic(tmp_path, folder):
    write(tmp_path, PROJECTS[folder])
    for cwd, args in ((tmp_path, []), (tmp_path, [folder]), (tmp_path / folder, [])):
        findings = json.loads(ralph_init(cwd, "lint", "--format=json", *args).stdout)["findings"]
        assert [finding["code"] for finding in findings] == ["S001", "S001"]


@pytest.mark.parametrize("folder", PROJECTS)
def test_adoption_suggests_spec_topics_once(tmp_path, folder):
    app = make_repo(tmp_path / "app", PROJECTS[folder])
    done = ralph_init(app, "new", ".", "--defaults")
    assert done.stdout.count("ralph-init spec topics") == 1, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("spec", "new"),
    [
        ("specs/001-timer/spec.md", "specs/003-alarms-ring/spec.md"),
        (".kiro/specs/timer/requirements.md", ".kiro/specs/alarms-ring/requirements.md"),
    ],
)
def test_a_split_gives_each_further_topic_a_folder(tmp_path, spec, new):
    write(tmp_path, PROJECTS[spec.partition("/")[0]])
    topics = ("--topic", "Timers count", "--topic", "Alarms ring")
    done = ralph_init(tmp_path, "spec", "split", spec, *topics, "--yes")
    assert done.returncode == 0, done.stderr
    assert "Topic: Timers count" in (tmp_path / spec).read_text()
    assert "Topic: Alarms ring" in (tmp_path / new).read_text()
    assert (tmp_path / spec).with_name("tasks.md").read_text() == TASKS


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        (".taskmaster/tasks/tasks.json", '{"master": {"tasks": [{"id": 1, "title": "Ring"}]}}', 0),
        ("docs/plans/timer.md", "# Timer\n\n### Task 1: Ring\n\n- [ ] Ring\n", 0),
        ("prd.json", "{", 1),
    ],
)
def test_a_task_file_without_specs_is_linted(tmp_path, name, text, code):
    write(tmp_path, {name: text})
    assert ralph_init(tmp_path, "lint").returncode == code


def test_a_new_spec_beside_a_feature_is_said_not_to_be_built(tmp_path):
    write(tmp_path, OPENSPEC)
    done = ralph_init(tmp_path, "spec", "add", "Alarms ring")
    assert "builds only openspec/changes/gold/tasks.md" in done.stdout


@pytest.mark.skipif(not shutil.which("openspec"), reason="openspec is not installed")
def test_openspec_accepts_topics_and_a_split(tmp_path):
    specs = [path for path in OPENSPEC if path.endswith("spec.md")][:2]
    reply = "".join(f"echo '{path}: The shop pays refunds and shows reviews';" for path in specs)
    settings = f'agent = "custom"\nsandbox = false\nagent_command = {json.dumps(reply)}'
    app = make_repo(tmp_path / "app", OPENSPEC | {"ralph.toml": settings})

    def openspec(*args):
        env = os.environ | {"OPENSPEC_TELEMETRY": "0", "OPENSPEC_NO_UPDATE_CHECK": "1"}
        done = subprocess.run(["openspec", *args], cwd=app, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "Added 2 topics" in ralph_init(app, "spec", "topics", "--yes").stdout
    assert "2 passed" in openspec("validate", "--all", "--strict")
    openspec("archive", "gold", "--yes")
    assert ralph_init(app, "spec", "split", specs[0], "--yes").returncode == 0
    assert "2 passed" in openspec("validate", "--all", "--strict")
    kept = (app / specs[0]).read_text()
    assert ("Requirement: Pay back" in kept, "Requirement: Stars" in kept) == (True, False)
