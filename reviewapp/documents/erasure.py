"""What an erasure does to the documents' own rows, and to the apps below this one."""

from typing import Any

from reviewapp.audit.models import Access, Event, Head
from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase, project_eraser
from reviewapp.documents.models import Claim, Document, SearchEntry, Submission
from reviewapp.projects.models import (
    Attribute,
    Label,
    LinkType,
    Project,
    Renaming,
    SavedServer,
    StoredList,
    StoredSchema,
    Tally,
)

_EMPTIED: dict[str, Any] = {
    "state": Document.State.ERASED,
    **dict.fromkeys(("name", "text", "digest", "salt", "failure", "currency"), ""),
    "meta": "{}",
    "pages": [],
    "doubts": [],
    "omissions": [],
    "e_invoice": {},
    "excused": [],
    "complete": False,
    "escalated": False,
}

nothing_to_erase(Event, Head, Access, because="The trail holds numbers, and text only as salted hashes.")
nothing_to_erase(SavedServer, because="It holds a server's address and key.")
nothing_to_erase(Claim, because="It holds two ids.")
nothing_to_erase(Label, Renaming, Tally, because="An admin typed the labels, and a tally holds counts.")


@eraser(Document, SearchEntry, Submission)
def empty_documents(erasing: Erasing) -> None:
    SearchEntry.objects.filter(document__among=erasing.ids).delete()
    Submission.objects.filter(document__among=erasing.ids).delete()
    Document.objects.filter(id__among=erasing.ids).update(**_EMPTIED)


@eraser(Project)
def forget_corrections(erasing: Erasing) -> None:
    """They are learned again from what is left."""
    Project.objects.filter(id=erasing.project.id).update(corrections=[])


@project_eraser(LinkType, Attribute, StoredList, StoredSchema)
def delete_definitions(project: Project) -> None:
    project.link_types.all().delete()
    project.attributes.all().delete()
    project.lists.all().delete()
    StoredSchema.objects.filter(project=project).delete()
