"""The next document of a layout, after people have settled one or three like it.

    python -m benchmarks.layouts known DOCUMENTS TABLE.csv --field total:money [--currency USD] [--errors]
    python -m benchmarks.layouts drawn [--each 12] [--seed 1] [--errors]
    python -m benchmarks.layouts seconds

`known` takes a corpus in its order, and reads each document from the known values of earlier ones. `drawn`
does so with invoices that it draws itself. `seconds` starts a site, and times an approval's way to the next
record.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.drawn_invoices import drawn
from benchmarks.specimens import print_specimens
from extraction.engines.invoices.record import SCHEMA
from extraction.engines.layouts import LayoutEngine
from extraction.fields.mentions import Mentions
from extraction.fields.specs import parse_field
from extraction.formats import read_path
from extraction.known.files import KnownTable
from extraction.labels import Conventions, Label
from extraction.layouts.examples import Example
from extraction.layouts.marks import Alignment, hashed_marks, share_of
from extraction.layouts.values import is_same, places_of
from extraction.page.grid import Grid
from extraction.pipeline import Pipeline
from extraction.records.cells import Cells, Stated, cells_in, cells_of
from extraction.records.evidence import grounded
from extraction.records.schema import Schema
from extraction.scoring.metrics.fields import same_value
from extraction.spans import Document, Status

Settled = tuple[Document, Cells]


class Cell(NamedTuple):
    name: str
    is_right: bool
    is_passed: bool  # On a layout's word.
    given: Sequence[Stated]
    right: Sequence[Stated]


def with_known_values(
    documents: Sequence[Document], table: Path, fields: Sequence[Label], conventions: Conventions
) -> list[Settled]:
    with table.open("rb") as file:
        known = KnownTable(file, table.name, fields)
    found = known.onto(documents, fields, conventions)
    return [(replace(own, spans=None, fields=None), _bare(cells_in(own))) for own in found]


def drawn_invoices(each: int, seed: int, folder: Path) -> Iterator[tuple[Path, dict[str, object]]]:
    invoices = list(drawn(each, seed))
    for name, page, _ in invoices:
        (folder / f"{name}.html").write_text(page, encoding="utf-8")
    (folder / "records.jsonl").touch()
    print_specimens(folder, folder)
    return ((folder / f"{name}.pdf", record) for name, _, record in invoices)


def as_approved(path: Path, record: dict[str, object]) -> Settled:
    """As by the API, where nobody points at a value's place."""
    [document] = [own for own in read_path(path) if isinstance(own, Document)]
    mentions = Mentions(document.text, Conventions())
    return document, _bare(grounded(SCHEMA, cells_of(SCHEMA, record), mentions))


def _bare(cells: Cells) -> Cells:
    return {name: [replace(one, status="", flags=()) for one in own] for name, own in cells.items()}


def read(pipeline: Pipeline, document: Document, truth: Cells) -> Iterator[Cell]:
    result = pipeline.run(document)
    found = cells_in(replace(document, spans=result.spans, fields=result.fields))
    passed = {x.label for x in result.spans if x.engines == ("layouts",) and x.status is Status.AUTO_ACCEPTED}
    for name in dict.fromkeys((*truth, *found)):
        if f"{name}[0]" not in "".join(truth):
            right, given = ([one for one in own.get(name, ()) if one.value] for own in (truth, found))
            is_right = len(right) == len(given) and all(
                any(
                    is_same(a.value, b.value) or same_value(a.value or "", b.value or "", b.quote)
                    for b in given
                )
                for a in right
            )
            yield Cell(name, is_right, name in passed, given, right)


