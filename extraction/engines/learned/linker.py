"""Learning links between spans, and spans' attributes, from the words between and around them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from zlib import crc32

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.hashed_features import BUCKETS, crossed, fit_buckets, hash_features
from extraction.engines.learned.held_out import is_supported
from extraction.engines.learned.label_names import LabelNames
from extraction.engines.learned.training_set import words_of
from extraction.engines.learned.word_features import FORM, Words, read_words
from extraction.links import LinkType, Pairing, distance, possible_pairs
from extraction.logit import choice_probabilities
from extraction.spans import Document, Span, Status

_LINK_VARIANCE = 0.2
_ATTRIBUTE_VARIANCE = 1.0
_PROPOSED = 0.45  # A link is proposed from this probability on.
_WORDS_BETWEEN = 6  # A link reads so many words inwards from each of its ends.
_WORDS_AROUND = 6  # An attribute reads so many words on each side of its span.
_FOLDS = 4
_MOST_VALUES = 20  # An attribute with more is free text, which is not learned.
_LEAST_USES = 3  # Of a value. The model holds its name, so it must be a category and no document's own words.

AttributeValue = bool | str


class LearnedAttribute(NamedTuple):
    label: str
    name: str
    values: tuple[AttributeValue, ...]


class _LinkExamples(NamedTuple):
    """Columns, with a row for each pair of spans that is known to be a link or known to be none."""

    features: np.ndarray
    is_link: np.ndarray
    document: np.ndarray  # The number of the pair's document.
    kind: np.ndarray  # The number of its kind of link.


@dataclass(frozen=True, slots=True)
class Linker:
    """`kinds` and `attributes` have the trained labels. The spans that it is given have the present ones."""

    kinds: tuple[LinkType, ...]
    supported: tuple[str, ...]  # The kinds whose confidences held up on held-out documents.
    attributes: tuple[LearnedAttribute, ...]
    link_weights: np.ndarray
    attribute_weights: np.ndarray
    names: LabelNames = field(default_factory=LabelNames)

    @property
    def trained_labels(self) -> set[str]:
        ends = {label for kind in self.kinds for label in (*kind.sources, *kind.targets)}
        return ends | {attribute.label for attribute in self.attributes}

    @property
    def present_kinds(self) -> list[LinkType]:
        """The kinds of link between the present labels, without those that have lost an end."""
        kinds = [_renamed_kind(kind, self.names) for kind in self.kinds]
        return [kind for kind in kinds if kind.sources and kind.targets]

    def pairings(self, text: str, words: Words, spans: Sequence[Span]) -> Iterator[Pairing]:
        """Yield the likely links between these spans."""
        for kind in self.kinds:
            pairs = list(possible_pairs(_renamed_kind(kind, self.names), spans))
            if not pairs:
                continue
            scores = self.link_weights[_pair_features(text, words, spans, kind, pairs, self.names)].sum(
                axis=1
            )
            for pair, probability in zip(pairs, choice_probabilities(scores).tolist(), strict=True):
                if probability >= _PROPOSED:
                    yield Pairing(*pair, kind.name, round(probability, 6), kind.name in self.supported)

    def with_attributes(self, words: Words, span: Span) -> Span:
        """Give a span each attribute that is likelier than not, unless it has one of that name.

        Where merged labels have the same attribute, the more confident one decides.
        """
        found = {}
        confidences: dict[str, float] = {}
        for attribute in self.attributes:
            if self.names.present(attribute.label) == span.label:
                scores = self.attribute_weights[_attribute_features(words, span, attribute)].sum(axis=1)
                probabilities = choice_probabilities(scores, np.zeros(len(scores), int))
                if probabilities.max() > confidences.get(attribute.name, 0.5):
                    confidences[attribute.name] = probabilities.max()
                    found[attribute.name] = attribute.values[int(probabilities.argmax())]
        return replace(span, attributes={**found, **span.attributes}) if found else span

    def to_part(self) -> ModelPart:
        settings = {
            "links": [[kind.name, list(kind.sources), list(kind.targets)] for kind in self.kinds],
            "supported": list(self.supported),
            "attributes": [[label, name, list(values)] for label, name, values in self.attributes],
        }
        weights = np.array([self.link_weights, self.attribute_weights], np.float16)
        return ModelPart(settings, {"weights": weights})

    @classmethod
    def from_part(cls, part: ModelPart, names: LabelNames) -> "Linker":
        """Read a linker. Raises KeyError, TypeError or ValueError for a part that does not hold together."""
        kinds = tuple(
            LinkType(str(name), tuple(map(str, sources)), tuple(map(str, targets)))
            for name, sources, targets in part.settings["links"]
        )
        attributes = tuple(
            LearnedAttribute(str(label), str(name), tuple(values))
            for label, name, values in part.settings["attributes"]
        )
        for attribute in attributes:
            if not attribute.values or not all(isinstance(value, bool | str) for value in attribute.values):
                raise ValueError("an attribute with no values")
        link_weights, attribute_weights = part.floats("weights", 2, BUCKETS)
        return cls(
            kinds, tuple(part.settings["supported"]), attributes, link_weights, attribute_weights, names
        )


def fit_linker(documents: Sequence[Document]) -> Linker | None:
    """Learn links and attributes. Return None if the documents have none that can be learned."""
    kinds = _link_kinds(documents)
    attributes = _learnable_attributes(documents)
    if not kinds and not attributes:
        return None
    with_words = [(document, read_words(document.text)) for document in documents if document.spans]
    link_weights, supported = _fit_links(with_words, kinds)
    return Linker(kinds, supported, attributes, link_weights, _fit_attributes(with_words, attributes))


def _link_kinds(documents: Sequence[Document]) -> tuple[LinkType, ...]:
    sources: dict[str, set[str]] = defaultdict(set)
    targets: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        labels = {span.id: span.label for span in document.spans or ()}
        for link in document.relations or ():
            if link.status is not Status.REJECTED and {link.source, link.target} <= labels.keys():
                sources[link.label].add(labels[link.source])
                targets[link.label].add(labels[link.target])
    return tuple(
        LinkType(name, tuple(sorted(sources[name])), tuple(sorted(targets[name]))) for name in sorted(sources)
    )


def _learnable_attributes(documents: Sequence[Document]) -> tuple[LearnedAttribute, ...]:
    uses: dict[tuple[str, str], Counter[AttributeValue]] = defaultdict(Counter)
    for document in documents:
        for span in document.spans or ():
            for name, value in span.attributes.items():
                uses[span.label, name][value] += 1
    attributes = []
    for (label, name), counts in sorted(uses.items()):
        common = sorted((value for value, count in counts.items() if count >= _LEAST_USES), key=str)
        if common and len(counts) <= _MOST_VALUES:
            attributes.append(LearnedAttribute(label, name, tuple(common)))
    return tuple(attributes)


def _link_examples(
    documents: Sequence[tuple[Document, Words]], kinds: Sequence[LinkType]
) -> Iterator[_LinkExamples]:
    """Yield the known pairs of each document and kind.

    In a document that nobody read in full, only the pairs of a target with a decided link are known.
    """
    for document_number, (document, words) in enumerate(documents):
        if document.relations is None:
            continue
        spans = document.spans or ()
        links = {
            (link.source, link.target, link.label)
            for link in document.relations
            if link.status is not Status.REJECTED
        }
        decided = {(link.target, link.label) for link in document.relations}
        was_read = document.complete is not False
        for kind_number, kind in enumerate(kinds):
            pairs = list(possible_pairs(kind, spans))
            known = [was_read or (spans[target].id, kind.name) in decided for _, target in pairs]
            if not any(known):
                continue
            is_link = [(spans[source].id, spans[target].id, kind.name) in links for source, target in pairs]
            yield _LinkExamples(
                _pair_features(document.text, words, spans, kind, pairs, LabelNames())[known],
                np.array(is_link)[known],
                np.full(sum(known), document_number),
                np.full(sum(known), kind_number),
            )


def _fit_links(
    documents: Sequence[tuple[Document, Words]], kinds: Sequence[LinkType]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the weights, and the kinds whose confidences hold up in cross-validation."""
    batches = list(_link_examples(documents, kinds))
    if not batches:
        return np.zeros(BUCKETS, np.float32), ()
    examples = _LinkExamples(*(np.concatenate(column) for column in zip(*batches, strict=True)))
    features = examples.features
    is_link = examples.is_link
    probabilities = np.zeros(len(features))
    for fold in range(_FOLDS):
        held_out = examples.document % _FOLDS == fold
        if held_out.any() and not held_out.all():
            weights = fit_buckets(features[~held_out], is_link[~held_out], _LINK_VARIANCE)
            probabilities[held_out] = choice_probabilities(weights[features[held_out]].sum(axis=1))
    supported = []
    for number, kind in enumerate(kinds):
        proposed = (examples.kind == number) & (probabilities >= _PROPOSED)
        if is_supported(probabilities[proposed], is_link[proposed], examples.document[proposed]):
            supported.append(kind.name)
    return fit_buckets(features, is_link, _LINK_VARIANCE), tuple(supported)


