import html
import json
import os
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.support import git, ralph_init, require, write
from tests.views import histories
from tests.views.histories import Recorder, check, counts

HOSTILE = (
    '</pre></title>"><script>document.title=1</script><img src=x> {{ 7*7 }} \x1b[31m'
    "[link](x) **bold** | `tick` ``` @someone fixes #12 https://example.invalid"
)
# Chromium runs this in a page that holds the report in a frame of the given width.
PROBE = """<iframe id=frame src=report.html width={width} height=800 style=border:0></iframe>
<script>onload = () => {{
  const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
  all("details").forEach(each => each.open = true);
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: frame.contentWindow.getComputedStyle(page.body).backgroundColor,
    headings: all("h2").map(each => each.firstChild.textContent.trim()),
    foreign: all("script, img, link, iframe").length,
    broken: all("a").filter(each => !page.querySelector(each.getAttribute("href"))).length,
    dots: all("circle").map(each => Math.round(each.getBoundingClientRect().y)),
    text: page.body.innerText,
  }});
}}</script>"""


def report(folder, *args, **env):
    done = ralph_init(folder, "report", *args, env=os.environ | env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def in_chromium(folder, scratch, width, dark=False):
    require("chromium")
    report(folder, "-o", scratch / "report.html")
    write(scratch, {"probe.html": PROBE.format(width=width)})
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={scratch}/profile", "--dump-dom"]
    flags += [f"--blink-settings=preferredColorScheme={0 if dark else 1}"]
    page = (scratch / "probe.html").as_uri()
    done = subprocess.run(["chromium", *flags, page], capture_output=True, text=True)
    return json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout, re.DOTALL)[1]))


def hostile_project(root):
    plan = f"- [ ] {HOSTILE}\n  Blocked: {HOSTILE} {'W' * 300}\n"
    run = Recorder(histories.project(root, plan), counts(1, 0), branch=HOSTILE)
    review = {"doubts": [HOSTILE], "approved": False, "text": f"```\n</details>\n{HOSTILE}"}
    failure = check(False, f"````\n{HOSTILE}\n\ud800{'W' * 300}") | {"command": HOSTILE}
    run.attempt(
        HOSTILE, "blocked", reason=HOSTILE, files=[HOSTILE], checks=[failure], review=review
    )
    run.add("set_aside", task=HOSTILE, kind="guarded", paths=[HOSTILE], command=HOSTILE)
    run.add("notice", text=f"# {HOSTILE}")
    run.end("broke_down", 4, HOSTILE, HOSTILE)


def test_a_night_in_a_browser(tmp_path):
    histories.night(tmp_path / "project").end()
    page = in_chromium(tmp_path / "project", tmp_path, 1100)
    assert page["headings"] == [
        "Needs you",
        "Specs",
        "Failures",
        "Cost and time per task",
        "Burn-down",
        "Iterations",
    ]
    assert (page["overflow"], page["foreign"], page["broken"]) == (0, 0, 0)
    assert page["background"] == "rgb(246, 246, 243)"
    planned, first, second, third, rejected, blocked = page["dots"]
    assert planned < first == rejected < second < third == blocked
    for expected in ("$8.00", "$1.75", "02ab12cd34", "src/invoices.py", "3 != 2", "old test was"):
        assert expected in page["text"]
    assert f"git show {histories.PARKED}" in page["text"] and "cherry-pick" not in page["text"]


def test_hostile_text_on_a_dark_phone(tmp_path):
    hostile_project(tmp_path / "project")
    page = in_chromium(tmp_path / "project", tmp_path, 320, dark=True)
    assert (page["overflow"], page["foreign"]) == (0, 0)
    assert page["background"] == "rgb(18, 20, 23)"
    assert "<script>document.title=1</script><img src=x> {{ 7*7 }} [link]" in page["text"]


