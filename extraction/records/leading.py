"""Whose word on a cell counts, where an engine has read it from the page and others speak of it too.

A sure reading leads. An unsure one gives way to a surer one, unless it raises an objection that a person must
see. A table's rows all come from one source, since two may count them differently.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from extraction.fields.answers import Ranking
from extraction.fields.mentions import Mentions
from extraction.labels import TABLE, Label
from extraction.records.cells import Cells, Stated
from extraction.records.names import whole_of
from extraction.records.schema import Schema
from extraction.spans import Flag

_OBJECTION = 2.0


def among_engines(said: Mapping[str, Cells], schema: Schema, threshold: float) -> dict[str, Cells]:
    """`said` is by source. So is the result, which has only what still counts."""
    spoken: dict[str, dict[str, list[Stated]]] = defaultdict(lambda: defaultdict(list))
    for source, cells in said.items():
        for name, own in cells.items():
            spoken[whole_of(name)][source] += own
    silenced = set()
    for name, by_source in spoken.items():
        if len(by_source) > 1 and any(one.is_placed for own in by_source.values() for one in own):
            strength = {
                source: _strength(said[source].get(name, ()), own) for source, own in by_source.items()
            }
            best = max(strength, key=strength.__getitem__)
            is_alone = strength[best] == _OBJECTION or (
                name in schema.labels and _is_table(schema.labels[name])
            )
            silenced |= {(x, name) for x in by_source if x != best and (is_alone or strength[x] < threshold)}
    return {
        source: {name: own for name, own in cells.items() if (source, whole_of(name)) not in silenced}
        for source, cells in said.items()
    }


def beside_spans(
    cells: Cells,
    fields: Sequence[Label],
    rankings: Mapping[str, Ranking],
    proposed: Collection[str],
    mentions: Mentions,
    threshold: float,
) -> Cells:
    """Without the readings that give way to a model's ranking, or to a span that was `proposed` for their
    field. A sure one with which a proven model surely disagrees is flagged."""
    kept = dict(cells)
    for field in fields:
        own = cells.get(field.name, ())
        if len(own) != 1 or not own[0].is_placed:
            continue
        stated, strength = own[0], _strength(own, own)
        theirs, is_same = _of_the_model(field, rankings.get(field.name), stated, mentions)
        is_outdone = field.name in proposed or theirs > min(strength, threshold)
        if strength >= threshold and stated.value is not None:
            if theirs >= threshold and not is_same and stated.start is not None:
                kept[field.name] = [replace(stated, flags=(*stated.flags, Flag.ENGINES_DISAGREE))]
        # A note says what a ranking cannot, such as that a sign was turned.
        elif is_outdone and strength < _OBJECTION and not (is_same and stated.notes):
            del kept[field.name]
    return kept


def _of_the_model(
    field: Label, ranking: Ranking | None, stated: Stated, mentions: Mentions
) -> tuple[float, bool]:
    """How sure it is of its first choice, and whether that is the value that was read, but for its sign."""
    if ranking is None or not ranking.choices:
        return 0.0, False
    choice, start, end = ranking.choices[0], stated.start, stated.end
    key = "" if start is None or end is None else mentions.key(field, (start, end))
    return ranking.strength_of(choice), key.lstrip("=-") == choice.key.lstrip("=-")


def _is_table(label: Label) -> bool:
    return label.value_type == TABLE


def _strength(own: Sequence[Stated], within: Sequence[Stated]) -> float:
    """Of a field's cell, or of the cell that says that a table is whole. `within` has that table's too."""
    if not any(one.is_placed for one in within):
        return 1.0
    if any(one.has_an_objection for one in within):
        return _OBJECTION
    return min(((one.confidence or 0) * (0.5 if one.flags else 1) for one in own), default=0.0)
