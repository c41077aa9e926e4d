"""Giving what was stored before cells its standing: see the migration removal.0003_answers."""

from collections import Counter

from extraction.labels import Label
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.relabellers import Relabelling, relabel
from reviewapp.documents.texts import lock_stored, stored_documents
from reviewapp.operations.kinds import UPGRADE, Result, operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project, Renaming
from reviewapp.projects.setup import save_label
from reviewapp.removal.models import Removal
from reviewapp.removal.twins import retire_twins
from reviewapp.review.guards import standing
from reviewapp.review.models import GONE, Answer, Decision
from reviewapp.review.shapes import State
from reviewapp.runs.new_fields import fill_new_fields, guessing_run
from reviewapp.runs.router import router_of
from reviewapp.runs.store import Store

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value


@operation("upgrade.answers", title="Turn fields and links into answers", in_steps=True, lane=UPGRADE)
def upgrade_answers(work: Work) -> Result:
    project = work.project

    def upgrade(documents: dict[int, Document]) -> Counter[str]:
        _catch_up_with_labels(project, documents)
        recovered = _recover_decisions(project, documents)
        store = Store(router_of(project), guessing_run(project), list(documents.values()))
        for document in documents.values():
            retire_twins(store, document, recovered)
            _add_blanks(store, document)
            fill_new_fields(store, document)
        if entries := store.write():
            touched = sorted({entry["document"] for entry in entries})
            chain.append(project, "answers.upgraded", documents=touched, answers=entries)
        return Counter(recovered=len(recovered))

    return dict(work.over_documents(stored_documents(project), upgrade, lock=lock_stored))


def _catch_up_with_labels(project: Project, documents: dict[int, Document]) -> None:
    """A removed document used to miss the changes to labels until it was restored."""
    removals = project.removals.select_related("operation")
    by_renaming = {
        own.operation.checkpoint.get("renaming"): own for own in removals.filter(kind=Removal.Kind.LABEL)
    }
    for removal in removals.filter(marks__document__among=documents).distinct():
        own = {
            id: documents[id]
            for id in removal.marks.filter(document__among=documents).values_list("document", flat=True)
        }
        for renaming in Renaming.since(project.id, removal.operation.created_at):
            if renaming.new:
                relabel(Relabelling(project, renaming.old, renaming.new, own))
            elif renaming.id in by_renaming:
                named = Answer.objects.filter(
                    document__among=own, label=renaming.old, owner=None, removal_id=None
                )
                named.update(removal_id=by_renaming[renaming.id].id)


def _recover_decisions(project: Project, documents: dict[int, Document]) -> set[int]:
    """Revive the decided spans that a restore left retired for want of a label, and give their ids."""
    retired = Answer.objects.filter(document__among=documents, status="retired", overridden="", successors=[])
    decisions = standing(Decision.objects.filter(answer__in=retired, resolves=True)).select_related("answer")
    latest = {decision.answer_id: decision for decision in decisions.reverse()}
    labels, recovered = set(project.labels.values_list("name", flat=True)), set()
    removed = {
        label["name"]: removal.id
        for removal in project.removals.filter(kind=Removal.Kind.LABEL, state=Removal.State.REMOVED)
        for label in removal.labels
    }
    for decision in latest.values():
        answer, status = decision.answer, (decision.after or {}).get("status")
        if answer is None or status not in (_VERIFIED, _REJECTED):
            continue
        if answer.label not in labels and answer.label not in removed:
            save_label(project=project, user=None, label=Label.named(answer.label))
            labels.add(answer.label)
        answer.overridden, answer.settled = (
            status,
            "bulk" if decision.source == Decision.Source.BULK else "person",
        )
        answer.removal_id = None if answer.label in labels else removed[answer.label]
        answer.save(update_fields=["overridden", "settled", "removal_id"])
        recovered.add(answer.id)
    return recovered


def _add_blanks(store: Store, document: Document) -> None:
    """Say outright what an empty field, and a set with nothing left to decide, used to imply."""
    if not store.fields:
        return
    answers = [own for own in store.writer.in_play(document.id) if not own.owner_id]
    runs = [own.run for own in document.passes.select_related("run")]
    has_truth = document.submissions.filter(truth=True).exists()
    was_read = standing(document.decisions.filter(action="complete")).exists()
    for name, field in store.fields.items():
        cell = [own for own in answers if own.label == name and own.status != Answer.Status.RETIRED]
        live = [own for own in cell if own.status not in GONE]
        was_asked = (
            bool(cell)
            or has_truth
            or any(run.is_import or name in run.settings.get("fields", ()) for run in runs)
        )
        if not was_asked or any(own.is_blank or field.field == "one" for own in live):
            continue
        is_decided = all(own.status == _VERIFIED for own in live)
        is_doubtful = field.required and field.field != "one" and not live
        if is_decided and document.complete:
            settled = "person" if was_read else "import"
        elif is_decided and cell and not is_doubtful:
            settled = max(cell, key=lambda own: (own.settled == "person", own.settled == "bulk")).settled
        else:
            store.writer.add(document, State.placeless(name, None, Answer.Status.AUTO_ACCEPTED))
            continue
        store.writer.add(document, State.placeless(name, None, _VERIFIED), settled=settled)
