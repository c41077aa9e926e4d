"""What can go wrong, in the server's own words."""

from typing import Any


class SpanreviewError(Exception):
    """`status` is the HTTP status, or None if no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RefusedError(SpanreviewError):
    """Some documents did not get in, though the others did. `errors` says which, and why."""

    def __init__(self, errors: list[dict[str, Any]]) -> None:
        first = (f"{_where(error)}: {error['message']}" for error in errors[:5])
        super().__init__("\n".join([f"Not everything was imported ({len(errors):,} errors).", *first]))
        self.errors = errors


def _where(error: dict[str, Any]) -> str:
    return f"The document {error['id']!r}" if error.get("id") else f"{error['source']}, {error['line'] or 1}"


class MisfitError(SpanreviewError):
    """A Pydantic model refused some records. `errors` has each one's cause, and `records` has the others."""

    def __init__(self, errors: dict[str, ValueError], records: dict[str, Any]) -> None:
        first = (f"The document {id!r}: {error}" for id, error in list(errors.items())[:5])
        super().__init__("\n".join([f"The model refuses {len(errors):,} of the records.", *first]))
        self.errors, self.records = errors, records


class GateError(SpanreviewError):
    """An evaluation is under what was asked for. `report` is the whole of it."""

    def __init__(self, failures: list[str], report: dict[str, Any]) -> None:
        super().__init__(" ".join(failures))
        self.report = report
