"""The filters that a URL carries, for the queue, the review page and the search."""

from typing import Any

from django import forms
from django.db.models import BooleanField, Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower, Substr
from django.db.models.lookups import Contains
from django.http import QueryDict

from extraction.errors import InputError
from extraction.records.names import field_of, is_column, pattern_of
from reviewapp.documents.search_index import narrowed
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.review.models import GONE, Answer, Item, Span

_WHY_QUEUED = (Item.Reason.DOUBT, Item.Reason.SPOT_CHECK)
_ROUTED = (Span.Status.AUTO_ACCEPTED, Span.Status.NEEDS_REVIEW)
_DOCUMENT_STATES = (
    "unfinished",
    "finished",
    "unread",
    "read",
    "escalated",
    "pending",
    "failed",
    "old_reader",
)
_LONG = 100_000  # Characters. Postgres reads a text from its start for each slice of it.

# The spans that hold a text, in long documents, each of which is searched once.
_IN_LONG_DOCUMENTS = """
WITH hits AS MATERIALIZED (
    SELECT d.id, (
        SELECT range_agg(int4range(at, at + 1)) FROM (
            SELECT (sum(length(piece) + %s) OVER (ORDER BY n))::int - %s AS at
            FROM string_to_table(lower(d.text), lower(%s)) WITH ORDINALITY AS pieces (piece, n)
        ) places
    ) AS starts FROM documents_document d WHERE d.project_id = %s AND d.length > %s
)
SELECT s.id FROM hits JOIN review_answer s ON s.document_id = hits.id
WHERE starts && int4range(s.start, greatest(s.start, s."end" - %s + 1))
"""


def _key() -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)


class _Filter(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    label = forms.CharField(required=False, max_length=100)
    attribute = forms.CharField(required=False, max_length=300)
    engine = forms.CharField(required=False, max_length=100)
    min = forms.FloatField(required=False, min_value=0, max_value=1)
    max = forms.FloatField(required=False, min_value=0, max_value=1)
    reason = forms.ChoiceField(required=False, choices=Item.Reason.choices)
    stage = forms.ChoiceField(required=False, choices=Item.Stage.choices)
    status = forms.ChoiceField(required=False, choices=Span.Status.choices)
    state = forms.ChoiceField(
        required=False,
        choices=[(name, name) for name in _DOCUMENT_STATES],
    )
    assignee = _key()
    document = _key()
    span = _key()

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query)
        self.fields["import"] = _key()


def read_filter(project: Project, query: QueryDict) -> dict[str, Any]:
    """The conditions that are set. A bad one is refused: leaving it out would widen a bulk decision."""
    form = _Filter(query)
    for name, errors in form.errors.items():
        raise InputError(f"The filter {name} is not valid. {errors[0]}")
    wanted = {name: value for name, value in form.cleaned_data.items() if value not in (None, "")}
    if wanted.keys() & {"min", "max"} and not project.shows_scores:
        raise InputError("This project hides confidence from reviewers. Take min and max out of the filter.")
    telling = wanted.get("reason") in _WHY_QUEUED or wanted.get("status") in _ROUTED
    if telling and not project.shows_scores:
        raise InputError("This project hides from reviewers why a span is in the queue. Use another filter.")
    return wanted


def open_items(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(project=project, state=Item.State.OPEN)


def filtered_items(project: Project, query: QueryDict) -> QuerySet[Item] | None:
    """The open items that the URL asks for, or None if it sets no filter."""
    wanted = read_filter(project, query)
    conditions = _conditions(project, wanted, "answer__")
    conditions &= Q(**{name: wanted[name] for name in ("reason", "stage", "assignee") if name in wanted})
    if "span" in wanted:
        conditions &= Q(answer=wanted["span"])
    if not conditions:
        return None
    if _no_span_has_label(project, wanted) or _no_item_has_reason(project, wanted):
        return Item.objects.none()
    return narrowed(open_items(project).filter(conditions), project.id, wanted.get("q", ""))


def filtered_spans(project: Project, wanted: dict[str, Any]) -> QuerySet[Span]:
    if _no_span_has_label(project, wanted):
        return Span.objects.none()
    spans = Span.objects.filter(_conditions(project, wanted, ""), project=project)
    return spans.exclude(status=Span.Status.RETIRED)


def has_attribute(condition: str, span: str = "id") -> Exists:
    """For spans, from NAME or NAME=VALUE. A value that waits for review counts too."""
    name, has_value, value = condition.partition("=")
    cells = Answer.objects.filter(owner=OuterRef(span), target=None, label=name).exclude(status__in=GONE)
    if not has_value:
        return Exists(cells.exclude(value=None).exclude(value="false"))
    return Exists(cells.filter(value__in=[value, {"yes": "true", "no": "false"}.get(value, value)]))


def _no_span_has_label(project: Project, wanted: dict[str, Any]) -> bool:
    """Asking the counts spares searching every row."""
    statuses = [wanted["status"]] if "status" in wanted else []
    if "label" not in wanted:
        return False
    tally = counts(project.id)
    return not any(tally.by_label(kind, *statuses)[field_of(wanted["label"])] for kind in Answer.Kind.values)


def _no_item_has_reason(project: Project, wanted: dict[str, Any]) -> bool:
    return "reason" in wanted and not counts(project.id).by_label("item", Item.State.OPEN)[wanted["reason"]]


def _conditions(project: Project, wanted: dict[str, Any], span: str) -> Q:
    """`span` is the path from the rows that are filtered to their span."""
    lookups = {
        "status": f"{span}status",
        "min": f"{span}confidence__gte",
        "max": f"{span}confidence__lte",
        "engine": f"{span}prediction__engines__has_key",
        "import": "document__upload",
        "document": "document",
    }
    conditions = Q(**{lookup: wanted[name] for name, lookup in lookups.items() if name in wanted})
    if "label" in wanted:
        conditions &= has_label(wanted["label"], span)
    if "attribute" in wanted:
        conditions &= Q(has_attribute(wanted["attribute"], f"{span}id"))
    return conditions & _holding(project, wanted["q"], span) if "q" in wanted else conditions


def _holding(project: Project, text: str, span: str) -> Q:
    start, end, size = F(f"{span}start"), F(f"{span}end"), len(text)
    in_short = Contains(Lower(Substr("document__text", start + 1, end - start)), Lower(Value(text)))
    in_long = RawSQL(_IN_LONG_DOCUMENTS, [size, size, text, project.id, _LONG, size])
    long = When(document__length__gt=_LONG, then=Q(**{f"{span}id__in": in_long}))
    return Q(Case(long, default=in_short, output_field=BooleanField()))


def has_label(name: str, through: str = "") -> Q:
    """For answers, or for what reaches them `through` a prefix. A column stands for all its cells."""
    return Q(**{f"{through}label__regex": pattern_of(name)} if is_column(name) else {f"{through}label": name})
