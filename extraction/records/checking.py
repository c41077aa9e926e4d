"""Working a schema's checks out for one record, and saying in plain words why one fails."""

import ast
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from extraction.labels import BOOLEAN, INTEGER, NUMBER, TABLE, Label
from extraction.records.cells import Cells, record_of
from extraction.records.checks import TOTALS, WORDS, Check, names_in
from extraction.records.names import field_of, in_words, is_column, number_of, rows_of, table_of
from extraction.records.schema import Schema
from extraction.records.wording import all_alike, part_in_words
from extraction.spans import Document, Issue, Status
from extraction.values.comparison import comparable, same_text
from extraction.values.figures import decimal_of, iso_date

CHECK_FAILED = "check_failed"  # The kind of an issue.
FIT = "schema"  # In place of a rule: a value does not fit the schema.

_ROUNDING = Decimal("0.005")  # By which each figure of a sum may be off.
_MOST_ROUNDING = Decimal("0.05")
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
}
_SHOULD = {
    ast.Eq: "be the same as",
    ast.NotEq: "differ from",
    ast.Lt: "be under",
    ast.LtE: "be at most",
    ast.Gt: "be over",
    ast.GtE: "be at least",
}
_SHOULD_OF_DATES = {
    ast.Lt: "be before",
    ast.LtE: "not be after",
    ast.Gt: "be after",
    ast.GtE: "not be before",
}


class Failure(NamedTuple):
    rule: str
    message: str
    cells: tuple[str, ...]  # On which it stands. The last is the one to ask about first.
    other: int | None = None  # For `unique` and `usual`, the row id of the document that came first.
    given: tuple[str, ...] = ()  # Other cells. They do not wait, but a reason holds only for their values.


class _MissingError(Exception):
    """A value that the rule needs is missing, or is not of its type."""


def failures(schema: Schema, cells: Cells) -> list[Failure]:
    """All but those of `unique` and `usual`, which take the other documents to work out."""
    found = list(_misfits(schema, cells)) if schema.is_declared else []
    if schema.checks:
        values = _Values(cells)
        for check in (check for check in schema.checks if not check.comparison):
            rows = values.rows(check.table, "") if check.table else [""]
            found += filter(None, (_Working(check, values).failure(row) for row in rows))
    return found


def held_back(document: Document, failed: Sequence[Failure]) -> Document:
    """With an issue for each failure, and with the values on which those stand waiting for review."""
    if not failed:
        return document
    names, waiting = {name for failure in failed for name in failure.cells}, Status.NEEDS_REVIEW
    spans = (replace(span, status=waiting) if span.label in names else span for span in document.spans or ())
    fields = {
        name: tuple(replace(one, status=waiting) for one in values) if name in names else values
        for name, values in (document.fields or {}).items()
    }
    issues = (Issue(CHECK_FAILED, one.message, raw=one.rule, label=one.cells[-1]) for one in failed)
    return replace(document, spans=tuple(spans), fields=fields, issues=(*document.issues, *issues))


def _misfits(schema: Schema, cells: Cells) -> Iterator[Failure]:
    """A value that is missing and already waits for a person needs no failure too."""
    record = record_of(schema, cells)
    for pointer, message in schema.misfits(record.data):
        name = record.cells.get(pointer, "")
        own = cells.get(name, ())
        if any(one.value is not None for one in own):
            yield Failure(FIT, f"{in_words(name)} does not fit the schema: {message}.", (name,))
        elif own and all(one.status != Status.NEEDS_REVIEW for one in own):
            yield Failure(FIT, f"The schema needs a value for {in_words(name)}, or more of them.", (name,))


class _Values:
    def __init__(self, cells: Cells) -> None:
        self.by_cell = {
            name: [one.value for one in own if one.value is not None] for name, own in cells.items()
        }
        self._rows: dict[str, set[str]] = defaultdict(set)
        for row in (row for name, own in self.by_cell.items() if own for row in rows_of(name)):
            self._rows[field_of(table_of(row))].add(row)

    def rows(self, table: str, within: str) -> list[str]:
        """A table's rows. Of a table inside the row `within`, only that row's."""
        inside = within if table.startswith(f"{field_of(within)}.") else ""
        own = (row for row in self._rows[table] if row.startswith(inside))
        return sorted(own, key=lambda row: [number_of(one) for one in rows_of(row)])


@dataclass(frozen=True)
class _Figure:
    """A number, with how many figures that may have been rounded went into it, and its currencies."""

    number: Decimal
    rounded: int = 0
    currencies: frozenset[str] = frozenset()


