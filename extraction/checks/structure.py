"""Give a span its typed value, and flag one that fails its type's check, whichever source it came from."""

from extraction.checks.brackets import UNTRIMMED
from extraction.checks.claimed_values import check_claim
from extraction.spans import Candidate, Flag
from extraction.values.comparison import same_words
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
    if value is None or (
        reading.value is not None and _was_read_untrimmed(candidate, value_type, reader, claimed)
    ):
        value = reading.value  # It may belong to the part that was cut off.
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


def _was_read_untrimmed(candidate: Candidate, value_type: str, reader: ValueReader, claimed: bool) -> bool:
    """Whether it was trimmed, and its value is only what its quote said before that."""
    if Flag.TRIMMED not in candidate.flags or not claimed:
        return Flag.TRIMMED in candidate.flags
    untrimmed = (one for one in candidate.alternatives if one.rationale == UNTRIMMED)
    readings = (reader.read(value_type, one.start, one.end, one.parts) for one in untrimmed)
    return any(same_words(candidate.value or "", value) for reading in readings for value in reading.values)


def _with(flags: tuple[str, ...], flag: Flag) -> tuple[str, ...]:
    return flags if flag in flags else (*flags, flag)
