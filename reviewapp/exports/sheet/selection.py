"""Which documents the sheet shows, and in what order. Its page and its files take the same selection."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.db.models import (
    Count,
    DecimalField,
    Exists,
    F,
    Func,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
)
from django.db.models.functions import Cast, Collate, Left, Length, Lower, Substr
from django.db.models.lookups import GreaterThanOrEqual, IContains, LessThanOrEqual

from extraction.errors import InputError
from extraction.labels import BOOLEAN, INTEGER, NUMBER, TABLE
from extraction.records.checking import CHECK_FAILED, FIT
from extraction.records.names import is_column, pattern_of
from extraction.records.wording import rule_in_words
from extraction.values.wording import in_words
from reviewapp.documents.models import Claim, Document
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import finished_documents
from reviewapp.exports.models import BatchRow
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import RECORDS, Answer, Issue, Item
from reviewapp.review.record_checks import kept_with_a_reason

STATES = {
    "waiting": "Waiting for review",
    "finished": "Finished",
    "unexported": "Finished, not yet exported",
    "accepted": "Accepted automatically",
    "empty": "With an empty cell",
}
ANY_CHECK = "any"
WITH_REASON = "with-reason"  # Any check, if someone gave a reason for keeping the values.
NUMERIC = ("money", "percent", "dosage", INTEGER, NUMBER)

_LIVE = (Answer.Status.NEEDS_REVIEW, *RECORDS)
_FILLED = Q(start__isnull=False) | Q(value__isnull=False)
_FIGURE = re.compile(r"(?P<whole>-?\d[\d,]*)(?:\.(?P<decimals>\d*))?(?P<unit> [a-z]{1,3})?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Selection:
    words: str = ""
    field: str = ""  # The only one that `words`, and a state of cells, look at.
    state: str = ""
    upload: int | None = None
    check: str = ""  # The rule of one that fails, ANY_CHECK or WITH_REASON.
    dated: str = ""  # The field that `since` and `until` look at. Empty: the day that a document was added.
    since: date | None = None
    until: date | None = None
    sort: str = ""  # A field. Empty: the order of import.
    descending: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Selection":
        """From the parameters of an address, which are the same for the page and the API."""
        alike = {name: given[name] for name in ("field", "state", "check", "dated", "since", "until", "sort")}
        return cls(words=given["q"].strip(), upload=given["import"], descending=given["down"], **alike)

    @property
    def is_filtered(self) -> bool:
        return replace(self, field="", dated="", sort="", descending=False) != Selection()

    def documents(self, project: Project) -> QuerySet[Document]:
        """Raises InputError for a name that the project does not have, since leaving it out gives more."""
        types = field_types(project)
        searched = [name for name in types if types[name] != TABLE]
        _require(self.field, searched, "field")
        _require(self.sort, [name for name in searched if not is_column(name)], "column to sort by")
        _require(self.dated, [name for name in types if types[name] == "date"], "field of dates")
        _require(self.state, STATES, "state")
        if self.check:
            _require(self.check, [ANY_CHECK, WITH_REASON, *rules_of(project)], "check")
        looked_at = {name: types[name] for name in ([self.field] if self.field else searched)}

        documents = self._in_state(project, looked_at)
        if self.words:
            documents = documents.filter(self._holding_words(project, looked_at))
        if self.upload is not None:
            claimed = Claim.objects.filter(upload=self.upload).values("document")
            documents = documents.filter(Q(upload=self.upload) | Q(id__in=claimed))
        if self.check:
            documents = documents.filter(self._failing(project))
        if self.since or self.until:
            documents = documents.filter(self._within_dates(project))
        return self._sorted(documents, types.get(self.sort, ""))

    def _in_state(self, project: Project, fields: Collection[str]) -> QuerySet[Document]:
        documents, cells = documents_of(project), _cells(project, fields)
        if self.state == "finished":
            return finished_documents(project)
        if self.state == "unexported":
            return unexported_documents(project)
        if self.state == "accepted":
            accepted = cells.filter(_FILLED, status=Answer.Status.AUTO_ACCEPTED)
            return documents.filter(id__in=accepted.values("document"))
        if self.state == "waiting":
            waiting = cells.filter(status=Answer.Status.NEEDS_REVIEW).values("document")
            asked = Item.objects.filter(project=project, state=Item.State.OPEN).values("document")
            return documents.filter(id__in=waiting if self.field else waiting.union(asked))
        if self.state == "empty":
            column: F | Func = F("label")
            if any(map(is_column, fields)):
                column = Func(column, Value(r"\[\d+\]"), Value("[]"), Value("g"), function="regexp_replace")
            filled = cells.filter(_FILLED).values("document").annotate(width=Count(column, distinct=True))
            full = documents.filter(id__in=filled.filter(width=len(fields)).values("document"))
            return documents.filter(id__in=documents.values("id").difference(full.values("id")))
        return documents

    def _failing(self, project: Project) -> Q:
        """A check that someone gave a reason against still fails."""
        kept = kept_with_a_reason(project, documents_of(project))
        if self.check == WITH_REASON:
            return Q(id__among=list(kept))
        failed = failed_checks()
        if self.check != ANY_CHECK:
            failed = failed.filter(raw=self.check)
            kept = {id: own for id, own in kept.items() if any(one.rule == self.check for one in own)}
        return Q(id__in=failed.values("document")) | Q(id__among=list(kept))

    def _holding_words(self, project: Project, types: dict[str, str]) -> Q:
        """Both a value's own form and the words that the sheet shows for it are looked in."""
        words, cells = self.words.casefold(), _cells(project, types)
        judged = [name for name in types if types[name] == BOOLEAN]
        shown = Q(value__icontains=self.words) & ~_in_fields(judged) | _in_quote(self.words)
        if judged:
            shown |= _in_fields(judged) & _as_yes_or_no(words)
        if worded := [name for name in types if types[name] in ("date", "duration")]:
            values = _cells(project, worded).exclude(value=None).values_list("value", flat=True).distinct()
            found = [value for value in values if words in in_words(value or "").casefold()]
            shown |= _in_fields(worded) & Q(value__in=found)
        if figure := _FIGURE.fullmatch(self.words):
            numeric = [name for name in types if types[name] in NUMERIC]
            shown |= _in_fields(numeric) & Q(value__iregex=_pattern_of_figure(figure))
        holding = Q(id__in=cells.filter(shown).values("document"))
        if self.field:
            return holding
        if project.link_types.exists() or project.attributes.exists():
            holding |= Q(id__in=_linked_holding(project, self.words))
        return holding | Q(name__icontains=self.words)

    def _within_dates(self, project: Project) -> Q:
        """A value that is only a month or a year is within the dates if any of its days is."""
        since, until = self.since or date.min, self.until or date.max
        if not self.dated:
            return Q(created_at__date__range=(since, until))
        day = Collate("value", "C")
        dates = _cells(project, [self.dated]).filter(
            GreaterThanOrEqual(day, Left(Value(since.isoformat()), Length("value"))),
            LessThanOrEqual(Left(day, 10), until.isoformat()),
            value__regex=r"^\d{4}(-|$)",
        )
        return Q(id__in=dates.values("document"))

    def _sorted(self, documents: QuerySet[Document], value_type: str) -> QuerySet[Document]:
        """An amount goes by its number. Dates are ISO, so they go by their text, as all else does."""
        if not self.sort:
            return documents.order_by("-id" if self.descending else "id")
        key: Func = Collate(Lower("value"), "C")
        if value_type in NUMERIC:
            figure = Func(
                "value", Value(r"^-?\d{1,18}(?:\.\d{1,9})?"), function="substring", output_field=TextField()
            )
            key = Cast(figure, DecimalField(max_digits=27, decimal_places=9))
        own = Answer.objects.filter(
            document=OuterRef("id"), label=self.sort, owner=None, kind=Answer.Kind.CELL, status__in=_LIVE
        )
        least = Subquery(own.values("document").annotate(least=Min(key)).values("least"))
        way = least.desc if self.descending else least.asc
        return documents.order_by(way(nulls_last=True), "id")


