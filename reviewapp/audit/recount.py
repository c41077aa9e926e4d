"""Working the statement of error and passed inspections out again from an exported trail.

It needs no Django or database. It takes the server's word for which answers were drawn, and from which lots.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from extraction.scoring.sample import bounds
from extraction.scoring.sample.bounds import Step
from reviewapp.audit import former_inspections
from reviewapp.audit.former_inspections import Event, states_in

Events = Callable[[], Iterator[tuple[int, Event]]]  # Each call reads the trail from its start.
Proof = dict[str, Any]


@dataclass(frozen=True)
class Recount:
    terms: dict[str, Any]  # As `inspection.opened` gives them.
    checked: int
    wrong: int
    fault: str  # Why the trail does not bear the pass out. Empty if it does.


def most_wrong(proof: Proof) -> int:
    limits = bounds.limits_of([Step.from_json(step) for step in proof["steps"]], proof["confidence"])
    return bounds.most_wrong(dict(proof["pile"]), limits)


def fault_in_statement(stated: dict[str, Any], stated_at: int, events: Events | None) -> str:
    """Empty if it holds. With `events`, its count and each of its checks must be borne out by them too."""
    proof, said = stated["proof"], stated["unreviewed"]
    count = sum(count for _, count in proof["pile"])
    if (count, most_wrong(proof)) != (
        said["count"],
        count if said["at_most_wrong"] is None else said["at_most_wrong"],
    ):
        return "Its checks do not give that number."
    if events and (standing := _standing(events(), proof["at"])) != count:
        return f"The trail shows {standing:,} such answers, not {count:,}."
    return _fault_in_checks(proof, events(), stated_at) if events else ""


def passes_in(events: Events) -> Iterator[Recount]:
    """Each inspection that stands passed."""
    opened: dict[int, dict[str, Any]] = {}
    passed: dict[int, tuple[int, dict[str, Any]]] = {}
    for sequence, event in events():
        if event["action"].startswith("inspection."):
            number = event["data"]["inspection"]
            passed.pop(number, None)
            if event["action"] == "inspection.opened":
                opened[number] = event["data"]
            elif event["action"] == "inspection.passed":
                passed[number] = sequence, event["data"]
    for number, (sequence, said) in passed.items():
        terms = opened[number]
        if "proof" not in said:
            yield Recount(terms, *former_inspections.recount(terms, sequence, events()))
            continue
        fault = _fault_in_checks(said["proof"], events(), sequence)
        wrong = most_wrong(said["proof"]) + said["wrong"] + said.get("others_wrong", 0)
        is_within = wrong <= bounds.allowed(terms["max_error"], terms["population"])
        if not is_within or said["proof"]["confidence"] != terms["confidence"]:
            fault = "The decisions on its sample do not pass it."
        yield Recount(terms, said["checked"], said["wrong"], fault)


def _standing(events: Iterable[tuple[int, Event]], last: int) -> int:
    accepted: set[int] = set()
    for sequence, event in events:
        for state in states_in(event):
            (accepted.add if state["status"] == "auto_accepted" else accepted.discard)(state["id"])
        if sequence == last:
            break
    return len(accepted)


def _fault_in_checks(proof: Proof, events: Iterable[tuple[int, Event]], last: int) -> str:
    """A check is right only if a person kept its answer as it was, and did not undo that."""
    if len(proof["right"]) != _tally(proof, "right"):
        return "It does not name each of its checks."
    kept: dict[int, set[int]] = {answer: set() for answer in proof["right"]}
    drawn = 0
    for sequence, event in events:
        data = event["data"]
        if event["action"] == "sample.queued" and "draw" in data and sequence <= proof["at"]:
            drawn += data["checks"]
        elif event["action"].startswith("decision."):
            answer = next((data[kind] for kind in ("span", "cell", "link") if kind in data), None)
            if answer in kept and event["action"] == "decision.undo":
                kept[answer].discard(data["undoes"])
            elif answer in kept and _keeps(event):
                kept[answer].add(data["decision"])
        if sequence == last:
            break
    if drawn > _tally(proof, "right", "wrong", "waiting", "missed"):
        return "It leaves out some of the checks that were drawn."
    missing = sum(not decisions for decisions in kept.values())
    return f"The trail has no decision for {missing:,} of its checks." if missing else ""


def _tally(proof: Proof, *states: str) -> int:
    return sum(count for step in proof["steps"] for state in states for _, count in step.get(state, ()))


def _keeps(decision: Event) -> bool:
    """Whether it settled an item, and changed nothing. A cell may have got another mention of its value."""
    data = decision["data"]
    before, after = data.get("before"), data.get("answer", {})
    if "item" not in data or data["source"] == "bulk" or not any(states_in(decision)) or data.get("revalued"):
        return False
    same = ("label",) if data.get("in_field") and after.get("value") else ("label", "start", "end", "parts")
    return after.get("status") == "verified" and all(before[name] == after[name] for name in same)
