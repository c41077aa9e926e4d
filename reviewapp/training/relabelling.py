"""A model keeps its labels' old names, which the engine translates. Judged phrases follow a new name."""

from reviewapp.documents.relabellers import Relabelling, relabeller
from reviewapp.training.models import JudgedPhrase


@relabeller
def relabel_phrases(change: Relabelling) -> None:
    JudgedPhrase.objects.filter(document__among=change.documents, label=change.old).update(label=change.new)
