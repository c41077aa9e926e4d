"""Storing a batch of what an import has read: new documents, new spans for known ones, and refusals."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.db import connection
from django.template.defaultfilters import pluralize

from extraction import formats, spans
from extraction.errors import InputError
from extraction.labels import Label
from extraction.records.answers import admitted
from extraction.records.names import field_of
from extraction.selection import relabelled
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows, reserve_ids
from reviewapp.documents.doubtful_ranges import stored_doubts, stored_e_invoice, stored_omissions
from reviewapp.documents.models import ABSENT, Claim, Document, Import, Problem, Submission
from reviewapp.documents.originals import intake
from reviewapp.documents.readers import is_other_revision
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.imports.repeats import Repeats, file_of, is_whole_file, stored_files
from reviewapp.imports.signals import superseded
from reviewapp.imports.uploads import ImportOptions
from reviewapp.operations.ledger import add_jobs
from reviewapp.operations.models import Job
from reviewapp.projects.schemas import schema_of
from reviewapp.projects.setup import check_label, save_label
from reviewapp.runs.batches import schedule
from reviewapp.runs.submissions import to_payload

MAX_PROBLEMS = 10_000  # That are stored for one import. The rest are only counted.

_CLASH = (
    "another text already has this id, and was kept. If that one came by mistake, take its import back. "
    "Otherwise give this one a new id, or the import an id prefix."
)
_REREAD = (
    "an earlier version of Spanreview read a file of this id, and its text differs from what this one shows. "
    "The old text was kept, and its values may be wrong. To replace it, upload this again with --replace."
)
_OTHER_XML = (
    "a document of this id has the same text, but the e-invoice inside this one says something else. The "
    "earlier one was kept. Ask the sender which is right, or give this one a new id to review it too."
)
_UNREAD_XML = (
    "a document of this id has the same text, and was stored without an e-invoice. It was kept. To have the "
    "e-invoice inside this one read, upload it again with --replace."
)
_SAME_FILE = "the same file is in the project already, under another name, so it was not added again."
_REPLACED = "it replaced the imported ground truth of {documents}. Taking this import back restores that."
_TOTALS = ("position", "imported", "duplicates", "refused", "added_labels", "scanned_pages")
# The columns that `_content` fills.
_CONTENT = "text length reader partly_read meta pages doubts omissions e_invoice"

Entry = spans.Document | formats.FileProblem


def lock_imports(upload: Import) -> None:
    """Two imports must not both find the same id free, nor two jobs of one count from the same totals."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('import'), %s::int)", [upload.project_id])
    upload.refresh_from_db(fields=[*_TOTALS, "failure"])


def _content(document: spans.Document) -> tuple[object, ...]:
    as_json = (document.meta, document.pages, stored_doubts(document), stored_omissions(document))
    written = (json.dumps(value, ensure_ascii=False) for value in (*as_json, stored_e_invoice(document)))
    return (
        document.text,
        len(document.text),
        document.reader,
        document.escalated and document.spans is None,
        *written,
    )


