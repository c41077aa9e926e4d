"""Checks between a record's fields, such as `net + tax == total`.

A rule is parsed as Python's expressions are, and is then never run: only the few forms below are understood,
and they are worked out here, in exact decimals. A rule that names a table's column outside `sum`, `count`,
`min` and `max` holds for each row. A rule says nothing while a value that it needs is missing, but
those four pass over empty cells.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from extraction.errors import InputError
from extraction.labels import BOOLEAN, INTEGER, NUMBER, TABLE, Label
from extraction.records.names import is_column
from extraction.values.figures import decimal_of, iso_date

MOST_CHECKS = 100
LONGEST_RULE = 500
TOTALS = ("sum", "count", "min", "max")
UNIQUE, USUAL = "unique", "usual"
WORDS = {"true": True, "false": False, "True": True, "False": False}

_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`""")
_TYPES = {BOOLEAN: "yes or no", "date": "date", TABLE: "table"}
_TYPES |= dict.fromkeys((INTEGER, NUMBER, "money", "percent"), "number")
_ARITHMETIC: dict[tuple[type, str, str], str] = {
    **{(operator, "number", "number"): "number" for operator in (ast.Add, ast.Sub, ast.Mult, ast.Div)},
    (ast.Add, "date", "number"): "date",
    (ast.Sub, "date", "number"): "date",
    (ast.Sub, "date", "date"): "number",
}
_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


@dataclass(frozen=True)
class Check:
    rule: str
    tree: ast.expr = field(compare=False)
    fields: Mapping[ast.expr, Label] = field(compare=False)  # The field that each of its names stands for.
    table: str  # That for each of whose rows it holds, if any.

    @property
    def comparison(self) -> str:
        """UNIQUE or USUAL, if it compares a document with the others in its project."""
        return _comparison_in(self.tree)

    @property
    def names(self) -> list[str]:
        """Those of its fields, in the order in which they are written."""
        return [label.name for label in self.fields.values()]

    def renamed(self, names: Mapping[str, str]) -> str:
        """The rule, with other names for some of its fields."""
        rule = self.rule.encode()
        for node in sorted(self.fields, key=lambda node: -node.col_offset):
            if new := names.get(self.fields[node].name):
                rule = rule[: node.col_offset] + name_in_rule(new).encode() + rule[node.end_col_offset :]
        return rule.decode()

    def words_of(self, node: ast.expr) -> str:
        """A part of the rule, as it was written."""
        return self.rule.encode()[node.col_offset : node.end_col_offset].decode()


def read_checks(rules: Any, fields: Mapping[str, Label], *, leniently: bool = False) -> tuple[Check, ...]:
    """Raises InputError, which says where a rule is at fault. `leniently` leaves such a rule out."""
    if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
        raise InputError('"x-checks" is a list of rules, such as ["net + tax == total"].')
    if len(rules) > MOST_CHECKS:
        raise InputError(f"A schema has at most {MOST_CHECKS} checks.")
    checks = []
    for number, rule in enumerate(dict.fromkeys(" ".join(rule.split()) for rule in rules)):
        try:
            checks.append(_Reader(rule, fields).check())
        except InputError as error:
            if not leniently:
                raise InputError(f"The check “{rule[:100]}” (/x-checks/{number}), {error}") from None
    return tuple(checks)


def name_in_rule(name: str) -> str:
    """How a rule names a field."""
    dotted = name.replace("[]", "")
    try:
        is_plain = ast.unparse(ast.parse(dotted, mode="eval")) == dotted and dotted not in WORDS
    except SyntaxError:
        is_plain = False
    return dotted if is_plain and all(map(str.isidentifier, dotted.split("."))) else f"`{dotted}`"


