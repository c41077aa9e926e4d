"""What a reader gives, with its file's notices in their place and each document marked with its reader."""

from dataclasses import replace

from extraction.formats.problems import FileProblem
from extraction.formats.registry import Format
from extraction.formats.source import Items, Source
from extraction.spans import Document, Original


def with_notices(source: Source, format: Format, items: Items) -> Items:
    empty, reader = True, f"{format.name}/{format.revision}"
    for item in items:
        empty = False
        while source.notices:
            yield source.notices.pop(0)
        if isinstance(item, Document) and source.options.originals and format.whole and not item.original:
            item = replace(item, original=Original(source.file, format.name))
        yield replace(item, reader=reader) if isinstance(item, Document) and not item.reader else item
    if empty:
        yield FileProblem(source.name, None, "the file holds no documents.", refused=False, skipped=True)
    yield from source.notices
