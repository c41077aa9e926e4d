"""What an erasure does to spans and decisions. Offsets, labels, and who decided what stay."""

from django.db.models import F

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.review.models import Decision, Issue, Item, Prediction, Remark, Span
from reviewapp.review.shapes import audited

nothing_to_erase(Decision, because="It quotes nothing: its comment and values are in its remark.")


@eraser(Span)
def retire_spans(erasing: Erasing) -> None:
    spans = Span.objects.filter(document__among=erasing.ids)
    live = spans.exclude(status=Span.Status.RETIRED)
    erasing.spans += [
        audited(span, "")
        | {
            "status": Span.Status.RETIRED.value,
            "value": None,
            "version": span.version + 1,
            "was": span.status,
        }
        for span in live.order_by("id")
    ]
    live.update(status=Span.Status.RETIRED, version=F("version") + 1)
    spans.update(value=None, prediction=None)


@eraser(Item)
def withdraw_items(erasing: Erasing) -> None:
    items = Item.objects.filter(document__among=erasing.ids)
    items.filter(state=Item.State.OPEN).update(state=Item.State.WITHDRAWN)
    items.update(suggested=None, holder=None, lease_ends=None)


@eraser(Prediction, Issue, Remark)
def delete_quotations(erasing: Erasing) -> None:
    Remark.objects.filter(decision__document__among=erasing.ids).delete()
    Prediction.objects.filter(document__among=erasing.ids).delete()
    Issue.objects.filter(document__among=erasing.ids).delete()
