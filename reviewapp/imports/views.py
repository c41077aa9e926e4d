import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, cast

import orjson
from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.core.validators import RegexValidator
from django.db.models import BigIntegerField, Case, Count, F, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from extraction import formats
from extraction.errors import InputError
from reviewapp.db.paging import page_of
from reviewapp.documents.models import Document, Import
from reviewapp.documents.readers import by_old_readers
from reviewapp.documents.texts import documents_of
from reviewapp.imports.uploads import ImportOptions, import_lines, progress, start_import, unread_count
from reviewapp.operations.models import Job
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import refusals_shown_on
from reviewapp.projects.models import Project
from reviewapp.runs.batches import retry_failed

_SPANS = {
    "predictions": ("A model's predictions, which need review", {}),
    "truth": ("Known to be right", {"truth": True}),
    "complete": ("Known to be right, with nothing left unmarked", {"truth": True, "complete": True}),
    "more": ("Known to be right, and add to those from before", {"truth": True, "add_truth": True}),
    "ignore": ("Not wanted: find them afresh", {"ignore_spans": True}),
}


def _detected(label: str, names: tuple[str, ...]) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, required=False, choices=[("", "Detect"), *zip(names, names, strict=True)]
    )


class PasteForm(forms.Form):
    text = forms.CharField(
        strip=False,
        widget=forms.Textarea({"rows": 6}),
        validators=[RegexValidator(r"\S", "The text holds only white space.")],
    )
    name = forms.CharField(required=False, label="Name (optional)", max_length=200)


class UploadForm(forms.Form):
    keep_emails = forms.BooleanField(
        required=False,
        label="Keep covering emails",
        help_text="Where a project has fields, an email that only carries attachments is otherwise left out.",
    )
    spans = forms.ChoiceField(
        label="Values marked in the files are", required=False, choices=[(k, v[0]) for k, v in _SPANS.items()]
    )
    model = forms.CharField(
        required=False,
        label="Model that made the predictions",
        help_text="Such as prompt-v2. Its values replace the unreviewed ones of earlier imports.",
    )
    add_labels = forms.BooleanField(required=False, label="Add labels that the project lacks")
    replace = forms.BooleanField(
        required=False,
        label="Replace documents that now read differently",
        help_text="The old ones, with their decisions, are kept under Settings, Removed.",
    )
    label_map = forms.CharField(
        required=False,
        label="Rename labels",
        help_text="Such as PERSON=PER, MISC= (nothing after the sign leaves those out).",
    )
    text_key = forms.CharField(
        required=False, label="Text field", help_text="The JSON key or the column, if it is not named text."
    )
    id_key = forms.CharField(required=False, label="Id field", help_text="Likewise, if it is not named id.")
    id_prefix = forms.CharField(
        required=False, label="Put before each id", help_text="Such as 2026- if other files use the same ids."
    )
    format = _detected("Format", formats.READERS)
    offsets = _detected("Offsets count", formats.OFFSET_UNITS)
    encoding = forms.CharField(required=False, help_text="Such as cp1252 or shift_jis. Empty: detect.")

    def options(self) -> ImportOptions:
        given = self.cleaned_data
        pairs = [pair.partition("=") for pair in given["label_map"].split(",") if pair.strip()]
        if not all(sign for _, sign, _ in pairs):
            raise InputError("Write each renaming as THEIRS=OURS, with commas between them.")
        typed = ("format", "offsets", "encoding", "model", "id_prefix")
        words: dict[str, Any] = {name: given[name] or None for name in typed}
        for part in ("text", "id"):  # A table's preview adds lists of its columns to the form.
            words[f"{part}_column"] = given[f"{part}_key"] or self.data.get(f"{part}_column") or None
        words |= _SPANS[given["spans"] or "predictions"][1]
        return ImportOptions(
            add_labels=given["add_labels"],
            replace=given["replace"],
            keep_emails=given["keep_emails"],
            label_map={theirs.strip(): ours.strip() for theirs, _, ours in pairs},
            **words,
        )


