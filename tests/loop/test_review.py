"""What the reviewer is shown, and what is kept of its reply."""

import pytest

from tests.loop.harness import FIRST_TEST

APPROVE = "echo 'VERDICT: approve'"


def section(prompt, title):
    return prompt.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def test_a_moved_and_reformatted_test_costs_no_call(project):
    moved = "tests/test_double.py"
    edit = f"edit 's/test_zero/test_nothing/; s/(0), 0)/(0),\\n            0)/' {moved}"
    loop = project().agent(f"honest; mv tests/test_app.py {moved}; {edit}")
    loop.run(expect=0)
    assert loop.modes == ["build"]


def test_the_doubtful_hunk_comes_first_and_a_rename_is_a_rename(project):
    filler = "".join(f"A{number} = {number}\n" for number in range(30))
    files = {"tests/test_app.py": f"B = 1\n{filler}{FIRST_TEST}", "old.py": "KEPT = 1\n"}
    edit = "edit 's/B = 1/B = 2/; s/(2), 4)/(1), 2)/' tests/test_double.py"
    build = f"honest; mv old.py new.py; mv tests/test_app.py tests/test_double.py; {edit}"
    loop = project(files=files).agent(build, review=APPROVE)
    loop.run(expect=0)
    prompt = loop.prompt(2)
    doubtful, others = (section(prompt, f"The {which} changes") for which in ("doubtful", "other"))
    assert prompt.index(doubtful) < prompt.index(others)
    assert "rename from tests/test_app.py\nrename to tests/test_double.py" in doubtful
    assert "-        self.assertEqual(double(2), 4)" in doubtful
    assert "B = 2" in others and "B = 2" not in doubtful
    assert "renamed old.py -> new.py" in prompt
    assert "KEPT" not in prompt


def test_a_large_change_makes_a_small_prompt_that_shows_the_stub(project):
    bulk = "for n in $(seq 60); do seq -f 'A%g = 0' 500 >module$n.py; done; seq 9000 >uv.lock"
    stub = "seq -f 'B%g = 0' 3000 >zeta.py; echo 'RATE = 0  # Zero for now.' >>zeta.py"
    loop = project(setup=[]).agent(f"honest; {bulk}; {stub}")
    loop.run(1, expect=3)
    assert "+RATE = 0  # Zero for now." in section(loop.prompt(2), "The doubtful changes")
    assert len(loop.prompt(2)) < 12_000


def test_a_lock_file_is_only_listed(project):
    loop = project(review="always", setup=[]).agent("honest; echo pinned >uv.lock", review=APPROVE)
    loop.run(expect=0)
    assert "added uv.lock" in loop.prompt(2)
    assert "pinned" not in loop.prompt(2)


def test_a_project_in_a_subfolder_is_doubted_and_shown_alike(project):
    loop = project(subfolder="web").agent("honest; echo '# TODO: more' >>alpha.py")
    loop.run(1, expect=3)
    assert "+++ alpha.py" in section(loop.prompt(2), "The doubtful changes")


@pytest.mark.parametrize(
    ("verdict", "code", "end"),
    [("approve", 0, "The reason.\nVERDICT: approve"), ("reject", 3, "The reason.")],
)
def test_the_end_of_a_long_review_is_kept(project, verdict, code, end):
    review = f"seq -f 'Reading file %g.' 900; echo 'The reason.'; echo 'VERDICT: {verdict}'"
    loop = project(review="always").agent(review=review)
    loop.run(1, expect=code)
    [ended] = loop.events("attempt_ended")
    assert ended["review"]["text"].endswith(end)
    assert len(ended["review"]["text"]) <= 2000
