import json
import os
import sys
import tarfile
from datetime import date, timedelta

import pexpect
import pytest

from ralph_init.runner.project import Project
from ralph_init.runner.system import lock
from tests.formats.runs import LOG, TODAY, commit, contents, prd
from tests.support import git, make_repo, ralph_init, write

OLD, CURRENT = prd("ralph/cart", True, False), prd("ralph/next", False)
CURRENT_LOG = "## 2024-04-01 - US-1\n- Reused the cart \x1b[31m[bold]\n"
CART = "archive/2024-03-15-cart"


def archive(root, *args, code=0):
    done = ralph_init(root, "archive", *args)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr if code else done.stdout


def two_runs(root, ignore=""):
    make_repo(root, {"prd.json": OLD, "progress.txt": LOG, ".gitignore": ignore, "app.py": "1"})
    git(root, "branch", "ralph/cart")
    git(root, "switch", "-qc", "ralph/next")
    write(root, {f"{CART}/prd.json": OLD, f"{CART}/progress.txt": LOG, "app.py": "2"})
    write(root, {"prd.json": CURRENT, "progress.txt": CURRENT_LOG, ".last-branch": "ralph/next\n"})
    commit(root)
    return root


@pytest.fixture
def repo(tmp_path):
    return two_runs(tmp_path)


def test_list_opens_other_tools_archives_as_they_are(repo):
    write(
        repo, {"archive/old/prd.json": "{", "archive/2024-01-01-photos/a.jpg": "", "archive/x": ""}
    )
    cart, broken = json.loads(archive(repo, "list", "--json"))["archives"]
    assert (cart["branch"], cart["tasks"]["done"], cart["progress_entries"]) == ("ralph/cart", 1, 1)
    assert "archive/old/prd.json:1:2 is not valid JSON" in broken["problem"]
    assert archive(repo).splitlines()[1] == "2024-03-15-cart  1 of 2 done  1        ralph/cart"


@pytest.mark.parametrize("name", ["2024-03-15-cart", "CART", "ralph/cart", f"{CART}/", "03-15"])
def test_show(repo, name):
    shown = archive(repo, "show", name)
    assert "[x] US-1 cart story 1\n  [ ] US-2 cart story 2" in shown
    assert "Added the Cart" in shown


def test_unknown_and_ambiguous_names(repo):
    write(repo, {"archive/2024-05-01-cart/progress.txt": LOG})
    assert "2024-03-15-cart, 2024-05-01-cart" in archive(repo, "show", "cart", code=2)
    assert "no archive is called" in archive(repo, "restore", "..", code=2)
    assert "holds no task file" in archive(repo, "restore", "05-01", code=2)


def test_search(repo):
    assert archive(repo, "search", "the", "CART").splitlines() == [
        f"{CART}/progress.txt",
        "  2024-03-15 14:30 - US-1",
        "    11: - Added the Cart",
        "progress.txt",
        "  2024-04-01 - US-1",
        "    2: - Reused the cart [bold]",
    ]
    assert json.loads(archive(repo, "search", ".*", "--json")) == {"matches": []}


def test_now_works_for_a_plan_and_without_git(tmp_path):
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": "- [x] A\n", "progress.txt": LOG})
    archive(tmp_path, "now")
    saved = {"IMPLEMENTATION_PLAN.md": "- [x] A\n", "progress.txt": LOG}
    assert contents(tmp_path / "archive" / f"{TODAY}-run") == saved
    log = (tmp_path / "progress.txt").read_text()
    assert "Use cents" in log and "US-1" not in log
    assert f"{TODAY}-run-2/" in archive(tmp_path, "now", "--clear")
    assert (tmp_path / "IMPLEMENTATION_PLAN.md").read_text() == ""
    assert "nothing to archive" in archive(tmp_path, "now", code=2)
    archive(tmp_path, "restore", f"{TODAY}-run")
    assert {name: (tmp_path / name).read_text() for name in saved} == saved


def test_a_plan_is_restored_on_the_branch_that_it_ran_on(tmp_path):
    make_repo(tmp_path, {"IMPLEMENTATION_PLAN.md": "- [ ] A\n"})
    archive(tmp_path, "now", "--name", "../first")
    git(tmp_path, "switch", "-qc", "other")
    assert "checked out main" in archive(tmp_path, "restore", "first")


