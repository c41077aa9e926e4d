from reviewapp.documents.models import Document
from reviewapp.exports.contents import records
from reviewapp.projects.policies import revise_policy
from reviewapp.runs.batches import start_rerun
from tests.cast import marked

TEXT = "Pay $500 now. Then pay $70 more."
DOUBTS = [{"start": 5, "end": 6, "reason": "It is smudged."}]
LINE = {"id": "a", "text": TEXT, "doubts": DOUBTS, "issues": [{"kind": "left_out", "message": "A stamp."}]}
ROUTED = [("$500", "needs_review"), ("$70", "auto_accepted")]


def test_no_rerun_or_threshold_accepts_a_span_in_doubt(cast):
    cast.upload(LINE)
    assert cast.spans() == ROUTED
    revise_policy(project=cast.project, user=cast.admin, threshold=0)
    cast.api().post("/api/v1/projects/deals/release")
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()
    assert cast.spans() == ROUTED


def test_predictions_brought_later_meet_the_stored_doubts(cast):
    cast.upload(LINE | {"spans": []})
    cast.upload(marked(TEXT, "$500", "$70", id="a", confidence=1))
    assert cast.spans() == ROUTED


def test_the_reviewer_the_api_and_the_export_are_told(cast):
    cast.upload(LINE)
    page = f"/projects/deals/documents/{Document.objects.get().id}/?span={cast.next().item.answer_id}"
    assert "It is smudged." in cast.browser(cast.reviewer).get(page).text
    shown = cast.api().get("/api/v1/projects/deals/documents/a").json()
    assert (shown["doubts"], [issue["message"] for issue in shown["issues"]]) == (DOUBTS, ["A stamp."])
    [record] = records(cast.project)
    assert [doubt.reason for doubt in record.doubts] == ["It is smudged."]


def test_erasure_removes_them(cast):
    cast.upload(LINE)
    cast.api().delete("/api/v1/projects/deals/documents/a")
    assert Document.objects.values_list("state", "doubts", "omissions").get() == ("erased", [], [])
