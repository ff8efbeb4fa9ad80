"""The generated skill, as the real claude CLI loads and obeys it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from ralph_init.scaffold.create import create
from tests.memory.support import counts
from tests.support import ROOT, require


def test_claude_runs_the_skill_and_may_read_and_add_but_not_clean_up(tmp_path):
    require("claude", "unshare", "ip")
    create(root := tmp_path / "shop", {"topics": ["The cart holds items"], "agent": "claude"})
    steps = [
        {"shell": "ralph-init memory add-insight 'Prices are in cents' --tags money"},
        {"shell": "ralph-init memory query 'pricing'"},
        {"shell": "ralph-init memory stats"},
        {"shell": "ralph-init memory cleanup --days 0 --yes"},
        {"text": "Done."},
    ]
    (script := tmp_path / "script.json").write_text(json.dumps(steps))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    claude = ["claude", "-p", "--permission-mode", "default", "--output-format", "json"]
    done = subprocess.run(
        [ROOT / "tests/mock/isolated", script, *claude],
        input="/ralph-memory query pricing",
        cwd=root,
        env={"PATH": path, "ISOLATED_DIR": str(tmp_path / "run")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    denied = [
        each["tool_input"]["command"] for each in json.loads(done.stdout)["permission_denials"]
    ]
    assert denied == [steps[3]["shell"]]
    sent = (tmp_path / "run/requests.jsonl").read_text()
    assert "The request: query pricing" in sent
    assert "0 relationships, 1 insight for" in sent
    assert counts(root) == {"Prices are in cents": 1}