def test_hostile_text_stays_text_in_markdown(tmp_path):
    hostile_project(tmp_path)
    rendered = MarkdownIt().enable("table").render(report(tmp_path, "--format", "markdown"))
    assert not re.search("<(script|img|a)\\b|<strong>bold|<code>tick|\x1b", rendered)
    assert rendered.count("<h1>") == rendered.count("</details>") == 1
    prose = re.sub("<pre>.*?</pre>", "", rendered, flags=re.DOTALL)
    assert not re.search("@someone|#12|https://", prose)
    assert "| `tick` ``` @someone fixes #12" in prose.replace("\u200b", "")


def test_markdown_suits_a_pull_request(tmp_path):
    run = histories.night(tmp_path)
    text = report(tmp_path, "--format", "markdown")
    assert text.index("needs an SMTP password") < text.index("## Cost and time per task")
    assert "| Read line items from CSV | Done | 2 | 8m | $1.75 |" in text
    for number in range(500):
        run.attempt(f"Tâche {number} " * 20, "rejected", checks=[check(False, "é" * 5000)])
    report(tmp_path, "-o", "out/report.md")
    long = (tmp_path / "out/report.md").read_bytes()
    assert len(long) < 64_000 and "Tâche 499".encode() in long and b"The rest is in" in long


def test_the_default_output_is_nothing_to_commit(tmp_path):
    histories.night(tmp_path).end()
    assert ".git/ralph/report.html" in report(tmp_path)
    assert (tmp_path / ".git/ralph/report.html").read_text().startswith("<!doctype html>")
    assert git(tmp_path, "status", "--porcelain", "--ignored") == ""


def test_a_folder_that_never_ran(tmp_path):
    write(tmp_path, {"IMPLEMENTATION_PLAN.md": "Tasks, in prose.\n"})
    assert "holds text but no task" in report(tmp_path, "-o", "-")
    assert "holds text but no task" in report(tmp_path, "--format", "markdown")


def test_only_the_last_runs(tmp_path):
    histories.night(tmp_path).end()
    Recorder(tmp_path, counts(5, 3), ago=100).attempt("Convert", "partial", cost=None)
    assert "Cost: ≥ $8.00" in report(tmp_path, "--format", "markdown")
    assert "Cost: unknown" in report(tmp_path, "--format", "markdown", "--last", "1")


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_secrets_in_the_environment_are_masked(tmp_path, kind):
    secret = "dummy_key_0123456789"
    run = Recorder(histories.project(tmp_path), counts(5, 3))
    run.attempt("Leak", "rejected", reason=secret, checks=[check(False, f"KEY={secret}")])
    text = report(tmp_path, "--format", kind, "-o", "-", SOME_API_KEY=secret)
    assert "KEY=***" in text and "0123456789" not in text


@pytest.mark.parametrize(
    "output", ["IMPLEMENTATION_PLAN.md", "ralph.toml", "specs/import.md", "loop.sh/x"]
)
def test_a_bad_output_is_refused(tmp_path, output):
    done = ralph_init(histories.project(tmp_path), "report", "-o", output)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert git(tmp_path, "status", "--porcelain") == ""


def test_last_skips_a_start_that_did_nothing(tmp_path):
    histories.night(tmp_path).end()
    Recorder(tmp_path, counts(5, 3), ago=100).end()
    assert "Cost: $8.00" in report(tmp_path, "--format", "markdown", "--last", "1")


def test_a_long_night_has_its_failures_and_outliers_one_click_away(tmp_path):
    run = Recorder(histories.project(tmp_path), counts(600, 0))
    for n in range(1, 601):
        odd = {77: {"cost": 9.0}, 333: {"seconds": 5000}}.get(n, {})
        run.attempt(f"Part {n}", "rejected" if n == 150 else "done", counts(600, n), **odd)
    page = report(tmp_path, "-o", "-")
    for after, number in (('id="failures"', 150), ("The dearest", 77), ("The slowest", 333)):
        assert re.search(r'href="#i(\d+)"', page.partition(after)[2])[1] == str(number)
    assert page.count("<circle") == 600
