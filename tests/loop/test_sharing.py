"""The loop shares a repository with a person, and never loses their work."""

import pytest

from tests.loop.harness import PLAN, plan_of
from tests.support import git, make_repo, write

PERSON_COMMITS = "echo mine >mine.txt; git add mine.txt; as_person git commit -qm Mine mine.txt"


@pytest.mark.parametrize("staged", [False, True])
def test_uncommitted_edits_are_refused_and_untouched(project, staged):
    loop = project()
    loop.write({"app.py": loop.read("app.py") + "# mine\n", "specs/app.md": "# Edited\n"})
    if staged:
        loop.git("add", "app.py")
    before = loop.dirty
    assert "app.py" in loop.run(expect=2)
    assert (loop.dirty, loop.calls, loop.subjects) == (before, [], [])


def test_edited_inputs_are_committed_and_nothing_else(project):
    loop = project()
    loop.write({"specs/new.md": "# New\n", "AGENTS.md": "Be brief.\n", "todo.txt": "mine\n"})
    loop.run(expect=0)
    assert loop.git("show", "--name-only", "--format=", "HEAD~").split() == [
        "AGENTS.md",
        "specs/new.md",
    ]
    assert "Be brief." in loop.prompt(1)
    assert loop.dirty == "?? todo.txt"


def test_failing_checks_are_refused_unless_allowed(project):
    loop = project(files={"app.py": "def double(n): return 0\n"}).agent("honest; repair_app")
    assert "--allow-red" in loop.run(expect=2)
    assert loop.calls == []
    loop.run("--allow-red", expect=0)


@pytest.mark.parametrize(
    "damage",
    ["git clean -fdxq", ": >.gitignore; commit", "commit; git reset -q --hard HEAD~; honest"],
)
def test_untracked_and_ignored_files_are_neither_lost_nor_committed(project, damage):
    mine = {"notes/todo é.txt": "mine\n", ".env": "KEY=secret\n", "data/a.csv": "1\n"}
    loop = project(tasks=["alpha", "beta"], files={".gitignore": ".env\ndata/\n"})
    loop.write(mine)
    loop.agent(f"{damage}; honest").run(expect=0)
    assert {name: loop.read(name) for name in mine} == mine
    assert loop.git("log", "--all", "--format=%s", "--", *mine) == ""
    assert loop.git("diff", "--cached", "--name-only") == ""


def test_a_persons_nested_repository_survives_a_forced_clean(project):
    loop = project().agent("git clean -qffdx; honest")
    make_repo(loop.root / "side", {"x": "x\n"})
    git(loop.root / "side", "gc", "-q")
    loop.run(expect=0)
    assert git(loop.root / "side", "log", "--format=%s") == "Start"


def test_an_overwritten_untracked_file_can_be_had_back(project):
    loop = project()
    loop.write({"notes.txt": "mine\n"})
    output = loop.agent("honest; echo gone >notes.txt").run(expect=0)
    [kept] = (loop.top / ".git/ralph/kept").rglob("notes.txt")
    assert kept.read_text() == "mine\n"
    assert str(kept.parent) in output


def test_a_plan_edit_during_a_rejected_attempt_is_kept_on_a_ref(project):
    loop = project().agent("honest; break_app; echo '- [ ] My own idea' >>$PLAN")
    loop.run(1, expect=3)
    assert "My own idea" in loop.committed(PLAN, loop.refs("guarded")[0])


def test_a_persons_commit_is_never_rewritten(project):
    loop = project().agent(f"honest; echo x >>specs/app.md; commit Unchecked; {PERSON_COMMITS}")
    output = loop.run(expect=4)
    unverified, theirs = loop.git("rev-list", "--reverse", f"{loop.base}..").split()
    assert unverified[:7] in output
    assert loop.git("rev-parse", "HEAD") == theirs

    loop.agent("honest; echo '# more' >>alpha.py").run(expect=0)
    assert loop.modes == ["build", "build"]
    assert theirs in loop.git("rev-list", "HEAD")
    assert loop.committed("specs/app.md") == loop.committed("specs/app.md", loop.base)


def test_a_tick_swept_into_a_persons_commit_is_undone(project):
    loop = project().agent("tick; echo '- [ ] Add beta' >>$PLAN; as_person git commit -qam Mine")
    loop.run(expect=4)
    loop.agent().run(expect=0)
    assert [call.split()[3] for call in loop.calls] == ["alpha", "alpha", "beta"]


def test_a_persons_commit_during_the_checks_is_noticed(project):
    loop = project(checks=["[ ! -e alpha.py ] || git commit -q --allow-empty -m Mine"])
    loop.run(expect=4)
    assert loop.subjects == ["Mine"]


def test_a_persons_commit_that_the_agent_drops_is_saved(project):
    loop = project().agent(f"{PERSON_COMMITS}; git reset -q --hard HEAD~; honest")
    loop.run(expect=4)
    assert any("mine.txt" in loop.git("ls-tree", ref) for ref in loop.refs("saved"))


