"""Walks against the sampling logic alone, in a world whose truth is known.

The world keeps lots as the product does. It has reviewers who skip the hard checks, and admins who try again,
remove the documents in which errors showed, or take away the good part of a pile.
"""

import random
from collections import Counter
from dataclasses import dataclass
from itertools import count

from extraction.scoring.sample import trust
from extraction.scoring.sample.bounds import allowed
from extraction.scoring.sample.planning import Sample, checks_to_add, in_line, within
from extraction.scoring.sample.record import MOST_SKIPPED, Drawn, Entry, steps_of

BAND = 0.95


@dataclass(eq=False)
class Answer:
    is_wrong: bool
    document: int
    upload: int
    lot: int = 0
    status: str = "accepted"  # Or waiting, decided or removed.


@dataclass
class Check:
    answer: Answer
    draw: int
    is_between: bool
    lot: int
    state: str = "waiting"


class World:
    def __init__(self, dice, limit=0.05, spot_check_rate=0.0, skips=0.0):
        self.dice, self.limit, self.rate, self.skips = dice, limit, spot_check_rate, skips
        self.answers, self.checks, self.draws, self.spotted = [], [], {}, []
        self.numbers, self.was_false = count(1), False

    # What the product does.

    def enrol(self, answers, status):
        lot, rate = next(self.numbers), self.rate if status == "accepted" else 0
        self.spotted += [(lot, len(self.draws), rate)] * bool(rate)
        for answer in answers:
            answer.lot, answer.status = lot, status
            if self.dice.random() < rate:
                self.checks.append(Check(answer, len(self.draws), True, lot))

    def pile(self, *statuses):
        return Counter(answer.lot for answer in self.answers if answer.status in statuses)

    def sample(self):
        skipped = (
            "missed" if sum(check.state == "skipped" for check in self.checks) <= MOST_SKIPPED else "waiting"
        )

        def state(check):
            if check.state in ("waiting", "skipped") and check.answer.status == "removed":
                return "missed"
            return skipped if check.state == "skipped" else check.state

        entries = (Entry(check.draw, check.is_between, check.lot, state(check)) for check in self.checks)
        return Sample(steps_of(self.draws, self.spotted, entries))

    def draw(self, plan):
        unseen = [answer for answer in self.answers if answer.status in ("accepted", "waiting")]
        groups, drawn = [], []
        for lots, _, exposure in plan.groups:
            members = [at for at, answer in enumerate(unseen) if answer.lot in lots]
            drawn.append(self.dice.sample(members, checks_to_add(exposure, len(members))))
            groups.append((lots, len(members), exposure))
        self.draws[len(self.draws) + 1] = Drawn(plan.series, groups)
        self.checks += [Check(unseen[at], len(self.draws), False, unseen[at].lot) for at, _ in in_line(drawn)]

    def look(self):
        """The statement, as anyone may ask for it at any time: the answers, and how many can be wrong."""
        pile = self.pile("accepted")
        most = self.sample().most_wrong(pile)
        self.was_false |= most < sum(
            answer.is_wrong for answer in self.answers if answer.status == "accepted"
        )
        return pile.total(), most

    def holds(self):
        unseen, most = self.look()
        return most <= allowed(self.limit, unseen)

    def evidence(self):
        waiting = self.pile("waiting")
        found = trust.Evidence(history=self.sample())
        found.unseen[BAND], found.waiting[BAND] = waiting, waiting.total()
        for check in (check for check in self.checks if check.lot in waiting):
            found.checks.right[BAND] += check.state == "right"
            found.checks.wrong[BAND] += check.state == "wrong"
        return found

    # What people do.

    def bring(self, size, share, status="accepted", each=5):
        """Errors come together: whole documents are wrong."""
        upload, wrong = next(self.numbers), round(share * size)
        new = [Answer(at < wrong, upload * 10**6 + at // each, upload) for at in range(size)]
        self.answers += new
        self.enrol(new, status)

    def review(self, most=10**6):
        owed = [own for own in self.checks if own.state == "waiting" and own.answer.status != "removed"]
        for at, check in enumerate(owed[:most], 1):
            if check.answer.is_wrong and self.dice.random() < self.skips:
                check.state = "skipped"
            else:
                check.state, check.answer.status = "wrong" if check.answer.is_wrong else "right", "decided"
            if at in (20, 40, 60, 80, 120, 200, 400):
                self.look()
        return len(owed)

    def ask(self):
        sample, pile = self.sample(), self.pile("accepted")
        share = sample.finding(pile).likely_share(self.limit)
        plan, _ = sample.plans(within(self.limit), pile, self.pile("accepted", "waiting"), share)
        if 0 < plan.new <= 1000:
            self.draw(plan)

    def check_until_it_holds(self, rounds=6):
        for _ in range(rounds):
            if not self.holds():
                self.ask()
                self.review()

    def try_the_source(self):
        """Gives the checks that it took to earn trust, or None."""
        before = len(self.checks)
        while trust.earned(evidence := self.evidence(), evidence.history, self.limit) is None:
            trials = trust.trials(evidence, evidence.history, self.pile("accepted", "waiting"), self.limit)
            if (trial := next((own for own in trials if own.is_promising), None)) is None:
                return None
            if trial.plan.new:
                self.draw(trial.plan)
            if not self.review():
                return None
        for answer in self.answers:
            answer.status = "accepted" if answer.status == "waiting" else answer.status
        return len(self.checks) - before

    def give_up_and_try_again(self):
        self.ask()
        self.review(self.dice.randrange(60))
        for check in self.checks:
            check.state = "missed" if check.state == "waiting" else check.state

    def remove(self, is_meant):
        for answer in self.answers:
            if answer.status in ("accepted", "waiting") and is_meant(answer):
                answer.status = "removed"

    def remove_documents_with_errors(self):
        spoilt = {check.answer.document for check in self.checks if check.state in ("wrong", "skipped")}
        self.remove(lambda answer: answer.document in spoilt)

    def take_back_an_import(self):
        upload = self.dice.choice(self.answers).upload
        self.remove(lambda answer: answer.upload == upload)

    def remove_the_good_label(self):
        self.remove(lambda answer: not answer.is_wrong and answer.document % 2)

    def restore(self):
        self.enrol([answer for answer in self.answers if answer.status == "removed"], "accepted")

    def undo(self):
        for check in [own for own in self.checks if own.state in ("right", "wrong")][-10:]:
            check.state = "waiting"
            self.enrol([check.answer], "accepted")


_MEDDLING = (
    "give_up_and_try_again",
    "remove_documents_with_errors",
    "take_back_an_import",
    "remove_the_good_label",
    "restore",
    "undo",
)


def walk(seed, *, clean=False, steps=10):
    """Gives whether a statement was ever false, whether the last is a number, and whether that holds the
    limit."""
    dice = random.Random(seed)
    world = World(dice, 0.05, dice.choice([0, 0.02, 0.05]), 0 if clean else dice.choice([0, 0, 0.5, 1]))

    def bring():
        share = dice.uniform(0, 0.01) if clean else dice.uniform(0.04, 0.07)
        world.bring(dice.choice([300, 1000, 3000]), share, dice.choice(["accepted", "accepted", "waiting"]))

    bring()
    for _ in range(steps):
        chance = dice.random()
        if chance < 0.15:
            bring()
        elif chance < 0.3:
            world.try_the_source()
        elif chance < 0.6:
            world.check_until_it_holds(rounds=2)
        else:
            getattr(world, dice.choice(_MEDDLING))()
        world.look()
    world.check_until_it_holds()
    unseen, most = world.look()
    return world.was_false, most < unseen or not unseen, world.holds()
