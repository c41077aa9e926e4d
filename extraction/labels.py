"""What a user asks to be found, and how to read what the text leaves open."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal

BOOLEAN, CHOICE, INTEGER, NUMBER, TABLE = "boolean", "choice", "integer", "number", "table"
# The rules look for these unasked, and a label that has such a name has that type.
NAMED_TYPES = ("date", "duration", "money", "percent", "dosage", "clause", "card", "iban", "ipv4", "email")
VALUE_TYPES = (*NAMED_TYPES, NUMBER, "reference", "tax_id", "currency")
FIELD_TYPES = (BOOLEAN, CHOICE, INTEGER, TABLE)  # Only a field can have these.
CLAUSE_TYPES = ("governing_law", "assignment", "termination", "renewal", "liability", "exclusivity")
_ASKED_FOR = {"money": "amount", "date": "day"}  # What a field of such a type asks for.


def default_value_type(label: str) -> str:
    """`DATE` holds a date, and so on. Other labels have no typed value."""
    return label.lower() if label.lower() in NAMED_TYPES else ""


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    description: str = ""
    value_type: str = ""  # One of VALUE_TYPES or FIELD_TYPES, or empty.
    patterns: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    _: KW_ONLY
    field: Literal["", "one", "many"] = ""  # A document has one value of it, or a set. Empty: every mention.
    required: bool = False  # For a field: a document in which none is found goes to review.
    choices: tuple[str, ...] = ()  # For a choice. With none, it has an uploaded list.

    @property
    def is_read(self) -> bool:
        """Whether its value is read from a quote. A class or a yes or no is judged, and needs no place."""
        return self.value_type not in (BOOLEAN, CHOICE, TABLE)

    @property
    def clause_type(self) -> str:
        """The kind of clause that a field's name asks for, if it names one."""
        name = re.sub(r"\W+", "_", self.name.casefold()).replace("jurisdiction", "governing_law")
        return next((kind for kind in CLAUSE_TYPES if kind in name), "")

    @property
    def reads_as(self) -> str:
        """The type by which its text gets a value. A field's question says more than a type alone."""
        if not self.is_read:
            return ""
        if self.field and self.value_type == "clause":
            return "jurisdiction" if self.clause_type == "governing_law" else ""
        return _ASKED_FOR.get(self.value_type, self.value_type) if self.field else self.value_type

    @classmethod
    def named(cls, name: str) -> "Label":
        return cls(name, value_type=default_value_type(name))


@dataclass(frozen=True, slots=True)
class StatedCurrencies:
    """What one document says of its money, from the strongest evidence to the weakest, in ISO codes."""

    declared: frozenset[str] = frozenset()  # For all of it, as in "All prices are in CAD".
    used: frozenset[str] = frozenset()  # For some of its amounts, as in "€5" or "Total (EUR)".
    mentioned: frozenset[str] = frozenset()  # In passing, as in "We also accept USD".
    hinted: frozenset[tuple[str, str]] = frozenset()  # Each with the place, tax or address that points to it.
    shared_signs: frozenset[str] = frozenset()  # Those that several currencies have, such as `$`.


@dataclass(frozen=True, slots=True)
class Settled:
    """What one document shows of its own conventions. A set of two is evidence that conflicts."""

    language: str = ""  # Its ISO 639-1 code.
    decimal_marks: frozenset[str] = frozenset()
    date_orders: frozenset[str] = frozenset()
    shows_date_order: bool = False  # Some of its dates do, and not only its language.
    currencies: StatedCurrencies = StatedCurrencies()

    @property
    def decimal_mark(self) -> str:
        """A full stop or a comma. Empty if it is open."""
        return min(self.decimal_marks) if len(self.decimal_marks) == 1 else ""

    @property
    def date_order(self) -> str:
        """Either "dmy" or "mdy". Empty if it is open."""
        return min(self.date_orders) if len(self.date_orders) == 1 else ""


@dataclass(frozen=True, slots=True)
class Conventions:
    """A person's choices for what a document leaves open. Without one, such a span goes to review."""

    date_order: Literal["", "dmy", "mdy"] = ""  # For `03/04/2027`.
    # For a bare figure, and a sign that several currencies share. With None, a bare `$` is USD unless the
    # document points to another dollar. With "", a person is asked about that too.
    currency: str | None = None
    _: KW_ONLY
    settled: Settled = Settled()  # A ValueReader fills it in for its document.