def field_types(project: Project) -> dict[str, str]:
    return dict(project.labels.exclude(field="").values_list("name", "value_type"))


def unexported_documents(project: Project) -> QuerySet[Document]:
    """The finished ones that are in no batch."""
    exported = BatchRow.objects.filter(document=OuterRef("id"), stands=True)
    return finished_documents(project).filter(~Exists(exported))


def failed_checks() -> QuerySet[Issue]:
    return Issue.objects.filter(kind=CHECK_FAILED, run=None)


def rules_of(project: Project) -> dict[str, str]:
    """The checks that a document can fail, each with the words for failing it."""
    schema = schema_of(project)
    if not (schema and schema.is_declared):
        return {}
    rules = {check.rule: f"Fails “{rule_in_words(check)}”" for check in schema.checks}
    return rules | {FIT: "A value does not fit"}


def _require(name: str, known: Collection[str], what: str) -> None:
    if name and name not in known:
        others = ", ".join(dict.fromkeys(known)) or "none"
        raise InputError(f"The sheet has no {what} {name[:100]!r}. It has: {others}.")


def _cells(project: Project, fields: Collection[str]) -> QuerySet[Answer]:
    return Answer.objects.filter(_in_fields(fields), project=project, owner=None, status__in=_LIVE)


def _in_fields(fields: Collection[str]) -> Q:
    """A cell in a row belongs to its column."""
    within = Q(label__in=[name for name in fields if not is_column(name)])
    columns = [pattern_of(name) for name in fields if is_column(name)]
    return within | Q(label__regex="|".join(columns)) if columns else within


