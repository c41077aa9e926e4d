import json

from reviewapp.documents.models import Document, Piece
from reviewapp.exports.contents import eval_set, records
from reviewapp.imports.uploads import progress
from reviewapp.projects.counts import fold_tallies
from reviewapp.review.models import Item, Span
from tests.cast import marked


def problems(upload):
    return [
        (problem.line, problem.message) for problem in upload.problems.filter(refused=True).order_by("line")
    ]


def test_a_text_file_goes_through_the_engines(cast):
    upload = cast.upload(name="note.txt", data=b"Pay USD 1,200.50 by 3 May 2027.\r\n")
    [document] = records(cast.project)
    assert (document.id, document.text) == ("note.txt", "Pay USD 1,200.50 by 3 May 2027.\r\n")
    assert [span.value for span in document.spans] == ["1200.50 USD", "2027-05-03"]
    assert (progress(upload).state, Piece.objects.count()) == ("done", 0)


def test_imported_predictions_are_trimmed_checked_and_routed(cast):
    cast.upload(
        marked("Pay $5 now.", "$5", confidence=0.95),
        marked("Dose (oral: 10 mg) held.", "10 mg)", label="DOSAGE", confidence=0.99),
        marked("Due 30 February 2027.", "30 February 2027", label="DATE", confidence=0.99),
        {"text": "Nothing but $7 here.", "spans": []},
    )
    assert cast.spans() == [
        ("$5", "auto_accepted"),
        ("10 mg", "needs_review"),
        ("30 February 2027", "needs_review"),
    ]


def test_bad_lines_are_reported_with_their_cause_and_good_ones_kept(cast):
    lines = [
        json.dumps(marked("Pay $5.", "$5")),
        '{"text": "cut',
        json.dumps({"text": "Short", "spans": [{"start": 2, "end": 40, "label": "MONEY"}]}),
        json.dumps(marked("Pay $6.", "$6", label="PRICE")),
        json.dumps(marked("Pay $7.", "$7")),
    ]
    upload = cast.upload(data="\n".join(lines).encode())
    found = problems(upload)
    assert [line for line, _ in found] == [2, 3, 4]
    assert "past the text" in found[1][1]
    assert "no label PRICE" in found[2][1]
    assert (upload.imported, [text for text, _ in cast.spans()]) == (2, ["$5", "$7"])


def test_importing_a_file_twice_adds_nothing(cast):
    lines = marked("Pay $5.", "$5", id="a"), {"text": "Pay $6."}
    cast.upload(*lines)
    before = cast.counts()
    again = cast.upload(*lines)
    assert (again.imported, again.duplicates, cast.counts()) == (0, 2, before)


def test_the_same_id_with_another_text_is_reported_and_not_overwritten(cast):
    upload = cast.upload({"id": "a", "text": "First."}, {"id": "a", "text": "Second."})
    assert [line for line, _ in problems(upload)] == [2]
    assert Document.objects.get().text == "First."


def test_new_spans_for_a_known_text_are_added_to_it(cast):
    text = "Pay $5 or $6."
    cast.upload(marked(text, "$5", id="a"), marked(text, "$5", "$6", id="a"))
    assert (cast.counts()["documents"], [text for text, _ in cast.spans()]) == (1, ["$5", "$6"])


def test_labels_can_be_mapped_left_out_or_added(cast):
    spans = [
        {"start": n, "end": n + 1, "label": name} for n, name in enumerate(["COMPANY", "NOISE", "PLACE"])
    ]
    cast.upload({"text": "abc", "spans": spans}, label_map={"COMPANY": "ORG", "NOISE": ""}, add_labels=True)
    assert list(Span.objects.order_by("start").values_list("label", flat=True)) == ["ORG", "PLACE"]
    assert cast.project.labels.filter(name="PLACE").exists()


def test_a_nul_and_a_lone_surrogate_shift_no_offset(cast):
    cast.upload(marked("\0\ud800 Pay $5.", "$5") | {"meta": {"a\0": "\ud800"}})
    assert cast.spans() == [("$5", "needs_review")]


def test_a_broken_reply_escalates_the_document_and_is_kept(cast):
    cast.upload({"text": "Pay $60 now.", "output": '{"extractions": [{"span_text": "$60", "start_'})
    document = Document.objects.get()
    assert (document.escalated, document.issues.exists(), cast.next().item.kind) == (True, True, "document")
    assert document.calls.get().output.endswith('"start_')


def test_ground_truth_is_verified_marked_as_imported_and_settles_waiting_spans(cast):
    text = "Pay $1.2 million, not $9."
    cast.upload(marked(text, "$1.2", "$9", id="a"))
    cast.upload(marked(text, "$1.2 million", id="a"), truth=True, complete=True)
    assert cast.spans() == [("$1.2 million", "verified"), ("$9", "rejected")]
    assert set(Span.objects.values_list("settled", flat=True)) == {"import"}
    assert (cast.counts()["open_items"], next(eval_set(cast.project)).complete) == (0, True)


def test_a_spot_check_stays_a_record_and_keeps_its_chance(cast):
    cast.configure(spot_check_rate=1, document_check_rate=1)
    cast.upload(marked("Pay $5.", "$5", confidence=0.99))
    items = list(Item.objects.order_by("position").values_list("reason", "chance", "sampled"))
    assert items == [("spot_check", 1, True), ("document_check", 1, True)]
    assert cast.spans() == [("$5", "auto_accepted")]


def test_an_empty_file_fails_with_its_cause(cast):
    upload = cast.upload(data=b"")
    assert progress(upload).state == "failed"
    assert "notes.jsonl" in upload.failure


def test_counts_are_exact_before_and_after_folding(cast):
    cast.upload(marked("Pay $5 or $6.", "$5", "$6"), marked("Pay $7.", "$7", confidence=1))
    cast.decide("reject")
    expected = {"documents": 2, "pending": 0, "failed": 0, "spans": 3, "open_items": 1, "decisions": 1}
    assert cast.counts().items() >= expected.items()
    fold_tallies()
    assert cast.counts().items() >= expected.items()


def test_ground_truth_is_not_swallowed_by_a_rejected_span_that_it_overlaps(cast):
    text = "Pay $1.2 million."
    cast.upload(marked(text, "Pay $1.2", id="a"))
    cast.decide("reject")
    cast.upload(marked(text, "$1.2 million", id="a"), truth=True, complete=True)
    [truth] = eval_set(cast.project)
    assert [(span.text, span.flags) for span in truth.spans] == [("$1.2 million", ("IMPORTED_TRUTH",))]


def test_ground_truth_that_contradicts_a_reviewer_leaves_the_document_incomplete(cast):
    text = "Pay $1.2 million."
    cast.upload(marked(text, "$1.2", id="a"))
    cast.decide()
    cast.upload(marked(text, "$1.2 million", id="a"), truth=True, complete=True)
    document = Document.objects.get()
    assert (document.complete, document.issues.get().kind) == (False, "truth_conflict")
