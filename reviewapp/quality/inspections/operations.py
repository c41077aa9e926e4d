"""Returning to review what a narrower inspection left out."""

from reviewapp.documents.models import Document
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.quality.models import Member
from reviewapp.runs import rerouting


def _returned(done: Operation) -> Receipt:
    page = f"/projects/{done.project.slug}/review/"
    return Receipt(f"Spans sent back to review: {done.result['returned']:,}.", page, "Start reviewing")


@operation("inspection.return", title="Review what an inspection left out", receipt=_returned, in_steps=True)
def return_the_rest(work: Work, inspection_id: int) -> Result:
    inspection = work.project.inspections.get(id=inspection_id)
    outside = Member.objects.filter(pile=inspection.pile_id).exclude(id__in=inspection.members.values("id"))

    def send_back(documents: dict[int, Document]) -> dict[str, int]:
        ids = set(outside.filter(document_id__among=documents).values_list("span_id", flat=True))
        return rerouting.return_answers(work.project, documents, ids)

    moved = work.over_documents(rerouting.with_spans(work.project, rerouting.ACCEPTED), send_back)
    return {"returned": moved["returned"]}
