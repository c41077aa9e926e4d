"""Run a token classifier over a text of any length, and give each word its tags' probabilities."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import regex

from extraction.engines.ner.architectures import INNER_STATE, UnusableModel, first_position, read_config
from extraction.engines.ner.folders import graph_file, locate
from extraction.engines.ner.sketcher import fold
from extraction.errors import EngineError
from extraction.text.sentences import split_sentences
from extraction.text.words import grapheme_boundaries, word_spans

_WINDOW = 256  # Tokens. Attention costs the square of this.
_PACK = 128  # Neighbouring sentences share a window up to this many tokens.
_OUTSIDE = 0.995  # A word this likely to be in no span needs no state, unless its neighbour does.
# Blanked out: emoji, which models take for part of a name beside them, and lone surrogates, which
# the tokenizer refuses.
_UNREADABLE = regex.compile(
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Cs}][\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d]*"
)
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class Tagging:
    words: list[tuple[int, int]]
    probabilities: np.ndarray  # A row for each word, a column for each of the model's tags.
    states: dict[int, np.ndarray] = field(default_factory=dict)  # By word, to sketch spans from.


def load_tagger(model: str, identity: str, precision: str) -> "Tagger":
    """One load for each process. The process id is in the key, as a session inherited over a fork hangs."""
    with _loading:
        return _load(model, identity, precision, os.getpid())


@lru_cache(maxsize=3)
def _load(model: str, identity: str, precision: str, process: int) -> "Tagger":
    try:
        import onnxruntime  # noqa: F401
    except ImportError as error:
        raise EngineError(
            "The ner engine needs ONNX Runtime, which has no build for Intel Macs or musl. Use another "
            "engine, or run Spanreview in a glibc Linux container."
        ) from error
    threads = _thread_count()
    folder = locate(model)
    try:
        with _reading("its weights"):
            return Tagger(folder, precision, threads)
    except UnusableModel as error:
        raise EngineError(f"The model {model} cannot be used: {error}.") from error


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """A library's message may quote the file, and a user can name any folder. So only its kind is told."""
    try:
        yield
    except UnusableModel:
        raise
    except Exception as error:  # The tokenizer and the runtime raise plain Exception for a damaged file.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise UnusableModel(f"{what} could not be loaded ({cause})") from None


def _thread_count() -> int:
    if setting := os.environ.get("SPANREVIEW_NER_THREADS", "").strip():
        if not setting.isdecimal() or not 1 <= int(setting) <= 256:
            raise EngineError(f"SPANREVIEW_NER_THREADS is a whole number from 1 to 256, not {setting!r}.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 4)  # One window gains little from more.


class Tagger:
    def __init__(self, folder: Path, precision: str, threads: int) -> None:
        import onnxruntime

        with _reading("the labels (id2label) in its config.json"):
            config = read_config(folder)
            self.tags: list[str] = [config["id2label"][str(n)] for n in range(len(config["id2label"]))]
        with _reading("its tokenizer"):
            self._tokenizer = _read_tokenizer(folder)
        probe = self._tokenizer.encode("a")
        inner = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._opening, self._closing = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Failures reach the caller as exceptions.
        # Waiting threads would otherwise spin, and take the cores of the web server and other workers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph = str(graph_file(folder, precision))
        self._session = onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # On a CPU it is slower than the steps it fuses.
        )
        self._inputs = {
            i.name: np.int32 if "int32" in i.type else np.int64 for i in self._session.get_inputs()
        }
        first, *others = (output.name for output in self._session.get_outputs())
        self._outputs = [first, INNER_STATE] if INNER_STATE in others else [first]
        length = self._session.get_inputs()[0].shape[-1]
        self._fixed_length = length if isinstance(length, int) else 0
        self._padding = config.get("pad_token_id") or 0
        longest = self._fixed_length or config.get("max_position_embeddings", 512) - first_position(config)
        self._room = min(longest, _WINDOW) - len(self._opening) - len(self._closing)
        if self._read(probe.ids[inner[0] : inner[0] + 1])[0].shape != (1, len(self.tags)):
            raise UnusableModel("it does not give each token a score for each label in its config.json")

    def tag(self, text: str) -> Tagging:
        """Each word gets the probabilities of its first token, from exactly one window."""
        words: list[tuple[int, int]] = []
        rows = [np.empty((0, len(self.tags)))]
        states: dict[int, np.ndarray] = {}
        readable = _UNREADABLE.sub(lambda match: " " * len(match[0]), text)
        for ids, firsts, passage_words in self._passages(readable):
            tokens = np.array(firsts, int)
            for start, (logits, *inner) in self._slide(ids):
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
            encoding = self._tokenizer.encode(sentence.text, add_special_tokens=False)
            if ids and len(ids) + len(encoding) > min(_PACK, self._room):
                yield ids, firsts, words
                ids, firsts, words = [], [], []
            for first, start, end in _words(sentence.text, encoding):
                firsts.append(len(ids) + first)
                words.append((sentence.start + start, sentence.start + end))
            ids += encoding.ids
        if ids:
            yield ids, firsts, words

    def _slide(self, ids: list[int]) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Each stretch of tokens: its first one, and its outputs.

        Windows overlap, and a token is read from the one in which it has context on both sides.
        """
        margin = self._room // 8
        done = 0
        while done < len(ids):
            start = max(0, done - margin)
            end = start + self._room
            keep = len(ids) if end >= len(ids) else end - margin
            yield done, [output[done - start : keep - start] for output in self._read(ids[start:end])]
            done = keep

    def _read(self, ids: list[int]) -> list[np.ndarray]:
        """Each token's logits and, from a converted graph, its inner state."""
        tokens = [*self._opening, *ids, *self._closing]
        padding = max(0, self._fixed_length - len(tokens))
        values = {
            "input_ids": tokens + [self._padding] * padding,
            "attention_mask": [1] * len(tokens) + [0] * padding,
            "token_type_ids": [0] * (len(tokens) + padding),
        }
        if self._inputs.keys() - values.keys():
            raise UnusableModel("it asks for inputs other than text")
        feed = {name: np.array([values[name]], kind) for name, kind in self._inputs.items()}
        inner = slice(len(self._opening), len(self._opening) + len(ids))
        return [output[0][inner] for output in self._session.run(self._outputs, feed)]


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    shares: np.ndarray = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _read_tokenizer(folder: Path) -> Any:
    from tokenizers import BertWordPieceTokenizer, Tokenizer

    if (folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    elif (folder / "vocab.txt").is_file():
        settings = "tokenizer_config.json"
        options = read_config(folder, settings) if (folder / settings).is_file() else {}
        pieces = BertWordPieceTokenizer(
            str(folder / "vocab.txt"),
            lowercase=options.get("do_lower_case", True),
            strip_accents=options.get("strip_accents"),
            handle_chinese_chars=options.get("tokenize_chinese_chars", True),
        )
        tokenizer = Tokenizer.from_str(pieces.to_str())
    else:
        raise UnusableModel("it has neither tokenizer.json nor vocab.txt")
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # `[SEP]` in a document is text.
    return tokenizer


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
