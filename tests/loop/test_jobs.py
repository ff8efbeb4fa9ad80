"""Several agents at once."""

import json
import random
import re
import signal
import time

import pytest

from tests.loop.harness import CHECK, PLAN, is_gone, wait_for
from tests.loop.test_proofs import answering, audits, proof, spec
from tests.loop.test_providers import limited_until, result
from tests.support import ralph_init, require

NAMES = ["alpha", "beta", "gamma", "delta"]
# Ends only once that many agents have come, so it shows that they are there together.
MEET = (
    'meet() {{ : >"$OUT/here.$NAME"; n=0; until [ $(ls "$OUT" | grep -c ^here) -ge {} ]; do '
    "[ $((n += 1)) -lt 600 ] || exit 9; sleep 0.05; done; }}; meet"
)


def awaiting(name):
    return f"until as_person 'test -e {name}'; do sleep 0.05; done"


@pytest.fixture
def parallel(project):
    def make(names=NAMES, files=None, plan=None, **settings):
        lines = "".join(f"- [ ] Add {name} (specs/{name}.md)\n" for name in names)
        specs = {f"specs/{name}.md": spec("2 gives 4") for name in names}
        files = {**specs, "specs/app.md": None, PLAN: plan or lines, **(files or {})}
        return project(files=files, **{"jobs": 4, **settings})

    return make


def test_specs_are_built_side_by_side_into_a_linear_history(parallel):
    loop = parallel().agent(f"{MEET.format(4)}; honest; echo I am $RALPH_WORKER")
    output = loop.run(expect=0)
    assert sorted(re.findall(r"(\d)│ +I am (\d)", output)) == [(n, n) for n in "1234"]
    assert loop.check_each_commit() == 4
    assert loop.git("rev-list", "--merges", "HEAD") == loop.dirty == ""
    assert loop.read("progress.txt").count("\n## 20") == 4
    assert not list(loop.top.parent.glob("repo.ralph-*"))
    report = ralph_init(loop.root, "report", "--format", "markdown", "--output", "-").stdout
    assert all(report.partition("## Iterations")[2].count(f"{name}.py") == 1 for name in NAMES)


def test_a_free_worker_waits_for_no_batch_but_a_task_for_what_it_names(parallel):
    plan = "".join(f"- [ ] Add {name} (specs/{name}.md)\n" for name in NAMES[:3])
    loop = parallel(plan=plan + "- [ ] Add delta (specs/delta.md)\n  After: 1\n", jobs=2)
    steps = f"alpha) {awaiting('gamma.py')};; delta) test -e alpha.py || exit 1;;"
    loop.agent(f"case $NAME in {steps} esac; honest").run(expect=0)
    assert [subject.split()[1] for subject in loop.subjects] == ["beta", "gamma", "alpha", "delta"]


def test_work_that_breaks_only_together_never_lands(parallel):
    loop = parallel(NAMES[:2], checks=[CHECK, "! test -e x.alpha -a -e x.beta"])
    build = f"{MEET.format(2)}; honest; if first $NAME; then touch x.$NAME; else rm x.$NAME; fi"
    loop.agent(build).run(expect=0)
    assert "together with newer commits" in loop.prompt(3)
    assert [event["attempt"] for event in loop.events("attempt_ended")] == [1, 1, 1]
    assert loop.check_each_commit() == 2


def test_a_text_conflict_goes_back_and_no_marker_lands(parallel):
    loop = parallel(NAMES[:2], files={"list.txt": "start\n"})
    resolve = "if first again; then :; else edit '/^[<=>]/d' list.txt; fi"
    build = (
        f"{MEET.format(2)}; honest; if first $NAME; then echo $NAME >>list.txt; else {resolve}; fi"
    )
    assert "leaves conflict markers" in loop.agent(build).run(expect=0)
    assert sorted(loop.read("list.txt").split()) == ["alpha", "beta", "start"]
    assert "<<<" not in loop.git("log", "-p", f"{loop.base}..", "--", "list.txt")


def test_tasks_that_all_edit_one_file_are_all_built(parallel):
    names = [f"part{letter}" for letter in "abcdefg"]
    loop = parallel(names, files={"list.txt": "start\n"}, jobs=7)
    add = "edit '/^[<=>]/d' list.txt; grep -q $NAME list.txt || echo $NAME >>list.txt"
    loop.agent(f"{MEET.format(7)}; {add}; sleep 0.5; honest").run(expect=0)
    assert sorted(loop.read("list.txt").split()) == [*names, "start"]


