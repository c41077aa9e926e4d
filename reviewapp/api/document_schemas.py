"""What the routes of reviewapp.api.documents take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict, WithJsonSchema

from reviewapp.api.answers import CellOut
from reviewapp.api.list_schemas import Paged, Paging
from reviewapp.api.schemas import Id, Share, SpanOut, Word

_LINE = {"type": "object", "properties": {"id": {}, "text": {"type": "string"}}}
_OWN_ID = "Your own id. Null once the document has been erased."


class NewDocuments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    documents: list[Annotated[Any, WithJsonSchema(_LINE)]] = Field(
        min_length=1,
        description="As in span JSON Lines: `text`, and perhaps `id`, `meta`, `spans`, `output` or `record`.",
    )
    offsets: Literal["codepoints", "utf16"] | None = None
    ignore_spans: bool = Field(False, description="Run the engines instead.")
    truth: bool = Field(False, description="The spans are ground truth, not predictions.")
    complete: bool = Field(False, description="With `truth`: whatever is unmarked is not a span.")
    add_truth: bool = Field(False, description="Add to a document's imported truth, instead of replacing it.")
    add_labels: bool = False
    label_map: dict[Word, Word] = Field(
        {}, description="Their label to yours, or to an empty one to drop it."
    )
    model: str | None = Field(
        None, description="What made the predictions. They replace the unsettled spans of earlier imports."
    )
    id_prefix: str | None = Field(None, description="Put before each document's id.")


class DocumentQuery(Paging):
    state: Literal["pending", "done", "failed"] | None = None
    complete: bool | None = None
    escalated: bool | None = None
    import_id: Id | None = None
    old_reader: bool = Field(False, description="Only those read by a reader that has since been corrected.")


class ListedDocument(Schema):
    id: str = Field(description="Your own id.")
    number: int = Field(description="The audit trail's and the change feed's name for it.")
    length: int
    state: str
    failure: str
    escalated: bool
    complete: bool = Field(description="A person has read all of it.")
    split: str
    import_id: int
    created_at: datetime


class DocumentPage(Paged):
    results: list[ListedDocument]


class ListedSpan(SpanOut):
    document_id: str
    settled: Literal["person", "bulk", "import"] | None = Field(
        description="How it was verified or rejected."
    )
    engines: list[str]
    attributes: dict[str, bool | str]
    page: int | None = Field(description="On which it starts, from 1, in a document that has pages.")


class DoubtOut(Schema):
    start: int
    end: int
    reason: str


class WholeDocument(ListedDocument):
    text: str
    meta: dict[str, Any]
    pages: list[int] = Field(description="The offset at which each page starts.")
    doubts: list[DoubtOut] = Field(description="Where the text may not be what its file shows.")
    spans: list[ListedSpan]
    issues: list[dict[str, Any]]
    fields: dict[str, list[dict[str, Any]]] = Field(description="Each value names its `span` by id.")
    record: dict[str, Any] | None = Field(
        None, description="In the schema's shape, with the values that wait."
    )
    evidence: dict[str, dict[str, Any]] | None = Field(None, description="For each value, by JSON Pointer.")
    cells: list[CellOut] = Field(description="Those of fields and attributes, with the blanks.")
    relations: list[dict[str, Any]] = Field(description="Each has `id`, `from`, `to`, `label` and `status`.")


class SpanQuery(Paging):
    document_id: Word | None = None
    label: Word | None = None
    attribute: Word | None = Field(None, description="NAME, or NAME=VALUE. Yes is `true`.")
    status: Literal["auto_accepted", "needs_review", "verified", "rejected"] | None = None
    min_confidence: Share | None = None
    max_confidence: Share | None = None


class SpanPage(Paged):
    results: list[ListedSpan]


class ItemQuery(Paging):
    state: Literal["open", "done", "withdrawn"] = "open"
    document_id: Word | None = None
    label: Word | None = None
    reason: Literal["doubt", "spot_check", "escalated", "document_check"] | None = None
    stage: Literal["only", "first", "second", "disputed", "referred"] | None = None


class ListedItem(Schema):
    id: int
    kind: Literal["span", "cell", "link", "document"]
    document_id: str | None = Field(description=_OWN_ID)
    span_id: int | None
    answer_id: int | None = Field(description="The id of its span, cell or link.")
    state: str
    stage: str
    reason: str | None = Field(description="Null where scores are hidden from you.")
    created_at: datetime


class ItemPage(Paged):
    results: list[ListedItem]


class DecisionQuery(Paging):
    document_id: Word | None = None
    span_id: Id | None = None
    user: Word | None = None
    action: Word | None = None
    source: Literal["queue", "document", "bulk"] | None = None


class Answer(Schema):
    start: int
    end: int
    parts: list[tuple[int, int]]
    label: str
    status: str


class ListedDecision(Schema):
    id: int
    action: str
    source: str
    user: str
    document_id: str | None = Field(description=_OWN_ID)
    span_id: int | None
    answer_id: int | None = Field(description="The id of its span, cell or link.")
    item_id: int | None
    answer: Answer | None = Field(description="What was said, if that has a place in the text.")
    status: str | None = Field(description="The status that was given, with a place or without.")
    resolves: bool = Field(description="Whether the answer became the span's state. A first of two does not.")
    undoes_id: int | None
    comment: str
    time_spent_ms: int | None
    created_at: datetime


class DecisionPage(Paged):
    results: list[ListedDecision]


class ListedImport(Schema):
    id: int
    name: str
    state: str
    imported: int
    duplicates: int
    refused: int
    created_at: datetime


class ImportPage(Paged):
    results: list[ListedImport]
