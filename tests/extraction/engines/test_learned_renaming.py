"""A stored model keeps its predictions, also after its labels are renamed, merged or dropped."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from extraction.engines.learned import LearnedModel, bundle, train
from extraction.engines.learned.decoding import ScoredSection
from extraction.engines.learned.shortlist import Shortlist
from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.labels import Conventions, Label
from extraction.pipeline import Pipeline
from extraction.spans import UNPROVEN, Document, FieldValue, Span
from tests.contracts import agreement

DOSES = "33 mg daily was given of ramipril, 49 mg daily was given of codeine, as agreed."
AGREEMENT, _ = agreement(500)


@pytest.fixture(scope="module")
def model():
    """It finds Dose and Drug, the link `dose` between them, the attribute `stopped` and the field start."""
    return LearnedModel.load(Path(__file__).parent / "fixtures/model-1.zip")


def reloaded(model):
    return LearnedModel.load(model.to_bytes())


def rank(model, name, text=AGREEMENT):
    return model.rank(Mentions(text, Conventions()), [name]).get(name)


def test_a_stored_model_of_format_1_keeps_its_confidences(model):
    spans = model.predict(DOSES)
    assert [span.text for span in spans] == ["33 mg", "ramipril", "49 mg", "codeine"]
    assert [span.confidence for span in spans] == pytest.approx(
        [0.999632, 0.999829, 0.999773, 0.999937], abs=1e-5
    )
    links = model.join(DOSES, spans).pairings["dose"]
    assert [link.confidence for link in links] == pytest.approx([0.992899, 0.992925], abs=1e-5)
    choices = rank(model, "start").choices[:2]
    assert [choice.key for choice in choices] == ["=2021-06-07", "=2022-08-17"]
    assert [choice.confidence for choice in choices] == pytest.approx([0.977723, 0.004347], abs=1e-5)


@pytest.mark.parametrize(
    "names", [{"Drug": "Medicine", "Dose": "Strength"}, {"Drug": "Dose", "Dose": "Drug"}], ids=["new", "swap"]
)
def test_spans_links_and_attributes_are_the_same_under_new_names(model, names):
    renamed = reloaded(model.renamed(names))
    before = model.predict(DOSES)
    after = renamed.predict(DOSES)
    assert renamed.labels == renamed.supported == (names["Dose"], names["Drug"])
    assert after == [replace(span, label=names[span.label]) for span in before]
    assert renamed.predict(DOSES, [names["Drug"]]) == after[1::2]
    joins = renamed.join(DOSES, after)
    assert joins.pairings == model.join(DOSES, before).pairings
    assert [span.attributes for span in joins.spans] == [{}, {"stopped": False}] * 2


def test_a_new_label_that_takes_an_old_name_gets_no_links_or_attributes(model):
    spans = model.predict(DOSES)
    joins = model.renamed({"Drug": "Medicine"}).join(DOSES, spans)
    assert (joins.pairings, joins.spans) == ({"dose": []}, spans)


def test_a_renamed_field_ranks_as_before_although_its_new_name_is_a_cue(model):
    renamed = reloaded(model.renamed({"start": "draft"}))
    assert renamed.fields == (replace(model.fields[0], name="draft"),)
    assert rank(renamed, "draft") == rank(model, "start")
    assert rank(renamed, "start") is None


def test_a_saved_model_is_of_format_1_and_runs_under_the_new_names(model, tmp_path):
    renamed = model.renamed({"start": "effective", "Drug": "Medicine"})
    renamed.save(tmp_path / "model")
    assert json.loads(zipfile.ZipFile(io.BytesIO(renamed.to_bytes())).read("model.json"))["version"] == 1
    pipeline = Pipeline.of({"learned": {"model": str(tmp_path / "model")}})
    assert [one.value for one in pipeline.run(Document(AGREEMENT)).fields["effective"]] == ["2021-06-07"]
    found = pipeline.run(Document(DOSES))
    assert [span.text for span in found.spans if span.label == "Medicine"] == ["ramipril", "codeine"]
    assert len(found.relations) == 2


def test_an_empty_name_drops_a_label_with_its_links_and_attributes_for_good(model):
    dropped = reloaded(model.renamed({"Drug": "", "start": ""})).renamed({"": "Drug", "Drug": "Medicine"})
    spans = model.predict(DOSES)
    assert (dropped.labels, dropped.supported, dropped.fields) == (("Dose",), ("Dose",), ())
    assert dropped.predict(DOSES, ["Dose", "Drug", ""]) == [span for span in spans if span.label == "Dose"]
    joins = dropped.join(DOSES, spans)
    assert (joins.pairings, joins.spans) == ({}, spans)
    assert rank(dropped, "start") is None


def test_a_model_with_every_label_dropped_loads_and_finds_nothing(model):
    assert reloaded(model.renamed({"Drug": "", "Dose": "", "start": ""})).predict(DOSES) == []


def test_merged_labels_keep_their_spans_and_links(model):
    merged = reloaded(model.renamed({"Dose": "Drug"}))
    spans = merged.predict(DOSES)
    assert merged.labels == merged.supported == ("Drug",)
    assert spans == [replace(span, label="Drug") for span in model.predict(DOSES)]
    assert {(1, 0), (3, 2)} <= {
        (link.source, link.target) for link in merged.join(DOSES, spans).pairings["dose"]
    }


def test_a_merge_does_not_prove_an_unproven_label(model):
    part = model.parts["spans"]
    only_drug_proven = LearnedModel(
        {"spans": replace(part, settings={**part.settings, "supported": ["Drug"]})}
    )
    merged = only_drug_proven.renamed({"Dose": "Drug"})
    assert merged.supported == ()
    assert [span.text for span in merged.predict(DOSES) if UNPROVEN in span.flags] == ["33 mg", "49 mg"]


def one_word_under_three_labels(*probabilities):
    first = last = np.zeros(3, int)
    spans = Shortlist(np.arange(3), first, last, np.zeros((3, 0)))
    return ScoredSection(np.array([[0, 5]]), spans, np.array(probabilities))


def test_merged_labels_give_a_span_that_both_find_once():
    [span] = one_word_under_three_labels(0.6, 0.9, 0.2).suggest("Paris", ["Place"] * 3, ["Place"])
    assert (span.confidence, span.alternatives) == (0.9, ())


def test_merged_labels_are_one_alternative_under_the_new_name():
    labels = ["Person", "Place", "Place"]
    [span] = one_word_under_three_labels(0.9, 0.1, 0.2).suggest("Paris", labels, labels)
    assert [(one.label, one.confidence, one.rationale) for one in span.alternatives] == [
        ("Place", 0.2, "Is labelled Place.")
    ]


def test_merged_fields_offer_the_values_of_both():
    def order(number):
        text = f"Ordered on {number} May 2027. Shipped on {number} June 2027."
        values = {"ordered": f"2027-05-{number:02}", "shipped": f"2027-06-{number:02}"}
        return Document(text, str(number), fields={name: (FieldValue(x),) for name, x in values.items()})

    fields = [Label(name, value_type="date", field="one") for name in ("ordered", "shipped")]
    trained = train(map(order, range(1, 13)), fields=fields, encoder="none").model
    merged = reloaded(trained.renamed({"shipped": "ordered"}))
    keys = [choice.key for choice in rank(merged, "ordered", order(20).text).choices]
    assert merged.fields == (fields[0],)
    assert set(keys[:2]) == {"=2027-05-20", "=2027-06-20"}
    assert len(keys) == len(set(keys))


def test_a_label_that_only_a_link_knows_is_renamed_too(model):
    part = model.parts["spans"]
    without_drug = replace(part, settings={**part.settings, "labels": ["Dose", "Other"], "supported": []})
    renamed = LearnedModel(model.parts | {"spans": without_drug}).renamed({"Drug": "Medicine"})
    [link] = renamed.join(DOSES, [Span(0, 5, "Dose"), Span(25, 33, "Medicine")]).pairings["dose"]
    assert (link.source, link.target) == (1, 0)


def test_renamings_follow_each_other_and_going_back_gives_the_same_model(model):
    renamed = reloaded(model.renamed({"Drug": "Medicine"}))
    assert renamed.renamed({"Medicine": "Agent", "Drug": "Unused"}).labels == ("Dose", "Agent")
    assert renamed.digest != model.digest == renamed.renamed({"Medicine": "Drug"}).digest


@pytest.mark.parametrize("settings", [{}, {"present_names": ["Drug"]}, {"present_names": {"Drug": 1}}])
def test_a_model_with_damaged_names_is_refused(model, settings):
    files = bundle.files_of(model.parts | {"names": bundle.ModelPart(settings, {})})
    with pytest.raises(InputError, match="is damaged"):
        LearnedModel.load(bundle.zipped(files))
