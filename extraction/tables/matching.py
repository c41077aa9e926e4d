"""Which column of a table holds which field of a schema's list: by heading, by type and by arithmetic."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, permutations

from rapidfuzz import fuzz

from extraction.fields.mentions import Mentions
from extraction.labels import INTEGER, NUMBER, Label
from extraction.page.terms import folded
from extraction.tables.finding import Table
from extraction.tables.headings import AMOUNT, DESCRIPTION, QUANTITY, UNIT_PRICE, uses_of
from extraction.tables.rows import TableRow, is_product

OF_FIGURES = (INTEGER, NUMBER, "money", "percent")
NAMED = 0.5  # From this score on, a match rests on the column's heading.

_LEAST = 0.25
_SAMPLE = 12  # Rows.
_QUOTED = re.compile(r"[\"“]([^\"“”]{1,40})[\"”]")
_WORD = re.compile(r"[^\W_]+")

Match = dict[str, tuple[int, float]]  # By a field's name, its column and how well that fits.


def likeness(field: Label, heading: str) -> float:
    """From 0 to a little over 1. A phrase in quotes in the field's description is a heading that it has."""
    words, name = folded(heading), _own_name(field)
    if not words:
        return 0.0
    if words in map(folded, _QUOTED.findall(field.description)):
        return 1.5
    own, theirs = uses_of(name), uses_of(heading)
    by_meaning = theirs.get(max(own, key=own.__getitem__), 0.0) if own else 0.0
    ours, others = ({folded(word) for word in _WORD.findall(text)} for text in (name, heading))
    by_spelling = fuzz.ratio(folded(name), words, score_cutoff=80) / 100
    if not (own and theirs):  # "Unit price" shares a word with "Unit", and is something else.
        is_short_for = len(words) > 2 and folded(name).startswith(words)
        by_spelling = max(by_spelling, 0.7 * (ours <= others or others <= ours or is_short_for))
    is_described = len(words) > 3 and others <= {folded(word) for word in _WORD.findall(field.description)}
    return max(
        by_meaning + 0.05 * by_spelling, by_spelling * (0.95 if by_meaning else 1), 0.55 * is_described
    )


@lru_cache(maxsize=1024)
def use_of(field: Label) -> str:
    uses = uses_of(_own_name(field))
    return max(uses, key=uses.__getitem__, default="")


def matched(table: Table, fields: Sequence[Label], mentions: Mentions) -> Match:
    scores = []
    for at, column in enumerate(table.columns):
        for field in fields:
            fit = _fit(table, at, field, mentions)
            named = likeness(field, column.heading)
            scores.append((fit * (named + _by_place(table, at, field)), field.name, at))
    match: Match = {}
    for score, name, at in sorted(scores, reverse=True):
        if score >= _LEAST and name not in match and all(at != taken for taken, _ in match.values()):
            match[name] = at, score
    _by_arithmetic(
        table, {use_of(field): field.name for field in fields if field.value_type in OF_FIGURES}, match
    )
    _by_type_alone(table, fields, mentions, match)
    return match


def multiplies(table: Table, row: TableRow, quantity: int, price: int, amount: int) -> bool:
    """Whether the quantity at that price makes the amount, as it is or less a discount that the row shows."""
    count, each, whole = row.figure(quantity), row.figure(price), row.figure(amount)
    rest = (at for at in row.main.figures if at not in (quantity, price, amount))
    others = (row.main.figures[at] for at in rest if table.columns[at].uses.keys() <= {"discount"})
    return bool(count and each and whole and is_product(count, each, whole, others))


def _own_name(field: Label) -> str:
    name = field.name.rpartition("[].")[2].removesuffix("[]")
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", name)


def _fit(table: Table, at: int, field: Label, mentions: Mentions) -> float:
    """How far the column's cells are of the field's type, from 0 to 1."""
    rows = [row for row in table.rows[:_SAMPLE] if row.words(at)]
    if not rows:
        return 0.0
    figures = [figure for row in rows if (figure := row.figure(at))]
    if field.value_type in OF_FIGURES:
        is_a_share = field.value_type == "percent" or use_of(field) not in (AMOUNT, UNIT_PRICE, QUANTITY)
        share = sum(is_a_share or not figure.is_percent for figure in figures) / len(rows)
    elif field.value_type and field.is_read:
        places = ((row.words(at)[0][0].start, row.words(at)[0][-1].end) for row in rows)
        share = sum(bool(mentions.read(field, place).values) for place in places) / len(rows)
    else:
        share = 1 - len(figures) / len(rows) if use_of(field) == DESCRIPTION else 1
    return min(1.0, 2 * share)


