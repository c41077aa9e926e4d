"""What every list of the API takes and gives. Lists page by id."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema

from extraction.errors import InputError
from reviewapp.api.schemas import Id
from reviewapp.db.paging import page_of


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
        pages = [page_of(rows, "id", str(self.after), self.limit) for rows in sources]
        found = sorted((row for page in pages for row in page.rows), key=lambda row: row.id)
        more = len(found) > self.limit or any(page.after for page in pages)
        return found[: self.limit], found[self.limit - 1].id if more else None


class Paged(Schema):
    next: int | None = Field(description="Pass it as `after` for the next page. Null on the last one.")
