"""The learned engine's choices and yes-or-no fields, in the library and on the command line."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from extraction.engines.learned import LearnedModel, train
from extraction.engines.learned.bundle import MANIFEST, ModelPart, files_of, zipped
from extraction.engines.learned.known_records import with_record_as_fields
from extraction.errors import InputError
from extraction.labels import Conventions, Label
from extraction.records.choices import ChoiceList
from extraction.records.schema import Schema
from extraction.spans import UNPROVEN, Document, FieldValue, Span
from reviewapp.cli import main
from tests.records.contracts import CAP, READ, SCHEMA, STATES, WHOLE, answers, contract, unanswered

CLASSES = Schema.from_json(SCHEMA)
NEW = range(1000, 1012)


def trained(lines, schema=CLASSES, **options):
    read = (Document(x["text"], x["id"], record=x["record"], evidence=x.get("evidence")) for x in lines)
    documents = [with_record_as_fields(document, schema, Conventions()) for document in read]
    return train(documents, fields=list(schema.labels.values()), encoder="none", **options)


def having(**values):
    lines = map(contract, range(1000, 2000))
    return next(line["text"] for line in lines if values.items() <= line["record"].items())


def with_kinds(*kinds):
    return Schema.from_json({"properties": {"kind": {"enum": [*kinds, None]}}})


@pytest.fixture(scope="module")
def result():
    return trained(map(contract, range(80)))


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    """Write these files, run the command, and give its exit code, its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(words, **files):
        for name, content in files.items():
            lines = content if isinstance(content, list) else [content]
            text = content if isinstance(content, str) else "\n".join(map(json.dumps, lines))
            (tmp_path / name.replace("_", ".")).write_text(text)
        return main(words.split()), *capsys.readouterr()

    return run


def extracted(command, lines, options=""):
    words = f"extract new.jsonl --engine learned --option learned.model=m.zip {options}"
    code, output, messages = command(words, new_jsonl=list(map(unanswered, lines)))
    assert code == 0, messages
    return [json.loads(line) for line in output.splitlines()]


def test_one_sentence_of_a_long_contract_decides_and_is_the_evidence():
    model = trained(contract(number, filler=300) for number in range(40)).model
    for line in (contract(number, filler=300) for number in NEW):
        [said] = model.judge(line["text"], CLASSES)["capped"]
        quote = None if said.start is None else line["text"][said.start : said.end]
        assert (said.value, quote) == (("true", CAP) if line["record"]["capped"] else ("false", None))


def test_none_is_a_class_and_a_set_has_an_answer_for_each_entry(result):
    cells = result.model.judge(having(kind=None, covers=["fire", "theft"]), CLASSES)
    assert [(one.value, one.confidence > 0.8) for one in cells["kind"]] == [(None, True)]
    assert {one.value for one in cells["covers"] if one.confidence > 0.8} == {"fire", "theft", None}


def test_held_out_answers_give_the_scores_the_support_and_the_outcomes(result):
    scores = result.scores["fields"]
    assert (set(result.model.supported), scores["labels"]["capped"]["gold"]) == (set(CLASSES.labels), 80)
    assert scores["f1"] > 0.95
    assert (len(result.outcomes), sum(right for _, right in result.outcomes)) == (
        scores["predicted"],
        scores["matched"],
    )


def test_documents_that_were_chosen_for_their_doubt_prove_nothing():
    few = trained(map(contract, range(60)), chosen={f"c{number}" for number in range(40)})
    assert (few.model.supported, few.outcomes, few.scores["fields"]["labels"]["capped"]["gold"]) == (
        (),
        [],
        20,
    )
    assert few.model.judge(CAP, CLASSES)["capped"][0].flags == (UNPROVEN,)


@pytest.mark.parametrize("share_of_yes", [0, 0.5])
def test_answers_that_the_text_does_not_decide_are_never_trusted(share_of_yes):
    chance = random.Random(1)
    lines = [
        contract(number) | {"record": {"capped": chance.random() < share_of_yes}} for number in range(80)
    ]
    assert trained(lines).model.supported == ()


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_first_few_documents_train_a_model_that_is_unproven(count):
    model = trained(map(contract, range(count))).model
    assert {one.flags for cell in model.judge("...", CLASSES).values() for one in cell} == {(UNPROVEN,)}
    assert model.judge(" ", CLASSES) == {}