def _fit_attributes(
    documents: Sequence[tuple[Document, Words]], attributes: Sequence[LearnedAttribute]
) -> np.ndarray:
    """Return the weights. The values of one attribute on one span are a group, of which one is chosen."""
    features = []
    right = []
    for document, words in documents:
        for span in document.spans or ():
            for attribute in attributes:
                if attribute.label == span.label:
                    features.append(_attribute_features(words, span, attribute))
                    right += [span.attributes.get(attribute.name) == value for value in attribute.values]
    if not features:
        return np.zeros(BUCKETS, np.float32)
    groups = np.repeat(np.arange(len(features)), [len(rows) for rows in features])
    return fit_buckets(np.concatenate(features), np.array(right), _ATTRIBUTE_VARIANCE, groups)


def _renamed_kind(kind: LinkType, names: LabelNames) -> LinkType:
    return LinkType(kind.name, names.distinct(kind.sources), names.distinct(kind.targets))


def _hash_of(*names: object) -> int:
    return crc32(repr(names).encode(errors="replace"))


def _pair_features(
    text: str,
    words: Words,
    spans: Sequence[Span],
    kind: LinkType,
    pairs: Sequence[tuple[int, int]],
    names: LabelNames,
) -> np.ndarray:
    """Return a row of hashed features for each pair of a source and a target. `kind` is as trained."""
    source, target = np.array(pairs).T
    first, last = np.array([words_of(span, words) for span in spans]).T
    padding = _WORDS_BETWEEN + 2
    forms = np.pad(words.hashes[:, FORM], padding)
    left = np.minimum(last[source], last[target])  # The last word of the earlier end.
    right = np.maximum(first[source], first[target])  # The first word of the later end.
    words_apart = np.maximum(right - left - 1, 0)
    is_forward = first[source] < first[target]
    breaks, characters = np.array([distance(text, spans[one], spans[other]) for one, other in pairs]).T

    def word_at(rows: np.ndarray) -> np.ndarray:
        return forms[rows + padding]

    def spans_between(labels: Collection[str]) -> np.ndarray:
        starts = np.sort(first[[span.label in labels for span in spans]])
        count = np.searchsorted(starts, right) - np.searchsorted(starts, left, side="right")
        return np.clip(count, 0, 2)

    def nearness_rank(ends: np.ndarray) -> np.ndarray:
        """Rank the pairs that share an end: 0 for the nearest, 1 for the next, and 2 for the rest."""
        order = np.lexsort((characters, breaks, ends))
        ranks = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
        return np.minimum(ranks[np.argsort(order)], 2)

    # The weights know a label by its trained name. Of merged labels at one end, the first stands for all.
    sources = {names.present(label): label for label in reversed(kind.sources)}
    targets = {names.present(label): label for label in reversed(kind.targets)}
    labels = np.array(
        [_hash_of(sources[spans[one].label], targets[spans[other].label]) for one, other in pairs]
    )
    sources_between = spans_between(sources)
    targets_between = spans_between(targets)
    columns = {
        "bias": np.zeros(len(pairs)),
        "labels": crossed(labels, is_forward),
        "words_apart": crossed(np.log2(words_apart + 1), is_forward),
        "breaks": np.minimum(breaks, 3),
        "sources_between": crossed(sources_between, is_forward),
        "targets_between": crossed(targets_between, is_forward),
        "all_between": crossed(sources_between, targets_between, is_forward, breaks > 0),
        "both_ranks": crossed(nearness_rank(source), nearness_rank(target)),
        "target_rank": crossed(nearness_rank(target), is_forward),
        "before_source": crossed(word_at(first[source] - 1), is_forward),
        "after_source": crossed(word_at(last[source] + 1), is_forward),
        "before_target": crossed(word_at(first[target] - 1), is_forward),
        "after_target": crossed(word_at(last[target] + 1), is_forward),
        "gap_edges": crossed(word_at(left + 1), word_at(right - 1), np.minimum(words_apart, 3), is_forward),
        "source_last_word": word_at(last[source]),
        "target_last_word": word_at(last[target]),
    }
    steps = range(1, _WORDS_BETWEEN + 1)
    between = [np.where(step <= words_apart, word_at(left + step), 0) for step in steps]
    between += [np.where(step + _WORDS_BETWEEN <= words_apart, word_at(right - step), 0) for step in steps]
    kind_hash = np.full(len(pairs), _hash_of(kind.name))
    return hash_features(
        [crossed(kind_hash, column) for column in columns.values()],
        bags=[[crossed(kind_hash, crossed(word, is_forward)) for word in between]],
    )


def _attribute_features(words: Words, span: Span, attribute: LearnedAttribute) -> np.ndarray:
    """Return a row of hashed features for each value. Words beyond the span's sentence are left out."""
    first, last = words_of(span, words)
    sentence_start = words.sentences[np.searchsorted(words.sentences, first, side="right") - 1]
    sentence_stop = words.sentences.take(np.searchsorted(words.sentences, last, side="right"), mode="clip")
    values = np.array([_hash_of(attribute.label, attribute.name, value) for value in attribute.values])

    def with_values(form: np.uint64) -> np.ndarray:
        return crossed(values, np.full(len(values), form))

    def word_at(row: int) -> np.ndarray:
        return with_values(words.hashes[row, FORM] if sentence_start <= row < sentence_stop else np.uint64(0))

    bias = with_values(np.uint64(0))
    before = [word_at(row) for row in range(first - _WORDS_AROUND, first)]
    after = [word_at(row) for row in range(last + 1, last + _WORDS_AROUND + 1)]
    edges = [word_at(row) for row in (first, last, first - 1, first - 2, last + 1)]
    return hash_features([bias, *edges], bags=[before, after])
