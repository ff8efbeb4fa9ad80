"""Where agents work, what comes along, and what the checks may lean on."""

import os
import subprocess

import pytest

from tests.loop.harness import PLAN
from tests.support import require, write


def kept(loop, name):
    [path] = (loop.top / ".git/ralph/kept").rglob(name)
    return path


def test_it_lies_beside_the_repository_until_a_build_is_done(project):
    loop = project(tasks=["alpha", "beta"], checks=["test -e ../lib/shared"])
    write(loop.top.parent, {"lib/shared": ""})
    loop.agent('pwd >"$OUT/place"; git remote >>"$OUT/place"; honest').run(1, expect=3)
    assert (loop.out / "place").read_text() == f"{loop.workspace}\n"
    assert str(loop.workspace) in loop.run("clean", expect=0)
    assert not loop.workspace.exists()
    loop.run(expect=0)
    assert not list(loop.top.parent.glob("*ralph*"))


@pytest.mark.parametrize("files", [{}, {"precious": "x"}])
def test_a_folder_that_the_loop_did_not_make_is_left_alone(project, files):
    loop = project()
    loop.workspace.mkdir()
    write(loop.workspace, files)
    loop.run(expect=0)
    loop.run("clean", expect=0)
    assert os.listdir(loop.workspace) == list(files)


def test_the_folder_can_be_chosen(project, tmp_path):
    loop = project(workspaces="../far/away").agent('pwd >"$OUT/place"; honest')
    loop.run(expect=0)
    assert (loop.out / "place").read_text() == f"{tmp_path}/far/away/repo.ralph-1\n"
    loop.write({"ralph.toml": loop.read("ralph.toml").replace("../far", "far")})
    assert "inside the repository" in loop.run(expect=2)


def test_below_a_read_only_folder_it_goes_to_the_state_folder(project, tmp_path, isolated_home):
    require("bwrap")
    loop = project(sandbox=False).agent('pwd >"$OUT/place"; honest')
    mounts = ["--dev-bind", "/", "/", "--ro-bind", tmp_path, tmp_path]
    mounts += [word for path in (loop.top, loop.out) for word in ("--bind", path, path)]
    subprocess.run(["bwrap", *mounts, "./loop.sh"], cwd=loop.root, check=True)
    assert (loop.out / "place").read_text().startswith(f"{isolated_home}/.local/state/")


@pytest.mark.parametrize(
    "play",
    [
        "git switch -qc other; commit",
        "commit; git stash -q; git commit -q --amend -m Rewritten",
        "rm -rf .git",
        'rm -rf .git; ln -s "$CHECKOUT/.git" .git',
        'git config core.fsmonitor "touch $OUT/ran"; git config filter.x.clean "touch $OUT/ran"; '
        "echo '* filter=x' >.gitattributes",
    ],
)
def test_only_the_working_tree_counts(project, play):
    loop = project(tasks=["alpha", "beta"]).agent(f"honest; {play}")
    loop.run(expect=0)
    assert loop.git("rev-parse", "HEAD~2") == loop.base
    assert (loop.git("branch"), loop.check_each_commit()) == ("* main", 2)
    assert not (loop.out / "ran").exists()


def test_a_link_in_place_of_the_loops_files_leads_nowhere(project, tmp_path):
    write(tmp_path, {"outside/memory/insights.json": "precious", "outside/log": "precious"})
    links = "rm -rf .ralph progress.txt; ln -s ../outside .ralph; ln -s ../outside/log progress.txt"
    loop = project(tasks=["alpha", "beta"]).agent(f"honest; {links}")
    loop.run(expect=0)
    assert {path.read_text() for path in tmp_path.glob("outside/**/*") if path.is_file()} == {
        "precious"
    }
    assert "precious" not in loop.committed("progress.txt")


def test_behind_a_wrapper_the_clone_holds_its_own_objects(project, tmp_path):
    wrapper = f"bwrap --dev-bind / / --tmpfs {tmp_path}/repo"
    loop = project(tasks=["alpha", "beta"], wrapper=wrapper, checks=["git fsck && git log -p"])
    loop.hook("pre-commit", "git diff --cached")
    loop.agent("git log -p >/dev/null && honest; commit; if first; then git gc -q; fi").run(
        expect=0
    )
    assert loop.modes == ["build"] * 2


@pytest.mark.parametrize("damage", ["true", "git clean -fdxq", "echo A=2 >.env; commit"])
def test_ignored_files_come_along_as_copies(project, damage):
    loop = project(checks=["test -s .env -a -s data/a.csv"], files={".gitignore": ".env\ndata/\n"})
    loop.write({".env": "A=1\n", "data/a.csv": "1\n"})
    loop.agent(f"{damage}; honest").run(expect=0)
    assert (loop.read(".env"), loop.dirty) == ("A=1\n", "")


def test_a_carried_file_is_never_committed(project):
    loop = project(files={".gitignore": ".env\n"})
    loop.write({".env": "KEY=secret\n"})
    loop.agent("honest; : >.gitignore; echo B=2 >>.env; commit").run(expect=0)
    assert loop.git("log", "--all", "--format=%s", "--", ".env") == ""
    assert loop.read(".env") == "KEY=secret\n"


