"""Keyset pages: a late page costs no more than the first. templates/pager.html draws their links."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import BigIntegerField, F, Func, QuerySet, Value
from django.db.models.lookups import GreaterThan, GreaterThanOrEqual

from extraction.errors import InputError

SIZE = 50
SECONDS = 0.4  # After this a search gives what it has, and the place to go on from.
_FIRST_STRETCH, _LONGEST_STRETCH = 64, 4_096
_LAST = 2**63 - 1


@dataclass(frozen=True, slots=True)
class Page:
    rows: list[Any]
    after: str = ""  # Where the next page starts, if there may be one.
    unfinished: bool = False  # Time ran out before the page was full.


@dataclass(frozen=True, slots=True)
class Ordered:
    """Rows, with the integer columns of an index that orders them."""

    rows: QuerySet[Any]
    key: Sequence[str]

    def where(self, comparison: Any, values: Sequence[int]) -> "Ordered":
        if not values:
            return self
        pair = ([F(name) for name in self.key[: len(values)]], [Value(value) for value in values])
        left, right = (Func(*terms, function="ROW", output_field=BigIntegerField()) for terms in pair)
        return Ordered(self.rows.filter(comparison(left, right)), self.key)


def page_of(rows: QuerySet[Any], order: str, after: str = "", size: int = SIZE) -> Page:
    """A page of rows in the order of one integer column, such as `id`, or `-id` for the latest first."""
    column = order.removeprefix("-")
    for value in _place(after, columns=1):
        rows = rows.filter(**{f"{column}__{'gt' if column == order else 'lt'}": value})
    found = list(rows.order_by(order)[: size + 1])
    if len(found) <= size:
        return Page(found)
    last = found[size - 1]
    return Page(found[:size], str(last[column] if isinstance(last, dict) else getattr(last, column)))


def walk(wanted: Ordered, spine: Ordered, after: str = "", size: int = SIZE, patience: float = 1) -> Page:
    """A page that takes no longer in a large project, however little a filter matches.

    It seeks `wanted` rows along `spine`, a stretch at a time. The spine's key ends in its id, and begins
    the key of the wanted rows.
    """
    place = _place(after, columns=len(wanted.key))
    if wanted.rows.query.is_empty():
        return Page([])
    found: list[Any] = []
    stretch, began = _FIRST_STRETCH, time.monotonic()
    while True:
        now = time.monotonic()
        ahead = spine.where(GreaterThanOrEqual, place[: len(spine.key)]).rows.order_by(*spine.key)
        keys = list(ahead.values_list(*spine.key)[: stretch + 1])
        horizon = keys[-1] if len(keys) > stretch else ()
        found += _among(wanted, keys, place, size + 1 - len(found))
        if len(found) > size:
            return Page(found[:size], "_".join(str(getattr(found[size - 1], name)) for name in wanted.key))
        if not horizon:
            return Page(found)
        place = [*horizon, *[_LAST] * (len(wanted.key) - len(horizon))]
        if time.monotonic() - began > SECONDS * patience:
            return Page(found, "_".join(map(str, place)), unfinished=True)
        if time.monotonic() - now < SECONDS / 3:
            stretch = min(stretch * 4, _LONGEST_STRETCH)


def _place(after: str, columns: int) -> list[int]:
    if after and not re.fullmatch(rf"(-?[0-9]{{1,19}}_){{{columns}}}", f"{after}_"):
        raise InputError("The address names a page that does not exist. Start again from the first page.")
    return [int(number) for number in after.split("_") if number]


def _among(wanted: Ordered, keys: list[tuple[int, ...]], place: list[int], most: int) -> list[Any]:
    """The first wanted rows after `place` in one stretch.

    The stretch is named by its ids. Given a range or an order, Postgres may walk a whole index for it.
    """
    if keys and len(keys[0]) < len(wanted.key):
        within = wanted.where(GreaterThan, place).rows.filter(
            **{f"{wanted.key[0]}__in": [k[0] for k in keys]}
        )
        return list(within.order_by(*wanted.key)[:most])
    ids = [key[-1] for key in keys if list(key) != place]
    rows = wanted.rows.in_bulk(ids)
    return [rows[number] for number in ids if number in rows][:most]
