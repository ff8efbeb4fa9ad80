"""S006: two specs on one topic."""

from collections import defaultdict
from collections.abc import Iterator

from ralph_init.lint.document import is_change
from ralph_init.lint.keywords import keywords
from ralph_init.lint.model import Card, Hit, Rule, Scope

_Groups = dict[frozenset[str], list[Card]]
_ENOUGH_WORDS = 5  # With this many in common, one more word does not make another topic.
_SAYS_NOTHING = keywords("overview requirements document design summary introduction")


def same_topic(scope: Scope) -> Iterator[Hit]:
    specs = [spec for spec in scope.cards if not is_change(spec.path)]
    by_topic: _Groups = defaultdict(list)
    for spec in specs:
        if spec.topic:
            by_topic[keywords(spec.topic.sentence[:300])].append(spec)
    lengths = set(map(len, by_topic))
    for words, group in by_topic.items():
        if len(words) > _ENOUGH_WORDS and len(words) - 1 in lengths:
            for word in sorted(words):
                if not word.isdigit() and word not in ("not", "no", "never"):
                    group += by_topic.get(words - {word}, [])[:1]
    twins = _twins(by_topic)
    for spec, twin in twins.items():
        assert spec.topic
        yield Hit(spec, spec.topic.start, f"{twin.path} has the same topic")
    if all(spec.topic for spec in specs):
        return
    by_title: _Groups = defaultdict(list)
    for spec in specs:
        if words := keywords(spec.title) - _SAYS_NOTHING:
            by_title[words].append(spec)
    for spec, twin in _twins(by_title).items():
        if not (spec.topic and twin.topic) and spec not in twins:
            yield Hit(spec, spec.top, f"{twin.path} has the same title")


def _twins(groups: _Groups) -> dict[Card, Card]:
    """For each spec that shares its group, another member."""
    return {
        spec: group[1] if spec is group[0] else group[0]
        for group in groups.values()
        if len(group) > 1
        for spec in group
    }


RULES = (
    Rule(
        "S006",
        "warning",
        "Two specs are on one topic",
        "Merge them, or reword each topic to say how they differ.",
        "Two specs on one topic drift apart, and the agent builds it twice. Topics are compared "
        "without regard to case, word order, plurals or small words, and a long topic may differ "
        "by one added word. Titles are compared where a topic is missing.",
        same_topic,
        whole_file=True,
    ),
)
