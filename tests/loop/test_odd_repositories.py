"""Links, odd names and unusual git settings."""

import os
import shutil

import pytest

from tests.loop.harness import PLAN, plan_of, stand_in
from tests.support import git, make_repo, require, use_tool, write

LINKED_PLAN = f"mkdir docs; git mv {PLAN} docs/plan.md; ln -s docs/plan.md {PLAN}"


def test_a_linked_plan_is_planned_judged_and_blocked_like_any_other(project):
    loop = project(tasks=()).set_up(LINKED_PLAN)
    loop.agent("tick", plan="echo '- [ ] Add alpha (specs/app.md)' >>$PLAN").run(expect=4)
    assert "Blocked: the reviewer" in loop.committed("docs/plan.md")
    assert loop.dirty == ""


@pytest.mark.parametrize("name", ["AGENTS.md", "specs/app.md"])
def test_linked_inputs_are_guarded(project, name):
    link = name.partition("/")[0]
    loop = project().set_up(f"mkdir docs; git mv {link} docs/; ln -s docs/{link} {link}")
    loop.agent(f"honest; echo Weakened >>{name}").run(expect=0)
    assert "Weakened" not in loop.read(name)


EDITS = {
    "file-to-folder": "rm f; mkdir f; echo x >f/x",
    "folder-to-file": "rm -r d; echo x >d",
    "folder-to-link": "mv d e; ln -s e d",
    "link-to-folder": "rm l; mkdir l; echo x >l/a",
    "mode": "chmod +x f",
    "empty-and-binary": r": >empty; printf '\0\1' >binary",
    "names": r"""for n in ' a ' -rf :x '*' 'a"b\c' "$(printf 'n\nl\351')"; do echo >"./$n"; done""",
}


@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_is_parked_resumed_and_committed(project, edit):
    loop = project(files={"f": "f\n", "d/a": "a\n"}).set_up("ln -s f l")
    loop.agent(f"{EDITS[edit]}; break_app").run(1, expect=3)
    assert loop.dirty == ""
    loop.agent("repair_app; tick").run(expect=0)
    assert loop.git("diff", "--name-only", loop.refs("parked")[0], "HEAD", "--", *"fdel") == ""
    assert (loop.modes, loop.dirty) == (["build", "build"], "")


SETTINGS = {
    "crlf": "git config core.autocrlf true; git config core.safecrlf true",
    "eol": "echo '*.py text eol=crlf' >.git/info/attributes",
    "split-index": "git config core.splitIndex true; git update-index --split-index",
    "output": "git config color.ui always; git config diff.noprefix true; "
    "git config status.showUntrackedFiles no; git config i18n.logOutputEncoding UTF-16",
    "merging": "git config merge.ff false; git config branch.main.mergeOptions --squash; "
    "git config merge.verifySignatures true",
    "ignore-stat": "git config core.ignoreStat true",
    "sparse": "git sparse-checkout set --sparse-index .ralph specs tests",
}


@pytest.mark.parametrize("name", SETTINGS)
def test_git_settings(project, name):
    loop = project(tasks=["alpha", "beta"], files={"far/x": "x\n"})
    loop.sh(SETTINGS[name])
    loop.agent("echo a >kept.txt; break_app").run(1, expect=3)
    loop.agent("repair_app; honest; echo '#' $NAME >>app.py; git commit -qam x").run(expect=0)
    assert "# beta" in loop.committed("app.py")
    assert {"kept.txt", "far/x"} <= set(loop.tracked)
    assert loop.dirty == ""


def test_a_large_folder_can_be_moved(project):
    loop = project(files={f"old/{n}": "" for n in range(1001)}).agent("mv old new; tick")
    loop.run(1, expect=0)


def test_an_ignored_plan_stays_out_when_gitignore_is_rewritten(project):
    loop = project(files={".gitignore": f"{PLAN}\n"}).agent("honest; echo x >.gitignore")
    loop.run(expect=0)
    assert PLAN not in loop.tracked


@pytest.mark.parametrize("name", [PLAN, "progress.txt"])
def test_a_folder_in_place_of_one_of_our_files(project, name):
    project().agent(f"if first; then rm -f {name}; mkdir {name}; else honest; fi").run(expect=0)


def test_signing_that_fails_is_found_before_an_agent_is_paid(project):
    loop = project()
    loop.sh("git config commit.gpgSign true; git config gpg.program false")
    assert "sign" in loop.run(expect=2)
    assert loop.calls == []


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_not_overwritten(project, flag):
    loop = project().agent("honest; echo '# needed' >>app.py")
    loop.sh(f"git update-index {flag} app.py; echo '# mine' >>app.py")
    assert "app.py" in loop.run(expect=4)
    assert loop.read("app.py").endswith("# mine\n")


