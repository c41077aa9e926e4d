"""Which part of a table says what."""

from dataclasses import dataclass, field
from typing import Literal

from extraction.known.cells import DateOrder, DecimalMark


@dataclass(frozen=True)
class Matching:
    """What is None, empty or not named is worked out from the table. Columns go by their names."""

    encoding: str | None = None
    worksheet: str | None = None
    header_row: int | None = None
    id_column: str | None = None
    columns: dict[str, str | None] = field(default_factory=dict)  # Each one's field. None leaves it out.
    currencies: dict[str, str | None] = field(default_factory=dict)  # By field: the column of its currency.
    date_order: DateOrder = ""
    decimal_mark: DecimalMark = ""
    empty: Literal["none", "unknown"] = "none"  # What an empty cell says.
    # Whether a value that agrees with the one that stands is taken in too, which verifies it.
    verify_agreeing: bool | None = None

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.columns.values())))
