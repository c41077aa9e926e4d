import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.formats import WRITERS, FileProblem, document_from_json, document_to_json, read, write


def document(text, *spans, **more):
    spans = [s if isinstance(s, dict) else {"start": s[0], "end": s[1], "label": "X"} for s in spans]
    return document_from_json({"id": "a", "text": text, "spans": spans, **more})


def written(documents, format, losses=None):
    return b"".join(write(documents, format, losses))


def round_trip(documents, format, losses=None):
    items = list(read(io.BytesIO(written(documents, format, losses)), "a" + WRITERS[format].extension))
    assert not [item for item in items if isinstance(item, FileProblem) and item.refused]
    return [item for item in items if not isinstance(item, FileProblem)]


@pytest.mark.parametrize("format", ["jsonl", "csv", "labelstudio", "doccano", "prodigy", "brat"])
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    pieces=st.lists(
        st.text("a 1=',;\"\\\t\r\n👍\u200d\u0301年م\u2028\ufeff", max_size=5), min_size=3, max_size=3
    )
)
def test_a_round_trip_keeps_the_text_and_every_offset(format, pieces):
    before, inside, after = pieces
    original = document(f"{before}x{inside}y{after}", (len(before), len(before) + len(inside) + 2))
    [back] = round_trip([original], format)
    assert (back.id, back.text, back.spans) == ("a", original.text, original.spans)


def test_span_json_lines_holds_everything():
    span = {"parts": [[0, 1], [2, 4]], "label": "X", "confidence": 1, "status": "verified", "flags": ["F"]}
    span["alternatives"] = [{"start": 0, "end": 1, "rationale": "Shorter."}]
    original = document("5 mg", span, rejected=[span], complete=True, issues=[{"kind": "k", "message": "m"}])
    assert document_to_json(round_trip([original], "jsonl")[0]) == document_to_json(original)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\t=1", " =1", "'quoted"])
def test_no_csv_cell_can_become_a_formula(text):
    original = document(text, {"start": 0, "end": len(text), "label": "=X", "value": text}, id=text)
    [row] = csv.DictReader(io.StringIO(written([original], "csv").decode()))
    assert {row[key] for key in ("document_id", "span_text", "value", "document_text")} == {"'" + text}
    assert round_trip([original], "csv")[0].spans == original.spans


def test_conll_counts_what_it_cannot_hold():
    gapped = {"parts": [[12, 13], [16, 17]], "label": "A B"}
    documents = [document("Take abc5mg a b c", (8, 11), (9, 11), gapped), document("unread", complete=False)]
    [back] = round_trip(documents, "conll", losses := Counter())
    assert [(s.text, s.label) for s in back.spans] == [("5mg", "X"), ("a", "A_B"), ("c", "A_B")]
    assert losses["overlapping spans left out"] == losses["words cut at a span's edge"] == 1
    assert losses["discontinuous spans split into their parts"] == 1
    assert losses["documents not read in full left out"] == 1


@pytest.mark.parametrize("format", ["labelstudio", "doccano", "prodigy", "brat", "conll"])
def test_a_rejected_span_is_never_exported_as_an_entity(format):
    original = document("5 mg", {"start": 0, "end": 4, "label": "X", "status": "rejected"})
    assert round_trip([original], format, losses := Counter())[0].spans == ()
    assert losses["rejected spans left out"] == 1


def test_w3c_has_both_selectors():
    position, quote = json.loads(written([document("👍 $5.", (2, 4))], "w3c"))["items"][0]["target"][
        "selector"
    ]
    assert position == {"type": "TextPositionSelector", "start": 2, "end": 4}
    assert quote == {"type": "TextQuoteSelector", "exact": "$5", "prefix": "👍 ", "suffix": "."}
