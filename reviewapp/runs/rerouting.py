"""Routing unsettled spans again under a policy, without running the engines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewapp.audit import chain
from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Item
from reviewapp.review.shapes import predicted
from reviewapp.review.writer import Writer
from reviewapp.runs.models import Run
from reviewapp.runs.predictions import latest_passes, predictions_of
from reviewapp.runs.router import Router, router_of
from reviewapp.runs.store import Store

ACCEPTED, WAITING = Answer.Status.AUTO_ACCEPTED.value, Answer.Status.NEEDS_REVIEW.value
_COUNTED_EXACTLY = 10_000  # Spans. Of more, a preview routes a sample.


@dataclass(frozen=True, slots=True)
class Move:
    answer: Answer
    run: Run
    confidence: float | None
    status: str  # It may be the one that the span has.


def with_spans(project: Project, *statuses: str) -> QuerySet[Document]:
    """The documents that hold an unsettled span of these statuses."""
    spans = Answer.objects.filter(document=OuterRef("id"), settled="", status__in=statuses)
    return documents_of(project).filter(Exists(spans))


def unproven_connections(project: Project) -> QuerySet[Answer]:
    """The links and attributes that stand accepted on the word of a source that is not trusted."""
    return Answer.objects.filter(project=project, status=ACCEPTED, unproven=True, owner__isnull=False)


def preview(router: Router) -> dict[str, int | bool]:
    """How many spans would go back to review, and how many waiting ones would be accepted."""
    ids = list(with_spans(router.project, ACCEPTED, WAITING).order_by("id").values_list("id", flat=True))
    step = counts(router.project.id).of("span", ACCEPTED, WAITING) // _COUNTED_EXACTLY + 1
    sample, changes = ids[::step], Counter[str]()
    for start in range(0, len(sample), 200):
        changes.update(
            m.status
            for m in _moves(router, sample[start : start + 200])
            if m.status != m.answer.own_status and m.answer.span
        )
    scale = len(ids) / (len(sample) or 1)
    return {
        "to_return": round(changes[WAITING] * scale),
        "to_release": round(changes[ACCEPTED] * scale),
        "estimated": scale > 1,
    }


def route_again(
    project: Project, documents: Mapping[int, Document], *, back: bool, forward: bool
) -> Counter[str]:
    """Apply the policy in force to locked documents, in one direction or both. Counts what moved."""
    router = router_of(project)
    wanted = {WAITING: back, ACCEPTED: forward}
    moves = [m for m in _moves(router, documents) if m.status == m.answer.own_status or wanted[m.status]]
    changed = []
    for move in moves:
        span = move.answer
        assert span.prediction
        routed = (move.confidence, router.policy.id, router.policy.distrusts(span.prediction.engines))
        if routed != (span.confidence, span.policy_id, span.unproven):
            span.confidence, span.policy_id, span.unproven = routed
            changed.append(span)
    update_rows(Answer, ["confidence", "policy", "unproven"], changed)
    return _carry_out(router, documents, moves)


def send_back(coming: Router, documents: Mapping[int, Document]) -> Counter[str]:
    """Return to review what a policy that is about to come into force would not have accepted."""
    moves = [move for move in _moves(coming, documents) if move.status == WAITING]
    return _carry_out(router_of(coming.project), documents, moves)


def return_answers(project: Project, documents: Mapping[int, Document], ids: Collection[int]) -> Counter[str]:
    """Return to review those of these that stand accepted unseen, whatever the policy says."""
    writer, moved = Writer(project, documents.values()), Counter[str]()
    for answer in (answer for id in documents for answer in writer.everything(id)):
        if answer.id in ids and answer.status == ACCEPTED and not answer.settled:
            answer.status = WAITING
            moved["returned"] += 1
    if entries := writer.flush():
        touched = sorted({entry["document"] for entry in entries})
        chain.append(project, "spans.returned", documents=touched, answers=entries)
    return moved


def _carry_out(router: Router, documents: Mapping[int, Document], moves: list[Move]) -> Counter[str]:
    groups: dict[tuple[Run, str], list[Answer]] = defaultdict(list)
    for move in moves:
        if move.status != move.answer.own_status:
            groups[move.run, move.status].append(move.answer)
    moved = Counter[str]()
    for (run, status), spans in groups.items():
        store = Store(router, run, list(dict.fromkeys(documents[span.document_id] for span in spans)))
        ids = {span.id for span in spans}
        for answer in (answer for id in store.writer.documents for answer in store.writer.everything(id)):
            if answer.id in ids:
                answer.status = status
        word = "released" if status == ACCEPTED else "returned"
        store.commit(f"spans.{word}")
        moved.update(word if span.start is not None else f"{span.kind}s_{word}" for span in spans)
    return moved


def _moves(router: Router, document_ids: Collection[int]) -> Iterator[Move]:
    unsettled = Answer.objects.filter(
        document__among=document_ids, settled="", status__in=(ACCEPTED, WAITING)
    )
    by_run: dict[int, dict[int, list[Answer]]] = defaultdict(lambda: defaultdict(list))
    for span in unsettled.select_related("prediction").order_by("id"):
        if span.prediction:
            by_run[span.prediction.run_id][span.document_id].append(span)
    # An item that was drawn at random or referred stays with people.
    guarded = Q(sampled=True) | Q(stage=Item.Stage.REFERRED)
    items = Item.objects.filter(guarded, document__among=document_ids, state=Item.State.OPEN)
    kept = set(items.values_list("answer", flat=True))
    for run in Run.objects.filter(id__among=by_run).order_by("id"):
        routed = _routed(router, run, by_run[run.id])
        for spans in by_run[run.id].values():
            for span in spans:
                assert span.prediction
                unheard = (span.prediction.confidence, router.certificate is None)
                confidence, covered = routed.get(span.prediction.id, unheard)
                covered = covered and not (
                    span.own_status == WAITING and (span.id in kept or router.holds_queue)
                )
                yield Move(span, run, confidence, router.status(confidence, span.prediction, covered))


def _routed(
    router: Router, run: Run, spans: Mapping[int, list[Answer]]
) -> dict[int, tuple[float | None, bool]]:
    """Each prediction's score, and whether the certificate covers it. Both depend on its neighbours."""
    if router.scorer is None and router.certificate is None:
        return {}
    known = {span.prediction.id: span.prediction for own in spans.values() for span in own if span.prediction}
    said = predictions_of(latest_passes(list(spans), run.id), known)
    documents = Document.objects.filter(id__among=spans).only("length", *["text"] * bool(router.scorer))
    found = {}
    for document in documents:
        rows = sorted(said.get(document.id, ()), key=lambda row: (row.start, row.end, row.label))
        text = document.text if router.scorer else ""
        values = [predicted(row, text) for row in rows]
        columns = (rows, router.learned(text, values), router.covered(run, document.length, values))
        for row, learned, covered in zip(*columns, strict=True):
            covered = covered and not router.predates_settings(row.created_at)
            found[row.id] = (row.confidence if learned is None else learned, covered)
    return found
