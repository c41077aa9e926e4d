"""Renaming a label, merging it into another, and removing it."""

from collections import Counter
from dataclasses import asdict, replace

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.http import Http404

from extraction.errors import InputError
from extraction.labels import TABLE, Label
from extraction.records.names import is_column
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.relabellers import Relabelling, relabel, relabel_settings
from reviewapp.documents.texts import documents_of, lock_stored, stored_documents
from reviewapp.errors import ConflictError
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Job, Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project, Renaming
from reviewapp.projects.setup import check_label
from reviewapp.removal.impacts import Impact, impact_on, refuse_if_held
from reviewapp.removal.models import Removal
from reviewapp.removal.sight import hide_label
from reviewapp.review.models import Answer, Span

RENAME, MERGE, REMOVE = KINDS = ("label.rename", "label.merge", "label.remove")
RESTORE = "removal.restore"  # It takes its turn with them, since it may bring a label back.


def kind_of(project: Project, new: str | None) -> str:
    """`new` is None for a removal, here and below."""
    if new is None:
        return REMOVE
    return MERGE if project.labels.filter(name=new).exists() else RENAME


def preview(project: Project, name: str, new: str | None) -> Impact:
    _check(project, name, new)
    return impact_on(project, _documents_with(project, name), _spans_with(project, name))


def start(*, project: Project, user: User, name: str, new: str | None, key: str | None = None) -> Operation:
    if earlier := lifecycle.started_with(key, *KINDS, project=project, user=user):
        return earlier
    _check(project, name, new)
    refuse_if_held(project, _documents_with(project, name))
    arguments = {"name": name} | ({"new": new} if new else {})
    return lifecycle.start(kind_of(project, new), project=project, user=user, arguments=arguments, key=key)


def _check(project: Project, name: str, new: str | None) -> None:
    """Spans can outlast their label, if a change failed half way. Asking again then finishes it."""
    if "\0" in name or not (project.labels.filter(name=name).exists() or _spans_with(project, name).exists()):
        raise Http404("The project has no such label.")
    if new is None and not project.labels.exclude(name=name).exists():
        raise InputError("A project needs at least one label. Add another first, or rename this one.")
    own = project.labels.filter(name__in=[name, new], value_type=TABLE)
    if is_column(name) or is_column(new or "") or own.exists():
        raise InputError("A table and its columns are changed with the schema.")
    if new == name:
        raise InputError(f"The label is already called {name}.")
    if new is not None:
        check_label(Label(new), 0)


def _spans_with(project: Project, name: str) -> QuerySet[Answer]:
    return Answer.objects.filter(project=project, label=name, owner=None).exclude(status=Span.Status.RETIRED)


def _documents_with(project: Project, name: str) -> QuerySet[Document]:
    return documents_of(project).filter(id__in=_spans_with(project, name).values("document"))


def carry_out(work: Work, name: str, new: str | None) -> Counter[str]:
    """The label changes first, so that nothing new takes the old name. Then every document follows."""
    project = work.project
    processing = project.jobs.filter(kind__in=["read", "process"]).exclude(state=Job.State.FAILED)
    if "renaming" not in work.checkpoint:
        work.wait_for(lifecycle.running(project, *KINDS, RESTORE).filter(id__lt=work.operation.id))
        work.wait_for(processing)
        with work.step(binding=True):
            work.checkpoint["renaming"] = _change_label(work, name, new).id
            work.checkpoint["begun"] = list(processing.values_list("id", flat=True))
    work.wait_for(processing.filter(id__among=work.checkpoint["begun"]))

    def follow(documents: dict[int, Document]) -> Counter[str]:
        if new is None:
            return hide_label(work.operation.removal, work.user, documents, name)
        return _relabel(work, Relabelling(project, name, new, documents, merges=work.operation.kind == MERGE))

    counts = work.over_documents(stored_documents(project), follow, size=200, lock=lock_stored)
    with work.step():
        project.renamings.filter(id=work.checkpoint["renaming"]).update(ended_at=Now())
    return counts


def _change_label(work: Work, name: str, new: str | None) -> Renaming:
    project = work.project
    Project.objects.select_for_update(no_key=True).get(id=project.id)
    project.refresh_from_db()
    _check(project, name, new)
    refuse_if_held(project, _documents_with(project, name))
    if kind_of(project, new) != work.operation.kind:
        raise ConflictError(f"The label {new} was added or removed meanwhile, so nothing was changed.")
    label, target = (project.labels.filter(name=one).first() for one in (name, new))
    renaming = project.renamings.create(old=name, new=new or "")
    if new is None:
        kept = [asdict(label.spec)] if label else []
        project.removals.create(operation=work.operation, kind=Removal.Kind.LABEL, labels=kept)
    elif label and target:
        project.labels.filter(id=target.id).update(**asdict(_merged(label.spec, target.spec)))
    elif label:
        project.labels.filter(id=label.id).update(name=new)
    else:
        project.labels.create(**asdict(Label.named(new)))
    project.labels.filter(name=name).delete()
    relabel_settings(project, name, new or "")
    action = {RENAME: "label.renamed", MERGE: "label.merged", REMOVE: "label.removed"}[work.operation.kind]
    chain.append(project, action, actor=work.user.username, data=work.operation.arguments)
    return renaming


def _merged(label: Label, target: Label) -> Label:
    """What found either goes on finding it."""
    return replace(
        target,
        description=target.description or label.description,
        value_type=target.value_type or label.value_type,
        patterns=tuple(dict.fromkeys(target.patterns + label.patterns)),
        terms=tuple(dict.fromkeys(target.terms + label.terms)),
    )


def _relabel(work: Work, change: Relabelling) -> Counter[str]:
    relabel(change)
    if change.answers:
        chain.append(
            work.project,
            "spans.relabelled",
            actor=work.user.username,
            data=work.operation.arguments,
            documents=sorted({state["document"] for state in change.answers}),
            answers=change.answers,
        )
    return Counter(spans=change.changed, merged=change.merged)
