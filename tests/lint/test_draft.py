import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import ROOT, git, make_repo, ralph_init, require, write


def spec_command(name, topic):
    return (
        f"printf '# T\\n\\nTopic: {topic}\\n\\n## Done when\\n- It is so.\\n' > specs/{name}.md\n"
    )


GOOD = spec_command("refunds", "The shop pays refunds")


@pytest.fixture
def project(tmp_path):
    def make(script):
        write(tmp_path, {"agent.sh": f'cat > "{tmp_path}/prompt-$RALPH_ITERATION"\n{script}'})
        command = json.dumps(f"sh {tmp_path}/agent.sh")
        files = {"ralph.toml": f'agent = "custom"\nsandbox = false\nagent_command = {command}'}
        files |= {"src/a.py": "a", "src/b.py": "b", "src/c.py": "c", ".gitignore": ".env\nout/\n"}
        return make_repo(tmp_path / "app", files | {"specs/old.md": "# Old\n"})

    return make


def contents(root):
    files = (path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts[:1])
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in files}


def test_findings_go_back_until_the_specs_pass(project, tmp_path):
    joined = spec_command("shop", "The shop pays refunds and shows reviews")
    app = project(f'if [ "$RALPH_ITERATION" = 1 ]; then\n{joined}else\nrm specs/shop.md\n{GOOD}fi')
    write(tmp_path, {"idea.md": "A shop with $(refunds)"})
    done = ralph_init(app, "spec", "draft", tmp_path / "idea.md")
    assert done.returncode == 0, done.stderr
    assert "Wrote specs/refunds.md" in done.stdout
    assert git(app, "status", "--porcelain") == "?? specs/refunds.md"
    first, second = (path.read_text() for path in sorted(tmp_path.glob("prompt-*")))
    assert "A shop with $(refunds)" in first
    assert "specs/shop.md:3:8: T001" in second
    assert "old.md" not in second


@pytest.mark.parametrize(
    ("script", "code", "calls", "words"),
    [
        (spec_command("a", "Refunds and reviews"), 1, 4, "Left for you"),
        (GOOD + "echo '- It is fast.' >> specs/refunds.md", 0, 2, "S004"),
        ("true", 1, 1, "wrote no spec"),
        ("echo x > src/a.py; echo broken >&2; exit 3", 2, 1, "broken"),
    ],
)
def test_a_draft_that_does_not_succeed_says_so(project, tmp_path, script, code, calls, words):
    app = project(script)
    done = ralph_init(app, "spec", "draft", "A shop")
    assert (done.returncode, len(list(tmp_path.glob("prompt-*")))) == (code, calls)
    assert words in done.stdout + done.stderr
    assert (app / "src" / "a.py").read_text() == "a"


def test_only_specs_reach_the_checkout(project):
    app = project(
        GOOD + "echo x > src/a.py; echo x > src/b.py; echo x > src/c.py; rm -r notes specs/old.md\n"
        "echo x > .env; echo new > .gitignore; echo x > out/new; mkdir new; echo x > new/f\n"
        "echo x > lib/f; git add src specs; git checkout -qb other; git commit -qm Agent"
    )
    write(app, {"src/a.py": "staged"})
    git(app, "add", "src/a.py")
    write(app, {"src/a.py": "edited", "notes/n.txt": "mine", ".env": "KEY", "out/old": "built"})
    make_repo(app / "lib", {"f": "nested"})
    (app / "src" / "c.py").unlink()

    def state():
        files = {k: v for k, v in contents(app).items() if not k.startswith("lib/.git/")}
        return files, git(app, "status", "-sb"), git(app, "diff", "--cached"), git(app, "log")

    before = state()
    done = ralph_init(app, "spec", "draft", "A shop")
    assert done.returncode == 0, done.stderr
    (app / "specs" / "refunds.md").unlink()
    assert state() == before
    assert not list(app.parent.glob("app.ralph-*"))


def test_an_uncommitted_spec_that_the_agent_rewrites_is_kept(project):
    app = project(GOOD)
    write(app, {"specs/refunds.md": "my notes"})
    done = ralph_init(app, "spec", "draft", "A shop")
    (kept,) = (app / ".git" / "ralph" / "drafts").glob("*/before")
    assert str(kept) in done.stdout
    assert (kept / "specs" / "refunds.md").read_text() == "my notes"


def test_a_spec_that_the_person_edits_meanwhile_stays_theirs(project):
    app = project(GOOD + "echo mine > ../app/specs/refunds.md")
    done = ralph_init(app, "spec", "draft", "A shop")
    (kept,) = (app / ".git" / "ralph" / "drafts").glob("*/drafted")
    assert str(kept) in done.stdout
    assert (app / "specs/refunds.md").read_text() == "mine\n"
    assert (done.returncode, "Wrote" in done.stdout) == (1, False)
    assert "pays refunds" in (kept / "specs/refunds.md").read_text()


def test_an_interrupted_draft_hands_over_what_it_has(project, tmp_path):
    app = project(f"{GOOD}echo x > src/a.py; touch ../started; sleep 60")
    command = [sys.executable, "-m", "ralph_init", "spec", "draft", "A shop"]
    with subprocess.Popen(command, cwd=app, stdout=subprocess.DEVNULL) as running:
        wait_for((tmp_path / "started").exists)
        os.kill(running.pid, signal.SIGINT)
    assert running.returncode == 130
    assert git(app, "status", "--porcelain") == "?? specs/refunds.md"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def with_real_claude(tmp_path, steps, *args):
    require("claude", "bwrap", "unshare", "ip")
    files = {"ralph.toml": 'agent = "claude"', "src/a.py": "a", "specs/old.md": "# Old\n"}
    app = make_repo(tmp_path / "app", files)
    write(tmp_path, {"script.json": json.dumps(steps)})
    isolated = [ROOT / "tests" / "mock" / "isolated", tmp_path / "script.json"]
    command = [*isolated, sys.executable, "-m", "ralph_init", "spec", *args]
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=app, env={"PATH": path}, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return app, done.stdout


def test_the_real_claude_gives_topics(tmp_path):
    steps = [{"text": "specs/old.md: The shop pays refunds"}]
    app, _ = with_real_claude(tmp_path, steps, "topics", "--yes")
    assert (app / "specs/old.md").read_text() == "# Old\n\nTopic: The shop pays refunds\n"


def test_the_real_claude_drafts_inside_the_sandbox(tmp_path):
    steps = [{"shell": GOOD + "echo x > src/a.py"}, {"text": "I chose full refunds."}]
    app, output = with_real_claude(tmp_path, steps, "draft", "A shop")
    assert "I chose full refunds." in output
    assert git(app, "status", "--porcelain", "-uall") == "?? specs/refunds.md"
