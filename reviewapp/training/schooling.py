"""Training in a process of its own, which gives way to all else and takes its memory with it when it ends.

The two ends talk by pickle, over pipes that only they hold. No model file is ever a pickle.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any

from extraction.engines.learned.encodings import Encodings, text_digest
from extraction.errors import EngineError, InputError
from extraction.labels import Conventions, Label
from extraction.spans import Document, Flag, Span
from reviewapp.runtime import services

if TYPE_CHECKING:
    from extraction.engines.learned.appraisal import HeldOut
    from extraction.engines.learned.span_trainer import TrainingResult
    from reviewapp.training.stored_encodings import StoredEncodings

_MOST_DISPUTES = _MOST_CONTESTED = 100


@dataclass(frozen=True)
class Incumbent:
    data: bytes
    trained_on: frozenset[str]
    names: Mapping[str, str]  # What its labels are called now.


@dataclass(frozen=True)
class Assignment:
    taught: Sequence[Document]
    held_out: Sequence[Document]
    chosen: set[str]
    labels: Sequence[Label]
    encoder: str
    conventions: Conventions
    incumbent: Incumbent | None


@dataclass(frozen=True)
class Graduate:
    data: bytes
    facts: dict[str, Any]  # Fields of its ModelVersion.
    contest: tuple[float, float, int] | None  # Its F1, the incumbent's, and the documents that neither saw.


def school(
    assignment: Assignment, encodings: "StoredEncodings", progress: Callable[[float], None]
) -> Graduate:
    """If `progress` raises, the training is stopped."""
    command, pipe = services.python("reviewapp.training.schooling"), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=services.variables()) as child:
        assert child.stdin
        assert child.stdout
        try:
            _send(child.stdin, assignment)
            while True:
                match pickle.load(child.stdout):
                    case ("progress", share):
                        progress(share)
                    case ("get", digest, key):
                        _send(child.stdin, encodings.load(digest, key))
                    case ("put", digest, key, vectors):
                        encodings.save(digest, key, vectors)
                    case ("failed", cause):
                        raise InputError(cause)
                    case ("done", result):
                        return Graduate(*result)
        except (EOFError, BrokenPipeError):
            raise InputError("The training ended without a result, perhaps for lack of memory.") from None
        finally:
            child.kill()


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


@dataclass(frozen=True)
class _WorkersEncodings:
    """The training has no database of its own, and asks the worker that started it."""

    requests: IO[bytes]
    answers: IO[bytes]

    def get(self, text: str, key: str) -> bytes | None:
        _send(self.requests, ("get", text_digest(text), key))
        vectors: bytes | None = pickle.load(self.answers)
        return vectors

    def put(self, text: str, key: str, vectors: bytes) -> None:
        _send(self.requests, ("put", text_digest(text), key, vectors))


def _learn(assignment: Assignment, cache: Encodings, progress: Callable[[float], None]) -> tuple[Any, ...]:
    from extraction.engines.learned import train

    result = train(
        assignment.taught,
        held_out=assignment.held_out,
        chosen=assignment.chosen,
        labels=[label.name for label in assignment.labels],
        fields=[label for label in assignment.labels if label.field],
        conventions=assignment.conventions,
        encoder=assignment.encoder,
        cache=cache,
        progress=progress,
    )
    model = result.model
    facts = {
        "digest": model.digest,
        "labels": [*model.labels, *(field.name for field in model.fields)],
        "supported": list(model.supported),
        "scores": result.scores,
        "notes": list(result.notes),
        "disputes": _disputes(result.predictions),
    }
    return (
        model.to_bytes(),
        facts,
        _contest(assignment, result.predictions, cache) or _field_contest(assignment, result, cache),
    )


def _disputes(predictions: Sequence["HeldOut"]) -> list[dict[str, Any]]:
    def place(span: Span | None) -> list[Any] | None:
        return [span.start, span.end, span.label] if span else None

    found = [(dispute, held.document) for held in predictions for dispute in held.disputes]
    found.sort(key=lambda pair: -pair[0].strength)
    return [
        {"document": int(document.id or 0), "kind": d.kind, "strength": d.strength}
        | {"span": place(d.span), "instead": place(d.instead)}
        for d, document in found[:_MOST_DISPUTES]
    ]


def _contest(
    assignment: Assignment, predictions: Sequence["HeldOut"], cache: Encodings
) -> tuple[float, float, int] | None:
    """On the dev split if it was held out, or else on the documents read in full that are new to both."""
    from extraction.engines.learned import LearnedModel
    from extraction.scoring.metrics.scores import mark, score

    incumbent, dev = assignment.incumbent, {document.id for document in assignment.held_out}
    if incumbent is None:
        return None
    fair = [
        held
        for held in predictions
        if held.document.id not in incumbent.trained_on | assignment.chosen
        and (held.document.id in dev if dev else held.document.complete)
    ]
    old, names = LearnedModel.load(incumbent.data), incumbent.names

    def f1(found: Callable[["HeldOut"], Sequence[Span]]) -> float:
        marks = [
            mark(held.document, [s for s in found(held) if Flag.NEAR_MISS not in s.flags]) for held in fair
        ]
        return score(marks)["exact"]["f1"] or 0.0

    def by_incumbent(held: "HeldOut") -> list[Span]:
        return [replace(s, label=names[s.label]) for s in old.predict(held.document.text, names, cache=cache)]

    return (f1(lambda held: held.spans), f1(by_incumbent), len(fair)) if fair else None


def _field_contest(
    assignment: Assignment, result: "TrainingResult", cache: Encodings
) -> tuple[float, float, int] | None:
    """For a project of fields: on the latest documents that are new to the incumbent."""
    from extraction.engines.learned import LearnedModel
    from extraction.engines.learned.field_trainer import Case, answered
    from extraction.scoring.metrics.fields import shares_of

    if (incumbent := assignment.incumbent) is None:
        return None
    old, known = LearnedModel.load(incumbent.data), incumbent.trained_on | assignment.chosen
    fields = [field for field in old.fields if incumbent.names.get(field.name) == field.name]
    fair = [d for d in assignment.taught if d.id not in known and d.fields][-_MOST_CONTESTED:]
    counts = []
    for case in (Case.of(document, fields, assignment.conventions) for document in fair):
        rankings = old.rank(case.mentions, case.known, cache)
        for field in (field for field in fields if (case.id, field.name) in result.cells):
            counts.append(
                (*result.cells[case.id, field.name], *answered(field, case, rankings[field.name].choices))
            )
    if not counts:
        return None
    totals = [sum(column) for column in zip(*counts, strict=True)]
    return shares_of(*totals[:3])["f1"] or 0.0, shares_of(*totals[3:])["f1"] or 0.0, len(fair)


def _serve() -> None:
    os.nice(19)
    replies, reported = os.fdopen(os.dup(1), "wb"), 0.0
    os.dup2(2, 1)  # Whatever a library prints must not get among the replies.

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > 0.5:
            # It fails if the worker has died, which ends this process too.
            _send(replies, ("progress", float(share)))
            reported = time.monotonic()

    try:
        assignment, cache = pickle.load(sys.stdin.buffer), _WorkersEncodings(replies, sys.stdin.buffer)
        _send(replies, ("done", _learn(assignment, cache, progress)))
    except (InputError, EngineError) as error:
        _send(replies, ("failed", str(error)))


if __name__ == "__main__":
    _serve()
