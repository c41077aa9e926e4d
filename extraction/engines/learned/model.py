"""A trained model: finding spans with it, and turning it into plain data and back."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from extraction.engines.learned import bundle
from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.class_features import Sentences, Spellings
from extraction.engines.learned.classifier import answer_of, as_stated, classifiers_from_part, has_list
from extraction.engines.learned.decoding import NEAR_MISS, ScoredSection
from extraction.engines.learned.encoder import Encoder, load_encoder
from extraction.engines.learned.encodings import Encodings
from extraction.engines.learned.field_candidates import CandidateReader
from extraction.engines.learned.field_ranker import FieldRanker, pooled_ranking, rankers_from_part
from extraction.engines.learned.finder import NO_ENCODER, SpanFinder
from extraction.engines.learned.label_names import LabelNames
from extraction.engines.learned.linker import Linker
from extraction.engines.learned.word_features import read_sections, read_words
from extraction.errors import EngineError, InputError
from extraction.fields.answers import FOUND, Ranking
from extraction.fields.mentions import Mentions
from extraction.labels import Conventions, Label
from extraction.records.cells import Stated
from extraction.records.making import Joins
from extraction.records.schema import Schema
from extraction.spans import Span

# The parts that a model may have.
SPANS = "spans"
FIELDS = "fields"
FIELD_TAGS = "field_tags"
CLASSES = "classes"
LINKS = "links"
NAMES = "names"


class LearnedModel:
    """Made by `train` or `load`, and never changed. It may be used from several threads."""

    def __init__(self, parts: Mapping[str, ModelPart]) -> None:
        self.parts = dict(parts)
        self._names = LabelNames.from_part(parts[NAMES]) if NAMES in parts else LabelNames()
        has_only_fields = SPANS not in parts and (FIELDS in parts or CLASSES in parts)
        self._finder = None if has_only_fields else SpanFinder.from_part(parts[SPANS])
        self._tagger = LearnedModel({SPANS: parts[FIELD_TAGS]}) if FIELD_TAGS in parts else None
        self._linker = Linker.from_part(parts[LINKS], self._names) if LINKS in parts else None
        self._rankers: list[FieldRanker] = []
        self.conventions: Conventions | None = None  # Those under which its fields were learned.
        if FIELDS in parts:
            self._rankers, self.conventions = rankers_from_part(parts[FIELDS])
        self._classifiers = classifiers_from_part(parts[CLASSES]) if CLASSES in parts else []
        self._trained_fields = [(own.field, own.supported) for own in self._rankers]
        self._trained_fields += [(own.field, own.supported) for own in self._classifiers]
        self._trained_labels = self._finder.labels if self._finder else ()
        self.labels = self._names.distinct(self._trained_labels)
        self.fields = self._present_fields()
        self.supported = self._supported()
        self.encoder = self._finder.encoder if self._finder else NO_ENCODER  # A hub name or a folder.

    def _present_fields(self) -> tuple[Label, ...]:
        """Return the fields under their present names. Merged ones take the type of the first."""
        fields: dict[str, Label] = {}
        for field, _ in self._trained_fields:
            if name := self._names.present(field.name):
                fields.setdefault(name, replace(field, name=name))
        return tuple(fields.values())

    def _supported(self) -> tuple[str, ...]:
        """Return the labels and fields whose scores held up on held-out documents, in all merged parts."""
        supported = list(self._finder.supported) if self._finder else []
        supported += [field.name for field, is_supported in self._trained_fields if is_supported]
        trained = [*self._trained_labels, *(field.name for field, _ in self._trained_fields)]
        unproven = self._names.distinct(label for label in trained if label not in supported)
        return tuple(name for name in self._names.distinct(supported) if name not in unproven)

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

    def renamed(self, names: Mapping[str, str]) -> "LearnedModel":
        """Return the same model with its labels and fields under new names.

        `names` maps present names to new ones, all at once, and a label that it leaves out keeps its name.
        An empty new name drops the label's output, and labels that get the same name are merged. Kinds of
        link and attributes keep their own names, and follow their labels.
        """
        trained = {*self._trained_labels, *(field.name for field, _ in self._trained_fields)}
        if self._linker:
            trained |= self._linker.trained_labels
        new_names = self._names.after(names, trained)
        parts = {name: part for name, part in self.parts.items() if name != NAMES}
        if new_names.changed:
            parts[NAMES] = new_names.to_part()
        return LearnedModel(parts)

    @property
    def former_labels(self) -> dict[str, str]:
        """What has become of each name that it was trained with, and that it no longer gives."""
        given = {*self.labels, *(field.name for field in self.fields)}
        return {old: new for old, new in self._names.changed.items() if old not in given}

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
        if self._finder is None:
            return []
        wanted = self.labels if labels is None else labels
        trained = self._finder.labels
        present = [self._names.present(label) for label in trained]
        unproven = {index for index, label in enumerate(trained) if label not in self._finder.supported}
        return [
            span
            for section in self.score_sections(text, cache, encoder)
            for span in section.suggest(text, present, wanted, near_miss, unproven)
        ]

    def rank(
        self,
        mentions: Mentions,
        names: Collection[str],
        cache: Encodings | None = None,
        encoder: str = "",
    ) -> dict[str, Ranking]:
        """Return the likeliest values of those of these fields that it has learned."""
        fields = [field for field in self.fields if field.name in names and field.is_read]
        if not fields:
            return {}
        reader = CandidateReader(mentions)
        tagged = self._tagger.predict(mentions.text, cache=cache, encoder=encoder) if self._tagger else []
        rankings = {}
        for field in fields:
            own = [ranker for ranker in self._rankers if self._names.present(ranker.field.name) == field.name]
            ranked = [ranker.rank(reader, tagged) for ranker in own]
            rankings[field.name] = pooled_ranking(field, mentions, ranked)
        return rankings

    def judge(self, text: str, schema: Schema) -> dict[str, list[Stated]]:
        """Return its word on those of the schema's choices and yes-or-no fields that it has learned.

        Where it can say nothing likely about an uploaded list, it leaves that to the list's own matching.
        """
        asked = defaultdict(list)
        for classifier in self._classifiers:
            field = schema.labels.get(self._names.present(classifier.field.name))
            if field and classifier.can_answer(field):
                asked[field].append(classifier)
        if not (asked and text.strip()):
            return {}
        words = read_words(text)
        sentences = Sentences.of(words)
        cells = {}
        for field, classifiers in asked.items():
            choices = schema.choices_of(field.name)
            judgements = [
                judgement
                for own in classifiers
                for judgement in own.judgements(sentences, Spellings.of(own.field, choices, text, words))
            ]
            answer = answer_of(field, choices, judgements)
            # Its confidences say nothing of an entry that was added since.
            supported = all(own.supported and {*field.choices} <= {*own.field.choices} for own in classifiers)
            if any(one.confidence >= FOUND or not has_list(field) for one in answer):
                cells[field.name] = [as_stated(one, supported) for one in answer]
        return cells

    def join(self, text: str, spans: Sequence[Span]) -> Joins:
        """Propose links between these spans, and their attributes."""
        if self._linker is None:
            return Joins(spans)
        words = read_words(text)
        found = list(self._linker.pairings(text, words, spans))
        by_kind = {
            kind.name: [pairing for pairing in found if pairing.label == kind.name]
            for kind in self._linker.present_kinds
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
