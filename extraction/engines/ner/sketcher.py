"""Condense the state of the model's upper layers at a span into a sketch.

A span's tags say how sure the model is. This says what kind of span it is and where it stands, from which
the learned confidence can tell the kinds that reviewers refuse. See extraction.scoring.confidence.sketches.
"""

from collections.abc import Mapping
from functools import cache
from hashlib import shake_128

import numpy as np

from extraction.scoring.confidence.sketches import PEAK, WIDTH, pack

VERSION = 1  # Raise it whenever the same model could give a span another sketch.
_BESIDE = 0.7  # The weight of the word before a span, and of the word after it.


def fold(state: np.ndarray) -> np.ndarray:
    """From tokens x layers x width to `WIDTH` bytes a token. Random signs keep the angles."""
    flat = _unit(state).reshape(len(state), -1)
    flat *= _signs("fold", flat.shape[1])
    folded = np.zeros((len(flat), WIDTH), np.float32)
    for start in range(0, flat.shape[1], WIDTH):
        piece = flat[:, start : start + WIDTH]
        folded[:, : piece.shape[1]] += piece
    return _rounded(folded, 24, 127)


def sketch(mark: bytes, states: Mapping[int, np.ndarray], first: int, last: int) -> bytes:
    """Of the words from `first` to `last`. Empty if none of them has a state."""
    inside = [states[word] for word in range(first, last + 1) if word in states]
    if not inside:
        return b""
    total = _unit(np.array(inside, np.float32).sum(axis=0))
    for side, word in (("before", first - 1), ("after", last + 1)):
        if word in states:
            total += _BESIDE * _signs(side, WIDTH) * _unit(states[word].astype(np.float32))
    return pack(mark, _rounded(total, 2.5, PEAK).tobytes())


def _rounded(vectors: np.ndarray, spread: float, peak: int) -> np.ndarray:
    """Whole numbers within `peak`, whose root mean square is about `spread`."""
    whole: np.ndarray = np.rint(_unit(vectors) * (spread * WIDTH**0.5)).clip(-peak, peak).astype(np.int8)
    return whole


def _unit(vectors: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


@cache
def _signs(purpose: str, count: int) -> np.ndarray:
    """From a hash, since NumPy does not promise the same random numbers in every release."""
    noise = np.frombuffer(shake_128(purpose.encode()).digest(count), np.uint8)
    return np.where(noise & 1, 1, -1).astype(np.float32)
