"""What a label's new name does to answers, predictions, kinds of link and attributes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pgtrigger

from reviewapp.db.tables import update_rows
from reviewapp.documents.models import ABSENT
from reviewapp.documents.relabellers import Relabelling, relabeller, settings_relabeller
from reviewapp.projects.models import Project
from reviewapp.review.inheritance import retire_for
from reviewapp.review.models import GONE, Answer, Issue, Item, Prediction, Span
from reviewapp.review.shapes import State
from reviewapp.review.writer import Writer

RETIRED = Answer.Status.RETIRED.value


@relabeller
def relabel_answers(change: Relabelling) -> None:
    """Those of a label that was removed keep its name, under which it can be restored."""
    named = Answer.objects.filter(document__among=change.documents, label=change.old, owner=None)
    touched = set(named.filter(removal_id=None).values_list("document", flat=True))
    writer = Writer(change.project, (change.documents[id] for id in sorted(touched)))
    for document_id in writer.documents:
        answers = [own for own in writer.everything(document_id) if not own.owner_id and not own.removal_id]
        old, new = ([own for own in answers if own.label == name] for name in (change.old, change.new))
        if writer.documents[document_id].state not in ABSENT:
            change.changed += sum(own.start is not None and own.status != RETIRED for own in old)
        if change.merges:
            _drop_blanks(old, new)
        change.merged += _retire_twins(writer, [*new, *old], change.new)
        for answer in old:
            writer.rename(answer, change.new)
    change.answers += writer.flush()


def _drop_blanks(old: list[Answer], new: list[Answer]) -> None:
    """That one of two fields has no value, or no more, says nothing of both together."""
    blanks = [[own for own in answers if own.is_blank and own.status not in GONE] for answers in (old, new)]
    both_are_settled = all(any(blank.status == Answer.Status.VERIFIED for blank in own) for own in blanks)
    has_values = any(not own.is_blank and own.status not in GONE for own in (*old, *new))
    is_single = any(own.single for own in new)
    keeps_one = both_are_settled and not (is_single and has_values)
    for blank in blanks[0] if keeps_one else (*blanks[0], *blanks[1]):
        blank.status, blank.settled = RETIRED, ""


def _retire_twins(writer: Writer, answers: list[Answer], new: str) -> int:
    """Of two spans that would be the same, one is retired in favour of the other. Gives how many were."""
    places = defaultdict(list)
    for answer in answers:
        if answer.start is not None and answer.status != RETIRED:
            places[State.of(answer).place[:3]].append(answer)
    count = 0
    for twins in (twins for twins in places.values() if len({twin.label for twin in twins}) > 1):
        kept = max(twins, key=lambda span: _claim(span, new))
        for twin in (twin for twin in twins if twin is not kept):
            retire_for(writer, twin, kept)
            count += 1
    return count


def _claim(span: Answer, new: str) -> tuple[bool, ...]:
    """A span rejected under the old label may have been rejected for that label, so it gives way."""
    rejected, own = span.status == Span.Status.REJECTED, span.label == new
    by_hand = span.settled == Span.Settled.PERSON
    return (
        span.status == Span.Status.VERIFIED,
        rejected and own,
        not rejected,
        by_hand,
        bool(span.settled),
        own,
    )


@relabeller
def relabel_predictions(change: Relabelling) -> None:
    """This is the one change that a prediction ever takes, so that it can still be compared with its span."""
    named = [{"label": change.old}]
    predictions = Prediction.objects.filter(document__among=change.documents)
    offering = list(predictions.filter(alternatives__contains=named).only("alternatives"))
    suggesting = list(Item.objects.filter(document__among=change.documents, suggested__contains=named))
    _rename_in(change, (row.alternatives for row in offering))
    _rename_in(change, (row.suggested or [] for row in suggesting))
    with pgtrigger.ignore("review.Prediction:no_change"):
        own = predictions.filter(label=change.old, answer__owner=None, answer__removal_id=None)
        predictions.filter(id__in=own.values("id")).update(label=change.new)
        update_rows(Prediction, ["alternatives"], offering)
    update_rows(Item, ["suggested"], suggesting)
    Issue.objects.filter(document__among=change.documents, label=change.old).update(label=change.new)


def _rename_in(change: Relabelling, lists: Iterable[list[dict[str, Any]]]) -> None:
    for alternatives in lists:
        for alternative in alternatives:
            if alternative.get("label") == change.old:
                alternative["label"] = change.new


@settings_relabeller
def forget_corrections(project: Project, old: str, new: str) -> None:
    """They name labels, and are learned again."""
    Project.objects.filter(id=project.id).update(corrections=[])


@settings_relabeller
def follow_label(project: Project, old: str, new: str) -> None:
    """The definitions that name a removed label are left as they are, for when it is restored."""
    if not new:
        return
    for kind in project.link_types.all():
        ends = (kind.sources, kind.targets)
        kind.sources, kind.targets = (
            list(dict.fromkeys(new if x == old else x for x in own)) for own in ends
        )
        kind.save()
    taken = project.attributes.filter(label=new).values("name")
    project.attributes.filter(label=old, name__in=taken).delete()
    project.attributes.filter(label=old).update(label=new)
