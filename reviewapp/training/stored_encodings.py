"""Documents' vectors, kept because encoding is the slow step of training and of running a model.

Much of a text can be recovered from its vectors. So they are in Postgres, where one erasure reaches those of
every worker at once. The table is unlogged: it is in no WAL, replica or backup, and a crash empties it.
"""

import random

from django.db import connection

from extraction.engines.learned.encodings import text_digest
from reviewapp.training.models import Encoding

LIMIT = 2_000_000_000  # Bytes. Past it, the oldest are dropped.
_MEASURED_EVERY = LIMIT // 20  # Bytes written, on average.

# The lock makes it wait for an erasure under way, after which it finds no such document.
_PUT = """
INSERT INTO training_encoding (document_id, key, vectors)
SELECT id, %s, %s FROM documents_document
WHERE project_id = %s AND digest = %s AND state NOT IN ('removed', 'erased')
ORDER BY id LIMIT 1 FOR SHARE ON CONFLICT DO NOTHING
"""
_DROP_OLDEST = """
DELETE FROM training_encoding WHERE id IN (
    SELECT id FROM training_encoding WHERE id <= (
        SELECT max(id) FROM (
            SELECT id, sum(octet_length(vectors)) OVER (ORDER BY id DESC) AS size FROM training_encoding
        ) newest WHERE size > %s
    ) FOR UPDATE SKIP LOCKED
)
"""


class StoredEncodings:
    """A project's `Encodings`. It keeps nothing of a text that is not one of the project's documents."""

    def __init__(self, project_id: int) -> None:
        self.project_id = project_id

    def get(self, text: str, key: str) -> bytes | None:
        return self.load(text_digest(text), key)

    def put(self, text: str, key: str, vectors: bytes) -> None:
        self.save(text_digest(text), key, vectors)

    def load(self, digest: str, key: str) -> bytes | None:
        own = Encoding.objects.filter(document__project=self.project_id, document__digest=digest, key=key)
        return next(map(bytes, own.values_list("vectors", flat=True)[:1]), None)

    def save(self, digest: str, key: str, vectors: bytes) -> None:
        with connection.cursor() as cursor:
            cursor.execute(_PUT, [key, vectors, self.project_id, digest])
            if random.random() * _MEASURED_EVERY < len(vectors):
                cursor.execute(_DROP_OLDEST, [LIMIT])
