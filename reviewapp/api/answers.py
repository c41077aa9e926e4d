"""Cells and links, as the API gives them."""

from typing import Any

from ninja import Field, Schema

from reviewapp.review.models import Answer


class CellOut(Schema):
    id: int = Field(description="With evidence, it is also the id of that span.")
    version: int
    label: str = Field(description="The name of its field or attribute.")
    span_id: int | None = Field(description="For an attribute, the span that it describes.")
    value: str | None
    blank: bool = Field(description="It says that there is none or, in a set, no other.")
    typed: bool = Field(description="A person gave the value.")
    start: int | None
    end: int | None
    status: str


class LinkOut(Schema):
    id: int
    version: int
    label: str
    source: int = Field(alias="from")
    target: int = Field(alias="to")
    status: str


def by_kind(answer: Answer | None, *, disguised: bool = False) -> dict[str, Any]:
    """Under the key `cell` or `link`. For anything else it is empty. `disguised` hides that it is a check."""
    if answer is None or answer.kind == Answer.Kind.SPAN:
        return {}
    status = Answer.Status.NEEDS_REVIEW.value if disguised else answer.status
    own = {"id": answer.id, "version": answer.version, "label": answer.label, "status": status}
    if answer.kind == Answer.Kind.LINK:
        return {"link": own | {"from": answer.owner_id, "to": answer.target_id}}
    said = {"value": answer.value, "blank": answer.is_blank, "typed": answer.typed}
    return {"cell": own | said | {"span_id": answer.owner_id, "start": answer.start, "end": answer.end}}
