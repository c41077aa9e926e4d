"""The learned engine's own network and chain: their gradients are right, and the network learns."""

import io
from itertools import product

import numpy as np
import pytest

from extraction.engines.learned.chain import END, INSIDE, START, Chain
from extraction.engines.learned.network import (
    Ensemble,
    ForwardPass,
    Standardiser,
    fit_network,
    weight_shapes,
)
from extraction.engines.learned.training_set import TrainingSet, truth_codes
from extraction.engines.learned.word_features import INDICATORS, read_words
from extraction.spans import Document, Span

WIDTH = 12


@pytest.mark.parametrize("dropout", [False, True])
def test_the_networks_gradient_is_the_slope_of_its_scores(dropout):
    draw, lengths = np.random.default_rng(0), np.array([4, 1, 3])
    vectors, indicators = draw.integers(-60, 60, (8, WIDTH)), draw.random((8, INDICATORS)) < 0.2
    inputs = Standardiser.of(vectors).inputs(vectors, indicators, lengths)
    weights = {name: draw.normal(0, 0.3, shape) for name, shape in weight_shapes(WIDTH, 2, 5).items()}
    by_score = draw.normal(size=(8, 2, 3))

    def forward(own):
        return ForwardPass(own, inputs, np.random.default_rng(1) if dropout else None)

    gradient = forward(weights).gradient(by_score)
    assert gradient.keys() == weights.keys()
    for name, weight in weights.items():
        step = 1e-4 * draw.normal(size=weight.shape)
        up, down = (forward(weights | {name: weight + sign * step}).scores for sign in (1, -1))
        measured = ((up - down) * by_score).sum() / 2
        assert (gradient[name] * step).sum() == pytest.approx(measured, rel=0.02, abs=1e-6), name


def layouts(count, first=0):
    """Every way to lay spans that do not overlap on the words from `first` on."""
    yield ()
    for start, end in product(range(first, count), repeat=2):
        if start <= end:
            yield from (((start, end), *rest) for rest in layouts(count, end + 1))


def test_the_chains_probabilities_are_those_of_counting_every_layout():
    scores = np.random.default_rng(0).normal(size=(5, 3))
    total, marginals, of_span = 0, np.zeros((5, 3)), np.zeros((5, 5))
    for layout in layouts(5):
        used = np.zeros((5, 3))
        for start, end in layout:
            used[start, START] = used[start : end + 1, INSIDE] = used[end, END] = 1
        weight = np.exp((used * scores).sum())
        total, marginals = total + weight, marginals + weight * used
        for span in layout:
            of_span[span] += weight
    chain = Chain(scores[:, None])
    starting, ending = chain.span_log_probabilities()
    assert chain.marginals()[:, 0] == pytest.approx(marginals / total)
    assert np.triu(np.exp(starting + ending.T)) == pytest.approx(of_span / total)


def example(draw):
    """Words that all look alike. The one to find comes after a word whose vector is high in one place."""
    text = " ".join(["word"] * 6)
    vectors, cue = draw.integers(-20, 20, (6, WIDTH), np.int8), int(draw.integers(5))
    vectors[cue, 0] = 90
    start = 5 * (cue + 1)
    return Document(text, spans=(Span(start, start + 4, "X"),)), read_words(text), vectors, cue + 1


def test_the_network_learns_what_only_a_neighbours_vector_shows():
    draw = np.random.default_rng(0)
    documents, words, vectors, _ = zip(*(example(draw) for _ in range(200)), strict=True)
    codes = [truth_codes(document, own, ["X"]) for document, own in zip(documents, words, strict=True)]
    training_set = TrainingSet(words, codes, io.BytesIO(np.concatenate(vectors).tobytes()), WIDTH)
    standardiser, batches = (
        Standardiser.of(np.concatenate(vectors)),
        training_set.batches(np.arange(200), 120, draw),
    )
    weights = fit_network(training_set, standardiser, (next(batches) for _ in range(400)), 400, draw)
    network = Ensemble(standardiser, (weights,))
    right = [
        Chain(network.scores(own, unseen)).marginals()[:, 0, INSIDE].argmax() == place
        for _, own, unseen, place in (example(draw) for _ in range(50))
    ]
    assert sum(right) >= 47