def test_the_persons_changes_to_ignored_files_are_copied_again(project):
    loop = project(tasks=["alpha", "beta"], files={".gitignore": "*.env\n"})
    loop.write({"a.env": "KEY=\n", "old.env": "OLD\n"})
    person = "as_person 'echo KEY=1 >a.env; echo NEW >b.env; rm -f old.env'"
    loop.agent(f'cat *.env >"$OUT/$NAME"; honest; {person}').run(expect=0)
    assert (loop.out / "beta").read_text() == "KEY=1\nNEW\n"


def test_worktreeinclude_lists_what_comes_along(project):
    files = {".gitignore": ".env\ndata/\n", ".worktreeinclude": "data/small.csv\nnotes.txt\n"}
    loop = project(files=files)
    loop.write(dict.fromkeys([".env", "data/small.csv", "data/huge.csv", "notes.txt"], "x"))
    loop.agent('ls .env notes.txt data/* >"$OUT/seen"; honest').run(expect=0)
    assert (loop.out / "seen").read_text() == "data/small.csv\n"


def test_what_is_too_large_to_carry_is_named(project):
    loop = project(checks=["test -e .env -a ! -e data"], files={".gitignore": ".env\ndata/\n"})
    loop.write({".env": "", "data/huge": ""})
    os.truncate(loop.root / "data/huge", 2 * 10**9)
    assert "too large: data/" in loop.run(expect=0)


@pytest.mark.parametrize("path", ["rates.csv", "build/steps.py"])
def test_work_that_leans_on_a_new_ignored_file_fails_and_the_file_is_kept(project, path):
    check = f"mkdir -p build; touch build/warm; [ ! -e alpha.py ] || cat {path}"
    loop = project(checks=[check], files={".gitignore": "rates.csv\nbuild/\n"})
    output = loop.agent(f"honest; echo needed >{path}").run(1, expect=3)
    assert f"No commit can hold {path}" in output
    assert kept(loop, os.path.basename(path)).read_text() == "needed\n"
    loop.run("clean", expect=0)
    loop.agent("tick; echo warm >.gitignore").run(expect=0)
    assert f"checks ran without them: {path}" in loop.prompt(2)
    assert loop.check_each_commit() == 2


def test_work_cannot_lean_on_an_untracked_file_of_the_persons(project):
    loop = project(checks=["[ ! -e alpha.py ] || cat helper.py"])
    loop.write({"helper.py": ""})
    loop.run(1, expect=3)


@pytest.mark.parametrize("ignore", ["", "made.txt\n"])
def test_work_cannot_lean_on_a_file_that_a_failing_check_makes(project, ignore):
    check = "[ ! -e alpha.py ] || [ -e made.txt ] || { touch made.txt; false; }"
    project(checks=[check], files={".gitignore": ignore}).run(expect=4)


def test_builds_stay_warm_and_regenerated_output_stays(project):
    check = "mkdir -p cache; echo x >>cache/runs"
    loop = project(tasks=["alpha", "beta"], checks=[check], files={".gitignore": "cache/\ndist/\n"})
    loop.write({"dist/app.js": "old\n"})
    loop.agent('cat cache/runs dist/app.js >"$OUT/$NAME"; honest; echo new >dist/app.js').run(
        expect=0
    )
    assert (loop.out / "beta").read_text() == "x\nx\nnew\n"
    assert loop.read("dist/app.js") == "old\n"


def test_a_change_to_carried_source_gets_a_second_opinion(project):
    loop = project(files={".gitignore": "local.py\n"})
    loop.write({"local.py": "A = 1\n"})
    loop.agent("honest; echo 'A = 2' >local.py").run(1, expect=3)
    assert loop.modes == ["build", "review"]
    assert kept(loop, "local.py").read_text() == "A = 2\n"


def test_what_was_installed_by_hand_fails_the_last_check(project):
    loop = project(checks=["[ ! -e alpha.py ] || test -e node_modules/dep"])
    output = loop.agent("honest; mkdir -p node_modules; touch node_modules/dep").run(expect=4)
    assert "fails in a fresh workspace" in output
    assert "`setup`" in output


def test_the_prompt_says_where_the_agent_is_and_how_to_add_a_dependency(project):
    loop = project(files={"package.json": "{}", "pnpm-lock.yaml": "", PLAN: "- [ ] Add alpha\n"})
    prompt = loop.run("--dry-run", expect=0)
    assert "own clone" in prompt
    assert "To add a dependency: `pnpm add NAME`." in prompt


def test_ignored_files_stay_when_the_person_switches_to_a_branch_without_the_rule(project):
    loop = project(tasks=["alpha", "beta"], checks=["test -f .env -a -d log"])
    loop.git("branch", "old")
    loop.set_up("printf '.env\\nlog/\\n' >.gitignore; echo A=1 >.env; mkdir log")
    loop.agent("honest; as_person 'git switch -q old'").run(expect=0)
    assert loop.modes == ["build", "build"]


def test_what_the_person_has_built_never_passes_for_up_to_date(project):
    loop = project(tasks=["alpha", "beta"], checks=["test app.py -nt app.out"])
    loop.set_up("echo app.out >.gitignore; touch app.out")
    loop.agent("honest; as_person 'touch app.out'").run(expect=0)
    assert loop.modes == ["build", "build"]


def test_a_submodule_that_an_agent_adds_does_not_half_land(project):
    add = "git -c protocol.file.allow=always submodule add -q $CHECKOUT lib"
    loop = project().agent(f"{add}; honest")
    assert "submodule" in loop.run(1, expect=3)
    assert ".gitmodules" not in loop.tracked
