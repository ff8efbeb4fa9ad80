"""No secret reaches a commit, a ref, the loop's state, a prompt, the terminal or `notify`."""

import subprocess

import pytest

from tests.loop.harness import CHECK, PLAN
from tests.support import ralph_init

PASSWORD, TOKEN, IN_URL = "dummy-Pw-93ka71", "dummy0token0a81b72c63", "dummy-In-Url-55"
DOTENV = f"PORT=5432\nDB_HOST=db.internal.example\nDB_USER=postgres\nDB_PASSWORD={PASSWORD}\n"
KEY = "-----BEGIN PRIVATE KEY-----\\n" + "ZHVtbXk0" * 8 + "\\n-----END PRIVATE KEY-----\\n"


@pytest.fixture
def with_secrets(project, monkeypatch):
    def make(**settings):
        monkeypatch.setenv("SHOP_API_TOKEN", TOKEN)
        loop = project(files={".gitignore": "/.env\n", **settings.pop("files", {})}, **settings)
        loop.write({".env": DOTENV})
        return loop

    return make


def everything_written(loop):
    """Every object in the repository, reachable or not, the loop's state and the prompts."""
    objects = subprocess.run(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=loop.top, capture_output=True
    )
    files = [*(loop.top / ".git/ralph").rglob("*"), *loop.out.glob("prompt.*")]
    contents = [objects.stdout, *(path.read_bytes() for path in files if path.is_file())]
    return b"".join(contents).decode(errors="replace")


def test_what_a_failing_check_prints_is_masked(with_secrets, tmp_path):
    (tmp_path / "url").write_text(f"redis://app:{IN_URL}@cache")
    leak = f'echo "Error: $(tail -n1 .env) $SHOP_API_TOKEN $(cat {tmp_path}/url) port 5432"'
    check = f"! test -e alpha.py || {{ {leak}; exit 1; }}"
    loop = with_secrets(checks=[check], notify=f"cat >>{tmp_path}/events")
    written = loop.run(expect=4) + (tmp_path / "events").read_text() + everything_written(loop)
    written += ralph_init(loop.root, "report", "--format", "md", "-o", "-").stdout
    assert "DB_PASSWORD=*** *** redis://app:***@cache port 5432" in loop.committed(PLAN)
    assert [secret for secret in (PASSWORD, TOKEN, IN_URL) if secret in written] == []


def test_what_an_agent_says_and_reports_is_masked(with_secrets):
    loop = with_secrets(tasks=["alpha", "beta"])
    loop.run("note", f"Use {PASSWORD}", expect=0)
    loop.agent(
        """. ./.env; echo "COMMIT: Use $DB_PASSWORD here"; echo $SHOP_API_TOKEN >&2
        printf '## 2026-01-01 10:00 - 1\\n- **Learnings:**\\n  - It takes %s\\n---\\n' \
            $DB_PASSWORD >>progress.txt
        if first; then honest; else echo "  Blocked: $SHOP_API_TOKEN expired" >>$PLAN; fi"""
    )
    written = loop.run(expect=4) + everything_written(loop)
    assert loop.subjects[0] == "Use *** here"
    assert "It takes ***" in loop.committed("progress.txt")
    assert "Blocked: *** expired" in loop.committed(PLAN)
    assert PASSWORD not in written
    assert TOKEN not in written


def test_what_the_person_wrote_in_the_task_file_stays(with_secrets):
    plan = f"- [ ] Add alpha for redis://app:{IN_URL}@cache\n"
    loop = with_secrets(files={PLAN: plan})
    loop.run(expect=0)
    assert loop.committed(PLAN) == plan.replace("[ ]", "[x]")


@pytest.mark.parametrize(
    ("leak", "path"),
    [
        ("cp .env env.backup", "env.backup"),
        ("cp .env .env.example", ".env.example"),
        ('echo "# $SHOP_API_TOKEN" >>app.py', "app.py"),
        ('echo "$SHOP_API_TOKEN" >tests/data.txt; commit', "tests/data.txt"),
        ("mkdir api; echo SESSION_SECRET=made-up-7781 >api/.env", "api/.env"),
        (f"printf -- '{KEY}' >deploy.pem", "deploy.pem"),
        ("echo postgres://app:made0up0password@db.shop.io >db.txt", "db.txt"),
    ],
)
def test_work_that_adds_a_secret_is_rejected_and_the_file_named(with_secrets, leak, path):
    loop = with_secrets().agent(f"honest; {leak}")
    output = loop.run(1, expect=3)
    assert f"it would commit a secret in {path}" in output
    assert "alpha.py" not in loop.tracked
    written = everything_written(loop)
    assert PASSWORD not in written
    assert TOKEN not in written
    [parked] = loop.refs("parked")
    assert "alpha.py" in (work := loop.git("show", parked))
    assert not [one for one in ("made-up", "made0up", "ZHVtbXk0") if one in work]
    loop.agent().run(expect=0)
    assert path in loop.prompt(2)


def test_an_agents_key_is_kept(with_secrets):
    loop = with_secrets().agent(f"honest; printf -- '{KEY}' >deploy.pem")
    output = loop.run(1, expect=3)
    [kept] = loop.top.glob(".git/ralph/kept/*/deploy.pem")
    assert "ZHVtbXk0" in kept.read_text()
    assert str(kept) in output


def test_what_is_no_secret_lands(with_secrets):
    loop = with_secrets(files={"compose.yml": f"password: {PASSWORD}\n"})
    loop.agent(
        f"""honest; echo '# db.internal.example:5432 as postgres' >>app.py
        printf 'DB_PASSWORD=\\nAPI_KEY=your-key-here\\n' >.env.example
        echo PORT=80 >.env.production
        printf -- '{KEY}' >tests/key.pem; echo 'API_KEY = "sk-made-up-0123456789abcdef"' >tests/a.py
        echo postgres://app:s3cret-for-dev@localhost/app >README.md; cp compose.yml compose.ci.yml
        echo 'HEADER = "-----BEGIN PRIVATE KEY-----"' >pem.py"""
    )
    loop.run(1, expect=0)
    assert "ZHVtbXk0" in loop.committed("tests/key.pem")
    assert loop.committed("compose.ci.yml") == loop.committed("compose.yml")


def test_a_secret_that_a_check_writes_into_a_tracked_file_is_masked(with_secrets):
    record = '! test -e alpha.py || echo "$SHOP_API_TOKEN" >recorded.txt'
    loop = with_secrets(checks=[CHECK, record], files={"recorded.txt": "\n"})
    loop.run(expect=0)
    assert loop.committed("recorded.txt") == "***\n"


def test_the_work_of_a_run_that_was_killed_is_parked_without_secrets(with_secrets):
    loop = with_secrets().agent("cp .env copy.txt; hang")
    loop.crash()
    assert "DB_PASSWORD=***" in loop.committed("copy.txt", *loop.refs("parked"))
