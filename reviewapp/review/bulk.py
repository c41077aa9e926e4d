"""Deciding many spans at once. A preview names each span and its version, and only those are decided."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from django.http import Http404

from extraction.errors import InputError
from extraction.spans import Flag
from extraction.text.words import is_word_edge
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.snippets import Snippets
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.filters import filtered_spans
from reviewapp.review.guards import standing
from reviewapp.review.journal import DONE, Context, Journal, renamed
from reviewapp.review.models import GONE, Decision, Item, Span
from reviewapp.review.shapes import State

MOST = 500  # As many as a person can look over, and as should hold up other reviewers' saves.

Versions = dict[int, int]  # Each previewed span's id, with the version that was shown.
Outcomes = Callable[[Sequence[Span]], dict[int, State]]  # What each span that is taken becomes.


def takeable(user: User, *, to_correct: bool = False) -> Q:
    """The items that a bulk decision may settle. Samples and second opinions need a look of their own, but a
    correction reaches the checks of a source's trial, and counts against it there."""
    is_free = Q(sampled=False) | Q(answer__unproven=True) if to_correct else Q(sampled=False)
    ordinary = Q(answer__start__isnull=False, reason=Item.Reason.DOUBT, stage=Item.Stage.ONLY)
    return is_free & ordinary & (Q(holder=None) | Q(holder=user) | Q(lease_ends__lt=Now()))


# An answer whose value is an open question, which accepting it unseen would not settle.
AMBIGUOUS = Q(answer__value=None, answer__prediction__flags__contains=[Flag.AMBIGUOUS_VALUE.value]) | ~Q(
    answer__overridden=""
)


def is_correction(decision: Decision) -> bool:
    """Whether it moved, relabelled or rejected a span, or gave it another value."""
    if decision.action != "accept":
        return decision.action in ("adjust", "choose", "reject")
    remark = getattr(decision, "remark", None)
    return bool(remark and remark.value != remark.value_before)


def is_repeatable(decision: Decision) -> bool:
    """Whether it is a correction that could be made wherever else the same words stand."""
    before, after = decision.before.get("span"), decision.after
    if not (before and after and is_correction(decision)) or after["status"] == Span.Status.NEEDS_REVIEW:
        return False
    return before["start"] is not None and after["start"] is not None


def undecided(spans: QuerySet[Span], user: User, *, to_correct: bool = True) -> QuerySet[Span]:
    """Those that nobody has answered for, and whose item, if they have one, is takeable."""
    items = Item.objects.filter(answer=OuterRef("id"), state=Item.State.OPEN)
    guarded = items.exclude(takeable(user, to_correct=to_correct))
    waiting = (Span.Status.NEEDS_REVIEW, Span.Status.AUTO_ACCEPTED)
    return spans.filter(~Exists(guarded), settled=Span.Settled.NO, status__in=waiting, overridden="")


@dataclass(frozen=True, slots=True)
class Correction:
    """One person's change to one span, as it would carry over to the same words elsewhere."""

    decision: Decision
    before: State
    after: State

    @classmethod
    def of(cls, project: Project, decision_id: int) -> "Correction":
        decisions = Decision.objects.filter(project=project, id=decision_id).select_related("answer")
        decision = decisions.first()
        if decision is None or not documents_of(project).filter(id=decision.document_id).exists():
            raise Http404("The project has no such decision, or its document has been erased.")
        span = decision.span
        if span is None or not is_repeatable(decision):
            raise InputError("Only a correction or a rejection can be applied to other occurrences.")
        if not decision.resolves:
            raise ConflictError("That answer is waiting for another reviewer, so it cannot be applied yet.")
        if standing(span.decisions.all()).first() != decision:
            raise ConflictError("That decision has been undone, or the span was decided again.")
        if span.status == Span.Status.RETIRED:
            raise ConflictError("That span has since been removed with its label, or merged with another.")
        before = renamed(State.from_json(decision.before["span"], None), decision, span)
        return cls(decision, before, State.of(span))

    @property
    def rejects(self) -> bool:
        return self.after.status == Span.Status.REJECTED

    @property
    def action(self) -> str:
        return "reject" if self.rejects else "adjust"

    def reach(self, start: int) -> tuple[int, int]:
        """All the text that the change looked at, for an occurrence that begins at `start`."""
        edges, shift = (*self.before.extent, *self.after.extent), start - self.before.extent[0]
        return min(edges) + shift, max(edges) + shift

    def excerpts(self, spans: Sequence[Span] = ()) -> Snippets:
        places = [
            (self.decision.document_id, self.before.extent[0]),
            *((s.document_id, s.start) for s in spans),
        ]
        return Snippets((document_id, *self.reach(start)) for document_id, start in places)

    def text(self) -> str:
        """The span's words before the change."""
        return self.excerpts().slice(self.decision.document_id, *self.before.extent)

    def lookalikes(self, project: Project) -> QuerySet[Span]:
        """Narrows the search in the database. `outcomes` has the last word."""
        text = self.text()
        spans = filtered_spans(project, {"label": self.before.label, "q": text})
        return spans.filter(end=F("start") + len(text)).exclude(id=self.decision.answer_id or 0)

    def outcomes(self, spans: Sequence[Span]) -> dict[int, State]:
        """What becomes of each span that is a true match, unless that would repeat another span."""
        excerpts = self.excerpts(spans)
        pattern = self._pattern(excerpts, self.decision.document_id, self.before.extent[0])
        found = {}
        for span in spans:
            shift = span.start - self.before.extent[0]
            own = replace(State.of(span), value=None, status=self.before.status)
            if own != _shifted(self.before, shift):
                continue
            if self._pattern(excerpts, span.document_id, span.start) == pattern:
                after = _shifted(self.after, shift)
                found[span] = replace(after, value=span.value) if self.rejects else after
        twins = Span.objects.filter(
            document__in={span.document_id for span in found},
            start__in={state.extent[0] for state in found.values()},
            label=self.after.label,
        ).exclude(status__in=GONE)
        taken = {(twin.document_id, twin.start, twin.end, State.of(twin).parts): twin.id for twin in twins}
        return {
            span.id: state
            for span, state in found.items()
            if self.rejects or taken.get((span.document_id, *state.extent, state.parts), span.id) == span.id
        }

    def _pattern(self, excerpts: Snippets, document_id: int, start: int) -> tuple[str, bool, bool]:
        """The words, and whether they begin and end whole: "million" is not the start of "millionaire"."""
        low, high = self.reach(start)
        offset, text = excerpts.texts[document_id]
        whole = (is_word_edge(text, low - offset), is_word_edge(text, high - offset))
        return excerpts.slice(document_id, low, high), *whole


