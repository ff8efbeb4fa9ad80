import json
import os
import random
import sys

import pexpect
import pytest

from ralph_init.authoring import answers, topic_lines
from ralph_init.lint.document import Document
from ralph_init.runner.formats import criteria
from tests.support import CORPUS, git, make_repo, needs_corpus, ralph_init, write

TIMER = "# Timer\n\nIt counts down.\n\n## Done when\n\n- It rings at zero.\n"
SHOP = "# Shop\n\n## Done when\n\n- A refund is paid once.\n- A review has stars.\n"
SPECS = {"specs/timer.md": TIMER, "specs/shop.md": SHOP, "specs/old.md": "Topic: Old news shows\n"}
ONE, TWO = "The timer counts down", "The shop pays refunds and shows reviews"
REPLY = f"echo 'specs/timer.md: {ONE}'; echo 'specs/shop.md: {TWO}'"


@pytest.fixture
def project(tmp_path):
    def make(script, files=SPECS):
        write(tmp_path, {"agent.sh": f'cat > "$(mktemp "{tmp_path}/prompt-XXXX")"\n{script}'})
        command = json.dumps(f"sh {tmp_path}/agent.sh")
        settings = f'agent = "custom"\nsandbox = false\nagent_command = {command}'
        return make_repo(tmp_path / "app", {"ralph.toml": settings, "a.py": "a", **files})

    return make


def prompts(app):
    return [path.read_text() for path in app.parent.glob("prompt-*")]


def test_one_call_gives_every_missing_topic_and_the_rule_is_applied(project):
    app = project(REPLY)
    done = ralph_init(app, "spec", "topics", "--yes")
    assert done.returncode == 1, done.stderr
    assert (app / "specs/timer.md").read_text() == TIMER.replace("\n", f"\n\nTopic: {ONE}\n", 1)
    assert TWO in (app / "specs/shop.md").read_text()
    assert done.stdout.count("spec split") == done.stdout.count("spec split specs/shop.md") == 1
    (prompt,) = prompts(app)
    assert "It rings at zero" in prompt
    assert "old.md" not in prompt
    assert "Every spec has a topic" in ralph_init(app, "spec", "topics").stdout
    assert len(prompts(app)) == 1


@pytest.mark.parametrize(("flags", "code"), [([], 2), (["--dry-run"], 0)])
def test_yes_adds_the_very_sentences_that_were_shown(project, flags, code):
    app = project(f"{REPLY}; echo 'echo changed my mind' > $0")
    done = ralph_init(app, "spec", "topics", *flags)
    assert (done.returncode, ONE in done.stdout, git(app, "status", "-s")) == (code, True, "")
    ralph_init(app, "spec", "topics", "--yes")
    assert ONE in (app / "specs/timer.md").read_text()


def test_only_the_sentence_is_taken_from_an_agent_that_edits(project):
    app = project(f"echo 'Topic: {ONE}' > specs/timer.md; rm a.py specs/shop.md; echo Done.")
    write(app, {"specs/timer.md": TIMER + "- Not committed.\n"})
    done = ralph_init(app, "spec", "topics", "--yes")
    assert (done.returncode, "no sentence for specs/shop.md" in done.stdout) == (1, True)
    assert git(app, "status", "-s").split() == ["M", "specs/timer.md"]
    assert git(app, "diff", "--numstat").split()[:2] == ["3", "0"]


def test_an_edit_made_meanwhile_is_kept(project):
    app = project(f"echo '- Mine.' >> ../app/specs/timer.md; {REPLY}")
    ralph_init(app, "spec", "topics", "--yes")
    assert (app / "specs/timer.md").read_text().endswith(f"{ONE}\n{TIMER[8:]}- Mine.\n")


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (f"{REPLY}; exit 3", 2),
        ("cat ../prompt-*", 1),
        ("echo 'specs/timer.md: Timers ring <!-- lint: ignore-file -->'", 1),
    ],
)
def test_nothing_is_written_without_a_good_answer(project, script, code):
    app = project(script)
    done = ralph_init(app, "spec", "topics", "--yes")
    assert (done.returncode, git(app, "status", "-s")) == (code, "")


def test_many_long_specs_take_few_short_calls(project):
    long = "# Long\n" + "".join(f"## Part {n}\n{'word ' * 300}\n" for n in range(12))
    script = 'for f in specs/*.md; do echo "$f: Part $f is told"; done'
    app = project(script, {f"specs/{n}.md": long for n in range(50)})
    assert "Added 50 topics" in ralph_init(app, "spec", "topics", "--yes").stdout
    assert len(prompts(app)) == 2
    assert sum(map(len, prompts(app))) < 50 * 2700
    assert sum(prompt.count("## Part 11") for prompt in prompts(app)) == 50


