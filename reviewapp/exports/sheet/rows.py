"""The rows of a project's sheet, from its answers as they stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import product

from django.db.models import Q, QuerySet
from django.utils import timezone

from extraction.fields.sheet import (
    Cells,
    Entry,
    SheetRow,
    attribute_in_words,
    column_of,
    with_tables_spread,
    yes_or_no,
)
from extraction.labels import INTEGER, NUMBER, TABLE
from extraction.records.names import field_of, number_of, outside_tables, rows_of, table_of
from extraction.records.rows import in_row_order
from extraction.spans import page_at, quote
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import id_batches, in_their_order, newest_document
from reviewapp.projects.models import Project, Renaming
from reviewapp.review.definitions import Definitions
from reviewapp.review.guards import standing
from reviewapp.review.models import GONE, Answer, Decision
from reviewapp.review.shapes import as_parts

IMPORTED = "imported"  # In place of a reviewer's name.


class Sheet:
    """Its columns are the fields as they are when it is made, even if one is renamed meanwhile.

    With `of_spans`, a project that has no fields gets a column for each label. With `by_people`, a value that
    nobody verified is left out as if it waited. `only` names the fields or labels to keep.
    """

    def __init__(
        self,
        project: Project,
        site: str = "",
        *,
        of_spans: bool = False,
        by_people: bool = False,
        only: Collection[str] = (),
    ) -> None:
        self.project, self._site, self._by_people, self._only = project, site, by_people, only
        self._began: datetime = timezone.now()
        self._definitions = Definitions(project)
        self._of_spans = of_spans and not self._definitions.fields
        self._spread: list[str] = []
        labels = self._definitions.labels if self._of_spans else outside_tables(self._definitions.fields)
        self.columns = [name for name, own in labels.items() if own.value_type != TABLE and self._keeps(name)]

    def type_of(self, label: str) -> str:
        """The value type of a label, a field or a cell."""
        return self._definitions.labels[label].value_type if label in self._definitions.labels else ""

    @property
    def labels(self) -> list[str]:
        return list(self._definitions.labels)

    @property
    def amounts(self) -> set[str]:
        """The labels, fields and columns that hold money."""
        return {name for name in (*self._definitions.labels, *self.columns) if self.type_of(name) == "money"}

    @cached_property
    def tables(self) -> dict[str, dict[str, str]]:
        """The titles of each table's columns, with the field or the label that each shows, if any."""
        tables: dict[str, dict[str, str]] = defaultdict(dict)
        for name, field in self._definitions.fields.items():
            if "[]" in name and field.value_type != TABLE:
                path, _, column = name.rpartition("[]")
                table = path.replace("[]", "")
                if "[]" in path:
                    tables[table][_title_of_outer_row(table)] = ""
                tables[table][column.removeprefix(".") or table] = name
        for kind in self._definitions.link_types.values():
            for head in kind.sources:
                tables[head] |= {head: head} | {column_of(head, target): target for target in kind.targets}
        for head, attribute in self._definitions.attributes:
            tables[head] |= {head: head, attribute: ""}
        return dict(tables)

    def spread_columns(self, ids: Sequence[int] | None = None) -> list[str]:
        """The names of the cells in rows, such as `parties[0].name`, of these documents or of all."""
        fields = self._definitions.fields
        if not any(own.value_type == TABLE for own in fields.values()):
            return []
        stored = Answer.objects.filter(project=self.project, kind=Answer.Kind.CELL, owner=None)
        stored = stored if ids is None else stored.filter(document__among=ids)
        names = stored.exclude(status__in=GONE).filter(label__contains="[").values_list("label", flat=True)
        order = {name: at for at, name in enumerate(fields)}

        def place(name: str) -> list[tuple[int, int]]:
            rows = [(order[field_of(table_of(row))], number_of(row)) for row in rows_of(name)]
            return [*rows, (order[field_of(name)], 0)]

        stored_names = (name for name in names.distinct() if field_of(name) != name and name in fields)
        cells = _with_earlier_rows(name for name in stored_names if fields[name].value_type != TABLE)
        return sorted(filter(self._keeps, cells), key=place)

    def spread_tables(self, ids: Sequence[int] | None = None) -> None:
        """Give each of those cells a column."""
        self._spread = self.spread_columns(ids)
        self.columns += self._spread

    def all_rows(self, documents: QuerySet[Document] | None = None) -> Iterator[SheetRow]:
        """Of these documents, in their order, or else of all. Any that come after this call are left out."""
        if documents is None:
            batches = id_batches(self.project)
        else:
            batches = in_their_order(documents.filter(id__lte=newest_document(self.project)))
        return (row for ids in batches for row in self.rows(ids).values())

    def rows(self, ids: Sequence[int]) -> dict[int, SheetRow]:
        """In the order of `ids`. A blank, or a field with no cell yet, is an entry with no value."""
        answers = _answers_of(ids, with_spans=self._of_spans)
        # They are read second, so that one which is erased meanwhile has no row.
        documents = (
            documents_of(self.project).defer(None).only("name", "pages", "text", "row_order").in_bulk(ids)
        )
        answers = {id: own for id, own in answers.items() if own.document_id in documents}
        reviewers = _reviewers([own.id for own in answers.values() if own.settled in ("person", "bulk")])
        entries = {id: self._entry(own, documents[own.document_id], reviewers) for id, own in answers.items()}
        renamings = Renaming.since(self.project.id, self._began)
        cells: dict[tuple[int, str], list[Entry]] = defaultdict(list)
        dependents: dict[int, list[Answer]] = defaultdict(list)
        in_rows: dict[int, list[Answer]] = defaultdict(list)
        for answer in answers.values():
            if answer.owner_id:
                if answer.status == Answer.Status.VERIFIED or not self._by_people:
                    dependents[answer.document_id].append(answer)
            elif answer.kind == Answer.Kind.CELL and next(rows_of(answer.label), None):
                in_rows[answer.document_id].append(answer)
            else:
                cells[answer.document_id, Renaming.follow(renamings, answer.label)].append(entries[answer.id])
        spread = set(self._spread)
        names = {
            column: Renaming.follow(renamings, column) for column in self.columns if column not in spread
        }
        rows = {
            id: SheetRow(
                documents[id].name,
                {column: self._shown(name, cells[id, name]) for column, name in names.items()},
                self._rows(in_rows[id], entries, documents[id].row_order)
                | self._tables(dependents[id], answers, entries),
            )
            for id in ids
            if id in documents
        }
        return {id: with_tables_spread(row) for id, row in rows.items()} if spread else rows

    def _keeps(self, name: str) -> bool:
        return not self._only or name in self._only or field_of(name) in self._only

    def _shown(self, name: str, entries: list[Entry]) -> list[Entry]:
        """Beside a set's values, its blank says something only while it waits."""
        unknown = Entry("", status=Answer.Status.NEEDS_REVIEW.value, cell=name)
        if self._by_people:
            entries = [entry if entry.status == Answer.Status.VERIFIED else unknown for entry in entries]
        filled = any(entry.value for entry in entries)
        shown = [entry for entry in entries if entry.value or not filled or entry.waits]
        return shown if shown or self._of_spans else [unknown]

    def _entry(self, answer: Answer, document: Document, reviewers: dict[int | None, str]) -> Entry:
        link, span = (
            f"{self._site}/projects/{self.project.slug}/documents/{document.id}/?span={answer.id}",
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
        source = (quoted, page, answer.status, answer.confidence, reviewer, link)
        return Entry(value, typed, *source, is_number, answer.id, answer.label if field else "")

    def _rows(
        self, cells: Sequence[Answer], entries: dict[int, Entry], order: Sequence[str]
    ) -> dict[str, list[Cells]]:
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
        for row in in_row_order(rows, order) if schema else ():
            assert schema
            outer, table = list(rows_of(row))[-2:-1], field_of(table_of(row)).replace("[]", "")
            own = {_title_of_outer_row(table): [Entry(str(places[one]))] for one in outer}
            for name in filter(self._keeps, schema.cells_of_row(row)):
                if schema.labels[name].value_type != TABLE:
                    own[name.removeprefix(row).removeprefix(".") or table] = self._shown(name, by_cell[name])
            tables[table].append(own)
            places[row] = len(tables[table])
        return {table: items for table, items in tables.items() if any(items)}

    def _tables(
        self, dependents: Sequence[Answer], answers: dict[int, Answer], entries: dict[int, Entry]
    ) -> dict[str, list[Cells]]:
        """A linked value waits for review for as long as its link does."""
        items: dict[int, dict[str, list[Entry]]] = {}
        for answer in dependents:
            head, target = answers.get(answer.owner_id or 0), answers.get(answer.target_id or 0)
            if head is None or answer.is_blank or (answer.target_id and target is None):
                continue
            if not self._keeps(head.label) or (target and not self._keeps(target.label)):
                continue
            item = items.setdefault(head.id, {head.label: [replace(entries[head.id], cell="")]})
            if target:
                entry = replace(entries[target.id], cell="")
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


def _with_earlier_rows(names: Iterable[str]) -> set[str]:
    """A row moves up when one before it is removed, so each column needs every place up to its last."""
    last: dict[str, list[int]] = {}
    for name in names:
        numbers = [number_of(row) for row in rows_of(name)]
        last[field_of(name)] = list(map(max, numbers, last.get(field_of(name), numbers)))
    cells = set()
    for column, numbers in last.items():
        first, *rest = column.split("[]")
        for places in product(*(range(number + 1) for number in numbers)):
            cells.add(first + "".join(f"[{place}]{part}" for place, part in zip(places, rest, strict=True)))
    return cells


def _title_of_outer_row(table: str) -> str:
    return f"row of {table.rpartition('.')[0]}"


def _answers_of(document_ids: Sequence[int], *, with_spans: bool) -> dict[int, Answer]:
    """The cells and links that stand or wait, with the spans that they name, in the order of the text."""
    own = Answer.objects.filter(document__among=document_ids).exclude(status__in=GONE)
    if not with_spans:
        ends = {id for pair in own.exclude(owner=None).values_list("owner", "target") for id in pair if id}
        own = own.filter(~Q(kind=Answer.Kind.SPAN) | Q(id__among=ends))
    return {answer.id: answer for answer in own.order_by("start", "id")}


def _reviewers(answer_ids: Collection[int]) -> dict[int | None, str]:
    decisions = standing(Decision.objects.filter(answer__among=answer_ids, resolves=True))
    return dict(decisions.reverse().values_list("answer", "user__username"))
