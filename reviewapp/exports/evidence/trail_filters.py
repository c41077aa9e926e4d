"""Narrowing the trail and the access log by person, action, document and date."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time
from typing import Any, TypeVar

from django.db import connection
from django.db.models import QuerySet

from extraction.errors import InputError
from reviewapp.audit.models import Access, Event
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project

SYSTEM = "(system)"  # No user can have this name.
Row = TypeVar("Row", Event, Access)


@dataclass(frozen=True)
class Filters:
    person: str = ""
    action: str = ""  # Such as decision.accept, or decision for all of that kind.
    document: str = ""  # The user's own id, or "#12" for the number that the trail uses.
    since: date | None = None
    until: date | None = None  # Inclusive. Both are days in UTC.

    def __post_init__(self) -> None:
        if "\0" in self.person + self.action + self.document:
            raise InputError("A filter cannot hold a NUL character.")

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> "Filters":
        given = {field.name: query[field.name] for field in fields(cls) if query.get(field.name)}
        for name in given.keys() & {"since", "until"}:
            try:
                given[name] = date.fromisoformat(given[name])
            except ValueError:
                raise InputError(f"{name} must be a day, such as 2027-05-03.") from None
        return cls(**given)

    def __bool__(self) -> bool:
        return self != Filters()

    def events(self, project: Project) -> QuerySet[Event]:
        rows = self._narrow(Event.objects.filter(project_id=project.id))
        if self.action:
            known = distinct(project, "action")
            rows = rows.filter(action__in=[a for a in known if self.action in (a, a.partition(".")[0])])
        if self.document:
            rows = rows.filter(documents__contains=[self._document_number(project)])
        return rows

    def accesses(self, project: Project) -> QuerySet[Access]:
        rows = self._narrow(Access.objects.filter(project_id=project.id))
        return rows.filter(document_id=self._document_number(project)) if self.document else rows

    def _narrow(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        if self.person:
            rows = rows.filter(actor="" if self.person == SYSTEM else self.person)
        if self.since:
            rows = rows.filter(at__gte=datetime.combine(self.since, time.min, UTC))
        if self.until:
            rows = rows.filter(at__lte=datetime.combine(self.until, time.max, UTC))
        return rows

    def _document_number(self, project: Project) -> int:
        if named := documents_of(project).filter(name=self.document).values_list("id", flat=True).first():
            return named
        digits = self.document.removeprefix("#")
        return int(digits) if digits != self.document and digits.isdecimal() and len(digits) < 19 else 0


def distinct(project: Project, column: str) -> list[str]:
    """The actors or the actions in a trail, with one step down an index for each."""
    first = f"SELECT min({column}) FROM audit_event WHERE project_id = %(id)s"
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE found(value) AS ({first} UNION ALL SELECT ({first} AND {column} > value) "
            "FROM found WHERE value IS NOT NULL) SELECT value FROM found WHERE value IS NOT NULL",
            {"id": project.id},
        )
        return [value for (value,) in cursor]


def document_names(project: Project, numbers: Iterable[int]) -> dict[int, str]:
    """The users' own ids, which the trail does not hold. An erased document has none."""
    found = Document.objects.filter(project=project, id__in=set(numbers))
    return dict(found.exclude(state=Document.State.ERASED).values_list("id", "name"))
