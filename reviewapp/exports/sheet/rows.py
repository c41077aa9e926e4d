"""The rows of a project's sheet, from its answers as they stand."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from extraction.fields.sheet import Cells, Entry, SheetRow, attribute_in_words, column_of, yes_or_no
from extraction.labels import INTEGER, NUMBER, TABLE
from extraction.records.names import field_of, number_of, outside_tables, rows_of, table_of
from extraction.spans import page_at, quote
from reviewapp.documents.models import Document
from reviewapp.exports.contents import id_batches
from reviewapp.projects.models import Project, Renaming
from reviewapp.review.definitions import Definitions
from reviewapp.review.guards import standing
from reviewapp.review.models import GONE, Answer, Decision
from reviewapp.review.shapes import as_parts

IMPORTED = "imported"  # In place of a reviewer's name.
_NOTHING_YET = Entry("", status=Answer.Status.NEEDS_REVIEW.value)


class Sheet:
    """Its columns are the fields as they are when it is made, even if one is renamed meanwhile."""

    def __init__(self, project: Project, site: str = "") -> None:
        self._project, self._site = project, site
        self._began: datetime = timezone.now()
        self._definitions = Definitions(project)
        self._spread: list[str] = []
        self.columns = [
            name for name, own in outside_tables(self._definitions.fields).items() if own.value_type != TABLE
        ]

    def spread_tables(self, ids: Sequence[int] | None = None) -> None:
        """Give each cell of a row a column, such as `parties[0].name`, for these documents or for all."""
        fields = self._definitions.fields
        if not any(own.value_type == TABLE for own in fields.values()):
            return
        stored = Answer.objects.filter(project=self._project, kind=Answer.Kind.CELL, owner=None)
        stored = stored if ids is None else stored.filter(document__among=ids)
        names = stored.exclude(status__in=GONE).filter(label__contains="[").values_list("label", flat=True)
        order = {name: at for at, name in enumerate(fields)}

        def place(name: str) -> list[tuple[int, int]]:
            rows = [(order[field_of(table_of(row))], number_of(row)) for row in rows_of(name)]
            return [*rows, (order[field_of(name)], 0)]

        cells = (name for name in names.distinct() if field_of(name) != name and name in fields)
        self._spread = sorted((name for name in cells if fields[name].value_type != TABLE), key=place)
        self.columns += self._spread

    def all_rows(self) -> Iterator[SheetRow]:
        return (row for ids in id_batches(self._project) for row in self.rows(ids).values())

    def rows(self, ids: Sequence[int]) -> dict[int, SheetRow]:
        """In the order of `ids`. A blank, or a field with no cell yet, is an entry with no value."""
        answers = _answers_of(ids)
        documents = Document.objects.only("name", "pages", "text").in_bulk(ids)
        reviewers = _reviewers([own.id for own in answers.values() if own.settled in ("person", "bulk")])
        entries = {id: self._entry(own, documents[own.document_id], reviewers) for id, own in answers.items()}
        renamings = Renaming.since(self._project.id, self._began)
        cells: dict[tuple[int, str], list[Entry]] = defaultdict(list)
        dependents: dict[int, list[Answer]] = defaultdict(list)
        in_rows: dict[int, list[Answer]] = defaultdict(list)
        for answer in answers.values():
            if answer.owner_id:
                dependents[answer.document_id].append(answer)
            elif answer.kind == Answer.Kind.CELL and next(rows_of(answer.label), None) and not self._spread:
                in_rows[answer.document_id].append(answer)
            else:
                cells[answer.document_id, Renaming.follow(renamings, answer.label)].append(entries[answer.id])
        spread = set(self._spread)
        names = {
            column: Renaming.follow(renamings, column) for column in self.columns if column not in spread
        }
        return {
            id: SheetRow(
                documents[id].name,
                {column: _shown(cells[id, name]) for column, name in names.items()}
                | {name: _shown(cells[id, name]) for name in self._spread if (id, name) in cells},
                self._rows(in_rows[id], entries) | self._tables(dependents[id], answers, entries),
            )
            for id in ids
        }

    def _entry(self, answer: Answer, document: Document, reviewers: dict[int | None, str]) -> Entry:
        link, span = (
            f"{self._site}/projects/{self._project.slug}/documents/{document.id}/?span={answer.id}",
            answer.span,
        )
        quoted, page = "", None
        if span:
            quoted = quote(document.text, span.start, span.end, as_parts(span.parts))
            page = page_at(document.pages, span.start) if document.pages else None
        typed = answer.value is not None and self._definitions.reads_as(answer.label) not in ("", "text")
        field = None if answer.owner_id else self._definitions.fields.get(answer.label)
        value_type = field.value_type if field else ""
        value, is_number = (
            yes_or_no(value_type, answer.value or quoted),
            typed and value_type in (INTEGER, NUMBER),
        )
        reviewer = IMPORTED if answer.settled == Answer.Settled.IMPORT else reviewers.get(answer.id, "")
        return Entry(
            value, typed, quoted, page, answer.status, answer.confidence, reviewer, link, is_number, answer.id
        )

    def _rows(self, cells: Sequence[Answer], entries: dict[int, Entry]) -> dict[str, list[Cells]]:
        """The schema's tables. A row inside another has that one's number in its first column."""
        by_cell: dict[str, list[Entry]] = defaultdict(list)
        for answer in cells:
            by_cell[answer.label].append(entries[answer.id])
        rows = {row for name in by_cell for row in rows_of(name)}
        schema, tables, places = (
            self._definitions.schema,
            defaultdict[str, list[Cells]](list),
            dict[str, int](),
        )
        for row in sorted(rows, key=lambda row: [number_of(own) for own in rows_of(row)]) if schema else ():
            assert schema
            outer, table = list(rows_of(row))[-2:-1], field_of(table_of(row)).replace("[]", "")
            own = {f"row of {table.rpartition('.')[0]}": [Entry(str(places[one]))] for one in outer}
            for name in (
                name for name in schema.cells_of_row(row) if schema.labels[name].value_type != TABLE
            ):
                own[name.removeprefix(row).removeprefix(".") or table] = _shown(by_cell[name])
            tables[table].append(own)
            places[row] = len(tables[table])
        return dict(tables)

    def _tables(
        self, dependents: Sequence[Answer], answers: dict[int, Answer], entries: dict[int, Entry]
    ) -> dict[str, list[Cells]]:
        """A linked value waits for review for as long as its link does."""
        items: dict[int, dict[str, list[Entry]]] = {}
        for answer in dependents:
            head, target = answers.get(answer.owner_id or 0), answers.get(answer.target_id or 0)
            if head is None or answer.is_blank or (answer.target_id and target is None):
                continue
            item = items.setdefault(head.id, {head.label: [entries[head.id]]})
            if target:
                entry = entries[target.id]
                entry = (
                    entry if answer.status == Answer.Status.VERIFIED else replace(entry, status=answer.status)
                )
                item.setdefault(column_of(head.label, target.label), []).append(entry)
            elif attribute := self._definitions.attributes.get((head.label, answer.label)):
                words = attribute_in_words(attribute.read(answer.value or ""))
                item[answer.label] = [
                    replace(entries[answer.id], value=words, typed=False, link=entries[head.id].link)
                ]
        tables: dict[str, list[Cells]] = {}
        for id in sorted(items, key=lambda id: (answers[id].start, id)):
            tables.setdefault(answers[id].label, []).append(items[id])
        return tables


def _answers_of(document_ids: Sequence[int]) -> dict[int, Answer]:
    """The cells and links that stand or wait, with the spans that they name, in the order of the text."""
    own = Answer.objects.filter(document__among=document_ids).exclude(status__in=GONE)
    ends = {id for pair in own.exclude(owner=None).values_list("owner", "target") for id in pair if id}
    wanted = own.filter(~Q(kind=Answer.Kind.SPAN) | Q(id__among=ends))
    return {answer.id: answer for answer in wanted.order_by("start", "id")}


def _reviewers(answer_ids: Collection[int]) -> dict[int | None, str]:
    decisions = standing(Decision.objects.filter(answer__among=answer_ids, resolves=True))
    return dict(decisions.reverse().values_list("answer", "user__username"))


def _shown(entries: list[Entry]) -> list[Entry]:
    """Beside a set's values, its blank says something only while it waits."""
    filled = any(entry.value for entry in entries)
    shown = [entry for entry in entries if entry.value or not filled or entry.status == _NOTHING_YET.status]
    return shown or [_NOTHING_YET]
