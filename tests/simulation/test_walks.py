"""Seeded walks through all that an admin and two reviewers can do, by the API, checked after every step.

A feature that adds an action adds a rule here. `python -m benchmarks.simulation` takes longer walks.
"""

import json
import os
import random
from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from reviewapp.review.models import Item
from tests.evidence.packages import assert_all_agrees
from tests.simulation import checks
from tests.simulation.model import REJECTED, VERIFIED, Document, Import, Label, Model, Removal

WALKS, STEPS, SEED = (
    int(os.environ.get(f"SIMULATION_{name}", n)) for name, n in (("WALKS", 8), ("STEPS", 40), ("SEED", 0))
)
TEXT = (
    "Acme and Bolt agree: aspirin plus codeine 5 mg, or heparin 10 mg. The law is Ohio, not Texas. Note {}."
)
NAMES = ("a", "b", "c")
# Each label's field and words. A label may also be given its partner's name, or a name of its own with a 2.
LABELS = {
    "Drug": ("", ("aspirin plus codeine", "heparin", "aspirin")),
    "Medicine": ("", ("heparin", "codeine")),
    "Dose": ("", ("5 mg", "10 mg")),
    "Law": ("one", ("Ohio", "Texas")),
    "State": ("one", ("Texas", "Ohio")),
    "Party": ("many", ("Acme", "Bolt")),
}
PARTNERS = {"Medicine": "Drug", "Drug": "Medicine", "Law": "State", "State": "Law"}
_slugs = count()
chances = st.integers(0, 2**16).map(random.Random)


def place_of(words):
    return TEXT.index(words), TEXT.index(words) + len(words)


class Site:
    """A project, as its people reach it."""

    def __init__(self, cast):
        self.cast, self.api, self.browser = cast, cast.api(), cast.browser()
        self.slug = f"walk-{next(_slugs)}"
        self.root = f"/api/v1/projects/{self.slug}"
        self.cursor, self.mirror = "", {}
        settings = {"slug": self.slug, "labels": ["Drug"], "threshold": 0.9, "spot_check_rate": 0}
        self.send("POST", "/api/v1/projects", settings, 201)
        for user in (cast.reviewer, cast.second):
            self.send("PUT", f"/members/{user.username}", {"role": "reviewer"}, 200)
        self.people = [cast.api(cast.reviewer), cast.api(cast.second)]

    def send(self, method, path, body=None, *statuses, api=None):
        path = path if path.startswith("/api/") else self.root + path
        reply = (api or self.api).generic(method, path, json.dumps(body) if body else "", "application/json")
        note(f"{method} {path} {body}: {reply.status_code}")
        assert reply.status_code in statuses, reply.text
        return reply.json() if reply.content and reply.status_code < 300 else None

    def get(self, path):
        reply = self.api.get(self.root + path)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def listed(self, path):
        return self.get(f"{path}?limit=1000")["results"]

    def operate(self, method, path, body=None):
        return self.outcome(self.send(method, path, body, 202))

    def outcome(self, started):
        self.cast.work()
        done = self.api.get(f"/api/v1/operations/{started['operation']}").json()
        assert (done["state"], done["error"]) == ("done", None)
        return done["result"]

    def cells(self, sight, name, label):
        return [
            cell
            for cell in sight.documents[name]["cells"]
            if cell["label"] == label and cell["status"] != REJECTED
        ]

    def follow_feed(self):
        while True:
            page = self.get(f"/changes?limit=1000&cursor={self.cursor}")
            for change in page["changes"]:
                kind, _, what = change["type"].partition(".")
                if what == "withdrawn":
                    del self.mirror[kind, change["data"][kind]["id"]]
                elif kind != "document":
                    self.mirror[kind, change["data"][kind]["id"]] = change["data"][kind]
            self.cursor = page["cursor"]
            if not page["more"]:
                return self.mirror


