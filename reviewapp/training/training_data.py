"""What a project's next model learns from, and what it is scored on."""

import hashlib
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, Q

from extraction.labels import CHOICE, TABLE, Conventions, Label
from extraction.layout import PageLayout
from extraction.records.choices import ChoiceList
from extraction.records.names import is_column
from extraction.spans import Document, FieldValue, Span
from reviewapp.documents.originals.boxes import stored_layout
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import eval_entries
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import list_of
from reviewapp.review import models as stored
from reviewapp.training.models import DealtDocument

MOST_CHARACTERS = 6_000_000  # Of more, the latest documents are taken.
_FEWEST_HELD_OUT = 15  # With fewer in the dev split, it is learned from too, and scores are cross-validated.


@dataclass(frozen=True)
class TrainingData:
    """Each document's id is its row id."""

    train: list[Document]
    held_out: list[Document]
    chosen: set[str]  # Dealt for their doubt.
    labels: list[Label]
    encoder: str
    conventions: Conventions
    lists: dict[str, ChoiceList]  # Of the choices whose entries were uploaded, by the field's name.

    @property
    def digest(self) -> str:
        facts = [
            [(d.id, d.complete, d.spans, d.rejected, d.fields, d.relations) for d in group]
            for group in (self.train, self.held_out)
        ]
        lists = [(name, own.entries) for name, own in self.lists.items()]
        laid_out = [document.id for document in self.train if document.layout]
        everything = (facts, self.labels, self.encoder, self.conventions, *lists, *laid_out)
        return hashlib.sha256(ascii(everything).encode()).hexdigest()


def training_data_of(project: Project) -> TrainingData:
    """People's decisions and ground truth, but for the test split, on which a version earns trust."""
    settled = stored.Answer.objects.filter(document=OuterRef("id"), status__in=("verified", "rejected"))
    documents = (
        documents_of(project).filter(Q(complete=True) | Exists(settled)).only("digest", "length", "pages")
    )
    splits: dict[int, str] = {}
    layouts = {}
    room, labels = (
        MOST_CHARACTERS,
        [
            label.spec
            for label in project.labels.all()
            if not is_column(label.name) and label.value_type != TABLE
        ],
    )
    has_fields = any(
        label.field and label.is_read for label in labels
    )  # Only these are found by their place.
    for document in documents.order_by("-id").iterator():
        if document.split != "test" and (document.length <= room or not splits):
            splits[document.id], room = document.split, room - document.length
            layouts[document.id] = stored_layout(document) if has_fields else ()
    entries = [(splits[id], _bare(id, own, layouts[id])) for id, own in eval_entries(project, splits)]
    dev = [document for split, document in entries if split == "dev"]
    held_out = dev if len(dev) >= _FEWEST_HELD_OUT and not all(label.field for label in labels) else []
    doubted = DealtDocument.objects.filter(project=project, for_doubt=True).values_list("document", flat=True)
    return TrainingData(
        [document for split, document in entries if split == "train" or not held_out],
        held_out,
        set(map(str, doubted)),
        [replace(x, description=x.description * bool(x.field), patterns=(), terms=()) for x in labels],
        project.engines["learned"].get("encoder", ""),
        project.conventions,
        {
            x.name: list_of(project.id, x.name) or ChoiceList({})
            for x in labels
            if x.value_type == CHOICE and not x.choices
        },
    )


def _bare(row_id: int, document: Document, layout: tuple[PageLayout, ...]) -> Document:
    """Without the scores, which a later run may change while the decision stays."""

    def bare(spans: tuple[Span, ...] | None) -> tuple[Span, ...]:
        return tuple(
            Span(s.start, s.end, s.label, s.parts, s.value, text=s.text, id=s.id, attributes=s.attributes)
            for s in spans or ()
        )

    return Document(
        document.text,
        str(row_id),
        layout=layout,
        spans=bare(document.spans),
        rejected=bare(document.rejected),
        complete=document.complete,
        relations=document.relations and tuple(replace(x, confidence=None) for x in document.relations),
        fields={k: tuple(FieldValue(x.value, x.span) for x in v) for k, v in (document.fields or {}).items()},
    )
