"""The jobs of a file with scanned pages: one for each page, and then one that makes its document."""

import json
from dataclasses import astuple, replace

import orjson

from extraction import formats, spans
from extraction.errors import InputError
from extraction.formats.documents import scans
from extraction.formats.inputs import read_source
from extraction.formats.pagetext import PageText
from extraction.formats.problems import UnusableFile
from extraction.formats.source import Source
from extraction.layout import PageLayout, WordBox, upright_turn
from reviewapp.documents.files import open_file
from reviewapp.documents.models import Original
from reviewapp.documents.originals import pictures
from reviewapp.documents.originals.intake import release_from_ocr, waiting_originals
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.imports import read_job
from reviewapp.imports.admission import Batch, Entry, lock_imports
from reviewapp.imports.uploads import ImportOptions
from reviewapp.operations.ledger import add_jobs, finishing
from reviewapp.operations.models import Job

_ERASED = "a document of this id or file was erased while this one was read. Upload it again if it is wanted."


def run(job: Job) -> None:
    original = waiting_originals(id=job.payload["original"]).select_related("upload__project").first()
    if original is None:
        return
    if number := job.payload.get("page"):
        page, picture = _read_page(original, number)
        with finishing(job):
            _save_page(job, page, picture)
    else:
        entries = _entries(original)
        with finishing(job):
            _store(original, entries)


def give_up(job: Job, cause: str) -> None:
    """A page that fails becomes an issue of its document. A document that fails is refused."""
    Job.objects.filter(id=job.id).delete()
    cause = cause[:1].lower() + cause[1:]
    if number := job.payload.get("page"):
        _save_page(job, scans.unread_page(number, cause.rstrip(".")), None)
    elif original := waiting_originals(id=job.payload["original"]).first():
        _store(original, [formats.FileProblem(original.source, None, cause)])


def _read_page(original: Original, number: int) -> tuple[PageText, bytes | None]:
    try:
        with open_file(original) as file:
            page, picture = scans.read_scan(Source(file, "", formats.ReadOptions()), original.format, number)
    except InputError:
        return scans.scanned_page(None, number), None
    if not (picture and original.kept):
        return page, None
    return page, pictures.as_jpeg(pictures.upright(picture, upright_turn(page.layout)))


def _save_page(job: Job, page: PageText, picture: bytes | None) -> None:
    # With the lock, exactly one of the last pages' workers sees that none is left.
    for original in waiting_originals(id=job.payload["original"]).select_for_update():
        original.scans.filter(number=job.payload["page"]).update(reading=_written(page), picture=picture)
        if not original.scans.filter(reading=None).exists():
            owner = {"project_id": job.project_id, "upload_id": job.upload_id}
            add_jobs([Job(kind="scan", payload={"original": original.id}, **owner)])


def _entries(original: Original) -> list[Entry]:
    """The file read again, now with its scanned pages."""
    pages = {number: _parsed(reading) for number, reading in original.scans.values_list("number", "reading")}
    options = formats.ReadOptions(original.format, originals=True, scans=pages)
    given = {"id": original.name, "meta": json.loads(original.meta or "{}")}
    try:
        source = Source(open_file(original), original.source, options)
        # An attached photo with no text is no fault.
        source.attachment_depth = int("parent" in given["meta"])
        read = read_source(source)
        return [
            read_job.detached_entry(replace(e, **given) if isinstance(e, spans.Document) else e) for e in read
        ]
    except UnusableFile as error:
        return [error.problem]


def _store(original: Original, entries: list[Entry]) -> None:
    upload = original.upload
    options = ImportOptions(**upload.options)
    name = (options.id_prefix or "") + original.name
    lock_imports(upload)
    # An erasure locks its documents and then the waiting originals, so this does too.
    lock_documents(
        upload.project, list(documents_of(upload.project).filter(name=name).values_list("id", flat=True))
    )
    for held in waiting_originals(id=original.id).select_for_update():
        read: list[Entry] = entries if held.digest else [formats.FileProblem(upload.name, None, _ERASED)]
        Batch(upload, options).store(read, scanned=True)
        release_from_ocr(held, name)
        read_job.report_if_read(upload)


def _written(page: PageText) -> str:
    size = page.layout.width, page.layout.height, page.layout.turn
    words, doubts = [tuple(word) for word in page.layout.words], [astuple(doubt) for doubt in page.doubts]
    return orjson.dumps([page.text, *size, words, doubts, [issue.message for issue in page.issues]]).decode()


def _parsed(reading: str | None) -> PageText:
    text, width, height, turn, words, doubts, issues = orjson.loads(reading or "")
    return PageText(
        text,
        PageLayout(width, height, tuple(WordBox(*word) for word in words), turn),
        tuple(spans.Doubt(*doubt) for doubt in doubts),
        tuple(spans.Issue(spans.LEFT_OUT, message) for message in issues),
        scanned=True,
    )
