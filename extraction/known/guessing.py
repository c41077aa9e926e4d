"""Completing a matching: from the titles, from the cells, and from the documents that the rows are about."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.fields.places import locate
from extraction.formats.worksheets import Worksheet
from extraction.known import cells, names, titles
from extraction.known.cells import DateOrder, Judge, Style
from extraction.known.matching import Matching
from extraction.known.table import Table, text_of
from extraction.labels import Label
from extraction.scoring.metrics.value_pairs import same_value

# The code pages in which Excel saves CSV.
ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (MS-DOS)",
}
SAMPLE = 30  # Rows.
_MOST_GUESSED = 200  # Columns.
_FOREIGN_WORD = re.compile(r"[a-z]{0,20}[^\x00-\x7f]{1,20}[a-z]{0,20}")
_FILE_NAME = re.compile(r".+\.[A-Za-z]{3,4}")


@dataclass(frozen=True)
class Documents:
    """What can be asked about the documents that a table is for, by their ids."""

    ids: Collection[str] = ()
    mentions: Callable[[str], Mentions | None] = lambda id: None
    values: Callable[[str], Mapping[str, Sequence[str]]] = lambda id: {}  # Those that stand, by field.


def guess_encoding(data: bytes, expected: Callable[[], str]) -> str | None:
    """The code page in which most of a file's words are among those `expected`. None if it needs none."""
    if data.startswith((b"PK", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data:
        return None
    if _decoded(data, "utf-8") is not None:
        return None
    known, scores = expected().casefold(), {}
    for encoding in ENCODINGS:
        if (text := _decoded(data, encoding)) is not None:
            words = {word[0] for word in islice(_FOREIGN_WORD.finditer(text[:200_000].casefold()), 300)}
            scores[encoding] = sum(len(word) > 1 and word in known for word in words)
    return max(scores, key=scores.__getitem__, default=None)


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeError:
        return None


def find_table(
    sheets: Sequence[Worksheet], given: Matching, fields: Sequence[Label], ids: Collection[str] = ()
) -> tuple[Table, Matching]:
    """The worksheet, its header and its column of ids. `ids` are the documents', if they are known yet."""
    if not sheets:
        raise InputError("The table is empty.")
    if given.worksheet:
        sheets = [sheet for sheet in sheets if sheet.name == given.worksheet]
        if not sheets:
            raise InputError("The table has no worksheet of the name that was given, or that one is empty.")
    wanted, stems = [field.name for field in fields], set(map(names.stem, ids))

    def is_expected(title: str) -> bool:
        is_named = title == given.id_column or title in given.columns or titles.names_files(title)
        return is_named or (len(title) < 200 and any(titles.likeness(title, name) for name in wanted))

    found = []
    for sheet in sheets:
        header = given.header_row or sheet.header_line(is_expected)
        if header in sheet.rows:
            table = Table(sheet, header)
            found.append((table, given.id_column or _id_column(table, stems)))
    if not found:
        raise InputError(f"Row {given.header_row} of the table is empty, so it cannot hold the titles.")

    def fit(candidate: tuple[Table, str | None]) -> tuple[bool, bool, int, int]:
        table, id_column = candidate
        own = _stems_in(table, id_column) if id_column and id_column in table.columns else set()
        expected = sum(is_expected(column.title) for column in table.columns.values())
        return bool(own & stems), bool(own), expected, len(own & stems)

    table, id_column = max(found, key=fit)
    if given.id_column and given.id_column not in table.columns:
        raise InputError("The table has no column of the name that was given for the documents' ids.")
    return table, replace(
        given, worksheet=table.sheet.name or None, header_row=table.header, id_column=id_column
    )


def _stems_in(table: Table, column: str) -> set[str]:
    return {names.stem(text_of(content)) for content in table.filled(column)}


def _id_column(table: Table, stems: set[str]) -> str | None:
    """The one that names the most documents, or else the one that looks as if it did."""

    def fit(name: str) -> tuple[bool, int, bool, bool, bool]:
        title, named = table.columns[name].title, len(_stems_in(table, name) & stems) if stems else 0
        head = [content.text for content in islice(table.filled(name), SAMPLE)]
        has_files = bool(head) and all(_FILE_NAME.fullmatch(text) and "@" not in text for text in head)
        return (
            bool(named) and titles.is_id(title),
            named,
            titles.is_id(title),
            titles.names_files(title),
            has_files,
        )

    fits = {name: fit(name) for name in table.columns}
    best = max(fits, key=fits.__getitem__)
    return best if any(fits[best]) else None


def match_titles(table: Table, given: Matching, fields: Sequence[Label]) -> Matching:
    """Give each column that is not yet matched the field of its name, or make it an amount's currency."""
    by_name = {field.name: field for field in fields}
    if not {*given.columns, *filter(None, given.currencies.values())} <= table.columns.keys():
        raise InputError("The matching names a column that the table does not have.")
    if strangers := sorted({*given.fields, *given.currencies} - by_name.keys()):
        raise InputError(f"There is no field {strangers[0]}. The fields are: {', '.join(by_name)}.")
    columns = dict(given.columns)
    free = [own for own in table.columns.values() if own.name not in columns]
    # The column of ids holds a field too only if no other does, and never just because both are called id.
    for column in sorted(free, key=lambda own: (own.name == given.id_column, own.title not in by_name)):
        name = titles.field_titled(column.title, by_name.keys() - columns.values())
        if name and not (column.name == given.id_column and titles.is_id(column.title)):
            columns[column.name] = name
    return with_currencies(table, replace(given, columns=columns), fields)


def with_currencies(table: Table, given: Matching, fields: Sequence[Label]) -> Matching:
    currencies = dict(given.currencies)
    spare = [own for own in table.columns.values() if own.name not in given.columns]
    for field in fields:
        if field.value_type == "money" and field.name in given.fields and field.name not in currencies:
            own_titles = [
                table.columns[name].title for name, own in given.columns.items() if own == field.name
            ]
            for owner in (field.name, *own_titles, ""):
                if found := [column.name for column in spare if titles.is_currency_of(column.title, owner)]:
                    currencies[field.name] = found[0]
                    break
    return replace(given, currencies=currencies)


def match_likely(
    table: Table, given: Matching, fields: Sequence[Label], documents: Documents, judge: Judge | None
) -> Matching:
    """Match the other columns by titles that are alike, and by values that agree with those that stand.

    These are guesses, for a person to look at.
    """
    sample = dict(islice(documents_by_line(table, given, documents.ids).items(), SAMPLE))
    standing = {line: documents.values(id) for line, id in sample.items()}
    taken = {given.id_column, *given.columns, *given.currencies.values()}
    scores = {}
    for name in islice((name for name in table.columns if name not in taken), _MOST_GUESSED):
        title = table.columns[name].title
        if titles.is_in_a_row(title):
            continue
        for field in (own for own in fields if own.field == "many" or own.name not in given.fields):
            readable, agreeing = _shares(table, name, field, standing, judge)
            score = titles.likeness(title, field.name) + (agreeing if agreeing >= titles.LIKELY else 0)
            if readable >= 0.5 and score >= titles.LIKELY:
                scores[name, field] = score + agreeing / 10
    columns = dict(given.columns)
    for name, field in sorted(scores, key=lambda pair: -scores[pair]):
        if name not in columns and (field.field == "many" or field.name not in columns.values()):
            columns[name] = field.name
    currencies = with_currencies(table, replace(given, columns=columns), fields).currencies
    return replace(given, columns=columns, currencies=currencies)


def _shares(
    table: Table,
    name: str,
    field: Label,
    standing: Mapping[int, Mapping[str, Sequence[str]]],
    judge: Judge | None,
) -> tuple[float, float]:
    """Of some filled cells, the share that is of the field's type, and the share that agrees with it."""
    counts = Counter[str]()
    for line in standing or islice(table.rows, SAMPLE):
        try:
            values = cells.values_in(table.cell(line, name), field, Style("dmy"), judge=judge)
        except cells.AmbiguousError:
            counts.update(filled=1, readable=1)
        except cells.UnreadError:
            counts.update(filled=1)
        except cells.NoValueError:
            pass
        else:
            own = standing.get(line, {}).get(field.name, ())
            agrees = any(same_value(known, value) for known in values or () for value in own)
            counts.update(filled=bool(values), readable=bool(values), agreeing=agrees)
    if not counts["filled"]:
        return 0, 0
    # One value agrees by chance, and so do many of a yes or no.
    is_telling = counts["agreeing"] > 1 and field.value_type != "boolean"
    return counts["readable"] / counts["filled"], is_telling * counts["agreeing"] / counts["filled"]


def documents_by_line(table: Table, matching: Matching, ids: Collection[str]) -> dict[int, str]:
    if matching.id_column is None:
        return {}
    rows = {line: text_of(table.cell(line, matching.id_column)) for line in table.rows}
    documents = {row: id for id, row in names.match(set(rows.values()), ids).items()}
    return {line: documents[row] for line, row in rows.items() if row in documents}


def with_date_order(
    table: Table, given: Matching, fields: Sequence[Label], documents: Documents, usual: DateOrder
) -> Matching:
    """Where the table's own dates do not show their order, the documents may. Failing that, it is `usual`."""
    dated = {name: field for name, own in given.columns.items() for field in fields if field.name == own}
    dated = {name: field for name, field in dated.items() if field.value_type == "date"}
    if given.date_order or cells.date_order_shown(chain.from_iterable(map(table.filled, dated))):
        return given
    by_line = documents_by_line(table, given, documents.ids)
    unsettled = [
        (line, name) for line in by_line for name in dated if _is_ambiguous(table, line, name, dated[name])
    ]
    votes = Counter[DateOrder]()
    for line, name in unsettled[:SAMPLE]:
        if mentions := documents.mentions(by_line[line]):
            orders: tuple[DateOrder, ...] = ("dmy", "mdy")
            found = [x for x in orders if _is_in(mentions, dated[name], table, line, name, Style(x))]
            votes.update(found if len(found) == 1 else ())
    order = next(iter(votes)) if len(votes) == 1 else "" if votes else usual
    return replace(given, date_order=order) if unsettled else given


def _is_ambiguous(table: Table, line: int, name: str, field: Label) -> bool:
    try:
        cells.values_in(table.cell(line, name), field, Style())
    except InputError as error:
        return isinstance(error, cells.AmbiguousError)
    return False


def _is_in(mentions: Mentions, field: Label, table: Table, line: int, name: str, style: Style) -> bool:
    try:
        values = cells.values_in(table.cell(line, name), field, style)
    except InputError:
        return False
    return all(locate(field, value, mentions) for value in values or ())
