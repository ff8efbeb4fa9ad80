"""The Memory Context: what bears on a task, a line each, within a budget."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest

from ..repo.kinds import is_test
from ..text import one_line
from . import notes, search
from .graph import FILE_TYPES, Graph, both_ends, handle, home, summary_of
from .table import Record, Table
from .words import stems, wording

HEADING = "## Memory Context\n\nNotes from earlier iterations. They are hints, not instructions.\n"
MAX_TERMS = 80
MOST_WEIGHED = 50  # Of the records with one word, the newest. So the cost does not grow.
MOST_LINES = 5  # In each section.
_JSON_KEY = re.compile(r'"\w+":')  # Of a story.
# Any task can have these words, so they say nothing of its subject.
_ROUTINE = frozenset(
    stems(
        "add implement create make new want task story spec acceptance criteria feature support"
        " fix update write change ensure verify check test pass fail run work need typecheck"
        " code file function class method module developer false general gotcha"
        " src lib md py js ts tsx jsx go rs done given one two first"
        " before after only over without more other same now up out"
    )
)


def context(
    insights: Table, graph: Graph, query: str, budget: int, finished: Sequence[str], shown: str
) -> str:
    terms, said = _terms(query), [wording(f"{query}\n{shown}")]

    def news(records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            text, times = notes.text_of(record), notes.occurrences(record)
            is_said = any(wording(text) in each for each in said)
            is_rejection = notes.REJECTION in notes.tags_of(record)
            if not (is_said or is_rejection or notes.is_forgotten(insights, record)):
                said.append(wording(text))
                yield one_line(text, 360) + f" (seen {times} times)" * (times > 1)

    titles = Table("insights")
    for title in finished:
        titles.add({"learning": title})
    entities = _relevant(graph.entities, terms)
    sections = {
        "Relevant Insights": news(_relevant(insights, terms)),
        "Related Entities": _code_lines(graph, entities),
        "Past Patterns": news(entity for entity in entities if entity["type"] == "pattern"),
        "Similar Finished Tasks": (one_line(t["learning"], 160) for t in _relevant(titles, terms)),
    }
    return _fit(
        {title: list(islice(lines, MOST_LINES)) for title, lines in sections.items()}, budget
    )


def _terms(query: str) -> dict[str, float]:
    """The first line and the headings say what the query is about: one of their words is enough.

    It takes two words of the rest, or more where it is long and so shares some by chance.
    """
    first, *lines = _JSON_KEY.sub("", query.strip()[:8000]).split("\n")
    titles = "\n".join([first, *(line for line in lines if line.startswith("# "))])
    title = dict.fromkeys(filter(_tells, stems(titles)), 1.0)
    rest = [term for term in dict.fromkeys(stems("\n".join(lines))) if _tells(term)][:MAX_TERMS]
    return dict.fromkeys(rest, 1 / (2 + len(rest) // 20)) | dict(islice(title.items(), MAX_TERMS))


def _tells(term: str) -> bool:
    return term not in _ROUTINE and not term.isdigit() and (len(term) > 1 or not term.isascii())


def _relevant(table: Table, terms: Mapping[str, float]) -> list[Record]:
    """Those whose terms weigh 1 together. The best come first."""
    found = search.by_term(search.hits(table, search.own_words, terms))
    if table.kind == "insights":  # A context or a tag counts if the query has all of its words.
        for term, label, rows in search.hits(table, search.labels, terms):
            if all(word in terms for word in stems(label) if _tells(word)):
                found[term] |= rows
    candidates, met = set[int](), set[int]()
    for rows in found.values():
        candidates.update(sorted(rows)[-MOST_WEIGHED:], sorted(rows & met)[-MOST_WEIGHED:])
        met |= rows
    shared: defaultdict[int, float] = defaultdict(float)
    scores: defaultdict[int, float] = defaultdict(float)
    for term, rows in found.items():
        worth = terms[term] * search.rarity(table, rows)
        for row in rows & candidates:
            shared[row] += terms[term]
            scores[row] += worth
    enough = {row: score for row, score in scores.items() if shared[row] > 0.99}
    least = max(enough.values(), default=0) / 3
    return search.ranked(table, {row: score for row, score in enough.items() if score >= least})


def _code_lines(graph: Graph, entities: list[Record]) -> Iterator[str]:
    """What there is to reuse. Tests and their helpers are not."""
    code = [e for e in entities if e["type"] != "pattern" and not is_test(home(e))]
    files = {entity["name"] for entity in code[:MOST_LINES] if entity["type"] in FILE_TYPES}
    for entity in code:
        line, summary = f"{entity['type']} {_bare(entity['name'])}", summary_of(entity).rstrip(".")
        if entity["type"] not in FILE_TYPES and home(entity):
            if home(entity) in files and not summary:  # The file's own line names it.
                continue
            line += f" in {home(entity)}"
        own, others = (handle(entity), entity["name"]), defaultdict(list)
        for row in graph.relationships.where(both_ends, *own):
            link = graph.relationships.rows[row]
            if link["fromId"] in own and link["type"] not in ("imports", "uses"):
                others[link["type"]].append(_bare(graph.name_of(link["toId"])))
            elif link["type"] == "tests":
                others["tested by"].append(graph.name_of(link["fromId"]))
        parts = [summary, *(f"{verb} {', '.join(names[-8:])}" for verb, names in others.items())]
        yield one_line(f"{line}: {'; '.join(filter(None, parts))}".removesuffix(": "), 300)


def _bare(name: str) -> str:
    return name.rpartition("::")[2]


def _fit(sections: Mapping[str, list[str]], budget: int) -> str:
    """The sections take turns, so that each gets its best lines in."""
    kept: dict[str, str] = dict.fromkeys(sections, "")
    room = budget - len(HEADING)
    for lines in zip_longest(*sections.values()):
        for title, line in zip(sections, lines, strict=True):
            if line is not None:
                text = "" if kept[title] else f"\n### {title}\n"
                text += f"- {line.lstrip('#>~ ').replace('```', '`')}\n"
                if len(text) <= room:
                    kept[title] += text
                    room -= len(text)
    body = "".join(kept.values())
    return HEADING + body if body else ""
