"""The JSON that the page sends."""

from datetime import datetime
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from extraction.errors import InputError

Id = Annotated[int, Field(ge=0, lt=2**63)]
CardId = Annotated[int, Field(gt=-(2**63), lt=2**63)]  # See reviewapp.workbench.leases.
Offset = Annotated[int, Field(ge=0, lt=2**30)]
Places = Annotated[tuple[tuple[Offset, Offset], ...], Field(min_length=1, max_length=50)]
Words = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[Words, Field(max_length=100)]
Body = TypeVar("Body", bound=BaseModel)


class Wanted(BaseModel):
    """Asks for more items, and renews the leases of those in the page."""

    held: list[CardId] = Field(default=[], max_length=200)
    unsaved: list[CardId] = Field(default=[], max_length=10_000)


class Released(BaseModel):
    held: list[CardId] = Field(max_length=200)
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


class Entry(BaseModel):
    """One slot of a record, and what a person made of it. With no edit, it is right as it stands."""

    name: Name
    answer: Id | None = None
    seen: str = ""  # The fingerprint of that answer as it was shown.
    visited: bool = False
    none: bool = False
    option: str = ""  # The fingerprint of a candidate, which comes with its `parts`.
    parts: Places | None = None
    value: Words | None = Field(default=None, max_length=2_000)  # Typed.
    near: Offset | None = None  # Where its row stands.
    copies: Id | None = None  # Another answer, whose value and evidence it takes.

    @property
    def is_edited(self) -> bool:
        return bool(self.none or self.option or self.parts or self.copies) or self.value is not None


class Entered(BaseModel):
    entries: list[Entry] = Field(default=[], max_length=20_000)
    rows: list[Name] = Field(default=[], max_length=10_000)  # In the order of the screen.


class Checked(Entered):
    document: Id


class Sought(BaseModel):
    document: Id
    name: Name
    typed: str = Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$", max_length=2_000)
    near: Offset | None = None
    taken: list[Offset] = Field(default=[], max_length=1_000)  # Where the other cells of its row start.


class Decided(Entered):
    """A verdict's action, or: `side` with an answer, `split`, `merge`, `approve` a record's entries, or
    `undo` the decision `of` a key."""

    item: CardId = 0
    action: str
    version: int | None = None
    parts: Places | None = None
    label: Words | None = None
    value: Words | None = None
    alternative: int | None = None
    reading: int | None = Field(default=None, ge=0)
    answer: Id | None = None
    pieces: list[Places] = []
    others: dict[Id, int | None] = {}  # The spans to merge with, and the versions that were seen.
    excuses: list[str] = []  # The keys of the failed checks for which the comment gives a reason.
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
