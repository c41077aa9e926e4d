"""Fields learned from a table of known values alone, and scored on other documents.

    python -m benchmarks.fields TRAIN TRAIN.csv DEV DEV.csv --field party:many --sizes 10,50,0 --draws 3

TRAIN and DEV are folders or, which is quicker, files that `spanreview convert --layout` made of them.
A size of 0 is all of TRAIN. With `--untrained`, the fields are only guessed. So they are with `--template`,
where each `--field` is COLUMN=NAME: a column of the table, and the template's field that it holds.
The times leave out reading the files.
"""

import argparse
import random
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from extraction.engines.base import Setup
from extraction.engines.learned import LearnedEngine, train
from extraction.fields.specs import parse_field
from extraction.fields.templates import TEMPLATES
from extraction.formats import read_path
from extraction.known.files import KnownTable
from extraction.labels import Conventions, Label
from extraction.pipeline import Pipeline
from extraction.scoring.metrics.fields import same_value, score_fields
from extraction.spans import Document, Status
from extraction.values import read_value


def load(path: str, table: str, fields: Sequence[Label], conventions: Conventions) -> list[Document]:
    with Path(table).open("rb") as file:
        known = KnownTable(file, table, fields)
    return list(known.onto([d for d in read_path(path) if isinstance(d, Document)], fields, conventions))


def seconds_for_figures(pipeline: Pipeline) -> float:
    """For each page of a statement that has 48 rows of ten amounts to a page."""
    draw, pages = random.Random(), 5  # Unseeded, since readings are remembered.
    rows = ("\t".join(f"{draw.uniform(0, 9999):,.2f}" for _ in range(10)) for _ in range(48 * pages))
    statement, began = Document("\n".join(rows)), time.process_time()
    pipeline.run(statement)
    return (time.process_time() - began) / pages


def report(pipeline: Pipeline, dev: Sequence[Document]) -> str:
    pairs, cells, ranks, keys = [], [], [], []
    began = time.process_time()
    filled = [pipeline.run(replace(gold, spans=None, fields=None)) for gold in dev]
    spent = time.process_time() - began
    for gold, found in zip(dev, filled, strict=True):
        pairs.append((gold, replace(gold, spans=found.spans, fields=found.fields)))
        for field in pipeline.fields:
            known = [one.value for one in (gold.fields or {})[field.name]]
            spans = sorted(
                (s for s in found.spans if s.label == field.name), key=lambda s: -(s.confidence or 0)
            )
            offers = [span.text for span in spans] + [a.text for span in spans[:1] for a in span.alternatives]
            values = [read_value(field.reads_as, x, pipeline.setup.conventions).value or x for x in offers]
            places = [
                next(
                    (n for n, offer in enumerate(zip(values, offers, strict=True)) if same_value(x, *offer)),
                    99,
                )
                for x in known
            ]
            ranks += [place < 2 + len(known) for place in places]
            right = score_fields(pairs[-1:], [field.name])
            chances = [span.confidence or 0 for span in spans]
            sure = min((max(chance, 1 - chance) for chance in chances), default=1)
            cells.append((sure, right["gold"] == right["predicted"] == right["matched"]))
            if waiting := sum(span.status is Status.NEEDS_REVIEW for span in spans):
                keys.append(waiting + 4 * places.count(99))  # Finding one by hand counts as four more.
    scores = score_fields(pairs)
    wrong = np.cumsum([not right for _, right in sorted(cells, key=lambda cell: -cell[0])])
    passing = max(np.flatnonzero(wrong <= 0.05 * np.arange(1, len(wrong) + 1)) + 1, default=0) / len(cells)
    each = ", ".join(f"{name} {own['f1'] or 0:.2f}" for name, own in scores["labels"].items())
    return (
        f"F1 {scores['f1']:.3f} ({each}); {passing:.0%} of cells pass at 5% error in hindsight; "
        f"{np.mean(ranks):.1%} of values among the first three; "
        f"{len(keys) / len(cells):.0%} of cells reviewed, "
        f"with {np.mean(keys or [0]):.2f} keys each; "
        f"{spent / len(dev):.2f} CPU s to fill one, "
        f"and {seconds_for_figures(pipeline):.2f} for a page of figures"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "train_table", "dev", "dev_table"):
        parser.add_argument(name)
    parser.add_argument("--field", action="append", required=True)
    parser.add_argument("--sizes", default="0")
    parser.add_argument("--draws", type=int, default=1, help="samples of each size but the whole")
    parser.add_argument("--untrained", action="store_true")
    parser.add_argument("--encoder", default="")
    parser.add_argument("--template", choices=[name for name, own in TEMPLATES.items() if own.labels])
    parser.add_argument("--date-order", default="")
    parser.add_argument("--currency")
    given = parser.parse_args()
    conventions = Conventions(given.date_order, given.currency)
    if given.template:
        known = {label.name: label for label in TEMPLATES[given.template].labels}
        columns = dict(pair.split("=") for pair in given.field)
        dev = load(given.dev, given.dev_table, [Label(column) for column in columns], conventions)
        dev = [replace(d, fields={columns[k]: v for k, v in (d.fields or {}).items()}) for d in dev]
        print(
            "template:",
            report(Pipeline.of(["rules"], [known[x] for x in columns.values()], conventions), dev),
        )
        return
    fields = [parse_field(spec) for spec in given.field]
    dev = load(given.dev, given.dev_table, fields, conventions)
    if given.untrained:
        print("untrained:", report(Pipeline.of(["rules"], fields, conventions), dev))
        return
    taught = load(given.train, given.train_table, fields, conventions)
    runs = [(size, n) for size in map(int, given.sizes.split(",")) for n in range(given.draws if size else 1)]
    for size, draw in runs:
        sample, began = random.Random(draw).sample(taught, size or len(taught)), time.process_time()
        result = train(sample, fields=fields, conventions=conventions, encoder=given.encoder)
        spent, setup = time.process_time() - began, Setup(conventions=conventions)
        pipeline = Pipeline((LearnedEngine(setup, result.model),), setup, fields=tuple(fields))
        crossed = result.scores["fields"]["f1"] or 0
        print(
            f"{len(sample)} documents, {spent:.0f} CPU s, {crossed:.3f} cross-validated:",
            report(pipeline, dev),
        )


if __name__ == "__main__":
    main()
