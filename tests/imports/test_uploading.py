import io
import tracemalloc

from reviewapp.imports.uploads import CHUNK_BYTES, ImportOptions, start_import


def test_an_upload_is_stored_whole_and_is_not_held_in_memory(cast):
    data = bytes(range(256)) * (16 * CHUNK_BYTES // 256) + b"end"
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
    assert b"".join(upload.chunks.order_by("id").values_list("data", flat=True)) == data