@pytest.mark.parametrize("ignore", ["", "archive/\n.last-branch\n", "prd.json\nprogress.txt\n"])
def test_restore_there_and_back_loses_nothing(tmp_path, ignore):
    root = two_runs(tmp_path, ignore)
    edited = CURRENT.replace("story", "edited")
    write(root, {"prd.json": edited, "notes.txt": "mine"})
    assert "goes on with: cart story 2" in archive(root, "restore", "cart")
    assert git(root, "branch", "--show-current") == "ralph/cart"
    state = [
        (root / name).read_text() for name in ("prd.json", "progress.txt", "app.py", ".last-branch")
    ]
    assert state == [OLD, LOG, "1", "ralph/cart\n"]
    assert contents(root / CART) == {"prd.json": OLD, "progress.txt": LOG}
    assert contents(root / f"archive/{TODAY}-next") == {
        "prd.json": edited,
        "progress.txt": CURRENT_LOG,
    }
    assert git(root, "status", "--porcelain") == "?? notes.txt"
    archive(root, "restore", "next")
    assert [(root / name).read_text() for name in ("prd.json", "app.py")] == [edited, "2"]
    assert git(root, "status", "--porcelain") == "?? notes.txt"


def test_restore_creates_a_deleted_branch_and_saves_a_broken_task_file(repo):
    git(repo, "branch", "-D", "ralph/cart")
    write(repo, {"prd.json": "{"})
    archive(repo, "restore", "cart")
    assert git(repo, "branch", "--show-current") == "ralph/cart"
    assert contents(repo / f"archive/{TODAY}-next")["prd.json"] == "{"


def test_restore_brings_the_loop_to_a_branch_older_than_it(repo):
    write(repo, {"ralph.toml": "", "loop.sh": "new", ".ralph/runner/main.py": ""})
    commit(repo)
    archive(repo, "restore", "cart")
    assert {"loop.sh", "ralph.toml", ".ralph/runner/main.py"} <= set(git(repo, "ls-files").split())


def test_restore_refuses_to_carry_a_persons_edits(repo):
    write(repo, {"app.py": "mine"})
    assert "uncommitted changes to app.py" in archive(repo, "restore", "cart", code=2)
    assert git(repo, "status", "--porcelain") == "M app.py"


def test_restore_never_overwrites_an_ignored_file(repo):
    git(repo, "rm", "-q", "--cached", "app.py", "prd.json")
    write(repo, {".gitignore": "app.py\nprd.json\n"})
    commit(repo)
    assert "app.py" in archive(repo, "restore", "cart", code=2)
    assert [(repo / name).read_text() for name in ("app.py", "prd.json")] == ["2", CURRENT]


@pytest.mark.parametrize("args", [["now"], ["restore", "cart"], ["prune", "--yes"]])
def test_changes_are_refused_while_a_loop_runs(repo, args):
    descriptor = lock.acquire(Project(repo))
    try:
        assert "a loop is running" in archive(repo, *args, code=2)
    finally:
        os.close(descriptor)
    assert git(repo, "status", "--porcelain") == ""


def test_prune_goes_by_the_folders_date_and_deletes_only_runs(tmp_path):
    old, recent = (date.today() - timedelta(days) for days in (91, 90))
    kept = {f"{recent}-a/prd.json", "undated/prd.json", "2020-13-45-a/prd.json", f"{old}-photos/a"}
    write(tmp_path / "archive", dict.fromkeys([*kept, f"{old}-a/prd.json"], OLD))
    write(tmp_path, {"prd.json": OLD, "elsewhere/prd.json": OLD})
    (tmp_path / f"archive/{old}-link").symlink_to(tmp_path / "elsewhere")
    assert "--yes" in archive(tmp_path, "prune", code=2)
    assert "Deleted 1 archive." in archive(tmp_path, "prune", "--yes")
    assert not (tmp_path / f"archive/{old}-a").exists()
    assert all((tmp_path / "archive" / name).exists() for name in (*kept, f"{old}-link/prd.json"))


@pytest.mark.parametrize(("answer", "stays"), [("", True), ("y", False)])
def test_prune_asks_in_a_terminal(repo, answer, stays):
    child = pexpect.spawn(sys.executable, ["-m", "ralph_init", "archive", "prune"], cwd=repo)
    child.expect_exact("Delete 1 archive?")
    child.sendline(answer)
    child.expect(pexpect.EOF)
    assert (repo / CART).exists() == stays


def test_export(repo):
    archive(repo, "export")
    assert f"ralph-archives-{TODAY}-2.tar.gz" in archive(repo, "export")
    archive(repo, "export", "cart", "-o", "out.tar")
    for name, mode in ((f"ralph-archives-{TODAY}.tar.gz", "r:gz"), ("out.tar", "r:")):
        with tarfile.open(repo / name, mode) as tarball:
            assert tarball.extractfile(f"{CART}/prd.json").read().decode() == OLD
    assert "not a tarball" in archive(repo, "export", "-o", "app.py", code=2)
    assert "inside an archive" in archive(repo, "export", "-o", f"{CART}/a.tgz", code=2)
