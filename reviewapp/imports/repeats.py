"""Telling files and spans that the project was sent before, and still has, from those that are news to it."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from extraction import spans
from reviewapp.documents.models import Import, Submission
from reviewapp.documents.originals.intake import digest_of
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project

_CONTENT = 48  # The characters of a digest that stand for the content. In a repeat, the rest name its import.


File = tuple[str, str, str]  # Its format, the digest of its text, and that of its bytes if they are recorded.


def is_whole_file(document: spans.Document) -> bool:
    """And not a line or a row of one, which has an id of the user's own choosing."""
    return bool(document.source and document.reader) and document.line is None and document.spans is None


def file_of(document: spans.Document, digest: str) -> File:
    return (
        document.reader.partition("/")[0],
        digest,
        digest_of(document.original) if document.original else "",
    )


def stored_files(project: Project, files: Collection[File]) -> dict[File, str]:
    """The ids of the documents that were read from any of these."""
    alike = documents_of(project).filter(digest__in={digest for _, digest, _ in files}).order_by("-id")
    rows = alike.values_list("reader", "digest", "original__digest", "name")
    return {
        (reader.partition("/")[0], digest, of_bytes or ""): name for reader, digest, of_bytes, name in rows
    }


class Repeats:
    """For some locked documents, and the import that is being read."""

    def __init__(self, upload: Import, document_ids: Collection[int]) -> None:
        self.upload = upload
        self._ever: set[tuple[int, str]] = set()
        self._standing: dict[tuple[int, bool], dict[str, int]] = defaultdict(dict)  # Content to import.
        earlier = Submission.objects.filter(document__among=document_ids).order_by("id")
        columns = ("document", "digest", "upload", "upload__options", "upload__taken_back_at")
        for document_id, digest, upload_id, options, taken_back_at in earlier.values_list(*columns):
            self._ever.add((document_id, digest))
            if not taken_back_at:
                self._note(document_id, digest, upload_id, options)

    def digest_if_new(self, document_id: int, payload: str) -> str | None:
        """The digest for a new submission, or None if it would change nothing."""
        truth, model = self.upload.options.get("truth", False), self.upload.options.get("model")
        digest = hashlib.sha256(f"{truth}{payload}{model or ''}".encode()).hexdigest()
        if digest[:_CONTENT] in self._standing[document_id, truth]:
            return None
        if (document_id, digest) in self._ever:
            digest = f"{digest[:_CONTENT]}{self.upload.id:016x}"
        if (document_id, digest) in self._ever:  # Twice in this import, with another's in between.
            return None
        self._note(document_id, digest, self.upload.id, self.upload.options)
        return digest

    def would_replace_truth(self, document_id: int) -> bool:
        origins = set(self._standing[document_id, True].values())
        return _replaces_truth(self.upload.options) and bool(origins - {self.upload.id})

    def _note(self, document_id: int, digest: str, upload_id: int, options: Mapping[str, Any]) -> None:
        standing = self._standing[document_id, options.get("truth", False)]
        if options.get("model") or _replaces_truth(options):  # So what others brought may be sent again.
            for content in [content for content, origin in standing.items() if origin != upload_id]:
                del standing[content]
        standing[digest[:_CONTENT]] = upload_id
        self._ever.add((document_id, digest))


def _replaces_truth(options: Mapping[str, Any]) -> bool:
    return bool(options.get("truth")) and not options["add_truth"]
