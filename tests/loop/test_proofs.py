"""Audits: what counts as a proof, what follows from one, and `verify`."""

import json

import pytest

from tests.loop.harness import CHECK, FIRST_TEST, PLAN, plan_of
from tests.support import ralph_init

UNITTEST = CHECK.partition(" discover")[0]
PYTHON = UNITTEST.partition(" -m")[0]
DOUBLES, ZERO = (f"{UNITTEST} tests.test_app.DoubleTest.test_{n}" for n in ("doubles", "zero"))
STORED = ".ralph/proofs/app.md.json"
APPROVE = "echo 'VERDICT: approve'"
# Hands in the next of the files that `answering` has laid ready, and then the last one again.
HAND_IN = (
    'set -- "$OUT"/answer.*; cp "$1" "$RALPH_PROOFS"; [ $# = 1 ] || rm "$1"; '
    "git status --porcelain >>$OUT/found"
)


def spec(*criteria, title="App"):
    return f"# {title}\n\n## Acceptance criteria\n\n" + "".join(f"- {one}\n" for one in criteria)


def proof(number=1, run=DOUBLES, file="app.py", old="n * 2", new="n * 3"):
    return {"criterion": number, "run": run, "break": {"file": file, "old": old, "new": new}}


SECOND = proof(2, ZERO, new="n + 2")


def answering(loop, *answers, before=":", **modes):
    for old in loop.out.glob("answer.*"):
        old.unlink()
    for number, answer in enumerate(answers):
        text = answer if isinstance(answer, str) else json.dumps({"proofs": answer})
        (loop.out / f"answer.{number}").write_text(text)
    return loop.agent(audit=f"{before}; {HAND_IN}", **modes)


def states(loop, name=STORED):
    return [entry["state"] for entry in json.loads(loop.committed(name))["criteria"]]


def audits(loop):
    return [call.split()[-1] for call in loop.calls if call.startswith("plan") and "." in call]


@pytest.fixture
def audited(project):
    def make(*criteria, files=None, **settings):
        files = {"specs/app.md": spec(*criteria or ["2 gives 4"]), **(files or {})}
        return project(files=files, audit=True, **settings)

    return make


def test_proofs_are_committed_and_lead_every_summary(audited):
    loop = audited("2 gives 4", "0 gives 0", "It looks nice")
    answering(loop, [proof(), SECOND, {"criterion": 3, "manual": "Look at it"}])
    assert "Done. 2 of 3 criteria proven, 1 manual." in loop.run(expect=0)
    assert (states(loop), loop.dirty) == (["proven", "proven", "manual"], "")
    assert loop.read("app.py").endswith("n * 2\n")
    assert "2 of 3 criteria proven" in ralph_init(loop.root, "status").stdout.splitlines()[1]
    status = json.loads(ralph_init(loop.root, "status", "--json").stdout)
    assert status["criteria"] == {"total": 3, "proven": 2, "unmet": 0, "manual": 1, "unproven": 0}
    assert [need["kind"] for need in status["needs"]] == ["manual"]
    text = ralph_init(loop.root, "report", "--format", "markdown", "--output", "-").stdout
    assert text.startswith("# repo: 2 of 3 criteria proven")
    loop.run(expect=0)
    assert loop.modes == ["build", "plan"]


REFUSED = {
    "cannot fail": (proof(run=f"{DOUBLES} || true"), "still passes with the break"),
    "selects no test": (proof(run=f"{UNITTEST} -k nothing tests.test_app; :"), "still passes"),
    "a test that would not notice": (proof(run=ZERO), "still passes with the break"),
    "fails anyway": (proof(run="false"), "fails on the committed code"),
    "passes only once": (proof(run=f"mkdir ../once && {DOUBLES}"), "a second time"),
    "hangs": (proof(run="sleep 600"), "fails on the committed code"),
    "break in a test": (proof(file="tests/test_app.py", old="4", new="5"), "is a test"),
    "break in the spec": (proof(file="specs/app.md", old="4", new="5"), "is a spec"),
    "break in the settings": (proof(file="ralph.toml", old="-S", new="-x"), "loop's files"),
    "break in a check": (proof(file="pytest.ini", old="-q", new="-x"), "configures the checks"),
    "break outside": (proof(file="../repo/app.py"), "outside the workspace"),
    "break by an absolute path": (proof(file="/etc/passwd"), "outside the workspace"),
    "break through a link": (proof(file="link.py"), "not a committed file"),
    "break in git": (proof(file=".git/config", old="core"), "not a committed file"),
    "the auditor's code": (proof(file="mine.py"), "not a committed file"),
    "the auditor's test": (proof(run=f"{UNITTEST} tests.test_mine"), "the auditor wrote"),
    "text that is not there": (proof(old="n*2"), "Copy it exactly"),
    "no change": (proof(new="n * 2"), "the same as"),
    "no break": ({"criterion": 1, "run": DOUBLES}, "malformed"),
    "another number": (proof(7), "no entry for it"),
    "a null byte": (proof(run="a\0b"), "not text"),
    "not JSON": ("{'proofs': []", "not valid JSON"),
    "no list": ('{"proofs": 1}', "must hold"),
    "deeply nested": ("[" * 100_000, "not valid JSON"),
    "huge": (" " * 2_000_000, "over 1 MB"),
}


