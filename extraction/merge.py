"""Make one list out of several engines' candidates.

Agreement merges. Disagreement on an edge, or on the label of the same words, leaves one candidate with the
others as its alternatives. Overlaps inside one engine's answer, and nesting of different labels, are kept.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from extraction.checks.routing import DEFAULT_THRESHOLD, PROVEN_ENGINES, route
from extraction.spans import UNPROVEN, Alternative, Candidate, Flag, Parts, Status

_TENTATIVE = {Flag.NEAR_MISS, UNPROVEN}


def merge(proposals: Mapping[str, Sequence[Candidate]]) -> list[Candidate]:
    """Merge the candidates of each named engine. Every result names the engines that proposed it."""
    same: dict[tuple[int, int, Parts, str], list[tuple[str, Candidate]]] = defaultdict(list)
    for engine, candidates in proposals.items():
        for c in candidates:
            same[c.start, c.end, c.parts, c.label].append((engine, c))
    agreed = [_agree(group) for group in same.values()]
    return _settle(_without_unproven_rivals(agreed)) if len(proposals) > 1 else agreed


def with_rivals(lead: Candidate, rivals: Sequence[tuple[Candidate, str]]) -> Candidate:
    """The lead with each rival, and the reason for it, as an alternative, and the disputed edges flagged."""
    if not rivals:
        return lead
    flags = list(lead.flags)
    offers, further = [], []
    for rival, rationale in rivals:
        flags += [Flag.FUZZY_START] * (rival.start != lead.start) + [Flag.FUZZY_END] * (rival.end != lead.end)
        label = None if rival.label == lead.label else rival.label
        offers.append(
            Alternative(rival.start, rival.end, rival.confidence, rationale, "", label, rival.parts)
        )
        further += [replace(a, label=a.label or label) for a in rival.alternatives]
    return replace(
        lead, flags=tuple(dict.fromkeys(flags)), alternatives=(*offers, *lead.alternatives, *further)
    )


def _strength(candidate: Candidate) -> tuple[bool, int, float]:
    confidence = -1.0 if candidate.confidence is None else candidate.confidence
    return not _TENTATIVE.intersection(candidate.flags), len(candidate.engines), confidence


def _agree(group: list[tuple[str, Candidate]]) -> Candidate:
    """Engines' scores are not independent, so agreement keeps the highest and does not raise it."""
    if len(group) == 1:
        return replace(group[0][1], engines=(group[0][0],))
    group = sorted(group, key=lambda pair: _strength(pair[1]), reverse=True)
    lead, members = group[0][1], [candidate for _, candidate in group]
    # A near miss that another engine confirms is no cause for doubt.
    found = [c for c in members if not _TENTATIVE.intersection(c.flags)] or members
    flags = [flag for c in found for flag in c.flags]
    notes = [c.notes for c in found if c.notes]
    values = list(dict.fromkeys(c.value for c in members if c.value is not None))
    if len(values) > 1:
        flags.append(Flag.AMBIGUOUS_VALUE)
        notes.append(f"It was given different values: {', '.join(values)}.")
    return replace(
        lead,
        value=values[0] if values else None,
        flags=tuple(dict.fromkeys(flags)),
        notes=" ".join(dict.fromkeys(notes)),
        alternatives=tuple(alternative for c in members for alternative in c.alternatives),
        engines=tuple(dict.fromkeys([*filter(None, map(_voucher, group)), *(engine for engine, _ in group)])),
        id=next((c.id for c in members if c.id is not None), None),
        attributes={name: value for c in reversed(members) for name, value in c.attributes.items()},
    )


def _voucher(proposal: tuple[str, Candidate]) -> str | None:
    """The engine, if its own word is enough. An unproven source that agrees must not hold the span back."""
    engine, candidate = proposal
    is_safe = route(candidate.confidence, candidate.flags, DEFAULT_THRESHOLD) is Status.AUTO_ACCEPTED
    return engine if is_safe and engine in PROVEN_ENGINES else None


def _without_unproven_rivals(candidates: list[Candidate]) -> list[Candidate]:
    """A model that has yet to prove itself may fill gaps, but sends no other engine's span to review."""
    unproven = {index for index, candidate in enumerate(candidates) if UNPROVEN in candidate.flags}
    disputes = _disputes(candidates) if unproven else ()
    beaten = {index for pair in disputes if not unproven.issuperset(pair) for index in unproven & set(pair)}
    return [candidate for index, candidate in enumerate(candidates) if index not in beaten]


def _settle(candidates: list[Candidate]) -> list[Candidate]:
    """Strongest first, each candidate either leads or becomes a rival of the leads it disputes."""
    ranked = sorted(candidates, key=_strength, reverse=True)
    stronger: dict[int, list[int]] = defaultdict(list)
    for one, other in _disputes(ranked):
        stronger[max(one, other)].append(min(one, other))
    leads: dict[int, list[Candidate]] = {}
    for rank, candidate in enumerate(ranked):
        disputed = [lead for lead in stronger[rank] if lead in leads]
        for lead in disputed:
            leads[lead].append(candidate)
        if not disputed:
            leads[rank] = []
    return [_disputed(ranked[rank], rivals) for rank, rivals in leads.items()]


def _disputes(candidates: list[Candidate]) -> Iterator[tuple[int, int]]:
    """The pairs, from different engines, that overlap under one label or cover the same words."""
    open_by_topic: dict[object, list[int]] = defaultdict(list)
    for index in sorted(range(len(candidates)), key=lambda i: candidates[i].start):
        this = candidates[index]
        for topic in (this.label, (this.start, this.end, this.parts)):
            still_open = [i for i in open_by_topic[topic] if candidates[i].end > this.start]
            for earlier in still_open:
                that = candidates[earlier]
                if set(this.engines).isdisjoint(that.engines) and _overlap(this, that):
                    yield earlier, index
            open_by_topic[topic] = [*still_open, index]


def _overlap(one: Candidate, other: Candidate) -> bool:
    return any(
        a < d and c < b
        for a, b in one.parts or ((one.start, one.end),)
        for c, d in other.parts or ((other.start, other.end),)
    )


def _disputed(lead: Candidate, rivals: list[Candidate]) -> Candidate:
    if not rivals:
        return lead
    merged = with_rivals(lead, [(rival, f"Proposed by {' and '.join(rival.engines)}.") for rival in rivals])
    return replace(merged, flags=tuple(dict.fromkeys([*merged.flags, Flag.ENGINES_DISAGREE])))
