"""The `invoices` engine: an invoice's or a receipt's record, read from its layout with no training."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from extraction.engines.base import Engine, Findings, Option, ReplyStore, Setup
from extraction.engines.invoices.record import SCHEMA
from extraction.fields.mentions import Mentions
from extraction.labels import Label
from extraction.page.grid import Grid
from extraction.records.cells import Cells, Stated
from extraction.records.names import field_of, is_column
from extraction.records.schema import Schema
from extraction.spans import Document, Flag, Issue

_NO_FIELDS = "The invoices engine has no field to fill. Use the template invoices, or its fields' names."


class InvoiceEngine(Engine):
    name = "invoices"
    summary = "The seller, number, dates, amounts, account and lines of invoices and receipts."
    options = (Option("us", "", "Your own firm's names and tax numbers, parted by semicolons."),)
    noticed: tuple[str, ...] = ()  # More such names and numbers, which a project has found out by itself.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._fields = _fields_in(setup.schema) if setup.schema else {}

    @property
    def version(self) -> str:
        return "invoices-1"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        return self.run_on_grid(Grid(Document(text)), replies)

    def run_on_grid(self, grid: Grid, replies: ReplyStore | None = None) -> Findings:
        from extraction.engines.invoices.electronic import with_e_invoice
        from extraction.engines.invoices.reading import read_invoice

        if not self._fields:
            return Findings(issues=(Issue("no_labels", _NO_FIELDS),))
        us = [*re.split(r"[;\n]", self.settings["us"]), *self.noticed]
        mentions = Mentions(grid.text, self.setup.conventions, grid)
        cells = with_e_invoice(read_invoice(mentions, us), grid, mentions.reader)
        return Findings(cells=dict(_asked_for(cells, self._fields)))


def _fields_in(schema: Schema) -> dict[str, Label]:
    """By the template's names. A schema may have only some of them, others beside, and some renamed."""
    by_name = {name.casefold(): label for name, label in schema.labels.items()}
    by_description = {label.description: label for label in schema.labels.values()}
    fields = {}
    for name, usual in SCHEMA.labels.items():
        label = by_name.get(name) or by_description.get(usual.description)
        if label and is_column(name) == is_column(label.name):
            fields[name] = label
    return fields


def _asked_for(cells: Cells, fields: Mapping[str, Label]) -> Iterator[tuple[str, Sequence[Stated]]]:
    """Under the schema's own names. A required field for which nothing was found is left to other means."""
    currency = cells["currency"][0]
    for name, own in cells.items():
        label = fields.get(field_of(name))
        if label is None or (label.required and own[0].value is None):
            continue
        if label.value_type == "money":
            own = [_with_currency(one, currency) for one in own]
        row = re.search(r"\[\d+\]", name)
        yield label.name.replace("[]", row[0]) if row else label.name, own


def _with_currency(amount: Stated, currency: Stated) -> Stated:
    if amount.value is None:
        return amount
    if currency.value is None:
        return replace(amount, flags=(Flag.AMBIGUOUS_VALUE,), notes="Nothing says its currency.")
    flags = tuple(dict.fromkeys((*amount.flags, *currency.flags)))
    return replace(
        amount, value=f"{amount.value} {currency.value}", flags=flags, notes=amount.notes or currency.notes
    )
