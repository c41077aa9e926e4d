"""The change feed."""

from typing import Any, Literal

from ninja import Field, Query, Router, Schema

from reviewapp.audit.chain import log_access
from reviewapp.projects.access import AUDIT, Request, project_for
from reviewapp.webhooks import changes
from reviewapp.webhooks.messages import messages

router = Router()

ChangeType = Literal[
    "span.accepted",
    "span.changed",
    "span.withdrawn",
    "document.finished",
    "cell.accepted",
    "cell.changed",
    "cell.withdrawn",
    "link.accepted",
    "link.changed",
    "link.withdrawn",
]


class FeedQuery(Schema):
    cursor: str = Field(
        "", description="From an earlier reply. None starts at the beginning; `now` at the end."
    )
    limit: int = Field(100, ge=1, le=1000)


class ChangedSpan(Schema):
    """A span as the change left it."""

    id: int
    version: int = Field(description="Of two changes to a span, the later has the higher version.")
    start: int
    end: int
    parts: list[tuple[int, int]]
    label: str
    status: str
    text: str | None
    value: str | None


class ChangeData(Schema):
    project: str
    cursor: str = Field(description="Resumes the feed after this change.")
    actor: str | None = Field(description="Null if no person made the change.")
    document_id: str | None = Field(description="Your own id. Null, like text and value, after an erasure.")
    document_number: int
    span: ChangedSpan | None
    record: dict[str, Any] | None = Field(None, description="Of a finished document, as it stands now.")
    evidence: dict[str, Any] | None = None
    cell: dict[str, Any] | None = Field(
        None, description="`id`, `version`, `label`, `status`, `value`, `span_id`."
    )
    link: dict[str, Any] | None = Field(None, description="`id`, `version`, `label`, `status`, `from`, `to`.")


class Change(Schema):
    """It is also the body of a webhook."""

    type: ChangeType
    timestamp: str
    data: ChangeData


class Feed(Schema):
    changes: list[Change]
    cursor: str
    more: bool = Field(description="Ask again at once, even if `changes` is empty.")


@router.get("/projects/{slug}/changes", response=Feed, exclude_unset=True)
def list_changes(request: Request, slug: str, query: Query[FeedQuery]) -> Any:
    """Every change to the records, in commit order. Following the cursor skips none and repeats none."""
    project = project_for(request.user, AUDIT, slug=slug)
    page = changes.read(project.id, changes.parse_cursor(project.id, query.cursor), query.limit)
    found = messages(project.slug, page.changes)
    quoted = (
        m["data"]["document_number"]
        for m in found
        if m["type"] != changes.FINISHED and m["data"]["document_id"]
    )
    log_access(project, request.user.username, quoted, "changes")
    return {"changes": found, "cursor": str(page.cursor), "more": page.more}
