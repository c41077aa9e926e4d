"""Mending the amounts that stand in USD only because that was once every project's default."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from extraction.values.reader import MONEY_TYPES, ValueReader
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.projects.setup import check_currency
from reviewapp.review.currencies import currency_of, lacks_currency
from reviewapp.review.journal import Journal
from reviewapp.review.models import GONE, Answer, Span
from reviewapp.review.shapes import State, as_parts

MOST_SHOWN = 200
_AT_A_TIME = 100  # Documents.


@dataclass(frozen=True, slots=True)
class Mend:
    span: Span
    document_name: str
    quote: str
    value: str | None  # None: its currency is not known, so it goes to review.


def _in_dollars(project: Project) -> QuerySet[Span]:
    """What a person typed was their own word."""
    labels = [label.name for label in project.labels.all() if label.reads_as in MONEY_TYPES]
    spans = Span.objects.filter(project=project, label__in=labels, value__endswith=" USD", typed=False)
    return spans.filter(document__currency="", overridden="").exclude(status__in=GONE)


def documents_in_dollars(project: Project) -> QuerySet[Document]:
    return documents_of(project).filter(id__in=_in_dollars(project).values("document"))


def mends(project: Project, document_ids: Collection[int], currency: str) -> Iterator[Mend]:
    """Each amount that its text does not put in USD. `currency` is for documents that name none."""
    value_types = {label.name: label.reads_as for label in project.labels.all()}
    spans = defaultdict(list)
    for span in _in_dollars(project).filter(document__among=document_ids).order_by("start", "id"):
        spans[span.document_id].append(span)
    conventions = replace(project.conventions, currency=currency) if currency else project.conventions
    for document in Document.objects.filter(id__among=spans).only("name", "text").order_by("id"):
        reader = ValueReader(document.text, project.conventions)
        assuming = ValueReader(document.text, conventions)
        for span in spans[document.id]:
            value_type = value_types[span.label]
            reading = reader.read(value_type, span.start, span.end, as_parts(span.parts))
            if lacks_currency(value_type, reading):
                reading = assuming.read(value_type, span.start, span.end, as_parts(span.parts))
            is_other = currency_of(reading.value) not in ("", "USD")
            if is_other or lacks_currency(value_type, reading):
                yield Mend(span, document.name, document.text[span.start : span.end], reading.value)


def mend_in(journal: Journal, documents: dict[int, Document], currency: str) -> None:
    """Who settled an amount, and whether anyone has, stays as it is. It closes the journal."""
    for mend in mends(journal.project, documents, currency):
        span = mend.span
        state = replace(State.of(span), value=mend.value)
        if mend.value is None:
            state = state.with_status(Answer.Status.NEEDS_REVIEW)
        journal.record(
            "adjust", documents[span.document_id], span, state=state, answer_changes={"settled": span.settled}
        )
    journal.close()


def preview(project: Project, currency: str) -> tuple[list[Mend], int]:
    """The first of them, and how many there are."""
    code = check_currency(currency)
    ids = list(documents_in_dollars(project).order_by("id").values_list("id", flat=True))
    first: list[Mend] = []
    count = 0
    for at in range(0, len(ids), _AT_A_TIME):
        found = list(mends(project, ids[at : at + _AT_A_TIME], code))
        first += found[: MOST_SHOWN - len(first)]
        count += len(found)
    return first, count
