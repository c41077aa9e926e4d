"""When a found value is the expected one, and which values and rows of two lists belong together."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import lru_cache

from extraction.labels import NUMBER, VALUE_TYPES
from extraction.scoring.metrics.record_values import Row, Value
from extraction.values import read_value
from extraction.values.comparison import (
    amounts_in,
    comparable,
    in_small_units,
    number_meant,
    same_amount,
    same_words,
)
from extraction.values.figures import decimal_of
from extraction.values.marks import signs_agree
from extraction.values.moments import has_a_time, moment_of, same_moment

_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}
_LONGEST_READ = 200  # Characters. Longer words are no date, length of time or percentage.
_TIE = 1e-4  # Far less than one right value.


def same_value(known: str, value: str, quoted: str = "") -> bool:
    """`2 years` is `P2Y`. `quoted` is the value's evidence, which counts only if it can mean that value."""
    if known == value:
        return True
    if decimal_of(known) is not None and decimal_of(value) is not None and "." in known + value:
        return decimal_of(known) == decimal_of(value)  # In a plain number, a point is never for thousands.
    if amounts_in(known) and amounts_in(value):
        return same_amount(known, value)
    if (answer := _yes_or_no(known)) is not None:
        return answer is _yes_or_no(value)
    if not signs_agree(known, value):
        return False
    if has_a_time(known) or has_a_time(value):
        ours, theirs = moment_of(known), moment_of(value)
        return same_moment(ours, theirs) if ours and theirs else same_words(known, value)
    if (comparable(known) and same_words(known, value)) or not _readings(known).isdisjoint(_readings(value)):
        return True
    is_known_quoted = bool(quoted) and same_words(known, quoted)
    kinds = (kind for kind in VALUE_TYPES if kind != NUMBER)  # As a number, `5 mg` would lose its unit.
    return is_known_quoted and any(value in read_value(kind, quoted).values for kind in kinds)


def is_right(expected: Value, found: Value, *, is_choice: bool = False) -> bool:
    """A JSON number or boolean has one meaning. Text on the other side may spell it, as a table does."""
    if is_choice:
        return expected.text == found.text
    if isinstance(expected.given, str) and isinstance(found.given, str):
        return same_value(expected.text, found.text, found.quote)
    typed, other = (found, expected) if isinstance(expected.given, str) else (expected, found)
    if isinstance(typed.given, bool):
        return typed.given is _yes_or_no(other.text)
    if not isinstance(other.given, str):
        return typed.text == other.text
    if (number := number_meant(other.text)) is not None:
        return number == decimal_of(typed.text)
    return any(amount == decimal_of(typed.text) for amount, _ in amounts_in(other.text))


def pair_values(expected: Sequence[Value], found: Sequence[Value], *, is_choice: bool) -> dict[int, int]:
    """For each expected value that was found, by its place, the place of the found one."""
    if len(expected) == len(found) == 1:
        return {0: 0} if is_right(expected[0], found[0], is_choice=is_choice) else {}
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    alike = _alike(expected, found, is_choice)
    # The very same spelling comes first, so that a loose match cannot take another value's partner.
    for ours, theirs in sorted(alike, key=lambda both: expected[both[0][0]].text != found[both[1][0]].text):
        free = [at for at in ours if at not in pairs], [at for at in theirs if at not in taken]
        new = dict(zip(*free, strict=False))
        pairs |= new
        taken.update(new.values())
    return pairs


def pair_rows(
    expected: Sequence[Row], found: Sequence[Row], prefix: str, choices: Collection[str]
) -> dict[int, int]:
    """The pairs of rows that share the most values, verified or not. Rows that share nothing are left out.

    In a tie, the earlier column decides, as a name does before a role.
    """
    if not expected or not found:
        return {}
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    likeness, theirs = np.zeros((len(expected), len(found))), _by_column(found, prefix)
    ours = _by_column([row.as_it_stands or row for row in expected], prefix)
    for rank, (name, (rows, values)) in enumerate(ours.items(), 1):
        other_rows, other_values = theirs.get(name, ([], []))
        for own, other in _alike(values, other_values, name in choices):
            sharing = np.ix_([rows[at] for at in own], [other_rows[at] for at in other])
            likeness[sharing] += 1 + _TIE / rank
    best = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    return {int(one): int(other) for one, other in best if likeness[one, other]}


def _by_column(rows: Sequence[Row], prefix: str) -> dict[str, tuple[list[int], list[Value]]]:
    """Each column's values, and beside them the places of their rows."""
    columns: dict[str, tuple[list[int], list[Value]]] = defaultdict(lambda: ([], []))
    for at, row in enumerate(rows):
        for name, cell in row.columns(prefix):
            columns[name][0].extend([at] * len(cell.values))
            columns[name][1].extend(cell.values)
    return columns


def _alike(
    expected: Sequence[Value], found: Sequence[Value], is_choice: bool
) -> Iterator[tuple[list[int], list[int]]]:
    """The places of an expected value, with those of a found one that is right for it.

    Only values that share a possible meaning are compared, so that a long list is not quadratic.
    """
    theirs, index = _places(found), defaultdict(set)
    for number, places in enumerate(theirs):
        for meaning in _meanings(found[places[0]]):
            index[meaning].add(number)
    for places in _places(expected):
        value = expected[places[0]]
        for number in sorted({number for meaning in _meanings(value) for number in index[meaning]}):
            if is_right(value, found[theirs[number][0]], is_choice=is_choice):
                yield places, theirs[number]


def _places(values: Sequence[Value]) -> list[list[int]]:
    """Those of each distinct value."""
    places = defaultdict(list)
    for at, value in enumerate(values):
        places[value.text, type(value.given), value.quote].append(at)
    return list(places.values())


def _meanings(value: Value) -> set[Hashable]:
    """Two values that are the same have one of these in common."""
    meanings: set[Hashable] = {number_meant(value.text), _yes_or_no(value.text)}
    for words in filter(None, (value.text, value.quote)) if isinstance(value.given, str) else ():
        meanings |= {comparable(words), *_readings(words), *(number for number, _ in amounts_in(words))}
        if has_a_time(words) and (moment := moment_of(words)):
            meanings |= {moment, moment.date().isoformat()}
    return meanings - {None} or {value.text}


def _yes_or_no(words: str) -> bool | None:
    return _YES_OR_NO.get(comparable(words)) if len(words) < 10 else None


@lru_cache(maxsize=4096)
def _readings(words: str) -> frozenset[str]:
    """The words as they are, and the date, length of time or percentage that they settle."""
    kinds = ("date", "duration", "percent") if len(words) <= _LONGEST_READ else ()
    values = (words, *(read_value(kind, words).value for kind in kinds))
    return frozenset(in_small_units(value) for value in values if value)
