"""CSV and TSV, and what any table means: which row is the header, and which column the text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, compress, count, islice, pairwise

from extraction.formats import limits
from extraction.formats.annotations import spancsv
from extraction.formats.assembly import build
from extraction.formats.jsontypes import UNSTORABLE
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import BAD_BYTE, ReadOptions, Source
from extraction.formats.worksheets import Content, Worksheet
from extraction.spans import Document, Doubt, Issue

Row = tuple[int, list[str]]

_HEAD = 30  # The rows in which a header is looked for.
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")
_JOINED_ROWS = "A quote that was left open may have joined several rows into this text."
_CUT_FIGURE = "The next cell begins with three digits, so a comma may have cut this figure short."
_AS_ONE = "To import the whole workbook as one document, use --from text."
_SPAN_LIST = re.compile(r"""\[\s*(\{[^{}]{0,500}["']start(_offset)?["']|[\[(]\d+,\s*\d+,\s*["'])""")


@dataclass(frozen=True, slots=True)
class Table:
    """The head of a table, from which a user chooses the text and id columns."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Cell(str):
    """A cell's text, where its reader has more to say about it."""

    doubts: tuple[Doubt, ...] = ()
    issues: tuple[Issue, ...] = ()

    @classmethod
    def of(cls, shown: Document) -> "Cell":
        cell = cls(shown.text)
        cell.doubts, cell.issues = shown.doubts, shown.issues
        return cell

    @classmethod
    def doubted(cls, text: str, reason: str) -> "Cell":
        known = text if isinstance(text, Cell) else cls(text)
        doubts = (*known.doubts, Doubt(0, len(text), reason))
        return cls.of(Document(str(text), doubts=doubts, issues=known.issues))


def _name(cell: str) -> str:
    return "_".join(cell.lstrip("\ufeff").casefold().replace("-", " ").split())


def is_header(cells: list[str], options: ReadOptions) -> bool:
    names = [_name(cell) for cell in cells if len(cell) < 200]
    return _name(options.text_column or "text") in names or spancsv.recognises(names)


def _header_at(rows: list[list[str]], options: ReadOptions) -> int | None:
    """The first row that names the text column. A lone "Text" above one that also names the id is a title."""
    named = [n for n, row in enumerate(rows) if is_header(row, options)]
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
    return any(len(row) > 1 and is_header(row, options) for row in rows)


def is_tabbed(sample: str, options: ReadOptions) -> bool:
    """For a `.txt` file, which is what Excel calls a table that it saves with tabs."""
    rows = [row for row in _sample_rows(sample, "\t") if row] if "\t" in sample else []
    return len(rows) > 1 and 1 < len(rows[0]) == len(rows[1]) and is_header(rows[0], options)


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
    separators = 0

    def lines() -> Iterator[str]:
        nonlocal separators
        for line in source.lines():
            raw.append(line)
            separators += line.count(sign)
            yield line if separators <= limits.MAX_SEPARATORS else line.replace(sign, "")

    # A space after each separator of the header shows that such spaces are not part of any cell.
    header = _header(_sample_rows(source.sample(), sign), source.options)
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    reader = csv.reader(lines(), delimiter=sign, strict=True, skipinitialspace=spaced)
    while True:
        number = reader.line_num + 1
        raw.clear()
        separators = 0
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if separators > limits.MAX_SEPARATORS:
                cells = []
            elif sign == "\t" and len(raw) == 1:  # Tab-separated files are often written with no quoting.
                cells = raw[0].rstrip("\r\n").split("\t")
            else:
                message = (
                    f"a quoted cell is not closed properly, so nothing up to line {reader.line_num} was read."
                )
                yield source.problem(number, f'{message} Inside a cell, write a quote as "".')
                continue
        if separators > limits.MAX_SEPARATORS:
            limit = f"{limits.MAX_SEPARATORS:,}"
            yield source.problem(number, f"the row has more than the limit of {limit} separators.")
        elif any(BAD_BYTE in line for line in raw):
            yield source.problem(number, source.undecodable())
        elif len(raw) > 1 and _look_like_rows(raw, sign, len(cells)):
            source.note(
                "a quoted cell runs over lines that each look like a row. If they are rows, put the cell "
                'in quotes, and write each quote inside it as "".',
                number,
            )
            yield number, [Cell.doubted(c, _JOINED_ROWS) if "\n" in c or "\r" in c else c for c in cells]
        elif not (number == 1 and raw[0].lstrip('"').lower().startswith("sep=")):
            is_cut = sign == "," and len(cells) <= limits.MAX_COLUMNS and _THOUSANDS.search(raw[-1])
            yield number, _with_cuts_doubted(cells, raw[-1]) if is_cut else cells


def _look_like_rows(lines: list[str], sign: str, width: int) -> bool:
    """As when a quote is left open until a stray one closes it. Prose has a space after its commas."""
    separator = re.compile(r",(?! |(?<=\d,)\d{3}\b|[\r\n])" if sign == "," else re.escape(sign) + "(?! )")
    later = [line for line in lines[1:] if line.strip()]
    rows = sum(line.count(sign) >= width - 1 > 0 and bool(separator.search(line)) for line in later[:-1])
    # The last line holds the row's own later cells, which prove nothing.
    is_last_a_row = any(separator.search(line.partition('"')[0]) for line in later[-1:])
    return width > 1 and rows + is_last_a_row > len(later) / 2


def _with_cuts_doubted(cells: list[str], line: str) -> list[str]:
    """Where later cells are left out, `Pay $1,200` with no quotes fits the header and still loses its end."""
    marked = list(cells)
    for at, (cell, following) in enumerate(pairwise(cells)):
        if _THOUSANDS.match(f"{cell[-1:]},{following[:4]}") and f"{cell[-20:]},{following[:3]}" in line:
            marked[at] = Cell.of(Document(cell, doubts=(Doubt(len(cell), len(cell), _CUT_FIGURE),)))
    return marked


def _is_filled(cells: Iterable[str]) -> bool:
    return any(map(str.strip, filter(None, cells)))


def _likely_header(rows: list[list[str]]) -> int:
    """The first row of several cells. A label with its value, above wider rows, is passed over."""
    filled = [[cell.strip() for cell in cells if cell.strip()] for cells in rows]
    widest = max(map(len, filled))
    titles = (
        at
        for at, cells in enumerate(filled)
        if len(cells) > 1 and not (len(cells) == 2 < widest and cells[0].endswith(":"))
    )
    return next(titles, 0)


def split(
    entries: Iterable[Row | FileProblem], options: ReadOptions
) -> tuple[Row | None, Iterator[Row | FileProblem]]:
    """The header and what follows it. Empty rows, and titles above the header, are passed over."""
    filled = (row for row in entries if isinstance(row, FileProblem) or _is_filled(row[1]))
    head = list(islice(filled, _HEAD))
    good = [row for row in head if not isinstance(row, FileProblem)]
    if not good:
        return None, chain(head, filled)
    named = _header_at([cells for _, cells in good], options)
    header = good[_likely_header([cells for _, cells in good]) if named is None else named]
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
    width = min(len(header[1]), limits.MAX_COLUMNS)
    shown = [row[1] + [""] * width for row in islice(rest, 5) if not isinstance(row, FileProblem)]
    cells = tuple(tuple(UNSTORABLE.sub("\ufffd", cell[:200]) for cell in row[:width]) for row in shown)
    return Table(tuple(_columns(header[1][:width])), cells)


def _checked(
    source: Source, entries: Iterator[Row | FileProblem], header: list[str], is_sheet: bool
) -> Iterator[Row | FileProblem]:
    def unmarked(cell: str) -> str:
        return cell.lstrip("\ufeff").strip('"') if cell.startswith("\ufeff") else cell

    head, width = list(islice(entries, _HEAD)), len(header)
    # Some programs end every row but the header with a separator. In one row, it shows that cells have moved.
    widths = Counter(len(row[1]) for row in head if not isinstance(row, FileProblem))
    usual = next((cells for cells, rows in widths.items() if rows > widths.total() / 2), width)
    is_text_last = _name(header[-1]) == _name(source.options.text_column or "text")
    for row in chain(head, entries):
        if isinstance(row, FileProblem):
            yield row
            continue
        line, cells = row
        has_moved = len(cells) > max(width, usual) and cells[width - 1].strip() and not is_text_last
        if unmarked(cells[0]) == unmarked(header[0]) and cells[1:] == header[1:]:
            source.note("rows that repeat the header, as in joined files, were left out.", line)
        elif is_sheet and _is_filled(cells[width:]):
            message = f"the row goes on past the last column that has a title. Add the titles. {_AS_ONE}"
            yield source.problem(line, message)
        elif (has_moved and not is_sheet) or _is_filled(cells[width:]):
            message = f"the row has {len(cells)} cells and the header has {width}. Quote its text."
            yield source.problem(line, message)
        else:
            yield line, (cells + [""] * (width - len(cells)))[:width]


def documents(
    source: Source, entries: Iterable[Row | FileProblem], *, is_sheet: bool = False
) -> Iterator[Document | FileProblem]:
    options = source.options
    header, rest = split(entries, options)
    if header is None:
        yield from (row for row in rest if isinstance(row, FileProblem))
        return
    if len(header[1]) > limits.MAX_COLUMNS:
        raise source.unusable(
            f"the table has more than the limit of {limits.MAX_COLUMNS:,} columns.", header[0]
        )
    columns = _columns(header[1])
    names = [_name(column) for column in columns]
    rest = _checked(source, rest, header[1], is_sheet)
    if spancsv.recognises(names):
        named = (
            r if isinstance(r, FileProblem) else (r[0], dict(zip(names, map(str, r[1]), strict=True)))
            for r in rest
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
            raise source.unusable(
                f"{message} {_AS_ONE}" if is_sheet and wanted == text else message, header[0]
            )
    if [_name(cell) for cell in header[1]].count(text) > 1:
        raise source.unusable(f'two columns are named "{text}". Rename one.', header[0])
    text_at, id_at = names.index(text), names.index(id) if id in names else None
    titled = {n for n, cell in enumerate(header[1]) if cell.strip()}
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
            others = sorted(titled.union(compress(count(), cells)) - {text_at, id_at})
            meta = {columns[n]: str(cells[n]) for n in others}
            if not options.ignore_spans and (has_offsets or any(map(_SPAN_LIST.match, meta.values()))):
                source.note(
                    "columns that look like spans were kept as metadata. To read spans, use JSON, or the "
                    "columns document_id, document_text, start, end and label.",
                    line,
                )
            own_id = None if id_at is None else cells[id_at].strip()
            cell = cells[text_at]
            built = build(source, {"id": own_id, "text": str(cell), "meta": meta}, line)
            if isinstance(cell, Cell) and isinstance(built, Document):
                built = replace(built, doubts=cell.doubts, issues=cell.issues)
            yield built


def too_many_cells(source: Source) -> UnusableFile:
    return source.unusable(f"it has more than the limit of {limits.MAX_CELLS:,} filled cells. Split it.")


def read_worksheets(source: Source) -> list[Worksheet]:
    """Raises at the first row that cannot be read."""
    source.check_is_text()
    sheet, filled = Worksheet("", {}, separator=_delimiter(source)), 0
    for row in rows(source):
        if isinstance(row, FileProblem):
            raise source.unusable(row.message, row.line)
        line, cells = row
        texts = (
            (column, cell.lstrip("\ufeff").strip()) for column, cell in compress(enumerate(cells, 1), cells)
        )
        if own := {column: Content(UNSTORABLE.sub("\ufffd", text)) for column, text in texts if text}:
            sheet.rows[line], sheet.widths[line] = own, len(cells)
        filled += len(own)
        if filled > limits.MAX_CELLS:
            raise too_many_cells(source)
    return [sheet]


def preview(source: Source) -> Table | None:
    return table(rows(source), source.options)


def read(source: Source) -> Iterator[Document | FileProblem]:
    return documents(source, rows(source))
