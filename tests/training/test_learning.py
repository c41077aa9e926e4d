import copy
import hashlib
import json
import random

import pytest

from extraction.engines.learned import LearnedModel
from extraction.labels import Label
from reviewapp.cli import main
from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.operations.ledger import run_next
from reviewapp.operations.models import Operation
from reviewapp.projects.policies import revise_trust
from reviewapp.projects.setup import create_project
from reviewapp.projects.trust import Trust
from reviewapp.review.journal import Context
from reviewapp.review.models import Decision, Span
from reviewapp.review.undo import undo
from reviewapp.training import operations
from reviewapp.training.models import JudgedPhrase
from reviewapp.training.subprocess_training import train_in_subprocess
from reviewapp.training.tasks import watch
from tests.cast import marked

API = "/api/v1/projects/deals"
FRAMES = ("We sold the lot to {} in spring.", "The buyer was {} again.", "Nobody told {} about it.")


@pytest.fixture
def cast(cast):
    cast.configure(engines={"learned": {"encoder": "none"}})
    return cast


def sentences(count, seed=0):
    chance = random.Random(seed)
    for _ in range(count):
        name = "".join(chance.choice("bdklmrt") + chance.choice("aeiou") for _ in range(3)).title() + " Ltd"
        yield marked(chance.choice(FRAMES).format(name), name, label="ORG")


def follow(cast):
    for _ in range(2):
        watch()
        cast.work()


def add(cast, name, words):
    start = Document.objects.get(name=name).text.index(words)
    body = {"document_id": name, "start": start, "end": start + len(words), "label": "ORG"}
    return cast.api().post(f"{API}/spans", body, content_type="application/json").json()


def train(cast):
    done = cast.outcome(cast.api().post(f"{API}/models"))
    assert done["state"] == "done", done
    return done["result"]


def taught(cast, count=80):
    cast.upload({"id": "new", "text": "The buyer was Zorvex Ltd again."})
    cast.upload(*sentences(count), truth=True, complete=True)
    return train(cast)


def test_verified_words_are_suggested_everywhere_until_they_are_undone(cast):
    cast.upload({"id": "a", "text": "Ask Zenith Oil."}, {"text": "ZENITH\nOil paid, not Zenith Oilfields."})
    added = add(cast, "a", "Zenith Oil")
    follow(cast)
    cast.upload({"text": "Later, Zenith Oil left."})
    waiting = [text for text, status in cast.spans() if status == "needs_review"]
    assert waiting == ["ZENITH\nOil", "Zenith Oil"]
    undo(project=cast.seen_by(cast.admin), user=cast.admin, decision_id=added["id"], context=Context())
    follow(cast)
    assert (cast.spans(), cast.counts()["open_items"]) == ([], 0)
    assert replay(cast.project).matches


@pytest.mark.slow
def test_it_trains_by_itself_and_its_download_runs_alone(cast):
    cast.upload({"id": "new", "text": "The buyer was Zorvex Ltd again."})
    cast.upload(*sentences(80), truth=True, complete=True)
    follow(cast)
    [version] = cast.api().get(f"{API}/models").json()["results"]
    assert (version["active"], version["scores"]["exact"]["f1"] > 0.9) == (True, True)
    assert cast.spans()[0][0] == "Zorvex Ltd"
    assert not set(cast.project.versions.get().trained_on) & {
        d.id for d in Document.objects.all() if d.split == "test"
    }
    model = LearnedModel.load(cast.api().get(f"{API}/models/1/export").content)
    assert [span.text for span in model.predict("Nobody told Quill Ltd about it.")] == ["Quill Ltd"]
    assert train(cast)["version"] == 1
    follow(cast)
    assert Operation.objects.filter(kind="model.train").count() == 2
    assert "Version 1 is in use" in cast.browser().get("/projects/deals/models/").text


@pytest.mark.slow
def test_a_worse_successor_stays_out_of_use_and_an_admin_can_overrule_that(cast):
    taught(cast, 200)
    noise = [marked(line["text"], line["text"].split()[0], label="ORG") for line in sentences(600, seed=1)]
    digests = [Document(digest=hashlib.sha256(line["text"].encode()).hexdigest()) for line in noise]
    cast.upload(
        *(line for line, row in zip(noise, digests, strict=True) if row.split == "train"),
        truth=True,
        complete=True,
    )
    worse = train(cast)
    assert (worse["version"], worse["active"], "neither had seen" in worse["held_back"]) == (2, False, True)
    assert cast.outcome(cast.api().post(f"{API}/models/2/activate"))["result"]["active"]
    assert "The" in [text for text, status in cast.spans() if status != "verified"]


@pytest.mark.slow
def test_under_a_certificate_a_successor_waits_and_activating_it_suspends(cast):
    taught(cast)
    certified = Trust("the learned model", {"learned": "1"}, 0.9, 0.1, 0.95, asked=True)
    revise_trust(project=cast.project, user=cast.admin, source=1, was=None, now=certified)
    cast.upload(*sentences(20, seed=2), truth=True, complete=True)
    assert "certificate" in train(cast)["held_back"]
    cast.outcome(cast.api().post(f"{API}/models/2/activate"))
    assert "version 2" in cast.api().get(API).json()["suspension"]


