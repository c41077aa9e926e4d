"""Storing a model version, and putting one to use."""

from dataclasses import replace
from datetime import datetime

from django.db.models import Max, QuerySet
from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from extraction.engines.learned import is_version_of
from extraction.scoring.sample.trust import Tally
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.projects.policies import revise_trust
from reviewapp.projects.trust import Trust
from reviewapp.runs.batches import schedule
from reviewapp.training.engine import present_names, present_zip
from reviewapp.training.models import DealtDocument, ModelVersion
from reviewapp.training.subprocess_training import Comparison, TrainedModel
from reviewapp.training.training_data import TrainingData

_NOISE = 0.01
_STILL_THERE = 0.9  # Of the documents that it learned from, for its record on them to count.
_HELD_OUT = 500  # Documents.
_RETIRED = "That version was retired, because it learned from a document that has been erased."


def versions_of(project: Project) -> QuerySet[ModelVersion]:
    return project.versions.defer("data", "disputes").order_by("version")


def find_version(project: Project, number: int) -> ModelVersion:
    if found := versions_of(project).filter(version=number).first():
        return found
    raise Http404("The project has no such model version.")


def usable(version: ModelVersion) -> ModelVersion:
    if version.retired:
        raise ConflictError(_RETIRED)
    return version


def store(
    project: Project, training_data: TrainingData, trained: TrainedModel, began: datetime, last_phrase: int
) -> ModelVersion:
    """Call it with the project locked, which keeps an erasure from coming in between."""
    train = [int(document.id or 0) for document in training_data.train]
    read = [*train, *(int(document.id or 0) for document in training_data.held_out)]
    if documents_of(project).filter(id__among=read).count() < len(read):
        raise ConflictError(
            "A document that it learned from was removed meanwhile, so the model was dropped."
        )
    return project.versions.create(
        version=project.versions.aggregate(last=Max("version", default=0))["last"] + 1,
        data_digest=training_data.digest,
        data=trained.data,
        size=len(trained.data),
        trained_on=train,
        spans=sum(len(document.spans or ()) for document in training_data.train),
        last_phrase=last_phrase,
        created_at=began,
        **trained.facts,
    )


def _noise(comparison: Comparison) -> float:
    """An F1 that is lower by no more than this is no worse. Among few documents, one can make that much."""
    return max(_NOISE, 1 / (2 * comparison.documents))


def why_hold_back(project: Project, comparison: Comparison | None) -> str:
    """Empty if a new version may go into use without an admin's word."""
    if _certificates(project):
        return "The certificate in force belongs to the engines as they are, so it waits for an admin."
    if project.inspections.filter(state="open").exists():
        return "An inspection was open, whose sample it would have changed."
    in_use = versions_of(project).filter(active=True).first()
    outdated = in_use and documents_of(project).filter(id__among=in_use.trained_on).count() < in_use.documents
    if in_use and not outdated and comparison and comparison.f1 < comparison.f1_in_use - _noise(comparison):
        return (
            f"On {comparison.documents:,} documents that neither had seen, its F1 was "
            f"{comparison.f1:.3f}, and that of version {in_use.version} was {comparison.f1_in_use:.3f}."
        )
    return ""


def activate(version: ModelVersion, user: User | None) -> None:
    """Call it in a transaction. The documents that nobody has read in full get the version's spans.

    So do the latest of the others that it did not learn from, where people's decisions show how good it is.
    """
    project = Project.objects.select_for_update(no_key=True, of=["self"]).get(id=version.project_id)
    if usable(find_version(project, version.version)).active:
        return
    project.versions.filter(active=True).update(active=False)
    project.versions.filter(id=version.id).update(active=True, held_back="")
    version.active, version.held_back = True, ""
    # Nobody asked to pay a language model for every document again.
    if user or "llm" not in project.engines:
        done = documents_of(project).filter(state=Document.State.DONE).values_list("id", "length")
        held_out = (
            done.filter(complete=True).exclude(id__among=version.trained_on).order_by("-id")[:_HELD_OUT]
        )
        lengths = dict(sorted([*held_out, *done.filter(complete=False)]))
        schedule(project, lengths, engines=True, turn=1, sparing=user is None)
    data = {"version": version.version, "digest": version.digest}
    chain.append(project, "model.activated", actor=user.username if user else "", data=data)
    why = f"The certificate does not cover version {version.version} of the model."
    for source, trust in _certificates(project).items():
        revise_trust(
            project=project, user=None, source=source, was=trust, now=replace(trust, threshold=None, why=why)
        )


def _certificates(project: Project) -> dict[int, Trust]:
    """The trust in a version that an admin asked for. What a version earns by itself holds no other back."""
    return {
        source: trust
        for source, trust in project.policy.trusted.items()
        if trust.asked and trust.threshold is not None and "learned" in trust.engines
    }


def download(project: Project, user: User, number: int) -> HttpResponse:
    version = usable(find_version(project, number))
    data = present_zip(version)
    chain.append(project, "model.exported", actor=user.username, data={"version": number})
    name = content_disposition_header(True, f"{project.slug}-model-{number}.zip") or ""
    return HttpResponse(data, "application/zip", headers={"Content-Disposition": name})


def unfair_documents(project: Project, name: str) -> set[int]:
    """Those that are no evidence about the version of this name: it learned from them, or an earlier version
    had them dealt for its doubt."""
    doubted = DealtDocument.objects.filter(project=project, for_doubt=True).values_list("document", flat=True)
    return set(doubted).union(*_named(project, name).values_list("trained_on", flat=True))


def held_out_record(project: Project, name: str) -> tuple[Tally, set[str]]:
    """How the version of this name did where it was trained without the document, and on which labels."""
    tally, version = Tally(), _named(project, name).defer("data", "disputes").last()
    if version is None or not version.outcomes:
        return tally, set()
    if documents_of(project).filter(id__among=version.trained_on).count() < _STILL_THERE * version.documents:
        return tally, set()
    for band, is_right, count in version.outcomes:
        tally.add(band, is_right, count)
    names = present_names(version)
    return tally, {names[label] for label in version.supported} - {""}


def _named(project: Project, name: str) -> QuerySet[ModelVersion]:
    """Also under the name that an earlier release gave it, whose answers may still stand."""
    digests = project.versions.values_list("id", "digest")
    return project.versions.filter(id__in=[id for id, digest in digests if is_version_of(name, digest)])
