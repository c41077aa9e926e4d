"""A document's examples, made from the stored answers and pages each time, so nothing of them is kept."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from extraction.engines.base import Setup
from extraction.engines.layouts import LayoutEngine
from extraction.fields.mentions import Place
from extraction.layouts.examples import Example
from extraction.layouts.marks import FEWEST_MARKS, LEAST_SHARE, hashed_marks
from extraction.layouts.values import is_same
from extraction.page.grid import Grid
from extraction.records.cells import Stated
from extraction.records.names import field_of, whole_of
from extraction.records.schema import Schema
from reviewapp.db.rows import query
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, pipeline_input
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer
from reviewapp.runs.models import Layout

_SEARCHED = 5_000  # Examples. Those that taught something come first, and then the latest.
_LATEST_NEWS, _LATEST, _MOST_ALIKE = 3, 2, 2
# The share of marks that a row has in common with those that are given, as `marks.share_of` has it.
SHARE = f"""
LATERAL (SELECT count(*) AS shared FROM unnest(marks) mark WHERE mark = ANY(%s::int[])) counted,
LATERAL (SELECT shared::float / greatest(least(cardinality(marks), %s), 1) AS share) divided
WHERE shared >= {FEWEST_MARKS} AND share >= {LEAST_SHARE}
"""
_LIKE = f"""
WITH alike AS MATERIALIZED (
    SELECT document_id, is_news, learned_at, share FROM (
        SELECT * FROM runs_layout WHERE project_id = %s AND learned_at IS NOT NULL
        ORDER BY is_news DESC, learned_at DESC LIMIT {_SEARCHED}
    ) examples, {SHARE}
)
SELECT d.id, d.digest, is_news, share FROM alike JOIN documents_document d ON d.id = document_id
WHERE d.state NOT IN ('removed', 'erased') ORDER BY learned_at DESC
"""


def layout_engine(project: Project, setup: Setup) -> list[LayoutEngine]:
    """None until the project has an example."""
    if setup.schema and Layout.objects.filter(project=project, learned_at__isnull=False).exists():
        return [LayoutEngine(setup, Examples(project, setup.schema).for_grid)]
    return []


class Examples:
    """Those of one project. Each is loaded once, so make a new one for each job."""

    def __init__(self, project: Project, schema: Schema) -> None:
        self.project, self.schema = project, schema
        self._loaded: dict[int, Example | None] = {}

    def for_grid(self, grid: Grid) -> list[Example]:
        """The latest first. No text is its own example, and none of the test split is another's there."""
        marks, own = hashed_marks(grid), Document(digest=hashlib.sha256(grid.text.encode()).hexdigest())
        alike = [
            (id, is_news, share)
            for id, digest, is_news, share in (
                query(_LIKE, self.project.id, marks, len(marks)) if marks else ()
            )
            if digest != own.digest and not own.split == Document(digest=digest).split == "test"
        ]
        chosen = {
            *[row for row in alike if row[1]][:_LATEST_NEWS],
            *alike[:_LATEST],
            *sorted(alike, key=lambda row: (not row[1], -row[2]))[:_MOST_ALIKE],
        }
        return list(filter(None, (self.of(row[0]) for row in alike if row in chosen)))

    def of(self, document_id: int) -> Example | None:
        """None if nothing in it stands verified."""
        if document_id not in self._loaded:
            self._loaded[document_id] = self._load(document_id)
        return self._loaded[document_id]

    def _load(self, document_id: int) -> Example | None:
        cells = Answer.objects.filter(document=document_id, kind=Answer.Kind.CELL, owner=None)
        in_sight = cells.exclude(status=Answer.Status.RETIRED).select_related("prediction")
        answers = list(in_sight.defer("prediction__sketch").order_by("id"))
        stored = documents_of(self.project).filter(id=document_id).defer(None).only(*PIPELINE_FIELDS)
        if not any(answer.status == Answer.Status.VERIFIED for answer in answers) or not (
            document := stored.first()
        ):
            return None
        return _example(self, document, answers)


def _example(examples: Examples, document: Document, answers: Sequence[Answer]) -> Example:
    cells: dict[str, list[Stated]] = defaultdict(list)
    refused: dict[str, list[Place]] = defaultdict(list)
    for answer in answers:
        span = answer.span
        if answer.status != Answer.Status.REJECTED:
            value = answer.value or (document.text[span.start : span.end] if span else None)
            stated = Stated(
                value, answer.status, None, answer.start, answer.end, is_placed=_was_pointed_at(answer)
            )
            cells[answer.label].append(stated)
        elif span:
            refused[field_of(answer.label)].append((span.start, span.end))
    corrected = {whole_of(answer.label) for answer in answers if _took_a_person(answer)}
    given = pipeline_input(document), dict(cells), examples.schema, examples.project.conventions
    return Example(*given, corrected=corrected, refused=refused)


def _was_pointed_at(answer: Answer) -> bool:
    is_moved = answer.prediction is None or answer.prediction.start != answer.start
    return answer.settled == Answer.Settled.PERSON and is_moved and not answer.typed


def _took_a_person(answer: Answer) -> bool:
    """Whether the other engines missed it. They did if it was read from an example."""
    said = answer.prediction
    if answer.status != Answer.Status.VERIFIED or answer.is_blank:
        return answer.status == Answer.Status.REJECTED
    if said is None or LayoutEngine.name in said.engines:
        return True
    if said.value is None or answer.value is None:
        return (said.start, said.end, said.value) != (answer.start, answer.end, answer.value)
    return not is_same(said.value, answer.value)
