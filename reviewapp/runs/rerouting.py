"""Routing unsettled spans again under a policy, without running the engines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.links.intake import accepted_imported_links, return_imported_links
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.review.models import Item, Span
from reviewapp.review.shapes import State, predicted
from reviewapp.runs.models import Run
from reviewapp.runs.predictions import latest_passes, predictions_of
from reviewapp.runs.router import Router, router_of
from reviewapp.runs.store import Store

ACCEPTED, WAITING = Span.Status.AUTO_ACCEPTED.value, Span.Status.NEEDS_REVIEW.value
_COUNTED_EXACTLY = 10_000  # Spans. Of more, a preview routes a sample.


@dataclass(frozen=True, slots=True)
class Move:
    span: Span
    run: Run
    confidence: float | None
    status: str  # It may be the one that the span has.


def with_spans(project: Project, *statuses: str) -> QuerySet[Document]:
    """The documents that hold an unsettled span of these statuses."""
    spans = Span.objects.filter(document=OuterRef("id"), settled="", status__in=statuses)
    return documents_of(project).filter(Exists(spans))


def to_route_again(project: Project) -> QuerySet[Document]:
    """The documents in which a change of policy could move something."""
    linked = accepted_imported_links(project).values("document")
    return with_spans(project, ACCEPTED, WAITING) | documents_of(project).filter(id__in=linked)


def preview(router: Router) -> dict[str, int | bool]:
    """How many spans would go back to review, and how many waiting ones would be accepted."""
    ids = list(with_spans(router.project, ACCEPTED, WAITING).order_by("id").values_list("id", flat=True))
    step = counts(router.project.id).of("span", ACCEPTED, WAITING) // _COUNTED_EXACTLY + 1
    sample, changes = ids[::step], Counter[str]()
    for start in range(0, len(sample), 200):
        changes.update(
            m.status for m in _moves(router, sample[start : start + 200]) if m.status != m.span.status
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
    moves = [m for m in _moves(router, documents) if m.status == m.span.status or wanted[m.status]]
    changed = []
    for move in moves:
        span = move.span
        assert span.prediction
        routed = (move.confidence, router.policy.id, router.policy.distrusts(span.prediction.engines))
        if routed != (span.confidence, span.policy_id, span.unproven):
            span.confidence, span.policy_id, span.unproven = routed
            changed.append(span)
    update_rows(Span, ["confidence", "policy", "unproven"], changed)
    moved = _carry_out(router, documents, moves)
    if back and not router.policy.trusts_all:
        moved["links_returned"] = return_imported_links(project, documents)
    return moved


def send_back(coming: Router, documents: Mapping[int, Document]) -> Counter[str]:
    """Return to review what a policy that is about to come into force would not have accepted."""
    moves = [move for move in _moves(coming, documents) if move.status == WAITING]
    return _carry_out(router_of(coming.project), documents, moves)


def return_spans(project: Project, documents: Mapping[int, Document], spans: QuerySet[Span]) -> Counter[str]:
    """Return to review those of these that stand accepted unseen, whatever the policy says."""
    unseen = spans.filter(status=ACCEPTED, settled="").select_related("prediction__run")
    moves = [Move(span, span.prediction.run, span.confidence, WAITING) for span in unseen if span.prediction]
    return _carry_out(router_of(project), documents, moves)


def _carry_out(router: Router, documents: Mapping[int, Document], moves: list[Move]) -> Counter[str]:
    groups: dict[tuple[Run, str], list[Span]] = defaultdict(list)
    for move in moves:
        if move.status != move.span.status:
            groups[move.run, move.status].append(move.span)
    moved = Counter[str]()
    for (run, status), spans in groups.items():
        store = Store(router, run, list(dict.fromkeys(documents[span.document_id] for span in spans)), 0)
        for span in spans:
            store.revise(documents[span.document_id], span, replace(State.of(span), status=status))
        word = "released" if status == ACCEPTED else "returned"
        store.commit(f"spans.{word}")
        moved[word] += len(spans)
    return moved


def _moves(router: Router, document_ids: Collection[int]) -> Iterator[Move]:
    unsettled = Span.objects.filter(document__among=document_ids, settled="", status__in=(ACCEPTED, WAITING))
    by_run: dict[int, dict[int, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for span in unsettled.select_related("prediction").order_by("id"):
        if span.prediction:
            by_run[span.prediction.run_id][span.document_id].append(span)
    # An item that was drawn at random or referred stays with people.
    guarded = Q(sampled=True) | Q(stage=Item.Stage.REFERRED)
    items = Item.objects.filter(guarded, document__among=document_ids, state=Item.State.OPEN)
    kept = set(items.values_list("span", flat=True))
    for run in Run.objects.filter(id__among=by_run).order_by("id"):
        routed = _routed(router, run, by_run[run.id])
        for spans in by_run[run.id].values():
            for span in spans:
                assert span.prediction
                unheard = (span.prediction.confidence, router.certificate is None)
                confidence, covered = routed.get(span.prediction.id, unheard)
                covered = covered and not (span.status == WAITING and (span.id in kept or router.holds_queue))
                yield Move(span, run, confidence, router.status(confidence, span.prediction, covered))


def _routed(
    router: Router, run: Run, spans: Mapping[int, list[Span]]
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