class _Reader:
    """Each method gives the type of a part of the rule."""

    def __init__(self, rule: str, fields: Mapping[str, Label]) -> None:
        self._rule, self._named = rule, dict[ast.expr, Label]()
        # A table of plain figures has the name of its one column, which then wins.
        self._fields = {name.replace("[]", ""): fields[name] for name in sorted(fields, key=is_column)}
        self._tables, self._in_total = set[str](), False

    def check(self) -> Check:
        if len(self._rule) > LONGEST_RULE:
            raise InputError(f"is longer than {LONGEST_RULE} characters.")
        # A name in backticks becomes one of the same length, so that every position stays true.
        source = _QUOTED.sub(lambda found: found[1] or "_" * len(found[0].encode()), self._rule)
        try:
            tree = ast.parse(source, mode="eval").body
            kind = self._across_documents(tree) or self._type(tree)
        except InputError:
            raise
        except (SyntaxError, ValueError) as error:
            at = getattr(error, "offset", None) or len(self._rule)
            hint = " To compare, write ==." if re.search(r"[^=!<>]=[^=]", source) else ""
            raise InputError(f"at character {at}: this cannot be read.{hint}") from None
        except (RecursionError, MemoryError):
            raise InputError("is nested too deep.") from None
        if kind != "yes or no":
            self._refuse(tree, "a check must be true or false, as a comparison is")
        table = max(self._tables, key=len, default="")
        if not self._named or not all(table.startswith(other) for other in self._tables):
            self._refuse(tree, "it must name a field, and can go through the rows of only one table")
        return Check(self._rule, tree, self._named, table.removesuffix("[]"))

    def _across_documents(self, node: ast.expr) -> str:
        if not (function := _comparison_in(node)):
            return ""
        assert isinstance(node, ast.Call)
        labels = [self._field(one) for one in node.args]
        if not labels or node.keywords or any(label.field != "one" for label in labels) or self._tables:
            self._refuse(node, f"{function} takes fields of one value that are in no table")
        if function == USUAL and not 1 < len(labels) == len({label.name for label in labels}):
            self._refuse(
                node, "usual takes a field, and then others that say whose it is: usual(iban, seller)"
            )
        return "yes or no"

    def _type(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(bool()):
                return "yes or no"
            case ast.Name(word) if word in WORDS:
                return "yes or no"
            case ast.Constant(int() | float()) if decimal_of(self._words(node)) is not None:
                return "number"
            case ast.Constant(str(words)):
                return "date" if iso_date(words) else "text"
            case ast.Name() | ast.Attribute():
                label = self._field(node)
                if label.field != "one" and not self._in_total:
                    self._refuse(node, f"{self._words(node)} has several values. Use sum, count or in")
                return _TYPES.get(label.value_type, "text")
            case ast.UnaryOp(ast.USub() | ast.Not(), operand):
                return self._all([operand], "number" if isinstance(node.op, ast.USub) else "yes or no")
            case ast.BoolOp(_, operands):
                return self._all(operands, "yes or no")
            case ast.IfExp(test, body, other):
                self._all([test], "yes or no")
                return self._all([other], self._type(body))
            case ast.BinOp(left, operator, right):
                kinds = self._type(left), self._type(right)
                if (type(operator), *kinds) in _ARITHMETIC:
                    return _ARITHMETIC[type(operator), *kinds]
                self._refuse(node, "only numbers take + - * /, and a date takes + or - a number of days")
            case ast.Compare():
                return self._comparison(node)
            case ast.Call(ast.Name(function), arguments, []):
                return self._call(node, function, arguments)
        self._refuse(node, f"{self._words(node)} is not something that a check can say")

    def _comparison(self, node: ast.Compare) -> str:
        for left, operator, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        ):
            kind = self._type(left)
            if not isinstance(operator, ast.In | ast.NotIn):
                self._all([right], kind)
            elif isinstance(right, ast.List | ast.Tuple):
                self._all(right.elts, kind)
            else:
                self._over_rows(lambda: self._all([right], kind))  # noqa: B023 (it is called at once)
            if isinstance(operator, ast.Is | ast.IsNot):
                self._refuse(node, "to compare, write == or !=")
            if isinstance(operator, _ORDERS) and kind not in ("number", "date"):
                self._refuse(node, "only numbers and dates are less or more")
        return "yes or no"

    def _call(self, node: ast.Call, function: str, arguments: Sequence[ast.expr]) -> str:
        match function, arguments:
            case "sum", [values]:
                return self._over_rows(lambda: self._all([values], "number"))
            case "min" | "max", [values]:
                if (kind := self._over_rows(lambda: self._type(values))) in ("number", "date"):
                    return kind
            case "count", [values]:
                self._over_rows(lambda: self._type(values))
                return "number"
            case "present", [value]:
                self._field(value)
                return "yes or no"
            case "abs", [value]:
                return self._all([value], "number")
            case "round", [value, ast.Constant(int(places))] if 0 <= places <= 10:
                return self._all([value], "number")
            case "implies", [_, _]:
                return self._all(arguments, "yes or no")
        known = (
            "sum, count, min, max, abs, present, unique and usual, round(x, places), and implies(if, then)"
        )
        self._refuse(node, f"{function} is not used as a check knows it. There are {known}")

    def _over_rows(self, read: Callable[[], str]) -> str:
        was, self._in_total = self._in_total, True
        kind = read()
        self._in_total = was
        return kind

    def _all(self, nodes: Sequence[ast.expr], wanted: str) -> str:
        for node in nodes:
            if (kind := self._type(node)) != wanted:
                self._refuse(node, f"{self._words(node)} is {_a(kind)}, where {_a(wanted)} is needed")
        return wanted

    def _field(self, node: ast.expr) -> Label:
        name = self._words(node).replace("`", "")
        if name not in self._fields:
            self._refuse(node, f"there is no field {name}. There are: {', '.join(list(self._fields)[:20])}")
        label = self._named[node] = self._fields[name]
        if is_column(label.name) and not self._in_total:
            self._tables.add(label.name[: label.name.rindex("[]") + 2])
        return label

    def _words(self, node: ast.expr) -> str:
        return self._rule.encode()[node.col_offset : node.end_col_offset].decode()

    def _refuse(self, node: ast.expr, fault: str) -> NoReturn:
        at = len(self._rule.encode()[: node.col_offset].decode()) + 1
        raise InputError(f"at character {at}: {fault}.")


def _comparison_in(node: ast.expr) -> str:
    function = getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""
    return function if function in (UNIQUE, USUAL) else ""


def _a(kind: str) -> str:
    return kind if kind == "text" else f"a {kind}"


def names_in(node: ast.AST, check: Check) -> Iterator[Label]:
    return (
        check.fields[part] for part in ast.walk(node) if isinstance(part, ast.expr) and part in check.fields
    )
