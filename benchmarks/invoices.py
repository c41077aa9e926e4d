"""Invoices read with no training, against their right records.

    python -m benchmarks.invoices FOLDER RECORDS.jsonl [--errors] [--baseline]

Any XML that a PDF carries is left out, so that its page is what is measured. `--baseline` also scores the
line amounts that pdfplumber's tables give, and needs that package.
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from extraction.einvoice import LINES
from extraction.engines.invoices.record import SCHEMA
from extraction.formats import read_path
from extraction.page.terms import folded
from extraction.pipeline import Pipeline
from extraction.records.cells import cells_in, record_of
from extraction.records.checking import failures
from extraction.records.names import is_column
from extraction.spans import Document, Status
from extraction.values.figures import numbers_in

Record = Mapping[str, Any]


def same(expected: Any, found: Any) -> bool:
    return (
        folded(expected) == folded(found) if isinstance(expected, str) and found else bool(expected == found)
    )


def f1(tally: Counter[str], name: str) -> float:
    return 2 * tally[f"{name} right"] / (tally[f"{name} expected"] + tally[f"{name} found"] or 1)


def count(tally: Counter[str], name: str, expected: Sequence[Any], found: Sequence[Any]) -> None:
    expected, found = (
        [folded(x) if isinstance(x, str) else x for x in own if x is not None] for own in (expected, found)
    )
    tally.update({f"{name} expected": len(expected), f"{name} found": len(found)})
    tally[f"{name} right"] += (Counter(expected) & Counter(found)).total()


def score(document: Document, gold: Record, pipeline: Pipeline, tally: Counter[str]) -> Iterator[str]:
    """Adds to the tally, and yields each error."""
    result = pipeline.run(replace(document, e_invoice=None))
    cells = cells_in(replace(document, spans=result.spans, fields=result.fields))
    record, failed = record_of(SCHEMA, cells).data, failures(SCHEMA, cells)
    waiting = {name for name, own in cells.items() if any(one.status == Status.NEEDS_REVIEW for one in own)}
    waiting |= {name for name in result.unsure if not is_column(name)}
    waiting |= {name for failure in failed for name in failure.cells}
    for name in (name for name in gold if name != LINES):
        count(tally, name, [gold[name]], [record[name]])
        count(tally, "header", [gold[name]], [record[name]])
        kind, is_right = "value" if record[name] is not None else "blank", same(gold[name], record[name])
        tally[f"{kind} passed"] += name not in waiting
        tally[f"{kind} passed wrongly"] += name not in waiting and not is_right
        if not is_right:
            yield f"{name}{'' if name in waiting else ' (passed)'}: {record[name]!r}, not {gold[name]!r}"
    for column in ("amount", "quantity", "unit_price", "description"):
        expected, found = ([row[column] for row in own[LINES] or ()] for own in (gold, record))
        if column == "description":  # The right answers give only its first line.
            found = [
                next((x for x in expected if x and folded(own or "").startswith(folded(x))), own)
                for own in found
            ]
        count(tally, column, expected, found)
        if expected != found:
            is_passed = not any(name.endswith(f"].{column}") or name == LINES for name in waiting)
            yield f"{column}{' (passed)' * is_passed}: {found}, not {expected}"
    tally["untouched"] += not waiting
    tally["waiting"] += len(waiting)


def plumbed_amounts(path: Path) -> list[float]:
    """The last figure of each row of pdfplumber's longest table, by its rules or else by its text."""
    import pdfplumber

    with pdfplumber.open(path) as pdf:
        by_text = {"vertical_strategy": "text", "horizontal_strategy": "text"}
        tables = [own for page in pdf.pages for own in page.extract_tables() or page.extract_tables(by_text)]
    columns = []
    for table in tables:
        rows = ([cell for cell in row if cell] for row in table)
        last = (re.findall(r"-?\d[\d.,]*[.,]\d\d\b", row[-1]) for row in rows if len(row) > 2)
        columns.append([float(number) for found in last if found for number in numbers_in(found[-1])[:1]])
    return max(columns, key=len, default=[])


def report(documents: Sequence[Document], records: Mapping[str, Record], *, errors: bool = False) -> str:
    pipeline, tally, lines = Pipeline.of(["invoices"], schema=SCHEMA), Counter[str](), []
    began = time.process_time()
    for document in documents:
        name = Path(document.id or "").name
        lines += [f"{name} {error}" for error in score(document, records[name], pipeline, tally)]
    spent = (time.process_time() - began) / len(documents)
    header = ", ".join(f"{name} {f1(tally, name):.2f}" for name in SCHEMA.labels if LINES not in name)
    columns = ", ".join(f"{name} {f1(tally, name):.2f}" for name in ("quantity", "unit_price", "description"))
    summary = [
        f"Header F1 {f1(tally, 'header'):.3f} ({header})",
        f"Line amounts F1 {f1(tally, 'amount'):.3f} ({columns})",
        f"{tally['value passed']} of {tally['header expected']} header values pass unseen, "
        f"{tally['value passed wrongly']} wrongly; so do {tally['blank passed']} empty cells, "
        f"{tally['blank passed wrongly']} wrongly",
        f"{tally['untouched']} of {len(documents)} documents need no touch, and "
        f"{tally['waiting'] / len(documents):.1f} cells a document wait; {spent:.2f} CPU s each",
    ]
    return "\n".join([*(lines if errors else ()), *summary])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("records", type=Path)
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--baseline", action="store_true")
    given = parser.parse_args()
    records = {line["id"]: line["record"] for line in map(json.loads, given.records.read_text().splitlines())}
    documents = [
        own for name in records for own in read_path(given.folder / name) if isinstance(own, Document)
    ]
    print(report(documents, records, errors=given.errors))
    if given.baseline:
        tally = Counter[str]()
        for name, record in records.items():
            found = plumbed_amounts(given.folder / name) if name.endswith(".pdf") else []
            count(tally, "amount", [row["amount"] for row in record[LINES]], found)
        print(f"pdfplumber's line amounts F1 {f1(tally, 'amount'):.3f}")


if __name__ == "__main__":
    main()
