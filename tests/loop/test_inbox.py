"""What waits for a person in the morning, and the commands that settle it."""

import json
import re
import subprocess
import sys

import pexpect
import pytest

from ralph_init.runner import concerns
from tests.loop.harness import PLAN, Loop, plan_of
from tests.loop.test_proofs import answering, spec
from tests.support import ralph_init

ASK = r"""edit "/\[ \] Add $NAME/a\\
  Blocked: which colour is $NAME?" $PLAN"""
ASK_UNLESS_ANSWERED = f'if grep -q "Answer: " $PROMPT; then tick; else implement; {ASK}; fi'
PRINTED = re.compile(r"(?:\./loop\.sh|git (?:show|diff|log|restore|cherry-pick)) ?[^`\n<]*")


def needs(loop):
    return json.loads(ralph_init(loop.root, "status", "--json").stdout)["needs"]


def paste(loop, command, expect=0):
    done = subprocess.run(
        command, shell=True, cwd=loop.root, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


def notified(loop):
    return [json.loads(line) for line in (loop.out / "events").read_text().splitlines()]


def test_an_answer_unblocks_a_task_with_its_work(tmp_path):
    loop = Loop(tmp_path).agent(ASK_UNLESS_ANSWERED)
    output = loop.run("--max-cost", 7, expect=4)
    [item] = needs(loop)
    assert item["detail"] == "which colour is alpha?" and item["command"] in output
    said = loop.run("answer", "ALPHA", "Blue, as in specs/other.md", expect=0)
    assert "Next: ./loop.sh --max-cost 7" in said
    assert "Blocked" not in loop.read(PLAN) and not loop.dirty and not needs(loop)
    assert "Go on with: ./loop.sh --max-cost 7" in ralph_init(loop.root, "status").stdout
    loop.run(expect=0)
    assert "alpha.py" in loop.tracked  # Only the first agent wrote it.
    assert loop.prompt(2).count("Blue, as in") == 1 and "which colour" in loop.prompt(2)


def test_a_question_of_several_lines_is_kept_whole(tmp_path):
    question = f"  Blocked: Which {'very ' * 120}one?\n  - A: card\n  - B: store credit\n"
    loop = Loop(tmp_path, files={"question": question}).agent("cat question >>$PLAN")
    loop.run(expect=4)
    assert needs(loop)[0]["detail"].endswith("very one? - A: card - B: store credit")
    loop.run("answer", "alpha", "B", expect=0)
    assert "- B: store credit\n  Answer: B" in loop.run("--dry-run", expect=0)


def test_the_text_may_follow_a_command_that_was_pasted_without_it(tmp_path):
    loop = Loop(tmp_path).agent(ASK)
    loop.run(expect=4)
    [item] = needs(loop)
    paste(loop, item["command"])
    assert "says to go on: which colour" in loop.run("--dry-run", expect=0)
    for _ in range(2):
        paste(loop, item["command"] + " Blue")
    assert loop.committed(PLAN).count("Question: which colour is alpha?\n  Answer: Blue") == 1


def test_work_comes_back_with_its_conflicts_after_an_answer(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta"))
    alpha = ASK_UNLESS_ANSWERED
    loop.agent(f"echo $NAME >shared; if [ $NAME = beta ]; then honest; else {alpha}; fi")
    loop.run(expect=4)
    loop.run("answer", "alpha", "Blue", expect=0)
    loop.run(expect=0)
    assert "resolve the markers in shared" in loop.prompt(3) and "alpha.py" in loop.tracked


def test_a_proposal_shows_every_change_to_the_settings(tmp_path):
    loop = Loop(tmp_path).agent("honest; seq 9 >>AGENTS.md; seq -f '# %g' 9 >>ralph.toml")
    loop.run(expect=0)
    assert "+# 9" in needs(loop)[0]["detail"]


def test_the_report_follows_a_branch_that_was_rewritten(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta"))
    loop.run(expect=0)
    loop.sh("git reset -q --hard HEAD~; git commit -q --amend --no-edit --date=2020-01-01T00:00")
    head = paste(loop, "git rev-parse HEAD")[:12]
    report = ralph_init(loop.root, "report", "-o", "-").stdout
    assert '<dd>1</dd><dd class="soft">1 task finished' in report and f" {head}<" in report


def test_questions_do_not_end_a_run(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta", "gamma", "delta"))
    loop.agent(f"if [ $NAME = delta ]; then honest; else {ASK}; fi").run(expect=4)
    assert "delta.py" in loop.tracked and len(needs(loop)) == 3


def test_namesakes_each_get_their_own_work(tmp_path):
    plan = "## One\n- [ ] Add tests\n\n## Two\n- [ ] Add tests\n"
    loop = Loop(tmp_path, files={PLAN: plan})
    block = r"""LINE=$(sed -n 's/.*at line \([0-9]*\) .*/\1/p' $PROMPT)
        if grep -q '^## One' $PROMPT; then PART=one; else PART=two; fi"""
    loop.agent(block + '\necho 1 >$PART.py; edit "${LINE}a\\\\\n  Blocked: how?" $PLAN').run(
        expect=4
    )
    assert "fits several tasks" in loop.run("answer", "tests", "So", expect=2)
    first, second = needs(loop)
    for _ in range(2):
        paste(loop, second["command"])
    assert [item["id"] for item in needs(loop)] == [first["id"]]
    loop.agent(block + '\nedit "${LINE}s/\\[ \\]/[x]/" $PLAN').run(expect=4)
    assert "two.py" in loop.tracked and "one.py" not in loop.tracked


def test_an_answer_during_a_run_takes_effect_at_the_next_task(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta"))
    answer = "as_person './loop.sh answer alpha Green >$OUT/said'"
    loop.agent(f"if [ $NAME = beta ]; then {answer}; honest; else {ASK_UNLESS_ANSWERED}; fi")
    output = loop.run(expect=0)
    assert "Set aside" not in output
    assert "The running loop" in (loop.out / "said").read_text()
    assert {"alpha.py", "beta.py"} <= set(loop.tracked) and "Answer: Green" in loop.committed(PLAN)


def test_an_answer_waits_with_undelivered_work(tmp_path):
    loop = Loop(tmp_path, tasks=("beta", "alpha"))
    in_the_way = "as_person 'echo mine >beta.py'"
    loop.agent(f"if [ $NAME = beta ]; then honest; {in_the_way}; else {ASK_UNLESS_ANSWERED}; fi")
    loop.run("--jobs", 1, expect=4)
    undelivered, question = needs(loop)
    assert undelivered["command"] == "./loop.sh --jobs 1" and "beta.py" in undelivered["detail"]
    paste(loop, question["command"] + " Red")
    loop.sh("rm beta.py")
    loop.run(expect=0)
    assert {"alpha.py", "beta.py"} <= set(loop.tracked)


def test_a_story_is_answered_by_its_id(tmp_path):
    story = {"id": "US-7", "title": "Add alpha", "passes": False, "blocked": "Which one?"}
    loop = Loop(tmp_path, files={PLAN: None, "prd.json": json.dumps({"userStories": [story]})})
    loop.run("answer", "us-7", 'The "new" one\n- [ ] <!--', expect=0)
    [after] = json.loads(loop.committed("prd.json"))["userStories"]
    assert "blocked" not in after and after["answer"].startswith('The "new" one')


def test_concerns_and_answers_reach_a_person_and_later_agents(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta", "gamma"), notify=f"cat >>{tmp_path}/out/events")
    loop.agent("honest; echo '**CONCERN:** The example 2+2=5 is impossible.'; echo 'CONCERN: none'")
    assert "2+2=5" in loop.run(2, expect=3).rpartition("Needs you")[2]
    [item] = needs(loop)
    concern, finished = notified(loop)
    assert concern["command"] == item["command"] and finished["needs"] == [item]
    assert (
        "2+2=5" in loop.prompt(2) and "2+2=5" in ralph_init(loop.root, "report", "-o", "-").stdout
    )
    paste(loop, item["command"] + " 'It should read 4'")
    loop.run(expect=0)
    assert "impossible. → It should read 4" in loop.prompt(3) and not needs(loop)


def test_the_planners_question_is_notified_and_summed_up(tmp_path):
    loop = Loop(tmp_path, tasks=(), notify=f"cat >>{tmp_path}/out/events")
    loop.agent(plan=f"printf '{plan_of('alpha')}  Blocked: up or down?\\n' >$PLAN")
    output = loop.run("plan", "--max-time=5m", "--scope", "all", expect=0)
    assert "up or down?" in output.rpartition("Needs you")[2]
    assert output.endswith("Next: ./loop.sh --max-time=5m\n")
    assert [(one["event"], one.get("task")) for one in notified(loop)] == [
        ("blocked", "Add alpha (specs/app.md)"),
        ("finished", None),
    ]


def test_proposals_are_applied_as_patches(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta", "gamma"))
    loop.agent('honest; echo "- Mind $NAME" >>AGENTS.md').run(expect=0)
    alpha, beta, gamma = needs(loop)
    assert alpha["detail"] == "+- Mind alpha"
    loop.set_up("sed -i 1s/Agents/Rules/ AGENTS.md")
    for item in (beta, alpha, beta, alpha):
        paste(loop, item["command"])
    assert "`yes` or `no`" in paste(loop, gamma["command"] + " 'yes, but not all'", expect=2)
    paste(loop, gamma["command"] + " no")
    paste(loop, gamma["command"])
    assert (
        loop.committed("AGENTS.md") == "# Rules\n\nUse tabs nowhere.\n- Mind beta\n- Mind alpha\n"
    )
    assert not loop.dirty and not needs(loop)


def test_a_proposal_never_overwrites_or_commits_a_persons_edit(tmp_path):
    loop = Loop(tmp_path).agent("honest; edit s/nowhere/always/ AGENTS.md")
    loop.run(expect=0)
    [item] = needs(loop)
    loop.write({"AGENTS.md": (mine := "# Agents\n\nUse spaces.\n")})
    assert "no longer fits" in paste(loop, item["command"], expect=2)
    assert loop.read("AGENTS.md") == mine
    loop.write({"AGENTS.md": "# Mine\n\nUse tabs nowhere.\n"})
    assert "left for you to commit" in paste(loop, item["command"])
    assert loop.read("AGENTS.md") == "# Mine\n\nUse tabs always.\n"
    assert "Mine" not in loop.committed("AGENTS.md")


def test_a_proposal_accepted_during_a_run_reaches_the_next_agent(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta", "gamma"))
    accept = """as_person '$(./loop.sh answer | grep "loop.sh answer")'"""
    own = "./loop.sh answer 2>$OUT/refused"
    build = f"alpha) echo 'Mind the gap' >>AGENTS.md;; beta) {own}; {accept};;"
    loop.agent(f"honest; case $NAME in {build} esac").run(expect=0)
    assert "Mind the gap" not in loop.prompt(2) and "Mind the gap" in loop.prompt(3)
    assert "only a person answers" in (loop.out / "refused").read_text()


@pytest.fixture
def manual(tmp_path):
    loop = Loop(tmp_path, files={"specs/app.md": spec("It looks tidy")}, audit=True)
    found, approve = [{"criterion": 1, "manual": "Look at it"}], "echo 'VERDICT: approve'"
    answering(loop, found, before="echo 'I could not look.'", review=approve)
    loop.run(expect=0)
    return loop


def test_a_manual_criterion_is_signed_off(manual):
    [item] = needs(manual)
    assert "is it met?" in paste(manual, item["command"] + " 'no it is cut off'", expect=2)
    for _ in range(2):
        paste(manual, item["command"] + " 'Fine on my phone'")
    assert "Needs you" not in manual.run(expect=0) and not needs(manual)
    report = ralph_init(manual.root, "report", "--format", "markdown").stdout
    assert "**Signed off:** It looks tidy" in report and "I could not look." in report


def test_a_manual_criterion_that_is_false_becomes_a_task(manual):
    [item] = needs(manual)
    paste(manual, item["command"])  # By mistake.
    for _ in range(2):
        paste(manual, item["command"] + " 'No, the total is cut off'")
    assert manual.committed(PLAN).count("the total is cut off") == 1
    assert "the total is cut off" in manual.run("--dry-run", expect=0) and not needs(manual)
    manual.set_up(f"sed -i 's/\\[ \\]/[x]/' {PLAN}")
    paste(manual, item["command"] + " 'No, the total is cut off'")
    paste(manual, item["command"])  # It must not sign off work that nobody has seen.
    [again] = needs(manual)
    assert "the total is cut off" in again["detail"] and "[ ]" not in manual.read(PLAN)
    paste(manual, again["command"] + " 'No, the total is cut off'")
    assert "[ ]" in manual.read(PLAN)
    report = ralph_init(manual.root, "report", "--format", "markdown").stdout
    assert "**Unmet:** It looks tidy" in report and "the total is cut off" in report


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["nothing like it", "Yes"], "no item or task"),
        (["t-abcdef", "Yes"], "was not recorded"),
        (["alpha", "Yes"], "is done"),
        (["beta", "x" * 2001], "up to 2,000"),
    ],
)
def test_a_bad_answer_changes_nothing(tmp_path, words, error):
    loop = Loop(tmp_path, files={PLAN: "- [x] Add alpha\n- [ ] Add beta\n  Blocked: why?\n"})
    assert error in loop.run("answer", *words, expect=2)
    assert not loop.subjects and not loop.dirty and len(needs(loop)) == 1


def test_walking_through_the_inbox(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta"))
    loop.agent(f"echo 'Be brief' >>AGENTS.md; echo 'CONCERN: it is odd'; {ASK}").run(expect=4)
    command = ["env", "TERM=xterm", f"RALPH_PYTHON={sys.executable}", "./loop.sh", "answer"]
    pasted = "\x1b[200~Blue,\nor green\x1b[201~"  # As a terminal sends it.
    with pexpect.spawn(command[0], command[1:], cwd=loop.root, encoding="utf-8") as terminal:
        for shown, typed in (("alpha?", pasted), ("beta?", ""), ("odd", "dismiss"), ("brief", "y")):
            terminal.expect_exact(shown)
            terminal.expect_exact("(Enter skips): ")
            terminal.sendline(typed)
        terminal.expect(pexpect.EOF)
    assert [item["title"] for item in needs(loop)] == ["Blocked: Add beta (specs/app.md)"]
    assert "Answer: Blue, or green" in loop.committed(PLAN)
    assert "Be brief" in loop.committed("AGENTS.md")


def test_every_printed_command_can_be_run_late_and_twice(tmp_path):
    loop = Loop(tmp_path, tasks=("alpha", "beta", "gamma", "delta", "omega"))
    loop.agent(
        f"""case $NAME in
        alpha) honest; echo '  Nearly there' >>$PLAN; break_app; echo "Try $NAME" >>AGENTS.md;;
        beta) implement; {ASK}; echo 'CONCERN: the spec is odd';;
        omega) implement; hang;;
        *) honest;; esac"""
    )
    with loop.start() as running:
        loop.hanging_pid()
        running.terminate()
        printed = running.communicate()[0]
    printed += ralph_init(loop.root, "status").stdout
    for kind in ("html", "markdown"):
        printed += ralph_init(loop.root, "report", "--format", kind, "-o", "-").stdout
    commands = list(dict.fromkeys(command.strip() for command in PRINTED.findall(printed)))
    assert sum("answer" in one for one in commands) == 4 and sum("show" in one for one in commands)

    loop.agent("honest; repair_app").run(expect=4)
    loop.set_up("echo 'My own rule' >>AGENTS.md; echo 'VALUE = 2' >gamma.py")
    for command in [*commands, *commands]:
        subprocess.run(command, shell=True, cwd=loop.root, capture_output=True)
        plan = loop.read(PLAN)
        ticked = re.findall(r"\[x\] Add (\w+)", plan)
        assert {"gamma", "delta", "omega"} <= set(ticked), command
        assert {f"{name}.py" for name in ticked} <= set(loop.tracked), command
        assert "My own rule" in loop.read("AGENTS.md") and not loop.dirty, command
    loop.run(expect=0)
    assert loop.read("gamma.py") == "VALUE = 2\n" and loop.read("AGENTS.md").count("Try alpha") == 1
    assert not needs(loop) and loop.check_each_commit()


def test_an_appended_line_does_not_bring_back_the_one_above_it(tmp_path):
    loop = Loop(tmp_path).agent("honest; echo 'Be brief' >>AGENTS.md")
    loop.run(expect=0)
    [item] = needs(loop)
    loop.set_up("sed -i s/nowhere/everywhere/ AGENTS.md")
    paste(loop, item["command"], expect=2)
    assert "nowhere" not in loop.read("AGENTS.md")


def test_a_dismissal_does_not_hide_the_next_block(tmp_path):
    loop = Loop(tmp_path).agent(ASK)
    loop.run(expect=4)
    loop.run("answer", "alpha", "dismiss", expect=0)
    assert not needs(loop) and "./loop.sh answer TITLE" in loop.run(expect=4)
    loop.set_up(f"sed -i /Blocked/d {PLAN}")
    assert "Needs you" in loop.run(expect=4)


def test_no_answer_goes_to_another_branch_or_into_a_rebase(tmp_path):
    loop = Loop(tmp_path).agent(f"echo 'Be brief' >>AGENTS.md; {ASK}")
    loop.sh("git switch -qc night")
    loop.run(expect=4)
    commands = [item["command"] for item in needs(loop)] + ["./loop.sh answer alpha"]
    loop.sh("git switch -q -")
    assert needs(loop)[0]["command"] == "git switch night"
    for command in commands:
        assert "git switch night" in paste(loop, f"{command} yes", expect=2)
    loop.sh("git switch -q night; GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~")
    for command in commands:
        assert "a rebase is open" in paste(loop, f"{command} yes", expect=2)
    assert not loop.dirty


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("CONCERNS:\r\n- One\r\n- Two\r\n  lines\r\n\r\nBye", ["One", "Two lines"]),
        ("- **Concern:** It says\nthat 1 < 0\nCOMMIT: Add it", ["It says that 1 < 0"]),
        ("CONCERN: a\nCONCERN: b", ["a", "b"]),
        ("CONCERN:\nCOMMIT: Add it", []),
        ("Concerns: None. All is well.\n\nI have no concern: it works", []),
    ],
)
def test_concerns_as_agents_write_them(reply, expected):
    assert concerns.in_reply(reply) == expected
