"""The issues that still hold. One about a value is kept once that is settled, as an undo brings it back."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from extraction.records.answers import NO_RECORD, NOT_FOUND
from extraction.spans import MISSING_FIELD
from reviewapp.review.models import Answer, Issue


def standing_issues(document_ids: Collection[int]) -> QuerySet[Issue]:
    """Without those that doubt a cell which people have settled, or a row which their table has shut out."""
    cells = Answer.objects.filter(document=OuterRef("document"), kind=Answer.Kind.CELL, owner=None)
    waiting = cells.filter(status=Answer.Status.NEEDS_REVIEW, settled=Answer.Settled.NO)
    own = Q(label=OuterRef("label"))
    is_settled = Exists(cells.filter(own).exclude(settled=Answer.Settled.NO))
    is_shut_out = Q(label__contains="[") & ~Exists(cells.filter(own))
    about_a_cell = Q(kind__in=(NOT_FOUND, MISSING_FIELD)) & (is_settled | is_shut_out)
    is_answered = (about_a_cell & ~Exists(waiting.filter(own))) | (Q(kind=NO_RECORD) & ~Exists(waiting))
    return Issue.objects.filter(document__among=document_ids).exclude(is_answered)
