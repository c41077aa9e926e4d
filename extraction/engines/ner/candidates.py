"""Turn a lattice into candidates: the best path's spans, the near misses, and the rivals of each."""

import re
from collections.abc import Iterator, Mapping, Sequence

from extraction.engines.ner.lattice import Lattice, Mention
from extraction.engines.ner.sketcher import sketch
from extraction.engines.ner.tagger import Tagging
from extraction.spans import Alternative, Candidate, Flag

MAX_ALTERNATIVES = 7
_MAX_RELABELLED = 2  # Of those, how many may have another label. A reviewer can also change it directly.
_REACH = 12  # How many words away a rival's edge may be.
FUZZY = 0.1  # An edge is flagged where the rivals that move it are this probable together.
_IMPOSSIBLE = 1e-30
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n|\r[^\S\r\n]*+\r|[\u2029\f]")


def decode(
    text: str,
    tagging: Tagging,
    tags: Sequence[str],
    names: Mapping[str, str],
    near_miss: float,
    iob1: bool,
    mark: bytes = b"",
) -> list[Candidate]:
    """`names` gives the user's label for each of the model's labels that is wanted."""
    words = tagging.words
    if not words:
        return []
    breaks = [i for i in range(1, len(words)) if _BLANK_LINE.search(text, words[i - 1][1], words[i][0])]
    lattice = Lattice(tagging.probabilities, tags, breaks, iob1)
    wanted = {kind: names[label] for kind, label in enumerate(lattice.labels) if label in names}
    best = [mention for mention in lattice.best_path() if mention.kind in wanted]
    found = [(mention, False) for mention in best]
    found += [(mention, True) for mention in _near_misses(lattice, best, wanted, near_miss)]
    return [_candidate(tagging, lattice, mention, wanted, missed, mark) for mention, missed in sorted(found)]


def _near_misses(
    lattice: Lattice, best: list[Mention], wanted: Mapping[int, str], floor: float
) -> Iterator[Mention]:
    """Likely spans on words that no reported span covers. One that overlaps a span is its alternative."""
    taken = {word for mention in best for word in range(mention.first, mention.last + 1)}
    for mention, _ in lattice.likely(floor, longest=2 * _REACH):
        covered = range(mention.first, mention.last + 1)
        if mention.kind in wanted and taken.isdisjoint(covered):
            taken.update(covered)
            yield mention


def _candidate(
    tagging: Tagging,
    lattice: Lattice,
    mention: Mention,
    wanted: Mapping[int, str],
    missed: bool,
    mark: bytes,
) -> Candidate:
    words, rivals = tagging.words, _rivals(lattice, mention, wanted)
    flags: list[str] = [Flag.NEAR_MISS] if missed else []
    if sum(chance for rival, chance in rivals if rival.first != mention.first) >= FUZZY:
        flags.append(Flag.FUZZY_START)
    if sum(chance for rival, chance in rivals if rival.last != mention.last) >= FUZZY:
        flags.append(Flag.FUZZY_END)
    start_confidence, end_confidence = lattice.edge_probabilities(mention)
    alternatives = (
        Alternative(
            words[rival.first][0],
            words[rival.last][1],
            round(chance, 6),
            rationale(mention, rival, wanted),
            label=None if rival.kind == mention.kind else wanted[rival.kind],
        )
        for rival, chance in rivals
    )
    return Candidate(
        words[mention.first][0],
        words[mention.last][1],
        wanted[mention.kind],
        confidence=round(lattice.probability(mention), 6),
        start_confidence=round(start_confidence, 6),
        end_confidence=round(end_confidence, 6),
        flags=tuple(flags),
        alternatives=tuple(alternatives),
        sketch=sketch(mark, tagging.states, mention.first, mention.last),
    )


def _rivals(lattice: Lattice, mention: Mention, wanted: Mapping[int, str]) -> list[tuple[Mention, float]]:
    rivals: list[tuple[Mention, float]] = []
    relabelled = 0
    for rival, chance in lattice.overlapping(mention, _REACH, count=16 * len(lattice.labels)):
        if rival.kind not in wanted or chance < _IMPOSSIBLE:
            continue
        if rival.kind != mention.kind:
            if relabelled == _MAX_RELABELLED or chance < 0.02:
                continue
            relabelled += 1
        rivals.append((rival, chance))
    return rivals[:MAX_ALTERNATIVES]


def rationale(mention: Mention, rival: Mention, wanted: Mapping[int, str]) -> str:
    changes = []
    for verb, moved in (("starts", rival.first - mention.first), ("ends", rival.last - mention.last)):
        if moved:
            distance = "a word" if abs(moved) == 1 else f"{abs(moved)} words"
            changes.append(f"{verb} {distance} {'later' if moved > 0 else 'earlier'}")
    if rival.kind != mention.kind:
        changes.append(f"is labelled {wanted[rival.kind]}")
    sentence = " and ".join(changes)
    return f"{sentence[0].upper()}{sentence[1:]}."
