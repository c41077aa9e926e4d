"""A check's rule, or a part of it, in words: `sum(lines.amount)` is "the sum of the lines’ amount"."""

import ast
from collections.abc import Sequence

from extraction.records.checks import TOTALS, UNIQUE, Check
from extraction.records.names import in_words, is_column

_SIGNS = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divided by"}
_COMPARISONS = {
    ast.Eq: "equals",
    ast.NotEq: "differs from",
    ast.Lt: "is under",
    ast.LtE: "is at most",
    ast.Gt: "is over",
    ast.GtE: "is at least",
    ast.In: "is among",
    ast.NotIn: "is not among",
}
_OF_DATES = {ast.Lt: "is before", ast.LtE: "is not after", ast.Gt: "is after", ast.GtE: "is not before"}
_FUNCTIONS = {
    "sum": "the sum of {}",
    "count": "the count of {}",
    "min": "the least of {}",
    "max": "the greatest of {}",
    "abs": "{} without its sign",
    "round": "{} rounded to {} places",
    "present": "{} has a value",
    "implies": "if {}, then {}",
}


def rule_in_words(check: Check) -> str:
    if not check.comparison:
        return part_in_words(check, check.tree)
    first, *others = map(in_words, check.names)
    if check.comparison == UNIQUE:
        return f"no other document has the same {' and '.join([first, *others])}"
    return f"{first} is the usual one for its {' or '.join(others)}"


def part_in_words(check: Check, node: ast.expr, *, over_rows: bool = False) -> str:
    """`over_rows` says that a column stands for all its cells, and not for that of one row."""

    def words(part: ast.expr, over_rows: bool = over_rows) -> str:
        said = part_in_words(check, part, over_rows=over_rows)
        return f"({said})" if _needs_brackets(part, node) else said

    if label := check.fields.get(node):
        return _field(label.name, over_rows=over_rows)
    match node:
        case ast.Constant(str(text)):
            return f"“{text}”"
        case ast.List(members) | ast.Tuple(members):
            return ", ".join(map(words, members))
        case ast.UnaryOp(ast.Not(), operand):
            return f"not {words(operand)}"
        case ast.UnaryOp(_, operand):
            return f"minus {words(operand)}"
        case ast.BinOp(left, sign, right):
            return f"{words(left)} {_SIGNS[type(sign)]} {words(right)}"
        case ast.BoolOp(ast.Or(), [first, *others]) if all_alike(check, first, others):
            sides = (own.comparators[0] for own in others if isinstance(own, ast.Compare))
            return " or ".join(map(words, [first, *sides]))
        case ast.BoolOp(sign, operands):
            return (" or " if isinstance(sign, ast.Or) else " and ").join(map(words, operands))
        case ast.IfExp(test, body, other):
            return f"{words(body)} if {words(test)}, or else {words(other)}"
        case ast.Compare(first, signs, others):
            labels = filter(None, map(check.fields.get, (first, *others)))
            has_dates = any(own.value_type == "date" for own in labels)
            verbs = _COMPARISONS | _OF_DATES if has_dates else _COMPARISONS
            steps = (
                f"{verbs[type(sign)]} {words(other, over_rows or isinstance(sign, ast.In | ast.NotIn))}"
                for sign, other in zip(signs, others, strict=True)
            )
            return f"{words(first)} {', which '.join(steps)}"
        case ast.Call(ast.Name(function), arguments):
            return _FUNCTIONS[function].format(
                *(words(x, over_rows or function in TOTALS) for x in arguments)
            )
    return check.words_of(node)


def all_alike(check: Check, first: ast.expr, others: Sequence[ast.expr]) -> bool:
    """Whether they compare the same thing in the same way, as `a == b` and `a == c` do."""
    return all(_is_like(check, first, other) for other in others)


def _is_like(check: Check, one: ast.expr, other: ast.expr) -> bool:
    match one, other:
        case ast.Compare(left, [sign], [_]), ast.Compare(other_left, [other_sign], [_]):
            is_same = check.words_of(left) == check.words_of(other_left) and type(sign) is type(other_sign)
            return is_same and not isinstance(sign, ast.In | ast.NotIn)
    return False


def _field(name: str, *, over_rows: bool) -> str:
    if is_column(name) and not over_rows:
        name = name.rpartition("[].")[2]
    *owners, own = in_words(name).split(": ")
    possessives = (owner + ("’" if owner.endswith("s") else "’s") for owner in owners)
    return " ".join(["the", *possessives, own]) if owners else own


def _needs_brackets(part: ast.expr, whole: ast.expr) -> bool:
    if isinstance(part, ast.BinOp) and isinstance(whole, ast.BinOp):
        is_product, is_in_product = (isinstance(own.op, ast.Mult | ast.Div) for own in (part, whole))
        return is_in_product if is_product != is_in_product else part is whole.right
    if isinstance(part, ast.BinOp):
        return isinstance(whole, ast.UnaryOp | ast.Call)
    if isinstance(part, ast.BoolOp):
        return isinstance(whole, ast.BoolOp | ast.UnaryOp | ast.Compare)
    if isinstance(part, ast.Compare):
        return isinstance(whole, ast.UnaryOp | ast.Compare) or getattr(whole, "args", None) == [part]
    return isinstance(part, ast.IfExp)
