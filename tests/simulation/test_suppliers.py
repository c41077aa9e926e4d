"""Seeded walks through a few suppliers' invoices. Which are held back follows from those that are there."""

import random

import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Answer
from tests.records.leases import approve, declare, send
from tests.records.suppliers import NEW, OLD, REASON, RULE, SCHEMA, THIRD, held, invoice
from tests.simulation.test_walks import SEED, STEPS, WALKS

KEYS = ("seller", "tax_id")


class Walk:
    def __init__(self, cast, seed):
        self.cast, self.dice, self.count = cast, random.Random(seed), 0
        self.records = {}  # By their document's id, in the order of import.
        self.reasons = {}  # For each document, the records for which it has one.
        self.removals, self.undos = {}, []

    def present(self):
        return [id for id in self.records if id not in self.removals]

    def any_record(self):
        pick = self.dice.choice
        iban = pick([OLD, OLD, NEW, THIRD, None])
        return {"seller": pick(["Acme", "Bolt", None]), "tax_id": pick(["T1", "T2", None]), "iban": iban}

    def expected(self, records):
        """The documents that are held back, by the rule as the manual gives it."""
        excused = [record for id, record in records.items() if record in self.reasons[id]]
        failing, first = set(), {}
        for id, record in records.items():
            for key in (key for key in KEYS if record[key] and record["iban"]):
                earliest = first.setdefault((key, record[key]), id)
                usual = {other["iban"] for other in excused if other[key] == record[key]}
                usual |= set() if earliest in failing else {records[earliest]["iban"]}
                if earliest != id and record["iban"] not in usual:
                    failing.add(id)
        return failing

    def standing(self):
        return {id: self.records[id] for id in self.present()}

    def push(self):
        new = {f"n{self.count + at}": self.any_record() for at in range(self.dice.randint(1, 2))}
        self.count += len(new)
        self.cast.upload(*(invoice(id, **record) for id, record in new.items()))
        self.records |= new
        self.reasons |= {id: [] for id in new}

    def approve(self, id):
        record, despite = (
            self.dice.choice([self.records[id], self.any_record()]),
            self.dice.choice(["", REASON]),
        )
        fails = id in self.expected(self.standing() | {id: record})
        reply = approve(self.cast, record, id, despite=despite)
        assert reply.status_code == (422 if fails and not despite else 200), reply.text
        if reply.status_code == 200:
            self.undos.append((reply.json()["id"], id, self.records[id], self.reasons[id]))
            self.records[id], self.reasons[id] = record, self.reasons[id] + [record] * fails

    def undo(self):
        if self.undos:
            decision, id, *before = self.undos[-1]
            reply = send(self.cast, "POST", f"/api/v1/decisions/{decision}/undo")
            assert reply.status_code in (200, 404, 409), reply.text
            if reply.status_code == 200:
                self.records[id], self.reasons[id] = before
                self.undos.pop()

    def take_back(self, id):
        reply = send(self.cast, "POST", "/removals", {"documents": [id]})
        self.removals[id] = self.cast.outcome(reply)["result"]["removal"]

    def restore(self):
        if self.removals:
            removal = self.removals.pop(self.dice.choice(list(self.removals)))
            send(self.cast, "POST", f"/removals/{removal}/restore")

    def erase(self, id):
        send(self.cast, "DELETE", f"/documents/{id}")
        del self.records[id]
        self.undos = [undo for undo in self.undos if undo[1] != id]

    def drop_the_check_and_bring_it_back(self):
        declare(self.cast, schema=SCHEMA)
        declare(self.cast, RULE, schema=SCHEMA)

    def check(self):
        failing = set(held(self.cast).split())
        assert failing == self.expected(self.standing())
        waiting = Answer.objects.filter(label="iban", status="needs_review")
        assert failing <= set(waiting.values_list("document__name", flat=True))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEED, SEED + max(WALKS // 4, 1)))
def test_no_walk_lets_a_new_iban_out_or_holds_a_usual_one(committing, seed):
    walk = Walk(committing, seed)
    on_one = ["approve"] * 5 + ["take_back", "erase"]
    others = ["push", "push", "undo", "undo", "restore", "drop_the_check_and_bring_it_back"]
    declare(committing, RULE, schema=SCHEMA)
    for step in ["push", "push", *walk.dice.choices([*on_one, *others], k=STEPS)]:
        print(step)
        if step in others:
            getattr(walk, step)()
        elif walk.present():
            getattr(walk, step)(walk.dice.choice(walk.present()))
        walk.check()
    assert replay(committing.project).matches
