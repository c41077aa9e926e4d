"""Importing ground truth for a document that already has some."""

from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.removal.holds import set_hold
from tests.cast import marked

TEXT = "Acme pays $5 million, then $6."
WRONG = marked(TEXT, "$5", id="a") | {
    "spans": [{"start": 10, "end": 12, "label": "MONEY"}, {"start": 0, "end": 4, "label": "DATE"}]
}
RIGHT = marked(TEXT, "$5 million", "$6", id="a")


def test_corrected_truth_replaces_the_wrong_one_and_says_so(cast):
    cast.upload(WRONG, truth=True)
    upload = cast.upload(RIGHT, truth=True)
    assert cast.spans() == [("$5 million", "verified"), ("$6", "verified")]
    assert "replaced the imported ground truth of 1 document." in upload.problems.get().message
    assert cast.upload(RIGHT, truth=True).duplicates == 1
    assert cast.upload(WRONG, truth=True).imported == 1
    assert cast.spans() == [("Acme", "verified"), ("$5", "verified")]
    assert replay(cast.project).matches


def test_truth_can_be_added_to_instead(cast):
    cast.upload(RIGHT, truth=True)
    cast.upload(marked(TEXT, "Acme", label="ORG", id="a"), truth=True, add_truth=True)
    assert [text for text, _ in cast.spans()] == ["Acme", "$5 million", "$6"]


def test_a_prediction_that_wrong_truth_had_rejected_goes_back_to_review(cast):
    cast.upload(marked(TEXT, "$6", id="a"))
    cast.upload(WRONG, truth=True, complete=True)
    assert ("$6", "rejected") in cast.spans()
    cast.upload(marked(TEXT, "$5 million", id="a"), truth=True)
    assert cast.spans() == [("$5 million", "verified"), ("$6", "needs_review")]
    assert (cast.counts()["open_items"], Document.objects.get().complete) == (1, False)
    assert replay(cast.project).matches


def test_a_persons_decision_outlasts_any_truth(cast):
    cast.upload(marked(TEXT, "$6", id="a"))
    cast.decide("reject")
    cast.upload(RIGHT, truth=True)
    assert cast.spans() == [("$5 million", "verified"), ("$6", "rejected")]
    assert Document.objects.get().issues.get().kind == "truth_conflict"
    cast.upload(marked(TEXT, "$5 million", id="a"), truth=True)
    assert not Document.objects.get().issues.exists()


def test_a_legal_hold_keeps_the_truth(cast):
    cast.upload(WRONG, truth=True)
    set_hold(project=cast.project, user=cast.admin, held=True, document_id=Document.objects.get().id)
    assert "legal hold" in cast.upload(RIGHT, truth=True).problems.get(refused=True).message
    assert cast.spans() == [("Acme", "verified"), ("$5", "verified")]
