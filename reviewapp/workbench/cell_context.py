"""What any cell's card says of the rest of its record: its row, and the checks that it fails."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from extraction.records import names
from extraction.records.checking import CHECK_FAILED
from reviewapp.projects.models import Label
from reviewapp.review.models import GONE, Answer, Issue, Item
from reviewapp.review.record_checks import standing_on
from reviewapp.workbench.options import cell_in_words

Row = list[tuple[str, str]]  # Each column's name and its values, in words.


def about_cell(cell: Answer, labels: Mapping[str, Label]) -> dict[str, Any]:
    """What templates/workbench/cards/record.html needs."""
    own = list(names.rows_of(cell.label))
    row = rows_in_words(cell, names.table_of(own[-1]), labels, but=cell.label).get(own[-1], []) if own else []
    checks = [{"message": issue.message, "others": others_asked(cell, issue)} for issue in standing_on(cell)]
    return {"row_name": names.in_words(own[-1]) if own else "", "row": row, "checks": checks}


def failed_checks(document_id: int) -> list[Issue]:
    return list(Issue.objects.filter(document=document_id, kind=CHECK_FAILED, run=None).order_by("id"))


def others_asked(cell: Answer, failed: Issue) -> list[int]:
    """The open items of a failed check's other cells. Once there is none, keeping this one takes a reason."""
    items = Item.objects.filter(document=cell.document_id, state=Item.State.OPEN).exclude(answer=cell)
    return list(
        items.filter(answer__label__in=failed.about["cells"]).order_by("id").values_list("id", flat=True)
    )


def rows_in_words(beside: Answer, table: str, labels: Mapping[str, Label], but: str = "") -> dict[str, Row]:
    """The rows of a table in that answer's document, by their names and in order."""
    stored = Answer.objects.filter(document=beside.document_id, owner=None, label__startswith=f"{table}[")
    cells = [
        x for x in stored.exclude(status__in=GONE).exclude(value=None).order_by("id") if x.label in labels
    ]
    order = {name: at for at, name in enumerate(labels)}
    rows: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: order[names.field_of(cell.label)]):
        row = next(row for row in names.rows_of(cell.label) if names.table_of(row) == table)
        if cell.label != but:
            column = names.in_words(cell.label.removeprefix(row).removeprefix("."))
            rows[row][column].append(cell_in_words(labels[cell.label], cell.value or ""))
    return {
        row: [(column, "; ".join(values)) for column, values in rows[row].items()]
        for row in sorted(rows, key=names.number_of)
    }