def test_a_class_that_the_schema_lost_is_not_given_and_no_other_gains_by_it(result):
    [said] = result.model.judge(having(kind="loan"), with_kinds("lease", "sale"))["kind"]
    assert (said.value != "loan", said.confidence < 0.2) == (True, True)


def test_a_choice_that_gained_an_entry_is_unproven_again(result):
    [said] = result.model.judge(having(kind="loan"), with_kinds("lease", "loan", "sale", "gift"))["kind"]
    assert (said.value, said.flags) == ("loan", (UNPROVEN,))


def test_a_field_that_became_text_is_not_judged(result):
    assert result.model.judge(CAP, Schema.from_labels([Label("capped", field="one")])) == {}


def test_a_renamed_field_keeps_its_answers_and_a_dropped_one_has_none(result):
    model = LearnedModel.load(result.model.renamed({"capped": "limited", "kind": ""}).to_bytes())
    cells = model.judge(having(capped=True), CLASSES.renamed("capped", "limited"))
    assert (set(cells), set(model.supported)) == ({"limited", "covers"}, {"limited", "covers"})
    assert cells["limited"] == result.model.judge(having(capped=True), CLASSES)["capped"]


def test_the_order_of_the_documents_does_not_matter(result):
    assert trained(map(contract, reversed(range(80)))).model.digest == result.model.digest


def format_of(model):
    return json.loads(files_of(LearnedModel.load(model.to_bytes()).parts)[MANIFEST])["version"]


def test_a_model_with_classes_is_of_format_2_and_stays_so(result):
    assert (format_of(result.model), format_of(result.model.renamed({"kind": "sort"}))) == (2, 2)
    assert LearnedModel.load(result.model.to_bytes()).digest == result.model.digest


@pytest.mark.parametrize("name", ["signed", "rent"])
def test_other_fields_need_format_3(name):
    lines = (contract(number, filler=1, whole=True) for number in range(5))
    own = [line | {"record": {name: line["record"][name]}, "evidence": None} for line in lines]
    assert format_of(trained(own, Schema.from_json({"properties": {name: READ[name]}})).model) == 3


def test_a_later_format_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"format version 4, .* Upgrade Spanreview"):
        LearnedModel.load(zipped(files_of({"classes": ModelPart({}, {}, version=4)})))


def test_a_stored_model_of_format_2_still_gives_its_answers():
    model = LearnedModel.load(Path(__file__).parent / "fixtures/model-2.zip")
    for line in map(contract, NEW):
        said = {
            name: {one.value for one in cell} - {None}
            for name, cell in model.judge(line["text"], CLASSES).items()
        }
        capped, kind, covers = line["record"].values()
        assert said == {"capped": {json.dumps(capped)}, "kind": {kind} - {None}, "covers": set(covers)}


def test_the_files_hold_no_word_of_the_sentences_that_decided(result):
    stored = b"".join(files_of(result.model.parts).values()).lower()
    assert b"lease" in stored  # An entry of the schema.
    assert [word for word in (b"liability", b"exceed", b"tenant", b"borrower") if word in stored] == []


def test_a_quote_teaches_from_fewer_documents_than_an_answer_alone():
    def taught(number, *, quoted):
        line = contract(number, filler=100)
        start = line["text"].find(CAP)
        spans = (Span(start, start + len(CAP), "capped", id="q"),) if quoted and start >= 0 else ()
        value = FieldValue(json.dumps(line["record"]["capped"]), "q" if spans else None)
        return Document(line["text"], spans=spans, fields={"capped": (value,)})

    def confidence(*, quoted):
        documents = [taught(number, quoted=quoted) for number in range(10)]
        model = train(documents, fields=[CLASSES.labels["capped"]]).model
        [said] = model.judge(having(capped=True), CLASSES)["capped"]
        return said.confidence if said.value == "true" else 0

    assert confidence(quoted=True) > max(confidence(quoted=False), 0.5)


def test_a_damaged_classifier_is_refused(result):
    part = result.model.parts["classes"]
    broken = ModelPart(part.settings, {**part.arrays, "0.used": np.array([10**9], np.int32)})
    with pytest.raises(InputError, match="is damaged"):
        LearnedModel.load(zipped(files_of({"classes": broken})))