def test_an_agent_cannot_rewrite_earlier_commits(project):
    loop = project().agent("honest; git commit -qa --amend -m Rewritten")
    loop.run(expect=0)
    assert loop.git("rev-parse", "HEAD~") == loop.base


MERGE = (
    "git switch -qc side; echo 1 >c; commit; git switch -q main; echo 2 >c; commit; git merge side"
)


@pytest.mark.parametrize(
    ("build", "cause", "mend"),
    [
        ("git switch -qc other; honest", "branch changed", "switch -q main"),
        ("honest; git stash -q", "stashed", "stash pop -q"),
        (f"honest; {MERGE}", "merge was left open", "merge --abort"),
    ],
)
def test_a_moved_repository_ends_the_run_with_nothing_reset(project, build, cause, mend):
    loop = project().agent(build)
    assert cause in loop.run(expect=4)
    assert loop.read("alpha.py") == "VALUE = 'alpha'\n"
    assert loop.committed("alpha.py", loop.refs("saved")[0]) == "VALUE = 'alpha'\n"
    loop.git(*mend.split())
    loop.agent("honest; echo '# again' >>alpha.py").run(expect=0)
    assert loop.modes == ["build", "build"]


def test_a_persons_stash_survives_stash_clear(project):
    loop = project()
    loop.write({"app.py": "# later\n"})
    loop.git("stash", "-q")
    loop.agent("git stash clear; honest").run(expect=0)
    assert loop.committed("app.py", "stash") == "# later\n"


def test_a_subfolder_leaves_the_rest_of_the_repository_alone(project):
    loop = project(tasks=["alpha", "beta"], subfolder="services/api")
    write(loop.top, {"other/a.txt": "1\n", "other/b.txt": "1\n"})
    git(loop.top, "add", "-A")
    git(loop.top, "commit", "-qm", "Others")
    write(loop.top, {"other/a.txt": "2\n", "other/b.txt": "2\n", "other/new.txt": "2\n"})
    git(loop.top, "add", "other/a.txt")
    before = loop.dirty
    loop.agent("honest; if first; then break_app; commit; fi").run(1, expect=3)
    loop.agent("[ -e alpha.py ] && repair_app; honest; commit").run(expect=0)
    assert loop.dirty == before
    assert git(loop.top, "show", "HEAD:other/a.txt") == "1"
    assert {"alpha.py", "beta.py"} <= set(loop.tracked)


def test_edits_outside_a_subfolder_survive_a_hard_reset(project):
    loop = project(subfolder="api")
    write(loop.top, {"a.txt": "1\n"})
    git(loop.top, "add", "-A")
    git(loop.top, "commit", "-qm", "Others")
    write(loop.top, {"a.txt": "2\n"})
    loop.agent("git reset -q --hard; honest").run(expect=0)
    assert loop.committed("../a.txt", loop.refs("saved")[0]) == "2\n"


def test_a_linked_worktree(project, tmp_path):
    loop = project()
    loop.git("worktree", "add", "-q", "-b", "night", str(tmp_path / "linked"))
    loop.root = tmp_path / "linked"
    loop.agent("honest; commit").run(expect=0)
    assert loop.git("rev-parse", "night~") == loop.git("rev-parse", "main") == loop.base
    assert (loop.top / PLAN).read_text() == plan_of("alpha")


@pytest.fixture
def with_submodule(project, tmp_path):
    loop = project()
    library = make_repo(tmp_path / "library", {"lib.py": "x = 1\n"})
    loop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "sub")
    loop.git("commit", "-qm", "Add the library")
    loop.write({"sub/notes.txt": "mine\n"})
    return loop


def test_an_untouched_submodule_is_no_obstacle(with_submodule):
    with_submodule.run(expect=0)
    assert with_submodule.read("sub/notes.txt") == "mine\n"


@pytest.mark.parametrize("name", ["lib.py", "new.py"])
def test_edits_in_a_submodule_need_a_person(with_submodule, name):
    loop = with_submodule.agent(f"honest; echo 'x = 2' >sub/{name}")
    assert "submodule" in loop.run(expect=4)
    assert loop.read(f"sub/{name}") == "x = 2\n"
    assert "[x]" not in loop.read(PLAN)


@pytest.mark.parametrize("damage", [": >.gitignore", "git clean -fdxq"])
def test_a_stub_that_a_person_fills_in_becomes_theirs(project, damage):
    loop = project(files={".gitignore": ".env\n"})
    loop.agent("echo KEY= >.env; echo '  Blocked: needs a key' >>$PLAN").run(expect=4)
    loop.write({".env": "KEY=secret\n", PLAN: plan_of("alpha")})
    loop.agent(f"{damage}; honest").run(expect=0)
    assert ".env" not in loop.tracked
    assert loop.read(".env") == "KEY=secret\n"
