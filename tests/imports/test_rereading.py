"""The same file, uploaded again."""

import io
import zipfile
from importlib import import_module

from django.db import connection

from reviewapp.documents.models import Document

P = "/api/v1/projects/deals"
PAGE = b"<p>Pay <del>$30</del> $60 now.</p>"


def read_by_release_one(cast):
    cast.upload({"id": "fee.html", "text": "Pay $30 $60 now."})
    Document.objects.update(reader="")
    with connection.cursor() as cursor:
        cursor.execute(import_module("reviewapp.documents.migrations.0012_first_readers").NAME_READERS)


def test_a_file_that_now_reads_differently_says_so_and_can_replace_its_document(cast):
    read_by_release_one(cast)
    assert [d["id"] for d in cast.api().get(f"{P}/documents?old_reader=true").json()["results"]] == [
        "fee.html"
    ]
    assert (
        "an earlier version of Spanreview read"
        in cast.upload(name="fee.html", data=PAGE).problems.get().message
    )
    assert cast.upload(name="fee.html", data=PAGE, replace=True).imported == 1
    assert "$30" not in cast.api().get(f"{P}/documents/fee.html").json()["text"]
    assert cast.api().get(f"{P}/documents?old_reader=true").json()["results"] == []


def test_a_file_that_comes_again_in_a_zip_of_its_folder_is_a_duplicate(cast):
    cast.upload(name="fee.html", data=PAGE)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("bills/fee.html", PAGE)
    again = cast.upload(name="bills.zip", data=packed.getvalue())
    assert (again.imported, again.duplicates) == (0, 1)
