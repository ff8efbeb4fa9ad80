"""Install one version, edit the project, release a second version, update."""

import json
import shutil

import pytest

from ralph_init.scaffold.linters import MARKS
from ralph_init.scaffold.source import version
from tests.installs import build_wheel, commit_all, install, snapshot
from tests.scaffold.helpers import TOPIC, contents, copier, refused, replace, run, state
from tests.support import git, make_repo, write

USERS_FILES = {
    "AGENTS.md": "Mine\n",
    "specs/color-extraction.md": "Mine\n",
    ".gitignore": "mine\n",
    "progress.txt": "Mine\n",
    ".ralph/memory/insights.json": "{}\n",
}
DELETED = ("IMPLEMENTATION_PLAN.md", "CLAUDE.md", "src/lib/.gitkeep")


@pytest.fixture
def source(tmp_path):
    source = snapshot(tmp_path / "source")
    write(source, {"ralph_init/runner/dropped.py": "", "ralph_init/runner/gone/__init__.py": ""})
    write(source, {"template/docs/dropped.md": "One\n"})
    commit_all(source, "Add files that the next release drops")
    return source


def release(source, number=None):
    shutil.rmtree(source / "ralph_init/runner/gone")
    (source / "ralph_init/runner/dropped.py").unlink()
    shutil.rmtree(source / "template/docs")
    write(source, {"template/tools/added.sh": "#!/bin/sh\n"})
    (source / "template/tools/added.sh").chmod(0o755)
    replace(source / "ralph_init/runner/text.py", "import re\n", "import re  # Second release\n")
    write(source, {"ralph_init/runner/added.py": "NEW = 2\n", "template/AGENTS.md.jinja": "New\n"})
    replace(source / "template/loop.sh", "\n", "\n# Second release\n")
    replace(source / "template/PROMPT_build.md.jinja", "# Build one task", "# Build a single task")
    replace(source / "template/ralph.toml.jinja", '"20m"', '"30m"')
    # A stricter topic rule must not cost the project its specs.
    replace(source / "copier.yml", "{{ topics_problem(topics) }}", "{{ topics and 'No.' or '' }}")
    if number:
        replace(source / "pyproject.toml", f'version = "{version()}"', f'version = "{number}"')
    commit_all(source, "Second release")


def edit(project):
    write(project, USERS_FILES)
    for name in DELETED:
        (project / name).unlink()
    with (project / "PROMPT_build.md").open("a") as prompt:
        prompt.write("\nMy own rule.\n")
    replace(project / "ralph.toml", "max_iterations = 50", "max_iterations = 7")
    commit_all(project, "Make it mine")


def assert_upgraded(project):
    assert {name: (project / name).read_text() for name in USERS_FILES} == USERS_FILES
    assert not [name for name in DELETED if (project / name).exists()]
    prompt = (project / "PROMPT_build.md").read_text()
    assert prompt.startswith("# Build a single task")
    assert prompt.endswith("My own rule.\n")
    settings = (project / "ralph.toml").read_text()
    assert "max_iterations = 7\n" in settings
    assert 'check_timeout = "30m"\n' in settings
    assert b"# Second release" in contents(project)["loop.sh"][0]
    assert contents(project)["loop.sh"][1]
    assert contents(project)["tools/added.sh"] == (b"#!/bin/sh\n", True)
    assert "\nimport re  # Second release\n" in (project / ".ralph/runner/text.py").read_text()
    assert not [
        name for name, file in contents(project).items() if file and b"\n>>>>>>> " in file[0]
    ]
    assert {"added.py", "dropped.py", "gone"} & contents(project / ".ralph/runner").keys() == {
        "added.py"
    }


def installed(kind, source, folder):
    requirement = {
        "git URL": lambda: f"git+{source.as_uri()}",
        "local checkout": lambda: source,
        "wheel": lambda: build_wheel(source, folder / "dist"),
    }[kind]()
    return install(folder / "venv", requirement) / "ralph-init"


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("kind", "number"), [("git URL", None), ("local checkout", "99.0"), ("wheel", None)]
)
def test_each_kind_of_install_upgrades(tmp_path, source, kind, number):
    first = installed(kind, source, tmp_path / "first")
    release(source, number)  # The checkout moves on; the install must remember its own commit.
    flags = ("--agent=claude", "--topic", TOPIC, "--github-workflow", "--check=black --check .")
    succeeded(run(tmp_path, first, "new", "app", "--defaults", *flags))
    edit(tmp_path / "app")

    git(tmp_path, "clone", "-q", "app", "plain")
    succeeded(copier(tmp_path / "plain", "update", "--defaults"))
    assert_upgraded(tmp_path / "plain")
    assert (tmp_path / "plain/.ralph/runner/added.py").read_bytes() == MARKS + b"NEW = 2\n"

    second = installed(kind, source, tmp_path / "second")
    shutil.rmtree(source)
    git(tmp_path, "clone", "-q", "app", "teammate")
    project = tmp_path / "teammate"
    write(project, {"untracked.txt": ""})
    output = succeeded(run(project, second, "update", "--defaults"))
    assert "merge    PROMPT_build.md" in output
    assert_upgraded(project)
    assert not (project / "docs").exists()
    assert git(project, "status", "--porcelain") == "?? untracked.txt"

    before = state(project)
    assert "up to date" in succeeded(run(project, second, "update", "--defaults"))
    refused(run(project, first, "update", "--defaults"), "downgrade")
    assert state(project) == before


def test_a_release_with_a_wrong_clock_and_a_file_that_the_user_has(tmp_path, source, monkeypatch):
    first = installed("local checkout", source, tmp_path / "first")
    succeeded(run(tmp_path, first, "new", "app", "--defaults", "--minimal"))
    project = tmp_path / "app"
    write(project, {"tools/added.sh": "Mine\n"})
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    release(source)
    second = installed("local checkout", source, tmp_path / "second")
    assert "your tools/added.sh as" in succeeded(run(project, second, "update", "--defaults"))
    assert (project / "tools/added.sh.old").read_text() == "Mine\n"


def test_plain_copier_moves_the_workflow_to_the_new_commit(tmp_path, source):
    url = "https://example.invalid/ralph-init.git"
    git(tmp_path, "config", "--global", f"url.{source.as_uri()}.insteadOf", url)
    first = install(tmp_path / "venv", f"git+{url}") / "ralph-init"
    succeeded(run(tmp_path, first, "new", "app", "--defaults", "--minimal", "--github-workflow"))
    release(source)
    succeeded(copier(tmp_path / "app", "update", "--defaults"))
    workflow = (tmp_path / "app/.github/workflows/ralph.yml").read_text()
    assert f"'git+{url}@{git(source, 'rev-parse', 'HEAD')}'" in workflow
    assert "<<<<<<<" not in workflow
    assert not (tmp_path / "app/.ralph/ralph-init.zip").exists()


def assert_installs_the_bundle(project):
    workflow = (project / ".github/workflows/ralph.yml").read_text()
    assert "vars.RALPH_INIT_SOURCE || './.ralph/ralph-init.zip'" in workflow
    assert "example.invalid" not in workflow
    assert git(project, "ls-files", ".ralph/ralph-init.zip")


def test_a_wheel_with_an_https_origin_gives_the_workflow_the_bundle(tmp_path, source):
    url = "https://example.invalid/ralph-init.git"
    git(tmp_path, "config", "--global", f"url.{source.as_uri()}.insteadOf", url)
    git(source, "remote", "add", "origin", url)
    tool = installed("wheel", source, tmp_path / "first")
    succeeded(run(tmp_path, tool, "new", "app", "--defaults", "--minimal", "--github-workflow"))
    assert_installs_the_bundle(project := tmp_path / "app")
    assert "up to date" in succeeded(run(project, tool, "update", "--defaults"))

    release(source)
    succeeded(copier(project, "update", "--defaults"))
    assert_installs_the_bundle(project)
    assert "\nbundled: true\n" in (project / ".copier-answers.yml").read_text()


def test_an_update_from_a_folder_stops_installing_from_the_url(tmp_path, source):
    url = "https://example.invalid/ralph-init.git"
    git(tmp_path, "config", "--global", f"url.{source.as_uri()}.insteadOf", url)
    first = install(tmp_path / "venv", f"git+{url}") / "ralph-init"
    succeeded(run(tmp_path, first, "new", "app", "--defaults", "--minimal", "--github-workflow"))
    release(source)  # For all that ralph-init can know, this commit was never pushed.
    second = installed("local checkout", source, tmp_path / "second")
    succeeded(run(tmp_path / "app", second, "update", "--defaults"))
    assert_installs_the_bundle(tmp_path / "app")


def test_a_wheel_names_its_origin_without_credentials(tmp_path, source):
    url, clone = "https://example.invalid/tools/ralph-init", tmp_path / "clone"
    git(tmp_path, "clone", "-q", source, clone)
    git(clone, "remote", "set-url", "origin", url.replace("//", "//builder:quince-42@"))
    first = installed("wheel", clone, tmp_path / "first")
    shutil.rmtree(clone)
    succeeded(run(tmp_path, first, "new", "app", "--defaults", "--agent=claude", "--topic", TOPIC))
    [stamp] = (tmp_path / "first/venv").rglob("revision.json")
    assert json.loads(stamp.read_text())["repository"] == f"git+{url}"

    edit(project := tmp_path / "app")
    release(source, "99.0")
    git(tmp_path, "config", "--global", f"url.{source.as_uri()}.insteadOf", url)
    succeeded(copier(project, "update", "--defaults"))
    assert_upgraded(project)
    assert (project / ".ralph/runner/added.py").read_text() == "NEW = 2\n"
    refused(run(project, first, "update", "--defaults"), "downgrade")


def test_a_wheel_built_outside_git_gets_a_refusal_from_plain_copier(tmp_path, source):
    shutil.rmtree(source / ".git")
    first = installed("wheel", source, tmp_path / "first")
    succeeded(run(tmp_path, first, "new", "app", "--defaults", "--minimal"))
    done = copier(tmp_path / "app", "update", "--defaults")
    assert "Cannot update" in done.stderr and "Traceback" not in done.stderr
    assert "up to date" in succeeded(run(tmp_path / "app", first, "update", "--defaults"))


def test_a_plain_copy_upgrades_either_way(tmp_path, source):
    succeeded(copier(tmp_path, "copy", "--defaults", f"--data=topics=[{TOPIC}]", source, "app"))
    project = make_repo(tmp_path / "app", {})
    edit(project)
    git(tmp_path, "clone", "-q", "app", "other")
    release(source)

    succeeded(copier(project, "update", "--defaults"))
    assert_upgraded(project)
    second = installed("wheel", source, tmp_path / "second")
    succeeded(run(tmp_path / "other", second, "update", "--defaults"))
    assert_upgraded(tmp_path / "other")
    assert "up to date" in succeeded(run(tmp_path / "other", second, "update", "--defaults"))
    succeeded(copier(tmp_path / "other", "update", "--defaults"))
    assert_upgraded(tmp_path / "other")
