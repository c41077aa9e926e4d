"""An index of the documents' runs of three characters, which tells a search where it need not look.

Postgres's own `pg_trgm` would do the same, but an extension has to be installed and allowed, and it would
work while an import waits. This is an ordinary GIN index that a worker fills afterwards.
"""

from typing import Any, TypeVar
from zlib import crc32

from django.db import transaction
from django.db.models import QuerySet

from reviewapp.db.rows import query
from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Document, SearchEntry

Rows = TypeVar("Rows", bound=QuerySet[Any])

MOST_CANDIDATES = 2_000  # With more, a list fills its page sooner by reading the documents in order.
_CODES = 2**20
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 500, 1_000_000
# Postgres takes the two Turkish forms of i for the plain one, and `casefold` does not.
_PLAIN_I = {0x131: "i", 0x307: None}

# Materialised, or the limit would tempt Postgres to read the table in the hope of early matches.
_CANDIDATES = """
WITH indexed AS MATERIALIZED (
    SELECT document_id FROM documents_searchentry WHERE trigrams @> %s::integer[] AND project_id = %s
)
SELECT document_id FROM documents_searchentry WHERE trigrams IS NULL AND project_id = %s
UNION ALL SELECT document_id FROM indexed LIMIT %s
"""


def narrowed(rows: Rows, project_id: int, text: str, document: str = "document") -> Rows:
    """Leaves out rows whose document cannot hold the text, in its name or its words, whatever the case."""
    codes = _trigrams(project_id, text)
    if not codes:
        return rows
    found = query(_CANDIDATES, codes, project_id, project_id, MOST_CANDIDATES + 1, prepared=False)
    if len(found) > MOST_CANDIDATES:
        return rows
    return rows.filter(**{f"{document}__among": [id for (id,) in found]}) if found else rows.none()


@transaction.atomic
def index_some() -> int:
    """Index a batch of the documents that wait for it. Gives how many that was."""
    waiting = SearchEntry.objects.filter(trigrams=None).select_for_update(skip_locked=True)
    entries = {entry.document_id: entry for entry in waiting[:_BATCH_DOCUMENTS]}
    ids, characters = [], 0
    for id, length in Document.objects.filter(id__among=entries).values_list("id", "length"):
        if characters < _BATCH_CHARACTERS:
            ids.append(id)
            characters += length
    for id, name, text in Document.objects.filter(id__among=ids).values_list("id", "name", "text"):
        entries[id].trigrams = _trigrams(entries[id].project_id, f"{name}\n{text}")
    update_rows(SearchEntry, ["trigrams"], (entries[id] for id in ids))
    return len(ids)


def _trigrams(project_id: int, text: str) -> list[int]:
    """Each project has codes of its own, so that what is common in one stays rare in another."""
    text = text.casefold().translate(_PLAIN_I)
    return sorted({crc32(text[at : at + 3].encode(), project_id) % _CODES for at in range(len(text) - 2)})
