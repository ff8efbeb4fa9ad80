import json
import os
import shutil

from tests.support import git, make_repo, ralph_init, write


def test_the_demo_needs_only_python_and_git(tmp_path, isolated_home):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("git", "sh", "dirname"):
        (tools / name).symlink_to(shutil.which(name))
    # No identity, and a signing key that cannot be used.
    write(isolated_home, {".gitconfig": "[user]\nuseConfigOnly = true\n[commit]\ngpgsign = true\n"})
    env = os.environ | {"PATH": str(tools), "TMPDIR": str(tmp_path)}
    done = ralph_init(tools, "demo", env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "scripted" in done.stdout.splitlines()[0]

    [folder] = tmp_path.glob("ralph-demo-*/*")
    assert str(folder / ".git/ralph/report.html") in done.stdout
    assert "FAIL: test_no_cent_is_lost" in (folder / ".git/ralph/report.html").read_text()
    history = (folder / ".git/ralph/history.jsonl").read_text().splitlines()
    results = [event["result"] for event in map(json.loads, history) if "result" in event]
    assert results[:6] == ["planned", "done", "audited", "rejected", "done", "done"]
    assert results[6:] == ["audited", "audited", "done", "audited"]
    assert "still passes with the break" in done.stdout
    assert "Done. 3 of 3 criteria proven." in done.stdout
    assert "[cents // people]" not in git(folder, "log", "-p", "--", "shares.py")
    assert git(folder, "status", "--porcelain") == ""
    status = json.loads(ralph_init(folder, "status", "--json").stdout)
    assert (status["state"], status["tasks"]["done"], status["needs"]) == ("finished", 4, [])


def test_the_demo_leaves_the_users_files_alone(tmp_path):
    head = git(make_repo(tmp_path, {"notes.txt": "mine"}), "rev-parse", "HEAD")
    refused = ralph_init(tmp_path, "demo", ".")
    assert refused.returncode == 2 and "not empty" in refused.stderr
    done = ralph_init(tmp_path, "demo", "it's $(here)")
    assert done.returncode == 0, done.stdout + done.stderr
    assert git(tmp_path, "rev-parse", "HEAD") == head
    assert sorted(os.listdir(tmp_path)) == [".git", "it's $(here)", "notes.txt"]
