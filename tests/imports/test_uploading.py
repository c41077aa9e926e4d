import io
import random
import tracemalloc
from importlib import import_module

from django.db import connection

from reviewapp.documents.files import PIECE_BYTES, open_file
from reviewapp.imports.uploads import ImportOptions, progress, start_import
from reviewapp.operations.ledger import run_next


def test_an_upload_is_stored_whole_and_is_not_held_in_memory(cast):
    data = bytes(range(256)) * (64 * PIECE_BYTES // 256) + b"end"
    file = io.BytesIO(data)
    tracemalloc.start()
    try:
        upload = start_import(
            project=cast.project, user=cast.admin, file=file, name="a.zip", options=ImportOptions()
        )
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < len(data) / 2
    assert open_file(upload).read() == data


def test_an_unread_upload_of_an_earlier_release_is_cut_into_pieces(cast):
    data = random.randbytes(9 * PIECE_BYTES + 5)
    upload = cast.project.imports.create(name="a.zip", created_by=cast.admin)
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMP TABLE documents_chunk (id serial, upload_id bigint, data bytea)")
        for start in range(0, len(data), 1 << 20):
            chunk = [upload.id, data[start : start + (1 << 20)]]
            cursor.execute("INSERT INTO documents_chunk (upload_id, data) VALUES (%s, %s)", chunk)
        cursor.execute(import_module("reviewapp.documents.migrations.0013_one_store")._CUT_CHUNKS)
        cursor.execute("DROP TABLE documents_chunk")
    assert open_file(upload).read() == data


def test_an_import_is_an_operation_that_ends_as_it_does(cast):
    def states():
        listed = cast.api().get(f"/api/v1/projects/{cast.project.slug}/operations").json()["results"]
        return [(one["state"], one["result"]) for one in listed if one["kind"] == "import"]

    def send(data):
        given = {"file": io.BytesIO(data), "name": "a.jsonl", "options": ImportOptions()}
        return start_import(project=cast.project, user=cast.admin, **given).id

    good, bad = send(b'{"id": "a", "text": "Pay $5."}'), send(b"{")
    assert [state for state, _ in states()] == ["running", "running"]
    while run_next("work"):
        pass
    assert sorted(states(), key=str) == [("done", {"import": good}), ("failed", None)]
    assert progress(cast.project.imports.get(id=bad)).state == "failed"