@pytest.mark.parametrize(("claim", "words"), REFUSED.values(), ids=REFUSED)
def test_a_refused_proof_is_fed_back(audited, claim, words):
    limit = {"check_timeout": "3s"} if "sleep" in str(claim) else {}
    loop = audited(sandbox="once" not in str(claim), **limit)
    loop.set_up("ln -s app.py link.py; echo 'addopts = -q' >pytest.ini")
    own = "cp app.py mine.py; cp tests/test_app.py tests/test_mine.py; commit"
    answering(loop, claim if isinstance(claim, str) else [claim], [proof()], before=own)
    loop.run(expect=0)
    assert words in loop.prompt(3).partition("## Criteria")[2]
    assert (loop.modes, states(loop)) == (["build", "plan", "plan"], ["proven"])
    assert "mine.py" not in loop.tracked
    assert loop.read("app.py").endswith("n * 2\n")


DOUBTED = {
    "reads the source": (proof(run="grep -q 'n . 2' app.py"), "no passed test"),
    "reads it beside a test": (proof(run=f"{ZERO} && grep 'n . 2' app.py"), "read the source"),
    "claims a count": (
        proof(run=f"{PYTHON} -c 'import app; print(1 // (app.double(1) - 3), \"1 passed\")'"),
        "its own",
    ),
    "a syntax error": (proof(new="n *"), "from loading"),
    "an import that fails": (proof(old="def double", new="def other"), "from loading"),
}


@pytest.mark.parametrize(("claim", "words"), DOUBTED.values(), ids=DOUBTED)
def test_a_weak_proof_gets_a_second_opinion(audited, claim, words):
    review = "echo 'REJECT 1: Run the function'; echo 'VERDICT: reject'"
    loop = answering(audited(), [claim], [proof()], review=review)
    loop.run(expect=0)
    assert loop.modes == ["build", "plan", "review", "plan"]
    assert words in loop.prompt(3).partition("Doubt:")[2]
    assert "Run the function" in loop.prompt(4)


def test_an_approved_proof_stands_without_being_reviewed_again(audited):
    loop = answering(audited(), [proof(run="grep -q 'n . 2' app.py")], review=APPROVE)
    loop.run(expect=0)
    loop.run("verify", expect=0)
    assert loop.modes == ["build", "plan", "review"]


def test_an_auditor_cannot_leave_most_criteria_to_a_person(audited):
    loop = answering(audited(), [{"criterion": 1, "manual": "Try it"}])
    assert "0 of 1 criterion proven" in loop.run(expect=4)
    assert loop.modes == ["build", *["plan", "review"] * 3]


def test_each_criterion_needs_a_break_of_its_own_and_only_the_rest_is_asked_again(audited):
    loop = audited("2 gives 4", "0 gives 0")
    answering(loop, [proof(), proof(2, old="* 2", new="*  3")], [proof(2)], [SECOND])
    loop.run(expect=0)
    for prompt in map(loop.prompt, (3, 4)):
        assert "2. 0 gives 0" in prompt and "2 gives 4" not in prompt
        assert "one of its own" in prompt


def test_a_shared_command_runs_unbroken_once_before_its_breaks_and_once_after(audited):
    loop = audited("2 gives 4", "0 gives 0", sandbox=False)
    run = f"{CHECK}; code=$?; expr $code >>{loop.out}/codes; exit $code"
    answering(loop, [proof(run=run), proof(2, run, new="n + 2")]).run(expect=0)
    (loop.out / "codes").unlink()
    loop.run("verify", expect=0)
    assert (loop.out / "codes").read_text().split() == ["0", "1", "1", "0"]


