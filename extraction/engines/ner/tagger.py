"""Run a token classifier over a text of any length, and give each word its tags' probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import regex

from extraction.engines.ner.architectures import UnusableModel, read_config
from extraction.engines.ner.folders import graph_file
from extraction.engines.ner.schemes import as_bio
from extraction.engines.ner.sketcher import fold
from extraction.engines.ner.transformer import Transformer, load_once, reading
from extraction.text.sentences import split_sentences
from extraction.text.words import grapheme_boundaries, word_spans

_PACK = 128  # Neighbouring sentences share a window up to this many tokens.
_OUTSIDE = 0.995  # A word this likely to be in no span needs no state, unless its neighbour does.
# Blanked out: emoji, which models take for part of a name beside them, and lone surrogates, which
# the tokenizer refuses.
_UNREADABLE = regex.compile(
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Cs}][\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d]*"
)


@dataclass(frozen=True, slots=True)
class Tagging:
    words: list[tuple[int, int]]
    probabilities: np.ndarray  # A row for each word, a column for each of the model's tags.
    states: dict[int, np.ndarray] = field(default_factory=dict)  # By word, to sketch spans from.


def load_tagger(model: str, identity: str, precision: str) -> "Tagger":
    return load_once(Tagger, model, identity, precision)


class Tagger:
    def __init__(self, folder: Path, precision: str, threads: int) -> None:
        with reading("the labels (id2label) in its config.json"):
            config = read_config(folder)
            self.tags = as_bio([config["id2label"][str(n)] for n in range(len(config["id2label"]))])
        self._model = Transformer(folder, lambda: graph_file(folder, precision), threads)
        if self._model.width() != len(self.tags):
            raise UnusableModel("it does not give each token a score for each label in its config.json")

    def tag(self, text: str) -> Tagging:
        """Each word gets the probabilities of its first token, from exactly one window."""
        words: list[tuple[int, int]] = []
        rows = [np.empty((0, len(self.tags)))]
        states: dict[int, np.ndarray] = {}
        readable = _UNREADABLE.sub(lambda match: " " * len(match[0]), text)
        for ids, firsts, passage_words in self._passages(readable):
            tokens = np.array(firsts, int)
            for start, (logits, *inner) in self._model.slide(ids):
                low, high = np.searchsorted(tokens, (start, start + len(logits))).tolist()
                if low == high:
                    continue
                places = tokens[low:high] - start
                rows.append(_softmax(logits[places]))
                if inner:
                    kept = self._near_spans(rows[-1])
                    folded = fold(inner[0][places[kept]])
                    states.update(zip((len(words) + low + kept).tolist(), folded, strict=True))
            words += passage_words
        return Tagging(words, np.concatenate(rows), states)

    def _near_spans(self, probabilities: np.ndarray) -> np.ndarray:
        """A window's words that may be in a span or beside one. A state is 2 KB, so the others keep none."""
        inside = probabilities[:, [tag == "O" for tag in self.tags]].sum(axis=1) < _OUTSIDE
        padded = np.concatenate([[True], inside, [True]])  # The next window may begin with a span.
        return np.flatnonzero(padded[:-2] | inside | padded[2:])

    def _passages(self, text: str) -> Iterator[tuple[list[int], list[int], list[tuple[int, int]]]]:
        """Whole sentences, packed together: their token ids, each word's first token, and the words."""
        ids: list[int] = []
        firsts: list[int] = []
        words: list[tuple[int, int]] = []
        for sentence in split_sentences(text):
            encoding = self._model.tokenizer.encode(sentence.text, add_special_tokens=False)
            if ids and len(ids) + len(encoding) > min(_PACK, self._model.room):
                yield ids, firsts, words
                ids, firsts, words = [], [], []
            for first, start, end in _words(sentence.text, encoding):
                firsts.append(len(ids) + first)
                words.append((sentence.start + start, sentence.start + end))
            ids += encoding.ids
        if ids:
            yield ids, firsts, words


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    shares: np.ndarray = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _words(text: str, encoding: Any) -> list[tuple[int, int, int]]:
    """Each word's first token, start and end. A word never splits a grapheme.

    SentencePiece takes `Paris,` or a whole Chinese sentence for one word, so our own words cut them too.
    """
    graphemes = set(grapheme_boundaries(text))
    own_starts = {start for start, _ in word_spans(text)}
    words: list[tuple[int, int, int]] = []
    previous = None
    for token, ((start, end), word) in enumerate(zip(encoding.offsets, encoding.word_ids, strict=True)):
        while start < end and text[start].isspace():
            start += 1
        if start == end:
            continue
        while start not in graphemes:
            start -= 1
        while end not in graphemes:
            end += 1
        if not words or (start >= words[-1][2] and (word != previous or start in own_starts)):
            words.append((token, start, end))
        else:
            words[-1] = (words[-1][0], words[-1][1], max(end, words[-1][2]))
        previous = word
    return words
