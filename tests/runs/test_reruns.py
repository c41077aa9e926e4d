from extraction.labels import Label
from reviewapp.projects.setup import save_label
from reviewapp.review.decisions import mark_read
from reviewapp.review.journal import Context
from reviewapp.review.models import Prediction, Span
from reviewapp.runs.batches import start_rerun
from tests.cast import marked


def set_terms(cast, *terms):
    save_label(project=cast.project, user=cast.admin, label=Label("ORG", terms=terms))


def rerun(cast):
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()


def test_a_rejected_or_corrected_span_stays_so_after_a_rerun(cast):
    cast.configure(threshold=1)
    cast.upload({"text": "Pay USD 5 first and USD 6 later."})
    cast.decide("reject")
    cast.decide("adjust", start=26, end=31, label="ORG")
    rerun(cast)
    assert cast.spans() == [("USD 5", "rejected"), ("later", "verified")]
    assert (cast.counts()["open_items"], Prediction.objects.exclude(answer=None).count()) == (0, 2)


def test_a_rerun_revises_adds_and_retires_unsettled_spans(cast):
    set_terms(cast, "Acme", "Initech")
    cast.upload({"text": "Acme Ltd, Initech and Globex."})
    acme = Span.objects.get(start=0).id
    set_terms(cast, "Acme Ltd", "Globex")
    rerun(cast)
    assert [text for text, _ in cast.spans()] == ["Acme Ltd", "Globex"]
    assert Span.objects.get(start=0).id == acme


def test_a_document_that_was_read_in_full_is_not_asked_about_again(cast):
    cast.upload({"text": "Acme Ltd."})
    document = cast.project.document_set.get()
    mark_read(
        project=cast.seen_by(cast.reviewer), user=cast.reviewer, document_id=document.id, context=Context()
    )
    set_terms(cast, "Acme")
    rerun(cast)
    assert (cast.spans(), Prediction.objects.get().answer) == ([], None)


def test_a_lower_threshold_releases_waiting_spans_without_the_engines(cast):
    cast.upload(marked("Pay $5.", "$5", confidence=0.8), marked("Pay $6.", "$6", confidence=0.5))
    cast.configure(threshold=0.7)
    cast.api().post("/api/v1/projects/deals/release")
    cast.work()
    assert cast.spans() == [("$5", "auto_accepted"), ("$6", "needs_review")]
    assert (cast.counts()["open_items"], Prediction.objects.count()) == (1, 2)
