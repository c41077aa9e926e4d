"""A model keeps its labels' old names, which the engine translates. Lessons follow a new name."""

from reviewapp.documents.relabellers import Relabelling, relabeller
from reviewapp.training.models import Lesson


@relabeller
def relabel_lessons(change: Relabelling) -> None:
    Lesson.objects.filter(document__among=change.documents, label=change.old).update(label=change.new)
