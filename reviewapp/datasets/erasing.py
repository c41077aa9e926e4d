"""What an erasure does to frozen datasets."""

from django.db import connection
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.datasets.models import Dataset
from reviewapp.datasets.versions import audited, close, lock_datasets
from reviewapp.db.tables import reserve_ids
from reviewapp.documents.models import Document

_COPY = """
INSERT INTO datasets_entry (dataset_id, document_id, split, spans, rejected, complete, digest)
SELECT %s, document_id, split, spans, rejected, complete, digest FROM datasets_entry
WHERE dataset_id = %s AND document_id <> %s
"""


def forget(document: Document, user: User) -> list[Dataset]:
    """Withdraw each dataset that holds the document, and give the new versions that replace them.

    Call it in the erasure's transaction, late: it appends to the trail.
    """
    lock_datasets(document.project_id)
    made = []
    for old in Dataset.objects.filter(entries__document=document).order_by("id"):
        [new_id] = reserve_ids(Dataset, 1)
        with connection.cursor() as cursor:
            cursor.execute(_COPY, [new_id, old.id, document.id])
        kept = {"description": old.description, "guidelines": old.guidelines, "replaces": old}
        made.append(close(new_id, old.project, user, old.name, **kept))
        Dataset.objects.filter(id=old.id).update(withdrawn_at=timezone.now(), content_hash="", salt="")
        old.entries.all().delete()
    for new in made:
        data = audited(new) | {"withdrawn": new.replaces_id}
        chain.append(new.project, "dataset.replaced", actor=user.username, data=data, documents=[document.id])
    return made
