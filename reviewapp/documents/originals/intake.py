"""Storing the originals and pages of the documents that an import has read."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from django.db.models import QuerySet

from extraction import spans as values
from reviewapp.documents.files import delete_files, store_files
from reviewapp.documents.models import ABSENT, Import, Original, Page, Scan
from reviewapp.documents.originals.boxes import write_pages


def detached(document: values.Document) -> values.Document:
    """The document with a copy of its file, since a reader closes that when it goes on to the next."""
    if not document.original:
        return document
    copy = cast(BinaryIO, SpooledTemporaryFile(1 << 20))  # noqa: SIM115 (it goes with the document)
    document.original.file.seek(0)
    shutil.copyfileobj(document.original.file, copy)
    return replace(document, original=replace(document.original, file=copy))


def size_of(original: values.Original) -> int:
    return original.file.seek(0, os.SEEK_END)


def digest_of(original: values.Original) -> str:
    original.file.seek(0)
    return hashlib.file_digest(original.file, "sha256").hexdigest()  # type: ignore[call-overload]


def waiting_originals(**conditions: object) -> QuerySet[Original]:
    """Those whose pages are still with OCR."""
    return Original.objects.filter(document=None, **conditions)


def keep_files(upload: Import, documents: Mapping[int, values.Document]) -> dict[int, str]:
    """Give documents, by row id, the pages and the original that they lack. Gives each new original's hash.

    A document that is uploaded again gains them too, but the file that it was first read from stays its own.
    """
    paged = {document_id for document_id, document in documents.items() if document.layout}
    paged -= set(Page.objects.filter(document__among=paged, number=1).values_list("document", flat=True))
    write_pages({document_id: documents[document_id] for document_id in paged})
    files = {
        document_id: document.original for document_id, document in documents.items() if document.original
    }
    earlier = {row.document_id: row for row in Original.objects.filter(document__among=files)}
    keeps, new, contents = upload.project.keep_originals, {}, []
    for document_id, file in files.items():
        if (row := earlier.get(document_id)) is None:
            row = _create(upload, file, document_id=document_id, kept=keeps)
            new[document_id] = row.digest
        elif keeps and not row.kept and row.digest == digest_of(file):
            Original.objects.filter(id=row.id).update(kept=True)
        else:
            continue
        if keeps:
            contents.append((row, file.file))
    if contents:
        store_files(contents)
    return new


def document_of(upload: Import, file: values.Original) -> int | None:
    """The document that this very file has been read into, so that OCR would add nothing."""
    same = Original.objects.filter(document__project=upload.project, digest=digest_of(file))
    same = same.exclude(document__state__in=ABSENT)
    same = same.filter(kept=True) if upload.project.keep_originals else same
    return same.values_list("document", flat=True).first()


def hold_for_ocr(upload: Import, document: values.Document, file: values.Original) -> Original:
    """Store a file whose scanned pages are still to be read, whether or not the project keeps originals."""
    later = {"name": document.id, "source": document.source, "meta": json.dumps(document.meta)}
    original = _create(upload, file, kept=upload.project.keep_originals, **later)
    store_files([(original, file.file)])
    Scan.objects.bulk_create(Scan(original=original, number=number) for number in file.unread)
    return original


def release_from_ocr(held: Original, name: str) -> None:
    """Delete a held file. The pictures of its pages go to the document that was stored from it, if any."""
    stored = Original.objects.filter(
        document__project=held.upload.project, document__name=name, digest=held.digest, kept=True, scans=None
    )
    if heir := stored.exclude(document__state__in=ABSENT).first():
        held.scans.update(original=heir, reading="")
    delete_originals(Original.objects.filter(id=held.id))


def delete_originals(originals: QuerySet[Original]) -> None:
    going = Original.objects.filter(id__among=list(originals.values_list("id", flat=True)))
    delete_files(going)
    going.only("id").delete()  # Their scans go by one statement, and are never loaded.


def _create(upload: Import, file: values.Original, **fields: object) -> Original:
    return upload.originals.create(format=file.format, size=size_of(file), digest=digest_of(file), **fields)
