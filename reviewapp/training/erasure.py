"""An erasure retires each version that learned from the documents, and has a successor trained."""

from functools import partial

from reviewapp.audit import chain
from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.operations import lifecycle
from reviewapp.training.models import DealtDocument, Encoding, JudgedPhrase, ModelVersion, TrainingNeed
from reviewapp.training.operations import TRAIN

nothing_to_erase(TrainingNeed, DealtDocument, because="They hold ids and counts.")


@eraser(ModelVersion, JudgedPhrase)
def retire_versions(erasing: Erasing) -> None:
    project = erasing.project
    JudgedPhrase.objects.filter(document__among=erasing.ids).delete()
    shaped = project.versions.filter(trained_on__overlap=erasing.ids).exclude(size=0)
    if numbers := list(shaped.order_by("version").values_list("version", flat=True)):
        shaped.update(data=None, size=0, active=False, disputes=[])
        TrainingNeed.objects.update_or_create(project=project, defaults={"urgent": True})
        data = {"versions": numbers}
        erasing.afterwards.append(
            partial(chain.append, project, "model.retired", actor=erasing.user.username, data=data)
        )
    elif lifecycle.running(project, TRAIN).exists():  # Its model is dropped if it has read one of them.
        TrainingNeed.objects.update_or_create(project=project, defaults={"urgent": True})


@eraser(Encoding)
def delete_encodings(erasing: Erasing) -> None:
    Encoding.objects.filter(document__among=erasing.ids).delete()
