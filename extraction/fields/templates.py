"""Ready-made sets of labels for common kinds of document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from extraction.engines.invoices.record import RECORD
from extraction.labels import Label
from extraction.links import LinkType


@dataclass(frozen=True, slots=True)
class Template:
    title: str
    summary: str
    labels: tuple[Label, ...]
    engines: tuple[str, ...]
    links: tuple[LinkType, ...] = ()
    schema: Mapping[str, Any] | None = None  # A JSON Schema, for a record that labels alone cannot describe.


_CONTRACTS = Template(
    "Contracts",
    "One row for each contract, with its parties, effective date, term and governing law.",
    (
        Label(
            "Party",
            'Who is bound, by full legal name, with Inc. or Ltd. Often after "between" or "by and among".',
            field="many",
            required=True,
        ),
        Label(
            "Effective date",
            "The day from which it applies, or else its date. "
            'Often after "as of", "dated", "made" or "entered into".',
            "date",
            field="one",
            required=True,
        ),
        Label(
            "Term",
            "How long the whole agreement lasts, not a notice period. "
            'Often after "this agreement", "expire", "terminate" or "in effect".',
            "duration",
            field="one",
        ),
        Label(
            "Governing law",
            "The clause that says whose law applies. Its value is the place.",
            "clause",
            field="one",
        ),
    ),
    ("rules", "learned"),
)
_INVOICES = Template(
    "Invoices and receipts",
    "One row for each invoice or receipt, with its seller, number, dates, amounts, account and lines.",
    (),
    ("invoices", "learned"),
    schema=RECORD,
)
_CLINICAL = Template(
    "Clinical notes",
    "Every drug with its dose, and every date. Drugs are learned from the first few that you mark.",
    (
        Label("Drug", "A medicine's generic or brand name, alone."),
        Label("Dose", "How much is taken, and how often.", "dosage"),
        Label("Date", "Any day that is named.", "date"),
    ),
    ("rules", "learned"),
    (LinkType("dose", ("Drug",), ("Dose",)),),
)
_NAMES = Template(
    "Names",
    "Every person, organisation and place, in English text.",
    (Label("PER", "A person, without a title."), Label("ORG", "An organisation."), Label("LOC", "A place.")),
    ("ner",),
)
TEMPLATES = {"contracts": _CONTRACTS, "invoices": _INVOICES, "clinical": _CLINICAL, "names": _NAMES}
