"""Learning spans. Each fold leaves some documents out, and the calibrator learns from its mistakes there."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from extraction.engines.learned.calibrator import LabelledShortlist, fit_calibrator
from extraction.engines.learned.decoding import ScoredSection
from extraction.engines.learned.encoder import NAMED_ENCODERS, Encoder, encoder_for, load_encoder
from extraction.engines.learned.encodings import Encodings, text_digest
from extraction.engines.learned.finder import NO_ENCODER, Scorers, SpanFinder
from extraction.engines.learned.held_out import (
    HeldOut,
    Outcome,
    has_enough_rejections,
    label_shortlist,
    outcomes_of,
    score_held_out,
)
from extraction.engines.learned.lexicon import Lexicon
from extraction.engines.learned.linear import LinearScorer, feature_rows, fit_linear, select_features
from extraction.engines.learned.model import SPANS, LearnedModel
from extraction.engines.learned.network import Ensemble, Standardiser, fit_network
from extraction.engines.learned.training_set import SentenceBatch, TrainingSet, truth_codes
from extraction.engines.learned.word_features import Words, read_sections
from extraction.errors import EngineError, InputError
from extraction.spans import Document

MOST_LABELS = 100
_FOLDS = 4

Progress = Callable[[float], None]


@dataclass(frozen=True, slots=True)
class TrainingResult:
    model: LearnedModel
    scores: dict[str, Any]  # Held out, as `spanreview evaluate --json` gives them, with `calibration_error`.
    predictions: tuple[HeldOut, ...]  # For the training documents that a fold left out, and for `held_out`.
    documents: int  # How many it learned from.
    notes: tuple[str, ...]  # Sentences for the user.
    # By document and field, cross-validated: the values that are known, that were given, and that were right.
    cells: Mapping[tuple[str | None, str], tuple[int, int, int]] = field(default_factory=dict)
    outcomes: Sequence[Outcome] = ()  # Of its held-out predictions, for the supported labels and fields.


def train_spans(
    documents: Iterable[Document],
    *,
    held_out: Iterable[Document] = (),
    chosen: Collection[str] = (),
    labels: Sequence[str] | None = None,
    encoder: str = "",
    seed: int = 0,
    cache: Encodings | None = None,
    progress: Progress = lambda share: None,
) -> TrainingResult:
    """Train the part of a model that finds spans. `trainer.train` describes the arguments."""
    training = sorted(filter(_has_annotations, documents), key=_order)
    names = _labels(training, labels)
    notes = [
        f"No document has a span of {label}, so it was not learned."
        for label in labels or ()
        if label not in names
    ]
    wanted_encoder = encoder or encoder_for(document.text for document in training)
    encoder_name, loaded_encoder = _load_encoder(wanted_encoder, optional=not encoder, notes=notes)
    with TemporaryFile() as store:
        corpus = _Corpus(training, names, loaded_encoder, cache, store, stage_of(progress, 0, 0.2))
        scorers, shortlists = corpus.cross_validate(seed, stage_of(progress, 0.2, 0.9))
    use_partly_read = has_enough_rejections(training)
    usable = [
        sections if use_partly_read or document.complete is not False else []
        for document, sections in zip(training, shortlists, strict=True)
    ]
    calibrator = fit_calibrator([section for sections in usable for section in sections], len(names))
    predictions = list(corpus.predictions(shortlists, usable, stage_of(progress, 0.9, 0.95)))
    encoder_digest = loaded_encoder.digest if loaded_encoder else ""
    finder = SpanFinder(names, (), encoder_name, encoder_digest, scorers, calibrator)
    model = LearnedModel({SPANS: finder.to_part()})
    seen = {document.text for document in training}
    unseen = [document for document in held_out if _has_annotations(document) and document.text not in seen]
    tested = []
    for number, document in enumerate(unseen):
        progress(0.95 + 0.05 * number / len(unseen))
        tested.append(HeldOut.of(document, list(model.score_sections(document.text, cache)), names))
    score_partly_read = has_enough_rejections(training + unseen)
    from_folds = _evidence(predictions, chosen, score_partly_read)
    from_unseen = _evidence(tested, chosen, score_partly_read)
    scores, supported = score_held_out(from_folds + from_unseen, names)
    if from_folds and from_unseen:
        scores, _ = score_held_out(from_unseen, names)
    model = LearnedModel({SPANS: replace(finder, supported=supported).to_part()})
    progress(1)
    outcomes = outcomes_of(from_folds + from_unseen, supported)
    return TrainingResult(model, scores, (*predictions, *tested), len(training), tuple(notes), {}, outcomes)


class _Corpus:
    """The training documents, read, encoded and split into folds."""

    def __init__(
        self,
        documents: Sequence[Document],
        labels: Sequence[str],
        encoder: Encoder | None,
        cache: Encodings | None,
        store: IO[bytes],
        progress: Progress,
    ) -> None:
        self._documents = documents
        self._labels = labels
        self._folds = _assign_folds(documents, labels)
        self._sections: list[tuple[int, Words]] = []  # Each with the number of its document.
        for number, document in enumerate(documents):
            for words in read_sections(document.text):
                progress(number / len(documents))
                self._sections.append((number, words))
                if encoder:
                    store.write(encoder.encode(document.text, words, cache).tobytes())
        texts = [words for _, words in self._sections]
        codes = [truth_codes(documents[number], words, labels) for number, words in self._sections]
        self._training_set = TrainingSet(texts, codes, store, encoder.width if encoder else 0)

    def cross_validate(self, seed: int, progress: Progress) -> tuple[Scorers, list[list[LabelledShortlist]]]:
        """Return the folds' scorers as one, and each document's shortlists from the fold without it."""
        training_set = self._training_set
        fold_count = max(self._folds) + 1
        folds = np.array([self._folds[number] for number, _ in self._sections])
        lexicon = Lexicon.empty(len(self._labels))
        features = select_features(training_set)
        rows = np.concatenate([feature_rows(features, words) for words in training_set.texts])
        standardiser = self._standardiser()
        linears = []
        networks = []
        shortlists: list[list[LabelledShortlist]] = [[] for _ in self._documents]
        for fold in range(fold_count):
            random = np.random.default_rng([seed, fold])
            stage = stage_of(progress, fold / fold_count, (fold + 1) / fold_count)
            sentences = np.flatnonzero((folds[training_set.sections] != fold) | (fold_count == 1))
            batches, _ = self._batches(sentences, LINEAR, random, stage_of(stage, 0, 0.2))
            linears.append(fit_linear(features, rows, len(self._labels), batches, random))
            ensemble = None
            if standardiser:
                batches, steps = self._batches(sentences, NETWORK, random, stage_of(stage, 0.2, 1))
                networks.append(fit_network(training_set, standardiser, batches, steps, random))
                ensemble = Ensemble(standardiser, (networks[-1],))
            if fold_count == 1:  # No document was left out.
                break
            for index in np.flatnonzero(folds == fold):
                stage(1)
                number, words = self._sections[index]
                vectors = training_set.vectors(training_set.offsets[index], len(words))
                spans = Scorers(linears[-1], ensemble, lexicon).shortlist(words, vectors)
                shortlists[number].append(
                    label_shortlist(self._documents[number], words.edges, spans, self._labels)
                )
        linear = LinearScorer(features, np.mean([member.weights for member in linears], axis=0))
        ensemble = Ensemble(standardiser, tuple(networks)) if standardiser else None
        return Scorers(linear, ensemble, lexicon), shortlists

    def predictions(
        self,
        shortlists: Sequence[Sequence[LabelledShortlist]],
        usable: Sequence[Sequence[LabelledShortlist]],
        progress: Progress,
    ) -> Iterator[HeldOut]:
        """Yield each document's spans, from scorers and a calibrator that were fitted on the other folds."""
        edges: list[list[np.ndarray]] = [[] for _ in self._documents]
        for number, words in self._sections:
            edges[number].append(words.edges)
        fold_count = max(self._folds) + 1
        if fold_count == 1:
            return
        for fold in range(fold_count):
            progress(fold / fold_count)
            others = [
                section
                for sections, document_fold in zip(usable, self._folds, strict=True)
                if document_fold != fold
                for section in sections
            ]
            calibrator = fit_calibrator(others, len(self._labels))
            for number in np.flatnonzero(np.array(self._folds) == fold).tolist():
                pairs = zip(edges[number], shortlists[number], strict=True)
                sections = [
                    ScoredSection(places, labelled.spans, calibrator.probabilities(labelled.spans))
                    for places, labelled in pairs
                ]
                yield HeldOut.of(self._documents[number], sections, self._labels)

    def _standardiser(self) -> Standardiser | None:
        training_set = self._training_set
        if not training_set.width:
            return None
        sample = slice(None, None, len(training_set.indicators) // 10_000 + 1)
        sentences = zip(
            training_set.firsts[sample].tolist(), training_set.lengths[sample].tolist(), strict=True
        )
        return Standardiser.of(np.concatenate([training_set.vectors(*sentence) for sentence in sentences]))

    def _batches(
        self, sentences: np.ndarray, schedule: "Schedule", random: np.random.Generator, progress: Progress
    ) -> tuple[Iterator[SentenceBatch], int]:
        size, steps = schedule.plan(self._training_set.words_per_epoch(sentences))

        def reported() -> Iterator[SentenceBatch]:
            for step, batch in enumerate(islice(self._training_set.batches(sentences, size, random), steps)):
                progress(step / steps)
                yield batch

        return reported(), steps


@dataclass(frozen=True, slots=True)
class Schedule:
    """How long a scorer trains on 10,000 words. More words get fewer epochs, in larger batches."""

    epochs: float
    batch: int  # Words.

    def plan(self, words: int) -> tuple[int, int]:
        """Return the size of a batch, and the number of steps."""
        growth = words / 10_000
        size = int(self.batch * np.clip(growth**0.3, 0.5, 3))
        return size, max(60, round(self.epochs * min(growth**-0.3, 3) * words / size))


LINEAR = Schedule(epochs=12, batch=400)
NETWORK = Schedule(epochs=12, batch=250)


def _has_annotations(document: Document) -> bool:
    read = document.spans is not None and document.complete is not False
    return bool(document.text.strip() and (read or document.complete or document.spans or document.rejected))


def _order(document: Document) -> tuple[str, str]:
    """Return a sort key by which the order of the input makes no difference to the model."""
    decided = [
        sorted((span.start, span.end, span.label) for span in spans or ())
        for spans in (document.spans, document.rejected)
    ]
    return text_digest(document.text), repr((decided, document.complete is False))


def _labels(documents: Sequence[Document], wanted: Sequence[str] | None) -> tuple[str, ...]:
    present = {
        span.label
        for document in documents
        for span in document.spans or ()
        if not span.parts and document.text[span.start : span.end].strip()
    }
    names = sorted(present if wanted is None else present.intersection(wanted))
    if present and not names:
        raise InputError(f"No document has a span of those labels. They have: {', '.join(sorted(present))}.")
    if not names:
        raise InputError("There is nothing to learn from: no document has a span. Mark some first.")
    if len(names) > MOST_LABELS:
        raise InputError(
            f"A model learns up to {MOST_LABELS} labels, and these have {len(names)}. Choose some."
        )
    return tuple(names)


def _load_encoder(name: str, optional: bool, notes: list[str]) -> tuple[str, Encoder | None]:
    """Return an encoder's full name and the encoder. An `optional` one that cannot be had adds a note."""
    if name == NO_ENCODER:
        return name, None
    try:
        return NAMED_ENCODERS.get(name, name), load_encoder(name)
    except EngineError as error:
        if not optional:
            raise
        notes.append(
            f"It learned from the words alone, which is less accurate, as it had no encoder. {error}"
        )
        return NO_ENCODER, None


def _assign_folds(documents: Sequence[Document], labels: Sequence[str]) -> list[int]:
    """Return each document's fold. Copies of a text stay together, and too few texts make one fold."""
    marked = {
        document.text for document in documents if any(span.label in labels for span in document.spans or ())
    }
    texts = sorted(
        dict.fromkeys(document.text for document in documents), key=lambda text: text not in marked
    )
    fold_count = _FOLDS if len(marked) >= 2 * _FOLDS else 1
    folds = {text: place % fold_count for place, text in enumerate(texts)}
    return [folds[document.text] for document in documents]


def _evidence(
    predictions: Sequence[HeldOut], chosen: Collection[str], use_partly_read: bool
) -> list[HeldOut]:
    """Keep the documents that are an unbiased test of the model."""
    return [
        held
        for held in predictions
        if held.document.id not in chosen and (use_partly_read or held.document.complete is not False)
    ]


def stage_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a stage's progress as the part of the whole from `start` to `end`."""
    return lambda share: progress(start + (end - start) * share)
