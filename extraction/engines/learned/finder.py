"""All that a model has learned about spans, and its layout as arrays."""

from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.judge import FEATURES, Judge
from extraction.engines.learned.lexicon import Lexicon
from extraction.engines.learned.linear import CueWeights
from extraction.engines.learned.network import Committee, Standardiser, weight_shapes
from extraction.engines.learned.shortlist import Shortlist, shortlist
from extraction.engines.learned.suggestions import JudgedSection
from extraction.engines.learned.traits import Words

NO_ENCODER = "none"


@dataclass(frozen=True, slots=True)
class Learners:
    linear: CueWeights
    committee: Committee | None  # None without an encoder.
    lexicon: Lexicon

    def shortlist(self, words: Words, vectors: np.ndarray | None) -> Shortlist:
        network = linear = self.linear.scores(words)
        if self.committee and vectors is not None:
            network = self.committee.scores(words, vectors)
        return shortlist(words, network, linear, self.lexicon)


@dataclass(frozen=True, slots=True)
class SpanFinder:
    labels: tuple[str, ...]
    supported: tuple[str, ...]
    encoder: str
    encoder_digest: str
    learners: Learners
    judge: Judge

    @property
    def committee(self) -> Committee | None:
        return self.learners.committee

    def judge_section(self, words: Words, vectors: np.ndarray | None) -> JudgedSection:
        spans = self.learners.shortlist(words, vectors)
        return JudgedSection(words.edges, spans, self.judge.chances(spans))

    def to_part(self) -> ModelPart:
        linear, lexicon = self.learners.linear, self.learners.lexicon
        arrays = {
            "cues": linear.cues,
            "cue_weights": linear.weights.astype(np.float16),
            "phrases": lexicon.keys,
            "phrase_counts": lexicon.counts,
            "judge": self.judge.weights.astype(np.float32),
        }
        if committee := self.committee:
            arrays |= {"centre": committee.standardiser.centre, "scale": committee.standardiser.scale}
            for name in committee.members[0]:
                arrays[f"network.{name}"] = np.array([m[name] for m in committee.members], np.float16)
        settings = {
            "labels": list(self.labels),
            "supported": list(self.supported),
            "encoder": self.encoder,
            "encoder_sha256": self.encoder_digest,
        }
        return ModelPart(settings, arrays)

    @classmethod
    def from_part(cls, part: ModelPart) -> "SpanFinder":
        """Raises KeyError, TypeError or ValueError unless every array has the shape that the others imply."""
        labels, supported = (_names(part.settings[key]) for key in ("labels", "supported"))
        encoder, digest = part.settings["encoder"], part.settings["encoder_sha256"]
        if not (labels and isinstance(encoder, str) and isinstance(digest, str)):
            raise ValueError("no labels, or no encoder")
        cues, phrases = _hashes(part, "cues"), _hashes(part, "phrases")
        counts = numbers(part, "phrase_counts", len(phrases) + 1, len(labels), 2)
        if not len(cues) or (counts < 0).any():
            raise ValueError("no cues, or a negative count")
        learners = Learners(
            CueWeights(cues, numbers(part, "cue_weights", len(cues) + 1, len(labels), 3)),
            None if encoder == NO_ENCODER else _committee(part, len(labels)),
            Lexicon(phrases, counts),
        )
        judge = Judge(numbers(part, "judge", len(labels), FEATURES + 1))
        return cls(labels, supported, encoder, digest, learners, judge)


def _committee(part: ModelPart, labels: int) -> Committee:
    (width,), (members, hidden) = part.arrays["centre"].shape, part.arrays["network.word_bias"].shape
    if not members:
        raise ValueError("no networks")
    shapes = weight_shapes(width, labels, hidden)
    stacks = {name: numbers(part, f"network.{name}", members, *shape) for name, shape in shapes.items()}
    return Committee(
        Standardiser(numbers(part, "centre", width), numbers(part, "scale", width)),
        tuple({name: stack[member] for name, stack in stacks.items()} for member in range(members)),
    )


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(name, str) and name for name in value):
        raise TypeError("not a list of labels")
    return tuple(value)


def _hashes(part: ModelPart, name: str) -> np.ndarray:
    array = part.arrays[name]
    if array.dtype != np.uint64 or array.ndim != 1 or (array[1:] <= array[:-1]).any():
        raise ValueError(f"{name} is not a sorted row of hashes")
    return array


def numbers(part: ModelPart, name: str, *shape: int) -> np.ndarray:
    array = part.arrays[name].astype(np.float32)
    if array.shape != shape or not (np.abs(array) < 1e7).all():
        raise ValueError(f"{name} has the wrong shape, or a number that is out of range")
    return array
