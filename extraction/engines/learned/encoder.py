"""A frozen pretrained transformer that gives each word a vector."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from scipy.sparse import csr_array

from extraction.engines.learned.encodings import Encodings
from extraction.engines.learned.word_features import Words
from extraction.engines.ner.architectures import UnusableModel, layer_count, read_config
from extraction.engines.ner.folders import WEIGHTS, converted_graph, identify
from extraction.engines.ner.transformer import Transformer, load_once

NAMED_ENCODERS = {
    "english": "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
_REVISION = 1  # Raise it whenever the same weights would give a text other vectors.
_DEEPEST = 8  # Layers. Those above cost as much, and say less about the single word.
_WINDOW_WORDS = 100  # Neighbouring sentences share a window up to this many words.
_LONGEST_WORD = 40
_VECTOR_RMS = 24  # The root mean square of a vector's bytes.
_SURROGATE = re.compile(r"[\ud800-\udfff]")  # The tokenizer refuses them.
_PASSAGE = 1000  # The language is told from passages of so many characters.
_MOST_PASSAGES = 200
_ENGLISH = ("en", "pcm", "zxx")  # Terse English passes for Nigerian Pidgin, and "zxx" is no language.


def encoder_for(texts: Iterable[str]) -> str:
    """Choose the English encoder, unless more than a fifth of the text is clearly in other languages."""
    sample = " ".join(text[:_PASSAGE] for text in texts).lower()
    starts = range(0, len(sample), _PASSAGE)
    stride = len(starts) // _MOST_PASSAGES + 1
    passages = [sample[start : start + _PASSAGE] for start in starts[::stride]]
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    foreign = 0
    for passage in passages:
        # Two languages may be too alike to tell apart.
        likeliest = identifier.rank(passage)[:2]
        if sum(probability for language, probability in likeliest if language not in _ENGLISH) > 0.5:
            foreign += len(passage)
    return "multilingual" if foreign > sum(map(len, passages)) / 5 else "english"


def load_encoder(name: str) -> "Encoder":
    """Load by one of NAMED_ENCODERS, a hub name or a folder. Raises InputError or EngineError."""
    model = NAMED_ENCODERS.get(name, name)
    return load_once(Encoder, model, identify(model), "int8")


def layers_read(depth: int) -> list[int]:
    """Return the layers at one third, two thirds and the whole of the depth that is used."""
    return sorted({math.ceil(min(depth, _DEEPEST) * third / 3) for third in (1, 2, 3)})


class Encoder:
    def __init__(self, folder: Path, precision: str, threads: int) -> None:
        if not (folder / WEIGHTS).is_file():
            raise UnusableModel(f"an encoder needs {WEIGHTS}")
        self._layers = layers_read(layer_count(read_config(folder)))
        self._model = Transformer(folder, lambda: converted_graph(folder, precision, self._layers), threads)
        self.width = self._model.width() or 0
        with (folder / WEIGHTS).open("rb") as weights:
            self.digest = hashlib.file_digest(weights, "sha256").hexdigest()

    def encode(self, text: str, words: Words, cache: Encodings | None = None) -> np.ndarray:
        """Return `width` bytes for each word: three layers' outputs, averaged over the word's tokens."""
        if cache is None:
            return self._encode(text, words)
        recipe = f"{_REVISION} {self.digest}".encode() + words.edges.tobytes() + words.sentences.tobytes()
        key = hashlib.sha256(recipe).hexdigest()[:16]
        stored = cache.get(text, key) or b""
        if len(stored) != len(words) * self.width:
            stored = self._encode(text, words).tobytes()
            cache.put(text, key, stored)
        return np.frombuffer(stored, np.int8).reshape(len(words), self.width)

    def _encode(self, text: str, words: Words) -> np.ndarray:
        vectors = np.zeros((len(words), self.width), np.int8)
        for first, stop in _windows(words):
            passage, edges = _normalise_spacing(text, words.edges[first:stop].tolist())
            tokens = self._model.tokenizer.encode(passage, add_special_tokens=False)
            if not tokens.ids:
                continue
            states = np.concatenate([outputs[0] for _, outputs in self._model.slide(tokens.ids)])
            summed = _token_overlaps(edges, np.array(tokens.offsets)) @ states
            layers = summed.reshape(stop - first, len(self._layers), -1)
            sizes = np.sqrt(np.einsum("wld,wld->wl", layers, layers) / layers.shape[-1])
            layers *= (_VECTOR_RMS / np.maximum(sizes, 1e-6))[..., None]
            vectors[first:stop] = np.rint(layers, out=layers).clip(-127, 127).reshape(stop - first, -1)
        return vectors


def _windows(words: Words) -> Iterator[tuple[int, int]]:
    """Yield the ranges of words, in whole sentences, that are encoded together."""
    first = 0
    for start, stop in pairwise(words.sentences.tolist()):
        if start > first and stop - first > _WINDOW_WORDS:
            yield first, start
            first = start
    yield first, len(words)


def _normalise_spacing(text: str, edges: list[list[int]]) -> tuple[str, np.ndarray]:
    """Return the words with one space wherever the text has any, and where each now lies."""
    passage = ""
    places = []
    previous = None
    for start, end in edges:
        word = text[start : min(end, start + _LONGEST_WORD)]
        passage += word if previous in (None, start) else " " + word
        places.append((len(passage) - len(word), len(passage)))
        previous = end
    return _SURROGATE.sub("\ufffd", passage), np.array(places)


def _token_overlaps(words: np.ndarray, tokens: np.ndarray) -> csr_array:
    """Return words x tokens, with a one where they overlap. In Chinese, a token may hold several words."""
    firsts = np.searchsorted(tokens[:, 1], words[:, 0], side="right")
    counts = np.maximum(np.searchsorted(tokens[:, 0], words[:, 1]) - firsts, 0)
    starts = np.append(0, np.cumsum(counts))
    columns = np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(words), len(tokens)))
