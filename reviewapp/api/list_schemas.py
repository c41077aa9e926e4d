"""Lists page by id, so that a late page costs no more than the first."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema

from extraction.errors import InputError
from reviewapp.api.schemas import Id


class Paging(Schema):
    after: Id = Field(0, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)

    def check(self, request: HttpRequest) -> None:
        """A misspelt filter is refused, because ignoring it would quietly list everything."""
        if unknown := request.GET.keys() - type(self).model_fields.keys():
            known = ", ".join(type(self).model_fields)
            raise InputError(f"There is no parameter {min(unknown)[:60]!r} here. There are: {known}.")

    def given(self, *names: str, **lookups: str) -> dict[str, Any]:
        """Lookups for those filters that were given."""
        pairs = {name: name for name in names} | lookups
        return {lookup: value for name, lookup in pairs.items() if (value := getattr(self, name)) is not None}

    def page(self, *sources: QuerySet[Any]) -> tuple[list[Any], int | None]:
        """The rows, and the next page's `after`. Several sources let each one use an index."""
        found = [
            row for rows in sources for row in rows.filter(id__gt=self.after).order_by("id")[: self.limit + 1]
        ]
        rows = sorted(found, key=lambda row: row.id)[: self.limit]
        return rows, rows[-1].id if len(found) > self.limit else None


class Paged(Schema):
    next: int | None = Field(description="Pass it as `after` for the next page. Null on the last one.")
