"""Learning links between spans, and spans' attributes, from the words between and around them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.finder import numbers
from extraction.engines.learned.held_out import holds_up
from extraction.engines.learned.softmax import BUCKETS, cue_table, fit_cues, joined
from extraction.engines.learned.training_set import words_of
from extraction.engines.learned.word_features import FORM, Words, read_words
from extraction.links import LinkType, Pairing, distance, possible_pairs
from extraction.logit import choice_probabilities
from extraction.spans import Document, Span, Status

_VARIANCE = 0.2
_PROPOSED = 0.45
_BAG, _AROUND = 6, 6  # Words.
_FOLDS = 4
_MOST_VALUES = 20  # An attribute with more is free text, which is not learned.
_LEAST_USES = 3  # Of a value. The model holds its name, so it must be a category and no document's own words.

AttributeValue = bool | str


@dataclass(frozen=True, slots=True)
class Linker:
    kinds: tuple[LinkType, ...]
    supported: tuple[str, ...]
    listed: tuple[tuple[str, str, tuple[AttributeValue, ...]], ...]  # A label, an attribute, and its values.
    weights: np.ndarray  # For links, and for attributes.

    def pairings(self, text: str, words: Words, spans: Sequence[Span]) -> Iterator[Pairing]:
        for kind in self.kinds:
            if pairs := list(possible_pairs(kind, spans)):
                scores = self.weights[0][_pair_cues(text, words, spans, kind, pairs)].sum(axis=1)
                for pair, chance in zip(pairs, choice_probabilities(scores).tolist(), strict=True):
                    if chance >= _PROPOSED:
                        yield Pairing(*pair, kind.name, round(chance, 6), kind.name in self.supported)

    def described(self, words: Words, span: Span) -> Span:
        """With the attributes that are likelier than not, where it has none of that name."""
        found = {}
        for label, name, values in self.listed:
            if label == span.label:
                scores = self.weights[1][_attribute_cues(words, span, name, values)].sum(axis=1)
                chances = choice_probabilities(scores, np.zeros(len(values), int))
                if chances.max() > 0.5:
                    found[name] = values[int(chances.argmax())]
        return replace(span, attributes={**found, **span.attributes}) if found else span

    def to_part(self) -> ModelPart:
        kinds = [[kind.name, list(kind.sources), list(kind.targets)] for kind in self.kinds]
        listed = [[label, name, list(values)] for label, name, values in self.listed]
        settings = {"links": kinds, "supported": list(self.supported), "attributes": listed}
        return ModelPart(settings, {"weights": self.weights.astype(np.float16)})

    @classmethod
    def from_part(cls, part: ModelPart) -> "Linker":
        given = part.settings
        kinds = tuple(
            LinkType(str(name), (*sources,), (*targets,)) for name, sources, targets in given["links"]
        )
        listed = tuple((str(label), str(name), (*values,)) for label, name, values in given["attributes"])
        if not all(values and all(isinstance(x, bool | str) for x in values) for *_, values in listed):
            raise ValueError("an attribute with no values")
        return cls(kinds, (*given["supported"],), listed, numbers(part, "weights", 2, BUCKETS))


def fit_linker(documents: Sequence[Document]) -> Linker | None:
    """None where the documents have neither links nor listed attributes."""
    kinds, listed = _kinds(documents), _listed(documents)
    if not kinds and not listed:
        return None
    read = [(document, read_words(document.text)) for document in documents if document.spans]
    weights = np.zeros((2, BUCKETS), np.float32)
    supported: tuple[str, ...] = ()
    if examples := list(_link_examples(read, kinds)):
        weights[0], supported = _fit_links(examples, kinds)
    cases = [
        (_attribute_cues(words, span, name, values), [span.attributes.get(name) == value for value in values])
        for document, words in read
        for span in document.spans or ()
        for label, name, values in listed
        if label == span.label
    ]
    if cases:
        groups = np.repeat(np.arange(len(cases)), [len(right) for _, right in cases])
        cues, right = (np.concatenate(column) for column in zip(*cases, strict=True))
        weights[1] = fit_cues(cues, groups, right, 1.0)
    return Linker(kinds, supported, listed, weights)


def _kinds(documents: Sequence[Document]) -> tuple[LinkType, ...]:
    ends: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for document in documents:
        labels = {span.id: span.label for span in document.spans or ()}
        for link in document.relations or ():
            if link.status is not Status.REJECTED and {link.source, link.target} <= labels.keys():
                ends[link.label].add((labels[link.source], labels[link.target]))
    return tuple(
        LinkType(name, *(tuple(sorted(set(side))) for side in zip(*ends[name], strict=True)))
        for name in sorted(ends)
    )


def _listed(documents: Sequence[Document]) -> tuple[tuple[str, str, tuple[AttributeValue, ...]], ...]:
    uses: dict[tuple[str, str], Counter[AttributeValue]] = defaultdict(Counter)
    for span in (span for document in documents for span in document.spans or ()):
        for name, value in span.attributes.items():
            uses[span.label, name][value] += 1
    common = {
        key: tuple(sorted((value for value, count in own.items() if count >= _LEAST_USES), key=str))
        for key, own in sorted(uses.items())
        if len(own) <= _MOST_VALUES
    }
    return tuple((*key, values) for key, values in common.items() if values)


def _link_examples(
    read: Sequence[tuple[Document, Words]], kinds: Sequence[LinkType]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Cues, and for each row whether it is a link, its document and its kind.

    In a document that nobody read in full, only the pairs of a target with a decided link are known.
    """
    for number, (document, words) in enumerate(read):
        spans, links = document.spans or (), document.relations
        true = {(x.source, x.target, x.label) for x in links or () if x.status is not Status.REJECTED}
        decided = {(link.target, link.label) for link in links or ()}
        for which, kind in enumerate(kinds if links is not None else ()):
            pairs = list(possible_pairs(kind, spans))
            known = [document.complete is not False or (spans[t].id, kind.name) in decided for _, t in pairs]
            if any(known):
                facts = [((spans[s].id, spans[t].id, kind.name) in true, number, which) for s, t in pairs]
                yield _pair_cues(document.text, words, spans, kind, pairs)[known], np.array(facts)[known]


