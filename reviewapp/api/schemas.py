"""Shapes that several routes share."""

from typing import Annotated, Any

from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field, model_validator

Id = Annotated[int, Field(ge=0, lt=2**63)]
Offset = Annotated[int, Field(ge=0, lt=2**31, strict=True)]
Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # Postgres cannot even compare a NUL.
Share = Annotated[float, Field(ge=0, le=1)]


def _holds_nul(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_nul, (*value, *value.values())))
    return (
        any(map(_holds_nul, value)) if isinstance(value, list) else isinstance(value, str) and "\0" in value
    )


class Body(BaseModel):
    """A request's body. A misspelt field is refused, because ignoring it would quietly do something else."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def refuse_nul(cls, data: Any) -> Any:
        if _holds_nul(data):
            raise ValueError("NUL is not allowed here")
        return data


class Error(Schema):
    detail: str


class AlternativeOut(Schema):
    start: int
    end: int
    text: str
    confidence: float | None = None
    rationale: str = ""
    label: str | None = None
    parts: list[tuple[int, int]] | None = None


class BoxOut(Schema):
    """One line of a span, in shares of its page from the top left corner."""

    page: int
    left: float
    top: float
    right: float
    bottom: float


class SpanOut(Schema):
    """A span as in span JSON Lines, with its id and version."""

    id: int
    version: int
    start: int
    end: int
    label: str
    text: str
    parts: list[tuple[int, int]] | None = None
    value: str | None = None
    confidence: float | None = None
    start_confidence: float | None = None
    end_confidence: float | None = None
    flags: list[str] = []
    notes: str = ""
    status: str
    alternatives: list[AlternativeOut] = []
    boxes: list[BoxOut] = []


def without_scores(span: dict[str, Any]) -> dict[str, Any]:
    """A span's JSON for a reviewer from whom the project hides scores and routing reasons."""
    scores = dict.fromkeys(("confidence", "start_confidence", "end_confidence"))
    rivals = [rival | {"confidence": None} for rival in span["alternatives"]]
    return span | scores | {"flags": [], "notes": "", "alternatives": rivals}
