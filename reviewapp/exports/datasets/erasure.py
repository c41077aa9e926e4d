"""What an erasure does to frozen datasets."""

from functools import partial
from typing import Any

from django.db import connection
from django.utils import timezone

from reviewapp.audit import chain
from reviewapp.db.tables import reserve_ids
from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.exports.datasets.versions import audited, close, lock_datasets
from reviewapp.exports.models import Dataset, Entry
from reviewapp.projects.models import Project

_COPY = """
INSERT INTO datasets_entry (dataset_id, document_id, split, spans, rejected, beyond, complete, digest)
SELECT %s, document_id, split, spans, rejected, beyond, complete, digest FROM datasets_entry
WHERE dataset_id = %s AND document_id <> ALL(%s::bigint[])
"""


@eraser(Dataset, Entry)
def replace_datasets(erasing: Erasing) -> None:
    """Withdraw each dataset that holds one of the documents, in favour of a new version without them."""
    project, user = erasing.project, erasing.user
    lock_datasets(project.id)
    held = Entry.objects.filter(document__among=erasing.ids)
    for old in Dataset.objects.filter(id__in=held.values("dataset")).order_by("id"):
        [new_id] = reserve_ids(Dataset, 1)
        with connection.cursor() as cursor:
            cursor.execute(_COPY, [new_id, old.id, erasing.ids])
        kept: dict[str, Any] = {"description": old.description, "guidelines": old.guidelines, "replaces": old}
        kept["schema"] = old.schema
        kept["withdrawn_at"] = old.withdrawn_at  # If an admin had withdrawn it.
        new = close(new_id, project, user, old.name, **kept)
        event: dict[str, Any] = {
            "actor": user.username,
            "data": audited(new) | {"withdrawn": old.id},
            "documents": sorted(held.filter(dataset=old).values_list("document", flat=True)),
        }
        erasing.afterwards.append(partial(chain.append, project, "dataset.replaced", **event))
        _empty(old)


@project_eraser()
def empty_datasets(project: Project) -> None:
    lock_datasets(project.id)
    for dataset in project.datasets.exclude(content_hash=""):
        _empty(dataset)


def _empty(dataset: Dataset) -> None:
    Dataset.objects.filter(id=dataset.id).update(withdrawn_at=timezone.now(), content_hash="", salt="")
    dataset.entries.all().delete()
    for frozen in dataset.project.operations.filter(kind="dataset.freeze", result__id=dataset.id):
        frozen.result["content_hash"] = None  # It would confirm a guess at the text.
        frozen.save(update_fields=["result"])
