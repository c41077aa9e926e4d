"""Routing unsettled answers again under a policy, without running the engines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Item
from reviewapp.review.shapes import predicted
from reviewapp.runs.models import Run
from reviewapp.runs.predictions import latest_passes, predictions_of
from reviewapp.runs.router import Router, Routing, router_of
from reviewapp.runs.sources import Source
from reviewapp.runs.store import Store

ACCEPTED, WAITING = Answer.Status.AUTO_ACCEPTED.value, Answer.Status.NEEDS_REVIEW.value
_COUNTED_EXACTLY = 10_000  # Spans. Of more, a preview routes a sample.


@dataclass(frozen=True, slots=True)
class Move:
    answer: Answer
    run: Run
    confidence: float | None
    routing: Routing  # Its status may be the one that the answer has.

    @property
    def is_change(self) -> bool:
        return self.routing.status != self.answer.own_status


def with_spans(project: Project, *statuses: str, source: int | None = None) -> QuerySet[Document]:
    """The documents that hold an unsettled answer of these statuses."""
    return documents_of(project).filter(
        Exists(_unsettled(source).filter(document=OuterRef("id"), status__in=statuses))
    )


def unproven_connections(project: Project) -> QuerySet[Answer]:
    """The links and attributes that stand accepted on the word of a source that is not trusted."""
    return Answer.objects.filter(project=project, status=ACCEPTED, unproven=True, owner__isnull=False)


def preview(router: Router) -> dict[str, int | bool]:
    """How many spans would go back to review, and how many waiting ones would be accepted."""
    ids = list(with_spans(router.project, ACCEPTED, WAITING).order_by("id").values_list("id", flat=True))
    step = counts(router.project.id).of("span", ACCEPTED, WAITING) // _COUNTED_EXACTLY + 1
    sample, changes = ids[::step], Counter[str]()
    for start in range(0, len(sample), 200):
        moves = _moves(router, sample[start : start + 200], None)
        changes.update(move.routing.status for move in moves if move.is_change and move.answer.span)
    scale = len(ids) / (len(sample) or 1)
    return {
        "to_return": round(changes[WAITING] * scale),
        "to_release": round(changes[ACCEPTED] * scale),
        "estimated": scale > 1,
    }


def route_again(
    project: Project,
    documents: Mapping[int, Document],
    *,
    back: bool,
    forward: bool,
    source: int | None = None,
) -> Counter[str]:
    """Apply the policy in force to locked documents, in one direction or both. Counts what moved."""
    router = router_of(project)
    wanted = {WAITING: back, ACCEPTED: forward}
    moves = [m for m in _moves(router, documents, source) if not m.is_change or wanted[m.routing.status]]
    changed = []
    for move in (move for move in moves if move.answer.prediction):
        span, routed = move.answer, (move.confidence, router.policy.id, move.routing.unproven)
        if routed != (span.confidence, span.policy_id, span.unproven):
            span.confidence, span.policy_id, span.unproven = routed
            changed.append(span)
    update_rows(Answer, ["confidence", "policy", "unproven"], changed)

    groups: dict[tuple[Run, str], dict[int, Move]] = defaultdict(dict)
    for move in (move for move in moves if move.is_change):
        groups[move.run, move.routing.status][move.answer.id] = move
    moved = Counter[str]()
    for (run, status), own in groups.items():
        store = Store(
            router, run, [documents[id] for id in sorted({move.answer.document_id for move in own.values()})]
        )
        answers = [
            one for id in store.writer.documents for one in store.writer.everything(id) if one.id in own
        ]
        for answer in answers:
            answer.status, answer.source = status, own[answer.id].routing.source
        word = "released" if status == ACCEPTED else "returned"
        store.commit(f"spans.{word}")
        moved.update(
            word if one.span else f"{one.kind}s_{word}" for one in answers if one.own_status == status
        )
    return moved


def _unsettled(source: int | None) -> QuerySet[Answer]:
    answers = Answer.objects.filter(settled="", status__in=(ACCEPTED, WAITING))
    return answers if source is None else answers.filter(source=source)


def _moves(router: Router, document_ids: Collection[int], source: int | None) -> Iterator[Move]:
    answers = list(
        _unsettled(source).filter(document__among=document_ids).select_related("prediction").order_by("id")
    )
    # An item that was drawn at random or referred stays with people.
    guarded = Q(sampled=True) | Q(stage=Item.Stage.REFERRED)
    items = Item.objects.filter(guarded, document__among=document_ids, state=Item.State.OPEN)
    kept = set(items.values_list("answer", flat=True))
    named = {answer.prediction.run_id for answer in answers if answer.prediction}
    went_over = Run.objects.filter(passes__document__among=document_ids).values_list("id", flat=True)
    runs = Run.objects.filter(id__among=named.union(went_over)).order_by("id").in_bulk()
    leaving_blanks = {Source.of(run).key: run for run in runs.values()}
    learned = _learned(router, answers)
    for answer in answers:
        if said := answer.prediction:
            run, confidence = runs[said.run_id], learned.get(said.id, said.confidence)
            routing = router.route(run, confidence, said)
        elif answer.is_blank and answer.source in leaving_blanks:
            run, confidence = leaving_blanks[answer.source], None
            routing = router.route_blank(run, answer.label)
        else:
            continue
        is_held = answer.own_status == WAITING and answer.id in kept
        yield Move(answer, run, confidence, routing._replace(status=WAITING) if is_held else routing)


def _learned(router: Router, answers: Collection[Answer]) -> dict[int, float | None]:
    """By prediction. The learned confidence depends on a span's neighbours."""
    if router.scorer is None:
        return {}
    known = {answer.prediction.id: answer.prediction for answer in answers if answer.prediction}
    found: dict[int, float | None] = {}
    for run_id in {row.run_id for row in known.values()}:
        ids = {row.document_id for row in known.values() if row.run_id == run_id}
        said = predictions_of(latest_passes(ids, run_id), known)
        for document in Document.objects.filter(id__among=ids).only("text"):
            rows = sorted(said.get(document.id, ()), key=lambda row: (row.start, row.end, row.label))
            scores = router.learned(document.text, [predicted(row, document.text) for row in rows])
            found |= {row.id: score for row, score in zip(rows, scores, strict=True) if score is not None}
    return found
