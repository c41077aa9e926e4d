"""A document's record beside its text: its fields, its tables' rows, and the checks that it fails."""

from dataclasses import replace
from typing import Any

from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET

from extraction.fields.sheet import Entry
from extraction.records.names import in_words, rows_of
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.projects.access import READ, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Item
from reviewapp.review.record_checks import failed_checks
from reviewapp.workbench.listings import disguised


@require_GET
@project_view(READ)
def document_fields(request: Request, project: Project, document_id: int) -> JsonResponse:
    """For the page of a document, which has already been noted as opened."""
    document = get_object_or_404(documents_of(project), id=document_id)
    context: dict[str, Any] = {"project": project, "document": document, "checks": failed_checks(document.id)}
    context["parts"] = parts = list(_parts(project, document).items())
    return JsonResponse({"html": render_to_string("sheets/fields.html", context) if parts else ""})


def _parts(project: Project, document: Document) -> dict[str, list[tuple[str, Any]]]:
    """The fields that are in no row, and then each row's, under its name."""
    hidden = disguised(project, [document.id])
    asked = set(document.items.filter(state=Item.State.OPEN).values_list("answer", flat=True))

    def shown(entry: Entry) -> Entry:
        if entry.answer in hidden:
            entry = replace(entry, status=Answer.Status.NEEDS_REVIEW.value)
        is_placeless = entry.answer in asked and not entry.quote
        if project.can_decide and is_placeless:
            entry = replace(entry, link=f"/projects/{project.slug}/review/?span={entry.answer}")
        return entry

    sheet = Sheet(project)
    sheet.spread_tables([document.id])
    cells = sheet.rows([document.id])[document.id].cells
    parts: dict[str, list[tuple[str, Any]]] = {}
    for name, entries in cells.items():
        row = max(rows_of(name), key=len, default="")
        own = name.removeprefix(row).removeprefix(".") if row else name
        parts.setdefault(in_words(row), []).append(
            (own, [(entry, entry.words) for entry in map(shown, entries)])
        )
    return parts