def _in_quote(words: str) -> Q:
    """An answer that has no value is shown by its quote."""
    text = Document.objects.filter(id=OuterRef("document")).values("text")
    quote = Substr(Subquery(text), F("start") + 1, F("end") - F("start"), output_field=TextField())
    return Q(value=None, start__isnull=False) & Q(IContains(quote, words))


def _as_yes_or_no(words: str) -> Q:
    return Q(value__in=[value for value, said in (("true", "yes"), ("false", "no")) if words in said])


def _pattern_of_figure(figure: re.Match[str]) -> str:
    """The sheet groups thousands and fills up the decimals, so `1,200.50 EUR` must find 1200.5 too."""
    whole, decimals, unit = figure["whole"].replace(",", ""), figure["decimals"], figure["unit"] or ""
    if decimals is None:
        return whole + unit
    needed = decimals.rstrip("0")
    filled_up = rf"{whole}\.{needed}0*" if needed else rf"^[^.]*{whole}(\.0+)?"
    return rf"{whole}\.{decimals}{unit}|{filled_up}{unit or '( |%|$)'}"


def _linked_holding(project: Project, words: str) -> QuerySet[Answer, Any]:
    """The documents in whose tables of links and attributes the words are shown."""
    live = Answer.objects.filter(project=project, status__in=_LIVE)
    dependents = live.exclude(owner=None)
    ends = live.filter(id__in=dependents.values("owner").union(dependents.values("target")))
    values = ends.filter(value__regex=r"^(P|\d{4}-)").values_list("value", flat=True).distinct()
    worded = [value for value in values if words.casefold() in in_words(value or "").casefold()]
    said = Q(value__icontains=words)
    if figure := _FIGURE.fullmatch(words):
        said |= Q(value__iregex=_pattern_of_figure(figure))
    return (
        ends.filter(said | Q(value__in=worded) | _in_quote(words))
        .values("document")
        .union(dependents.filter(said | _as_yes_or_no(words.casefold())).values("document"))
    )
