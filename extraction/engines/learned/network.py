"""Scores for the chain from the encoder's vectors: a small network, with its gradient written out.

A dense layer reads each word's vector and indicators, and its sentence's mean vector. Residual layers
then mix each word with its neighbours in the sentence.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.training_set import SentenceBatch, TrainingSet
from extraction.engines.learned.word_features import INDICATORS, Words

Weights = dict[str, np.ndarray]

HIDDEN = 64
_REACHES = (1, 1)  # How far away the neighbours of each residual layer are.
_RATE = 2e-3
_DECAY = 0.05
_INPUT_DROPPED, _DROPPED = 0.5, 0.2
# An indicator is one number among a thousand, and an uncased encoder knows nothing of capitals.
_INDICATOR_SIZE = 3.0
_SENTENCE = 0.5
_BLOCK = 32  # Sentences that are scored at once.


def weight_shapes(width: int, labels: int, hidden: int) -> dict[str, tuple[int, ...]]:
    layers = {"word": (width + INDICATORS, hidden), "sentence": (width, hidden)}
    layers |= {f"window{n}": (3 * hidden, hidden) for n in range(len(_REACHES))} | {
        "out": (hidden, 3 * labels)
    }
    return {**layers, **{f"{name}_bias": shape[1:] for name, shape in layers.items() if name != "sentence"}}


@dataclass(frozen=True, slots=True)
class Standardiser:
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Standardiser":
        spread = vectors.std(axis=0, dtype=np.float32)
        return cls(vectors.mean(axis=0, dtype=np.float32), 1 / (spread + spread.mean() + 1) * 2)

    def inputs(self, vectors: np.ndarray, indicators: np.ndarray, lengths: np.ndarray) -> "NetworkInputs":
        words = np.empty((len(vectors), len(self.centre) + INDICATORS), np.float32)
        standard = words[:, :-INDICATORS]
        np.subtract(vectors, self.centre, out=standard)
        standard *= self.scale
        words[:, -INDICATORS:] = indicators * _INDICATOR_SIZE
        member = np.repeat(np.eye(len(lengths), dtype=np.float32), lengths, axis=1)
        means = member @ standard * (_SENTENCE / lengths[:, None]).astype(np.float32)
        return NetworkInputs(words, means, member, np.repeat(np.arange(len(lengths)), lengths))


@dataclass(frozen=True, slots=True)
class NetworkInputs:
    words: np.ndarray
    means: np.ndarray  # A row for each sentence.
    member: np.ndarray  # Sentences x words: one where the word is in the sentence.
    sentence: np.ndarray  # By word.


class ForwardPass:
    """Computes `scores`, and keeps what `gradient` needs. With `random`, it drops units as in training."""

    def __init__(
        self, weights: Weights, inputs: NetworkInputs, random: np.random.Generator | None = None
    ) -> None:
        self._weights, self._inputs, self._random = weights, inputs, random
        self._words = (
            inputs.words if random is None else inputs.words * _kept(random, inputs.words, _INPUT_DROPPED)
        )
        self._gates: list[np.ndarray] = []
        self._windows: list[np.ndarray] = []
        context = (inputs.means @ weights["sentence"])[inputs.sentence]
        state = self._activate(self._words @ weights["word"] + context + weights["word_bias"])
        for number, reach in enumerate(_REACHES):
            window = np.zeros((len(state), 3, state.shape[1]), np.float32)
            joined = self._joined(reach)
            window[reach:, 0], window[:, 1], window[:-reach, 2] = (
                state[:-reach] * joined,
                state,
                state[reach:] * joined,
            )
            self._windows.append(window.reshape(len(state), -1))
            name = f"window{number}"
            state = state + self._activate(self._windows[-1] @ weights[name] + weights[f"{name}_bias"])
        self._state = state
        self.scores: np.ndarray = (state @ weights["out"] + weights["out_bias"]).reshape(len(state), -1, 3)

    def gradient(self, slope: np.ndarray) -> Weights:
        """From the loss's gradient by the scores, its gradient by the weights."""
        slope = slope.reshape(len(slope), -1)
        found = {"out": self._state.T @ slope, "out_bias": slope.sum(axis=0)}
        state = slope @ self._weights["out"].T
        for number, reach in reversed(list(enumerate(_REACHES))):
            name, inner, joined = f"window{number}", state * self._gates[number + 1], self._joined(reach)
            found[name], found[f"{name}_bias"] = self._windows[number].T @ inner, inner.sum(axis=0)
            window = (inner @ self._weights[name].T).reshape(len(state), 3, -1)
            state += window[:, 1]
            state[:-reach] += window[reach:, 0] * joined
            state[reach:] += window[:-reach, 2] * joined
        state *= self._gates[0]
        found["sentence"] = self._inputs.means.T @ (self._inputs.member @ state)
        return found | {"word": self._words.T @ state, "word_bias": state.sum(axis=0)}

    def _joined(self, reach: int) -> np.ndarray:
        sentence = self._inputs.sentence
        joined: np.ndarray = (sentence[reach:] == sentence[:-reach])[:, None]
        return joined

    def _activate(self, values: np.ndarray) -> np.ndarray:
        gate = values > 0 if self._random is None else (values > 0) * _kept(self._random, values, _DROPPED)
        self._gates.append(gate)
        values *= gate
        return values


