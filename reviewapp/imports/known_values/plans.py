"""What a stored table would do to its project. Only a worker makes one, since it reads the table."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import orjson
from django.db.models.functions import Left

from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.formats.inputs import read_worksheets
from extraction.formats.problems import UnusableFile
from extraction.formats.worksheets import Worksheet
from extraction.known import guessing, names, titles
from extraction.known.matching import Matching
from extraction.known.rows import Problem, Row, RowReader, Values
from extraction.labels import Label
from reviewapp.audit.models import Event
from reviewapp.documents.files import open_file
from reviewapp.documents.texts import documents_of
from reviewapp.documents.value_readers import conventions_in
from reviewapp.imports.known_values import comparisons
from reviewapp.imports.known_values.comparisons import AGREES, IMPORTED, PERSON, Comparison
from reviewapp.imports.models import WaitingTable
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Answer

_BATCH = 500  # Documents.
_LONGEST_SAMPLE = 100_000  # Characters of a document that is searched only for the preview's sake.


@dataclass(frozen=True, slots=True)
class Change:
    """What the table says of one cell."""

    document_id: int
    row: Row
    field: Label
    comparison: Comparison
    is_taken: bool

    @property
    def values(self) -> Values:
        return self.row.values[self.field.name]


class Plan:
    def __init__(self, stored: WaitingTable, given: Matching, *, guess: bool) -> None:
        """With `guess`, columns are matched on weaker evidence than their titles, for a person to look at.

        Raises InputError, whose message quotes nothing of the table.
        """
        self.project = stored.project
        self.fields = [label.spec for label in self.project.fields]
        self.schema = schema_of(self.project)
        if self.schema is None or not self.fields:
            raise InputError("The project has no fields yet. Add them under Settings.")
        self.ids: dict[str, int] = dict(documents_of(self.project).values_list("name", "id"))
        self.mentions = cache(self._mentions)
        documents = guessing.Documents(self.ids, self.mentions, self._standing_values)

        self.sheets, given = self._read(stored, given)
        self.table, matching = guessing.find_table(self.sheets, given, self.fields, self.ids)
        matching = guessing.match_titles(self.table, matching, self.fields)
        self.is_download = self._is_download(matching)
        if guess:
            matching = guessing.match_likely(self.table, matching, self.fields, documents, self.schema.judged)
        usual = self.project.conventions.date_order
        matching = guessing.with_date_order(self.table, matching, self.fields, documents, usual)
        if matching.verify_agreeing is None:
            matching = replace(matching, verify_agreeing=not self.is_download)
        self.matching = replace(matching, columns=dict.fromkeys(self.table.columns) | matching.columns)

        self.reader = RowReader(self.table, self.matching, self.fields, self.schema.judged)
        self.rows = self.reader.read()
        self.row_ids = names.match(self.rows.by_id, self.ids)  # By the document's name.
        self.document_names = guessing.documents_by_line(self.table, self.matching, self.ids)

    @property
    def obstacle(self) -> str:
        """Why it cannot be taken in as it is matched, if it cannot."""
        if not self.row_ids:
            return (
                "No row of the table names a document of this project. Add the documents first, or choose "
                "the column that has their file names."
            )
        if not self.matching.fields:
            fields = ", ".join(field.name for field in self.fields)
            return f"No column of the table is matched to a field. The fields are: {fields}."
        return ""

    @property
    def problems(self) -> list[Problem]:
        """Without those in rows that match no document."""
        own = self.rows.problems
        return [one for one in own if one.line in self.document_names or one.kind in ("row", "no_id")]

    def changes(self) -> Iterator[Change]:
        """Against what stands now, in the order of the table."""
        rows = {self.ids[name]: self.rows.by_id[row] for name, row in self.row_ids.items()}
        ids = sorted(rows, key=lambda id: rows[id].line)
        for batch in (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH)):
            standing = comparisons.standing_cells(batch, self.matching.fields)
            for id in batch:
                for field in (field for field in self.fields if field.name in rows[id].values):
                    compared = comparisons.compare(
                        field, rows[id].values[field.name], standing[id, field.name]
                    )
                    is_left = compared.outcome == AGREES and not (
                        compared.waits or self.matching.verify_agreeing
                    )
                    yield Change(id, rows[id], field, compared, not is_left)

    def _read(self, stored: WaitingTable, given: Matching) -> tuple[list[Worksheet], Matching]:
        data = open_file(stored).read()
        encoding = given.encoding or guessing.guess_encoding(data, self._own_words)
        try:
            sheets, _ = read_worksheets(io.BytesIO(data), stored.name, encoding)
        except UnusableFile as error:  # Without the file's name.
            where = f", at line {error.problem.line}" if error.problem.line else ""
            cause = error.problem.message.replace(" (--encoding)", "")
            raise InputError(f"The table cannot be read{where}: {cause}") from None
        return sheets, replace(given, encoding=encoding)

    def _own_words(self) -> str:
        texts = documents_of(self.project).order_by("-id").values_list(Left("text", 5_000), flat=True)
        choices = (choice for field in self.fields for choice in field.choices)
        return "\n".join([*(field.name for field in self.fields), *choices, *self.ids, *texts[:200]])

    def _mentions(self, name: str) -> Mentions | None:
        short = documents_of(self.project).defer(None).filter(id=self.ids[name], length__lte=_LONGEST_SAMPLE)
        return next((Mentions(own.text, conventions_in(self.project, own)) for own in short), None)

    def _standing_values(self, name: str) -> dict[str, list[str]]:
        cells = comparisons.standing_cells([self.ids[name]], [field.name for field in self.fields])
        return {
            field: [one.value for one in own if one.value and one.status != Answer.Status.REJECTED]
            for (_, field), own in cells.items()
        }

    def _is_download(self, matching: Matching) -> bool:
        """Whether it looks like the project's own sheet. To send that back is not to have checked it."""
        has_the_titles = titles.is_id(matching.id_column or "") and len(matching.fields) == len(self.fields)
        exports = Event.objects.filter(project_id=self.project.id, action="export.started")
        return has_the_titles and exports.filter(payload__contains='"sheet"').exists()


def digest_of(changes: Iterable[Change]) -> str:
    """It stays the same for as long as a preview is true.

    A model may guess again meanwhile, and a reviewer may agree with the table. But every value, and every
    conflict with a person or an earlier import, must be one that was shown.
    """
    digest = hashlib.sha256()
    for change in changes:
        field, compared = change.field, change.comparison
        cell = (change.document_id, field.name, field.value_type, field.field, change.values, change.is_taken)
        is_settled = compared.outcome in (PERSON, IMPORTED)
        digest.update(
            orjson.dumps((cell, is_settled and (compared.outcome, compared.stands, compared.after)))
        )
    return digest.hexdigest()
