"""From entities to a CANE reply that is checked to read back the same."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from extraction.cane.entities import Entity, ParseOptions, Part
from extraction.cane.grammar import HANDLE, HEADER, NONE, Statement, parse_line
from extraction.cane.grounding import Grounder
from extraction.errors import InputError
from extraction.spans import Issue

# Characters of context before and after a part, in the order tried. One side alone helps where the
# other holds the same part again.
_REACHES = (
    *((n * left, n * right) for n in (8, 32, 128, 512) for left, right in ((1, 1), (0, 1), (1, 0))),
    (0, 0),
)
_LONGEST_WORD = 20
_WORD_REST = re.compile(rf"[^\s`]{{0,{_LONGEST_WORD}}}")


class UnwritableError(InputError):
    """The variant cannot express an entity."""


def dumps(
    entities: Iterable[Entity], *, text: str, options: ParseOptions | None = None, **settings: Any
) -> str:
    """Write the entities in reading order, such that `loads` with the same settings gives them back.

    Raises UnwritableError where it would not.
    """
    options = replace(options or ParseOptions(), **settings)
    ordered = sorted(entities, key=lambda entity: (entity.start, -entity.end, entity.spans))
    handles = _handles(ordered) if options.handles else [""] * len(ordered)
    likely = (parse_line(next(_lines(entity, text, options)), 0, options) for entity in ordered)
    grounder = Grounder(text, options, [parsed for parsed in likely if isinstance(parsed, Statement)])
    lines = []
    for entity, handle in zip(ordered, handles, strict=True):
        line = next(
            (li for li in _lines(entity, text, options) if _reads_back(li, entity, grounder, options)), None
        )
        if line is None:
            raise UnwritableError(
                f"The {entity.label} at {entity.start}-{entity.end} cannot be written in the CANE variant "
                f"{options.variant}: {_reason(entity, ordered, text, options)}."
            )
        grounder.take(entity.label, entity.spans)
        lines.append(f"{handle} {line}".lstrip())
    return "\n".join([HEADER, *(lines or [NONE])])


def _handles(entities: list[Entity]) -> list[str]:
    given = [entity.id for entity in entities if entity.id]
    used = set(given)
    if len(used) < len(given) or not all(HANDLE.fullmatch(handle) for handle in given):
        raise UnwritableError("To serve as handles, ids must differ and look like T1, T2.")
    free = (handle for number in range(1, len(entities) + 1) if (handle := f"T{number}") not in used)
    return [entity.id or next(free) for entity in entities]


def _lines(entity: Entity, text: str, options: ParseOptions) -> Iterator[str]:
    verb = "is" if len(entity.spans) == 1 else "are"
    article = "an" if entity.label.upper().startswith(tuple("AEIOU")) else "a"
    line = f"{_quoted(text[a:b] for a, b in entity.spans)} {verb} {article} {entity.label}"
    if not options.anchored:
        yield line
        return
    for before, after in _REACHES:
        yield f"{line} found in {_quoted(_anchor(text, part, before, after) for part in entity.spans)}"


def _quoted(quotes: Iterable[str]) -> str:
    return " and ".join(f"`{' '.join(quote.split())}`" for quote in quotes)


def _anchor(text: str, part: Part, before: int, after: int) -> str:
    start, end = max(0, part.start - before), part.end + after
    if before and (rest := _WORD_REST.match(text[max(0, start - _LONGEST_WORD) : start][::-1])):
        start -= rest.end()
    if after and (rest := _WORD_REST.match(text, end)):
        end = rest.end()
    return text[start:end]


def _reads_back(line: str, entity: Entity, grounder: Grounder, options: ParseOptions) -> bool:
    statement = parse_line(line, 0, options)
    if isinstance(statement, Issue) or statement.label != entity.label:
        return False
    place = grounder.locate(statement)
    return not isinstance(place, Issue) and tuple(sorted(place)) == entity.spans


def _reason(entity: Entity, entities: list[Entity], text: str, options: ParseOptions) -> str:
    quotes = [text[a:b] for a, b in entity.spans]
    if entity.end > len(text):
        return f"the text has only {len(text)} characters"
    if entity.label.split() != [entity.label] or "`" in entity.label:
        return "a label is one token"
    if entities.count(entity) > 1:
        return "it is given twice"
    if len(quotes) > 1 and options.single_part:
        return "it has several parts, which needs disco or full"
    if any(quote != quote.strip() for quote in quotes):
        return "a quote cannot begin or end with whitespace"
    if any("`" in quote for quote in quotes):
        return "its backticks would be misread"
    if options.anchored:
        return "no anchor tells it from another occurrence"
    return "it would land on another occurrence; the anchors of context or full can tell them apart"
