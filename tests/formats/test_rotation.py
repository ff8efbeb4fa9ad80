import re

import pytest

from ralph_init.runner.formats import progress, tasks
from ralph_init.runner.project import Project
from ralph_init.runner.repo import archive
from tests.formats.runs import LOG, TODAY, commit, contents, prd
from tests.support import git, make_repo, write

FINAL, NEW = prd("ralph/cart", True, False), prd("ralph/next", False)


def rotate(root):
    project = Project(root)
    return archive.rotate(project, tasks.load(project))


def run_once(root, beside="", ignore=""):
    """As the loop does: starts, checks out the branch, and finishes a story."""
    make_repo(root, {f"{beside}prd.json": prd("ralph/cart", False, False), ".gitignore": ignore})
    assert rotate(root) is None
    git(root, "switch", "-qc", "ralph/cart")
    write(root, {f"{beside}prd.json": FINAL, f"{beside}progress.txt": LOG})
    commit(root)
    archive.remember(Project(root), tasks.load(Project(root)))


@pytest.mark.parametrize("beside", ["", "scripts/ralph/"])
@pytest.mark.parametrize("how", ["replaced", "committed over", "ignored", "cloned"])
def test_the_old_run_is_archived_with_its_final_ticks(tmp_path, beside, how):
    root = tmp_path / "repo"
    run_once(root, beside, "prd.json\nprogress.txt\n" if how == "ignored" else "")
    if how == "cloned":
        git(tmp_path, "clone", "-q", "repo", "clone")
        root = tmp_path / "clone"
    write(root, {f"{beside}prd.json": NEW})
    if how != "replaced":
        commit(root)
    folder = rotate(root)
    assert folder == root / beside / "archive" / f"{TODAY}-cart"
    assert contents(folder) == {"prd.json": FINAL, "progress.txt": LOG}
    assert re.fullmatch(
        r"# Ralph Progress Log\nStarted: .+\n---\n\n## Codebase Patterns\n- Use cents\n\n---\n",
        (root / beside / "progress.txt").read_text(),
    )
    assert (root / beside / ".last-branch").read_text() == "ralph/next\n"
    assert rotate(root) is None


def test_a_later_tick_by_a_person_counts(tmp_path):
    run_once(tmp_path)
    write(tmp_path, {"prd.json": prd("ralph/cart", True, True)})
    commit(tmp_path)
    write(tmp_path, {"prd.json": NEW})
    assert contents(rotate(tmp_path))["prd.json"] == prd("ralph/cart", True, True)


def test_the_run_is_found_on_its_branch_after_a_person_went_back_to_main(tmp_path):
    run_once(tmp_path, ignore=".last-branch\n")
    git(tmp_path, "switch", "-q", "main")
    write(tmp_path, {"prd.json": NEW})
    archived = contents(rotate(tmp_path))
    assert archived["prd.json"] == FINAL
    assert progress.parse(archived["progress.txt"]).entries == progress.parse(LOG).entries
    assert progress.load(Project(tmp_path)).patterns == ["Use cents"]


def test_switching_back_to_an_earlier_runs_branch_keeps_its_log(tmp_path):
    run_once(tmp_path, ignore=".last-branch\n")
    write(tmp_path, {"prd.json": NEW})
    rotate(tmp_path)
    git(tmp_path, "switch", "-qc", "ralph/next")
    commit(tmp_path)
    git(tmp_path, "switch", "-q", "ralph/cart")
    assert rotate(tmp_path) is None
    assert (tmp_path / "progress.txt").read_text() == LOG


@pytest.mark.parametrize("last", ["ralph/cart", "\ufeffralph/cart\r\n", ""])
def test_the_same_branch_or_none_archives_nothing(tmp_path, last):
    make_repo(tmp_path, {"prd.json": FINAL, "progress.txt": LOG, ".last-branch": last})
    assert rotate(tmp_path) is None
    assert (tmp_path / "progress.txt").read_text() == LOG


def test_the_new_prd_is_never_archived_for_the_old(tmp_path):
    make_repo(tmp_path, {"prd.json": NEW, "progress.txt": LOG, ".last-branch": "ralph/cart"})
    assert contents(rotate(tmp_path)) == {"progress.txt": LOG}


@pytest.mark.parametrize(
    ("last", "name"),
    [
        ("../../etc", "etc"),
        ("ralph/a/b", "a-b"),
        ("/", "run"),
        ("a\0b", "ab"),
        ("é" * 300, "é" * 55),
    ],
    ids=range(5),
)
def test_names_stay_in_the_folder_and_get_a_suffix(tmp_path, last, name):
    make_repo(tmp_path, {"prd.json": NEW, "progress.txt": LOG})
    for suffix in ("", "-2", "-3"):
        write(tmp_path, {".last-branch": last})
        assert rotate(tmp_path) == tmp_path / "archive" / f"{TODAY}-{name}{suffix}"
