"""A trained model: finding spans with it, and turning it into plain data and back."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from extraction.engines.learned import bundle
from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.decoding import NEAR_MISS, ScoredSection
from extraction.engines.learned.encoder import Encoder, load_encoder
from extraction.engines.learned.encodings import Encodings
from extraction.engines.learned.field_ranker import FieldRanker, rankers_from_part
from extraction.engines.learned.finder import NO_ENCODER, SpanFinder
from extraction.engines.learned.linker import Linker
from extraction.engines.learned.word_features import read_sections, read_words
from extraction.errors import EngineError, InputError
from extraction.fields.answers import Ranking
from extraction.fields.mentions import Mentions
from extraction.labels import Conventions
from extraction.records import Joins
from extraction.spans import UNPROVEN, Span

# The parts that a model may have.
SPANS = "spans"
FIELDS = "fields"
FIELD_TAGS = "field_tags"
LINKS = "links"


class LearnedModel:
    """Made by `train` or `load`, and never changed. It may be used from several threads."""

    def __init__(self, parts: Mapping[str, ModelPart]) -> None:
        self.parts = dict(parts)
        self._finder = None if FIELDS in parts and SPANS not in parts else SpanFinder.from_part(parts[SPANS])
        self._tagger = LearnedModel({SPANS: parts[FIELD_TAGS]}) if FIELD_TAGS in parts else None
        self._linker = Linker.from_part(parts[LINKS]) if LINKS in parts else None
        self._rankers: list[FieldRanker] = []
        self.conventions: Conventions | None = None  # Those under which its fields were learned.
        if FIELDS in parts:
            self._rankers, self.conventions = rankers_from_part(parts[FIELDS])
        self.labels = self._finder.labels if self._finder else ()
        self.fields = tuple(ranker.field for ranker in self._rankers)
        # The labels and fields whose scores held up on held-out documents.
        self.supported = self._finder.supported if self._finder else ()
        self.supported += tuple(ranker.field.name for ranker in self._rankers if ranker.supported)
        self.encoder = self._finder.encoder if self._finder else NO_ENCODER  # A hub name or a folder.

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> "LearnedModel":
        """Read a folder, a zip, or a zip's bytes. Raises InputError for a damaged or foreign one."""
        name = "The model" if isinstance(source, bytes) else str(source)
        parts = bundle.read_parts(
            source if isinstance(source, bytes) else Path(os.path.expanduser(source)), name
        )
        try:
            return cls(parts)
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{name} {bundle.damaged('its settings and weights do not fit together')}"
            ) from None

    def to_bytes(self) -> bytes:
        """Return the model as a zip, which `load` reads."""
        return bundle.zipped(bundle.files_of(self.parts))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a zip if the name ends in `.zip`, and else a folder. It replaces only another model."""
        bundle.write_files(bundle.files_of(self.parts), Path(path))

    @cached_property
    def digest(self) -> str:
        """A SHA-256 that is the same for the same content, whether that came from a folder or a zip."""
        return hashlib.sha256(bundle.files_of(self.parts)[bundle.MANIFEST]).hexdigest()

    def predict(
        self,
        text: str,
        labels: Collection[str] | None = None,
        *,
        near_miss: float = NEAR_MISS,
        cache: Encodings | None = None,
        encoder: str = "",
    ) -> list[Span]:
        """Return spans and near misses, not yet checked or routed. `encoder` names a copy of the model's own.

        Raises EngineError if the encoder cannot be had.
        """
        wanted = self.labels if labels is None else labels
        sections = self.score_sections(text, cache, encoder)
        found = [
            span for section in sections for span in section.suggest(text, self.labels, wanted, near_miss)
        ]
        return [
            span if span.label in self.supported else replace(span, flags=(*span.flags, UNPROVEN))
            for span in found
        ]

    def rank(
        self,
        mentions: Mentions,
        names: Collection[str],
        cache: Encodings | None = None,
        encoder: str = "",
    ) -> dict[str, Ranking]:
        """Return the likeliest values of those of these fields that it has learned."""
        rankers = [ranker for ranker in self._rankers if ranker.field.name in names]
        if not rankers:
            return {}
        words = read_words(mentions.text)
        tagged = self._tagger.predict(mentions.text, cache=cache, encoder=encoder) if self._tagger else []
        return {ranker.field.name: ranker.rank(mentions, words, tagged) for ranker in rankers}

    def join(self, text: str, spans: Sequence[Span]) -> Joins:
        """Propose links between these spans, and their attributes."""
        if self._linker is None:
            return Joins(spans)
        words = read_words(text)
        found = list(self._linker.pairings(text, words, spans))
        by_kind = {
            kind.name: [pairing for pairing in found if pairing.label == kind.name]
            for kind in self._linker.kinds
        }
        return Joins([self._linker.with_attributes(words, span) for span in spans], by_kind)

    def score_sections(
        self, text: str, cache: Encodings | None = None, encoder: str = ""
    ) -> Iterator[ScoredSection]:
        """Yield every span that the model considers, with its probability."""
        if self._finder is None:
            return
        loaded = self._load_encoder(self._finder, encoder)
        for words in read_sections(text):
            yield self._finder.score_section(words, loaded.encode(text, words, cache) if loaded else None)

    def _load_encoder(self, finder: SpanFinder, name: str) -> Encoder | None:
        if finder.ensemble is None:
            return None
        try:
            encoder = load_encoder(name or self.encoder)
        except (InputError, EngineError) as error:
            raise EngineError(
                f"This model needs the encoder that it was trained with. {error} "
                "The option `encoder` takes a folder with a copy."
            ) from error
        width = len(finder.ensemble.standardiser.centre)
        if (encoder.digest, encoder.width) != (finder.encoder_digest, width):
            raise EngineError(
                f"The encoder {name or self.encoder} has other weights than this model was trained with. "
                f"Set the option `encoder` to a copy of the original {self.encoder}, or train again."
            )
        return encoder
