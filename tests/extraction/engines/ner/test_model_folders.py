"""Models that users bring, as tiny ones made here."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from extraction import extract
from extraction.engines.ner.tagger import Tagger
from extraction.errors import EngineError, InputError

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "take", "folic", "acid", "##s"]
LAYER = "bert.encoder.layer.0."


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SPANREVIEW_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    config = {"model_type": "bert", "hidden_act": "gelu", "num_attention_heads": 1, "num_hidden_layers": 1}
    config |= {"max_position_embeddings": 16, "id2label": {0: "O", 1: "B-DRUG", 2: "I-DRUG"}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def write_export(folder, length):
    """A model that looks each token's tag up in a table."""
    table = numpy_helper.from_array(20 * np.eye(3, dtype=np.float32)[[0, 0, 0, 0, 0, 1, 2, 0]], "table")
    names = ("input_ids", "attention_mask")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, [1, length]) for name in names]
    output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, length, 3])
    lookup = helper.make_node("Gather", ["table", "input_ids"], ["logits"])
    graph = helper.make_graph([lookup], "lookup", inputs, [output], [table])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")


def random_weights():
    shapes = {f"bert.embeddings.{name}_embeddings": (16, 8) for name in ("word", "position", "token_type")}
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    shapes |= {LAYER + name: (8, 8) for name in [*dense, "intermediate.dense", "output.dense"]}
    norms = ["bert.embeddings.", LAYER + "attention.output.", LAYER + "output."]
    shapes |= {f"{name}LayerNorm": (8,) for name in norms} | {"classifier": (3, 8)}
    random = np.random.default_rng(0)
    sizes = {f"{n}.weight": s for n, s in shapes.items()} | {f"{n}.bias": s[:1] for n, s in shapes.items()}
    return {name: random.normal(0, 0.6, size).astype(np.float32) for name, size in sizes.items()}


def plain_bert(w, ids):
    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return standard * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        w[f"bert.embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = norm(word[ids] + place[: len(ids)] + kind[0], "bert.embeddings")
    query, key, value = (dense(x, f"{LAYER}attention.self.{name}") for name in ("query", "key", "value"))
    mixed = dense(softmax(query @ key.T / 8**0.5, axis=1) @ value, LAYER + "attention.output.dense")
    x = norm(x + mixed, LAYER + "attention.output")
    wide = dense(x, LAYER + "intermediate.dense")
    x = norm(x + dense(wide * (1 + erf(wide / 2**0.5)) / 2, LAYER + "output.dense"), LAYER + "output")
    return softmax(dense(x, "classifier"), axis=1)


def run(folder, text):
    return extract(text, engines={"ner": {"model": str(folder)}}, threshold=0.9)


@pytest.mark.parametrize("length", ["tokens", 12])
def test_an_onnx_export_tags_a_span_wherever_a_window_ends(folder, length):
    write_export(folder, length)
    for shift in range(16):
        spans = run(folder, "take " * shift + "Folic acids take " * 9).spans
        assert [(span.text, span.label) for span in spans] == [("Folic acids", "DRUG")] * 9


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("int8", 0.02)])
def test_converted_weights_compute_bert_and_are_converted_once(folder, precision, tolerance):
    weights = random_weights()
    save_file(weights, folder / "model.safetensors")
    tagging = Tagger(folder, precision, 1).tag("take folic acids")
    assert tagging.words == [(0, 4), (5, 10), (11, 16)]
    assert tagging.probabilities == pytest.approx(plain_bert(weights, [2, 4, 5, 6, 7, 3])[1:4], abs=tolerance)
    [graph] = folder.parent.glob("cache/models/*.onnx")
    written = graph.stat().st_mtime_ns
    Tagger(folder, precision, 1)
    assert graph.stat().st_mtime_ns == written


def with_tags(folder, *tags):
    """The lookup model, whose tags are those of any other word, of "folic" and of "acid"."""
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"id2label": dict(enumerate(tags))}))
    write_export(folder, "tokens")
    return folder


@pytest.mark.parametrize(
    ("tags", "label"),
    [
        (("O", "B-DRUG", "M-DRUG"), "DRUG"),
        (("O", "B_DRUG", "L_DRUG"), "DRUG"),
        (("0", "b-DRUG", "i-DRUG"), "DRUG"),
        (("O", "DRUG-B", "DRUG-I"), "DRUG"),
        (("O", "DRUG", "DRUG"), "DRUG"),
        (("O", "B", "I"), "ENTITY"),
    ],
)
def test_each_known_scheme_gives_the_whole_span(folder, tags, label):
    spans = run(with_tags(folder, *tags), "take folic acid").spans
    assert [(span.text, span.label, span.status) for span in spans] == [
        ("folic acid", label, "auto_accepted")
    ]


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (("LABEL_0", "LABEL_1", "LABEL_2"), "only numbered"),
        (("NOUN", "VERB", "PUNCT"), "no tag O"),
        (("O", "B-DRUG", "C-DRUG"), "only some of its tags"),
    ],
)
def test_a_model_whose_tags_cannot_be_interpreted_is_refused(folder, tags, cause):
    with pytest.raises(EngineError, match=cause):
        run(with_tags(folder, *tags), "take folic acid")


def test_a_span_opened_with_an_i_tag_goes_to_review_until_the_scheme_is_set(folder):
    write_export(folder, "tokens")
    result = run(folder, "take acid")
    assert [(span.text, span.status) for span in result.spans] == [("acid", "needs_review")]
    assert "iob1" in result.issues[0].message
    [span] = extract(
        "take acid", engines={"ner": {"model": str(folder), "scheme": "iob1"}}, threshold=0.9
    ).spans
    assert span.status == "auto_accepted"


def test_a_folder_that_cannot_be_used_fails_with_the_cause(folder):
    with pytest.raises(EngineError, match="neither an ONNX file nor"):
        run(folder, "text")
    save_file(
        {k: v for k, v in random_weights().items() if "classifier" not in k}, folder / "model.safetensors"
    )
    with pytest.raises(EngineError, match="not a token classifier"):
        run(folder, "text")
    (folder / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(EngineError, match="cannot be used"):
        run(folder, "text")


def test_a_model_that_is_not_there_is_refused_at_setup(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a hub name"):
        run(tmp_path / "missing", "text")
    with pytest.raises(InputError, match="has no config"):
        run(tmp_path, "text")


def test_a_bad_thread_count_is_named(folder, monkeypatch):
    monkeypatch.setenv("SPANREVIEW_NER_THREADS", "many")
    with pytest.raises(EngineError, match="SPANREVIEW_NER_THREADS"):
        run(folder, "text")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", '["private-words"]', "config.json"),
        ("tokenizer.json", '{"version": "private-words"}', "its tokenizer"),
        ("model.safetensors", '\x1f\0\0\0\0\0\0\0{"a":{"dtype":"private-words"}}', "its weights"),
    ],
)
def test_an_error_never_quotes_a_file_in_the_folder(folder, name, content, cause):
    (folder / name).write_text(content)
    with pytest.raises(EngineError, match=cause) as raised:
        run(folder, "text")
    assert "private" not in str(raised.value)