def report(settled: Sequence[Settled], plain: Pipeline, *, errors: bool = False) -> str:
    """Give `plain` a threshold, so that a layout's readings pass as they would once it has earned trust."""
    schema, conventions = plain.setup.schema, plain.setup.conventions
    assert schema
    earlier: list[tuple[list[int], Example]] = []
    tally, lines = Counter[str](), []
    for document, truth in settled:
        grid = Grid(document)
        marks = hashed_marks(grid)
        near = (example for theirs, example in reversed(earlier) if share_of(marks, theirs))
        like = [example for example in near if Alignment(example.spots.grid, grid).likeness]
        alone = list(read(plain, document, truth))
        tally.update(documents=1, found=bool(like))
        for count in (count for count in (1, 3) if len(like) >= count):
            engine = LayoutEngine(plain.setup, lambda _, own=like[:count]: own)  # type: ignore[misc]
            began = time.process_time()
            cells = list(read(replace(plain, engines=(*plain.engines, engine)), document, truth))
            tally[f"{count} ms"] += round(1000 * (time.process_time() - began))
            tally[f"{count} documents"] += 1
            tally.update(f"{count} alone {cell.is_right}" for cell in alone)
            for name, is_right, is_passed, given, right in cells:
                tally.update(
                    [f"{count} {is_right}", f"{count} {'rows' if '[' in name else 'header'} {is_right}"]
                )
                tally[f"{count} passed {is_right}"] += is_passed
                if not is_right:
                    where = f"{count} {document.id} {like[0].spots.grid.document.id} {name}{'!' * is_passed}"
                    lines.append(f"{where}: {[x.value for x in given]}, not {[x.value for x in right]}")
        wrong = [cell for cell in alone if not cell.is_right]
        corrected = {cell.name.partition("[")[0] for cell in wrong}
        refused = {cell.name: places_of(cell.given) for cell in wrong}
        example = Example(document, truth, schema, conventions, corrected=corrected, refused=refused)
        earlier.append((marks, example))
    summary = [f"{tally['found']} of {tally['documents']} documents have an earlier one of their layout"]
    summary += [_summary(tally, count) for count in (1, 3) if tally[f"{count} documents"]]
    return "\n".join([*(lines if errors else ()), *summary])


def _summary(tally: Counter[str], count: int) -> str:
    def share(kind: str) -> str:
        right, wrong = tally[f"{count} {kind}True"], tally[f"{count} {kind}False"]
        return f"{right / (right + wrong or 1):.1%} of {right + wrong}"

    documents, wrong = tally[f"{count} documents"], tally[f"{count} passed False"]
    return (
        f"After {count}, on {documents} documents: {share('')} cells are right "
        f"(header {share('header ')}, rows {share('rows ')}), and {share('alone ')} without it. "
        f"{tally[f'{count} passed True'] + wrong} of its readings would pass unseen, {wrong} wrongly. "
        f"{tally[f'{count} ms'] / documents:.0f} CPU ms each"
    )


def seconds(folder: Path) -> str:
    """From the reply to an approval until the next document of its layout has the right number."""
    from tests.servers import Stack

    invoices = [own for own in drawn_invoices(3, 1, folder) if not own[0].name.startswith("plain")]
    spent = []
    with Stack(folder / "data") as stack:
        api = stack.api
        api.post(
            "/projects", json={"slug": "bills", "name": "Bills", "template": "invoices"}
        ).raise_for_status()
        for path, _ in invoices:
            api.post(
                "/projects/bills/imports", files={"file": (path.name, path.read_bytes())}
            ).raise_for_status()
        stack.processed("bills")
        for (first, record), (following, wanted) in zip(invoices[:4], invoices[4:], strict=False):
            body = {"document_id": first.name, "record": record, "despite": "It is as printed."}
            api.post("/projects/bills/approvals", json=body).raise_for_status()
            began, address = time.monotonic(), f"/projects/bills/documents/{following.name}"
            while json.loads(api.get(address).text)["record"] != wanted and time.monotonic() - began < 30:
                time.sleep(0.1)
            spent.append(time.monotonic() - began)
    each = ", ".join(f"{one:.1f}" for one in spent)
    return f"The next document was right after {each} s; median {statistics.median(spent):.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("known", "drawn", "seconds"))
    parser.add_argument("documents", nargs="?")
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--field", action="append", default=[])
    parser.add_argument("--currency")
    parser.add_argument("--date-order", default="")
    parser.add_argument("--each", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--errors", action="store_true")
    given = parser.parse_args()
    conventions = Conventions(given.date_order, given.currency)
    with tempfile.TemporaryDirectory() as folder:
        if given.what == "seconds":
            print(seconds(Path(folder)))
            return
        if given.what == "drawn":
            settled = [as_approved(*own) for own in drawn_invoices(given.each, given.seed, Path(folder))]
            plain = Pipeline.of(["invoices"], threshold=0.9, schema=SCHEMA)
        else:
            fields = [parse_field(spec) for spec in given.field]
            documents = [own for own in read_path(given.documents) if isinstance(own, Document)]
            settled = with_known_values(documents, given.table, fields, conventions)
            plain = Pipeline.of(["rules"], None, conventions, 0.9, schema=Schema.from_labels(fields))
    print(report(settled, plain, errors=given.errors))


if __name__ == "__main__":
    main()
