"""Words that a person verified are suggested wherever else they occur, until a model has learned them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from extraction import spans as values
from extraction.labels import Label
from extraction.pipeline import Pipeline
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, pipeline_input
from reviewapp.documents.excerpts import excerpts
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.review.models import Span
from reviewapp.runs.models import Run
from reviewapp.runs.router import router_of
from reviewapp.runs.store import Store
from reviewapp.training.engine import learns
from reviewapp.training.models import JudgedPhrase

SUGGESTIONS = "suggestions"  # Their run's fingerprint, and its engine's name.
FLAG = "SEEN_BEFORE"
_LONGEST, _MOST_PHRASES = 120, 20_000
_MOST_IN_A_SEARCH = 200

Phrase = tuple[str, str]  # A label, and words.


def _one_line(text: str) -> str:
    return " ".join(text.split())


def suggested_labels(project: Project) -> list[str]:
    """The rules already find what has a type of value, and a field is not every mention of its words."""
    labels = project.labels.filter(value_type="") if "rules" in project.engines else project.labels.all()
    return list(labels.filter(field="").values_list("name", flat=True))


def store_judged(project: Project, span_ids: Collection[int]) -> set[Phrase]:
    """Bring these spans' phrases up to date. Gives each phrase about which something may have changed."""
    earlier = JudgedPhrase.objects.filter(span_id__among=span_ids)
    touched = set(earlier.values_list("label", "words"))
    earlier.delete()
    settled = Span.objects.filter(id__among=span_ids, status__in=("verified", "rejected"), parts=[])
    spans = [s for s in settled.filter(label__in=suggested_labels(project)) if s.end - s.start <= _LONGEST]
    texts = excerpts((span.document_id, span.start, span.end) for span in spans)
    judged = [
        JudgedPhrase(
            project=project,
            document_id=span.document_id,
            span_id=span.id,
            label=span.label,
            words=_one_line(window.text[span.start - window.offset : span.end - window.offset]),
            verified=span.status == "verified",
        )
        for span in spans
        if (window := texts.get(span.document_id))
    ]
    JudgedPhrase.objects.bulk_create(judged, batch_size=1000)
    return touched | {(phrase.label, phrase.words) for phrase in judged}


def phrases(project: Project, words: Collection[str] | None = None) -> dict[Phrase, float]:
    """Those verified more often than rejected, and lately enough that the model in use cannot know them.

    Each has the chance that another occurrence is right, by Laplace's rule.
    """
    known = project.versions.filter(active=True).values_list("last_phrase", flat=True).first() or 0
    judged = JudgedPhrase.objects.filter(project=project)
    fresh = judged.filter(id__gt=known, verified=True).values("words") if words is None else words
    tallies = judged.filter(words__in=fresh).values_list("label", "words")
    counted = tallies.annotate(kept=Count("id", filter=Q(verified=True)), all=Count("id")).order_by("-kept")
    return {
        (label, text): (kept + 1) / (total + 2)
        for label, text, kept, total in counted[:_MOST_PHRASES]
        if 2 * kept > total and any(map(str.isalnum, text))
    }


def documents_with(project: Project, words: Collection[str]) -> QuerySet[Document]:
    """The documents, not yet read in full, in which any of these may occur."""
    unread = documents_of(project).filter(complete=False, state=Document.State.DONE)
    if len(words) > _MOST_IN_A_SEARCH:
        return unread
    longest = (max(re.findall(r"\w+", text), key=len, default="") for text in words)
    return unread.filter(text__iregex="|".join(sorted(set(longest))))


def suggest(project: Project, documents: Mapping[int, Document], known: Mapping[Phrase, float]) -> None:
    """Add the phrases to these locked documents, for review."""
    terms = defaultdict(list)
    for label, text in known:
        terms[label].append(text)
    types = dict(project.labels.filter(name__in=terms).values_list("name", "value_type"))
    labels = [Label(name, value_type=kind, terms=tuple(sorted(terms[name]))) for name, kind in types.items()]
    pipeline = Pipeline.of([], labels, project.conventions)
    chances = {(label, text.casefold()): chance for (label, text), chance in known.items()}
    unread = Document.objects.filter(id__among=documents, complete=False).only(*PIPELINE_FIELDS)
    found = {
        document.id: [_suggestion(s, chances) for s in spans if values.Flag.INEXACT_MATCH not in s.flags]
        for document in (unread if labels else ())
        if (spans := pipeline.run(pipeline_input(document)).spans)
    }
    if found:
        store = _store(project, [documents[id] for id in found], sum(map(len, found.values())))
        if sum([store.suggest(documents[id], spans) for id, spans in found.items()]):
            store.commit("spans.suggested")


def suggest_in_processed(project: Project, documents: Mapping[int, Document]) -> None:
    if learns(project) and (known := phrases(project)):
        suggest(project, documents, known)


def with_suggestions(project: Project, words: Collection[str]) -> QuerySet[Document]:
    return documents_with(project, words).filter(Exists(_suggested(project).filter(document=OuterRef("id"))))


def withdraw(project: Project, documents: Mapping[int, Document], gone: Iterable[Phrase]) -> None:
    """Retire the waiting suggestions of phrases that were undone, or that people now mostly reject."""
    unwanted = {(label, text.casefold()) for label, text in gone}
    spans = list(_suggested(project).filter(document__among=documents))
    texts = excerpts((span.document_id, span.start, span.end) for span in spans)
    unwanted_ids = set()
    for span in spans:
        window = texts[span.document_id]
        words = _one_line(window.text[span.start - window.offset : span.end - window.offset])
        if (span.label, words.casefold()) in unwanted:
            unwanted_ids.add(span.id)
    if unwanted_ids:
        store = _store(project, list(documents.values()), 0)
        for answer in (answer for id in documents for answer in store.writer.everything(id)):
            if answer.id in unwanted_ids:
                answer.status = Span.Status.RETIRED
        store.commit("suggestions.withdrawn")


def _suggested(project: Project) -> QuerySet[Span]:
    waiting = Span.objects.filter(project=project, status=Span.Status.NEEDS_REVIEW, settled="")
    return waiting.filter(prediction__run__fingerprint=SUGGESTIONS)


def _suggestion(span: values.Span, chances: Mapping[Phrase, float]) -> values.Span:
    chance = round(chances.get((span.label, _one_line(span.text).casefold()), 0.5), 3)
    scores = {"confidence": chance, "start_confidence": None, "end_confidence": None}
    return replace(span, flags=(*span.flags, FLAG), engines=(SUGGESTIONS,), **scores)  # type: ignore[arg-type]


def _store(project: Project, documents: list[Document], room: int) -> Store:
    defaults = {"engines": {SUGGESTIONS: "1"}, "settings": {}}
    run = Run.objects.get_or_create(project=project, fingerprint=SUGGESTIONS, defaults=defaults)[0]
    return Store(router_of(project), run, documents, room)