def test_dependencies_that_form_a_cycle_only_together_go_back(parallel):
    loop = parallel(NAMES[:2])
    wait = 'edit "/Add $NAME/a\\  After: $((3 - RALPH_WORKER))" $PLAN; touch $NAME.txt'
    loop.agent(f"{MEET.format(2)}; if first $NAME; then {wait}; else honest; fi")
    assert "do not fit newer ones" in loop.run(expect=0)


def test_work_goes_back_with_the_task_that_it_needs(parallel):
    loop = parallel(plan="- [ ] Add alpha\n- [ ] Add beta\n  After: 1\n")
    loop.write({"alpha.py": "MINE = 1\n"})
    loop.run(expect=4)
    loop.sh("git add alpha.py; git commit -qm Mine")
    loop.agent(":").run(1, expect=3)
    assert "beta.py" not in loop.tracked


def test_a_conflict_in_a_lock_file_is_settled_by_the_package_manager(parallel):
    require("npm")
    libraries = {
        f"libs/{name}/package.json": json.dumps({"name": name, "version": "1.0.0"})
        for name in ("a", "alpha", "beta", "z")
    }
    manifest = {"dependencies": {"a": "file:libs/a"}, "private": True, "version": "1.0.0"}
    manifest["devDependencies"] = {"z": "file:libs/z"}
    files = {"package.json": json.dumps(manifest, indent=2), ".gitignore": "node_modules\n"}
    loop = parallel(NAMES[:2], files=libraries | files).set_up("npm install --silent")
    add = "npm install --silent $([ $NAME = alpha ] || echo -D) ./libs/$NAME"
    loop.agent(f"{MEET.format(2)}; {add}; tick").run(expect=0)
    assert loop.modes == ["build", "build"]
    packages = json.loads(loop.read("package-lock.json"))["packages"]
    assert {"node_modules/alpha", "node_modules/beta"} <= set(packages)


def test_an_audit_and_a_second_opinion_hold_up_no_landing(parallel):
    loop = parallel(NAMES[:3], audit=True)
    late = "until [ -e $OUT/auditing -a -e $OUT/reviewing ]; do sleep 0.05; done"
    build = f"case $NAME in beta) tick;; gamma) {late}; honest;; *) honest;; esac"
    review = f"touch $OUT/reviewing; {awaiting('gamma.py')}; echo 'VERDICT: approve'"
    before = f"touch $OUT/auditing; {awaiting('gamma.py')}"
    answering(loop, [proof()], before=before, build=build, review=review)
    assert "Done. 3 of 3 criteria proven." in loop.run(expect=0)
    assert sorted(audits(loop)) == [f"specs/{name}.md" for name in NAMES[:3]]


def test_tasks_run_alone_until_the_checks_pass(parallel):
    loop = parallel(checks=["test -e alpha.py"])
    loop.agent(f"[ $NAME = alpha ] || {{ test -e alpha.py || exit 1; {MEET.format(3)}; }}; honest")
    loop.run("--allow-red", expect=0)
    assert len(loop.calls) == 4


def test_the_iteration_limit_holds_across_workers(parallel):
    loop = parallel()
    loop.run(3, expect=3)
    assert (len(loop.calls), loop.read(PLAN).count("[x]")) == (3, 3)