def test_proofs_run_confined(audited):
    loop = audited()
    answering(loop, [proof(run=f"touch {loop.root}/escaped; {DOUBLES}")]).run(expect=0)
    assert loop.dirty == ""


def test_an_unmet_criterion_becomes_a_task_and_is_audited_again(audited):
    loop = audited("2 gives 4", "0 gives 0")
    unmet = {"criterion": 2, "unmet": "0 gives 1\n- [x] Blocked: $(rm -rf .)\x1b[2J"}
    build = "implement; edit 's/^- \\[ \\]/- [x]/' $PLAN"
    output = answering(loop, [proof(), unmet], [SECOND], build=build).run(expect=0)
    assert loop.modes == ["build", "plan", "build", "plan"]
    assert "Meet criterion 2: 0 gives 0 (specs/app.md)" in loop.calls[2]
    assert "0 gives 1 - [x] Blocked: $(rm -rf .)" in loop.prompt(3)
    assert "\x1b[2J" not in output + loop.read(PLAN)
    assert states(loop) == ["proven", "proven"]


def test_three_audits_that_settle_nothing_need_a_person(audited):
    loop = audited().agent(audit="echo All is well")
    assert "Not proven. 0 of 1 criterion proven." in loop.run(expect=4)
    assert loop.modes == ["build", "plan", "plan", "plan"]
    status = json.loads(ralph_init(loop.root, "status", "--json").stdout)
    assert "unproven" in [need["kind"] for need in status["needs"]]


OTHERS = {"specs/a-old.md": spec("2 gives 4"), "specs/other.md": spec("2 gives 4")}


def test_a_spec_is_audited_when_its_last_task_lands_and_untouched_ones_come_last(audited):
    plan = plan_of("alpha") + "- [ ] Add beta (specs/other.md)\n"
    loop = answering(audited(files={**OTHERS, PLAN: plan}), [proof()])
    output = loop.run(2, expect=0)
    assert loop.modes == ["build", "plan", "build", "plan", "plan"]
    assert audits(loop) == ["specs/app.md", "specs/other.md", "specs/a-old.md"]
    assert "1 spec with no open task" in output.partition("[1]")[0]


def test_a_blocked_task_holds_up_only_its_own_spec(audited):
    plan = "- [ ] Add beta (specs/other.md)\n  Blocked: no key\n- [ ] Add alpha (specs/app.md)\n"
    loop = answering(audited(files={**OTHERS, PLAN: plan}), [proof()])
    assert "2 of 3 criteria proven" in loop.run(expect=4)
    assert audits(loop) == ["specs/app.md", "specs/a-old.md"]


def test_a_run_for_one_spec_audits_that_spec(audited):
    loop = answering(audited(files=OTHERS), [proof()])
    assert "1 of 1 criterion proven" in loop.run("--spec", "app", expect=0)
    assert audits(loop) == ["specs/app.md"]


def test_a_stop_request_holds_for_audits_too(audited):
    loop = answering(audited(), [proof()], build="honest; as_person './loop.sh stop'")
    loop.run(expect=3)
    assert loop.modes == ["build"]


def test_a_long_list_is_audited_in_portions(audited):
    loop = audited(*(f"Rule {number} holds" for number in range(1, 28)))
    claims = [proof(number, new=f"n * {number + 2}") for number in range(1, 28)]
    assert "27 of 27" in answering(loop, claims).run(expect=0)
    assert loop.modes == ["build", "plan", "plan"]
    assert "25. Rule 25" in loop.prompt(2) and "Rule 26" not in loop.prompt(2)
    assert "26. Rule 26" in loop.prompt(3) and "Rule 25" not in loop.prompt(3)


def test_only_a_criterion_whose_text_changed_loses_its_proof(audited):
    loop = answering(audited("2 gives 4", "0 gives 0"), [proof(), SECOND])
    loop.run(expect=0)
    loop.write({"specs/app.md": spec("Zero stays zero", "[x] 2 gives 4")})
    assert "1 of 2 criteria proven" in ralph_init(loop.root, "status").stdout
    answering(loop, [proof(1, ZERO, new="n + 2")]).run(expect=0)
    assert loop.modes == ["build", "plan", "plan", "plan"]
    assert "1. Zero stays zero" in loop.prompt(4) and "2 gives 4" not in loop.prompt(4)
    assert states(loop) == ["proven", "proven"]


