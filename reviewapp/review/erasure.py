"""What an erasure does to answers and decisions. Offsets, labels, and who decided what stay."""

from dataclasses import replace

from django.db.models import F

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.review import compared_values
from reviewapp.review.models import (
    Answer,
    Assignment,
    Check,
    ComparedValue,
    Decision,
    Draw,
    Issue,
    Item,
    Lot,
    Prediction,
    Remark,
)
from reviewapp.review.shapes import State, trail_entries

nothing_to_erase(Decision, because="It quotes nothing: its comment and values are in its remark.")
nothing_to_erase(Lot, Draw, Check, because="They hold ids, labels and figures.")


@eraser(Answer)
def retire_answers(erasing: Erasing) -> None:
    answers = Answer.objects.filter(document__among=erasing.ids)
    live = answers.exclude(status=Answer.Status.RETIRED)
    for answer in live.order_by("id"):
        before = State.shown(answer)
        answer.version += 1
        erased = replace(before, value=None, status=Answer.Status.RETIRED.value)
        erasing.answers += trail_entries(answer, erased, before, "")
    live.update(status=Answer.Status.RETIRED, version=F("version") + 1)
    answers.update(value=None, prediction=None, overridden="", removal_id=None)


@eraser(Item)
def withdraw_items(erasing: Erasing) -> None:
    items = Item.objects.filter(document__among=erasing.ids)
    items.filter(state=Item.State.OPEN).update(state=Item.State.WITHDRAWN)
    items.update(suggested=None, paused=False, holder=None, lease_ends=None)


@eraser(Assignment)
def end_assignments(erasing: Erasing) -> None:
    Assignment.objects.filter(document__among=erasing.ids).delete()


@eraser(Prediction, Issue, Remark)
def delete_quotations(erasing: Erasing) -> None:
    Remark.objects.filter(decision__document__among=erasing.ids).delete()
    Prediction.objects.filter(document__among=erasing.ids).delete()
    Issue.objects.filter(document__among=erasing.ids).delete()


@eraser(ComparedValue)
def release_values(erasing: Erasing) -> None:
    compared_values.release(erasing.project, erasing.ids)