class Walk(RuleBasedStateMachine):
    """A rule draws what it works on from its own seeded `chance`, and does nothing if there is nothing."""

    def __init__(self, cast):
        super().__init__()
        random.seed(0)
        self.site, self.model = Site(cast), Model({name: field for name, (field, _) in LABELS.items()})
        self.decisions, self.sight, self.assignees = [], None, {}
        for name in LABELS:
            self.define(name)

    def define(self, name):
        field = LABELS[name][0]
        self.site.send("PUT", f"/labels/{name}", {"field": field} if field else {"description": ""}, 200)
        if name in ("Drug", "Medicine"):
            self.site.send("PUT", "/attributes/negated", {"label": name}, 200)

    @initialize(chance=chances)
    def begin(self, chance):
        ends = {"from": ["Drug", "Medicine"], "to": ["Dose"]}
        self.site.send("PUT", "/relation-types/dose", ends, 200)
        self.bring(chance, "predictions", NAMES[:2], {})

    @invariant()
    def all_is_well(self):
        self.site.cast.work()
        self.sight = checks.Sight(self.site)
        for check in checks.CHECKS:
            check(self.model, self.sight)

    def teardown(self):
        if self.sight:
            checks.the_exported_trail_verifies(self.sight)

    def live_labels(self):
        return [label for label in self.model.labels if not label.removed]

    def words_for(self, label):
        return LABELS[label.name.rstrip("2")][1]

    def key(self, name, span):
        return self.model.document(name), self.model.label(span["label"]), span["start"], span["end"]

    def pick_span(self, chance, *starts):
        spans = [
            (name, span) for name in self.sight.documents for span in self.sight.documents[name]["spans"]
        ]
        fitting = [(name, span) for name, span in spans if span["label"].startswith(starts or "")]
        return chance.choice(fitting) if fitting else (None, None)

    # Importing.

    def line(self, chance, name, kind):
        spans = []
        for label in self.live_labels():
            words = [words for words in self.words_for(label) if chance.random() < 0.5]
            for one in words[:1] if label.field == "one" and chance.random() < 0.8 else words:
                start, end = place_of(one)
                span = {"id": f"s{len(spans)}", "start": start, "end": end, "label": label.name}
                span |= {} if kind == "truth" else {"confidence": chance.choice([0.5, 0.99])}
                if label.name.startswith(("Drug", "Medicine")) and chance.random() < 0.3:
                    span["attributes"] = {"negated": chance.random() < 0.5}
                spans.append(span)
        line = {"id": name, "text": TEXT.format(name), "spans": spans}
        drugs, doses = ([span for span in spans if span["label"] == own] for own in ("Drug", "Dose"))
        if drugs and doses and chance.random() < 0.5:
            link = {"from": chance.choice(drugs)["id"], "to": chance.choice(doses)["id"], "label": "dose"}
            line["relations"] = [link | {"confidence": chance.choice([0.5, 0.99])}]
        if (
            self.model.label("Law")
            and not any(span["label"] == "Law" for span in spans)
            and chance.random() < 0.3
        ):
            line["fields"] = {"Law": chance.choice([[], [{"value": "Delaware", "span": None}]])}
        return line

    def bring(self, chance, kind, names, options):
        lines = [self.line(chance, name, kind) for name in names]
        started = self.site.send(
            "POST", "/documents", {"documents": lines, "truth": kind == "truth"} | options, 202
        )
        upload = Import(started["id"], kind)
        self.model.imports.append(upload)
        for line in lines:
            document = self.model.brought(upload, line["id"])
            upload.places |= {(document, span["start"], span["end"]) for span in line["spans"]}

    @rule(chance=chances, model=st.sampled_from([None, "v1", "v2"]))
    def import_predictions(self, chance, model):
        self.bring(chance, "predictions", chance.sample(NAMES, chance.randint(1, 2)), {"model": model})

    @rule(chance=chances, complete=st.booleans(), adding=st.booleans())
    def import_truth(self, chance, complete, adding):
        self.bring(chance, "truth", [chance.choice(NAMES)], {"complete": complete, "add_truth": adding})

    @rule(chance=chances)
    def import_known_values(self, chance):
        fields = [label for label in self.live_labels() if label.field]
        if not (fields and self.sight.documents):
            return
        label, name = chance.choice(fields), chance.choice(sorted(self.sight.documents))
        values = chance.sample([*self.words_for(label), "Nowhere"], chance.choice([0, 1, 1, 1, 2]))
        table = f"id,{label.name}\n{name},{' | '.join(values)}\n"
        note(table)
        is_previewed = chance.random() < 0.5
        form = {"file": SimpleUploadedFile("k.csv", table.encode()), "preview": is_previewed}
        result = self.site.outcome(self.site.api.post(f"{self.site.root}/known-values", form).json())
        if is_previewed:
            path = f"/known-values/{result['table']}"
            digest = self.site.send("GET", path, None, 200)["digest"]
            if chance.random() < 0.3:  # It stays unconfirmed, and must change nothing.
                return
            result = self.site.outcome(self.site.send("POST", f"{path}/confirm", {"digest": digest}, 202))
        places = {(self.model.document(name), *place_of(value)) for value in values if value in TEXT}
        if result["import"]:
            self.model.imports.append(Import(result["import"], "known", places))

    @rule()
    def run_the_engines_again(self):
        self.site.send("POST", "/rerun", None, 202)

    # Deciding.

    @rule(chance=chances, user=st.sampled_from(["reviewer-a", "reviewer-b", None]))
    def assign_a_document(self, chance, user):
        if self.sight.documents:
            name = chance.choice(sorted(self.sight.documents))
            self.site.send("POST", "/assignments", {"user": user, "documents": [name]}, 200)
            self.assignees[self.model.document(name)] = user

    @invariant()
    def each_document_is_with_its_person(self):
        wanted = {own.name: user for own, user in self.assignees.items() if own.present and user}
        assert {row["document_id"]: row["user"] for row in self.site.listed("/assignments")} == wanted

    def decide(self, chance, path, body, changes, method="POST"):
        """A conflict changes nothing, which the checks then confirm."""
        api = chance.choice(self.site.people)
        if made := self.site.send(method, path, body, 200, 409, api=api):
            id = made.get("id") or made["decision_id"]
            self.model.say(id, changes)
            self.decisions.append((id, api))

    def forget_dependents(self, span):
        return {key: None for key in self.model.words if len(key) < 4 and span in key}

    @rule(chance=chances, action=st.sampled_from(["accept", "reject"]))
    def decide_a_span(self, chance, action):
        name, span = self.pick_span(chance)
        if span:
            key = self.key(name, span)
            is_shadow = span["status"] == REJECTED and self.sight.span(*key)
            changes = {key: VERIFIED if action == "accept" else REJECTED}
            if not is_shadow:
                self.decide(chance, f"/api/v1/spans/{span['id']}/decision", {"action": action}, changes)

    @rule(chance=chances, action=st.sampled_from(["accept", "reject", "choose"]))
    def decide_the_next_items(self, chance, action):
        for _ in range(3):
            self.decide_the_next_item(chance, action)
            self.sight = checks.Sight(self.site)

    def decide_the_next_item(self, chance, action):
        api = chance.choice(self.site.people)
        item = self.site.send("POST", "/queue/next", None, 200, 204, api=api)
        if not item:
            return
        asker = ("reviewer-a", "reviewer-b")[self.site.people.index(api)]
        assert self.assignees.get(self.model.document(item["document_id"])) in (None, asker)
        name, options, body = item["document_id"], item.get("options", []), {"action": action}
        if action == "choose":
            body = (
                {"action": "choose", "alternative": chance.randrange(len(options))}
                if options
                else {"action": "accept"}
            )
        if made := self.site.send("POST", f"/api/v1/items/{item['id']}/decision", body, 200, 409, api=api):
            self.model.say(made["id"], self.changes_by(name, item, body))
            self.decisions.append((made["id"], api))

    def changes_by(self, name, item, body):
        word = REJECTED if body["action"] == "reject" else VERIFIED
        option = item["options"][body["alternative"]] if "alternative" in body else None
        spans = {span["id"]: span for span in self.sight.documents[name]["spans"]}
        if link := item.get("link"):
            source, target = (self.key(name, spans[link[end]]) for end in ("from", "to"))
            if option:
                return {
                    (source, target): REJECTED,
                    (self.key(name, spans[option["span_id"]]), target): VERIFIED,
                }
            return {(source, target): word}
        cell = item.get("cell")
        if cell and cell["span_id"]:
            value = (option or cell)["value"] if word == VERIFIED else None
            return {(self.key(name, spans[cell["span_id"]]),): {"true": "yes", "false": "no"}.get(value)}
        own = item["span"] and self.key(name, item["span"])
        label = self.model.label((item["span"] or cell or {}).get("label"))
        changes = {}
        if label and label.field == "one":
            cell_of = (self.model.document(name), label)
            changes = {
                key: None
                for key, (said, _) in self.model.words.items()
                if key[:2] == cell_of and said == VERIFIED
            }
        if own:
            changes[own] = None if option else word
        if option and option["start"] is not None:
            changes[self.model.document(name), label, option["start"], option["end"]] = VERIFIED
        return changes

    @rule(chance=chances)
    def add_a_span(self, chance):
        if self.sight.documents:
            name, label = chance.choice(sorted(self.sight.documents)), chance.choice(self.live_labels())
            start, end = place_of(chance.choice(self.words_for(label)))
            body = {"document_id": name, "start": start, "end": end, "label": label.name}
            self.decide(chance, "/spans", body, {self.key(name, body): VERIFIED})

    @rule(chance=chances)
    def move_or_relabel_a_span(self, chance):
        name, span = self.pick_span(chance)
        if not span or span["status"] == REJECTED:
            return
        label = self.model.label(PARTNERS.get(span["label"])) if chance.random() < 0.5 else None
        label = label or self.model.label(span["label"])
        start, end = place_of(chance.choice(self.words_for(label)))
        old, new = self.key(name, span), (self.model.document(name), label, start, end)
        changes = {old: None} | self.forget_dependents(old) | self.forget_dependents(new) | {new: VERIFIED}
        body = {"action": "adjust", "start": start, "end": end, "label": label.name}
        self.decide(chance, f"/api/v1/spans/{span['id']}/decision", body, changes)

    @rule(chance=chances, value=st.sampled_from(["Ohio", "Texas", "Utah"]))
    def type_a_value(self, chance, value):
        name, span = self.pick_span(chance, "Law", "State")
        if span and span["status"] != REJECTED:
            document, label, *_ = self.key(name, span)
            changes = {
                key: None
                for key, (said, _) in self.model.words.items()
                if key[:2] == (document, label) and said == VERIFIED
            }
            changes |= {(document, label, *place_of(value)): VERIFIED} if value in TEXT else {}
            self.decide(
                chance, f"/api/v1/spans/{span['id']}/decision", {"action": "adjust", "value": value}, changes
            )

    @rule(chance=chances)
    def split_a_span(self, chance):
        wide = [
            (name, span)
            for name in self.sight.documents
            for span in self.sight.spans(name)
            if " plus " in span["text"]
        ]
        if wide:
            name, span = chance.choice(wide)
            places = map(place_of, ("aspirin", "codeine"))
            pieces = [{"start": start, "end": end, "label": span["label"]} for start, end in places]
            changes = {self.key(name, span): None} | self.forget_dependents(self.key(name, span))
            for piece in pieces:
                changes |= self.forget_dependents(self.key(name, piece)) | {self.key(name, piece): VERIFIED}
            self.decide(chance, f"/api/v1/spans/{span['id']}/split", {"pieces": pieces}, changes)

    @rule(chance=chances, joined=st.booleans())
    def link_two_spans(self, chance, joined):
        [kind] = self.site.get("/relation-types")["relation_types"]
        for name in chance.sample(sorted(self.sight.documents), len(self.sight.documents)):
            sources, targets = (
                [s for s in self.sight.spans(name) if s["label"] in kind[end]] for end in ("from", "to")
            )
            if sources and targets:
                source, target = chance.choice(sources), chance.choice(targets)
                body = {"from": source["id"], "to": target["id"], "label": "dose", "joined": joined}
                key = (self.key(name, source), self.key(name, target))
                self.decide(chance, "/relations", body, {key: VERIFIED if joined else REJECTED})
                return

    @rule(chance=chances, negated=st.booleans())
    def describe_a_span(self, chance, negated):
        name, span = self.pick_span(chance, "Drug", "Medicine")
        described = {own["label"] for own in self.site.get("/relation-types")["attributes"]}
        if span and span["status"] != REJECTED and span["label"] in described:
            changes = {(self.key(name, span),): "yes" if negated else "no"}
            self.decide(
                chance,
                f"/spans/{span['id']}/attributes",
                {"attributes": {"negated": negated}},
                changes,
                "PATCH",
            )

    @rule(chance=chances)
    def read_a_document(self, chance):
        if self.sight.documents:
            name = chance.choice(sorted(self.sight.documents))
            checks = Item.objects.filter(state="open").values_list("answer", flat=True)
            accepted = self.sight.spans(name, None, ["auto_accepted"])
            changes = {self.key(name, span): VERIFIED for span in accepted if span["id"] not in checks}
            made = self.site.operate("POST", "/readings", {"document_id": name})["decision"]
            self.model.say(made, changes)
            self.decisions.append((made, self.site.api))

    @rule()
    def ask_for_checks(self):
        self.site.send("POST", "/quality/span-checks", None, 200)

    @rule(chance=chances)
    def undo(self, chance):
        undoable = [pair for pair in self.decisions if pair[0] in self.model.undos]
        if undoable:
            id, api = chance.choice(undoable[-3:])
            if self.site.send("POST", f"/api/v1/decisions/{id}/undo", None, 200, 409, api=api):
                self.model.undo(id)

    # Changing labels, and taking things back.

    @rule(chance=chances)
    def rename_or_merge_a_label(self, chance):
        label = chance.choice(self.live_labels())
        name = label.name.rstrip("2")
        new = chance.choice(
            [own for own in (name, f"{name}2", PARTNERS.get(name)) if own and own != label.name]
        )
        self.site.operate("PATCH", f"/labels/{label.name}", {"name": new})
        if into := self.model.label(new):
            self.model.unite(label, into, merged=True)
        else:
            label.name = new

    @rule(chance=chances)
    def remove_a_label(self, chance):
        if len(self.live_labels()) > 3:
            label = chance.choice(self.live_labels())
            self.model.removals.append(
                Removal(self.site.operate("DELETE", f"/labels/{label.name}")["removal"], label)
            )
            label.removed = True

    @rule(chance=chances)
    def add_a_label_again(self, chance):
        if lacking := [name for name in LABELS if not self.model.label(name)]:
            name = chance.choice(lacking)
            self.model.labels.append(Label(name, LABELS[name][0]))
            self.define(name)

    @rule(chance=chances)
    def take_back_an_import(self, chance):
        if standing := [upload for upload in self.model.imports if upload.stands]:
            upload = chance.choice(standing)
            removal = self.site.operate("DELETE", f"/api/v1/imports/{upload.id}")["removal"]
            upload.stands = False
            self.model.follow_marks([own for own in self.model.documents if own.present])
            self.model.removals += [Removal(removal, upload)] if removal else []

    @rule(chance=chances)
    def remove_a_document(self, chance):
        if self.sight.documents:
            document = self.model.document(chance.choice(sorted(self.sight.documents)))
            removal = self.site.operate("POST", "/removals", {"documents": [document.name]})["removal"]
            document.marks.add(removal)
            self.model.follow_marks([document])
            self.model.removals.append(Removal(removal, document))

    @rule(chance=chances)
    def restore(self, chance):
        if not self.model.removals:
            return
        removal = chance.choice(self.model.removals)
        thing = removal.thing
        self.site.operate("POST", f"/removals/{removal.id}/restore")
        self.model.removals.remove(removal)
        if isinstance(thing, Label):
            if into := self.model.label(thing.name):
                self.model.unite(thing, into, merged=False)
            thing.removed = False
            return
        if isinstance(thing, Import):
            thing.stands = True
        touched = [own for own in self.model.documents if removal.id in own.marks or thing in own.claims]
        for document in touched:
            document.marks.discard(removal.id)
        if self.model.follow_marks(touched):
            for document in (own for own in touched if not own.present and not own.is_covered):
                document.marks.add(removal.id)
            self.model.removals.append(Removal(removal.id, thing if isinstance(thing, Document) else None))

    @rule()
    def take_the_auditors_package(self):
        assert_all_agrees(self.site.cast, self.site.root)

    @rule(chance=chances)
    def erase_a_document(self, chance):
        if self.sight.documents and chance.random() < 0.5:
            name = chance.choice(sorted(self.sight.documents))
            self.site.send("DELETE", f"/documents/{name}", None, 200)
            for document in (own for own in self.model.documents if own.name == name):
                document.erased, document.present = True, False


@pytest.mark.slow
def test_no_walk_loses_a_decision_or_shows_two_truths(cast):
    chosen = settings(
        max_examples=WALKS,
        stateful_step_count=STEPS,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(SEED)(lambda: Walk(cast)), settings=chosen)
