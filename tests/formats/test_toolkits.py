"""In other tools' repositories: finding the specs and the tasks, and setting the loop up."""

import json

import pytest

from ralph_init import spec_files
from ralph_init.runner import config
from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import specs
from ralph_init.runner.project import Project
from tests.formats.repositories import FRANKBRIA, KIRO, OPENSPEC, REPOSITORIES, SPEC_KIT
from tests.support import git, make_repo, ralph_init, write


@pytest.mark.parametrize("tool", REPOSITORIES)
def test_status_needs_no_flag(tmp_path, tool):
    files, task_file, own_specs, reading = REPOSITORIES[tool]
    make_repo(tmp_path, files)
    status = json.loads(ralph_init((tmp_path / task_file).parent, "status", "--json").stdout)
    assert (status["task_file"], status["tasks"]["open"]) == (task_file, 2)
    assert "Add alpha" in status["next"]["title"]
    assert status["criteria"]["total"] == len(own_specs)
    assert specs.paths(Project(tmp_path)) == own_specs
    assert reading in specs.reading(Project(tmp_path))


def test_supporting_and_archived_files_are_no_specs(tmp_path):
    files = SPEC_KIT | OPENSPEC | KIRO | {"specs/plan.md": "", "specs/research.md": ""}
    make_repo(tmp_path, files)
    found = specs.every(Project(tmp_path))
    assert list(map(specs.name, found)) == [
        *("plan", "research", "001-old", "002-timer", "003-later"),
        *("app", "timer", "timer"),
    ]
    assert {name for name in files if spec_files.is_spec(tmp_path / name)} == set(found)
    assert list(spec_files.under(tmp_path / "specs/002-timer/contracts")) == []


def test_a_stray_document_starts_no_project(tmp_path):
    make_repo(tmp_path, {"ralph.toml": "", "docs/PRD.md": "- [ ] Boil\n"})
    assert Project.find(tmp_path / "docs").root == tmp_path


def test_the_current_branch_names_the_feature(tmp_path):
    git(make_repo(tmp_path, SPEC_KIT), "switch", "-qc", "003-later")
    assert Project(tmp_path).config.task_file == "specs/003-later/tasks.md"


def test_spec_kit_names_the_feature(tmp_path):
    write(
        tmp_path, SPEC_KIT | {".specify/feature.json": '{"feature_directory": "specs/003-later"}'}
    )
    assert Project(tmp_path).config.task_file == "specs/003-later/tasks.md"


def test_kiros_files_in_spec_kits_place(tmp_path):
    write(tmp_path, {name.removeprefix(".kiro/"): text for name, text in KIRO.items()})
    assert specs.paths(Project(tmp_path)) == ["specs/timer/requirements.md"]
    assert specs.reading(Project(tmp_path)) == ["specs/timer/design.md"]


def test_a_change_without_specs_is_held_to_the_projects(tmp_path):
    write(tmp_path, OPENSPEC | {"openspec/changes/tidy/tasks.md": "- [ ] 1.1 Tidy\n"})
    assert specs.paths(Project(tmp_path)) == ["openspec/specs/app/spec.md"]


def test_a_change_may_keep_its_specs_in_plain_files(tmp_path):
    spec = "openspec/changes/tea/specs/kettle.md"
    write(tmp_path, {"openspec/changes/tea/tasks.md": "- [ ] Boil\n", spec: "# Kettle\n"})
    assert specs.paths(Project(tmp_path)) == specs.every(Project(tmp_path)) == [spec]


def test_a_spec_is_found_by_any_of_its_names(tmp_path):
    project = Project(make_repo(tmp_path, SPEC_KIT))
    for name in ("002-timer", "specs/002-timer/", "./specs/002-timer/spec.md"):
        assert specs.find(project, name) == "specs/002-timer/spec.md"
    with pytest.raises(Refusal, match=r"update --task-file specs/003-later/tasks\.md"):
        specs.find(project, "003-later")


def test_new_says_which_feature_it_took_and_update_takes_another(tmp_path):
    done = ralph_init(make_repo(tmp_path, SPEC_KIT), "new", ".", "--defaults")
    assert "specs/002-timer/tasks.md (Spec Kit, 2 open)" in done.stdout
    assert "Also open: specs/003-later/tasks.md" in done.stdout
    assert not (tmp_path / "IMPLEMENTATION_PLAN.md").exists()
    done = ralph_init(tmp_path, "update", "--task-file", "specs/003-later/tasks.md")
    assert done.returncode == 0, done.stderr
    assert config.load(tmp_path).task_file == "specs/003-later/tasks.md"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"PRD.yaml": "tasks:\n  - title: Boil\n"}, "It reads Markdown"),
        ({"prd.json": '{"steps": 3}'}, "has no list of stories"),
        ({".taskmaster/tasks/tasks.json": "{"}, "is not valid JSON"),
    ],
)
def test_new_refuses_a_task_file_that_the_loop_would(tmp_path, files, cause):
    done = ralph_init(make_repo(tmp_path, files), "new", ".", "--defaults")
    assert (done.returncode, git(tmp_path, "status", "--porcelain")) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    "ignoring", [{".gitignore": ".ralph/\n"}, {".ralph/.gitignore": "logs/\n"}]
)
def test_another_loops_logs_stay_ignored(tmp_path, ignoring):
    make_repo(tmp_path, FRANKBRIA | ignoring | {".ralph/logs/old.log": "Old\n"})
    assert ralph_init(tmp_path, "new", ".", "--defaults").returncode == 0
    write(tmp_path, {".ralph/proofs/a.json": "{}", ".ralph/runner/new.py": ""})
    assert git(tmp_path, "status", "--porcelain", "-uall").splitlines() == [
        "?? .ralph/proofs/a.json",
        "?? .ralph/runner/new.py",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 100_000,
        "a = " + "{b = " * 50_000,
        "a." * 400_000 + "a = 1",
        '["a"' + '. "a"' * 999,
    ],
    ids=["lists", "tables", "key", "heading"],
)
def test_a_deeply_nested_config_is_refused(tmp_path, text):
    write(tmp_path, {"ralph.toml": text})
    with pytest.raises(Refusal, match="nested over 100 deep"):
        config.load(tmp_path)
