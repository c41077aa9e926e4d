"""Learned links against the nearest partner, on sentences with several drugs and doses.

    python -m benchmarks.links

The spans are given, so only the linking is measured. Each sentence is linked by a model that was trained on
the four fifths of doses.txt that do not hold it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from extraction.engines.learned.linker import fit_linker
from extraction.engines.learned.word_features import read_words
from extraction.links import LinkType, Pairing, nearest_partners
from extraction.records.making import link_of
from extraction.scoring.metrics.links import score_links
from extraction.spans import Document, Link, Span

DOSE = LinkType("dose", ("Drug",), ("Dose",))
_FOLDS = 5
_PIECE = re.compile(r"([\[{])(\d) ([^\]}]+)[\]}]|[^\[{]+")


def parse(line: str) -> Document:
    text, spans, links = "", [], []
    for piece in _PIECE.finditer(line):
        words = piece[3] or piece[0]
        if piece[1]:
            label, id = ("Drug", piece[2]) if piece[1] == "[" else ("Dose", f"at {len(text)}")
            spans.append(Span(len(text), len(text + words), label, id=id))
            links += [Link(piece[2], id, DOSE.name)] * (label == "Dose")
        text += words
    return Document(text, spans=tuple(spans), relations=tuple(links))


def f1(documents: list[Document], link: Callable[[int, Document], Iterable[Pairing]]) -> float:
    found = (
        replace(document, relations=tuple(link_of(x, document.spans or (), 1) for x in link(n, document)))
        for n, document in enumerate(documents)
    )
    return float(score_links(zip(documents, found, strict=True))["f1"])


def main() -> None:
    lines = Path(__file__).with_name("doses.txt").read_text().splitlines()
    documents = [parse(line) for line in lines if not line.startswith("#")]
    linkers = [fit_linker([d for n, d in enumerate(documents) if n % _FOLDS != k]) for k in range(_FOLDS)]

    def learned(number: int, document: Document) -> Iterable[Pairing]:
        linker = linkers[number % _FOLDS]
        return (
            linker.pairings(document.text, read_words(document.text), document.spans or ()) if linker else ()
        )

    print(f"{len(documents)} sentences, {sum(len(d.relations or ()) for d in documents)} links")
    print(
        f"Nearest partner: F1 {f1(documents, lambda _, d: nearest_partners(d.text, DOSE, d.spans or ())):.3f}"
    )
    print(f"Learned: F1 {f1(documents, learned):.3f}")


if __name__ == "__main__":
    main()
