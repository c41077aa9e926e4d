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
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.05
_INPUT_DROPOUT = 0.5
_DROPOUT = 0.2
# An indicator is one number among a thousand, and an uncased encoder knows nothing of capitals.
_INDICATOR_SCALE = 3.0
_SENTENCE_SCALE = 0.5  # Of the sentence's mean vector.
_BEFORE, _ITSELF, _AFTER = range(3)  # The words of a residual layer's window.
_BLOCK = 32  # Sentences that are scored at once.


def weight_shapes(width: int, labels: int, hidden: int) -> dict[str, tuple[int, ...]]:
    layers = {"word": (width + INDICATORS, hidden), "sentence": (width, hidden)}
    layers |= {f"window{number}": (3 * hidden, hidden) for number in range(len(_REACHES))}
    layers["out"] = (hidden, 3 * labels)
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
        words[:, -INDICATORS:] = indicators * _INDICATOR_SCALE
        membership = np.repeat(np.eye(len(lengths), dtype=np.float32), lengths, axis=1)
        means = membership @ standard * (_SENTENCE_SCALE / lengths[:, None]).astype(np.float32)
        return NetworkInputs(words, means, membership, np.repeat(np.arange(len(lengths)), lengths))


@dataclass(frozen=True, slots=True)
class NetworkInputs:
    words: np.ndarray
    means: np.ndarray  # A row for each sentence.
    membership: np.ndarray  # Sentences x words: one where the word is in the sentence.
    sentence: np.ndarray  # The number of each word's sentence.


class ForwardPass:
    """Computes `scores`, and keeps what `gradient` needs. With `random`, it drops units as in training."""

    def __init__(
        self, weights: Weights, inputs: NetworkInputs, random: np.random.Generator | None = None
    ) -> None:
        self._weights = weights
        self._inputs = inputs
        self._random = random
        self._words = inputs.words
        if random is not None:
            self._words = inputs.words * _dropout_mask(random, inputs.words, _INPUT_DROPOUT)
        self._gates: list[np.ndarray] = []
        self._windows: list[np.ndarray] = []
        context = (inputs.means @ weights["sentence"])[inputs.sentence]
        state = self._activate(self._words @ weights["word"] + context + weights["word_bias"])
        for number, reach in enumerate(_REACHES):
            window = np.zeros((len(state), 3, state.shape[1]), np.float32)
            same_sentence = self._same_sentence(reach)
            window[reach:, _BEFORE] = state[:-reach] * same_sentence
            window[:, _ITSELF] = state
            window[:-reach, _AFTER] = state[reach:] * same_sentence
            self._windows.append(window.reshape(len(state), -1))
            name = f"window{number}"
            state = state + self._activate(self._windows[-1] @ weights[name] + weights[f"{name}_bias"])
        self._state = state
        self.scores: np.ndarray = (state @ weights["out"] + weights["out_bias"]).reshape(len(state), -1, 3)

    def gradient(self, score_gradient: np.ndarray) -> Weights:
        """Backpropagate the loss's gradient from the scores to the weights."""
        score_gradient = score_gradient.reshape(len(score_gradient), -1)
        gradients = {"out": self._state.T @ score_gradient, "out_bias": score_gradient.sum(axis=0)}
        state_gradient = score_gradient @ self._weights["out"].T
        for number, reach in reversed(list(enumerate(_REACHES))):
            name = f"window{number}"
            inner = state_gradient * self._gates[number + 1]
            same_sentence = self._same_sentence(reach)
            gradients[name] = self._windows[number].T @ inner
            gradients[f"{name}_bias"] = inner.sum(axis=0)
            window = (inner @ self._weights[name].T).reshape(len(state_gradient), 3, -1)
            state_gradient += window[:, _ITSELF]
            state_gradient[:-reach] += window[reach:, _BEFORE] * same_sentence
            state_gradient[reach:] += window[:-reach, _AFTER] * same_sentence
        state_gradient *= self._gates[0]
        gradients["sentence"] = self._inputs.means.T @ (self._inputs.membership @ state_gradient)
        return gradients | {"word": self._words.T @ state_gradient, "word_bias": state_gradient.sum(axis=0)}

    def _same_sentence(self, reach: int) -> np.ndarray:
        sentence = self._inputs.sentence
        same_sentence: np.ndarray = (sentence[reach:] == sentence[:-reach])[:, None]
        return same_sentence

    def _activate(self, values: np.ndarray) -> np.ndarray:
        """Apply a ReLU, and dropout in training."""
        gate = values > 0
        if self._random is not None:
            gate = gate * _dropout_mask(self._random, values, _DROPOUT)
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
    """Train with AdamW, at a learning rate that warms up and then falls linearly to zero."""
    weights = {
        name: random.standard_normal(shape, np.float32) * (0.5 / shape[0] ** 0.5 if len(shape) == 2 else 0)
        for name, shape in weight_shapes(training_set.width, training_set.codes.shape[1], HIDDEN).items()
    }
    weights["out"] *= 0.2
    weights["out_bias"] -= 1.5  # Spans are rare.
    first_moments = {name: np.zeros_like(weight) for name, weight in weights.items()}
    second_moments = {name: np.zeros_like(weight) for name, weight in weights.items()}
    for step, batch in enumerate(batches, 1):
        sentences = zip(batch.firsts.tolist(), batch.lengths.tolist(), strict=True)
        vectors = np.concatenate([training_set.vectors(first, length) for first, length in sentences])
        forward = ForwardPass(
            weights, standardiser.inputs(vectors, training_set.indicators[batch.rows], batch.lengths), random
        )
        score_gradient = batch.score_gradient(forward.scores)
        # Products of tiny gradients would be subnormal, which is very slow.
        score_gradient[np.abs(score_gradient) < 1e-7] = 0
        rate = _LEARNING_RATE * min(step / (0.05 * steps), 1 - (step - 1) / steps)
        step_size = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for name, gradient in forward.gradient(score_gradient).items():
            gradient += 1e-12  # For the same reason: the moments of a unit that never fires would fade.
            mean = first_moments[name]
            square = second_moments[name]
            weight = weights[name]
            mean *= 0.9
            mean += gradient
            square *= 0.99
            square += np.square(gradient, out=gradient)
            np.sqrt(square, out=gradient)
            gradient += 1e-4
            np.divide(mean, gradient, out=gradient)  # Both sums lack a factor of 0.1, which cancels.
            gradient *= step_size
            weight *= 1 - rate * _WEIGHT_DECAY
            weight -= gradient
    return weights


def _dropout_mask(random: np.random.Generator, like: np.ndarray, rate: float) -> np.ndarray:
    """Make an inverted dropout mask, from one random byte for each number."""
    noise = random.bit_generator.random_raw(like.size // 8 + 1).view(np.uint8)[: like.size]
    mask: np.ndarray = (noise.reshape(like.shape) >= round(256 * rate)) * np.float32(1 / (1 - rate))
    return mask
