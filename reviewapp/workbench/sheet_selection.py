"""Which documents a page of the sheet shows, and in what order."""

from dataclasses import dataclass
from typing import Any

from django.db import connection

from extraction.labels import BOOLEAN, INTEGER, NUMBER, TABLE
from reviewapp.projects.models import Project

SIZE = 50
STATES = {"waiting": "Waiting for review", "empty": "Empty", "accepted": "Accepted automatically"}

_NUMERIC = ("money", "percent", "dosage", INTEGER, NUMBER)
# A cell in a row belongs to its column.
_FIELD = r"CASE WHEN %(has_rows)s THEN regexp_replace(label, '\[\d+\]', '[]', 'g') ELSE label END"
_WORDS = f"""
CASE WHEN {_FIELD} <> ALL(%(yes_or_no)s::text[]) THEN lower(value)
    WHEN value = 'true' THEN 'yes' ELSE 'no' END
"""
_CELLS = f"""
SELECT document_id FROM review_answer WHERE project_id = %(project)s AND {_FIELD} = ANY(%(fields)s::text[])
    AND owner_id IS NULL AND status = ANY(%({{statuses}})s::text[])
"""
_FILLED = "AND (start IS NOT NULL OR value IS NOT NULL)"
_LIVE = f"{_CELLS.format(statuses='live')} {_FILLED}"
_CONDITIONS = {
    "waiting": f"d.id IN ({_CELLS.format(statuses='waiting')})",
    "accepted": f"d.id IN ({_CELLS.format(statuses='accepted')} {_FILLED})",
    "empty": f"NOT EXISTS (SELECT FROM ({_LIVE} GROUP BY 1 HAVING count(DISTINCT {_FIELD}) = %(width)s) f "
    "WHERE f.document_id = d.id)",
    "words": f"(strpos(lower(d.name), lower(%(words)s)) > 0 "
    f"OR d.id IN ({_LIVE} AND strpos({_WORDS}, lower(%(words)s)) > 0))",
}
# An amount goes by its number. Dates are ISO, so they go by their text, as all else does.
_KEYS = r"""
LEFT JOIN (
    SELECT document_id, min(lower(value) COLLATE "C") AS words, min(
        CASE WHEN %(numeric)s THEN substring(value FROM '^-?\d{1,18}(?:\.\d{1,9})?')::numeric END
    ) AS number
    FROM review_answer WHERE project_id = %(project)s AND label = %(sort)s AND status = ANY(%(live)s::text[])
        AND owner_id IS NULL
    GROUP BY 1
) k ON k.document_id = d.id
"""


@dataclass(frozen=True, slots=True)
class Selection:
    fields: list[str]  # Those that the filter looks at.
    state: str = ""
    words: str = ""
    sort: str = ""  # A field. Empty: the order of import.
    descending: bool = False
    page: int = 1


def document_ids(project: Project, selection: Selection) -> list[int]:
    """A page of them, and one more if there is a next page."""
    asked = [selection.state] * bool(selection.state) + ["words"] * bool(selection.words)
    conditions = " ".join(f"AND {_CONDITIONS[name]}" for name in asked)
    way = "DESC" if selection.descending else "ASC"
    order = f"k.number {way} NULLS LAST, k.words {way} NULLS LAST, d.id" if selection.sort else f"d.id {way}"
    statement = (
        f"SELECT d.id FROM documents_document d {_KEYS * bool(selection.sort)} "
        f"WHERE d.project_id = %(project)s AND d.state NOT IN ('removed', 'erased') {conditions} "
        f"ORDER BY {order} LIMIT {SIZE + 1} OFFSET %(passed)s"
    )
    types = dict(project.labels.exclude(field="").values_list("name", "value_type"))
    tables = [  # One waits while it may have more rows.
        name
        for name in types
        if types[name] == TABLE and any(x.startswith(f"{name}[]") for x in selection.fields)
    ]
    given: dict[str, Any] = {
        "project": project.id,
        "fields": [*selection.fields, *tables],
        "has_rows": bool(tables),
        "yes_or_no": [name for name in types if types[name] == BOOLEAN],
        "width": len(selection.fields),
        "live": ["needs_review", "auto_accepted", "verified"],
        "waiting": ["needs_review"],
        "accepted": ["auto_accepted"],
        "words": selection.words,
        "sort": selection.sort,
        "numeric": types.get(selection.sort) in _NUMERIC,
        "passed": SIZE * (selection.page - 1),
    }
    with connection.cursor() as cursor:
        cursor.execute(statement, given)
        return [id for (id,) in cursor]