def _fit_links(
    examples: Sequence[tuple[np.ndarray, np.ndarray]], kinds: Sequence[LinkType]
) -> tuple[np.ndarray, tuple[str, ...]]:
    cues, facts = (np.concatenate(column) for column in zip(*examples, strict=True))
    right, document, kind = facts.T
    chances = np.zeros(len(cues))

    def fitted(rows: np.ndarray) -> np.ndarray:
        return fit_cues(cues[rows], np.arange(rows.sum()), right[rows] > 0, _VARIANCE)

    for left_out in (document % _FOLDS == fold for fold in range(_FOLDS)):
        if left_out.any() and not left_out.all():
            chances[left_out] = choice_probabilities(
                fitted(~left_out)[cues[left_out]].sum(axis=1), np.arange(left_out.sum())
            )
    proposed = [(own.name, (kind == which) & (chances >= _PROPOSED)) for which, own in enumerate(kinds)]
    supported = (name for name, rows in proposed if holds_up(chances[rows], right[rows], document[rows]))
    return fitted(np.ones(len(cues), bool)), tuple(supported)


def _named(*names: object) -> int:
    return crc32(repr(names).encode(errors="replace"))


def _pair_cues(
    text: str, words: Words, spans: Sequence[Span], kind: LinkType, pairs: Sequence[tuple[int, int]]
) -> np.ndarray:
    source, target = np.array(pairs).T
    first, last = np.array([words_of(span, words) for span in spans]).T
    forms = np.pad(words.hashes[:, FORM], _BAG + 2)
    left, right = np.minimum(last[source], last[target]), np.maximum(first[source], first[target])
    apart, forward = np.maximum(right - left - 1, 0), first[source] < first[target]
    breaks, characters = np.array([distance(text, spans[s], spans[t]) for s, t in pairs]).T

    def at(rows: np.ndarray) -> np.ndarray:
        return forms[rows + _BAG + 2]

    def between(labels: Sequence[str]) -> np.ndarray:
        starts = np.sort(first[[span.label in labels for span in spans]])
        count = np.searchsorted(starts, right) - np.searchsorted(starts, left, side="right")
        return np.clip(count, 0, 2)

    def rank(ends: np.ndarray) -> np.ndarray:
        order = np.lexsort((characters, breaks, ends))
        places = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
        return np.minimum(places[np.argsort(order)], 2)

    labels = np.array([_named(spans[s].label, spans[t].label) for s, t in pairs])
    sources, targets = between(kind.sources), between(kind.targets)
    single = [
        np.zeros(len(pairs)),
        joined(labels, forward),
        joined(np.log2(apart + 1), forward),
        np.minimum(breaks, 3),
        joined(sources, forward),
        joined(targets, forward),
        joined(sources, targets, forward, breaks > 0),
        joined(rank(source), rank(target)),
        joined(rank(target), forward),
        *(joined(at(rows), forward) for end in (source, target) for rows in (first[end] - 1, last[end] + 1)),
        joined(at(left + 1), at(right - 1), np.minimum(apart, 3), forward),
        at(last[source]),
        at(last[target]),
    ]
    steps = range(1, _BAG + 1)
    bag = [np.where(n <= apart, at(left + n), 0) for n in steps]
    bag += [np.where(n + _BAG <= apart, at(right - n), 0) for n in steps]
    own = np.full(len(pairs), _named(kind.name))
    columns = [joined(own, column) for column in (*single, *(joined(word, forward) for word in bag))]
    return cue_table(columns, [*range(len(single)), *[100] * len(bag)])


def _attribute_cues(words: Words, span: Span, name: str, values: Sequence[AttributeValue]) -> np.ndarray:
    """A row for each value. Words beyond the span's sentence say nothing of it."""
    first, last = words_of(span, words)
    low = words.sentences[np.searchsorted(words.sentences, first, side="right") - 1]
    high = words.sentences.take(np.searchsorted(words.sentences, last, side="right"), mode="clip")
    near = [*range(first - _AROUND, first), *range(last + 1, last + _AROUND + 1)]
    rows = [-1, first, last, first - 1, first - 2, last + 1, *near]
    own = np.array([_named(span.label, name, value) for value in values])
    forms = [words.hashes[row, FORM] if low <= row < high else np.uint64(0) for row in rows]
    columns = [joined(own, np.full(len(values), form)) for form in forms]
    return cue_table(columns, [*range(6), *[100] * _AROUND, *[101] * _AROUND])
