"""Training in a process of its own, which gives way to all else and takes its memory with it when it ends.

The two ends talk by pickle, over pipes that only they hold. No model file is ever a pickle.
"""

import pickle
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from extraction.errors import InputError
from extraction.labels import Conventions, Label
from extraction.records.choices import ChoiceList
from extraction.spans import Document
from reviewapp.runtime import services

if TYPE_CHECKING:
    from reviewapp.training.stored_encodings import StoredEncodings


@dataclass(frozen=True)
class ModelInUse:
    data: bytes
    trained_on: frozenset[str]


@dataclass(frozen=True)
class TrainingRequest:
    train: Sequence[Document]
    held_out: Sequence[Document]
    chosen: set[str]
    labels: Sequence[Label]
    encoder: str
    conventions: Conventions
    lists: Mapping[str, ChoiceList]
    in_use: ModelInUse | None


class Comparison(NamedTuple):
    """A new model beside the one in use, on documents that neither has seen."""

    f1: float
    f1_in_use: float
    documents: int


@dataclass(frozen=True)
class TrainedModel:
    data: bytes
    facts: dict[str, Any]  # Fields of its ModelVersion.
    comparison: Comparison | None


def train_in_subprocess(
    request: TrainingRequest, encodings: "StoredEncodings", progress: Callable[[float], None]
) -> TrainedModel:
    """If `progress` raises, the training is stopped."""
    command, pipe = services.python("reviewapp.training.training_process"), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=services.variables()) as child:
        assert child.stdin
        assert child.stdout
        try:
            send(child.stdin, request)
            while True:
                match pickle.load(child.stdout):
                    case ("progress", share):
                        progress(share)
                    case ("get", digest, key):
                        send(child.stdin, encodings.load(digest, key))
                    case ("put", digest, key, vectors):
                        encodings.save(digest, key, vectors)
                    case ("failed", cause):
                        raise InputError(cause)
                    case ("done", TrainedModel() as result):
                        return result
        except (EOFError, BrokenPipeError):
            raise InputError("The training ended without a result, perhaps for lack of memory.") from None
        finally:
            child.kill()


def send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
