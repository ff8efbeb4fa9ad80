"""`.ralph/proofs/`: for each spec, what its audit has shown of each criterion."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..errors import Refusal
from ..files import BOM, decode, read_bytes, refuse_conflict_markers
from ..project import Project
from ..text import count, some
from . import criteria, specs, toolkits
from .tasks import TaskList, is_prd
from .tasks.prd import Prd

VERSION = 1
FOLDER = ".ralph/proofs/"
STATES = ("proven", "unmet", "manual", "unproven")
Read = Callable[[str], bytes]  # Takes a path in the project; a missing file is empty.


class Proof(NamedTuple):
    state: str = "unproven"
    note: str = ""  # What is unmet, what a person must do, or why the last proof was refused.
    run: str = ""
    file: str = ""  # The break: `old` becomes `new` in this file.
    old: str = ""
    new: str = ""


class Standing(NamedTuple):
    """What is proven of one spec."""

    spec: str  # For stories that name no spec, the task file.
    digest: int
    criteria: Sequence[str]
    proofs: Mapping[str, Proof]  # By the criterion's text.
    audited: int | None  # The digest that the spec had at its last whole audit.
    feature: str = ""  # For stories, the branch that their file names.

    def proof(self, criterion: str) -> Proof:
        return self.proofs.get(criterion, Proof())

    def numbered(self, *states: str) -> dict[int, str]:
        """The criteria in these states, by their place in the spec. A repeated one comes once."""
        places = {text: number for number, text in reversed(list(enumerate(self.criteria, 1)))}
        return {places[text]: text for text in self.criteria if self.proof(text).state in states}

    @property
    def is_settled(self) -> bool:
        return self.audited == self.digest and not self.numbered("unmet", "unproven")

    @property
    def path(self) -> str:
        return _path(self.spec)

    def with_proofs(self, proofs: Mapping[str, Proof]) -> "Standing":
        return self._replace(proofs={**self.proofs, **proofs})

    def render(self) -> bytes:
        entries = [{"text": text, **_fields(self.proof(text))} for text in self.criteria]
        document = {"version": VERSION, "spec": self.spec, "digest": self.digest}
        if self.feature:
            document["feature"] = self.feature
        text = json.dumps(
            {**document, "audited": self.audited, "criteria": entries}, indent=2, ensure_ascii=False
        )
        return text.encode(errors="backslashreplace") + b"\n"


def digest(content: bytes) -> int:
    """A checksum that ignores line ends, which differ between clones."""
    return zlib.crc32(b"\n".join(content.removeprefix(BOM.encode()).splitlines()))


def reader(project: Project) -> Read:
    return lambda name: read_bytes(project.root / name)


def subjects(project: Project, task_list: TaskList) -> list[str]:
    """The specs to audit, and the task file if its stories have criteria of their own."""
    paths = specs.paths(project)
    return [*paths, task_list.name] if _story_criteria(task_list, reader(project)) else paths


def load_all(project: Project, task_list: TaskList) -> list[Standing]:
    return [load(spec, reader(project), task_list) for spec in subjects(project, task_list)]


def load(spec: str, read: Read, task_list: TaskList, *, quickly: bool = False) -> Standing:
    """`quickly` takes the criteria as they are stored, if the spec has not changed since."""
    stored = _parse(spec, read(_path(spec)))
    if spec == task_list.name:
        texts, feature = _story_criteria(task_list, read), task_list.branch or ""
        if stored.feature != feature:
            stored = Standing(spec, -1, [], {}, None, feature)
        return stored._replace(digest=digest("\n".join(texts).encode()), criteria=texts)
    now = digest(content := read(spec))
    if quickly and stored.digest == now:
        return stored
    return stored._replace(digest=now, criteria=_criteria_in(content))


def counts(standings: Iterable[Standing]) -> dict[str, int]:
    found = Counter(one.proof(text).state for one in standings for text in one.criteria)
    return {"total": found.total(), **{state: found[state] for state in STATES}}


def tally(standings: Iterable[Standing]) -> str:
    """Such as "14 of 16 criteria proven, 2 manual"."""
    found = counts(standings)
    parts = [f"{found['proven']:,} of {count(found['total'], 'criterion', 'criteria')} proven"]
    parts += [f"{found[state]:,} {state}" for state in ("manual", "unmet") if found[state]]
    return ", ".join(parts) if found["total"] else ""


def lacking(standings: Iterable[Standing]) -> str:
    """Names the specs that have no criteria, if there are any."""
    names = [one.spec for one in standings if not one.criteria]
    verb = "has" if len(names) == 1 else "have"
    return f"{some(names, 3)} {verb} no criteria to prove" if names else ""


@lru_cache(maxsize=1024)
def _criteria_in(content: bytes) -> list[str]:
    text = content.decode("utf-8-sig", errors="replace")
    return criteria.read(text.replace("\r\n", "\n").replace("\r", "\n"))


def _story_criteria(task_list: TaskList, read: Read) -> list[str]:
    """The stories' acceptance criteria, except where a story names a spec that has criteria."""
    if not isinstance(task_list, Prd):
        return []
    stories = [story for story in task_list.tasks if story.steps and not story.skipped]
    named = {spec for story in stories for spec in story.specs}
    covered = {spec for spec in named if _criteria_in(read(spec))}
    own = (story for story in stories if covered.isdisjoint(story.specs))
    texts = (text for story in own for text in task_list.criteria(story))
    return list(dict.fromkeys(filter(None, texts)))


def _path(spec: str) -> str:
    spec = toolkits.before_put_away(spec)  # An archived feature keeps its proofs.
    return FOLDER + ("stories" if is_prd(spec) else spec.removeprefix("specs/")) + ".json"


def _fields(proof: Proof) -> dict[str, object]:
    fields: dict[str, object] = {"state": proof.state}
    if proof.run:
        broken = {"file": proof.file, "old": proof.old, "new": proof.new}
        fields |= {"run": proof.run, "break": broken}
    return fields | ({"note": proof.note} if proof.note else {})


def _parse(spec: str, content: bytes) -> Standing:
    name = _path(spec)
    if not (text := decode(content, name).removeprefix(BOM)).strip():
        return Standing(spec, -1, [], {}, None)
    refuse_conflict_markers(text, name)
    try:
        document = json.loads(text)
        if document["version"] > VERSION:
            raise Refusal(f"{name} is from a newer loop. Run `ralph-init update`.")
        entries = document["criteria"]
        proofs = {
            entry["text"]: Proof(
                entry["state"],
                entry.get("note", ""),
                entry.get("run", ""),
                **entry.get("break", {}),
            )
            for entry in entries
        }
        is_text = all(isinstance(field, str) for key in proofs for field in (key, *proofs[key]))
        if is_text and all(proof.state in STATES for proof in proofs.values()):
            texts = [entry["text"] for entry in entries]
            return Standing(
                spec,
                document["digest"],
                texts,
                proofs,
                document["audited"],
                document.get("feature", ""),
            )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise Refusal(f"{name} is damaged. Delete it, and the next run audits {spec} again.")
