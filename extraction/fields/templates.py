"""Ready-made sets of labels for common kinds of document."""

from dataclasses import dataclass

from extraction.labels import Label
from extraction.links import LinkType


@dataclass(frozen=True, slots=True)
class Template:
    title: str
    summary: str
    labels: tuple[Label, ...]
    engines: tuple[str, ...]
    guidelines: str
    links: tuple[LinkType, ...] = ()


_CONTRACTS = Template(
    "Contracts",
    "One row for each contract, with its parties, effective date, term and governing law.",
    (
        Label(
            "Party",
            'Who is bound, by full name. Often after "between" or "by and among".',
            field="many",
            required=True,
        ),
        Label(
            "Effective date",
            'The day from which it applies. Often after "as of", "dated", "made" or "entered into".',
            "date",
            field="one",
            required=True,
        ),
        Label(
            "Term",
            'How long it lasts. Often after "this agreement", "expire", "terminate" or "in effect".',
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
    "Take each value from the place that sets it, not from a later mention.\n\n"
    "- A party is its full legal name, with Inc. or Ltd.\n"
    "- If no effective date is named, take the date of the agreement.\n"
    "- The term is that of the whole agreement, not of a notice period.",
)
_INVOICES = Template(
    "Invoices and receipts",
    "One row for each invoice or receipt, with its seller, date and total.",
    (
        Label("Seller", "The business that issued it, usually at the top.", field="one", required=True),
        Label(
            "Date",
            'The day it was issued. Often after "invoice date" or "issued".',
            "date",
            field="one",
            required=True,
        ),
        Label(
            "Total",
            'What is to be paid, with tax. Often after "grand total", "amount due", "net" or "rounded".',
            "money",
            field="one",
            required=True,
        ),
    ),
    ("rules", "learned"),
    "- The seller is the name as it is printed, without its address or registration number.\n"
    "- The total is what was charged after tax and rounding, not the cash handed over.",
)
_CLINICAL = Template(
    "Clinical notes",
    "Every drug with its dose, and every date. Drugs are learned from the first few that you mark.",
    (
        Label("Drug", "A medicine, by its generic or brand name."),
        Label("Dose", "How much is taken, and how often.", "dosage"),
        Label("Date", "Any day that is named.", "date"),
    ),
    ("rules", "learned"),
    "Mark the drug's name alone, and link each dose to the drug that it belongs to.",
    (LinkType("dose", ("Drug",), ("Dose",)),),
)
_NAMES = Template(
    "Names",
    "Every person, organisation and place, in English text.",
    (Label("PER", "A person."), Label("ORG", "An organisation."), Label("LOC", "A place.")),
    ("ner",),
    "Mark the whole name, without a title such as Dr and without a leading the.",
)
TEMPLATES = {"contracts": _CONTRACTS, "invoices": _INVOICES, "clinical": _CLINICAL, "names": _NAMES}
