"""`ralph-init lint` against `openspec validate`, on the very same files."""

import itertools
import random
import shutil
from pathlib import Path

from benchmarks.timing import RALPH_INIT, Row, command, race

QUIET = ("env", "OPENSPEC_TELEMETRY=0", "DO_NOT_TRACK=1", "OPENSPEC_NO_UPDATE_CHECK=1")
NOUNS = ["invoice", "order", "ticket", "report", "profile", "message", "label", "coupon", "refund"]
VERBS = ["archive", "export", "validate", "rank", "publish", "import", "encrypt", "translate"]
REQUIREMENT = """
### Requirement: {verb} each {noun}
The system SHALL {verb} each {noun} within {limit} seconds of a request from its owner.

#### Scenario: The owner asks to {verb} one {noun}
- **WHEN** the owner of a saved {noun} asks the system to {verb} it
- **THEN** the result appears in the list of recent activity
- **AND** the audit log gains one entry with the owner's name
"""
NOTES = """
## Notes on how to {verb} the {noun}
Owners have asked for this since release {limit}, because they now {verb} each {noun} by hand. The
old page was never fast, and it gave no sign of what had happened, so people tried it twice.

| Field | Meaning |
|---|---|
| `owner` | Who may {verb} the {noun} |
| `state` | One of `draft`, `ready` or `done` |

```json
{{"kind": "{noun}", "action": "{verb}", "seconds": {limit}}}
```
"""


def small_spec(number: int, chance: random.Random) -> str:
    """Three requirements, in a form that both tools accept."""
    noun, verbs = chance.choice(NOUNS), chance.sample(VERBS, 3)
    return (
        f"# {noun.title()} service {number}\n\n"
        f"Topic: Service {number} {verbs[0]}s each {noun} for its owner\n\n"
        f"## Purpose\nOwners need one dependable place in which to {verbs[0]} every {noun}.\n\n"
        f"## Requirements\n{_filled(REQUIREMENT, verbs, noun, chance)}"
    )


def real_sized_spec(number: int, chance: random.Random) -> str:
    """About 5 kB, with prose, tables and code. Like most real specs, it declares no topic."""
    noun, verbs = chance.choice(NOUNS), chance.sample(VERBS, 8)
    return (
        f"# {noun.title()} service {number}\n\n"
        f"## Purpose\nOwners need one place in which to {', '.join(verbs[: 1 + number % 3])} "
        f"and track every {noun} of service {number}.\n\n"
        f"## Requirements\n{_filled(REQUIREMENT, verbs, noun, chance)}"
        f"{_filled(NOTES, verbs[:5], noun, chance)}"
    )


def _filled(text: str, verbs: list[str], noun: str, chance: random.Random) -> str:
    return "".join(text.format(verb=v, noun=noun, limit=chance.randint(2, 60)) for v in verbs)


def measure(scratch: Path) -> list[Row]:
    openspec = shutil.which("openspec")
    if not openspec:
        raise SystemExit("Start this with benchmarks/run, which installs openspec.")
    ours = (*QUIET, RALPH_INIT, "lint", "openspec/specs")
    theirs = (*QUIET, openspec, "validate", "--specs", "--strict")
    rows: list[Row] = []
    kinds = {"of 1 kB": small_spec, "of 5 kB": real_sized_spec}
    for (kind, spec), size in itertools.product(kinds.items(), (10, 1000)):
        root, chance = scratch / f"lint-{len(rows)}", random.Random(size)
        for number in range(size):
            folder = root / "openspec" / "specs" / f"service-{number}"
            folder.mkdir(parents=True)
            (folder / "spec.md").write_text(spec(number, chance))
        ms = race({"ours": command(*ours, cwd=root), "theirs": command(*theirs, cwd=root)})
        ratio = ms["theirs"] / ms["ours"]
        measured = f"{ratio:.1f} times as fast ({ms['ours']:.0f} ms against {ms['theirs']:.0f} ms)"
        what = f"`lint` against `openspec validate`, {size:,} specs {kind}"
        rows.append(Row(what, measured, "3 times as fast", ratio >= 3))
    return rows
