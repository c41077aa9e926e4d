"""CSV and TSV, and what any table means: which row is the header, and which column the text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from extraction.formats import limits
from extraction.formats.annotations import spancsv
from extraction.formats.assembly import build
from extraction.formats.jsontypes import UNSTORABLE
from extraction.formats.problems import FileProblem
from extraction.formats.source import BAD_BYTE, ReadOptions, Source
from extraction.spans import Document

Row = tuple[int, list[str]]

_HEAD = 30  # The rows in which a header is looked for.
_SPAN_LIST = re.compile(r"""\[\s*(\{[^{}]{0,500}["']start(_offset)?["']|[\[(]\d+,\s*\d+,\s*["'])""")


@dataclass(frozen=True, slots=True)
class Table:
    """The head of a table, from which a user chooses the text and id columns."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def _name(cell: str) -> str:
    return "_".join(cell.lstrip("\ufeff").casefold().replace("-", " ").split())


def _is_header(cells: list[str], options: ReadOptions) -> bool:
    names = [_name(cell) for cell in cells if len(cell) < 200]
    return _name(options.text_column or "text") in names or spancsv.recognises(names)


def _header_at(rows: list[list[str]], options: ReadOptions) -> int | None:
    """The first row that names the text column. A lone "Text" above one that also names the id is a title."""
    named = [n for n, row in enumerate(rows) if _is_header(row, options)]
    is_lone = len(named) > 1 and sum(bool(cell.strip()) for cell in rows[named[0]]) == 1
    if is_lone and _name(options.id_column or "id") in map(_name, rows[named[1]]):
        return named[1]
    return named[0] if named else None


def _header(rows: list[list[str]], options: ReadOptions) -> list[str]:
    return [] if (at := _header_at(rows, options)) is None else rows[at]


def _sample_rows(sample: str, delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARACTERS))
    return list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), _HEAD))


def recognises(sample: str, options: ReadOptions) -> bool:
    """For a file with no name to go by: its first row is a header of several columns."""
    rows = (row for sign in ",;\t" for row in _sample_rows(sample, sign)[:1])
    return any(len(row) > 1 and _is_header(row, options) for row in rows)


def is_tabbed(sample: str, options: ReadOptions) -> bool:
    """For a `.txt` file, which is what Excel calls a table that it saves with tabs."""
    rows = [row for row in _sample_rows(sample, "\t") if row] if "\t" in sample else []
    return len(rows) > 1 and 1 < len(rows[0]) == len(rows[1]) and _is_header(rows[0], options)


def _delimiter(source: Source) -> str:
    sample = source.sample()
    if declared := re.match(r'"?sep=([,;\t|])"?[\r\n]', sample, re.IGNORECASE):
        return declared[1]

    def fit(sign: str) -> tuple[int, int]:
        rows = _sample_rows(sample, sign)
        named = len(_header(rows, source.options))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if named == 1:  # One column shows no separator, so it is one that splits no row.
            return named, -widths.total()
        return named, 0 if named else max(widths.values(), default=0)

    tabbed = source.options.format == "tsv" or source.name.lower().endswith((".tsv", ".tab"))
    return max("\t,;|" if tabbed else ",;\t|", key=fit)


def rows(source: Source) -> Iterator[Row | FileProblem]:
    sign = _delimiter(source)
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARACTERS))
    raw: list[str] = []

    def lines() -> Iterator[str]:
        for line in source.lines():
            raw.append(line)
            yield line

    # A space after each separator of the header shows that such spaces are not part of any cell.
    header = _header(_sample_rows(source.sample(), sign), source.options)
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    reader = csv.reader(lines(), delimiter=sign, strict=True, skipinitialspace=spaced)
    while True:
        number = reader.line_num + 1
        raw.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if sign == "\t" and len(raw) == 1:  # Tab-separated files are often written with no quoting.
                cells = raw[0].rstrip("\r\n").split("\t")
            else:
                message = (
                    f"a quoted cell is not closed properly, so nothing up to line {reader.line_num} was read."
                )
                yield source.problem(number, f'{message} Inside a cell, write a quote as "".')
                continue
        if sign == "\t" and len(raw) > 1 and all(line.count(sign) == len(cells) - 1 > 0 for line in raw):
            source.note(
                "a quoted cell runs over lines that each look like a row. If they are rows, put the cell "
                'in quotes, and write each quote inside it as "".',
                number,
            )
        if any(BAD_BYTE in line for line in raw):
            yield source.problem(number, source.undecodable())
        elif not (number == 1 and raw[0].lstrip('"').lower().startswith("sep=")):
            yield number, cells