class _Working:
    """One check, on one row or on the whole record."""

    def __init__(self, check: Check, values: _Values) -> None:
        self._check, self._values, self._used = check, values, dict[str, None]()

    def failure(self, row: str) -> Failure | None:
        try:
            if self._value(self._check.tree, row):
                return None
            said = self._why(self._check.tree, row)
        except (_MissingError, ArithmeticError):
            return None
        if row:
            said = f"In {in_words(row)}, {said}"
        elif said.startswith("the "):  # A field's name stays as its user wrote it.
            said = f"The {said.removeprefix('the ')}"
        # A column with no row to stand in, as in an empty table, gives way to its table.
        names = self._used or [_cell_of(label.name, row) for label in self._check.fields.values()]
        cells = dict.fromkeys(name.partition("[]")[0] for name in names)
        return Failure(self._check.rule, f"{said}.", tuple(cells))

    def _value(self, node: ast.expr, row: str) -> Any:
        if node in self._check.fields:
            return self._only(self._of_field(self._check.fields[node], row))
        match node:
            case ast.Constant(str(words)):
                return iso_date(words) or words
            case ast.Constant(bool(truth)):
                return truth
            case ast.Constant():
                return _Figure(Decimal(self._check.words_of(node)))
            case ast.Name(word):
                return WORDS[word]
            case ast.UnaryOp(ast.Not(), operand):
                return not self._value(operand, row)
            case ast.UnaryOp(_, operand):
                return _arithmetic(ast.Sub, _Figure(Decimal(0)), self._value(operand, row))
            case ast.BoolOp(ast.And(), operands):
                return not self._any(operands, row, wanted=False)
            case ast.BoolOp(_, operands):
                return self._any(operands, row, wanted=True)
            case ast.IfExp(test, body, other):
                return self._value(body if self._value(test, row) else other, row)
            case ast.BinOp(left, sign, right):
                return _arithmetic(type(sign), self._value(left, row), self._value(right, row))
            case ast.Compare(first, signs, others):
                pairs = zip(signs, pairwise([first, *others]), strict=True)
                return all(self._holds(type(sign), left, right, row) for sign, (left, right) in pairs)
        assert isinstance(node, ast.Call)
        return self._call(getattr(node.func, "id", ""), node.args, row)

    def _any(self, operands: Sequence[ast.expr], row: str, *, wanted: bool) -> bool:
        """One operand can settle it, even if another is missing."""
        is_open = False
        for operand in operands:
            try:
                if self._value(operand, row) == wanted:
                    return True
            except _MissingError:
                is_open = True
        if is_open:
            raise _MissingError
        return False

    def _holds(self, sign: type, left: ast.expr, right: ast.expr, row: str) -> bool:
        one = self._value(left, row)
        if sign in (ast.In, ast.NotIn):
            listed = right.elts if isinstance(right, ast.List | ast.Tuple) else None
            others = self._each(right, row) if listed is None else [self._value(x, row) for x in listed]
            return any(_same(one, other) for other in others) == (sign is ast.In)
        other = self._value(right, row)
        if sign in (ast.Eq, ast.NotEq):
            return _same(one, other) == (sign is ast.Eq)
        return bool(_OPERATORS[sign](getattr(one, "number", one), getattr(other, "number", other)))

    def _call(self, function: str, arguments: Sequence[ast.expr], row: str) -> Any:
        if function == "present":
            return bool(self._of_field(self._check.fields[arguments[0]], row, as_text=True))
        if function == "implies":
            return not self._value(arguments[0], row) or self._value(arguments[1], row)
        if function not in TOTALS:
            figure = self._value(arguments[0], row)
            if function == "abs":
                return _Figure(abs(figure.number), figure.rounded, figure.currencies)
            step = Decimal(1).scaleb(-int(self._value(arguments[1], row).number))
            return _Figure(figure.number.quantize(step, ROUND_HALF_UP), 0, figure.currencies)
        values = self._each(arguments[0], row)
        if function == "count":
            return _Figure(Decimal(sum(value is not False for value in values)))
        if not values:
            raise _MissingError
        if function != "sum":
            return {"min": min, "max": max}[function](values, key=lambda one: getattr(one, "number", one))
        total = values[0]
        for value in values[1:]:
            total = _arithmetic(ast.Add, total, value)
        return total

    def _each(self, node: ast.expr, row: str) -> list[Any]:
        """Its values over all the rows or members that have one."""
        columns = [label.name for label in names_in(node, self._check) if is_column(label.name)]
        table = max((name[: name.rindex("[]")] for name in columns), key=len, default="")
        values, rows = [], self._values.rows(table, row) if table else [row]
        if not rows:
            self._used[_cell_of(table, row)] = None
        for own in rows:
            try:
                label = self._check.fields.get(node)
                values += self._of_field(label, own) if label else [self._value(node, own)]
            except _MissingError:
                continue
        return values

    def _of_field(self, label: Label, row: str, *, as_text: bool = False) -> list[Any]:
        name = _cell_of(label.name, row)
        self._used[name] = None
        if label.value_type == TABLE:
            return self._values.rows(label.name, row)
        values = self._values.by_cell.get(name, [])
        return values if as_text else [_read(value, label.value_type) for value in values]

    def _only(self, values: list[Any]) -> Any:
        if not values:
            raise _MissingError
        return values[0]

    def _named(self, node: ast.expr, row: str) -> str:
        shown = _shown(self._value(node, row))
        is_named = any(names_in(node, self._check))
        return f"{self._words(node)}, which is {shown}" if is_named else shown

    def _words(self, node: ast.expr) -> str:
        return part_in_words(self._check, node)

    def _why(self, node: ast.expr, row: str) -> str:
        match node:
            case ast.Compare(left, [sign], [right]) if type(sign) in _SHOULD:
                one = self._value(left, row)
                should = (_SHOULD | _SHOULD_OF_DATES if isinstance(one, date) else _SHOULD)[type(sign)]
                return f"{self._words(left)} is {_shown(one)}, but should {should} {self._named(right, row)}"
            case ast.BoolOp(ast.Or(), [first, *others]) if all_alike(self._check, first, others):
                sides = (own.comparators[0] for own in others if isinstance(own, ast.Compare))
                return ", or ".join([self._why(first, row), *(self._named(side, row) for side in sides)])
            case ast.Call(ast.Name("implies"), [condition, consequence]):
                return f"{self._why(consequence, row)}, since {self._words(condition)}"
            case ast.Call(ast.Name("present"), [value]):
                return f"{self._words(value)} needs a value"
        known = ((name, self._values.by_cell.get(name)) for name in list(self._used)[:6])
        values = "; ".join(f"{in_words(name)} is {', '.join(own or ['empty'])[:80]}" for name, own in known)
        return f"“{self._words(node)}” does not hold{f': {values}' if values else ''}"


