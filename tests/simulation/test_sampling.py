"""Seeded walks through the API with a known truth: the statement of error is true after every step, and the
same wherever it is shown. `python -m benchmarks.sample` takes many more walks against the logic alone."""

import json
import random

import pytest

from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Decision, Span
from tests.quality.piles import P, get, lines, send, stated, verified

LIMIT = 0.2


class Walk:
    def __init__(self, cast, seed):
        self.cast, self.dice, self.removals, self.sent = cast, random.Random(seed), [], []

    def operate(self, method, path, body=None):
        reply = send(self.cast, method, path, body)
        assert reply.status_code in (202, 404, 409, 422), reply.text
        if reply.status_code == 202 and (
            removal := (self.cast.outcome(reply)["result"] or {}).get("removal")
        ):
            self.removals.append(removal)

    def bring(self):
        label, share = self.dice.choice(["MONEY", "ORG"]), self.dice.choice([0, 0, 0.1, 0.25, 0.5])
        self.sent = lines(40, each=3, confidence=self.dice.choice([0.8, 0.99]), label=label, bad=share)
        self.cast.upload(*self.sent, model="v1")

    def try_again_under_another_name(self):
        self.cast.upload(*self.sent, model=f"v{self.dice.randrange(2, 99)}")

    def review(self, on_errors="reject"):
        for _ in range(30):
            if shown := self.cast.next():
                self.cast.decide(on_errors if shown.text.startswith("bad") else "accept", item=shown.item)

    def skip_the_hard_ones(self):
        self.review("skip")

    def ask_for_checks(self):
        send(self.cast, "POST", "/quality/span-checks")

    def inspect_or_cancel(self):
        opened = send(self.cast, "POST", "/inspections", {"max_error": LIMIT})
        if opened.status_code == 201 and self.dice.random() < 0.5:
            self.review()
            send(self.cast, "DELETE", f"/inspections/{opened.json()['id']}")

    def certify(self):
        assert send(self.cast, "POST", "/policy", {"max_error": LIMIT}).status_code == 200

    def set_or_clear_the_threshold(self):
        send(self.cast, "PATCH", "", {"threshold": self.dice.choice([None, 0.5])})
        self.operate("POST", "/reroute")

    def undo(self):
        for decision in Decision.objects.filter(undone_by=None).exclude(action="undo").order_by("-id")[:5]:
            send(self.cast, "POST", f"/api/v1/decisions/{decision.id}/undo")

    def remove_the_documents_with_errors(self):
        names = set(Span.objects.filter(status="rejected").values_list("document__name", flat=True))
        self.operate("POST", "/removals", {"documents": sorted(names)})

    def erase_a_document(self):
        send(self.cast, "DELETE", f"/documents/{self.dice.choice(Document.objects.order_by('id')).name}")

    def remove_a_label(self):
        self.operate("DELETE", "/labels/MONEY")

    def take_back_an_import(self):
        self.operate(
            "DELETE", f"/api/v1/imports/{self.dice.choice(self.cast.project.imports.order_by('id')).id}"
        )

    def restore(self):
        if self.removals:
            self.operate(
                "POST", f"/removals/{self.removals.pop(self.dice.randrange(len(self.removals)))}/restore"
            )


STEPS = [name for name in vars(Walk) if name != "operate" and not name.startswith("_")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_statement_is_true_after_every_step(committing, seed, tmp_path, capsys):
    cast, walk, numbers = committing, Walk(committing, seed), 0
    cast.configure(threshold=[None, 0.5][seed % 2], max_error=LIMIT, spot_check_rate=0.05)
    for step in ["bring", "ask_for_checks", "review", *walk.dice.sample([*STEPS, "review", "bring"] * 2, 30)]:
        getattr(walk, step)()
        cast.work()
        exported = cast.api().get(f"{P}/exports/records")
        said = stated(cast)
        assert said["count"] == get(cast)["counts"]["auto_accepted"], step
        assert json.loads(exported.headers["Spanreview-Unreviewed"]) == said, step
        numbers += bool(said["at_most_wrong"])
    assert numbers or seed % 2 == 0  # A source on trial may never earn anything.
    assert verified(cast, tmp_path, capsys)[0] == 0
    assert replay(cast.project).matches
