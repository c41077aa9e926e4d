"""The record screen as its script drives it, with no browser."""

import uuid

from tests.workbench.test_workbench import PAGE, call, cards


class Screen:
    """The first record on a person's review page. Each edit gives the screen back, so that they chain."""

    def __init__(self, cast, user=None, query=""):
        self.client = cast.browser(user or cast.reviewer)
        self.cards = cards(self.client.get(PAGE + query).text)
        self.card = self.cards[0] if self.cards else None
        self.edits, self.added = {}, []
        self.rows = [row for rows in self.card["rows"].values() for row in rows] if self.card else []

    def slot(self, name):
        return next(slot for slot in self.card["slots"] if slot["name"] == name)

    def options(self, name):
        return [option["words"] for option in self.slot(name)["options"]]

    def visit(self, name, **edit):
        self.edits[id(self.slot(name))] = {"visited": True, **edit}
        return self

    def pick(self, name, words):
        option = self.slot(name)["options"][self.options(name).index(words)]
        return self.visit(name, option=option["key"], parts=option["parts"] or None)

    def add(self, name, **edit):
        self.added.append({"name": name, **edit})
        return self

    def entered(self):
        slots = (slot for slot in self.card["slots"] if slot["isAsked"] or id(slot) in self.edits)
        named = [
            {key: x[key] for key in ("name", "answer", "seen")} | self.edits.get(id(x), {}) for x in slots
        ]
        return {"entries": [*named, *self.added], "rows": self.rows}

    def check(self):
        return call(self.client, "check", document=self.card["document"], **self.entered()).json()

    def find(self, name, typed, **more):
        return call(self.client, "find", document=self.card["document"], name=name, typed=typed, **more)

    def send(self, action, **body):
        self.key = uuid.uuid4().hex
        return call(self.client, "decision", self.key, item=self.card["id"], action=action, **body)

    def approve(self, **more):
        return self.send("approve", **self.entered(), **more)

    def undo(self):
        return self.send("undo", of=self.key)
