"""JSON Lines of `tokens` and `ner_tags`, as Hugging Face's token classification takes them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from extraction.formats.annotations.jsonl import json_line
from extraction.formats.annotations.losses import kept_spans
from extraction.formats.annotations.tokens import iob2, taggable
from extraction.spans import Document


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    for document in taggable(documents, losses):
        spans = kept_spans(document, losses, ("document ids", "marks of documents read in full"))
        tokens, tags = iob2(document.text, spans, losses)
        words = [document.text[start:end] for start, end in tokens]
        yield json_line({"id": document.id or "", "tokens": words, "ner_tags": tags, "offsets": tokens})