def test_it_learns_which_of_a_lists_entries_is_meant_even_one_that_it_never_saw():
    entries = ChoiceList(dict.fromkeys(STATES, ()) | {"New York": ("NY",)})
    schema = Schema.from_labels([Label("law", value_type="choice", field="one")]).with_lists(
        lambda name: entries
    )
    lines = [contract(number, filler=3, whole=True) for number in range(40)]
    model = trained(lines, schema, lists={"law": entries}).model
    text = "Acme Ltd has an office in Ohio. Bolt plc has an office in Ohio. It is governed by the laws of NY."
    [said] = model.judge(text, schema)["law"]
    assert (said.value, text[said.start : said.end]) == ("New York", "It is governed by the laws of NY.")
    assert model.judge("Nothing is named here.", schema) == {}


def test_a_list_that_matches_better_by_itself_is_left_to_do_so():
    entries = ChoiceList(dict.fromkeys(STATES, ()))
    fields = [Label("law", value_type="choice", field="one"), CLASSES.labels["capped"]]
    capped = {"capped": (FieldValue("true"),)}
    documents = [Document(f"Page {number} names none.", fields=capped | {"law": ()}) for number in range(9)]
    documents.append(Document("Ohio, and nowhere else.", fields=capped | {"law": (FieldValue("Ohio"),)}))
    learned = train(documents, fields=fields, lists={"law": entries})
    assert [field.name for field in learned.model.fields] == ["capped"]
    assert learned.notes == ("law is left to its list, whose own matching was right more often.",)


def test_a_value_that_is_no_choice_is_counted_in_a_note():
    lines = [contract(number) for number in range(20)]
    sales = sum(line["record"]["kind"] == "sale" for line in lines)
    [note] = trained(lines, with_kinds("lease", "loan")).notes
    assert note == f"Documents whose kind is none of its choices, and was not learned: {sales}."


@pytest.mark.parametrize("option", ["--schema schema.json", ""], ids=["a schema", "the records' own"])
def test_records_train_every_kind_of_field_outside_a_table(command, option):
    gold = [contract(number, filler=3, whole=True) for number in range(50)]
    code, output, messages = command(
        f"train gold.jsonl -o m.zip --encoder none {option}", gold_jsonl=gold, schema_json=WHOLE
    )
    assert (code, "rent.net" in output, "parties" in output + messages) == (0, True, False), messages
    new = [contract(number, filler=3, whole=True) for number in NEW]
    found = extracted(command, new, "--schema schema.json")
    assert [answers(line["record"]) for line in found] == [answers(line["record"]) for line in new]
    assert {line["evidence"]["/capped"]["status"] for line in found} == {"auto_accepted"}


def test_a_table_teaches_a_yes_or_no_a_choice_and_a_number_and_the_model_needs_no_schema(command):
    gold = [contract(number, filler=3, whole=True) for number in range(40)]
    records = [(line["id"], line["record"]) for line in gold]
    rows = [
        f"{id},{'Yes' if own['capped'] else 'no'},{own['kind'] or ''},{own['rent']['net']}"
        for id, own in records
    ]
    fields = "--field capped:boolean --field kind:choice --field net:number"
    code, _, messages = command(
        f"train gold.jsonl -o m.zip --encoder none --known known.csv {fields}",
        gold_jsonl=list(map(unanswered, gold)),
        known_csv="\n".join(["id,capped,kind,net", *rows]),
    )
    assert code == 0, messages
    new = [contract(number, filler=3, whole=True) for number in NEW]
    wanted = [
        {"capped": x["capped"], "kind": x["kind"], "net": x["rent"]["net"]}
        for x in (line["record"] for line in new)
    ]
    assert [line["record"] for line in extracted(command, new)] == wanted
    assert [line["record"] for line in extracted(command, new, "--labels kind")] == [
        {"kind": x["kind"]} for x in wanted
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--known known.csv --field capped:boolean", "c0: capped is yes or no, and not “perhaps”"),
        ("--field capped:boolean:many", "A yes or no has one value"),
        ("--schema schema.json --field kind", "--schema or --field, not both"),
        ("--schema schema.json", "line 2: the record does not fit the schema at /kind"),
    ],
)
def test_bad_input_to_training_is_refused_with_its_cause(command, options, cause):
    gold = [contract(0), contract(1) | {"record": {"capped": True, "kind": "gift"}}]
    files = {"gold_jsonl": gold, "schema_json": SCHEMA, "known_csv": "id,capped\nc0,perhaps\nc1,no"}
    code, _, messages = command(f"train gold.jsonl -o m.zip --encoder none {options}", **files)
    assert (code != 0, cause in messages) == (True, True), messages
