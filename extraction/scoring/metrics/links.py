"""Scores predicted links against gold ones. A link is right if its label and both its spans are."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from extraction.scoring.metrics.fields import shares_of
from extraction.spans import Document, Parts, Status

_Place = tuple[int, int, Parts, str]
_Link = tuple[_Place, _Place, str]


def score_links(
    pairs: Iterable[tuple[Document, Document]], labels: Collection[str] | None = None
) -> dict[str, Any]:
    """`pairs` are gold documents, each with its predictions. `labels` are those of the spans to look at.

    In a gold document that nobody read in full, a predicted link counts only if a person judged that link,
    or rejected one of its spans.
    """
    counts: dict[str, Counter[str]] = {}
    for gold, predicted in pairs:
        true, refused = _links(gold, labels)
        found, _ = _links(predicted, labels)
        if gold.complete is False:
            wrong = {(span.start, span.end, span.parts, span.label) for span in gold.rejected or ()}
            found = {link for link in found if link in true or link in refused or wrong & {link[0], link[1]}}
        for name, links in (("gold", true), ("predicted", found), ("matched", true & found)):
            for *_, label in links:
                counts.setdefault(label, Counter())[name] += 1
    by_label = {label: _scores(counts[label]) for label in sorted(counts)}
    return _scores(sum(counts.values(), Counter())) | {"labels": by_label}


def _links(document: Document, labels: Collection[str] | None) -> tuple[set[_Link], set[_Link]]:
    """Those that stand, and those that were rejected."""
    places = {
        span.id: (span.start, span.end, span.parts, span.label)
        for span in document.spans or ()
        if labels is None or span.label in labels
    }
    standing: set[_Link] = set()
    refused: set[_Link] = set()
    for link in document.relations or ():
        if link.source in places and link.target in places:
            group = refused if link.status is Status.REJECTED else standing
            group.add((places[link.source], places[link.target], link.label))
    return standing, refused


def _scores(counts: Counter[str]) -> dict[str, Any]:
    return shares_of(counts["gold"], counts["predicted"], counts["matched"])
