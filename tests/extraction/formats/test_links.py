"""Links and attributes in other tools' files, and the exports that train."""

import io
import json
import struct
import zipfile
import zlib
from collections import Counter
from dataclasses import replace

import msgpack
import pytest

from extraction.formats import FileProblem, ReadOptions, read, write
from extraction.formats.annotations.spacy_strings import string_id
from extraction.pipeline import Pipeline
from extraction.spans import Document, FieldValue, Link
from reviewapp.cli import main

TEXT = "🙂 No aspirin 5 mg, but  warfarin 2 mg.\n"


def span(words, label, id, **more):
    return {
        "id": id,
        "start": TEXT.index(words),
        "end": TEXT.index(words) + len(words),
        "label": label,
    } | more


NOTE = {
    "id": "note",
    "text": TEXT,
    "spans": [
        span("aspirin", "Drug", "a", attributes={"negated": True, "code": "B01AC06"}),
        span("5 mg", "Dose", "b"),
        span("warfarin", "Drug", "c"),
        span("2 mg", "Dose", "d"),
    ],
    "relations": [{"from": "a", "to": "b", "label": "dosed"}, {"from": "c", "to": "d", "label": "dosed"}],
}
LINKS = [("aspirin", "dosed", "5 mg"), ("warfarin", "dosed", "2 mg")]


def entries(data, name="notes.jsonl", **options):
    return list(read(io.BytesIO(data), name, ReadOptions(**options)))


def documents(*lines, **options):
    found = entries("\n".join(map(json.dumps, lines)).encode(), **options)
    return [entry for entry in found if isinstance(entry, Document)]


def written(lines, format, losses=None):
    return b"".join(write(documents(*lines), format, losses))


def links(document):
    words = {span.id: span.text for span in document.spans}
    return sorted((words[link.source], link.label, words[link.target]) for link in document.relations or ())


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("jsonl", "a.jsonl"),
        ("brat", "a.zip"),
        ("labelstudio", "a.json"),
        ("doccano", "a.jsonl"),
        ("prodigy", "a.jsonl"),
    ],
)
def test_links_and_attributes_come_back_from_each_tool_that_holds_them(format, name):
    losses = Counter()
    [back] = entries(written([NOTE], format, losses), name)
    assert links(back) == LINKS
    if format == "doccano":
        assert losses == {"attributes left out": 2}
    else:
        assert (back.spans[0].attributes, losses) == ({"negated": True, "code": "B01AC06"}, {})


@pytest.mark.parametrize("format", ["csv", "conll", "w3c", "tokens"])
def test_a_format_that_holds_neither_counts_them(format):
    losses = Counter()
    written([NOTE | {"fields": {"drug": [{"value": "warfarin", "span": "c"}]}}], format, losses)
    assert [losses[f"{what} left out"] for what in ("links", "attributes", "fields' values")] == [2, 2, 1]


def test_a_link_goes_with_a_span_that_is_left_out_and_is_counted():
    losses = Counter()
    spans = [*NOTE["spans"][:3], NOTE["spans"][3] | {"status": "rejected"}]
    [back] = entries(written([NOTE | {"spans": spans}], "labelstudio", losses), "a.json")
    assert (links(back), losses["links left out with one of their spans"]) == (LINKS[:1], 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"relations": [{"from": "a", "to": "z", "label": "dosed"}]}, "in link 1, no span has the id 'z'"),
        ({"spans": [*NOTE["spans"], span("No", "Cue", "a")]}, "2 spans have the id 'a'"),
        ({"fields": {"drug": [{"value": "x", "span": "z"}]}}, "in the field 'drug', no span has the id 'z'"),
    ],
)
def test_a_pointer_that_leads_nowhere_refuses_its_line(change, cause):
    [problem] = entries(json.dumps(NOTE | change).encode())
    assert isinstance(problem, FileProblem)
    assert cause in problem.message


@pytest.mark.parametrize(
    "other",
    [
        {"relations": "none"},
        {"relations": [{"from": "Acme", "to": "Globex", "label": "owns"}]},
        {"fields": ["to", "from"]},
        {"fields": {"region": "north"}},
    ],
)
def test_the_same_keys_in_another_shape_are_metadata(other):
    [document] = documents({"text": "Acme owns Globex."} | other)
    assert (document.meta, document.relations, document.fields) == (other, None, None)


