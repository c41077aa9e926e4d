"""A plan as plain data, which is stored for the page and the API to show."""

from collections import Counter
from dataclasses import asdict
from itertools import islice
from typing import Any

from extraction.errors import InputError
from extraction.fields.places import locate
from extraction.formats.worksheets import HEAD
from extraction.known.table import text_of
from reviewapp.imports.known_values.comparisons import AGREES, CONFLICTS, NEW, PERSON
from reviewapp.imports.known_values.plans import Change, Plan, digest_of

Preview = dict[str, Any]
_SAMPLES = 3  # For each column.
_SEARCHED = 10  # The documents in which a column's values are looked for, to show whether it fits its field.
_LONGEST = 200


def preview_of(plan: Plan, changes: list[Change], *, is_renewed: bool = False) -> Preview:
    """`is_renewed` says that the last one was confirmed after it had ceased to be true."""
    names = {id: name for name, id in plan.ids.items()}
    conflicts = [change for change in changes if change.comparison.outcome in CONFLICTS]
    conflicts.sort(key=lambda change: CONFLICTS.index(change.comparison.outcome))
    matched = set(plan.row_ids.values())
    outcomes = Counter(change.comparison.outcome for change in changes)
    return {
        "digest": digest_of(changes),
        "is_renewed": is_renewed,
        "is_download": plan.is_download,
        "obstacle": plan.obstacle,
        "matching": asdict(plan.matching),
        "worksheets": [sheet.name for sheet in plan.sheets if sheet.name],
        "first_rows": [
            {"row": line, "text": ", ".join(content.text for content in islice(cells.values(), 8))[:_LONGEST]}
            for line, cells in islice(plan.table.sheet.rows.items(), HEAD)
        ],
        "columns": [_column(plan, name) for name in plan.table.columns],
        "counts": {
            "rows": len(plan.rows.by_id),
            "documents": len(plan.row_ids),
            "cells": sum(change.is_taken and change.comparison.outcome != PERSON for change in changes),
            "empty": sum(change.is_taken and not change.values for change in changes),
            **{outcome: outcomes[outcome] for outcome in (NEW, AGREES, *CONFLICTS)},
        },
        "conflicts": [_conflict(change, names[change.document_id]) for change in conflicts],
        "unreadable": [
            {"row": one.line, "column": one.column, "text": one.text, "cause": one.cause}
            for one in plan.problems
        ],
        "rows_left": [
            {"row": row.line, "id": id[:_LONGEST]} for id, row in plan.rows.by_id.items() if id not in matched
        ],
    }


def _conflict(change: Change, document: str) -> dict[str, Any]:
    return {
        "row": change.row.line,
        "document": document,
        "document_number": change.document_id,
        "field": change.field.name,
        "with": change.comparison.outcome,
        "stands": change.comparison.stands,
        "table": change.values,
        "after": change.comparison.after,
    }


def _column(plan: Plan, name: str) -> dict[str, Any]:
    """Its samples come from rows that match a document, as far as there are any."""
    column = plan.table.columns[name]
    lines = (line for line in plan.table.lines_of(name) if line in plan.document_names or not plan.row_ids)
    filled = list(islice(lines, _SEARCHED))
    samples = [_sample(plan, line, name) for line in filled]
    found = []
    for line, sample in zip(filled, samples, strict=True):
        if sample["values"] and line in plan.document_names and (field := plan.reader.fields[name]).is_read:
            mentions = plan.mentions(plan.document_names[line])
            found += [bool(locate(field, value, mentions)) for value in sample["values"][:5] if mentions]
    different = {sample["text"]: sample for sample in samples}
    return {
        "name": name,
        "letter": column.letter,
        "samples": list(different.values())[:_SAMPLES],
        "searched": len(found),
        "found": sum(found),
    }


def _sample(plan: Plan, line: int, name: str) -> dict[str, Any]:
    values, problem = None, None
    if name in plan.reader.fields:
        try:
            values = plan.reader.cell(line, name)
        except InputError as error:
            problem = str(error)
    return {"text": text_of(plan.table.cell(line, name))[:_LONGEST], "values": values, "problem": problem}