@pytest.mark.slow
def test_a_downloaded_model_follows_a_rename_and_scores_the_same_on_a_frozen_dataset(cast, tmp_path, capsys):
    taught(cast)
    api, gold, model, found = (
        cast.api(),
        *(tmp_path / name for name in ("gold.jsonl", "m.zip", "found.jsonl")),
    )
    assert api.post(f"{API}/datasets", {"name": "gold"}, "application/json").status_code == 201
    gold.write_bytes(api.get(f"{API}/datasets/gold/1/export").getvalue())
    texts = tmp_path / "texts.jsonl"
    lines = map(json.loads, gold.read_text().splitlines())
    texts.write_text("".join(json.dumps({"id": x["id"], "text": x["text"]}) + "\n" for x in lines))

    def scores():
        model.write_bytes(api.get(f"{API}/models/1/export").content)
        main(["extract", str(texts), "--engine", "learned", "--option", f"learned.model={model}"])
        found.write_text(capsys.readouterr().out)
        main(["evaluate", str(gold), str(found), "--json"])
        report = json.loads(capsys.readouterr().out)
        return list(report["labels"]), report["exact"]["f1"]

    _, f1 = scores()
    cast.outcome(api.patch(f"{API}/labels/ORG", {"name": "FIRM"}, content_type="application/json"))
    assert (scores(), f1 > 0.9) == ((["FIRM"], f1), True)


@pytest.mark.slow
@pytest.mark.parametrize("has_begun", [False, True])
def test_going_back_to_a_version_during_a_training_holds_when_the_training_ends(cast, monkeypatch, has_begun):
    taught(cast)
    cast.upload(*sentences(20, seed=2), truth=True, complete=True)
    assert train(cast)["version"] == 2
    cast.outcome(cast.api().post(f"{API}/models/2/activate"))
    cast.upload(*sentences(20, seed=3), truth=True, complete=True)
    training = cast.api().post(f"{API}/models")

    def go_back_and_train(*arguments):
        cast.outcome(cast.api().post(f"{API}/models/1/activate"))
        assert cast.project.versions.get(active=True).version == 1
        return train_in_subprocess(*arguments)

    if has_begun:
        monkeypatch.setattr(operations, "train_in_subprocess", go_back_and_train)
    else:
        cast.api().post(f"{API}/models/1/activate")
    assert "An admin chose version 1" in cast.outcome(training)["result"]["held_back"]
    assert cast.project.versions.get(active=True).version == 1


def another_project(cast, slug):
    """The same people in a project that has enough to learn from."""
    other = copy.copy(cast)
    other.project = create_project(
        user=cast.admin, slug=slug, labels=[Label("ORG")], engines={"learned": {"encoder": "none"}}
    )
    other.upload(*sentences(30), truth=True, complete=True)
    return other


@pytest.mark.slow
@pytest.mark.parametrize("slugs", ["aaa", "abc"], ids=["one project", "three projects"])
def test_three_trainings_that_are_asked_for_at_once_take_turns(cast, monkeypatch, slugs):
    for slug in set(slugs):
        another_project(cast, slug)
    events = []

    def train_beside_two_free_workers(*arguments):
        events.append("began")
        if len(events) == 1:
            assert run_next("io")
            assert run_next("io")
        trained = train_in_subprocess(*arguments)
        events.append("ended")
        return trained

    monkeypatch.setattr(operations, "train_in_subprocess", train_beside_two_free_workers)
    replies = [cast.api().post(f"/api/v1/projects/{slug}/models") for slug in slugs]
    assert [cast.outcome(reply)["state"] for reply in replies] == ["done"] * 3
    assert events == ["began", "ended"] * len(set(slugs))


def test_projects_that_are_due_together_start_one_training(cast):
    for slug in "abc":
        another_project(cast, slug)
    watch()
    cast.work()
    watch()
    assert Operation.objects.filter(kind=operations.TRAIN).count() == 1


@pytest.mark.slow
def test_a_renamed_label_is_still_found_and_an_erasure_retires_the_model(cast):
    taught(cast)
    cast.outcome(cast.api().patch(f"{API}/labels/ORG", {"name": "FIRM"}, content_type="application/json"))
    cast.upload({"id": "later", "text": "Nobody told Quill Ltd about it."})
    assert Span.objects.get(document__name="later").label == "FIRM"
    gone = Document.objects.get(id=cast.project.versions.get().trained_on[0])
    assert cast.api().delete(f"{API}/documents/{gone.name}").status_code < 300
    assert cast.api().get(f"{API}/models/1/export").status_code == 409
    follow(cast)
    first, second = cast.project.versions.order_by("version")
    assert (first.data, second.active, gone.id in second.trained_on) == (None, True, False)
    assert not JudgedPhrase.objects.filter(document=gone).exists()


def test_with_nothing_to_learn_from_training_says_so(cast):
    assert "nothing to learn" in cast.outcome(cast.api().post(f"{API}/models"))["error"]


def test_the_stream_deals_each_document_to_one_person_and_saves_what_was_shown(cast):
    cast.upload(marked("Pay Acme and Zenith.", "Acme", "and", label="ORG"), {"text": "Nothing here."})
    pages = [
        cast.browser(user).get("/projects/deals/annotate/")
        for user in (cast.reviewer, cast.second, cast.third)
    ]
    assert {page.context["document"].text for page in pages[:2]} == {"Pay Acme and Zenith.", "Nothing here."}
    assert "No document is left" in pages[2].text
    document = Document.objects.get(text__startswith="Pay")
    shown = [{"parts": [place], "label": "ORG"} for place in ([4, 8], [13, 19])]
    body = json.dumps({"action": "confirm", "shown": shown})
    cast.browser(cast.reviewer).post(
        f"/projects/deals/documents/{document.id}/decision/", body, "application/json"
    )
    assert cast.spans() == [("Acme", "verified"), ("and", "rejected"), ("Zenith", "verified")]
    assert Document.objects.get(id=document.id).complete
    undo(
        project=cast.seen_by(cast.admin),
        user=cast.admin,
        decision_id=Decision.objects.first().id,
        context=Context(),
    )
    assert cast.spans() == [("Acme", "needs_review"), ("and", "needs_review")]
    assert replay(cast.project).matches
