from collections import Counter
from itertools import product

import numpy as np
import pytest

from extraction.engines.ner.candidates import decode
from extraction.engines.ner.lattice import Lattice, Mention
from extraction.engines.ner.schemes import as_bio
from extraction.engines.ner.tagger import Tagging
from extraction.spans import Flag

TAGS = ["O", "B-A", "I-A", "B-Z", "I-Z"]


def enumerate_paths(probabilities, breaks, iob1):
    """Every well-formed sequence, as its spans and its weight."""
    for path in product(range(5), repeat=len(probabilities)):
        spans = []
        for word, tag in enumerate(path):
            kind = (tag - 1) // 2
            joins = spans and spans[-1][1:] == (word - 1, kind) and word not in breaks
            if tag in (2, 4) and joins:
                spans[-1] = spans[-1]._replace(last=word)
            elif tag in (2, 4) and not iob1:
                break
            elif tag:
                spans.append(Mention(word, word, kind))
        else:
            yield spans, probabilities[range(len(path)), path].prod()


@pytest.mark.parametrize("iob1", [False, True])
@pytest.mark.parametrize("breaks", [[], [3]])
@pytest.mark.parametrize("seed", range(3))
def test_probabilities_equal_a_sum_over_every_sequence(seed, breaks, iob1):
    probabilities = np.random.default_rng(seed).dirichlet([0.5] * 5, size=5)
    paths = list(enumerate_paths(probabilities, breaks, iob1))
    total = sum(weight for _, weight in paths)
    chances = Counter()
    for spans, weight in paths:
        chances.update(dict.fromkeys(spans, weight / total))
    lattice = Lattice(probabilities, TAGS, breaks, iob1)
    for first, last, kind in product(range(5), range(5), range(2)):
        if first <= last:
            span = Mention(first, last, kind)
            starts = sum(chance for other, chance in chances.items() if other.first == first)
            ends = sum(chance for other, chance in chances.items() if other.last == last)
            assert lattice.probability(span) == pytest.approx(chances[span], abs=1e-9)
            assert lattice.edge_probabilities(span) == pytest.approx((starts, ends), abs=1e-9)
    if not iob1:
        assert lattice.best_path() == max(paths, key=lambda path: path[1])[0]


def test_other_tag_schemes_are_read_too():
    bioes = Lattice(np.eye(5)[[1, 2, 3, 4, 0]], as_bio(["O", "B-A", "I-A", "E-A", "S-A"]))
    assert bioes.best_path() == [(0, 2, 0), (3, 3, 0)]
    assert Lattice(np.eye(2)[[1, 1, 0, 1]], as_bio(["O", "LOC"])).best_path() == [(0, 1, 0), (3, 3, 0)]


def test_a_long_text_does_not_underflow():
    lattice = Lattice(np.tile([[0.2, 0.8, 0, 0, 0], [0.5, 0, 0.5, 0, 0]], (5000, 1)), TAGS)
    assert lattice.probability(Mention(9998, 9999, 0)) == pytest.approx(4 / 9)


def test_a_doubtful_edge_is_flagged_and_a_likely_span_is_a_near_miss():
    rows = np.array([[0, 1, 0, 0, 0], [0.6, 0, 0.4, 0, 0], [1, 0, 0, 0, 0], [0.7, 0, 0, 0.3, 0]])
    tagging = Tagging([(0, 4), (5, 8), (9, 11), (12, 16)], rows)
    found, missed = decode("Acme Ltd in nice", tagging, TAGS, {"A": "ORG", "Z": "LOC"}, 0.1, False)
    assert (found.end, found.confidence, found.start_confidence, found.end_confidence) == (4, 0.6, 1, 0.6)
    assert found.flags == (Flag.FUZZY_END,)
    assert (found.alternatives[0].end, found.alternatives[0].confidence) == (8, 0.4)
    assert (missed.start, missed.label, missed.confidence, missed.flags) == (
        12,
        "LOC",
        0.3,
        (Flag.NEAR_MISS,),
    )