def accept_all(*, project: Project, user: User, versions: Versions, context: Context) -> Decision:
    """Accept spans that wait in the queue. Gives the batch's first decision."""

    def outcomes(spans: Sequence[Span]) -> dict[int, State]:
        unclear = Item.objects.filter(AMBIGUOUS, document__among={span.document_id for span in spans})
        left_out = set(unclear.values_list("answer", flat=True))
        waiting = (s for s in spans if s.status == Span.Status.NEEDS_REVIEW and s.id not in left_out)
        return {span.id: replace(State.of(span), status=Span.Status.VERIFIED.value) for span in waiting}

    return _decide_all(Journal(project, user, Decision.Source.BULK, context), "accept", versions, outcomes)


def apply_all(
    *, project: Project, user: User, correction: Correction, versions: Versions, context: Context
) -> Decision:
    """Make the same correction to other spans. Gives the batch's first decision."""
    journal = Journal(project, user, Decision.Source.BULK, context)
    return _decide_all(journal, correction.action, versions, correction.outcomes)


def apply_in(journal: Journal, correction: Correction, documents: dict[int, Document]) -> None:
    """Make it to every like span of these locked documents, and close the journal."""
    before = correction.before
    alike = Span.objects.filter(label=before.label, end=F("start") + before.extent[1] - before.extent[0])
    _decide_in(journal, correction.action, documents, alike, correction.outcomes)


@transaction.atomic
def _decide_all(journal: Journal, action: str, versions: Versions, outcomes: Outcomes) -> Decision:
    if not 0 < len(versions) <= MOST:
        raise InputError(f"A bulk decision takes 1 to {MOST} spans. Go back and tick those that you mean.")
    named = Span.objects.filter(project=journal.project, id__in=versions)
    documents = lock_documents(journal.project, set(named.values_list("document", flat=True)))
    if earlier := journal.earlier():
        return earlier
    unchanged = [span for span, version in named.values_list("id", "version") if version == versions[span]]
    _decide_in(journal, action, documents, named.filter(id__among=unchanged), outcomes)
    if not journal.decisions:
        raise ConflictError("All of those spans have changed since the preview, so nothing was done.")
    return journal.decisions[0]


def _decide_in(
    journal: Journal, action: str, documents: dict[int, Document], among: QuerySet[Span], outcomes: Outcomes
) -> None:
    among = among.filter(document__among=documents)
    locked = Item.objects.filter(answer__in=among, document__among=documents, state=Item.State.OPEN)
    items = {item.answer_id: item for item in locked.order_by("id").select_for_update(no_key=True)}
    spans = list(undecided(among, journal.user, to_correct=action != "accept").order_by("document", "start"))
    states = outcomes(spans)
    journal.expect(len(states))
    for span in spans:
        if span.id in states:
            document, item = documents[span.document_id], items.get(span.id)
            journal.record(action, document, span, item, state=states[span.id], item_changes=DONE)
    journal.close()


def _shifted(state: State, shift: int) -> State:
    parts = tuple((start + shift, end + shift) for start, end in state.parts)
    start, end = state.extent
    return replace(state, start=start + shift, end=end + shift, parts=parts)
