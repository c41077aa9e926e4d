"""Seeded walks through approving, undoing, removing and restoring documents of one layout."""

import random

import pytest

from extraction.engines.invoices.record import RECORD
from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Item
from reviewapp.runs.tasks import watch_layouts
from tests.records.leases import approve, declare, document, send
from tests.simulation.test_walks import SEED, WALKS
from tests.vouchers import voucher

_STEPS, _MOST_DOCUMENTS = 12, 5


class Walk:
    """The engines alone get each date wrong, so one is right exactly while an approved example is present."""

    def __init__(self, cast, seed):
        self.cast, self.dice = cast, random.Random(seed)
        self.records, self.approvals, self.removals = {}, {}, {}

    def any_of(self, ids):
        return self.dice.sample(sorted(ids), min(len(ids), 1))

    @property
    def present(self):
        return self.records.keys() - self.removals.keys()

    def upload(self):
        if len(self.records) < _MOST_DOCUMENTS:
            line, record = voucher(len(self.records), rows=self.dice.randrange(1, 3))
            self.records[line["id"]] = record
            self.cast.upload(line)

    def approve(self):
        for id in self.any_of(self.present - self.approvals.keys()):
            reply = approve(self.cast, self.records[id], id)
            assert reply.status_code == 200, reply.text
            self.approvals[id] = reply.json()["id"]

    def undo(self):
        for id in self.any_of(self.present & self.approvals.keys()):
            reply = send(self.cast, "POST", f"/api/v1/decisions/{self.approvals.pop(id)}/undo")
            assert reply.status_code == 200, reply.text
            Item.objects.update(holder=None, lease_ends=None)  # An undo leases its items, which spares them.

    def remove(self):
        for id in self.any_of(self.present):
            reply = send(self.cast, "POST", "/removals", {"documents": [id]})
            self.removals[id] = self.cast.outcome(reply)["result"]["removal"]

    def restore(self):
        for id in self.any_of(self.removals):
            send(self.cast, "POST", f"/removals/{self.removals.pop(id)}/restore")

    def check(self):
        self.cast.work()
        watch_layouts()
        self.cast.work()
        is_taught = bool(self.present & self.approvals.keys())
        for id in self.present:
            record = document(self.cast, id)["record"]
            assert (record["date"] == self.records[id]["date"]) == is_taught, id
            assert id not in self.approvals or record == self.records[id]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEED, SEED + WALKS))
def test_documents_follow_the_examples_that_stand(cast, seed, monkeypatch):
    monkeypatch.setattr(Document, "split", "train")
    cast.configure(engines={"invoices": {}})
    declare(cast, schema=RECORD)
    walk = Walk(cast, seed)
    walk.upload()
    walk.upload()
    for _ in range(_STEPS):
        walk.dice.choice([walk.upload, walk.approve, walk.approve, walk.undo, walk.remove, walk.restore])()
        walk.check()
    assert replay(cast.project).matches
