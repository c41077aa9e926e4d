"""Build an ONNX graph from the safetensors weights of a BERT-family model, without torch.

The graph takes one unpadded window at a time. Its 8-bit activations are scaled over the whole input, so a
batch would make one text's spans depend on its neighbours.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from extraction.engines.ner.architectures import INNER_STATE, UnusableModel, first_position, layer_count

_RUNTIME = "com.microsoft"  # ONNX Runtime's own fused operators.
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits. Weights within ±64 cannot overflow that.
_WEIGHT_RANGE = 64
_LEAST_PEAK = 0.2  # GELU never falls below -0.17, so its output needs no absolute value.
_SKETCHED_LAYERS = 5  # The last ones. Their inputs, and what their attention gathers, are an output.
_ACTIVATIONS = {"gelu": ("Gelu", _RUNTIME), "gelu_new": ("FastGelu", _RUNTIME), "relu": ("Relu", "")}
_BERT = (
    "encoder.layer.{}.",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    ("attention.output.dense", "attention.output.LayerNorm"),
    ("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    "transformer.layer.{}.",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    ("attention.out_lin", "sa_layer_norm"),
    ("ffn.lin1", "ffn.lin2", "output_layer_norm"),
)


def convert(
    weights: Path, config: Mapping[str, Any], target: Path, *, int8: bool, layers: Sequence[int] = ()
) -> None:
    """A token classifier or, with `layers`, an encoder that gives those layers' outputs side by side.

    Layers count from 1, and those above the last one named are left out. Raises UnusableModel where the
    weights are not those of a supported model.
    """
    activation = config.get("hidden_act") or config.get("activation", "gelu")
    if activation not in _ACTIVATIONS or config.get("position_embedding_type", "absolute") != "absolute":
        raise UnusableModel("its activation or position embeddings cannot be converted; export it to ONNX")
    layer_name, attention, (mix, mix_norm), (widen, narrow, norm) = (
        _DISTILBERT if config["model_type"] == "distilbert" else _BERT
    )
    heads = config.get("num_attention_heads") or config["n_heads"]
    with safe_open(weights, framework="numpy") as tensors:
        graph = _Graph(tensors, config.get("layer_norm_eps", 1e-12), int8)
        hidden = graph.embed(first_position(config))
        states, outputs = [], [hidden]
        for number in range(max(layers, default=layer_count(config))):
            layer = layer_name.format(number)
            queries_keys_values = graph.split(graph.dense(hidden, *(layer + name for name in attention)), 3)
            attended = graph.node("MultiHeadAttention", queries_keys_values, _RUNTIME, num_heads=heads)
            states += [hidden, attended]
            hidden = graph.add_and_norm(graph.dense(attended, layer + mix), hidden, layer + mix_norm)
            operator, domain = _ACTIVATIONS[activation]
            wide = graph.node(operator, [graph.dense(hidden, layer + widen)], domain)
            hidden = graph.add_and_norm(
                graph.dense(wide, layer + narrow, one_sided=True), hidden, layer + norm
            )
            outputs.append(hidden)
        if layers:
            graph.save(graph.node("Concat", [outputs[number] for number in layers], axis=-1), [], target)
        else:
            logits = graph.dense(hidden, "classifier", exact=True)
            graph.save(logits, states[-2 * _SKETCHED_LAYERS :], target)


class _Graph:
    def __init__(self, tensors: Any, epsilon: float, int8: bool) -> None:
        self._tensors, self._epsilon, self._int8 = tensors, epsilon, int8
        self._keys = {}
        for key in tensors.keys():  # noqa: SIM118 (the handle cannot be iterated)
            name = key.replace(".gamma", ".weight").replace(
                ".beta", ".bias"
            )  # As older checkpoints spell it.
            self._keys[name] = self._keys[name.partition(".")[2]] = key  # With and without `bert.`.
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, inputs: list[str], domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def split(self, source: str, count: int) -> list[str]:
        outputs = [f"{source}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node("Split", [source], outputs, axis=-1))
        return outputs

    def embed(self, first: int) -> str:
        table = self._weight("embeddings.word_embeddings.weight")
        stored = self._constant(table.astype(np.float16) if self._int8 else table)
        words = self.node("Cast", [self.node("Gather", [stored, "input_ids"])], to=TensorProto.FLOAT)
        places = self._weight("embeddings.position_embeddings.weight")[first:]
        if "embeddings.token_type_embeddings.weight" in self._keys:
            places = places + self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self.node("Shape", ["input_ids"], start=1)
        zero, one = self._constant(np.array([0], np.int64)), self._constant(np.array([1], np.int64))
        used = self.node("Slice", [self._constant(places[None]), zero, length, one])
        hidden = self.add_and_norm(words, used, "embeddings.LayerNorm")
        if "embeddings_project.weight" in self._keys:  # The small ELECTRA models.
            return self.dense(hidden, "embeddings_project", exact=True)
        return hidden

    def dense(self, source: str, *names: str, exact: bool = False, one_sided: bool = False) -> str:
        """One product for all the named layers, their outputs side by side."""
        weight = np.concatenate([self._weight(f"{name}.weight") for name in names]).T
        bias = self._constant(np.concatenate([self._weight(f"{name}.bias") for name in names]))
        if exact or not self._int8:
            return self.node("Add", [self.node("MatMul", [source, self._constant(weight)]), bias])
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_RANGE
        rounded = self._constant(np.round(weight / scale).astype(np.int8))
        # A few tokens have huge activations. Scaling each token by itself keeps the others' precision.
        magnitude = source if one_sided else self.node("Abs", [source])
        peak = self.node("ReduceMax", [magnitude], axes=[-1])
        peak = self.node("Max", [peak, self._constant(np.array(_LEAST_PEAK, np.float32))])
        inputs = [self.node("Div", [source, peak]), rounded, self._constant(scale)]
        return self.node(
            "Add", [self.node("Mul", [self.node("DynamicQuantizeMatMul", inputs, _RUNTIME), peak]), bias]
        )

    def add_and_norm(self, source: str, skipped: str, name: str) -> str:
        gain, bias = (self._constant(self._weight(f"{name}.{part}")) for part in ("weight", "bias"))
        total = self.node("Add", [source, skipped])
        return self.node("LayerNormalization", [total, gain, bias], epsilon=self._epsilon)

    def save(self, result: str, states: list[str], target: Path) -> None:
        inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, [1, "tokens", "columns"])]
        if states:
            axis = self._constant(np.array([2], np.int64))
            layers = [self.node("Unsqueeze", [layer, axis]) for layer in states]
            self._nodes.append(helper.make_node("Concat", layers, [INNER_STATE], axis=2))
            shape: list[int | str] = [1, "tokens", len(layers), "width"]
            outputs.append(helper.make_tensor_value_info(INNER_STATE, TensorProto.FLOAT, shape))
        graph = helper.make_graph(self._nodes, "tagger", inputs, outputs, self._constants)
        self._constants.clear()
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=8), target, format="protobuf")

    def _weight(self, name: str) -> np.ndarray:
        if name not in self._keys:
            kind = (
                "a token classifier" if name.startswith("classifier") else "of a kind that can be converted"
            )
            raise UnusableModel(f"its weights lack {name}, so it is not {kind}")
        weight: np.ndarray = self._tensors.get_tensor(self._keys[name]).astype(np.float32, copy=False)
        return weight

    def _constant(self, array: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
