"""The process that trains a model. See reviewapp.training.subprocess_training, which starts it."""

import os
import pickle
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO, Any

from extraction.engines.learned.encodings import Encodings, text_digest
from extraction.engines.learned.held_out import HeldOut
from extraction.engines.learned.trainer import train
from extraction.errors import EngineError, InputError
from extraction.scoring.sample.trust import band_of
from extraction.spans import Span
from reviewapp.training.model_comparison import compare_fields, compare_spans
from reviewapp.training.subprocess_training import TrainedModel, TrainingRequest, send

_MOST_DISPUTES = 100


@dataclass(frozen=True)
class _WorkersEncodings:
    """The training has no database of its own, and asks the worker that started it."""

    requests: IO[bytes]
    answers: IO[bytes]

    def get(self, text: str, key: str) -> bytes | None:
        send(self.requests, ("get", text_digest(text), key))
        vectors: bytes | None = pickle.load(self.answers)
        return vectors

    def put(self, text: str, key: str, vectors: bytes) -> None:
        send(self.requests, ("put", text_digest(text), key, vectors))


def _train(request: TrainingRequest, cache: Encodings, progress: Callable[[float], None]) -> TrainedModel:
    result = train(
        request.train,
        held_out=request.held_out,
        chosen=request.chosen,
        labels=[label.name for label in request.labels],
        fields=[label for label in request.labels if label.field],
        lists=request.lists,
        conventions=request.conventions,
        encoder=request.encoder,
        cache=cache,
        progress=progress,
    )
    model = result.model
    outcomes = Counter((band_of(confidence), is_right) for confidence, is_right in result.outcomes)
    facts = {
        "digest": model.digest,
        "labels": [*model.labels, *(field.name for field in model.fields)],
        "supported": list(model.supported),
        "scores": result.scores,
        "outcomes": [[*outcome, count] for outcome, count in outcomes.items()],
        "notes": list(result.notes),
        "disputes": _disputes(result.predictions),
    }
    comparison = compare_spans(request, result.predictions, cache) or compare_fields(request, result, cache)
    return TrainedModel(model.to_bytes(), facts, comparison)


def _disputes(predictions: Sequence[HeldOut]) -> list[dict[str, Any]]:
    def place(span: Span | None) -> list[Any] | None:
        return [span.start, span.end, span.label] if span else None

    found = [(dispute, held.document) for held in predictions for dispute in held.disputes]
    found.sort(key=lambda pair: -pair[0].strength)
    return [
        {"document": int(document.id or 0), "kind": d.kind, "strength": d.strength}
        | {"span": place(d.span), "instead": place(d.instead)}
        for d, document in found[:_MOST_DISPUTES]
    ]


def _serve() -> None:
    os.nice(19)
    replies, reported = os.fdopen(os.dup(1), "wb"), 0.0
    os.dup2(2, 1)  # Whatever a library prints must not get among the replies.

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > 0.5:
            # It fails if the worker has died, which ends this process too.
            send(replies, ("progress", float(share)))
            reported = time.monotonic()

    try:
        request, cache = pickle.load(sys.stdin.buffer), _WorkersEncodings(replies, sys.stdin.buffer)
        send(replies, ("done", _train(request, cache, progress)))
    except (InputError, EngineError) as error:
        send(replies, ("failed", str(error)))


if __name__ == "__main__":
    _serve()