def _cell_of(name: str, row: str) -> str:
    """A column's cell in this row."""
    for own in rows_of(row):
        if name.startswith(column := f"{table_of(own)}[]"):
            name = own + name[len(column) :]
    return name


def _read(value: str, value_type: str) -> Any:
    read: Any = value
    if value_type in (INTEGER, NUMBER, "money", "percent"):
        figure, _, currency = value.removesuffix("%").partition(" ")
        number = decimal_of(figure)
        read = number is not None and _Figure(number, value_type != INTEGER, frozenset(currency.split()))
    elif value_type == "date":
        read = iso_date(value)
    elif value_type == BOOLEAN and value in WORDS:
        return WORDS[value]
    if not read or value_type == BOOLEAN:
        raise _MissingError
    return read


def _arithmetic(sign: type, one: Any, other: Any) -> Any:
    if isinstance(other, date):
        return _Figure(Decimal((one - other).days))
    if isinstance(one, date):
        return _OPERATORS[sign](one, timedelta(int(other.number)))
    number = _OPERATORS[sign](one.number, other.number)
    return _Figure(
        number, max(one.rounded + other.rounded, sign is ast.Div), one.currencies | other.currencies
    )


def _same(one: Any, other: Any) -> bool:
    """Two figures as they stand must be equal. One that was worked out may be off by its rounding."""
    if not isinstance(one, _Figure):
        return bool(one == other or (isinstance(one, str) and comparable(one) and same_text(one, other)))
    is_worked_out = max(one.rounded, other.rounded) > 1
    leeway = min(_ROUNDING * (one.rounded + other.rounded), _MOST_ROUNDING) if is_worked_out else 0
    return abs(one.number - other.number) <= leeway and len(one.currencies | other.currencies) < 2


def _shown(value: Any) -> str:
    if isinstance(value, _Figure):
        places = min(max(-int(value.number.as_tuple().exponent), 2 * (value.number % 1 != 0), 0), 6)
        return " ".join([f"{value.number:,.{places}f}", " and ".join(sorted(value.currencies))]).strip()
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.isoformat() if isinstance(value, date) else f"“{value[:80]}”"
