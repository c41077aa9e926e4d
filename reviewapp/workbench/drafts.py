"""What a draft's text means and which checks it fails, asked again whenever an edge moves."""

from typing import Any

from extraction.checks.brackets import unmatched
from extraction.spans import Parts
from extraction.text.words import is_word_edge
from extraction.values.reader import ValueReader


def reading(text: str, offset: int, parts: Parts, value_type: str, reader: ValueReader) -> dict[str, Any]:
    """`text` is the document's from `offset` on, and `parts` has one entry for a continuous span."""
    quoted = " ".join(text[start - offset : end - offset] for start, end in parts)
    read = reader.read(value_type, parts[0][0], parts[-1][1], parts)
    problems = [problem for problem in (read.problem, read.open_question) if problem]
    if unmatched(quoted, 0, len(quoted)):
        problems.append("A bracket has no partner.")
    if quoted != quoted.strip():
        problems.append("It begins or ends with white space.")
    if not all(is_word_edge(text, edge - offset) for part in parts for edge in part):
        problems.append("An edge is inside a word.")
    return {"value": read.value, "typed": bool(value_type), "problems": problems}
