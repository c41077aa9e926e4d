import hashlib
import io
import json
import zipfile
from datetime import timedelta
from email.message import EmailMessage

import pytest
from django.utils import timezone
from PIL import Image

from extraction.formats.documents import scans
from reviewapp.audit import chain
from reviewapp.audit.models import Access, Event
from reviewapp.documents.models import Document, Original, Page, Piece, Scan
from reviewapp.imports import scan_job
from reviewapp.imports.uploads import ImportOptions, start_import
from reviewapp.operations import ledger
from reviewapp.operations.models import Job
from reviewapp.review.models import Span
from tests.pictures import drawn, joined, saved, typed_pdf

API = "/api/v1/projects/deals"
TYPED = typed_pdf("The fee is USD 1,250.00 in all.", "It is due on 4 March 2027.")


def scan(*amounts):
    pages = [drawn([f"Please pay USD {amount} by post"], (420, 110)) for amount in amounts]
    return saved(pages[0], "TIFF", *pages[1:], compression="tiff_lzw")


def read_only(cast, data, name):
    """Upload a file, and do its reading but none of its OCR."""
    file, options = io.BytesIO(data), ImportOptions()
    upload = start_import(project=cast.project, user=cast.admin, file=file, name=name, options=options)
    while upload.jobs.filter(kind="read").exists():
        ledger.run_next("work")
    return upload


def shown(cast, upload):
    return cast.api().get(f"/api/v1/imports/{upload.id}").json()


def ink_in(jpeg, box):
    """The share of a picture's ink that lies in a box."""
    ink = Image.open(io.BytesIO(jpeg)).convert("L").point(lambda value: 255 * (value < 128))
    edges = [
        box[side] * size for side, size in zip(("left", "top", "right", "bottom"), ink.size * 2, strict=True)
    ]
    return ink.crop(edges).histogram()[255] / ink.histogram()[255]


@pytest.mark.parametrize(
    "page", ["", "/Rotate 90", "/CropBox[30 120 200 190]", "/CropBox[30 120 200 190]/Rotate 270"]
)
def test_a_box_holds_its_words_on_the_page_as_it_is_shown(cast, page):
    cast.upload(data=typed_pdf("USD 1,250.00", page=f"/MediaBox[0 0 400 200]{page}"), name="a.pdf")
    [span] = cast.api().get(f"{API}/documents/a.pdf").json()["spans"]
    [box] = span["boxes"]
    assert ink_in(cast.api().get(f"{API}/page-images/1/a.pdf").content, box) > 0.98
    assert (box["right"] - box["left"]) * (box["bottom"] - box["top"]) < 0.12


def test_boxes_are_in_every_list_and_export_and_follow_a_correction(cast):
    cast.configure(threshold=1)
    cast.upload(data=TYPED, name="a.pdf")
    item = cast.api().post(f"{API}/queue/next").json()
    [before] = item["span"]["boxes"]
    verdict = {"action": "adjust", "end": item["span"]["end"] + len(" in all.\nIt"), "value": "1250 USD"}
    cast.api().post(f"/api/v1/items/{item['id']}/decision", verdict, content_type="application/json")
    [span] = cast.api().get(f"{API}/spans?status=verified").json()["results"]
    first, second = span["boxes"]
    assert first["left"] == before["left"]
    assert first["right"] > before["right"]
    assert second["top"] > first["top"]
    for export, boxes in (("records", span["boxes"]), ("eval", span["boxes"]), ("predictions", [before])):
        assert json.loads(cast.api().get(f"{API}/exports/{export}").getvalue())["spans"][0]["boxes"] == boxes


def test_the_original_comes_back_as_a_download_and_each_look_is_logged(cast):
    cast.upload(data=b"<script>alert(1)</script><p>Pay USD 5.</p>", name="a.html")
    cast.upload(data=TYPED, name="a.pdf")
    page = cast.api(cast.auditor).get(f"{API}/originals/a.html")
    assert (page["Content-Type"], page["Content-Disposition"]) == (
        "application/octet-stream",
        'attachment; filename="a.html"',
    )
    assert cast.api(cast.auditor).get(f"{API}/originals/a.pdf").getvalue() == TYPED
    assert len(cast.api(cast.auditor).get(f"{API}/pages/1/a.pdf").json()["words"]) == 14
    assert list(Access.objects.order_by("id").values_list("via", flat=True)) == [
        "original",
        "original",
        "page",
    ]


def test_the_story_shows_the_crop_and_the_hash_that_the_trail_seals(cast):
    cast.upload(data=TYPED, name="a.pdf")
    span, digest = Span.objects.earliest("start"), hashlib.sha256(TYPED).hexdigest()
    story = cast.browser(cast.auditor).get(f"/projects/deals/audit/spans/{span.id}/").text
    assert digest in story
    assert f"/documents/{span.document_id}/pages/1/picture/" in story
    added = json.loads(Event.objects.get(action="documents.added").payload)
    assert added["data"]["originals"] == [chain.seal(span.document.salt, digest)]


