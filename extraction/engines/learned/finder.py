"""All that a model has learned about spans, and its layout as arrays."""

from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.calibrator import Calibrator
from extraction.engines.learned.decoding import ScoredSection
from extraction.engines.learned.lexicon import Lexicon
from extraction.engines.learned.linear import LinearScorer
from extraction.engines.learned.network import Ensemble, Standardiser, weight_shapes
from extraction.engines.learned.shortlist import FEATURES, Shortlist, shortlist
from extraction.engines.learned.word_features import Words

NO_ENCODER = "none"


@dataclass(frozen=True, slots=True)
class Scorers:
    linear: LinearScorer
    ensemble: Ensemble | None  # None without an encoder.
    lexicon: Lexicon

    def shortlist(self, words: Words, vectors: np.ndarray | None) -> Shortlist:
        linear = self.linear.scores(words)
        network = linear  # Without an encoder, the linear scores stand in for the network's.
        if self.ensemble and vectors is not None:
            network = self.ensemble.scores(words, vectors)
        return shortlist(words, network, linear, self.lexicon)


@dataclass(frozen=True, slots=True)
class SpanFinder:
    labels: tuple[str, ...]
    supported: tuple[str, ...]
    encoder: str
    encoder_digest: str
    scorers: Scorers
    calibrator: Calibrator

    @property
    def ensemble(self) -> Ensemble | None:
        return self.scorers.ensemble

    def score_section(self, words: Words, vectors: np.ndarray | None) -> ScoredSection:
        spans = self.scorers.shortlist(words, vectors)
        return ScoredSection(words.edges, spans, self.calibrator.probabilities(spans))

    def to_part(self) -> ModelPart:
        """Lay it out for a model's file, where features are `cues` and the calibrator is `judge`."""
        linear = self.scorers.linear
        lexicon = self.scorers.lexicon
        arrays = {
            "cues": linear.features,
            "cue_weights": linear.weights.astype(np.float16),
            "phrases": lexicon.keys,
            "phrase_counts": lexicon.counts,
            "judge": self.calibrator.weights.astype(np.float32),
        }
        if ensemble := self.ensemble:
            arrays |= {"centre": ensemble.standardiser.centre, "scale": ensemble.standardiser.scale}
            for name in ensemble.members[0]:
                arrays[f"network.{name}"] = np.array(
                    [member[name] for member in ensemble.members], np.float16
                )
        settings = {
            "labels": list(self.labels),
            "supported": list(self.supported),
            "encoder": self.encoder,
            "encoder_sha256": self.encoder_digest,
        }
        return ModelPart(settings, arrays)

    @classmethod
    def from_part(cls, part: ModelPart) -> "SpanFinder":
        """Read a finder. Raises KeyError, TypeError or ValueError unless its arrays' shapes agree."""
        labels = _names(part.settings["labels"])
        supported = _names(part.settings["supported"])
        encoder = part.settings["encoder"]
        digest = part.settings["encoder_sha256"]
        if not (labels and isinstance(encoder, str) and isinstance(digest, str)):
            raise ValueError("no labels, or no encoder")
        features = _hashes(part, "cues")
        phrases = _hashes(part, "phrases")
        counts = part.floats("phrase_counts", len(phrases) + 1, len(labels), 2)
        if not len(features) or (counts < 0).any():
            raise ValueError("no features, or a negative count")
        scorers = Scorers(
            LinearScorer(features, part.floats("cue_weights", len(features) + 1, len(labels), 3)),
            None if encoder == NO_ENCODER else _ensemble(part, len(labels)),
            Lexicon(phrases, counts),
        )
        calibrator = Calibrator(part.floats("judge", len(labels), len(FEATURES) + 1))
        return cls(labels, supported, encoder, digest, scorers, calibrator)


def _ensemble(part: ModelPart, labels: int) -> Ensemble:
    (width,) = part.arrays["centre"].shape
    members, hidden = part.arrays["network.word_bias"].shape
    if not members:
        raise ValueError("no networks")
    shapes = weight_shapes(width, labels, hidden)
    stacks = {name: part.floats(f"network.{name}", members, *shape) for name, shape in shapes.items()}
    return Ensemble(
        Standardiser(part.floats("centre", width), part.floats("scale", width)),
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
