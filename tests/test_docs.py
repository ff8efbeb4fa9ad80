"""The manual stays true to the code."""

import os
import re
import runpy
import subprocess

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_pages_are_current(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    pages = runpy.run_path(ROOT / "scripts" / "generate_docs.py")["pages"]()
    stale = [name for name, text in pages.items() if (ROOT / "docs" / name).read_text() != text]
    assert not stale, "run scripts/generate_docs.py"


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_readmes_commands_work(tmp_path):
    """All but the one that runs these tests, the install, and the one that would call a model."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", PAGES[0].read_text())
    script = "".join(blocks).replace("scripts/", f"{ROOT}/scripts/")
    script = re.sub(r"(?m)^(\S*scripts/test|pipx install).*", "", script)
    script = re.sub(r"(?m)^\./loop\.sh\s*(#.*)?$", "./loop.sh --dry-run", script)
    script = re.sub(
        r"(?m)^ralph-init new \w+(?= +#|$)", r"\g<0> --defaults --topic 'It runs'", script
    )
    env = {**os.environ, "TMPDIR": str(tmp_path), "PATH": f"{ROOT}/.venv/bin:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "3 done" in done.stdout
    assert "# Plan the work" in done.stdout


def test_the_architecture_page_names_files_that_exist():
    names = re.findall(r"`([\w/]+\.py)`", prose(ROOT / "docs/architecture.md"))
    files = [
        str(path)
        for top in ("ralph_init", "scripts", "tests")
        for path in (ROOT / top).rglob("*.py")
    ]
    assert [name for name in names if not any(file.endswith(f"/{name}") for file in files)] == [
        "cart.py"
    ]
