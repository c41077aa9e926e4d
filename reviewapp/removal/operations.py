"""The operations that put a mistake right, with what their pages say."""

from collections import Counter

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import pluralize
from django.urls import reverse

from reviewapp.documents.texts import documents_of
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.removal import endings, label_changes, removals, reversals
from reviewapp.removal.models import Removal


def _result(counts: Counter[str], *names: str) -> Result:
    return {name: counts[name] for name in names}


def _removal(work: Work) -> Result:
    return {"removal": Removal.objects.filter(operation=work.operation).values_list("id", flat=True).first()}


def _count(done: Operation, name: str, noun: str = "document") -> str:
    return f"{intcomma(done.result[name])} {noun}{pluralize(done.result[name])}"


def _to_labels(done: Operation, text: str) -> Receipt:
    return Receipt(text, reverse("labels", args=[done.project.slug]), "See the labels")


def _to_removals(done: Operation, text: str) -> Receipt:
    return Receipt(text, reverse("removals", args=[done.project.slug]), "See what can be restored")


def _renamed(done: Operation) -> Receipt:
    text = f"The label is now {done.arguments['new']}, on {_count(done, 'spans', 'value')}."
    if done.result["merged"]:
        text += f" In {_count(done, 'merged', 'place')}, two values became one."
    return _to_labels(done, text)


@operation(label_changes.RENAME, title="Rename the label {name} to {new}", receipt=_renamed, in_steps=True)
@operation(label_changes.MERGE, title="Merge the label {name} into {new}", receipt=_renamed, in_steps=True)
def rename_label(work: Work, name: str, new: str) -> Result:
    return _result(label_changes.carry_out(work, name, new), "spans", "merged")


def _label_removed(done: Operation) -> Receipt:
    return _to_removals(done, f"The label is removed, with {_count(done, 'spans', 'value')}.")


@operation(label_changes.REMOVE, title="Remove the label {name}", receipt=_label_removed, in_steps=True)
def remove_label(work: Work, name: str) -> Result:
    return _result(label_changes.carry_out(work, name, None), "documents", "spans") | _removal(work)


def _removed(done: Operation) -> Receipt:
    return _to_removals(done, f"Removed {_count(done, 'documents')}, with {_count(done, 'spans', 'value')}.")


@operation(removals.REMOVE, title="Remove documents", receipt=_removed, in_steps=True)
def remove_documents(work: Work, ids: list[int]) -> Result:
    counts = removals.remove(work, documents_of(work.project).filter(id__among=ids))
    return _result(counts, "documents", "spans") | _removal(work)


def _taken_back(done: Operation) -> Receipt:
    text = f"The import is taken back. That removed {_count(done, 'documents')}"
    if done.result["staying"]:
        text += f", and its values in {_count(done, 'staying', 'other document')}"
    return Receipt(
        f"{text}. It can be restored under Settings, Removed.",
        reverse("imports", args=[done.project.slug]),
        "Back to the imports",
    )


@operation(reversals.TAKE_BACK, title="Take back import {import_id}", receipt=_taken_back, in_steps=True)
def take_back_import(work: Work, import_id: int) -> Result:
    counts = reversals.take_back(work, work.project.imports.get(id=import_id))
    return _result(counts, "documents", "spans", "staying") | _removal(work)


def _restored(done: Operation) -> Receipt:
    text = f"Restored {_count(done, 'documents')}, with {_count(done, 'spans', 'value')}."
    if done.result["kind"] == Removal.Kind.LABEL:
        text = f"The label is back, with {_count(done, 'spans', 'value')}."
    if done.result.get("staying"):
        text += f" What the import said of {_count(done, 'staying', 'other document')} counts again."
    if done.result.get("covered"):
        text += f" Another removal still covers {_count(done, 'covered')}."
    if done.result["left"]:
        text += (
            f" It left out {_count(done, 'left')}, because other documents now have their ids."
            " Remove those, and restore again. Settings, Removed names what is left."
        )
    return Receipt(text, reverse("documents", args=[done.project.slug]), "See the documents")


@operation(removals.RESTORE, title="Restore what was removed", receipt=_restored, in_steps=True)
def restore_removal(work: Work, removal: int) -> Result:
    found = removals.find_removal(work.project, removal)
    return _result(removals.restore(work, found), "documents", "spans", "left", "staying", "covered") | {
        "kind": found.kind
    }


def _erased(done: Operation) -> Receipt:
    return _to_removals(done, f"Erased {_count(done, 'documents')} for good.")


@operation(removals.ERASE, title="Erase removed documents", receipt=_erased, in_steps=True)
def erase_removal(work: Work, removal: int) -> Result:
    return _result(removals.erase(work, removals.find_removal(work.project, removal)), "documents")


def _project_erased(done: Operation) -> Receipt:
    text = f"The project is erased, with {_count(done, 'documents')}. Site admins can still read its trail."
    return Receipt(text, reverse("projects"), "See your projects")


@operation(endings.ERASE, title="Erase the project", receipt=_project_erased, in_steps=True)
def erase_project(work: Work) -> Result:
    """`slug` is where a site admin finds the trail."""
    return _result(endings.erase(work), "documents") | {"slug": work.project.slug}