def test_a_subfolder_lands_only_itself_and_the_lock_files_above_it(project):
    loop = project(tasks=["alpha", "beta"], subfolder="services/api")
    write(loop.top, {"other/a.txt": "1\n", "other/b.txt": "1\n", "deps.lock": "1\n"})
    loop.set_up("true")
    write(loop.top, {"other/a.txt": "2\n", "other/new.txt": "2\n"})
    git(loop.top, "add", "other/a.txt")
    before = loop.dirty
    loop.agent("honest; echo $NAME | tee ../../deps.lock ../../other/b.txt; commit").run(expect=0)
    assert loop.dirty == before
    assert (loop.read("../../deps.lock"), loop.read("../../other/b.txt")) == ("beta\n", "1\n")
    assert loop.committed("../../other/b.txt", loop.refs("guarded")[0]) != "1\n"
    assert loop.check_each_commit() == 2


def test_a_linked_worktree(project, tmp_path):
    loop = project()
    loop.git("worktree", "add", "-q", "-b", "night", str(tmp_path / "linked"))
    loop.root = tmp_path / "linked"
    loop.hook("commit-msg", 'echo Hooked >"$1"')
    loop.agent("honest; commit").run(expect=0)
    assert loop.git("rev-parse", "night~") == loop.git("rev-parse", "main") == loop.base
    assert (loop.subjects, loop.dirty) == (["Hooked"], "")
    assert (loop.top / PLAN).read_text() == plan_of("alpha")


def test_a_shallow_clone(project, tmp_path):
    loop = project(checks=["git log >/dev/null"]).set_up("touch one")
    loop.git("clone", "-q", "--depth=1", f"file://{loop.top}", str(tmp_path / "shallow"))
    loop.root = loop.top = tmp_path / "shallow"
    loop.run(expect=0)


@pytest.fixture
def with_submodule(project, tmp_path):
    loop = project(checks=["grep -q 'x = 1' sub/lib.py && git -C sub log && git status"])
    library = make_repo(tmp_path / "library", {"lib.py": "x = 1\n"})
    loop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "sub")
    loop.git("commit", "-qm", "Add the library")
    shutil.rmtree(library)
    loop.write({"sub/notes.txt": "mine\n"})
    return loop


def test_a_submodule_comes_from_the_persons_copy(with_submodule):
    with_submodule.run(expect=0)
    assert with_submodule.read("sub/notes.txt") == "mine\n"


@pytest.mark.parametrize("name", ["lib.py", "new.py"])
def test_edits_in_a_submodule_are_kept_and_refused(with_submodule, name):
    loop = with_submodule.agent(f"honest; if first; then echo 'x = 2' >sub/{name}; fi")
    assert f"submodule: sub/{name}" in loop.run(expect=0)
    [kept] = (loop.top / ".git/ralph/kept").rglob(name)
    assert (kept.read_text(), loop.read("sub/lib.py")) == ("x = 2\n", "x = 1\n")


def test_large_files_in_lfs(project):
    require("git-lfs")
    loop = project(checks=["grep -q real old.bin && git status"], push=True)
    loop.set_up("git lfs install --local; git lfs track '*.bin'; echo real >old.bin")
    git(loop.out, "init", "-q", "--bare", "remote")
    loop.git("remote", "add", "origin", f"file://{loop.out}/remote")
    loop.hook("pre-commit", "git diff --cached --stat")
    loop.agent("honest; cp old.bin new.bin; echo more >>new.bin; commit")
    assert "hook failed" not in loop.run(expect=0)
    assert loop.committed("new.bin").startswith("version https://git-lfs")
    assert (loop.read("new.bin"), loop.dirty) == ("real\nmore\n", "")
    assert len([p for p in (loop.out / "remote/lfs/objects").rglob("*") if p.is_file()]) == 2


@pytest.mark.parametrize("version", ["2.25", "2.55"])
def test_the_oldest_git_and_a_new_one(project, tmp_path, monkeypatch, version):
    use_tool(monkeypatch, tmp_path, "git", f"git-{version}")
    loop = project(tasks=["alpha", "beta"], files={".gitignore": ".env\n"})
    loop.write({".env": "A=1\n"})
    loop.hook("pre-commit", "test -e .env")
    person = "as_person 'touch mine; git add mine; git commit -qm Mine; echo >>progress.txt'"
    loop.agent(f"honest; if first; then break_app; {person}; else repair_app; fi").run(expect=0)
    assert loop.check_each_commit() >= 3


def test_a_git_that_is_too_old_is_refused(project, tmp_path, monkeypatch):
    loop = project()
    script = 'case "$*" in *version) echo git version 2.24.1; exit;; esac\n'
    script += f'exec {shutil.which("git")} "$@"'
    monkeypatch.setenv("PATH", str(stand_in(tmp_path, "git", script)), prepend=os.pathsep)
    assert "2.25 or newer" in loop.run(expect=2)
