"""Text in a CSV cell, made safe to open in a spreadsheet."""

import re

# Spreadsheets skip leading spaces, and some read the full-width signs as the plain ones.
_RUNS = re.compile(r"['\t\r\n]|[\s\ufeff]*[=+\-@＝＋－＠]")


def safe_cell(value: object) -> str:
    """The value as a cell that cannot become a formula. `plain_cell` undoes it."""
    if isinstance(value, str):
        return "'" + value if _RUNS.match(value) else value
    if isinstance(value, int | float):
        return str(value)
    return "" if value is None else safe_cell(str(value))


def plain_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RUNS.match(cell, 1) else cell
