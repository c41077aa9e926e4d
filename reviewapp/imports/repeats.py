"""Telling spans that a document was sent before, and still has, from spans that are news to it."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from reviewapp.documents.models import Import, Submission

_CONTENT = 48  # The characters of a digest that stand for the content. In a repeat, the rest name its import.


class Repeats:
    """For some locked documents, and the import that is being read."""

    def __init__(self, upload: Import, document_ids: Collection[int]) -> None:
        self.upload = upload
        self._ever: set[tuple[int, str]] = set()
        self._standing: dict[tuple[int, bool], dict[str, int]] = defaultdict(dict)  # Content to import.
        earlier = Submission.objects.filter(document__among=document_ids).order_by("id")
        for row in earlier.values_list("document", "digest", "upload", "upload__options"):
            self._note(*row)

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
    """In release 0.1, which had no such option, every import added to the truth."""
    return bool(options.get("truth")) and not options.get("add_truth", True)
