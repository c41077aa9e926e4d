import gzip
import json
import random
import subprocess
import sys
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from extraction.scoring.confidence import fit as fitting
from extraction.scoring.confidence import sketches
from extraction.scoring.confidence.fit import examples, fit
from extraction.scoring.confidence.regression import regress
from extraction.scoring.confidence.scorer import Scorer
from extraction.spans import Span


def span(name, confidence=0.99, engine="ner"):
    return Span(4, 4 + len(name), "ORG", confidence=confidence, engines=(engine,))


def decided(count, outcome):
    """`outcome(name, confidence, luck)` says whether a span was right."""
    rng, found = random.Random(0), []
    for index in range(count):
        name, confidence = rng.choice(["Acme", "Bolt", "Monday"]), rng.uniform(0.05, 1)
        right = outcome(name, confidence, rng.random())
        found += examples(index, f"See {name} now.", [span(name, confidence)], [right])
    return found


def test_a_text_that_reviewers_keep_rejecting_scores_low():
    model = json.loads(json.dumps(fit(decided(300, lambda name, *_: name != "Monday"))))
    scorer = Scorer.from_data(model)
    assert model["kind"] == "learned"
    assert scorer.score("See Monday now.", [span("Monday")])[0] < 0.1
    assert scorer.score("See Acme now.", [span("Acme")])[0] > 0.9
    assert scorer.score("See Acme now.", [span("Acme", engine="llm")]) == [None]
    assert not any(word in json.dumps(model).lower() for word in ("monday", "acme"))


def test_few_decisions_give_plain_calibration():
    model = fit(decided(120, lambda _, confidence, luck: luck < confidence / 2))
    assert model["kind"] == "calibrated"
    assert Scorer.from_data(model).score("See Acme now.", [span("Acme", 0.8)])[0] < 0.6


def test_the_raw_score_stays_when_data_is_short_or_nothing_beats_it():
    for rows in ([], decided(30, lambda *a: a[2] < 0.5), decided(600, lambda _, score, luck: luck < score)):
        model = fit(rows)
        assert model["kind"] == "raw"
        assert Scorer.from_data(model).score("See Acme now.", [span("Acme")]) == [None]


def sketched(lean, seed, label="ORG", model="tagger"):
    """Spans that differ only in their sketches: noise, with `lean` added to the first numbers."""
    numbers = np.random.default_rng(seed).integers(-3, 4, sketches.WIDTH, dtype=np.int8)
    numbers[:300] += lean
    sketch = sketches.pack(sketches.mark_for(model), numbers.tobytes())
    return replace(span("Acme"), label=label, sketch=sketch)


def test_a_sketch_gives_back_its_numbers():
    numbers = [index % 15 - sketches.PEAK for index in range(sketches.WIDTH)]
    sketch = sketches.pack(b"mark", array("b", numbers).tobytes())
    assert (sketches.mark_of(sketch), list(sketches.numbers_of(sketch))) == (b"mark".hex(), numbers)


def test_sketches_are_learned_by_label_and_those_of_another_model_are_ignored():
    rows = []
    for index in range(200):
        lean, label = (-2, 2)[index % 2], ("ORG", "LOC")[index // 2 % 2]
        right = (lean > 0) == (label == "ORG")
        rows += examples(index, "See Acme now.", [sketched(lean, index, label)], [right])
    scorer = Scorer.from_data(json.loads(json.dumps(fit(rows))))

    def score(found):
        return scorer.score("See Acme now.", [found])[0]

    assert min(score(sketched(2, 900)), score(sketched(-2, 901, "LOC"))) > 0.8
    assert max(score(sketched(-2, 902)), score(sketched(2, 903, "LOC"))) < 0.2
    assert 0.3 < score(sketched(2, 904, "PER")) < 0.7
    assert score(sketched(2, 900, model="another")) == score(span("Acme"))


@pytest.mark.parametrize(
    ("name", "confidence", "label", "has_sketch", "expected"),
    [
        ("Acme", 0.9, "ORG", False, 0.632656),
        ("Monday", 0.9, "ORG", False, 0.093182),
        ("Acme", 0.9, "ORG", True, 0.771914),
        ("Bolt", 0.2, "PER", True, 0.753111),
    ],
)
def test_a_stored_scorer_with_a_forest_keeps_its_scores(name, confidence, label, has_sketch, expected):
    stored = Path(__file__).parent / "fixtures/scorer-with-forest.json.gz"
    scorer = Scorer.from_data(json.loads(gzip.decompress(stored.read_bytes())))
    found = replace(span(name, confidence), label=label)
    if has_sketch:
        numbers = bytes([1] * 300).ljust(sketches.WIDTH, b"\0")
        found = replace(found, sketch=sketches.pack(sketches.mark_for("tagger"), numbers))
    assert scorer.score(f"See {name} now.", [found]) == [expected]


def test_the_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    table, weight = rng.normal(1, 1, (200, 5)), rng.uniform(0.5, 1.5, 200)
    right = table[:, 0] - table[:, 1] + rng.normal(1, 1, 200) > 0
    ours = regress(csr_matrix(table), right, weight, 0.25)
    theirs = LogisticRegression(C=0.25, tol=1e-8).fit(table, right, weight)
    assert [ours.bias, *ours.weights] == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=0.01)


def test_many_decisions_are_compared_on_fewer_folds(monkeypatch):
    kinds, train = [], fitting._train
    monkeypatch.setattr(fitting, "_train", lambda kind, rows: kinds.append(kind) or train(kind, rows))
    model = fit(decided(2500, lambda name, *_: name != "Monday"))
    assert (model["kind"], model["held_out"]["learned"]["auroc"]) == ("learned", 1)
    assert kinds.count("learned") == 3  # Two folds, then all.


def test_scoring_loads_no_numerical_library():
    code = "import sys; from extraction.scoring.confidence import corrections, scorer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "scipy", "sklearn"} & set(loaded.split())
