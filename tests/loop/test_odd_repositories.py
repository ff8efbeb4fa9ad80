"""Links, odd names and unusual git settings."""

import pytest

from tests.loop.harness import PLAN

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


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_doubted(project, flag):
    loop = project().agent("honest; echo '# needed' >>app.py")
    loop.git("update-index", flag, "app.py")
    loop.run(1, expect=3)
    assert loop.modes == ["build", "review"]


def test_a_file_can_be_untracked(project):
    loop = project(files={"local.db": "x\n"})
    loop.agent("git rm -q --cached local.db; echo local.db >.gitignore; tick").run(expect=0)
    assert "local.db" not in loop.tracked
    assert (loop.read("local.db"), loop.dirty) == ("x\n", "")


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