def split(
    entries: Iterable[Row | FileProblem], options: ReadOptions
) -> tuple[Row | None, Iterator[Row | FileProblem]]:
    """The header and what follows it. Empty rows, and titles above the header, are passed over."""
    filled = (row for row in entries if isinstance(row, FileProblem) or any(cell.strip() for cell in row[1]))
    head = list(islice(filled, _HEAD))
    good = [row for row in head if not isinstance(row, FileProblem)]
    if not good:
        return None, chain(head, filled)
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in good]
    named = _header_at([cells for _, cells in good], options)
    header = good[next((n for n, width in enumerate(widths) if width > 1), 0) if named is None else named]
    at = head.index(header)
    return header, chain((row for row in head[:at] if isinstance(row, FileProblem)), head[at + 1 :], filled)


def _columns(cells: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = UNSTORABLE.sub("\ufffd", cell.lstrip("\ufeff").strip()) or f"column {number}"
        columns[f"{name} ({number})" if name in columns else name] = None
    return list(columns)


def table(entries: Iterable[Row | FileProblem], options: ReadOptions) -> Table | None:
    """None where there are no columns to choose."""
    header, rest = split(entries, options)
    if header is None or spancsv.recognises([_name(cell) for cell in header[1]]):
        return None
    width = len(header[1])
    shown = [row[1] + [""] * width for row in islice(rest, 5) if not isinstance(row, FileProblem)]
    cells = tuple(tuple(UNSTORABLE.sub("\ufffd", cell[:200]) for cell in row[:width]) for row in shown)
    return Table(tuple(_columns(header[1])), cells)


def _checked(
    source: Source, entries: Iterable[Row | FileProblem], header: list[str]
) -> Iterator[Row | FileProblem]:
    def unmarked(cell: str) -> str:
        return cell.lstrip("\ufeff").strip('"') if cell.startswith("\ufeff") else cell

    width = len(header)
    for row in entries:
        if isinstance(row, FileProblem):
            yield row
        elif row[1][1:] == header[1:] and unmarked(row[1][0]) == unmarked(header[0]):
            source.note("rows that repeat the header, as in joined files, were left out.", row[0])
        elif any(cell.strip() for cell in row[1][width:]):
            message = f"the row has {len(row[1])} cells and the header has {width}. Quote its text."
            yield source.problem(row[0], message)
        else:
            yield row[0], (row[1] + [""] * width)[:width]


def documents(source: Source, entries: Iterable[Row | FileProblem]) -> Iterator[Document | FileProblem]:
    options = source.options
    header, rest = split(entries, options)
    if header is None:
        yield from (row for row in rest if isinstance(row, FileProblem))
        return
    columns = _columns(header[1])
    names = [_name(column) for column in columns]
    rest = _checked(source, rest, header[1])
    if spancsv.recognises(names):
        named = (
            r if isinstance(r, FileProblem) else (r[0], dict(zip(names, r[1], strict=True))) for r in rest
        )
        yield from spancsv.read_rows(source, named)
        return
    text, id = _name(options.text_column or "text"), _name(options.id_column or "id")
    for wanted, option in ((text, "text"), (id if options.id_column else text, "id")):
        if wanted not in names:
            found = ", ".join(column[:40] for column in columns[:20])
            message = (
                f'there is no "{wanted}" column (found: {found}). Name the column to use (--{option}-column).'
            )
            raise source.unusable(message, header[0])
    if [_name(cell) for cell in header[1]].count(text) > 1:
        raise source.unusable(f'two columns are named "{text}". Rename one.', header[0])
    text_at, id_at = names.index(text), names.index(id) if id in names else None
    others = [n for n in range(len(columns)) if n not in (text_at, id_at)]
    has_offsets = {"start", "end", "label"} <= set(names)
    for row in rest:
        if isinstance(row, FileProblem):
            yield row
        elif not row[1][text_at].strip():
            yield source.problem(
                row[0], f'the "{columns[text_at]}" cell is empty. Fill it, or remove the row.'
            )
        else:
            line, cells = row
            meta = {columns[n]: cells[n] for n in others if cells[n] or header[1][n].strip()}
            if not options.ignore_spans and (has_offsets or any(map(_SPAN_LIST.match, meta.values()))):
                source.note(
                    "columns that look like spans were kept as metadata. To read spans, use JSON, or the "
                    "columns document_id, document_text, start, end and label.",
                    line,
                )
            own_id = None if id_at is None else cells[id_at].strip()
            yield build(source, {"id": own_id, "text": cells[text_at], "meta": meta}, line)


def preview(source: Source) -> Table | None:
    return table(rows(source), source.options)


def read(source: Source) -> Iterator[Document | FileProblem]:
    return documents(source, rows(source))
