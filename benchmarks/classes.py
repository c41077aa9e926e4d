"""Choices and yes-or-no fields, learned from documents' answers and scored beside the commonest answer.

    python -m benchmarks.classes TRAIN DEV --known TRAIN.csv DEV.csv --choice jurisdiction --has term
    python -m benchmarks.classes GOLD --has Insurance --has "Audit Rights" --quotes

TRAIN and DEV are folders or files. With one alone, each sixth of it is scored by a model of the rest.
`--choice` names a column of the tables. `--has` names a column or a label, and asks whether a document has
any. With `--quotes`, the first span of that label is given as the evidence for a yes.
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from benchmarks.fields import load
from extraction.engines.base import Setup
from extraction.engines.learned import LearnedEngine, train
from extraction.formats import read_path
from extraction.labels import BOOLEAN, CHOICE, Conventions, Label
from extraction.pipeline import Pipeline
from extraction.records.schema import Schema
from extraction.spans import Document, FieldValue, Status

_FOLDS = 6


class Mark(NamedTuple):
    field: str
    is_right: bool
    commonest_is_right: bool
    is_accepted: bool
    quote_is_right: bool | None  # For a right yes with a quote, where the gold has spans.


def with_answers(document: Document, asked: Sequence[str], quotes: bool) -> Document:
    spans = tuple(
        replace(span, id=f"s{n}") for n, span in enumerate(document.spans or ()) if span.label in asked
    )
    fields = dict(document.fields or {})
    for name in asked:
        first = next((span.id for span in spans if span.label == name), None)
        fields[name] = (
            FieldValue("true" if first or fields.get(name) else "false", first if quotes else None),
        )
    return replace(document, spans=spans, fields=fields)


def answer(document: Document, name: str) -> tuple[str, ...]:
    return tuple(one.value for one in (document.fields or {}).get(name, ()))


def marks(taught: Sequence[Document], dev: Sequence[Document], fields: Sequence[Label]) -> Iterator[Mark]:
    schema = Schema.from_labels(fields)
    setup = Setup(tuple(fields), schema=schema)
    engine = LearnedEngine(setup, train(taught, fields=fields, encoder="none").model)
    pipeline = Pipeline((engine,), setup, fields=tuple(fields))
    commonest = {x.name: Counter(answer(own, x.name) for own in taught).most_common(1)[0][0] for x in fields}
    for gold in dev:
        found = pipeline.run(Document(gold.text))
        for name in commonest:
            values, known = (found.fields or {}).get(name, ()), answer(gold, name)
            is_right = tuple(one.value for one in values) == known
            waits = name in found.unsure or any(one.status is Status.NEEDS_REVIEW for one in values)
            quote = next((span for span in found.spans if span.label == name), None)
            places = [span for span in gold.spans or () if span.label == name]
            is_there = None
            if is_right and quote and places:
                is_there = any(span.start < quote.end and quote.start < span.end for span in places)
            yield Mark(name, is_right, commonest[name] == known, not waits, is_there)


def report(name: str, own: Sequence[Mark]) -> str:
    accepted = [mark.is_right for mark in own if mark.is_accepted]
    quotes = [mark.quote_is_right for mark in own if mark.quote_is_right is not None]
    return (
        f"  {name}: {sum(mark.is_right for mark in own) / len(own):.3f} of {len(own)} right, "
        f"the commonest answer {sum(mark.commonest_is_right for mark in own) / len(own):.3f}; "
        f"{len(accepted)} accepted, {accepted.count(False)} of them wrong; "
        f"{sum(quotes)} of {len(quotes)} quotes on a gold span"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", nargs="+")
    parser.add_argument("--known", nargs="+")
    parser.add_argument("--choice", action="append", default=[])
    parser.add_argument("--has", action="append", default=[])
    parser.add_argument("--quotes", action="store_true")
    parser.add_argument("--sizes", default="0")
    given = parser.parse_args()
    columns = [Label(name) for name in (*given.choice, *given.has)]
    sets = []
    for number, path in enumerate(given.gold):
        read = load(path, given.known[number], columns, Conventions()) if given.known else read_path(path)
        sets.append([with_answers(own, given.has, given.quotes) for own in read if isinstance(own, Document)])
    fields = [Label(name, value_type=BOOLEAN, field="one") for name in given.has]
    for name in given.choice:  # The schema lists every entry, as its author would.
        entries = sorted({value for own in sets for document in own for value in answer(document, name)})
        fields.append(Label(name, value_type=CHOICE, field="one", choices=tuple(entries)))
    splits = [(sets[0], sets[-1])]
    if len(sets) == 1:
        rests = ([own for n, own in enumerate(sets[0]) if n % _FOLDS != fold] for fold in range(_FOLDS))
        splits = [(rest, sets[0][fold::_FOLDS]) for fold, rest in enumerate(rests)]
    for size in map(int, given.sizes.split(",")):
        began = time.process_time()
        samples = [(random.Random(0).sample(taught, size or len(taught)), dev) for taught, dev in splits]
        marked = [mark for taught, dev in samples for mark in marks(taught, dev, fields)]
        print(f"{len(samples[0][0])} documents, {time.process_time() - began:.0f} CPU s to train and run:")
        for field in fields:
            print(report(field.name, [mark for mark in marked if mark.field == field.name]))
        print(report("All", marked))


if __name__ == "__main__":
    main()
