import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction import engines, extract
from extraction.errors import InputError
from extraction.labels import Conventions, Label
from extraction.pipeline import Pipeline
from extraction.spans import Alternative, Document, Flag, Issue, Span, Status

PLUG_IN = """
from extraction.engines.base import Engine, Findings
from extraction.spans import Candidate

class Shouts(Engine):
    name = "shouts"
    version = "1"

    def run(self, text, replies=None):
        return Findings((Candidate(0, 3, "SHOUT", confidence=1), Candidate(0, 99, "SHOUT")))
"""


def imported(text, label, **setup):
    document = Document(text, spans=(Span(0, len(text), label, confidence=0.99),))
    [span] = Pipeline.of([], threshold=0.9, **setup).run(document).spans
    return span


def test_extract_finds_typed_spans_in_order():
    spans = extract("Pay $1,200 by 3 May 2027.").spans
    assert [(s.text, s.label, s.engines) for s in spans] == [
        ("$1,200", "MONEY", ("rules",)),
        ("3 May 2027", "DATE", ("rules",)),
    ]
    assert spans[1].value == "2027-05-03"


def test_a_document_that_brings_spans_runs_no_engine_and_keeps_its_issues():
    document = Document("Pay $5.", spans=(), escalated=True, issues=(Issue("not_found", "Gone."),))
    result = Pipeline.of(["rules"]).run(document)
    assert (result.spans, result.escalated, result.issues) == ((), True, document.issues)


def test_imported_spans_keep_their_overlaps_and_lose_their_status_and_repeats():
    long, short = Span(0, 8, "ORG", status=Status.VERIFIED), Span(0, 4, "ORG", confidence=1.0)
    spans = Pipeline.of([], threshold=0.9).run(Document("Acme Ltd", spans=(long, short, short))).spans
    assert [(s.text, s.status, s.engines) for s in spans] == [
        ("Acme", Status.AUTO_ACCEPTED, ("import",)),
        ("Acme Ltd", Status.NEEDS_REVIEW, ("import",)),
    ]


def test_a_raw_reply_is_grounded_trimmed_and_given_its_value():
    result = Pipeline.of([], threshold=0.9).run(
        Document("Dose (oral: 10 mg) was held.", output="`10 mg)` is a DOSAGE")
    )
    assert [(s.text, s.value, s.status) for s in result.spans] == [("10 mg", "10 mg", Status.NEEDS_REVIEW)]
    assert [issue.kind for issue in result.issues] == ["trimmed"]


@pytest.mark.parametrize(
    ("label", "good", "bad"),
    [
        ("CARD", "4111 1111 1111 1111", "4111 1111 1111 1112"),
        ("IBAN", "GB82 WEST 1234 5698 7654 32", "GB83 WEST 1234 5698 7654 32"),
        ("IPV4", "192.0.2.1", "192.0.2.256"),
        ("DATE", "28 February 2027", "30 February 2027"),
    ],
)
def test_a_confident_span_that_fails_its_check_goes_to_review_with_the_reason(label, good, bad):
    assert imported(good, label).status == Status.AUTO_ACCEPTED
    span = imported(bad, label)
    assert (span.status, span.flags) == (Status.NEEDS_REVIEW, (Flag.CHECK_FAILED,))
    assert span.notes


def test_an_ambiguous_date_waits_for_a_convention():
    assert imported("03/04/2027", "DATE").flags == (Flag.AMBIGUOUS_VALUE,)
    due = Label("DUE", value_type="date")
    span = imported("03/04/2027", "DUE", labels=[due], conventions=Conventions("dmy"))
    assert (span.value, span.status) == ("2027-04-03", Status.AUTO_ACCEPTED)


def test_a_label_that_was_not_asked_for_is_kept_for_review():
    span = imported("Acme", "ORG", labels=[Label.named("DATE")])
    assert span.status == Status.NEEDS_REVIEW
    assert "ORG" in span.notes


def test_alternatives_are_quoted_once_and_stay_inside_the_text():
    offers = (Alternative(0, 8), Alternative(0, 8), Alternative(0, 4), Alternative(0, 9))
    result = Pipeline.of([]).run(Document("Acme Ltd", spans=(Span(0, 4, "ORG", alternatives=offers),)))
    assert [a.text for a in result.spans[0].alternatives] == ["Acme Ltd"]
    assert [issue.kind for issue in result.issues] == ["invalid_span"]


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"engines": ["regex"]}, "Choose from: rules, invoices, ner, llm"),
        ({"engines": "rules"}, "as lists"),
        ({"engines": {"rules": {"speed": 1}}}, "no option 'speed'"),
        ({"threshold": 90}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
    ],
)
def test_a_bad_setup_says_what_to_do(setup, message):
    with pytest.raises(InputError, match=message):
        extract("text", **setup)


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    (tmp_path / "shouts_engine.py").write_text(PLUG_IN)
    info = tmp_path / "shouts-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: shouts\nVersion: 1\n")
    entries = "[spanreview.engines]\nshouts = shouts_engine:Shouts\nbroken = shouts_engine:Missing\n"
    (info / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    engines._plug_ins.cache_clear()
    yield
    engines._plug_ins.cache_clear()
    sys.modules.pop("shouts_engine", None)


def test_another_package_adds_an_engine_whose_spans_are_checked_too(plug_ins):
    assert "shouts" in engines.engine_names()
    result = extract("HEY you", engines=["shouts"])
    assert [(span.text, span.engines) for span in result.spans] == [("HEY", ("shouts",))]
    assert [issue.kind for issue in result.issues] == ["invalid_span"]
    with pytest.raises(InputError, match="Reinstall"):
        extract("HEY", engines=["broken"])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["$5", "3 May 2027", "5 mg", " daily", "(", ")", " ", "\r\n", "👍", "e\u0301"]))
)
def test_every_span_of_rules_and_patterns_equals_its_slice(pieces):
    text = "".join(pieces)
    labels = ["MONEY", "DATE", Label("DOSAGE", "", "dosage", patterns=(r"\d.{0,6}",), terms=("daily",))]
    for span in extract(text, labels=labels).spans:
        for quoted in (span, *span.alternatives):
            assert quoted.text == text[quoted.start : quoted.end]
