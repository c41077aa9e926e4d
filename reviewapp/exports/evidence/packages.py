"""The auditor's package: one zip whose files show one moment, with the trail that vouches for them."""

import hashlib
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any

import rfc8785
from django.db import connection, transaction
from django.http import FileResponse
from django.utils import timezone
from django.utils.text import slugify

from extraction import formats
from extraction.errors import InputError
from extraction.formats.registry import FORMATS
from reviewapp.accounts.models import User
from reviewapp.audit import chain, export, manifest
from reviewapp.audit.models import Event
from reviewapp.audit.package_files import CHECKPOINT, MANIFEST, MAX_FILES, TRAIL
from reviewapp.documents.files import PIECE_BYTES, open_file
from reviewapp.documents.models import Document, Original
from reviewapp.documents.texts import documents_of
from reviewapp.errors import ConflictError
from reviewapp.exports import contents
from reviewapp.exports.downloads import statement_for
from reviewapp.exports.evidence import trail_files
from reviewapp.exports.evidence.report import Report
from reviewapp.exports.sheet.files import writer_of
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.exports.signals import statement_wanted
from reviewapp.projects.models import Project, Renaming

MAX_ORIGINALS = MAX_FILES - 50_000  # The rest is room for the report's parts.
_ATTEMPTS = 3
_ABOUT = {"export": "package", "format": "zip"}


class _ErasedMeanwhileError(Exception):
    """The files quote a document that has been erased since they were begun."""


def download(*, project: Project, user: User, site: str, originals: bool) -> FileResponse:
    """It is made whole before it is sent, in a temporary file with no name. So a slow download holds nothing
    open in the database, and a failure is an error and not half a zip."""
    key = export.checkpoint(project)["public_key"]
    if originals and (count := documents_of(project).filter(original__kept=True).count()) > MAX_ORIGINALS:
        raise InputError(f"The project has {count:,} originals, and a package holds {MAX_ORIGINALS:,}.")
    statement_for(project)  # It brings the inspections up to date, which the records name.
    data = _ABOUT | {"originals": originals}
    started = chain.append(project, "export.started", actor=user.username, data=data)
    for _ in range(_ATTEMPTS):
        with ExitStack() as stack:
            file = stack.enter_context(TemporaryFile())
            try:
                with zipfile.ZipFile(file, "w") as archive:
                    package = _Package(project, user, archive)
                    package.write_files(site=site, public_key=key, originals=originals)
                    package.write_trail(started)
            except _ErasedMeanwhileError:
                continue
            stack.pop_all()
        file.seek(0)
        name = f"{project.slug}-package-{timezone.now():%Y-%m-%d}.zip"
        return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")
    raise ConflictError("Documents are being erased. Ask for the package again when that has ended.")


class _Package:
    def __init__(self, project: Project, user: User, archive: zipfile.ZipFile) -> None:
        self._project, self._user, self._archive = project, user, archive
        self._listed: dict[str, dict[str, Any]] = {}
        self._losses = Counter[str]()
        self._stated: dict[str, Any] = {}
        self._quoted: list[int] = []  # Documents.

    def write_files(self, *, site: str, public_key: str, originals: bool) -> None:
        project = self._project
        with _one_moment():
            replies: list[tuple[Any, Any]] = statement_wanted.send(Project, project=project)
            [(_, stated)] = replies
            self._stated = {name: stated[name] for name in ("unreviewed", "proof")}
            self._stated["as_of"] = stated["proof"]["at"]
            about = {"user": self._user, "site": site, "public_key": public_key, "checks": stated["checks"]}
            report = Report(project, self._add, self._add_original if originals else None)
            report.write(about | self._stated)
            self._quoted = report.documents
            self._stated |= report.not_covered
            self._add("sheet.xlsx", self._sheet(site))
            former = Renaming.former_labels(project)
            records = (replace(document, former_labels=former) for document in contents.records(project))
            self._add("records.jsonl", formats.write(records, "jsonl", self._losses))

    def write_trail(self, started: int) -> None:
        """It ends with the event that vouches for the files, whatever has happened since."""
        project, listing = self._project, manifest.written(self._listed)
        data = _ABOUT | self._stated | {"started": started, "losses": dict(self._losses)}
        data["manifest"] = hashlib.sha256(listing).hexdigest()
        events = Event.objects.filter(project_id=project.id)
        with transaction.atomic():
            chain.log_access(project, self._user.username, self._quoted, "package")
            last = chain.append(project, "export.finished", actor=self._user.username, data=data)
            if events.filter(action="document.erased", sequence__gt=data["as_of"]).exists():
                raise _ErasedMeanwhileError
        closing = export.checkpoint(project, last)
        self._add(MANIFEST, [listing])
        self._add(TRAIL, trail_files.lines(events.filter(sequence__lte=last), closing))
        self._add(CHECKPOINT, [rfc8785.dumps(closing) + b"\n"])

    def _sheet(self, site: str) -> Iterator[bytes]:
        """A project of spans has a column for each label."""
        sheet = Sheet(self._project, site, of_spans=True)
        return writer_of(sheet, "xlsx", None, waiting=False)(self._losses)

    def _add_original(self, document: Document, original: Original) -> str:
        """Its name is one that every system unzips and zips again unchanged: short, ASCII, and unique."""
        path, endings = PurePosixPath(document.name), FORMATS[original.format].extensions
        has_ending = path.suffix.lower() in endings
        stem = slugify((path.stem if has_ending else path.name).replace(".", " "))[:60].strip("-")
        ending = path.suffix.lower() if has_ending else endings[0]
        name = f"originals/{document.id}{'-' * bool(stem)}{stem}{ending}"
        with open_file(original) as file:
            self._add(name, iter(partial(file.read, PIECE_BYTES), b""))
        return name

    def _add(self, name: str, chunks: Iterable[bytes]) -> None:
        """Knowing its size first keeps Zip64, which some programs cannot read, to the files that need it."""
        digest = hashlib.sha256()
        with SpooledTemporaryFile(1 << 22) as content:
            for chunk in chunks:
                digest.update(chunk)
                content.write(chunk)
            self._listed[name] = {"size": content.tell(), "sha256": digest.hexdigest()}
            self._store(name, content)

    def _store(self, name: str, content: IO[bytes]) -> None:
        entry = zipfile.ZipInfo(name, timezone.now().timetuple()[:6])
        entry.file_size, entry.compress_type = content.tell(), zipfile.ZIP_DEFLATED
        entry.external_attr = 0o100644 << 16  # A plain file that anyone may read.
        content.seek(0)
        with self._archive.open(entry, "w") as packed:
            copyfileobj(content, packed)


@contextmanager
def _one_moment() -> Iterator[None]:
    """Every query inside sees the database as the first did, and keeps no writer waiting."""
    is_its_own = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_its_own:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield
