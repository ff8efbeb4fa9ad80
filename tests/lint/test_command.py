import json
import os
import shutil
import subprocess
import sys

import pytest

from ralph_init.lint.reference import reference
from ralph_init.lint.rules import RULES
from ralph_init.lint.run import lint_project
from ralph_init.runner.project import Project
from tests.support import ROOT, git, make_repo, ralph_init, write

GOOD = (
    "# Export\n\nTopic: The exporter writes CSV\n\n## Acceptance criteria\n\n- It has a header.\n"
)
VAGUE = GOOD.replace("CSV", "PDF") + "- It is fast.\n"
JOINED = GOOD.replace("writes CSV", "writes CSV and sends mail")


def found(cwd, *args):
    done = ralph_init(cwd, "lint", "--format", "json", *args)
    return [(each["path"], each["code"]) for each in json.loads(done.stdout)["findings"]]


def test_exit_codes_and_text(tmp_path):
    write(tmp_path, {"specs/a.md": GOOD})
    assert ralph_init(tmp_path, "lint", "--strict").stdout == "Checked 1 spec: no findings.\n"
    write(tmp_path, {"specs/b.md": VAGUE})
    done = ralph_init(tmp_path, "lint")
    assert done.returncode == 0
    assert done.stdout.startswith(
        'specs/b.md:8:9: S004 No test can check "fast"\n    warning: Give'
    )
    assert ralph_init(tmp_path, "lint", "--strict").returncode == 1
    write(tmp_path, {"specs/c.md": JOINED})
    assert ralph_init(tmp_path, "lint").returncode == 1


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        ({}, [], "nothing to lint"),
        ({"AGENTS.md": "Hi", "ralph.toml": ""}, [], "nothing to lint"),
        ({"specs/README.md": "# Specs", "PROMPT_build.md": "Go"}, [], "nothing to lint"),
        ({"specs/a.md": GOOD}, ["gone.md"], "gone.md does not exist"),
        ({"specs/a.md": GOOD, "a.py": ""}, ["a.py"], "not Markdown"),
        ({"specs/a.md": GOOD}, ["--ignore", "X9"], "no rule's code starts with `X9`"),
        ({"specs/a.md": GOOD, "ralph.toml": 'lint.select = ["S9"]'}, [], "`lint.select` in"),
        ({"specs/a.md": VAGUE + "<!-- lint: ignore S999 -->"}, [], "specs/a.md:9: no rule"),
        ({}, ["--explain", "Z"], "T001"),
    ],
)
def test_refusals(tmp_path, files, args, cause):
    write(tmp_path, files)
    done = ralph_init(tmp_path, "lint", *args)
    assert done.returncode == 2
    assert cause in done.stderr


def test_paths_choose_what_is_reported(tmp_path):
    write(tmp_path, {"app/specs/a.md": JOINED, "app/specs/b.md": VAGUE, "notes/c.md": VAGUE})
    assert found(tmp_path, "app") == [("app/specs/a.md", "T001"), ("app/specs/b.md", "S004")]
    assert found(tmp_path, "app/specs/b.md") == [("app/specs/b.md", "S004")]
    assert found(tmp_path, "notes") == [("notes/c.md", "S004")]
    assert found(tmp_path / "app" / "specs") == [("a.md", "T001"), ("b.md", "S004")]


def test_text_says_once_that_topics_are_missing(tmp_path):
    write(tmp_path, {f"specs/{n}.md": f"# Part {n}\n## Done when\n- It is so.\n" for n in range(3)})
    text = ralph_init(tmp_path, "lint").stdout
    assert (text.count("S001"), text.count("ralph-init spec topics")) == (1, 1)
    assert "2 other specs" in text
    assert found(tmp_path) == [(f"specs/{n}.md", "S001") for n in range(3)]


def test_changed_checks_are_noticed_in_a_generated_project(tmp_path):
    ralph_init(tmp_path, "new", "app", "--defaults", "--minimal", "--check", "make old")
    assert found(tmp_path / "app") == []
    settings = tmp_path / "app" / "ralph.toml"
    settings.write_text(settings.read_text().replace("make old", "make new"))
    assert found(tmp_path / "app") == [("AGENTS.md", "A001")]


def test_many_specs_give_the_findings_that_one_process_does(tmp_path):
    texts = [GOOD, VAGUE, JOINED, "# Bare", b"caf\xe9"]
    write(tmp_path, {f"specs/{n}.md": texts[n % 5] for n in range(450)})
    assert found(tmp_path) == [(each.path, each.code) for each in lint_project(Project(tmp_path))]
    write(tmp_path, {"specs/z.md": VAGUE + "<!-- lint: ignore S999 -->"})
    done = ralph_init(tmp_path, "lint")
    assert (done.returncode, done.stderr.count("specs/z.md:9: no rule")) == (2, 1)


def test_one_spec_is_still_compared_with_the_others(tmp_path):
    write(tmp_path, {"specs/a.md": GOOD, "specs/b.md": GOOD})
    assert found(tmp_path, "specs/b.md") == [("specs/b.md", "S006")]


def test_configuration_and_flags(tmp_path):
    write(tmp_path, {"specs/a.md": JOINED, "specs/b.md": VAGUE})
    write(tmp_path, {"ralph.toml": '[lint]\nignore = ["s"]'})
    assert found(tmp_path) == [("specs/a.md", "T001")]
    assert found(tmp_path, "--select", "S004,B") == [("specs/b.md", "S004")]
    write(tmp_path, {"ralph.toml": 'lint.select = ["T"]\nlint.allow = ["csv and sends"]'})
    assert found(tmp_path) == []


def test_users_text_stays_text(tmp_path):
    make_repo(tmp_path, {"app/specs/a,b.md": JOINED.replace("mail", "100% \x1b[2Jmail")})
    assert "\x1b" not in ralph_init(tmp_path / "app", "lint").stdout
    annotation = ralph_init(tmp_path / "app", "lint", "--format", "github").stdout.split("\n")[0]
    assert annotation.startswith("::error file=app/specs/a%2Cb.md,line=3,col=8,title=T001::T001 ")
    assert "100%25" in annotation


def test_every_rule_is_explained(tmp_path):
    assert ralph_init(tmp_path, "lint", "--explain", "s004").stdout in reference()
    assert all(f"\n## {code}\n" in reference() for code in RULES)


@pytest.mark.parametrize("answers", [["--topic", "Search finds notes by title"], ["--minimal"]])
def test_a_fresh_project_has_no_errors(tmp_path, answers):
    assert ralph_init(tmp_path, "new", "app", "--defaults", *answers).returncode == 0
    done = ralph_init(tmp_path / "app", "lint")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_hook_under_real_pre_commit(tmp_path):
    """pre-commit installs the package into an environment of its own, as it does for users."""
    source = tmp_path / "source"
    skip = shutil.ignore_patterns(".venv", ".tools", ".git", "__pycache__", ".*_cache", "tests")
    shutil.copytree(ROOT, source, symlinks=True, ignore=skip)
    make_repo(source, {})
    hooks = [{"repo": str(source), "rev": git(source, "rev-parse", "HEAD")}]
    hooks[0]["hooks"] = [{"id": "ralph-lint"}]
    app = tmp_path / "app"
    make_repo(app, {".pre-commit-config.yaml": json.dumps({"repos": hooks})})
    # Its dependencies come from this environment, so that the test needs no network.
    libraries = os.pathsep.join(path for path in sys.path if path.endswith("site-packages"))
    offline = {"PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_IGNORE_INSTALLED": "1"}
    env = {**os.environ, **offline, "PIP_NO_INDEX": "1", "PYTHONPATH": libraries}

    def pre_commit(files):
        write(app, files)
        git(app, "add", "-A")
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, cwd=app, env=env, capture_output=True, text=True)

    done = pre_commit({"specs/README.md": "# Specs"})
    assert "Passed" in done.stdout, done.stdout + done.stderr
    done = pre_commit({"specs/a.md": JOINED})
    assert done.returncode == 1
    assert "specs/a.md:3:8: T001" in done.stdout
    assert pre_commit({"specs/a.md": GOOD}).returncode == 0
