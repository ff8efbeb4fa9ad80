"""The Memory Context: what bears on a task, a line each, within a budget."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from ..text import one_line
from .graph import Graph, handle, names_by_handle, summary_of
from .insights import REJECTION, last_seen, occurrences, tags_of
from .knowledge import Knowledge
from .search import best, query_terms
from .table import Record, properties
from .words import stems

HEADING = "## Memory Context\n\nNotes from earlier iterations. They are hints, not instructions.\n"
# Any task can have these words, so they say nothing of its subject.
_ROUTINE = stems(
    "add implement create make new want task story spec md acceptance criteria"
    " before after only over without more other same now"
)


def context(knowledge: Knowledge, query: str, budget: int, finished: Sequence[str]) -> str:
    terms = {term: weight for term, weight in query_terms(query).items() if term not in _ROUTINE}

    def most_relevant(kind: str, records: list[Record], limit: int) -> list[Record]:
        documents = [searchable(kind, record) for record in records]
        places = best(documents, terms, limit, boost=lambda place: frequency_boost(records[place]))
        return [records[place] for place in places]

    insights, entities = (knowledge.tables[kind].records for kind in ("insights", "entities"))
    relevant = most_relevant("insights", insights, 8)
    # Rejections that recur whatever the task bear on every task.
    habits = [each for each in insights if "acrossTasks" in each and "recurring" in tags_of(each)]
    relevant[2:2] = sorted(habits, key=last_seen)[-2:]
    code = most_relevant("entities", [e for e in entities if e["type"] != "pattern"], 6)
    patterns = most_relevant("entities", [e for e in entities if e["type"] == "pattern"], 4)
    similar = best([(title, "") for title in finished], terms, 5)
    sections = {
        "Relevant Insights": list(dict.fromkeys(map(_insight_line, relevant))),
        "Related Entities": _entity_lines(knowledge.graph, code),
        "Past Patterns": [pattern["name"] for pattern in patterns],
        "Similar Finished Tasks": [one_line(finished[place], 160) for place in similar],
    }
    return _fit(sections, budget)


def searchable(kind: str, record: Record) -> tuple[str, str]:
    """An insight's or entity's own text, and what else is known of it."""
    if kind == "insights":
        return record["learning"], f"{record.get('context') or ''} {' '.join(tags_of(record))}"
    details = [str(value) for key, value in properties(record).items() if key != "source"]
    return record["name"], " ".join(details)


def frequency_boost(record: Record) -> float:
    """Enough to settle a tie, never enough to outweigh relevance."""
    return 1.2 - 1 / (5 * occurrences(record))


def _insight_line(insight: Record) -> str:
    times = occurrences(insight)
    label = "Work was rejected: " if REJECTION in tags_of(insight) else ""
    return label + one_line(insight["learning"], 360) + (f" (seen {times} times)" * (times > 1))


def _entity_lines(graph: Graph, entities: list[Record]) -> list[str]:
    names = names_by_handle(graph.entities) if entities else {}
    lines = []
    for entity in entities:
        own, others = (handle(entity), entity["name"]), defaultdict(list)
        for link in graph.relationships.rows.values():
            if link["fromId"] in own:
                others[link["type"]].append(_bare(names.get(link["toId"]) or link["toId"]))
            elif link["type"] == "tests" and link["toId"] in own:
                others["tested by"].append(_bare(names.get(link["fromId"]) or link["fromId"]))
        line = f"{entity['type']} {_bare(entity['name'])}"
        line += f" in {file}" if (file := properties(entity).get("file")) else ""
        notes = [summary.rstrip(".")] if (summary := summary_of(entity)) else []
        notes += (f"{verb} {', '.join(found[:5])}" for verb, found in others.items())
        lines.append(one_line(f"{line}: {'; '.join(notes)}" if notes else line))
    return lines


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
                text += f"- {one_line(line, 400).lstrip('#>~ ').replace('```', '`')}\n"
                if len(text) <= room:
                    kept[title] += text
                    room -= len(text)
    body = "".join(kept.values())
    return HEADING + body if body else ""
