"""The Memory Context: what bears on a task, a line each, within a budget."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest

from ..repo.kinds import is_test
from ..text import one_line
from . import notes, search
from .graph import FILE_TYPES, Graph, both_ends, file_of, handle, summary_of
from .table import Record, Table
from .words import stems, wording

HEADING = "## Memory Context\n\nNotes from earlier iterations. They are hints, not instructions.\n"
MAX_TERMS = 80
# Only the newest records with each word are scored, so that the cost does not grow.
MOST_WEIGHED = 50
MOST_LINES = 5  # In each section.
_JSON_KEY = re.compile(r'"\w+":')  # The keys of a story from prd.json are no part of its subject.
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

    def unsaid(records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            text, times = notes.text_of(record), notes.occurrences(record)
            is_said = any(wording(text) in each for each in said)
            is_rejection = notes.REJECTION in notes.tags_of(record)
            if not (is_said or is_rejection or notes.is_forgotten(insights, record)):
                said.append(wording(text))
                yield one_line(text, 360) + (f" (seen {times} times)" if times > 1 else "")

    titles = Table("insights")
    for title in finished:
        titles.add({"learning": title})
    entities = _relevant(graph.entities, terms)
    sections = {
        "Relevant Insights": unsaid(_relevant(insights, terms)),
        "Related Entities": _code_lines(graph, entities),
        "Past Patterns": unsaid(entity for entity in entities if entity["type"] == "pattern"),
        "Similar Finished Tasks": (one_line(t["learning"], 160) for t in _relevant(titles, terms)),
    }
    return _fit(
        {title: list(islice(lines, MOST_LINES)) for title, lines in sections.items()}, budget
    )


def _terms(query: str) -> dict[str, float]:
    """The query's words, each with a weight. A record is relevant if its words weigh 1.

    A word of the first line or of a title weighs 1. Any other weighs a half, or less in a long
    query, which shares more words with a record by chance.
    """
    first, *lines = _JSON_KEY.sub("", query.strip()[:8000]).split("\n")
    titles = "\n".join([first, *(line for line in lines if line.startswith("# "))])
    title = dict.fromkeys(filter(_is_telling, stems(titles)), 1.0)
    rest = list(filter(_is_telling, dict.fromkeys(stems("\n".join(lines)))))[:MAX_TERMS]
    return dict.fromkeys(rest, 1 / (2 + len(rest) // 20)) | dict(islice(title.items(), MAX_TERMS))


def _is_telling(term: str) -> bool:
    return term not in _ROUTINE and not term.isdigit() and (len(term) > 1 or not term.isascii())


def _relevant(table: Table, terms: Mapping[str, float]) -> list[Record]:
    """The records whose terms weigh at least 1 together, the best first."""
    found = search.rows_by_term(table, search.own_words, terms)
    if table.kind == "insights":  # A context or a tag counts if the query has all of its words.
        for label, rows in table.index(search.labels).items():
            # Word by word, so that most labels are dropped at their first.
            words = (stem for word in label.split() for stem in stems(word))
            if all(word in terms or not _is_telling(word) for word in words):
                for term in terms.keys() & filter(_is_telling, stems(label)):
                    found[term] |= rows
    # For each term: its newest rows, and the newest that have an earlier term too.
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
    """A line for each file, function or class to reuse. Tests and their helpers are left out."""
    code = [e for e in entities if e["type"] != "pattern" and not is_test(file_of(e))]
    files = {entity["name"] for entity in code[:MOST_LINES] if entity["type"] in FILE_TYPES}
    for entity in code:
        line, summary = f"{entity['type']} {_bare(entity['name'])}", summary_of(entity).rstrip(".")
        if entity["type"] not in FILE_TYPES and file_of(entity):
            if file_of(entity) in files and not summary:  # The file's own line names it.
                continue
            line += f" in {file_of(entity)}"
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
    """The text within `budget` characters. The sections take turns, so each gets its best lines."""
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