class Batch:
    """Stores entries in one transaction."""

    def __init__(self, upload: Import, options: ImportOptions) -> None:
        self.upload, self.options, self.project = upload, options, upload.project
        self.labels = set(self.project.labels.values_list("name", flat=True))
        self.schema = schema_of(self.project)
        self.new_labels: list[Label] = []
        self.replaced = 0  # Documents whose ground truth came from an earlier import.
        self.problems: list[formats.FileProblem] = []
        self.new: list[tuple[int, str, str, str, spans.Document]] = []  # id, name, digest, salt, document
        self.files: dict[int, spans.Document] = {}  # Those with an original or pages, by row id.
        self.claimed: set[int] = set()  # Documents that an earlier import had brought too.
        self.submissions: list[tuple[int, str, str, bool, bool, int]] = []
        self.sizes: dict[bool, dict[int, int]] = {True: {}, False: {}}  # By whether they need the engines.

    def store(self, entries: list[Entry], *, scanned: bool = False) -> None:
        """`scanned` entries come back from OCR, and have already had their place in the file."""
        lock_imports(self.upload)
        self._sort([document for entry in entries if (document := self._admit(entry))])
        if self.replaced:
            notice = _REPLACED.format(documents=f"{self.replaced:,} document{pluralize(self.replaced)}")
            self.problems.append(formats.FileProblem(self.upload.name, None, notice, refused=False))
        self._write()
        digests = intake.keep_files(self.upload, self.files)
        self.upload.added_labels += [label.name for label in self.new_labels]
        self.upload.position += 0 if scanned else len(entries)
        self.upload.refused += sum(problem.refused for problem in self.problems)
        self.upload.save(update_fields=_TOTALS)
        connection.check_constraints()  # Before the chain is locked.
        for label in self.new_labels:
            save_label(project=self.project, user=self.upload.created_by, label=label)
        if self.new:
            seals = [chain.seal(salt, document.text) for *_, salt, document in self.new]
            data: dict[str, object] = {"import": self.upload.id, "texts": seals}
            if digests:
                data["originals"] = [chain.seal(salt, digests.get(id)) for id, _, _, salt, _ in self.new]
            chain.append(self.project, "documents.added", data=data, documents=[row[0] for row in self.new])

    def _refuse(self, document: spans.Document, message: str) -> None:
        self.problems.append(formats.FileProblem(document.source or self.upload.name, document.line, message))

    def _admit(self, entry: Entry) -> spans.Document | None:
        if isinstance(entry, formats.FileProblem):
            self.problems.append(replace(entry, refused=entry.refused or entry.skipped))
            return None
        if entry.original and entry.original.unread:
            self._send_to_ocr(entry, entry.original)
            return None
        try:
            return self._checked(entry)
        except InputError as error:
            self._refuse(entry, str(error))
            return None

    def _send_to_ocr(self, entry: spans.Document, file: spans.Original) -> None:
        """Each page is a job, and takes its turn as ten documents would."""
        if known := intake.document_of(self.upload, file):
            for document in lock_documents(self.project, [known]).values():
                self.claimed.add(document.id)
                if document.name != (self.options.id_prefix or "") + (entry.id or ""):
                    self.problems.append(formats.FileProblem(entry.source, None, _SAME_FILE, refused=False))
            self.upload.duplicates += 1
            return
        held, first = intake.hold_for_ocr(self.upload, entry, file), self.upload.scanned_pages
        pages = enumerate(file.unread, first)
        owner = {"project": self.project, "upload": self.upload, "kind": "scan"}
        add_jobs([Job(payload={"original": held.id, "page": n}, turn=10 * at, **owner) for at, n in pages])
        self.upload.scanned_pages += len(file.unread)

    def _checked(self, entry: spans.Document) -> spans.Document:
        if self.options.id_prefix and entry.id:
            entry = replace(entry, id=self.options.id_prefix + entry.id)
            if isinstance(parent := entry.meta.get("parent"), str) and f"{parent}/" in (entry.id or ""):
                entry = replace(entry, meta={**entry.meta, "parent": self.options.id_prefix + parent})
        if self.options.label_map:
            entry = relabelled(entry, self.options.label_map)
        entry = admitted(self._with_its_text(entry), self.schema)
        is_empty = spans.is_failed_call(entry.record, entry.evidence)
        if self.options.truth and (is_empty or (entry.spans is None and not entry.fields)):
            raise InputError("it has no annotations, so it cannot be ground truth.")
        if len((entry.id or "").encode()) > 1_000:
            raise InputError("its id is longer than 1,000 bytes.")
        named = {span.label for span in (*(entry.spans or ()), *(entry.rejected or ()))} - self.labels
        unknown = sorted(name for name in named if field_of(name) not in self.labels)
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

    def _with_its_text(self, entry: spans.Document) -> spans.Document:
        """A record may name a document that is here already."""
        if entry.record is None or entry.text:
            return entry
        stored = documents_of(self.project).filter(name=entry.id or "").values_list("text", flat=True)
        if (text := stored.first()) is None:
            raise InputError('it has no "text", and the project has no document of its id.')
        return replace(entry, text=text)

    def _sort(self, documents: list[spans.Document]) -> None:
        """Tell new documents from duplicates, from new spans for a known text, and from clashes."""
        digests = [hashlib.sha256(document.text.encode()).hexdigest() for document in documents]
        names = [
            document.id or f"text-{digest[:12]}" for document, digest in zip(documents, digests, strict=True)
        ]
        names = self._as_first_named(documents, names, digests)
        stored = Document.objects.filter(project=self.project, name__in=names).exclude(state__in=ABSENT)
        locked = lock_documents(self.project, list(stored.values_list("id", flat=True)))
        e_invoices = self._stored_e_invoices(locked, documents)
        stale = self._stale(locked, e_invoices, zip(names, digests, documents, strict=True))
        if stale and self.options.replace:
            superseded.send(Import, upload=self.upload, documents=stale)
            locked = {id: document for id, document in locked.items() if id not in stale}
        known = {document.name: (document.id, document.digest) for document in locked.values()}
        repeats = Repeats(self.upload, locked)
        ids = iter(reserve_ids(Document, len(set(names) - known.keys())))
        for document, name, digest in zip(documents, names, digests, strict=True):
            is_new = name not in known
            if is_new:
                known[name] = (next(ids), digest)
                self.new.append((known[name][0], name, digest, secrets.token_hex(16), document))
                e_invoices[known[name][0]] = stored_e_invoice(document)
            document_id, stored_digest = known[name]
            if stored_digest != digest:
                self._refuse(document, _REREAD if document_id in stale else _CLASH)
                continue
            if document.e_invoice and stored_e_invoice(document) != e_invoices[document_id]:
                self._refuse(document, _UNREAD_XML if document_id in stale else _OTHER_XML)
                continue
            if document_id in locked and locked[document_id].upload_id != self.upload.id:
                self.claimed.add(document_id)
            if document.original or document.layout:
                self.files.setdefault(document_id, document)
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
                kinds = self.options.truth, document.record is not None
                self.submissions.append((document_id, mark, payload, *kinds, self.upload.id))

    def _as_first_named(
        self, documents: list[spans.Document], names: list[str], digests: list[str]
    ) -> list[str]:
        """A file that is here already is the same document, under any name and in any container."""
        files = {
            index: file_of(own, digests[index]) for index, own in enumerate(documents) if is_whole_file(own)
        }
        first_names = stored_files(self.project, files.values())
        taken = set(
            documents_of(self.project)
            .filter(name__in=[names[i] for i in files])
            .values_list("name", flat=True)
        )
        same = list(names)
        for index, file in files.items():
            if names[index] not in taken and first_names.setdefault(file, names[index]) != names[index]:
                same[index] = first_names[file]
                self.problems.append(
                    formats.FileProblem(documents[index].source, None, _SAME_FILE, refused=False)
                )
        return same

    def _stored_e_invoices(
        self, locked: dict[int, Document], documents: list[spans.Document]
    ) -> dict[int, dict[str, Any]]:
        """By document. They are loaded only if there is one to compare."""
        if not any(document.e_invoice for document in documents):
            return {}
        return dict(Document.objects.filter(id__among=locked).values_list("id", "e_invoice"))

    def _stale(
        self,
        locked: dict[int, Document],
        e_invoices: dict[int, dict[str, Any]],
        read: Iterable[tuple[str, str, spans.Document]],
    ) -> dict[int, Document]:
        """The stored documents whose files now read differently. None that is under a legal hold."""
        by_name = {
            row.name: row for row in locked.values() if not (row.legal_hold or self.project.legal_hold)
        }

        def reads_differently(row: Document, digest: str, new: spans.Document) -> bool:
            if row.digest == digest:
                return bool(new.e_invoice) and not e_invoices[row.id]
            return is_other_revision(row.reader, new.reader)

        pairs = ((by_name.get(name), digest, document) for name, digest, document in read)
        return {row.id: row for row, digest, new in pairs if row and reads_differently(row, digest, new)}

    def _payload(self, document: spans.Document) -> str:
        if self.options.truth and self.options.complete and document.complete is None:
            document = replace(document, complete=True)
        return to_payload(document)

    def _write(self) -> None:
        owner = (self.project.id, self.upload.id)
        rows = ((*owner, *row, *_content(document)) for *row, document in self.new)
        copy_rows(Document, f"project_id upload_id id name digest salt {_CONTENT}", rows)
        copy_rows(Submission, "document_id digest payload truth is_record upload_id", self.submissions)
        claims = (Claim(document_id=id, upload=self.upload) for id in sorted(self.claimed))
        Claim.objects.bulk_create(claims, ignore_conflicts=True)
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