def _by_place(table: Table, at: int, field: Label) -> float:
    """The amounts are those that end the lines, and the description is the longest text."""
    if use_of(field) == AMOUNT and at == table.key:
        named = table.columns[at].uses.get(AMOUNT, 0)
        return 0.95 - named if named < 0.7 and table.adds_up else 0.02 if named else 0.4
    if use_of(field) != DESCRIPTION:
        return 0.0
    letters = [_letters(table, own) for own in range(len(table.columns))]
    is_the_only_text = letters[at] > 0.8 * sum(letters) and not table.columns[at].uses
    return NAMED if is_the_only_text else 0.3 * letters[at] / (max(letters) or 1)


def _letters(table: Table, at: int) -> int:
    pieces = (piece for row in table.rows[:_SAMPLE] for line in row.words(at)[:2] for piece in line)
    return sum(letter.isalpha() for piece in pieces for letter in piece.text)


def _by_arithmetic(table: Table, names: Mapping[str, str], match: Match) -> None:
    """Where the chosen quantity and price do not make the amounts, two columns that do take their
    place, unless their headings say that they are something else."""
    if not {QUANTITY, UNIT_PRICE} <= names.keys() or names.get(AMOUNT) not in match:
        return
    amount, rows = match[names[AMOUNT]][0], table.rows[:_SAMPLE]
    quantity, price = (match.get(names[use], (None, 0))[0] for use in (QUANTITY, UNIT_PRICE))
    priced = [row for row in rows if (figure := row.figure(amount)) and figure.number]
    taken = {at for at, _ in match.values()} - {quantity, price}
    free = [at for at in range(len(table.columns)) if at not in taken and _could_be_a_factor(table, at)]

    def products(count: int | None, each: int | None) -> int:
        return (
            0
            if count is None or each is None
            else sum(multiplies(table, row, count, each, amount) for row in priced)
        )

    def merit(pair: tuple[int, int]) -> tuple[float, ...]:
        uses = table.columns[pair[0]].uses.get(QUANTITY, 0) + table.columns[pair[1]].uses.get(UNIT_PRICE, 0)
        is_priced = any((figure := row.figure(pair[1])) and figure.is_money for row in rows)
        return products(*pair), uses, is_priced, -pair[0]

    best = max(permutations(free, 2), key=merit, default=None)
    if best and products(*best) > 2 * products(quantity, price):
        match |= {names[QUANTITY]: (best[0], NAMED), names[UNIT_PRICE]: (best[1], NAMED)}
    elif price is not None and match[names[UNIT_PRICE]][1] < NAMED:
        if products(quantity, price):
            match[names[UNIT_PRICE]] = price, NAMED
        else:
            del match[names[UNIT_PRICE]]  # It is another amount, such as that with tax.


def _could_be_a_factor(table: Table, at: int) -> bool:
    """A column headed "No." holds quantities if it does not count the rows."""
    uses = table.columns[at].uses
    if "position" in uses:
        numbers = [figure.number for row in table.rows if (figure := row.figure(at))]
        return any(one >= other for one, other in pairwise(numbers))
    return not uses or bool(uses.keys() & {QUANTITY, UNIT_PRICE, "unit"})


def _by_type_alone(table: Table, fields: Sequence[Label], mentions: Mentions, match: Match) -> None:
    """A field of dates takes the one column of dates that is left, and so for other telling types."""
    for field in fields:
        if field.name in match or not field.is_read or field.value_type in ("", *OF_FIGURES):
            continue
        free = set(range(len(table.columns))) - {at for at, _ in match.values()}
        if len(fitting := [at for at in free if _fit(table, at, field, mentions) == 1]) == 1:
            match[field.name] = fitting[0], _LEAST
