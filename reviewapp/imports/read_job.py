"""The job that reads an upload into documents. A retry goes on from the last batch that was stored."""

import hashlib
import json
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, BinaryIO, cast

from django.db import connection
from django.template.defaultfilters import pluralize

from extraction import formats, spans
from extraction.errors import InputError
from extraction.labels import Label
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows, reserve_ids
from reviewapp.documents.doubtful_ranges import stored_doubts, stored_omissions
from reviewapp.documents.models import Document, Import, Problem, Submission
from reviewapp.documents.texts import lock_documents
from reviewapp.imports.repeats import Repeats
from reviewapp.imports.uploads import ImportOptions
from reviewapp.operations.ledger import finishing, holding
from reviewapp.operations.models import Job
from reviewapp.projects.setup import check_label, save_label
from reviewapp.runs.batches import schedule
from reviewapp.runs.submissions import to_payload

BATCH_ENTRIES = 500
BATCH_CHARACTERS = 2_000_000
MAX_PROBLEMS = 10_000  # That are stored for one import. The rest are only counted.

_CLASH = (
    "another text already has this id, and was kept. If that one came by mistake, take its import back. "
    "Otherwise give this one a new id, or the import an id prefix."
)
_REPLACED = "it replaced the imported ground truth of {documents}. Taking this import back restores that."
_CONTENT = "text length reader meta pages doubts omissions"  # The columns that `_content` fills.

Entry = spans.Document | formats.FileProblem


def run(job: Job) -> None:
    upload = Import.objects.select_related("project", "created_by").get(id=job.upload_id or 0)
    options = ImportOptions(**upload.options)
    with tempfile.TemporaryFile() as file:
        _download(upload, file)
        entries = formats.read(cast(BinaryIO, file), upload.name, options.reading())
        for batch in _batches(islice(entries, upload.position, None)):
            with holding(job):
                Job.objects.filter(id=job.id).update(attempts=1)  # It is getting somewhere.
                _Batch(upload, options).store(batch)
    with finishing(job):
        if not upload.imported and not upload.duplicates:
            upload.failure = f"{upload.name} holds no document that could be imported."
        _close(upload)


def give_up(job: Job, cause: str) -> None:
    upload = Import.objects.get(id=job.upload_id or 0)
    upload.failure = cause
    Job.objects.filter(id=job.id).delete()
    _close(upload)


def _close(upload: Import) -> None:
    upload.save(update_fields=["failure"])
    upload.chunks.all().delete()
    totals = {name: getattr(upload, name) for name in ("imported", "duplicates", "refused")}
    chain.append(
        upload.project, "import.read", data={"import": upload.id, "failed": bool(upload.failure)} | totals
    )


def _download(upload: Import, file: IO[bytes]) -> None:
    for chunk_id in upload.chunks.order_by("id").values_list("id", flat=True):
        file.writelines(upload.chunks.filter(id=chunk_id).values_list("data", flat=True))
    file.seek(0)


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    try:
        for entry in entries:
            batch.append(entry)
            size += len(entry.text) + 100 * len(entry.spans or ()) if isinstance(entry, spans.Document) else 0
            if len(batch) >= BATCH_ENTRIES or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except InputError:
        yield batch  # What came before the fault is kept.
        raise
    if batch:
        yield batch


def _content(document: spans.Document) -> tuple[object, ...]:
    as_json = (document.meta, document.pages, stored_doubts(document), stored_omissions(document))
    written = (json.dumps(value, ensure_ascii=False) for value in as_json)
    return document.text, len(document.text), document.reader, *written


