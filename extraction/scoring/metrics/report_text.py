"""The report of `spanreview evaluate`, as lines for a terminal."""

import json
from collections.abc import Iterator
from typing import Any

from extraction.scoring.metrics.fields import VALUE_ERRORS
from extraction.scoring.metrics.scores import SCORES, look_up


def report_lines(report: dict[str, Any], *, with_spans: bool) -> Iterator[str]:
    if with_spans:
        yield from _span_lines(report)
    if with_spans and "fields" in report:
        yield ""
    if "fields" in report:
        yield from _field_lines(report["fields"])


def _field_lines(scores: dict[str, Any]) -> Iterator[str]:
    headings = ["field", "known", "found", "right", *VALUE_ERRORS, "precision", "recall", "F1"]
    table = [headings + (["F1 before", "gain", "95% interval"] if "gain" in scores else [])]
    for name, row in [*scores["labels"].items(), ("all", scores)]:
        cells = [name, *(str(row[key]) for key in ("gold", "predicted", "right", *VALUE_ERRORS))]
        cells += (_number(row[key]) for key in ("precision", "recall", "f1"))
        if gain := row.get("gain"):
            interval = "n/a" if gain["low"] is None else f"{_number(gain['low'])} to {_number(gain['high'])}"
            cells += [_number(row["baseline"]["f1"]), _number(gain["value"]), interval]
        table.append(cells)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for name, *cells in table:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
    if scores.get("examples"):
        yield ""
        yield from (f"{one['kind']:9} {_case(one, 'expected', 'found')}" for one in scores["examples"])
    for name in ("better", "worse") if "gain" in scores else ():
        yield f"\n{len(scores[name])} {name} by value"
        yield from (f"  {_case(one, 'expected', 'before', 'after')}" for one in scores[name])


def _case(case: dict[str, Any], *sides: str) -> str:
    values = (f"{side} {json.dumps(case[side], ensure_ascii=False)}" for side in sides)
    return f"{case['id']} {case['path']}: {', '.join(values)}"


def _number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def _describe(found: dict[str, Any]) -> str:
    sides = [
        f"{side} {span['label']} {span['start']}-{span['end']} {span['text']!r}"
        for side in ("gold", "predicted")
        if (span := found[side])
    ]
    return f"{found['document']}: {', '.join(sides)}"


def _span_lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"{report['documents']} documents, {report['gold']} gold spans, {report['predicted']} predicted\n"
    yield f"{'':18} score  95% interval"
    for name in SCORES:
        interval = " to ".join(map(_number, report["intervals"][name] or ())) or "too few documents"
        yield f"{name:18} {_number(look_up(report, name)):>5}  {interval}"
    width = max(map(len, ["label", *report["labels"]]))
    headings = ["gold", "predicted", "exact F1", "overlap F1", *report["errors"]]
    yield "\n" + "  ".join(["label".ljust(width), *(heading.rjust(6) for heading in headings)])
    for label, row in [*report["labels"].items(), ("all", report)]:
        cells = [row["gold"], row["predicted"], _number(row["exact"]["f1"]), _number(row["overlap"]["f1"])]
        cells += row["errors"].values()
        padded = (
            str(cell).rjust(max(6, len(heading))) for cell, heading in zip(cells, headings, strict=True)
        )
        yield "  ".join([label.ljust(width), *padded])
    if links := report.get("relations"):
        scores = ", ".join(f"{name} {_number(links[name])}" for name in ("precision", "recall", "f1"))
        yield f"\n{links['gold']} gold links, {links['predicted']} predicted: {scores}"
    if report.get("examples"):
        yield ""
        yield from (f"{found['kind']:9} {_describe(found)}" for found in report["examples"])
    if comparison := report.get("comparison"):
        gain = comparison["exact_f1_gain"]
        interval = f"{_number(gain['low'])} to {_number(gain['high'])}"
        yield f"\nGain in exact F1 over the baseline: {_number(gain['value'])} ({interval})"
        for name in ("better", "worse"):
            yield f"{len(comparison[name])} {name}"
            for change in comparison[name]:
                kinds = " -> ".join(m["kind"] if m else "nothing" for m in change.values())
                yield f"  {kinds:20} {_describe(change['after'] or change['before'])}"
