import pytest

from extraction.errors import InputError
from extraction.formats import ReadOptions, document_from_json, document_to_json
from extraction.pipeline import Pipeline
from extraction.spans import Document, Doubt, Span

TEXT = "Pay $500 now, and later."


def routed(*doubts, **brought):
    [span] = Pipeline.of(["rules"], threshold=0.9).run(Document(TEXT, doubts=doubts, **brought)).spans
    return span


@pytest.mark.parametrize("place", [(5, 6), (0, 24), (3, 4), (8, 9), (4, 4), (8, 8)])
@pytest.mark.parametrize("brought", [None, (Span(4, 8, "MONEY", confidence=1),)])
def test_a_span_that_touches_a_doubtful_range_goes_to_review_with_the_reason(place, brought):
    span = routed(Doubt(*place, "It is smudged."), spans=brought)
    assert (span.status, span.flags) == ("needs_review", ("DOUBTFUL_TEXT",))
    assert span.notes.startswith("It is smudged.")


def test_a_span_apart_from_every_range_is_accepted():
    assert routed(Doubt(0, 3, "Before."), Doubt(9, 12, "After.")).status == "auto_accepted"


def test_a_long_range_is_found_behind_many_short_ones():
    assert routed(Doubt(0, 20, "Long."), *[Doubt(1, 2, "Short.")] * 50).notes.startswith("Long.")


def test_checking_twice_gives_the_reason_once():
    doubt = Doubt(4, 8, "It is smudged.")
    again = routed(doubt, spans=(routed(doubt),))
    assert (again.flags, again.notes.count("It is smudged.")) == (("DOUBTFUL_TEXT",), 1)


def test_doubts_and_omissions_pass_through_json_also_when_spans_are_ignored():
    doubts = [{"start": 4, "end": 4, "reason": "A picture stands here."}]
    issues = [{"kind": "left_out", "message": "A picture."}, {"kind": "not_found", "message": "A quote."}]
    record = {"text": TEXT, "spans": [], "doubts": doubts, "issues": issues}
    written = document_to_json(document_from_json(record, ReadOptions(ignore_spans=True)))
    assert (written["doubts"], [issue["kind"] for issue in written["issues"]]) == (doubts, ["left_out"])


@pytest.mark.parametrize("value", ["none", ["price"], [{"who": "legal"}], 3])
def test_a_doubts_key_of_another_shape_joins_the_metadata(value):
    assert document_from_json({"text": TEXT, "doubts": value}).meta == {"doubts": value}


def test_a_range_outside_the_text_is_refused():
    with pytest.raises(InputError, match="doubt 4-99 must lie in the text"):
        document_from_json({"text": TEXT, "doubts": [{"start": 4, "end": 99, "reason": "Far."}]})