@dataclass(frozen=True, slots=True)
class Ensemble:
    """Networks that learned from different documents. Their scores are averaged."""

    standardiser: Standardiser
    members: tuple[Weights, ...]

    def scores(self, words: Words, vectors: np.ndarray) -> np.ndarray:
        blocks = []
        for first in range(0, len(words.sentences) - 1, _BLOCK):
            bounds = words.sentences[first : first + _BLOCK + 1]
            rows = slice(bounds[0], bounds[-1])
            inputs = self.standardiser.inputs(vectors[rows], words.indicators[rows], np.diff(bounds))
            blocks.append(np.mean([ForwardPass(member, inputs).scores for member in self.members], axis=0))
        return np.concatenate(blocks)


def fit_network(
    training_set: TrainingSet,
    standardiser: Standardiser,
    batches: Iterable[SentenceBatch],
    steps: int,
    random: np.random.Generator,
) -> Weights:
    """AdamW, at a rate that rises briefly and then falls to nothing."""
    weights = {
        name: random.standard_normal(shape, np.float32) * (0.5 / shape[0] ** 0.5 if len(shape) == 2 else 0)
        for name, shape in weight_shapes(training_set.width, training_set.codes.shape[1], HIDDEN).items()
    }
    weights["out"] *= 0.2
    weights["out_bias"] -= 1.5  # Spans are rare.
    means, squares = ({name: np.zeros_like(w) for name, w in weights.items()} for _ in range(2))
    for step, batch in enumerate(batches, 1):
        sentences = zip(batch.firsts.tolist(), batch.lengths.tolist(), strict=True)
        vectors = np.concatenate([training_set.vectors(first, length) for first, length in sentences])
        forward = ForwardPass(
            weights, standardiser.inputs(vectors, training_set.indicators[batch.rows], batch.lengths), random
        )
        slope = batch.slope(forward.scores)
        slope[np.abs(slope) < 1e-7] = 0  # Products of these would be subnormal, which is very slow.
        rate = _RATE * min(step / (0.05 * steps), 1 - (step - 1) / steps)
        size = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for name, gradient in forward.gradient(slope).items():
            gradient += 1e-12  # For the same reason: the moments of a unit that never fires would fade.
            mean, square, weight = means[name], squares[name], weights[name]
            mean *= 0.9
            mean += gradient
            square *= 0.99
            square += np.square(gradient, out=gradient)
            np.sqrt(square, out=gradient)
            gradient += 1e-4
            np.divide(mean, gradient, out=gradient)  # Both sums lack a factor of 0.1, which cancels.
            gradient *= size
            weight *= 1 - rate * _DECAY
            weight -= gradient
    return weights


def _kept(random: np.random.Generator, like: np.ndarray, dropped: float) -> np.ndarray:
    """A dropout mask, from one random byte for each number."""
    noise = random.bit_generator.random_raw(like.size // 8 + 1).view(np.uint8)[: like.size]
    mask: np.ndarray = (noise.reshape(like.shape) >= round(256 * dropped)) * np.float32(1 / (1 - dropped))
    return mask
