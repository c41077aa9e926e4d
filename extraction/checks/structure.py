"""Give a span its typed value, and flag one that fails its type's check, whichever source it came from."""

from extraction.checks.claimed_values import check_claim
from extraction.spans import Candidate, Flag
from extraction.values.meaning import UNREAD
from extraction.values.reader import ValueReader


def check_structure(
    candidate: Candidate, quoted: str, value_type: str, reader: ValueReader, *, claimed: bool
) -> tuple[str | None, tuple[str, ...], str]:
    """The candidate's value, flags and notes, once its text has been read as that type, which may be none.

    `claimed` says that its value, if it has one, is the word of a source that did not read it as we do.
    """
    place = candidate.start, candidate.end, candidate.parts
    reading = reader.read(value_type, *place) if value_type else UNREAD
    value, flags, notes = candidate.value, candidate.flags, candidate.notes
    problems = [reading.problem] if reading.problem else []
    if value is None or (reading.value is not None and Flag.TRIMMED in flags):
        value = reading.value  # A value that was read before trimming may belong to the part cut off.
    elif claimed:
        value, fault = check_claim(value, quoted, value_type, reading, reader)
        problems += [fault] if fault else []
    remarks = list(problems)
    if problems:
        flags = _with(flags, Flag.CHECK_FAILED)
    if reading.open_question and value is None:
        flags = _with(flags, Flag.AMBIGUOUS_VALUE)
        remarks.append(reading.open_question)
    if reading.note and value == reading.value:
        remarks.append(reading.note)
    for remark in remarks:
        if remark not in notes:
            notes = f"{notes} {remark}".lstrip()
    return value, flags, notes


def _with(flags: tuple[str, ...], flag: Flag) -> tuple[str, ...]:
    return flags if flag in flags else (*flags, flag)