@project_view(AUDIT, change=MANAGE)
def imports(request: Request, project: Project) -> HttpResponse:
    pasted = "text" in request.POST
    paste = PasteForm(request.POST if pasted else None)
    upload = UploadForm(request.POST if request.method == "POST" and not pasted else None)
    if paste.is_valid():
        with refusals_shown_on(paste):
            # A browser sends every line end of a text box as CRLF, whatever was pasted.
            line = {
                "text": paste.cleaned_data["text"].replace("\r\n", "\n"),
                "id": paste.cleaned_data["name"] or None,
            }
            import_lines(project=project, user=request.user, lines=[orjson.dumps(line)], name="Pasted text")
            return redirect("imports", project.slug)
    if upload.is_valid():
        with refusals_shown_on(upload), _as_one_file(request.FILES.getlist("files")) as (file, name):
            start_import(project=project, user=request.user, file=file, name=name, options=upload.options())
            return redirect("project" if "from_home" in request.POST else "imports", project.slug)
    context = _history(request, project) | {"paste": paste, "upload": upload}
    return render(request, "imports/history.html" if request.htmx else "imports/imports.html", context)


@project_view(AUDIT)
def import_problems(request: Request, project: Project, import_id: int) -> HttpResponse:
    upload = get_object_or_404(project.imports, id=import_id)
    refusals_first = When(refused=True, then=F("id") - 2**62)
    place = Case(refusals_first, default=F("id"), output_field=BigIntegerField())
    problems = page_of(upload.problems.annotate(place=place), "place", request.GET.get("after", ""), size=200)
    return render(request, "imports/problems.html", {"project": project, "upload": upload, "page": problems})


@require_POST
@project_view(MANAGE)
def preview(request: Request, project: Project) -> HttpResponse:
    """The head of a table, so that the user can choose its text and id columns."""
    context: dict[str, Any] = {}
    form = UploadForm(request.POST)
    if form.is_valid() and (file := request.FILES.get("files")):
        try:
            table = formats.preview(cast(BinaryIO, file), file.name or "", form.options().reading())
            context = {"table": table, "likely": table and _likely_text(table.columns, table.rows)}
        except InputError as error:
            context = {"error": error}
    return render(request, "imports/preview.html", context)


def _likely_text(columns: tuple[str, ...], rows: tuple[tuple[str, ...], ...]) -> str:
    """The column named text, or else the one that says most."""

    def claim(i: int) -> tuple[bool, int]:
        return columns[i].strip().casefold() == "text", sum(len(row[i]) for row in rows if i < len(row))

    return columns[max(range(len(columns)), key=claim)] if columns else ""


@require_POST
@project_view(MANAGE)
def retry(request: Request, project: Project) -> HttpResponse:
    count = retry_failed(project=project, user=request.user)
    messages.success(request, f"Trying {count:,} again.")
    return redirect("imports", project.slug)


@contextmanager
def _as_one_file(files: list[UploadedFile]) -> Iterator[tuple[IO[bytes], str]]:
    """Several files become one zip, so that a brat text meets its annotations."""
    if not files:
        raise InputError("Choose a file to upload.")
    if len(files) == 1:
        yield files[0], files[0].name or ""
        return
    with TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for file in files:
                with archive.open(file.name or "", "w", force_zip64=True) as member:
                    copyfileobj(file, member)
        yield packed, f"{len(files)} files"


def _history(request: Request, project: Project) -> dict[str, Any]:
    page = page_of(project.imports.select_related("created_by"), "-id", request.GET.get("after", ""), size=10)
    rows = [_row(upload) for upload in page.rows]
    failed = project.jobs.filter(state=Job.State.FAILED, kind="process")
    causes = list(failed.values("failure").annotate(Count("id")).values_list("failure", flat=True)[:5])
    ids = [i for payload in failed.values_list("payload", flat=True)[:10] for i in payload["documents"]][:10]
    aside = Document.objects.filter(id__in=ids, state=Document.State.FAILED).only("name")
    running = any(row["progress"].state == "running" for row in rows)
    summary = counts(project.id).summary
    old = not request.htmx and documents_of(project).filter(by_old_readers()).exists()
    context = {"project": project, "page": page, "rows": rows, "causes": causes, "aside": aside}
    return context | {"counts": summary, "running": running or summary["pending"], "old_readers": old}


def _row(upload: Import) -> dict[str, Any]:
    now = progress(upload)
    waiting = (
        upload.jobs.exclude(state=Job.State.FAILED).filter(kind="process").values_list("payload", flat=True)
    )
    left = sum(len(payload["documents"]) for payload in waiting) if now.state == "running" else 0
    problems = list(upload.problems.order_by("-refused", "id")[:4])
    return {
        "upload": upload,
        "progress": now,
        "processed": max(upload.imported - left, 0),
        "problems": problems,
        "unread": unread_count(upload),
    }