def test_stop_lets_every_worker_finish_its_iteration(parallel):
    loop = parallel(jobs=2).agent(f"{MEET.format(2)}; honest; ./loop.sh stop")
    loop.run(expect=3)
    assert (len(loop.calls), loop.read(PLAN).count("[x]")) == (2, 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_every_worker_resumes_after_an_interruption(parallel, number):
    loop = parallel([*NAMES, "later"]).agent(
        "implement; echo $$ >$OUT/t.$NAME; mv $OUT/t.$NAME $OUT/pid.$NAME; exec sleep 600"
    )
    with loop.start() as running:
        wait_for(lambda: len(list(loop.out.glob("pid.*"))) == 4)
        status = json.loads(ralph_init(loop.root, "status", "--json").stdout)
        assert [job["worker"] for job in status["in_flight"]] == [1, 2, 3, 4]
        shown = ralph_init(loop.root, "status").stdout
        assert "Worker 4  Add delta" in shown and "Queue     Add later" in shown
        running.send_signal(number)
        running.communicate()
    assert running.returncode in (130, -9)
    wait_for(lambda: all(is_gone(int(path.read_text())) for path in loop.out.glob("pid.*")))
    loop.agent("[ $NAME != later ] || implement; test -e $NAME.py && tick").run(
        "--jobs", 2, expect=0
    )
    assert {f"{name}.py" for name in NAMES} <= set(loop.tracked)


SEPARATE = {PLAN: "".join(f"- [ ] Add {name} (specs/{name}.md)\n" for name in NAMES)}


def test_one_usage_limit_pauses_every_worker(with_cli):
    loop = with_cli(files=SEPARATE, jobs=4)
    limited = limited_until("$(($(date +%s) + 4))")
    loop.agent(f"{MEET.format(4)}; if first $NAME; then {limited}; fi; honest; {result()}")
    loop.run(expect=0)
    [wait] = loop.events("waiting")
    calls = loop.events("call")
    assert [call["outcome"] for call in calls] == ["limit"] * 4 + ["ok"] * 4
    assert all(call["time"] >= wait["until"] for call in calls[4:])


def test_the_workers_share_the_cost_limit(with_cli, tmp_path):
    loop = with_cli(files=SEPARATE, jobs=2).agent(f"{MEET.format(2)}; honest; {result(4)}")
    loop.run("--max-cost", 8, expect=3)
    assert re.findall(r"budget-usd (\S+)", (tmp_path / "arguments").read_text()) == ["4.0000"] * 2


def test_a_call_that_needs_more_than_its_share_gets_the_rest(with_cli, tmp_path):
    capped = result(2, is_error=True, subtype="error_max_budget_usd")
    loop = with_cli(jobs=4).agent(f"if first; then {capped}; exit 1; fi; honest; {result(1)}")
    loop.run("--max-cost", 8, expect=0)
    budgets = re.findall(r"budget-usd (\S+)", (tmp_path / "arguments").read_text())
    assert (budgets, len(loop.events("attempt_ended"))) == (["2.0000", "6.0000"], 1)


def test_a_run_says_what_more_jobs_would_gain(parallel):
    assert "With `--jobs 4`, this plan could be built about 4.0 times" in parallel(jobs=1).run(
        1, expect=3
    )


def test_bad_numbers_of_jobs(parallel):
    loop = parallel()
    for number in ("0", "33", "many"):
        assert "from 1 to 32" in loop.run("--jobs", number, expect=2)


TROUBLE = """
case $(grep "^$NAME " $OUT/fates | cut -d' ' -f2) in
fails) if first $NAME; then touch broken; else rm -f broken; fi;;
collides) grep -q $NAME list.txt || echo $NAME >>list.txt;;
clashes) others=$(ls | grep ^only | grep -v $NAME)
    if [ "$others" ]; then rm -f only.$NAME; else touch only.$NAME; fi;;
esac
edit '/^[<=>]/d' list.txt
sleep 0.$(( $$ % 4 ))
honest
grep -qs "Built $NAME\\." progress.txt ||
    printf '\\n## 2027-01-01 10:00 - %s\\n- Built %s.\\n---\\n' $NAME $NAME >>progress.txt
"""


@pytest.mark.parametrize("seed", range(2))
def test_every_commit_passes_whatever_happens(parallel, seed):
    chance = random.Random(seed)
    names = [f"part{letter}" for letter in "abcdefghijklmnop"]
    plan = "".join(
        f"- [ ] Add {name} (specs/{chance.choice(names[:7])}.md)\n"
        + f"  After: {chance.randint(1, place or 1)}\n" * (place > 0 and chance.random() < 0.25)
        for place, name in enumerate(names)
    )
    sound = "! test -e broken && test $(ls | grep -c ^only) -le 1 && ! grep -q '^[<=>]' list.txt"
    loop = parallel(names[:7], {"list.txt": "start\n"}, plan, checks=[sound], max_iterations=0)
    fates = {name: chance.choice(["fine", "fails", "collides", "clashes"]) for name in names}
    (loop.out / "fates").write_text("".join(f"{name} {fate}\n" for name, fate in fates.items()))
    loop.agent(TROUBLE)
    for number in range(4):
        with loop.start() as running:
            calls = len(loop.calls) + chance.randint(2, 6)
            wait_for(lambda: len(loop.calls) >= calls or running.poll() is not None)  # noqa: B023
            mine = (
                f"echo mine >mine{number}; git add mine{number} && git commit -qm Mine mine{number}"
            )
            loop.sh(f"for try in $(seq 50); do {mine} && exit; sleep 0.1; done 2>/dev/null; exit 1")
            time.sleep(chance.random())
            running.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
            assert "Traceback" not in running.communicate()[0]
    loop.run(expect=0)

    ticked = r"sed -n 's/^- \[x\] Add \([a-z]*\) .*/\1/p' " + PLAN
    has_work = 'test -e $name.py && grep -q "Built $name" progress.txt'
    loop.check_each_commit(f"{sound} && for name in $({ticked}); do {has_work} || exit 1; done")
    assert (loop.read(PLAN).count("[x]"), loop.dirty) == (len(names), "")
    assert {f"mine{number}" for number in range(4)} <= set(loop.tracked)
    colliding = [name for name in names if fates[name] == "collides"]
    assert sorted(loop.read("list.txt").split()) == [*colliding, "start"]