class _Batch:
    """Stores entries in one transaction."""

    def __init__(self, upload: Import, options: ImportOptions) -> None:
        self.upload, self.options, self.project = upload, options, upload.project
        self.labels = set(self.project.labels.values_list("name", flat=True))
        self.new_labels: list[Label] = []
        self.replaced = 0  # Documents whose ground truth came from an earlier import.
        self.problems: list[formats.FileProblem] = []
        self.new: list[tuple[int, str, str, str, spans.Document]] = []  # id, name, digest, salt, document
        self.submissions: list[tuple[int, str, str, bool, int]] = []
        self.sizes: dict[bool, dict[int, int]] = {True: {}, False: {}}  # By whether they need the engines.

    def store(self, entries: list[Entry]) -> None:
        with connection.cursor() as cursor:  # Two imports must not both find the same id free.
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('import'), %s::int)", [self.project.id])
        self._sort([document for entry in entries if (document := self._admit(entry))])
        if self.replaced:
            notice = _REPLACED.format(documents=f"{self.replaced:,} document{pluralize(self.replaced)}")
            self.problems.append(formats.FileProblem(self.upload.name, None, notice, refused=False))
        self._write()
        self.upload.added_labels += [label.name for label in self.new_labels]
        self.upload.position += len(entries)
        self.upload.refused += sum(problem.refused for problem in self.problems)
        self.upload.save(update_fields=["position", "imported", "duplicates", "refused", "added_labels"])
        connection.check_constraints()  # Before the chain is locked.
        for label in self.new_labels:
            save_label(project=self.project, user=self.upload.created_by, label=label)
        if self.new:
            seals = [chain.seal(salt, document.text) for *_, salt, document in self.new]
            data = {"import": self.upload.id, "texts": seals}
            chain.append(self.project, "documents.added", data=data, documents=[row[0] for row in self.new])

    def _refuse(self, document: spans.Document, message: str) -> None:
        self.problems.append(formats.FileProblem(document.source or self.upload.name, document.line, message))

    def _admit(self, entry: Entry) -> spans.Document | None:
        if isinstance(entry, formats.FileProblem):
            self.problems.append(entry)
            return None
        try:
            return self._checked(entry)
        except InputError as error:
            self._refuse(entry, str(error))
            return None

    def _checked(self, entry: spans.Document) -> spans.Document:
        if self.options.id_prefix and entry.id:
            entry = replace(entry, id=self.options.id_prefix + entry.id)
        if self.options.label_map:
            entry = replace(entry, spans=self._mapped(entry.spans), rejected=self._mapped(entry.rejected))
        if self.options.truth and entry.spans is None:
            raise InputError("it has no annotations, so it cannot be ground truth.")
        if len((entry.id or "").encode()) > 1_000:
            raise InputError("its id is longer than 1,000 bytes.")
        unknown = sorted(
            {span.label for span in (*(entry.spans or ()), *(entry.rejected or ()))} - self.labels
        )
        if unknown and not self.options.add_labels:
            raise InputError(
                f"the project has no label {', '.join(unknown)}. Map it to one of "
                f"{', '.join(sorted(self.labels)[:20])}, or import with the option to add new labels.",
            )
        self.new_labels += [
            check_label(Label.named(name), len(self.labels) + len(unknown) - 1) for name in unknown
        ]
        self.labels.update(unknown)
        return entry

    def _mapped(self, found: tuple[spans.Span, ...] | None) -> tuple[spans.Span, ...] | None:
        names = self.options.label_map
        if not found:
            return found
        return tuple(
            replace(span, label=name) for span in found if (name := names.get(span.label, span.label))
        )

    def _sort(self, documents: list[spans.Document]) -> None:
        """Tell new documents from duplicates, from new spans for a known text, and from clashes."""
        digests = [hashlib.sha256(document.text.encode()).hexdigest() for document in documents]
        names = [
            document.id or f"text-{digest[:12]}" for document, digest in zip(documents, digests, strict=True)
        ]
        stored = Document.objects.filter(project=self.project, name__in=names).exclude(state="erased")
        locked = lock_documents(self.project, list(stored.values_list("id", flat=True)))
        known = {document.name: (document.id, document.digest) for document in locked.values()}
        repeats = Repeats(self.upload, locked)
        ids = iter(reserve_ids(Document, len(set(names) - known.keys())))
        for document, name, digest in zip(documents, names, digests, strict=True):
            is_new = name not in known
            if is_new:
                known[name] = (next(ids), digest)
                self.new.append((known[name][0], name, digest, secrets.token_hex(16), document))
            document_id, stored_digest = known[name]
            if stored_digest != digest:
                self._refuse(document, _CLASH)
                continue
            payload, replaces = self._payload(document), repeats.would_replace_truth(document_id)
            mark = payload and repeats.digest_if_new(document_id, payload)
            if not is_new and not mark:
                self.upload.duplicates += 1
                continue
            if replaces and (self.project.legal_hold or locked[document_id].legal_hold):
                self._refuse(document, "a legal hold keeps its ground truth from being replaced.")
                continue
            self.replaced += replaces
            self.upload.imported += 1
            self.sizes[not payload][document_id] = len(document.text) + len(payload)
            if mark:
                self.submissions.append((document_id, mark, payload, self.options.truth, self.upload.id))

    def _payload(self, document: spans.Document) -> str:
        if self.options.truth and self.options.complete and document.complete is None:
            document = replace(document, complete=True)
        return to_payload(document)

    def _write(self) -> None:
        owner = (self.project.id, self.upload.id)
        rows = ((*owner, *row, *_content(document)) for *row, document in self.new)
        copy_rows(Document, f"project_id upload_id id name digest salt {_CONTENT}", rows)
        copy_rows(Submission, "document_id digest payload truth upload_id", self.submissions)
        again = self.sizes[False].keys() - {row[0] for row in self.new}
        Document.objects.filter(id__among=again, state=Document.State.DONE).update(
            state=Document.State.PENDING
        )
        for engines, sizes in self.sizes.items():
            schedule(self.project, sizes, engines=engines, upload=self.upload, turn=self.upload.position)
        if self.problems:
            room = max(MAX_PROBLEMS - self.upload.problems.count(), 0)
            self.problems.sort(key=lambda problem: (problem.source, problem.line or 0))
            Problem.objects.bulk_create(
                Problem(
                    upload=self.upload, source=p.source, line=p.line, message=p.message, refused=p.refused
                )
                for p in self.problems[:room]
            )
