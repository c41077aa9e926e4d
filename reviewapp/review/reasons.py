"""The key under which a document keeps a person's reason for a failed check."""

import orjson

from extraction.records.cells import Cells
from extraction.records.checking import Failure
from reviewapp.audit.chain import seal
from reviewapp.documents.models import Document


def reason_key(document: Document, failure: Failure, cells: Cells) -> str:
    """It is another as soon as one of the values is."""
    names = (*failure.cells, *failure.given)
    values = [[name, sorted(one.value for one in cells.get(name, ()) if one.value)] for name in names]
    return str(seal(document.salt, orjson.dumps([failure.rule, values]).decode()))
