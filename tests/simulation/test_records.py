"""Seeded walks through pushing, deciding, approving and reshaping records, checked after every step."""

import json
import random
from decimal import Decimal

import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Decision
from tests.evidence.packages import assert_all_agrees
from tests.records.leases import (
    CORA,
    RECORD,
    SCHEMA,
    P,
    approve,
    changed,
    declare,
    document,
    exported,
    line,
    send,
    waiting,
)
from tests.records.screen import Screen
from tests.simulation.test_walks import SEED, STEPS, WALKS

CHECKS = ("rent.net + rent.tax == rent.total", "unique(law, signed)", "count(parties) >= 1")
PARTIES = [*RECORD["parties"], CORA, {"name": "Nobody", "role": "landlord"}]


class Walk:
    """`approved` has each record that a person vouched for, for as long as no person has said otherwise."""

    def __init__(self, cast, seed):
        self.cast, self.dice, self.checks = cast, random.Random(seed), ()
        self.approved, self.removals, self.undos = {}, [], []
        self.batches = {}  # By its number, the rows with which each batch was made.

    def present(self):
        return [one["id"] for one in send(self.cast, "GET", "/documents").json()["results"]]

    def made(self, reply):
        """Gives the number of the decision's document."""
        self.undos.append((reply.json()["id"], Decision.objects.get(id=reply.json()["id"]).document_id))
        return self.undos[-1][1]

    def any_record(self):
        pick = self.dice.choice
        parties = self.dice.sample(PARTIES, self.dice.randrange(4))
        rent = RECORD["rent"] | {"total": pick([120.3, 120.3, 130.3, None])}
        uses = self.dice.sample(["office", "store", "shed"], self.dice.randrange(3))
        return changed(
            law=pick(["Ohio", "Texas", None]),
            capped=pick([True, False]),
            rent=rent,
            parties=parties,
            uses=uses,
        )

    def push(self):
        sent = line(self.any_record(), self.dice.choice("ab"), self.dice.choice([0.5, 0.99, 0.99]))
        self.cast.upload(sent, **self.dice.choice([{}, {"model": "v1"}, {"model": "v2"}, {"truth": True}]))

    def approve(self):
        for id in self.dice.sample(self.present(), min(len(self.present()), 1)):
            record = self.dice.choice([None, self.any_record(), self.any_record()])
            wanted = record or document(self.cast, id)["record"]
            reply = approve(self.cast, record, id, despite=self.dice.choice(["", "It is as printed."]))
            assert reply.status_code in (200, 422), reply.text
            if reply.status_code == 200:
                self.approved[self.made(reply)] = wanted
                assert not waiting(self.cast, id)

    def approve_on_the_screen(self):
        screen, dice = Screen(self.cast, self.cast.admin), self.dice
        if screen.card is None:
            return
        edits = [{}, {"none": True}, {"value": "Texas"}, {"value": "20.2"}, {"parts": [[14, 22]]}]
        for slot in dice.sample(screen.card["slots"], 3):
            is_fixed = slot["isEnd"] or slot["withheld"]
            screen.visit(slot["name"], **({} if is_fixed else dice.choice(edits)))
        if dice.random() < 0.5:
            screen.rows.insert(0, "parties[+0]")
            screen.add("parties[+0].name", value="Cora Inc").add("parties[+0].role", value="tenant")
        foreseen = screen.check()
        reply = screen.approve(comment="It is as printed.", excuses=[x["key"] for x in foreseen["failures"]])
        assert reply.status_code == (422 if any(x["question"] for x in foreseen["readings"]) else 200), (
            reply.text
        )
        if reply.status_code == 200:
            made = Decision.objects.get(key=screen.key)
            self.undos.append((made.id, made.document_id))
            self.approved.pop(made.document_id, None)

    def review(self):
        for _ in range(4):
            if (leased := send(self.cast, "POST", "/queue/next")).status_code == 200:
                item, action = leased.json(), self.dice.choice(["accept", "accept", "reject"])
                verdict = {"action": action, "comment": "It is as printed."}
                reply = send(self.cast, "POST", f"/api/v1/items/{item['id']}/decision", verdict)
                assert reply.status_code == 200, reply.text
                self.approved.pop(self.made(reply), None)

    def undo(self):
        if self.undos:
            decision, id = self.undos.pop()
            reply = send(self.cast, "POST", f"/api/v1/decisions/{decision}/undo")
            assert reply.status_code in (200, 404, 409), reply.text
            if reply.status_code == 200:
                self.approved.pop(id, None)

    def change_the_checks(self):
        self.checks = self.dice.sample(CHECKS, self.dice.randrange(4))
        declare(self.cast, *self.checks)

    def drop_a_field_and_bring_it_back(self):
        gone = self.dice.choice(["law", "parties", "rent"])
        declare(
            self.cast,
            schema={"properties": {k: v for k, v in SCHEMA["properties"].items() if k != gone}}
            | {"$defs": SCHEMA["$defs"]},
        )
        declare(self.cast, *self.checks)

    def take_something_back(self):
        upload = self.dice.choice(self.cast.project.imports.order_by("id"))
        reply = send(self.cast, "DELETE", f"/api/v1/imports/{upload.id}")
        if reply.status_code == 202:
            self.removals.append(self.cast.outcome(reply)["result"]["removal"])

    def restore(self):
        if self.removals:
            send(
                self.cast,
                "POST",
                f"/removals/{self.removals.pop(self.dice.randrange(len(self.removals)))}/restore",
            )

    def run_again(self):
        send(self.cast, "POST", "/rerun")

    def sheet(self, path):
        lines = map(json.loads, self.cast.api().get(P + path).getvalue().splitlines())
        return {row["id"]: row for row in lines}

    def make_a_batch(self):
        ready = self.sheet("/exports/sheet?format=jsonl&state=unexported")
        reply = send(self.cast, "POST", "/batches")
        assert reply.status_code == (201 if ready else 409), reply.text
        if ready:
            self.batches[reply.json()["number"]] = ready

    def take_a_batch_back(self):
        if self.batches:
            number = self.dice.choice(list(self.batches))
            assert send(self.cast, "DELETE", f"/batches/{number}").status_code == 200

    def check_the_batches(self):
        """Each stays as it was made, names every row that has changed, and shares no row with another."""
        now, handed_over = self.sheet("/exports/sheet?format=jsonl"), []
        for number, made in self.batches.items():
            again = self.sheet(f"/batches/{number}/export?format=jsonl")
            batch = send(self.cast, "GET", f"/batches/{number}").json()
            assert again == {id: row for id, row in made.items() if id not in batch["removed"]}
            changed = {id for id in again if values_of(again[id]) != values_of(now[id])}
            assert changed <= {row["document_id"] for row in batch["corrected"]}
            handed_over += [] if batch["taken_back_at"] else again
        assert len(handed_over) == len(set(handed_over))

    def check(self):
        self.check_the_batches()
        finished = {one["id"]: one for one in exported(self.cast, "/exports/records?finished=true")}
        exported(self.cast, "/exports/eval")
        exported(self.cast, "/exports/predictions")
        for id in self.present():
            shown = document(self.cast, id)
            has_failed = any(issue["kind"] == "check_failed" for issue in shown["issues"])
            assert (id in finished) == (not waiting(self.cast, id)), shown
            assert not (has_failed and id in finished)
            if shown["number"] in self.approved:
                assert as_a_set(shown["record"]) == as_a_set(self.approved[shown["number"]])
            if id in finished:
                assert finished[id]["record"] in (shown["record"], None)
                self.check_its_sum(shown)

    def check_its_sum(self, shown):
        rent = shown["record"].get("rent") or {}
        if any(isinstance(value, str) for value in rent.values()):
            return  # Words that are no number, which someone has excused.
        net, tax, total = (Decimal(str(rent.get(name) or 0)) for name in ("net", "tax", "total"))
        if CHECKS[0] in self.checks and net and tax and total and net + tax != total:
            assert Decision.objects.filter(
                document=shown["number"], undone_by=None, remark__comment__gt=""
            ).exists()


def values_of(row):
    """The fields that no step drops."""
    return row["capped"], row["signed"], set((row["uses"] or "").split(" | "))


def as_a_set(record):
    return record | {"uses": sorted(record["uses"])}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEED, SEED + max(WALKS // 2, 1)))
def test_no_walk_loses_an_approved_record_or_lets_a_failing_one_out(committing, seed):
    walk = Walk(committing, seed)
    steps = ["push", "push", "approve", "approve", "review", "undo", "change_the_checks", "restore"]
    steps += ["approve_on_the_screen"] * 3
    steps += ["drop_a_field_and_bring_it_back", "take_something_back", "run_again"]
    steps += ["make_a_batch", "make_a_batch", "take_a_batch_back"]
    declare(committing)
    for step in ["push", "change_the_checks", *walk.dice.choices(steps, k=STEPS)]:
        print(step)
        getattr(walk, step)()
        committing.work()
        walk.check()
    assert replay(committing.project).matches
    assert_all_agrees(committing)