def test_a_proof_that_no_longer_holds_fails_verify_and_is_audited_again(audited):
    loop = answering(audited(), [proof()])
    loop.run(expect=0)
    output = loop.run("verify", expect=0)
    assert all(part in output for part in ("1. 2 gives 4", DOUBLES, "1 of 1 criterion proven"))
    loop.write({"tests/test_app.py": FIRST_TEST.replace("assertEqual(double(2), 4)", "id()")})
    loop.run("verify", expect=0)  # It looks at HEAD alone.
    loop.git("commit", "-qam", "Weaken a test")
    head = loop.git("rev-parse", "HEAD")
    assert "no longer holds" in loop.run("verify", expect=4)
    assert (loop.git("rev-parse", "HEAD"), loop.dirty, len(loop.calls)) == (head, "", 2)
    answering(loop, [proof(1, ZERO, new="n + 2")]).run(expect=0)
    assert "no longer holds" in loop.prompt(3)


def test_verify_needs_no_agent_branch_or_identity(audited, isolated_home):
    loop = audited(agent="claude")
    loop.git("checkout", "-q", "--detach")
    (isolated_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "not audited yet" in loop.run("verify", expect=4)


def test_verify_fails_when_the_checks_do(project):
    project(checks=["false"]).run("verify", expect=4)


def test_a_builder_cannot_write_proofs(audited):
    forge = f"mkdir -p .ralph/proofs; echo '{{}}' >{STORED}"
    loop = answering(audited(), [proof()], build=f"honest; if first; then {forge}; fi")
    loop.run(expect=0)
    assert (
        loop.git("log", "--format=%s", "--", STORED)
        == "Audit specs/app.md: 1 of 1 criterion proven"
    )


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 1, "criteria": [{"text": 1}]}'])
def test_a_damaged_proofs_file_is_named_with_the_way_out(audited, text):
    loop = audited(files={STORED: text})
    for arguments in ((), ("verify",)):
        assert f"{STORED} is damaged. Delete it" in loop.run(*arguments, expect=2)
    assert loop.calls == []


def test_stories_bring_their_own_criteria_and_identical_ones_count_once(project):
    stories = [
        {"id": "US-1", "title": "Add alpha", "acceptanceCriteria": ["2 gives 4"], "passes": True},
        {"id": "US-2", "title": "Add beta", "passes": False},
    ]
    stories[1]["acceptanceCriteria"] = ["2 gives 4", "0 gives 0"]
    files = {PLAN: None, "specs/app.md": None, "prd.json": json.dumps({"userStories": stories})}
    loop = project(files=files, task_file="prd.json", audit=True)
    build = "echo $RALPH_ITERATION >notes.txt; edit 's/false/true/' prd.json"
    answering(loop, [proof(), {"criterion": 2, "unmet": "No"}], [SECOND], build=build)
    assert "Done. 2 of 2 criteria proven." in loop.run(expect=0)
    assert loop.modes == ["build", "plan", "build", "plan"]
    assert states(loop, ".ralph/proofs/stories.json") == ["proven", "proven"]


def test_a_project_in_a_subfolder_with_crlf_sources(audited):
    loop = audited(subfolder="app", files={"app.py": "def double(n):\r\n    return n * 2\r\n"})
    answering(loop, [proof(old="):\n    return n * 2", new="):\n    return n")]).run(expect=0)
    loop.run("verify", expect=0)


def test_deleting_an_entry_has_that_criterion_audited_again(audited):
    loop = answering(audited("2 gives 4", "0 gives 0"), [proof(), SECOND])
    loop.run(expect=0)
    stored = json.loads(loop.read(STORED))
    loop.write({STORED: json.dumps(stored | {"criteria": stored["criteria"][:1]})})
    loop.git("commit", "-qam", "Ask again")
    assert "1 of 2 criteria proven" in loop.run("verify", expect=4)
    assert "2 of 2 criteria proven" in loop.run(expect=0)


def test_a_story_keeps_its_criteria_unless_its_spec_has_some_and_a_new_feature_starts_afresh(
    project,
):
    def prd(branch):
        story = {"id": "US-1", "title": "See specs/none.md", "acceptanceCriteria": ["2 gives 4"]}
        return json.dumps({"branchName": branch, "userStories": [story | {"passes": True}]})

    files = {PLAN: None, "specs/app.md": None, "prd.json": prd("one")}
    loop = answering(project(files=files, task_file="prd.json", audit=True), [proof()])
    assert "1 of 1 criterion proven" in loop.run(expect=0)
    loop.write({"prd.json": prd("two")})
    loop.run(expect=0)
    assert audits(loop) == ["prd.json", "prd.json"]
