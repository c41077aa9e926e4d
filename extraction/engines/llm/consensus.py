"""From the answers for each sample of each chunk to one answer for the document."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from extraction.engines.base import Findings
from extraction.engines.llm.record_consensus import join_cells, vote_cells
from extraction.merge import with_rivals
from extraction.records.cells import Cells, Stated
from extraction.records.schema import Schema
from extraction.replies.verdict import EARLY_ENDS, escalate, flagged
from extraction.spans import Candidate, Flag, Parts
from extraction.text.chunks import Chunk


@dataclass(frozen=True, slots=True)
class _Proposal:
    candidate: Candidate
    sources: frozenset[int]  # The samples, or the chunks, that have exactly this span.
    strength: float


def vote(samples: Sequence[Findings], schema: Schema | None = None) -> Findings:
    """A span's confidence is the share of samples that have it, each weighted by its own, if it gave one."""
    if len(samples) == 1:
        return samples[0]
    valid = [sample for sample in samples if not sample.escalated]
    if not valid:
        return max(samples, key=lambda sample: (len(sample.candidates), len(sample.cells or ())))

    def share(confidences: list[float | None]) -> float:
        return min(1.0, sum(1.0 if c is None else c for c in confidences) / len(samples))

    proposals = []
    for same in _identical([sample.candidates for sample in valid]):
        confidence = share([c.confidence for c in same.values()])
        first = flagged(next(iter(same.values())), *(flag for c in same.values() for flag in c.flags))
        agreed = replace(
            first,
            confidence=confidence,
            start_confidence=share([_or(c.start_confidence, c.confidence) for c in same.values()]),
            end_confidence=share([_or(c.end_confidence, c.confidence) for c in same.values()]),
            alternatives=max((c.alternatives for c in same.values()), key=len),
        )
        proposals.append(_Proposal(agreed, frozenset(same), confidence))
    candidates = []
    for lead, rivals in _contests(proposals):
        alike = [lead, *rivals]
        edges = replace(
            lead,
            start_confidence=min(1.0, sum(c.start_confidence or 0 for c in alike if c.start == lead.start)),
            end_confidence=min(1.0, sum(c.end_confidence or 0 for c in alike if c.end == lead.end)),
        )
        candidates.append(with_rivals(edges, [(rival, "Another sample put it here.") for rival in rivals]))
    issues = tuple(dict.fromkeys(issue for sample in samples for issue in sample.issues))
    cells = vote_cells(schema, [sample.cells or {} for sample in valid], len(samples)) if schema else None
    return Findings(tuple(candidates), issues, cells=cells)


def join(
    chunks: Sequence[Chunk],
    answers: Sequence[Findings],
    original: Callable[[int, int], tuple[int, int]],
    schema: Schema | None = None,
) -> Findings:
    """One answer in the document's offsets, in which a span or a row in an overlap appears once."""
    placed = [_moved(answer, chunk, original) for chunk, answer in zip(chunks, answers, strict=True)]
    bounds = [original(chunk.start, chunk.end) for chunk in chunks]

    def context(candidate: Candidate, index: int) -> float:
        """How far the span is from where its chunk was cut."""
        before = candidate.start - bounds[index][0] if index else float("inf")
        return min(before, bounds[index][1] - candidate.end if index + 1 < len(bounds) else float("inf"))

    proposals, cut_short = [], set()
    for same in _identical([answer.candidates for answer in placed]):
        best = max(same, key=lambda index: (not placed[index].escalated, context(same[index], index)))
        proposals.append(_Proposal(same[best], frozenset(same), context(same[best], best)))
        if proposals[-1].strength <= 0:
            cut_short.add(same[best])
    candidates = []
    for lead, rivals in _contests(proposals):
        # A piece of the span that stops where its chunk does is no other opinion.
        real = [r for r in rivals if not (r in cut_short and lead.start <= r.start and r.end <= lead.end)]
        candidates.append(
            with_rivals(lead, [(rival, "The neighbouring chunk put it here.") for rival in real])
        )
    issues = [issue for answer in placed for issue in answer.issues]
    failed = [answer for answer in placed if answer.escalated]
    cells = join_cells(schema, [answer.cells or {} for answer in placed]) if schema else None
    if cells and failed:
        cells = _with_no_sure_blank(cells)
    joined = Findings(tuple(candidates), tuple(issues), escalated=bool(failed), cells=cells)
    # A timeout says nothing against the chunks that finished. A reply that stayed wrong does.
    only_slow = all(any(issue.kind == "timeout" for issue in answer.issues) for answer in failed)
    return joined if only_slow else escalate(joined)


