"""A pretrained transformer on ONNX Runtime: loading it once, and reading tokens of any number in windows."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from extraction.engines.ner.architectures import INNER_STATE, UnusableModel, first_position, read_config
from extraction.engines.ner.folders import locate
from extraction.errors import EngineError

Loaded = TypeVar("Loaded")

_WINDOW = 256  # Tokens. Attention costs the square of this.
_loading = threading.Lock()


def load_once(make: Callable[[Path, str, int], Loaded], model: str, identity: str, precision: str) -> Loaded:
    """What `make` builds from the model's folder, a precision and a number of threads. Raises EngineError.

    One load for each process. The process id is in the key, as a session inherited over a fork hangs.
    """
    with _loading:
        return cast(Loaded, _load(make, model, identity, precision, os.getpid()))


@lru_cache(maxsize=4)
def _load(make: Callable[..., object], model: str, identity: str, precision: str, process: int) -> object:
    try:
        import onnxruntime  # noqa: F401
    except ImportError as error:
        raise EngineError(
            f"The model {model} needs ONNX Runtime, which has no build for Intel Macs or musl. Use another "
            "engine, or run Spanreview in a glibc Linux container."
        ) from error
    threads = _thread_count()
    folder = locate(model)
    try:
        with reading("its weights"):
            return make(folder, precision, threads)
    except UnusableModel as error:
        raise EngineError(f"The model {model} cannot be used: {error}.") from error


@contextmanager
def reading(what: str) -> Iterator[None]:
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


class Transformer:
    def __init__(self, folder: Path, graph: Callable[[], Path], threads: int) -> None:
        """`graph` may convert weights, which is slow, so it is called only once the tokenizer has loaded."""
        import onnxruntime

        config = read_config(folder)
        with reading("its tokenizer"):
            self.tokenizer = _read_tokenizer(folder)
        probe = self.tokenizer.encode("a")
        inner = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._opening, self._closing = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Failures reach the caller as exceptions.
        # Waiting threads would otherwise spin, and take the cores of the web server and other workers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(graph()),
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
        self.room = min(longest, _WINDOW) - len(self._opening) - len(self._closing)
        self._probe = probe.ids[inner[0] : inner[0] + 1]

    def width(self) -> int | None:
        """How many numbers the first output gives a token. None if it is not a row for each token."""
        output = self._read(self._probe)[0]
        return output.shape[1] if output.ndim == 2 and len(output) == 1 else None

    def slide(self, ids: list[int]) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Each stretch of tokens: its first one, and its outputs.

        Windows overlap, and a token is read from the one in which it has context on both sides.
        """
        margin = self.room // 8
        done = 0
        while done < len(ids):
            start = max(0, done - margin)
            end = start + self.room
            keep = len(ids) if end >= len(ids) else end - margin
            yield done, [output[done - start : keep - start] for output in self._read(ids[start:end])]
            done = keep

    def _read(self, ids: list[int]) -> list[np.ndarray]:
        """Each token's first output and, from a converted tagger, its inner state."""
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
