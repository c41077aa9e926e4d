"""The JSON that the page sends."""

from datetime import datetime
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from extraction.errors import InputError

Id = Annotated[int, Field(ge=0, lt=2**63)]
Offset = Annotated[int, Field(ge=0, lt=2**30)]
Places = Annotated[tuple[tuple[Offset, Offset], ...], Field(min_length=1, max_length=50)]
Words = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Body = TypeVar("Body", bound=BaseModel)


class Wanted(BaseModel):
    """Asks for more items, and renews the leases of those in the page."""

    held: list[Id] = Field(default=[], max_length=200)
    unsaved: list[Id] = Field(default=[], max_length=10_000)


class Released(BaseModel):
    held: list[Id] = Field(max_length=200)
    until: datetime  # When the page's leases end. A later lease belongs to another page of this user's.


class Stretch(BaseModel):
    document: Id
    start: Offset
    end: Offset


class Place(BaseModel):
    document: Id
    parts: Places | None = None  # Without them, the whole document.


class Draft(BaseModel):
    document: Id
    span: Id | None = None  # The answer that is being changed.
    parts: Places | None = None  # Without them, it is a cell with no place.
    label: Words = ""
    value: Words | None = Field(default=None, max_length=2_000)


class Decided(BaseModel):
    """A verdict's action, or: `side` with an answer, `split`, `merge`, or `undo` the decision `of` a key."""

    item: Id = 0
    action: str
    version: int | None = None
    parts: Places | None = None
    label: Words | None = None
    value: Words | None = None
    alternative: int | None = None
    reading: int | None = Field(default=None, ge=0)
    as_text: bool = False
    answer: Id | None = None
    pieces: list[Places] = []
    others: dict[Id, int | None] = {}  # The spans to merge with, and the versions that were seen.
    of: Words = ""
    comment: str = ""
    time_spent_ms: int | None = None
    keystrokes: int | None = None


def parse(kind: type[Body], body: bytes) -> Body:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.") from None
