"""A long run packs the repository as git would, and never prunes work in flight."""

import pytest

from tests.loop.harness import wait_for

# Two packs are then one too many. Git counts loose objects only by a sample.
DUE = """
git config gc.autoPackLimit 1; git config gc.autoDetach false
git repack -q; git commit -q --allow-empty -m More; git repack -q
"""


def packs(loop):
    """Without those that hold unreachable objects."""
    found = (loop.top / ".git/objects/pack").glob("*.pack")
    return sum(not pack.with_suffix(".mtimes").exists() for pack in found)


@pytest.mark.parametrize("person", [":", "git switch -qc other", "git config gc.autoDetach true"])
def test_it_packs_when_git_would(project, tmp_path, person):
    (tmp_path / "person.sh").write_text(f"{DUE}\n{person}\n")
    loop = project().agent(f"honest; as_person 'sh {tmp_path}/person.sh'")
    loop.run(expect=0)
    wait_for(lambda: packs(loop) == 1 and not (loop.top / ".git/gc.pid").exists())
    assert "VALUE" in loop.committed("alpha.py", "main")
    loop.git("fsck", "--full")


@pytest.mark.parametrize(
    "off", ["gc.auto 0", "maintenance.auto false", "maintenance.gc.enabled no"]
)
def test_the_persons_settings_turn_it_off(project, off):
    loop = project()
    loop.sh(f"{DUE}\ngit config {off}")
    loop.run(expect=0)
    assert packs(loop) == 2


def test_objects_that_no_ref_holds_yet_are_not_pruned(project):
    loop = project()
    loop.sh(f"{DUE}\ngit config gc.pruneExpire now")
    loop.write({"../unfinished": "Another job's work\n"})
    blob = loop.git("hash-object", "-w", "../unfinished")
    loop.run(expect=0)
    assert (packs(loop), loop.git("cat-file", "-p", blob)) == (1, "Another job's work")