def in_a_terminal(app, dialogue):
    args, env = ["-m", "ralph_init", "spec", "topics"], {**os.environ, "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(sys.executable, args, cwd=app, env=env, encoding="utf-8", timeout=60)
    for question, keys in dialogue:
        child.expect_exact(question)
        child.send(keys)
    child.expect(pexpect.EOF)
    return child.wait()


@pytest.mark.parametrize(("keys", "code"), [("n\r", 2), ("\x03", 130)])
def test_declining_changes_nothing(project, keys, code):
    app = project(REPLY)
    assert in_a_terminal(app, [("Add 2 topics?", keys)]) == code
    assert git(app, "status", "-s") == ""


def test_the_split_is_offered_in_a_terminal(project):
    app = project(REPLY)
    questions = ["Topic 1", "Topic 2", "Topic 3", 'when" go', 'once." go', 'stars." go', "Replace"]
    dialogue = [("Add 2", "y\r"), ("Split it now?", "y\r"), *((each, "\r") for each in questions)]
    assert in_a_terminal(app, dialogue) == 0
    assert ralph_init(app, "lint", "--select", "T,S001", "--strict").stdout.startswith("Checked 4")


@pytest.mark.parametrize(
    "reply",
    [
        "{a}: {one}\n{b}: {two}",
        "Here they are:\n\n```\n{a}: {one}\r\n{b}: {two}\r\n```\nTell me if you need more.",
        "- **{a}**: {one}\n- `{b}` — {two}",
        "1. ./{a} - Topic: {one}\n2. /work/app/{b} -> {two}",
        "{a}\t{one}\n{b} {two}",
        "| Spec | Topic |\n|---|---|\n| {a} | {one} |\n| {b} | {two} |",
        "## {a}\n\n**Topic:** {one}\n\nFile: {b}\n> {two}",
        "timer.md: {one}\nshop: {two}",
        '{{"{a}": "{one}", "{b}": {{"topic": "{two}"}}}}',
        '```json\n{{"topics": [{{"topic": "{one}", "path": "{a}"}},\n'
        '{{"spec": "{b}", "sentence": "{two}"}}]}}\n```',
    ],
)
def test_a_reply_is_understood_in_any_usual_form(reply):
    a, b = "specs/timer.md", ".kiro/specs/shop/requirements.md"
    reply = reply.format(a=a, b=b, one=ONE, two=TWO)
    assert answers.sentences(reply, [Document(a, TIMER), Document(b, SHOP)]) == {a: ONE, b: TWO}


@pytest.mark.parametrize(
    ("reply", "taken"),
    [(ONE, True), (f"Well.\nTopic: {ONE}", True), ("I could not open any file", False)],
)
def test_one_spec_needs_no_path(reply, taken):
    assert answers.sentences(reply, [Document("a.md", TIMER)]) == ({"a.md": ONE} if taken else {})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# A\n\nText\n", "# A\n\n@\n\nText\n"),
        ("# A\nText", "# A\n\n@\n\nText"),
        ("# A", "# A\n\n@\n"),
        ("A\n===\nText\n", "A\n===\n\n@\n\nText\n"),
        ("## ADDED Requirements\n", "@\n\n## ADDED Requirements\n"),
        ("---\nid: 1\n---\n# A\n", "---\nid: 1\n---\n# A\n\n@\n"),
        ("---\nid: 1\n---\n## B\n", "---\nid: 1\n---\n\n@\n\n## B\n"),
        ("<!--\n# No\n-->\n# A\n", "<!--\n# No\n-->\n# A\n\n@\n"),
    ],
)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_line_goes_under_the_title(tmp_path, before, after, mark, newline):
    newline = newline if "\n" in before else "\n"
    (file := tmp_path / "a.md").write_bytes((mark + before.replace("\n", newline)).encode())
    assert topic_lines.add(file, ONE)
    expected = mark + after.replace("@", f"Topic: {ONE}").replace("\n", newline)
    assert file.read_bytes().decode() == expected


def assert_only_the_line_is_added(file, text):
    file.write_text(text)
    if topic_lines.add(file, ONE):
        assert Document("", file.read_text()).topic.sentence == ONE
        kept = [line for line in file.read_text().split("\n") if line not in ("", f"Topic: {ONE}")]
        assert kept == [line for line in text.split("\n") if line]
    else:
        assert file.read_text() == text


def test_no_text_loses_a_line(tmp_path):
    chance = random.Random(5)
    lines = ["# A", "## B", "", "text", "```", "---", "===", "<!--", "-->", "id: 1", "- item"]
    for _ in range(500):
        text = "\n".join(chance.choices(lines, k=chance.randint(0, 9)))
        assert_only_the_line_is_added(tmp_path / "a.md", text)


@needs_corpus
def test_real_specs_get_the_line_and_keep_their_criteria(tmp_path):
    for text in (path.read_text() for path in (CORPUS / "specs").iterdir()):
        assert_only_the_line_is_added(file := tmp_path / "a.md", text)
        assert Document("", file.read_text()).topic
        assert criteria.read(file.read_text()) == criteria.read(text)