def _with_no_sure_blank(cells: Cells) -> Cells:
    """What the other chunks lack may stand in one that failed."""
    unsure = Stated(None, flags=(Flag.SALVAGED,))
    return {name: [unsure if one.value is None else one for one in own] for name, own in cells.items()}


def _or(confidence: float | None, fallback: float | None) -> float | None:
    return fallback if confidence is None else confidence


def _identical(answers: Sequence[Sequence[Candidate]]) -> list[dict[int, Candidate]]:
    groups: dict[tuple[int, int, Parts, str], dict[int, Candidate]] = {}
    for source, candidates in enumerate(answers):
        for c in candidates:
            groups.setdefault((c.start, c.end, c.parts, c.label), {})[source] = c
    return list(groups.values())


def _contests(proposals: list[_Proposal]) -> Iterator[tuple[Candidate, list[Candidate]]]:
    """Each winner with its rivals: the overlapping spans of its label that no source gave beside it."""
    clusters: list[list[_Proposal]] = []
    label, reach = None, 0
    for proposal in sorted(proposals, key=lambda p: (p.candidate.label, p.candidate.start)):
        c = proposal.candidate
        if c.label != label or c.start >= reach:
            clusters.append([])
            label, reach = c.label, 0
        clusters[-1].append(proposal)
        reach = max(reach, c.end)
    for cluster in clusters:
        waiting = sorted(cluster, key=lambda p: -p.strength)
        while waiting:
            lead, rest = waiting[0], waiting[1:]
            c, sources, rivals, waiting = lead.candidate, lead.sources, [], []
            for other in rest:
                if (
                    other.candidate.start < c.end
                    and c.start < other.candidate.end
                    and not sources & other.sources
                ):
                    sources |= other.sources
                    rivals.append(other.candidate)
                else:
                    waiting.append(other)
            regrouped = any((r.start, r.end) == (c.start, c.end) for r in rivals)
            yield (flagged(c, Flag.OVERLAPPING_CANDIDATE) if regrouped else c), rivals


def _moved(answer: Findings, chunk: Chunk, original: Callable[[int, int], tuple[int, int]]) -> Findings:
    def places(parts: Parts) -> Parts:
        return tuple(original(chunk.start + start, chunk.start + end) for start, end in parts)

    def edges(start: int, end: int, parts: Parts) -> dict[str, Any]:
        [(start, end)], moved = places(((start, end),)), places(parts)
        # Two parts can land in one character of the original, and are then one.
        apart = all(left[1] <= right[0] for left, right in pairwise(moved))
        return {"start": start, "end": end, "parts": moved if apart else ()}

    def evidence(stated: Stated) -> Stated:
        if stated.start is None or stated.end is None:
            return stated
        [(start, end)] = places(((stated.start, stated.end),))
        return replace(stated, start=start, end=end)

    cells = answer.cells and {name: list(map(evidence, own)) for name, own in answer.cells.items()}
    candidates = tuple(
        replace(
            c,
            **edges(c.start, c.end, c.parts),
            alternatives=tuple(replace(a, **edges(a.start, a.end, a.parts)) for a in c.alternatives),
        )
        for c in answer.candidates
    )
    first, last = original(chunk.start, chunk.end)
    remarks = dict.fromkeys(EARLY_ENDS, f" This concerns characters {first}-{last}.")
    if first:  # These messages quote the model's own offsets, which may be no place at all.
        counted = f" The model was shown characters {first}-{last}, and its offsets count from {first}."
        remarks |= dict.fromkeys(("text_mismatch", "offsets_out_of_range"), counted)
    issues = tuple(
        replace(i, message=i.message + remarks.get(i.kind, ""), candidates=places(i.candidates))
        for i in answer.issues
    )
    return replace(answer, candidates=candidates, issues=issues, cells=cells)