def test_a_project_that_keeps_no_originals_has_boxes_and_can_add_the_files_later(cast):
    cast.configure(keep_originals=False)
    for name, data in (files := {"a.pdf": TYPED, "b.tif": scan(5)}).items():
        cast.upload(data=data, name=name)
        assert cast.api().get(f"{API}/documents/{name}").json()["spans"][0]["boxes"]
        assert cast.api().get(f"{API}/page-images/1/{name}").status_code == 404
    assert not Piece.objects.exists()
    assert not Scan.objects.exists()
    cast.configure(keep_originals=True)
    for name, data in files.items():
        assert cast.upload(data=data, name=name).duplicates == 1
        assert cast.api().get(f"{API}/originals/{name}").getvalue() == data
        assert cast.api().get(f"{API}/page-images/1/{name}").status_code == 200
    assert (Original.objects.count(), Page.objects.count(), Scan.objects.count()) == (2, 2, 1)


def test_ocr_counts_its_pages_lets_others_by_and_repeats_only_a_lost_page(cast):
    long = read_only(cast, scan(5, 6, 7), "a.tif")
    ledger.run_next("work")
    assert (
        shown(cast, long).items() >= {"state": "running", "scanned_pages": 3, "scanned_pages_read": 1}.items()
    )
    assert "1 of 3 scanned pages" in cast.browser().get("/projects/deals/imports/").text
    assert cast.api().get(API).json()["counts"]["pending"] == 1
    short = read_only(cast, b"Pay USD 9.", "b.txt")
    ledger.run_next("work")
    assert (shown(cast, short)["state"], shown(cast, long)["scanned_pages_read"]) == ("done", 1)
    stalled = ledger._claim("work")
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    ledger.sweep()
    cast.work()
    scan_job.run(stalled)
    assert sorted(text for text, _ in cast.spans()) == ["USD 5", "USD 6", "USD 7", "USD 9"]
    assert shown(cast, long).items() >= {"state": "done", "imported": 1, "scanned_pages_read": 3}.items()
    assert Event.objects.filter(action="import.read").count() == 2


def test_the_same_scan_is_a_duplicate_without_ocr(cast):
    cast.upload(data=scan(5), name="a.tif")
    again = read_only(cast, scan(5), "a.tif")
    assert (Job.objects.count(), shown(cast, again)["duplicates"]) == (0, 1)


def test_a_page_whose_job_keeps_failing_escalates_its_document_for_good(cast, monkeypatch):
    monkeypatch.setattr(scans, "scanned_page", lambda picture, number: 1 / 0)
    upload = cast.upload(data=joined(TYPED, saved(drawn(), "PDF")), name="a.pdf")
    cast.api().post(f"{API}/rerun")
    cast.work()
    document = cast.api().get(f"{API}/documents/a.pdf").json()
    assert (shown(cast, upload)["state"], document["escalated"]) == ("done", True)
    assert document["issues"][0]["message"].startswith("Page 2 could not be read")


def test_every_file_of_an_upload_is_counted(cast):
    message = EmailMessage()
    message["Subject"] = "Receipt"
    message.add_attachment(scan(5), "image", "tiff", filename="receipt.tif")
    files = {
        "a.eml": bytes(message),
        "blank.png": saved(drawn([])),
        "plan.dwg": b"\0",
        "empty.jsonl": b"",
        "a.pdf": TYPED,
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    result = shown(cast, cast.upload(data=packed.getvalue(), name="all.zip", id_prefix="x-"))
    assert (result["state"], result["imported"], result["refused"]) == ("done", 3, 3)
    assert sorted(error["source"] for error in result["errors"]) == [
        "all.zip/blank.png",
        "all.zip/empty.jsonl",
        "all.zip/plan.dwg",
    ]
    assert cast.api().get(f"{API}/documents/x-a.eml/receipt.tif").json()["meta"] == {"parent": "x-a.eml"}
    for name, data in (("blank.png", files["blank.png"]), ("broken.pdf", b"%PDF-1.4")):
        alone = shown(cast, cast.upload(data=data, name=name))
        assert (alone["state"], alone["refused"]) == ("failed", 1)


def test_erasure_removes_the_file_and_its_pages_and_a_copy_that_is_with_ocr(cast):
    cast.upload(data=scan(5), name="a.tif")
    Original.objects.update(kept=False)  # Else the copy would be known at once, and not go to OCR.
    copy = read_only(cast, scan(5), "copy.tif")
    Document.objects.update(legal_hold=True)
    assert cast.api().delete(f"{API}/documents/a.tif").status_code == 409
    assert Original.objects.count() == 2
    Document.objects.update(legal_hold=False)
    assert cast.api().delete(f"{API}/documents/a.tif").status_code < 300
    assert [model.objects.count() for model in (Piece, Scan, Page)] == [0, 0, 0]
    cast.work()
    assert (shown(cast, copy)["refused"], Original.objects.count(), cast.spans()) == (1, 0, [])


def test_an_attached_photo_with_no_text_is_no_fault_of_the_import(cast):
    mail = EmailMessage()
    mail.set_content("The photo is attached.")
    mail.add_attachment(
        saved(drawn([], size=(1600, 1200))), maintype="image", subtype="png", filename="a.png"
    )
    upload = cast.upload(name="cover.eml", data=mail.as_bytes())
    assert (upload.imported, upload.refused, upload.scanned_pages) == (1, 0, 1)