def test_brats_events_equivalences_and_codes_are_read():
    annotations = (
        "T1\tDrug 0 7\tAspirin\nT2\tEvent 8 14\tcaused\nT3\tEffect 15 19\trash\nT4\tDrug 21 24\tASA\n"
        "E1\tEvent:T2 Cause:T1 Theme2:T3\nA1\tSpeculated E1\nA2\tSeverity T3 Low\n*\tAlias T1 T4\n"
        "N1\tReference T1 MeSH:D001241\tAspirin\n"
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", "Aspirin caused rash (ASA).")
        archive.writestr("a.ann", annotations)
    [document] = entries(packed.getvalue(), "a.zip")
    assert links(document) == [
        ("Aspirin", "Alias", "ASA"),
        ("caused", "Cause", "Aspirin"),
        ("caused", "Theme", "rash"),
    ]
    assert [span.attributes for span in document.spans] == [
        {"Reference": "MeSH:D001241"},
        {"Speculated": True},
        {"Severity": "Low"},
        {},
    ]


def test_a_label_studio_relation_follows_its_arrow():
    [task] = json.loads(written([NOTE], "labelstudio"))
    *_, first, second = task["predictions"][0]["result"]
    first["direction"] = "left"
    second |= {"direction": "bi", "labels": []}
    [back] = documents(task)
    assert links(back) == [
        ("2 mg", "related", "warfarin"),
        ("5 mg", "dosed", "aspirin"),
        ("warfarin", "related", "2 mg"),
    ]


def test_brat_is_warned_of_names_that_it_would_rewrite():
    losses = Counter()
    written([{"text": TEXT, "spans": [span("5 mg", "Доза", None)]}], "brat", losses)
    assert ["brat will not keep" in phrase for phrase in losses] == [True]


def test_every_doccano_line_has_the_same_keys():
    plain = {"text": "Pay $5.", "spans": [{"start": 4, "end": 6, "label": "MONEY"}], "meta": {"from": "mail"}}
    for lines in ([plain, NOTE], [plain, NOTE | {"relations": None}]):
        data = written(lines, "doccano")
        first, second = map(json.loads, data.splitlines())
        assert first.keys() == second.keys() >= {"id", "meta", "offset_unit"}
        assert [(d.id, d.spans[0].text) for d in entries(data)] == [(None, "$5"), ("note", "aspirin")]


def test_an_option_that_contradicts_a_doccano_files_unit_is_refused():
    [problem] = entries(written([NOTE], "doccano"), offsets="codepoints")
    assert "says that its offsets count UTF-16 units" in problem.message


@pytest.mark.parametrize(("view", "complete"), [("ner", False), ("ner_manual", None)])
def test_a_yes_or_no_task_of_prodigy_was_not_read_in_full(view, complete):
    task = {"text": TEXT, "spans": [span("5 mg", "Dose", None)], "_task_hash": 1, "answer": "accept"}
    [document] = documents(task | {"_view_id": view}, truth=True)
    assert document.complete is complete


def test_links_and_fields_follow_spans_that_the_pipeline_trims_or_merges():
    twin = span("5 mg,", "Dose", "twin", confidence=0.9) | {"end": TEXT.index(",")}
    [document] = documents(NOTE | {"spans": [twin, *NOTE["spans"]]})
    result = Pipeline.of([]).run(replace(document, fields={"dose": (FieldValue("5 mg", "b"),)}))
    assert result.relations == (Link("a", "twin", "dosed"), Link("c", "d", "dosed"))
    assert (result.fields["dose"][0].span, result.spans[0].attributes["negated"]) == ("twin", True)


def test_strings_get_the_numbers_that_spacy_gives_them():
    known = {"coffee": 3197928453018144401, "apple": 8566208034543834098, "ORG": 383, "number": 432, "": 0}
    assert {string: string_id(string) for string in known} == known


def test_a_docbin_keeps_spacing_ids_and_overlapping_spans():
    nested = NOTE | {"spans": [*NOTE["spans"], span("aspirin 5 mg", "Order", "e")]}
    message = msgpack.unpackb(zlib.decompress(written([nested], "spacy")))
    strings = {string_id(string): string for string in message["strings"]}
    tokens = [strings[word] for word, _, _ in struct.iter_unpack("<QQQ", message["tokens"])]
    assert "".join(word + " " * space for word, space in zip(tokens, message["spaces"], strict=True)) == TEXT
    [group] = map(msgpack.unpackb, msgpack.unpackb(message["span_groups"][0]))
    spans = [struct.unpack(">QQQllll", packed) for packed in group["spans"]]
    assert [(strings[id], tokens[first:after]) for id, _, _, first, after, _, _ in spans[3:]] == [
        ("d", ["2", "mg"]),
        ("e", ["aspirin", "5", "mg"]),
    ]
    assert msgpack.unpackb(message["user_data"][0])["id"] == "note"


def test_tokens_come_with_their_tags():
    line = json.loads(written([NOTE], "tokens"))
    tagged = [(word, tag) for word, tag in zip(line["tokens"], line["ner_tags"], strict=True) if tag != "O"]
    assert tagged[:3] == [("aspirin", "B-Drug"), ("5", "B-Dose"), ("mg", "I-Dose")]


def test_an_export_can_be_limited_to_some_labels(tmp_path, capfd):
    (tmp_path / "a.jsonl").write_text(json.dumps(NOTE))
    assert main(["convert", str(tmp_path / "a.jsonl"), "--labels", "Drug,Doze"]) == 0
    out, err = capfd.readouterr()
    line = json.loads(out)
    assert ([span["text"] for span in line["spans"]], line["relations"]) == (["aspirin", "warfarin"], [])
    assert "no span with the label Doze" in err


@pytest.mark.parametrize(("complete", "precision"), [(True, 0.5), (False, 1)])
def test_evaluate_scores_links_by_their_spans_places(tmp_path, capsys, complete, precision):
    renamed = [one | {"id": one["id"].upper()} for one in NOTE["spans"]]
    guessed = [{"from": "A", "to": to, "label": "dosed"} for to in "BD"]
    (tmp_path / "gold.jsonl").write_text(json.dumps(NOTE | {"complete": complete}))
    (tmp_path / "found.jsonl").write_text(json.dumps(NOTE | {"spans": renamed, "relations": guessed}))
    assert main(["evaluate", str(tmp_path / "gold.jsonl"), str(tmp_path / "found.jsonl"), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["relations"]
    assert (scores["precision"], scores["recall"]) == (precision, 0.5)
