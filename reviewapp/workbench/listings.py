"""Pages of items, spans and documents, and the few words of text that each row shows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Value
from django.db.models.functions import Lower, StrIndex
from django.http import QueryDict

from extraction.errors import InputError
from extraction.fields.sheet import value_in_words
from extraction.labels import TABLE
from reviewapp.audit.chain import log_access
from reviewapp.db.paging import Ordered, Page, walk
from reviewapp.documents.models import Document
from reviewapp.documents.readers import by_old_readers
from reviewapp.documents.search_index import narrowed
from reviewapp.documents.snippets import Snippets
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.review.assignments import UNFINISHED
from reviewapp.review.definitions import Definitions
from reviewapp.review.filters import open_items, read_filter
from reviewapp.review.models import GONE, Answer, Assignment, Item, Span

STATUSES = {
    "needs_review": "Needs review",
    "auto_accepted": "Accepted automatically",
    "verified": "Verified",
    "rejected": "Rejected",
}
DOCUMENT_STATES = {
    "unfinished": ("Not finished", UNFINISHED),
    "finished": ("Finished", ~UNFINISHED),
    "unread": ("Not read in full", Q(complete=False)),
    "read": ("Read in full", Q(complete=True)),
    "escalated": ("Needs a full read", Q(escalated=True, complete=False)),
    "pending": ("Being read", Q(state=Document.State.PENDING)),
    "failed": ("Failed", Q(state=Document.State.FAILED)),
    "old_reader": ("Read by an earlier version", by_old_readers()),
}
_QUEUE_ORDER = ("priority", "document_id", "position", "id")


@dataclass(frozen=True, slots=True)
class Row:
    document_id: int
    document_name: str
    span: Span | None
    snippet: list[tuple[bool, str]]
    status: str = ""
    item: Item | None = None
    value: str = ""  # In words.
    is_table: bool = False

    @property
    def status_title(self) -> str:
        return STATUSES[self.status]


def item_page(project: Project, items: QuerySet[Item], after: str = "", q: str = "", **limits: Any) -> Page:
    """`q` is a text that all the `items` hold, if there is one."""
    wanted = Ordered(items.select_related("answer"), _QUEUE_ORDER)
    return walk(wanted, Ordered(narrowed(open_items(project), project.id, q), _QUEUE_ORDER), after, **limits)


def span_page(
    project: Project, spans: QuerySet[Span], after: str = "", status: str = "", q: str = "", **limits: Any
) -> Page:
    """`status` is one that all the `spans` have, and `q` a text that they all hold, if there is one."""
    documents = _worth_searching(project, q)
    if status:  # What waits for review comes after all that has been reviewed.
        having = Span.objects.filter(project=project, status=status).order_by("document_id")
        first = having.values_list("document_id", flat=True).first()
        if first is None:
            return Page([])
        documents = documents.filter(id__gte=first)
    return walk(Ordered(spans, ("document_id", "start", "id")), Ordered(documents, ("id",)), after, **limits)


def matching_documents(project: Project, wanted: dict[str, Any]) -> QuerySet[Document]:
    documents = documents_of(project).defer("pages")
    if "q" in wanted:
        documents = documents.filter(Q(name__icontains=wanted["q"]) | Q(text__icontains=wanted["q"]))
    if "import" in wanted:
        documents = documents.filter(upload=wanted["import"])
    if "state" in wanted:
        documents = documents.filter(DOCUMENT_STATES[wanted["state"]][1])
    if "assignee" in wanted:
        documents = documents.filter(assignment__user=wanted["assignee"] or None)
    return documents


def chosen_documents(project: Project, query: QueryDict) -> QuerySet[Document]:
    """An address has the ticked documents of the list, or `all` and a filter."""
    if "all" in query:
        return matching_documents(project, read_filter(project, query))
    return documents_of(project).filter(id__among=document_numbers(query.getlist("ticked")))


def document_numbers(given: list[str]) -> list[int]:
    if not all(re.fullmatch("[0-9]{1,18}", number) for number in given):
        raise InputError("The selection does not come from the list of documents. Tick them again.")
    return list(map(int, given))


def document_page(project: Project, wanted: dict[str, Any], after: str) -> Page:
    documents = matching_documents(project, wanted)
    spine = _worth_searching(project, wanted.get("q", ""))
    return walk(Ordered(documents, ("id",)), Ordered(spine, ("id",)), after)


def _worth_searching(project: Project, q: str) -> QuerySet[Document]:
    return narrowed(Document.objects.filter(project=project), project.id, q, "id")


def disguised(project: Project, document_ids: Collection[int]) -> set[int]:
    """The accepted spans that wait as checks, where this person must take them for any other item."""
    if project.shows_scores:
        return set()
    checks = open_items(project).filter(
        document__among=document_ids, answer__status=Span.Status.AUTO_ACCEPTED
    )
    return set(checks.values_list("answer", flat=True))


def statuses(project: Project, spans: Sequence[Span]) -> dict[int, str]:
    hidden = disguised(project, {span.document_id for span in spans})
    return {span.id: "needs_review" if span.id in hidden else span.status for span in spans}


def answer_in_words(definitions: Definitions, answer: Answer) -> str:
    return value_in_words(_field_type(definitions, answer), answer.value or "")


def _field_type(definitions: Definitions, answer: Answer | None) -> str:
    is_field = answer is not None and answer.kind == Answer.Kind.CELL and not answer.owner_id
    field = definitions.fields.get(answer.label) if answer and is_field else None
    return field.value_type if field else ""


def span_rows(project: Project, actor: str, spans: Sequence[Span]) -> list[Row]:
    excerpts = Snippets((span.document_id, span.start, span.end) for span in spans)
    status, definitions = statuses(project, spans), Definitions(project)
    log_access(project, actor, excerpts.names, "search")
    return [
        Row(
            span.document_id,
            excerpts.names[span.document_id],
            span,
            excerpts.snippet(span.document_id, span.parts or [(span.start, span.end)]),
            status[span.id],
            value=answer_in_words(definitions, span),
        )
        for span in spans
    ]


def item_rows(project: Project, actor: str, items: Sequence[Item]) -> list[Row]:
    excerpts = Snippets((item.document_id, item.span.start, item.span.end) for item in items if item.span)
    whole = Document.objects.filter(id__in=[item.document_id for item in items if not item.span])
    names = excerpts.names | dict(whole.values_list("id", "name"))
    log_access(project, actor, excerpts.names, "queue")
    rows, definitions = [], Definitions(project)
    for item in items:
        span = item.span
        snippet = excerpts.snippet(item.document_id, span.parts or [(span.start, span.end)]) if span else []
        value = answer_in_words(definitions, item.answer) if item.answer else ""
        is_table = _field_type(definitions, item.answer) == TABLE
        name = names[item.document_id]
        rows.append(Row(item.document_id, name, span, snippet, item=item, value=value, is_table=is_table))
    return rows


def document_rows(project: Project, actor: str, documents: Sequence[Document], text: str) -> list[Any]:
    """With `text`, each shows the first place where that occurs."""
    ids = [document.id for document in documents]
    spans = Span.objects.filter(document__in=ids).exclude(status__in=GONE)
    marked, waiting = _by_document(spans), _by_document(Item.objects.filter(document__in=ids, state="open"))
    people = dict(Assignment.objects.filter(document__in=ids).values_list("document", "user__username"))
    hits = {}
    if text:
        places = Document.objects.filter(id__in=ids).values_list(
            "id", StrIndex(Lower(F("text")), Lower(Value(text)))
        )
        hits = {document_id: (at - 1, at - 1 + len(text)) for document_id, at in places if at}
    excerpts = Snippets((document_id, *hit) for document_id, hit in hits.items())
    log_access(project, actor, hits, "search")
    return [
        {
            "document": document,
            "spans": marked[document.id],
            "waiting": waiting[document.id],
            "assignee": people.get(document.id, ""),
            "snippet": document.id in hits and excerpts.snippet(document.id, [hits[document.id]]),
        }
        for document in documents
    ]


def _by_document(rows: QuerySet[Any]) -> Counter[int]:
    return Counter(dict(rows.order_by().values_list("document").annotate(count=Count("*"))))
