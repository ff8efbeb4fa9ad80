"""Recognises tasks after an edit: ticked, annotated, restyled, renumbered or moved."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

Words = tuple[str, ...]

LABEL = re.compile(
    r"[\[(*_`]{0,3}(?:Task (?=T-?\d))?"
    r"(?P<label>(?i:task|step|story|item|phase) ?#?\d+(?:\.\d+)*[a-z]?"
    r"|[A-Z]{1,12}(?:-[A-Z]{1,12})?-\d+(?:\.\d+)*[a-z]?|[A-Z]\d+(?:\.\d+)*|#\d+"
    r"|\d+(?:\.\d+)+[a-z]?|\d+[a-z]?(?=[.):\]]))[\])*_`.:]{0,4}(?:\s|$)"
)
_STATUS = r"done|completed?|finished|implemented|verified|wip|in progress|partial(?:ly)?|todo|note"
_STATUS_NOTE = re.compile(r"(?:[(\[;—–]|\s--?\s)\W{0,4}" rf"(?:{_STATUS})\b")
_STATUS_LEAD = re.compile(rf"^[^\w#]*+(?:(?:{_STATUS})(?:[:\])]| [-–—] )[^\w#]*+)?", re.IGNORECASE)
_SPEC = re.compile(r"\b(?:specs?\W{0,3}:\W{0,4})?specs/\S{1,200}|\bspecs?: ?\S{1,200}\.md")
_WORD = re.compile(r"[^\W_]+(?:[-./_][^\W_]+)*[+#]*")
_BREAK = re.compile(rf"[^\w\s\-./`'\"*~+#]|[-.](?!\w)|(?=\b(?:{_STATUS})\b)")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$")
_MOST_CLAUSES = 40
_MOST_WORDS = 300
_MOST_COMPARED = 10_000


class Trace(NamedTuple):
    """What a task or a step is recognised by."""

    title: str
    done: bool
    label: str = ""  # An id that is not part of the title.
    section: Hashable = None
    details: Hashable = None


def _exact(trace: Trace) -> Hashable:
    return trace.title, trace.label


# Ways to tell tasks of one name apart, the surest first.
_LIKENESSES: tuple[Callable[[Trace], Hashable], ...] = (
    lambda trace: (trace.section, trace.details),
    lambda trace: trace.details,
    lambda trace: trace.section,
    _exact,
)


def match(old: Sequence[Trace], new: Sequence[Trace]) -> list[int | None]:
    """For each of `old`, its place in `new`."""
    namesakes: dict[Words, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for place, trace in enumerate(old):
        namesakes[_name(trace.title)][0].append(place)
    for place, trace in enumerate(new):
        name = _name(trace.title)
        if name not in namesakes:
            name = next((part for part in _parts(trace.title) if part in namesakes), ())
        if name:
            namesakes[name][1].append(place)
    found: dict[int, int] = {}
    for was, now in namesakes.values():
        if len(was) == len(now) == 1:
            found[was[0]] = now[0]
        elif now:
            found |= _pair_namesakes({i: old[i] for i in was}, {i: new[i] for i in now})
    if len(found) < min(len(old), len(new)):
        _pair_reworded(old, new, found)
    return [found.get(place) for place in range(len(old))]


def pair_rewritten(
    old: Sequence[Trace], new: Sequence[Trace], matched: Sequence[int | None]
) -> list[int | None]:
    """Fills in what `match` left over: by id, then by shared words, then by position."""
    found = list(matched)
    free = dict.fromkeys(sorted(set(range(len(new))) - set(found)))
    missing = [place for place, other in enumerate(found) if other is None]
    if len(missing) * len(free) <= _MOST_COMPARED:
        scored = [(-_likeness(old[i], new[j]), i, j) for i in missing for j in free]
        for score, i, j in sorted(scored):
            if -score >= 0.5 and found[i] is None and j in free:
                found[i] = j
                del free[j]
    following = 0
    for place, other in enumerate(found):
        # A finished task that is pruned does not turn into the open one that takes its place.
        if other is None and following in free and old[place].done <= new[following].done:
            found[place] = other = following
            del free[following]
        following = following if other is None else other + 1
    return found


def _likeness(old: Trace, new: Trace) -> float:
    if old.done > new.done:
        return 0
    was, now = set(_stems(old.title).split()), set(_stems(new.title).split())
    shared = len(was & now) / max(len(was | now), 1)
    return shared + bool(_label(old) and _label(old) == _label(new))


def _bare(title: str) -> str:
    """The title without its label, spec and notes such as "done", unless that is all of it."""
    title = _STATUS_LEAD.sub("", title) or title
    label = LABEL.match(title)
    text = _SPEC.sub(" ", title[label.end() if label else 0 :].casefold())
    if (note := _STATUS_NOTE.search(text)) and (label or _WORD.search(text, 0, note.start())):
        text = text[: note.start()]
    if _WORD.search(text):
        return text
    return (label["label"] if label else title).casefold()


@lru_cache(maxsize=20_000)
def _name(title: str) -> Words:
    return tuple(_WORD.findall(_bare(title))) or (title,)


def _parts(title: str) -> list[Words]:
    """What the title may have been before notes were put around it, the longest first."""
    parts: list[Words] = []
    for text in (_bare(title), _SPEC.sub(" ", title.casefold())):
        pieces = (tuple(_WORD.findall(piece)) for piece in _BREAK.split(text, _MOST_CLAUSES))
        clauses = [clause for clause in pieces if clause]
        for start in range(3):
            parts += accumulate(clauses[start:])
    return sorted(parts, key=len, reverse=True)


def _pair_namesakes(old: dict[int, Trace], new: dict[int, Trace]) -> dict[int, int]:
    """Pairs the places of tasks that all have the same title, apart from labels and notes."""
    found: dict[int, int] = {}
    for likeness in _LIKENESSES[::-1] if _titles_tell(old.values(), new.values()) else _LIKENESSES:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, traces in enumerate((old, new)):
            for place, trace in traces.items():
                groups[likeness(trace)][side].append(place)
        for was, now in groups.values():
            pairs = list(zip(was, now, strict=False))
            in_place = all(_may_be_in_place(old[i], new[j]) for i, j in pairs)
            if len(was) == len(now) and (len(was) == 1 or in_place):
                for i, j in pairs:
                    found[i] = j
                    del old[i], new[j]
    # Nothing tells the rest apart. The loop works from the top, so the first are the finished ones.
    was = sorted(old, key=lambda place: not old[place].done)
    done = [place for place in new if new[place].done]
    still_open = [place for place in new if not new[place].done]
    found.update(zip(was, done, strict=False))
    rest = was[len(done) :]
    found.update(zip(rest[max(len(rest) - len(still_open), 0) :], still_open, strict=False))
    return found


def _titles_tell(old: Collection[Trace], new: Collection[Trace]) -> bool:
    """Whether the exact titles all differ and are all still there, so that none was renumbered."""
    was, now = set(map(_exact, old)), set(map(_exact, new))
    return len(was) == len(old) and (was == now or (len(was) == 1 and was <= now))


def _may_be_in_place(old: Trace, new: Trace) -> bool:
    return old.section == new.section and old.done <= new.done


def _pair_reworded(old: Sequence[Trace], new: Sequence[Trace], found: dict[int, int]) -> None:
    """Pairs a task with one of the same id or place whose title contains its own."""
    free = set(range(len(new))) - set(found.values())
    by_label = {_label(new[place]): place for place in free if _label(new[place])}
    following = 0
    for place, trace in enumerate(old):
        for candidate in () if place in found else (by_label.get(_label(trace)), following):
            if candidate in free and _stems(trace.title) in _stems(new[candidate].title):
                found[place] = candidate
                free.remove(candidate)
                break
        following = found.get(place, following - 1) + 1


def _label(trace: Trace) -> str:
    label = LABEL.match(trace.title)
    return trace.label or (label["label"] if label else "")


@lru_cache(maxsize=4)
def _stems(title: str) -> str:
    words = (_ENDING.sub("", word) for word in _name(title)[:_MOST_WORDS] if word != "the")
    return f" {' '.join(words)} "
