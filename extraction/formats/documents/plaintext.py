"""Plain text and Markdown. A file is one document, kept exactly as it is."""

from collections.abc import Iterator

from extraction.formats.assembly import build
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import Document


def read(source: Source) -> Iterator[Document | FileProblem]:
    text = source.text()
    if not text.strip():
        raise source.unusable("the file has no text.")
    yield build(source, {"id": source.id, "text": text})
