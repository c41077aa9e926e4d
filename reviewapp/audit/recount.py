"""Working a passed inspection out again from an exported trail. It needs no Django or database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from extraction.scoring.certificate import stopping
from extraction.scoring.certificate.stopping import Answer, StoppingRule

Event = dict[str, Any]
_CONTENT = ("start", "end", "parts", "value")


@dataclass(frozen=True)
class Recount:
    terms: dict[str, Any]  # As `inspection.opened` gives them.
    checked: int
    wrong: int
    fault: str  # Why the trail does not bear the pass out. Empty if it does.


def passes_in(events: Iterable[tuple[int, Event]]) -> list[tuple[dict[str, Any], int]]:
    """The terms of each inspection that stands passed, with the number of the event that passed it."""
    opened: dict[int, dict[str, Any]] = {}
    passed: dict[int, int] = {}
    for sequence, event in events:
        if event["action"].startswith("inspection."):
            number = event["data"]["inspection"]
            passed.pop(number, None)
            if event["action"] == "inspection.opened":
                opened[number] = event["data"]
            elif event["action"] == "inspection.passed":
                passed[number] = sequence
    return [(opened[number], sequence) for number, sequence in passed.items()]


def recount(terms: dict[str, Any], passed_at: int, events: Iterator[tuple[int, Event]]) -> Recount:
    """It believes nothing that the pass says: the pile, the draw and each answer come from other events."""
    pile = _pile(terms, events)
    if len(pile) != terms["population"]:
        return Recount(terms, 0, 0, f"The trail shows {len(pile):,} such spans, not {terms['population']:,}.")
    if terms["risk"] > round(1 - terms["confidence"], 12):
        return Recount(terms, 0, 0, "It took more risk than its confidence allows.")
    sample = stopping.drawn(terms["seed"], pile, terms["most_checks"])
    answers = _answers({span: pile[span] for span in sample}, events, passed_at)
    names = ("population", "max_error", "risk", "tuned_for", "most_checks")
    standing = StoppingRule(*(terms[name] for name in names)).standing([answers[span] for span in sample])
    wrong = sum(answers[span] != Answer.RIGHT for span in sample[: standing.through])
    fault = "" if standing.state == "passed" else "The decisions on its sample do not pass it."
    return Recount(terms, standing.through, wrong, fault)


def _states(event: Event) -> list[dict[str, Any]]:
    """In the order of their versions. One that gains or loses its place only moves to the other list."""
    states = [*event["spans"], *event.get("answers", ())]
    return sorted(states, key=lambda state: (state["version"], state["status"] != "retired"))


def _pile(terms: dict[str, Any], events: Iterator[tuple[int, Event]]) -> dict[int, dict[str, Any]]:
    accepted: dict[int, dict[str, Any]] = {}
    for sequence, event in events:
        for span in _states(event):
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
        for span in (span for span in _states(event) if span["id"] in drawn):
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
