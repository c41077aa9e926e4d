"""The tagger's sketches, from the worker to the fitted confidence and back. It runs the default model."""

from dataclasses import replace

import pytest

from extraction import extract
from extraction.labels import Label
from extraction.scoring.confidence.scorer import Scorer
from reviewapp.projects.setup import create_project
from reviewapp.quality.certificates import set_by_hand
from reviewapp.removal.erasing import erase
from reviewapp.review.models import Prediction, Span

CITIES = ("Paris", "Madrid", "Tokyo", "Cairo", "Berlin")
PLANETS = ("Mars", "Jupiter", "Saturn")
LABELS = [Label.named("LOC")]


def test_sketches_are_fitted_on_then_used_in_routing_and_release_and_go_with_an_erasure(cast):
    cast.project = create_project(
        user=cast.admin, slug="trips", labels=LABELS, threshold=0.9, spot_check_rate=0
    )
    cast.configure(engines=["ner"], threshold=1)
    trip = " ".join(f"We flew to {place}." for place in CITIES + PLANETS)
    cast.upload(*({"id": str(day), "text": f"{trip} That was day {day}."} for day in range(24)))
    Span.objects.update(settled="person", status="verified")
    Span.objects.filter(start__gte=trip.index(PLANETS[0])).update(status="rejected")
    text = "They drove to Lisbon."
    cast.upload({"id": "waiting", "text": text})

    policy = set_by_hand(project=cast.project, user=cast.admin, threshold=0.01, learned=True)
    cast.api().post("/api/v1/projects/trips/release")
    cast.work()
    cast.upload({"id": "new", "text": text})

    scorer, [lisbon] = Scorer.from_data(policy.scorer), extract(text, ["ner"], LABELS).spans
    [expected], [without] = (scorer.score(text, [span]) for span in (lisbon, replace(lisbon, sketch=b"")))
    released, routed = (Span.objects.get(document__name=name) for name in ("waiting", "new"))
    assert released.confidence == routed.confidence == expected != pytest.approx(without)

    assert Prediction.objects.filter(sketch=lisbon.sketch).count() == 2
    erase(project=cast.project, user=cast.admin, document=routed.document)
    assert Prediction.objects.get(sketch=lisbon.sketch).document == released.document
