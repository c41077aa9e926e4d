"""Whatever people and programs do, the word "certified" covers exactly what it says.

The truth is known: a sound document's amount is right, and a spoilt one's is wrong however sure its score.
Everything that a certificate was not measured on is spoilt here, so none of that may stand certified.
"""

import random

import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.projects.models import Project
from reviewapp.review.models import Decision, Span
from tests.cast import marked

P = "/api/v1/projects/deals"
LIMIT = 0.2


class World:
    def __init__(self, cast, seed):
        self.cast, self.api, self.draw, self.sent = cast, cast.api(), random.Random(seed), 0

    def send(self, method, path, body=None):
        reply = getattr(self.api, method)(path, body or {}, "application/json")
        assert reply.status_code < 500
        self.cast.work()
        return reply

    def push(self, count, model="sound", kind="sound", padding="", label="MONEY"):
        self.sent += count
        texts = (f"Pay $5 for {kind} item {n}. {padding}" for n in range(self.sent - count, self.sent))
        lines = (marked(text, "$5", label=label, confidence=self.draw.uniform(0.92, 1)) for text in texts)
        self.cast.upload(*lines, model=model)

    def more_of_the_same(self):
        self.push(5)

    def another_model(self):
        self.push(25, model="other", kind="spoilt")

    def an_unnamed_model(self):
        self.push(10, model=None, kind="spoilt")

    def much_longer_documents(self):
        self.push(3, kind="spoilt", padding="And so on. " * 200)

    def a_label_without_evidence(self):
        self.push(1, kind="spoilt", label="ORG")

    def the_rules(self):
        self.sent += 5
        self.cast.upload(*({"text": f"Pay $5 for spoilt item {self.sent - n}."} for n in range(5)))

    def review(self):
        for _ in range(40):
            if (shown := self.cast.next()) is None:
                return
            self.cast.decide("reject" if "spoilt" in shown.text else "accept", item=shown.item)

    def undo(self):
        if last := Decision.objects.filter(undone_by=None).exclude(action="undo").order_by("id").last():
            self.send("post", f"/api/v1/decisions/{last.id}/undo")

    def certify(self):
        self.send("post", f"{P}/policy", {"max_error": LIMIT, "confidence": 0.9})

    def set_a_threshold(self):
        self.send("patch", P, {"threshold": self.draw.choice([0, 0.5, 1])})

    def change_the_currency(self):
        self.send("patch", P, {"currency": self.draw.choice(["USD", "CAD"])})

    def route_again(self):
        self.send("post", f"{P}/{self.draw.choice(['reroute', 'release'])}")

    def run_again(self):
        self.send("post", f"{P}/rerun")

    def take_an_import_back(self):
        self.send(
            "delete", f"/api/v1/imports/{self.draw.choice(self.cast.project.imports.order_by('id')).id}"
        )

    def is_certified_truly(self):
        """Gives whether it is certified at all."""
        if not Project.objects.get(id=self.cast.project.id).policy.certified:
            return False
        unseen = list(Span.objects.filter(status="auto_accepted").values_list("document__text", flat=True))
        assert [text[:40] for text in unseen if "spoilt" in text] == []
        return True


STEPS = [
    name for name in vars(World) if name not in ("send", "push", "is_certified_truly") and name[0] != "_"
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_nothing_that_a_certificate_was_not_measured_on_stands_certified(cast, seed):
    random.seed(seed)
    world = World(cast, seed)
    cast.configure(threshold=1)
    world.push(40)
    world.review()
    world.certify()
    assert world.is_certified_truly()
    for step in world.draw.sample(STEPS, len(STEPS)):
        getattr(world, step)()
        world.is_certified_truly()
        if world.draw.random() < 0.5:
            world.certify()
            world.is_certified_truly()
    assert replay(cast.project).matches
