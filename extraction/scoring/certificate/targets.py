"""The limit and the confidence that a promise is asked for."""

from extraction.errors import InputError


def check_target(max_error: float, confidence: float) -> None:
    if not 0.0001 <= max_error < 1:
        raise InputError(f"The error rate is a share from 0.0001 to under 1, such as 0.02, not {max_error}.")
    if not 0.5 <= confidence < 1:
        raise InputError(f"The confidence is a share from 0.5 to under 1, such as 0.95, not {confidence}.")
