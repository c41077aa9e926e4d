"""These run the default model, which is downloaded on first use."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction import extract
from extraction.engines.base import Setup
from extraction.engines.ner import NerEngine, transformer
from extraction.scoring.confidence.sketches import numbers_of
from extraction.spans import Flag
from extraction.text.words import grapheme_boundaries

TEXT = "👍 Marie Curie left Warsaw.\r\nShe later worked with the Red Cross."


def found(text, **setup):
    spans = extract(text, **{"engines": ["ner"], "threshold": 0.9, **setup}).spans
    return [(span.text, span.label) for span in spans if Flag.NEAR_MISS not in span.flags]


def test_names_are_found_with_edge_confidences_and_ranked_alternatives():
    assert found(TEXT) == [("Marie Curie", "PER"), ("Warsaw", "LOC"), ("Red Cross", "ORG")]
    for span in extract(TEXT, engines=["ner"], threshold=0.9).spans:
        assert span.confidence <= min(span.start_confidence, span.end_confidence)
        chances = [alternative.confidence for alternative in span.alternatives]
        assert 1 <= len(chances) <= 7
        assert chances == sorted(chances, reverse=True)


def test_labels_are_chosen_by_name_synonym_or_renaming():
    assert found(TEXT, labels=["Person", "DATE"]) == [("Marie Curie", "Person")]
    assert found(TEXT, engines={"ner": {"rename": "LOC=CITY"}}, labels=["CITY"]) == [("Warsaw", "CITY")]


def test_asking_for_none_of_its_labels_is_an_issue():
    assert [issue.kind for issue in extract(TEXT, engines=["ner"], labels=["DATE"]).issues] == ["no_labels"]


def test_no_span_is_lost_or_doubled_in_a_sentence_of_many_windows():
    text = "we flew to New York and " * 110
    assert found(text) == [("New York", "LOC")] * 110


def test_spans_do_not_depend_on_other_documents_and_the_model_loads_once():
    before = extract(TEXT, engines=["ner"])
    loads = transformer._load.cache_info().misses
    extract("Paris is far from Tokyo.", engines=["ner"])
    assert extract(TEXT, engines=["ner"]) == before
    assert transformer._load.cache_info().misses == loads


def sketches(text):
    return [candidate.sketch for candidate in NerEngine(Setup()).run(text).candidates]


def test_like_spans_have_like_sketches_whatever_ran_before():
    texts = ("We flew to Paris today.", "They drove to Madrid yesterday.", "Marie Curie won a prize.")
    [paris], [madrid], [curie] = map(sketches, texts)
    likeness = np.corrcoef([numbers_of(sketch) for sketch in (paris, madrid, curie)])[0]
    assert likeness[1] > likeness[2] + 0.1
    assert sketches(texts[0]) == [paris]


def test_every_span_has_a_sketch_wherever_a_window_ends():
    found = sketches("we flew to New York and " * 110)
    assert (len(found), all(found)) == (110, True)


PIECES = [
    "Paris",
    "Marie Curie",
    " in ",
    "\u0301",
    "\u200d",
    "👩",
    "\r\n",
    "[SEP]",
    "(",
    "北京",
    "\0",
    "\ud800",
]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_every_span_equals_its_slice_and_splits_no_grapheme(text):
    boundaries = set(grapheme_boundaries(text))
    for span in extract(text, engines=["ner"], threshold=0.9).spans:
        for quoted in (span, *span.alternatives):
            assert quoted.text == text[quoted.start : quoted.end]
            assert Flag.TRIMMED in span.flags or {quoted.start, quoted.end} <= boundaries


@pytest.mark.parametrize("text", ["", " \n", "\0"])
def test_text_with_no_words_has_no_spans(text):
    assert found(text) == []
