"""Working out again an inspection that release 0.2.0 passed. Its trails hold those for good.

It was a sequential test on a sample drawn without replacement from a closed list, in the order of
SHA-256("SEED:SPAN").
"""

import hashlib
import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Any

Event = dict[str, Any]
_CONTENT = ("start", "end", "parts", "value")


class Answer(StrEnum):
    """What is known of one drawn member of the pile."""

    RIGHT = "right"
    WRONG = "wrong"
    WAITING = "waiting"


@dataclass(frozen=True)
class StoppingRule:
    population: int
    max_error: float
    risk: float
    tuned_for: float  # The limit that was asked for when the sample was drawn. Any other can be tested too.
    most_checks: int

    @cached_property
    def allowed(self) -> int:
        """The most members of the pile that may be wrong."""
        return math.floor(Fraction(str(self.max_error)) * self.population)

    @cached_property
    def passes_at(self) -> list[int]:
        """The checks that it takes to pass with no wrong one, with one, and so on. Past its end, none do."""
        table: list[int] = []
        for checks in range(1, self.most_checks + 1):
            while self.refutes(self.allowed + 1, checks, len(table)):
                table.append(checks)
        return table

    def evidence(self, supposed: int, checks: int, wrong: int) -> float:
        """The log of how much likelier the sample is under a fixed mixture of error rates than it is if
        `supposed` members are wrong. If that many are, it ever reaches 1 / risk with a chance of `risk`."""
        right = checks - wrong
        if right > self.population - supposed:
            return math.inf
        supposing = (
            _falling(supposed, wrong)
            + _falling(self.population - supposed, right)
            - _falling(self.population, checks)
        )
        terms = [
            math.log(0.8) + _at_rate(self.tuned_for / 5, checks, wrong),
            math.log(0.1) + _at_rate(self.tuned_for / 2, checks, wrong),
            math.log(0.1) + math.lgamma(wrong + 1) + math.lgamma(right + 1) - math.lgamma(checks + 2),
        ]
        largest = max(terms)
        return largest + math.log(sum(math.exp(term - largest) for term in terms)) - supposing

    def refutes(self, supposed: int, checks: int, wrong: int) -> bool:
        """Whether the sample shows that fewer than `supposed` members are wrong."""
        looks_better = wrong * self.population < supposed * checks
        return looks_better and self.evidence(supposed, checks, wrong) >= -math.log(self.risk)

    def passed_after(self, answers: Sequence[Answer]) -> int | None:
        """The checks that it took. `answers` are in the order of the draw, and a missing one counts as
        wrong."""
        wrong = 0
        for checks, answer in enumerate(answers, 1):
            wrong += answer != Answer.RIGHT
            if wrong < len(self.passes_at) and checks >= self.passes_at[wrong]:
                return checks
        return None


def drawn(seed: str, members: Iterable[int], count: int) -> list[int]:
    """The first `count` members in the random order that `seed` stands for."""
    return heapq.nsmallest(count, members, key=lambda one: hashlib.sha256(f"{seed}:{one}".encode()).digest())


def _falling(start: int, steps: int) -> float:
    """The log of start × (start - 1) × …, with `steps` factors."""
    return math.lgamma(start + 1) - math.lgamma(start - steps + 1)


def _at_rate(rate: float, checks: int, wrong: int) -> float:
    return wrong * math.log(rate) + (checks - wrong) * math.log1p(-rate)


def recount(
    terms: dict[str, Any], passed_at: int, events: Iterator[tuple[int, Event]]
) -> tuple[int, int, str]:
    """The checks, the wrong ones, and any fault. The pile, the draw and each answer come from other
    events."""
    pile = _pile(terms, events)
    if len(pile) != terms["population"]:
        return 0, 0, f"The trail shows {len(pile):,} such spans, not {terms['population']:,}."
    if terms["risk"] > round(1 - terms["confidence"], 12):
        return 0, 0, "It took more risk than its confidence allows."
    sample = drawn(terms["seed"], pile, terms["most_checks"])
    answers = _answers({span: pile[span] for span in sample}, events, passed_at)
    names = ("population", "max_error", "risk", "tuned_for", "most_checks")
    checks = StoppingRule(*(terms[name] for name in names)).passed_after([answers[span] for span in sample])
    if checks is None:
        return 0, 0, "The decisions on its sample do not pass it."
    return checks, sum(answers[span] != Answer.RIGHT for span in sample[:checks]), ""


def states_in(event: Event) -> list[dict[str, Any]]:
    """In the order of their versions. One that gains or loses its place only moves to the other list."""
    states = [*event["spans"], *event.get("answers", ())]
    return sorted(states, key=lambda state: (state["version"], state["status"] != "retired"))


def _pile(terms: dict[str, Any], events: Iterator[tuple[int, Event]]) -> dict[int, dict[str, Any]]:
    accepted: dict[int, dict[str, Any]] = {}
    for sequence, event in events:
        for span in states_in(event):
            accepted.pop(span["id"], None)
            if span["status"] == "auto_accepted":
                accepted[span["id"]] = span
        if sequence == terms["pile_at"]:
            break
    # Before blanks were in the trail, an inspection listed its empty cells itself.
    accepted |= {
        id: {"cell": (document, label), "label": label}
        for id, document, label in terms.get("empty_cells", ())
    }
    named = set(terms.get("members", accepted))
    return {id: s for id, s in accepted.items() if id in named and s["label"] != terms["without_label"]}


def _answers(
    drawn: dict[int, dict[str, Any]], events: Iterator[tuple[int, Event]], last: int
) -> dict[int, Answer]:
    answers = dict.fromkeys(drawn, Answer.WAITING)
    filled: dict[tuple[int, str], set[int]] = defaultdict(set)
    for sequence, event in events:
        data = event["data"]
        for span in event["spans"]:
            filled[span["document"], span["label"]].discard(span["id"])
            if span["status"] == "verified":
                filled[span["document"], span["label"]].add(span["id"])
        for span in (span for span in states_in(event) if span["id"] in drawn):
            was = drawn[span["id"]]
            if event["action"] == "spans.relabelled":
                was["label"] = span["label"]
            elif not event["action"].startswith("decision."):
                continue
            elif span["status"] in ("auto_accepted", "needs_review"):
                answers[span["id"]] = Answer.WAITING
            elif "cell" in was:
                answers[span["id"]] = Answer.RIGHT if span["status"] == "rejected" else Answer.WRONG
            elif span["status"] != "verified" or any(span[key] != was[key] for key in (*_CONTENT, "label")):
                answers[span["id"]] = Answer.WRONG
            elif data["source"] != "bulk" and ("item" in data or answers[span["id"]] == Answer.WRONG):
                answers[span["id"]] = Answer.RIGHT
        if sequence == last:
            break
    return answers | {id: Answer.WRONG for id, was in drawn.items() if "cell" in was and filled[was["cell"]]}
