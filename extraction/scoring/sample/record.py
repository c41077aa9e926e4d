"""From the record of a sample's draws and checks to its steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from extraction.scoring.sample.bounds import Step
from extraction.scoring.sample.planning import exposure_from

# Further checks make up for so many skipped ones. With more, the skipped ones have to be answered.
MOST_SKIPPED = 3

State = Literal["right", "wrong", "waiting", "missed", "corrected"]  # The tally of a step in which it counts.


class Drawn(NamedTuple):
    series: int
    groups: Sequence[
        tuple[Sequence[int], int, float]
    ]  # Its lots, the answers in them, and the exposure added.


class Entry(NamedTuple):
    """A check."""

    draw: int  # Its own or, if it came between two draws, the earlier. Before the first, 0.
    is_between: bool
    lot: int
    state: State


def steps_of(
    draws: Mapping[int, Drawn], spotted: Iterable[tuple[int, int, float]], checks: Iterable[Entry]
) -> list[Step]:
    """Draws and checks are in their order. `spotted` has each lot with spot checks, the draw before it, and
    their rate."""
    entries: dict[tuple[int, bool], list[Entry]] = defaultdict(list)
    for check in checks:
        entries[check.draw, check.is_between].append(check)
    rates: dict[int, dict[int, float]] = defaultdict(dict)
    for lot, after, rate in spotted:
        rates[after][lot] = rate
    steps: list[Step] = []
    for id, draw in {0: Drawn(1, ()), **draws}.items():
        if id:
            steps += _in_parts(draw, entries[id, False])
        if rates[id] or entries[id, True]:
            steps.append(_step(draw.series, rates[id], entries[id, True]))
    return steps


def _in_parts(draw: Drawn, checks: Sequence[Entry]) -> Iterator[Step]:
    """A draw is dealt in random order, so its answered beginning is a draw too."""
    answered = [check.state in ("right", "wrong") for check in checks]
    first_gap = next((at for at, is_answered in enumerate(answered) if not is_answered), len(checks))
    last_answer = max((at + 1 for at, is_answered in enumerate(answered) if is_answered), default=0)
    start, credited = 0, [0.0] * len(draw.groups)
    for end in sorted(({first_gap, last_answer} - {0}) | {len(checks)}):
        so_far, exposure = Counter(check.lot for check in checks[:end]), dict[int, float]()
        for at, (lots, size, whole) in enumerate(draw.groups):
            part = exposure_from(sum(so_far[lot] for lot in lots), size)
            reached = whole if end == len(checks) else min(part, whole)
            exposure |= dict.fromkeys(lots, reached - credited[at])
            credited[at] = reached
        yield _step(draw.series, exposure, checks[start:end])
        start = end


def _step(series: int, exposure: dict[int, float], checks: Iterable[Entry]) -> Step:
    step = Step(series, exposure)
    for check in checks:
        getattr(step, check.state)[check.lot] += 1
    return step
