import io
import json
import zipfile
from email.message import EmailMessage

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, models

from extraction.scoring.confidence.corrections import ReviewedSpan, learn
from reviewapp.audit.models import Event
from reviewapp.audit.verifier import verify
from reviewapp.documents.erasers import accounted_for
from reviewapp.documents.models import Document, Import
from reviewapp.exports.datasets.versions import freeze
from reviewapp.exports.evidence.replay import replay
from reviewapp.imports import unread_files
from reviewapp.imports.uploads import ImportOptions, start_import
from reviewapp.operations.ledger import run_next
from reviewapp.projects.models import Project
from reviewapp.removal.erasing import erase
from reviewapp.review import queue
from reviewapp.review.models import Item, Span
from reviewapp.runs import process_job
from reviewapp.runs.models import Reply
from reviewapp.training import stored_encodings
from reviewapp.training.stored_encodings import StoredEncodings
from tests.cast import marked

API = "/api/v1/projects/deals"
MARKER = "Zqxmarker"
NAME = f"ward/{MARKER} 7"
TEXT = f"The patient owes {MARKER} Ltd $40."
OTHER = marked("Pay $5 now.", "$5", id="bill", confidence=0.99)


def tables_holding(marker):
    """Every column of every table, as a dump would write it."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(
                f"SELECT 1 FROM {table} t WHERE t::text ILIKE %s OR t::text LIKE %s LIMIT 1",
                [f"%{marker}%", f"%{marker.encode().hex()}%"],
            )
            found.update(table for _ in cursor)
    return found


def leave_unread(cast, *lines):
    file = io.BytesIO("\n".join(map(json.dumps, lines)).encode())
    return start_import(
        project=cast.project, user=cast.admin, file=file, name="b.jsonl", options=ImportOptions()
    )


def could_hold_a_document(field):
    """Free text, JSON, bytes or a list; or a key to a document or to any row that points at one."""
    if field.is_relation:
        return field.related_model._meta.app_label not in ("accounts", "projects")
    numeric = (
        models.IntegerField,
        models.FloatField,
        models.BooleanField,
        models.DateField,
        models.UUIDField,
    )
    return "document" in field.name or not (isinstance(field, numeric) or field.choices)


def test_every_table_that_could_hold_a_document_says_how_it_is_erased():
    ours = [m for m in apps.get_models() if m.__module__.startswith("reviewapp.") and not m._meta.proxy]
    documentless = ("accounts",)
    silent = [
        model._meta.label
        for model in ours
        if model._meta.app_label not in documentless
        and model not in accounted_for()
        and any(map(could_hold_a_document, model._meta.concrete_fields))
    ]
    assert silent == [], "Name each in its app's erasure.py: see reviewapp/documents/erasers.py."


def test_erasure_leaves_no_quotation_and_a_trail_that_verifies(cast):
    line = marked(TEXT, f"{MARKER} Ltd", "$40", label="ORG", id=NAME, notes=MARKER, value=MARKER)
    cast.upload(line | {"meta": {"who": MARKER}}, OTHER)
    reply = f"`The son of {MARKER} is not here` is a ORG"
    cast.upload({"id": NAME, "text": TEXT, "output": reply}, name=f"{MARKER}.jsonl")
    cast.decide("adjust", start=17, end=26, value=f"{MARKER} plc", comment=f"It is {MARKER}.")
    document = Document.objects.get(name=NAME)
    freeze(project=cast.project, user=cast.admin, name="gold")
    Reply.objects.create(document=document, key="k", reply=MARKER)
    Item.objects.filter(document=document).update(suggested=[{"rationale": MARKER}])
    Project.objects.update(corrections=[{"words": MARKER}])
    leave_unread(cast, marked(TEXT, "patient", id=NAME, label="ORG", notes=MARKER))
    assert run_next("work")  # Read, but its spans are still a submission.
    before = {"documents_submission", "review_prediction", "review_issue", "review_remark", "runs_call"}
    assert tables_holding(MARKER) >= before | {"datasets_entry"}
    api = cast.api()
    earlier = api.get(f"{API}/checkpoint").json()

    response = api.delete(f"{API}/documents/{NAME}")

    assert response.status_code == 200
    assert tables_holding(MARKER) == set()
    cast.work()
    assert tables_holding(MARKER) == set()
    event = Event.objects.get(sequence=response.json()["event"])
    assert (event.action, event.actor, event.documents) == ("document.erased", "admin", [document.id])
    assert verify(b"".join(api.get(f"{API}/exports/audit").streaming_content).splitlines(), earlier)
    assert replay(cast.project).matches
    assert cast.spans() == [("$5", "auto_accepted")]
    assert [cast.counts()[name] for name in ("documents", "pending", "spans", "open_items")] == [1, 0, 1, 0]
    assert Import.objects.order_by("id").first().name == "notes.jsonl"
    assert api.delete(f"{API}/documents/{NAME}").status_code == 404
    for span in Span.objects.filter(document=document):
        assert "was erased" in cast.browser().get(f"/projects/deals/audit/spans/{span.id}/").text


def test_a_file_named_for_the_document_loses_its_name(cast):
    for _ in range(2):  # The second is a duplicate, with no document of its own.
        cast.upload(name=f"{MARKER}.txt", data=TEXT.encode())
    cast.upload(name=f"{MARKER}.txt", data=b"Another text under the same id, which is refused.")
    erase(project=cast.project, user=cast.admin, document=Document.objects.get())
    assert tables_holding(MARKER) == set()


def test_a_member_of_an_archive_loses_its_name_in_the_notes_on_it(cast):
    for text in (TEXT, "Another text under the same id, which is refused."):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr(f"ward/{MARKER}.txt", text)
            archive.writestr("ward/bill.txt", "Pay $5.")
        cast.upload(name="ward.zip", data=data.getvalue())
    assert "documents_problem" in tables_holding(MARKER)
    erase(project=cast.project, user=cast.admin, document=Document.objects.get(text=TEXT))
    assert tables_holding(MARKER) == set()
    assert set(Import.objects.values_list("name", flat=True)) == {"ward.zip"}


def test_a_job_under_way_writes_nothing_back(cast, monkeypatch):
    extract = process_job._extract

    def erased_meanwhile(project, pipeline, document):
        erase(project=cast.project, user=cast.admin, document=Document.objects.get(id=document.id))
        return extract(project, pipeline, document)

    monkeypatch.setattr(process_job, "_extract", erased_meanwhile)
    cast.upload({"id": NAME, "text": TEXT})
    assert (Document.objects.get().state, Span.objects.count(), tables_holding(MARKER)) == (
        "erased",
        0,
        set(),
    )


def test_a_reviewer_who_was_just_shown_the_document_writes_no_learned_words_back(cast):
    cast.upload(marked(TEXT, f"owes {MARKER}", label="ORG"))
    item = cast.next().item
    cast.project.corrections = learn([ReviewedSpan(TEXT, (12, 26, "ORG"), (12, 16, "ORG"))] * 2)
    erase(project=cast.project, user=cast.admin, document=Document.objects.get())
    queue._keep_options(item, queue._learned_corrections(cast.project, item.span, TEXT, 0))
    assert MARKER in str(item.suggested)
    assert tables_holding(MARKER) == set()


def test_an_unread_file_blocks_erasure_until_it_is_stopped(cast, monkeypatch):
    monkeypatch.setattr(unread_files, "WAIT_SECONDS", 0)
    cast.upload({"id": "note", "text": TEXT})
    upload = leave_unread(cast, {"id": "note", "text": TEXT})
    refusal = cast.api().delete(f"{API}/documents/note")
    assert (refusal.status_code, f"Import {upload.id} is still" in refusal.json()["detail"]) == (409, True)
    assert "originals_piece" in tables_holding(MARKER)
    assert cast.api().delete(f"{API}/documents/note?stop_imports=true").status_code == 200
    cast.work()
    upload.refresh_from_db()
    assert ("stopped for an erasure" in upload.failure, tables_holding(MARKER)) == (True, set())


@pytest.mark.parametrize("path", ["holds", f"holds/{NAME}"])
def test_a_legal_hold_blocks_erasure_until_it_is_released(cast, path):
    cast.upload({"id": NAME, "text": TEXT})
    api, page = cast.api(), f"/projects/deals/documents/{Document.objects.get().id}/erase/"
    assert api.put(f"{API}/{path}", {"held": True}, "application/json").json() == {"held": True}
    holds = api.get(f"{API}/holds").json()
    assert holds == {"project": path == "holds", "documents": [] if path == "holds" else [NAME]}
    assert api.delete(f"{API}/documents/{NAME}").status_code == 409
    assert cast.browser().post(page, {"sure": "on"}).status_code == 409
    api.put(f"{API}/{path}", {"held": False}, "application/json")
    assert cast.browser().post(page).status_code == 422
    assert Document.objects.get().text == TEXT
    assert cast.browser().post(page, {"sure": "on"}).status_code == 302
    last = list(Event.objects.order_by("sequence").values_list("action", flat=True))[-3:]
    assert last == ["hold.placed", "hold.released", "document.erased"]


def test_an_erased_id_can_be_used_again(cast):
    cast.upload(OTHER)
    cast.api().delete(f"{API}/documents/bill")
    assert cast.upload(OTHER).imported == 1
    assert cast.spans() == [("$5", "auto_accepted")]
    assert replay(cast.project).matches


@pytest.mark.parametrize("name", ["none", "a%00b"])
def test_an_unknown_id_is_not_found(cast, name):
    assert cast.api().delete(f"{API}/documents/{name}").status_code == 404


def upload_email(cast, **options):
    mail = EmailMessage()
    mail.set_content("See the attachments.")
    mail.add_attachment(TEXT, filename="terms.txt")
    mail.add_attachment(b"\0\1", maintype="application", subtype="x-unknown", filename=f"{MARKER}.xyz")
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("a.eml", mail.as_bytes())
        archive.writestr("a.eml.txt", "This one stays.")
    cast.upload(name="post.zip", data=data.getvalue(), **options)


@pytest.mark.parametrize("prefix", ["", "may/"])
@pytest.mark.parametrize("removed", [False, True])
def test_an_email_takes_its_attachments_and_the_names_of_unread_ones_with_it(cast, prefix, removed):
    upload_email(cast, id_prefix=prefix)
    cast.upload({"id": f"{prefix}a.eml/unrelated", "text": "It only has such an id."})
    assert tables_holding(MARKER) >= {"documents_document", "documents_problem"}
    if removed:
        body = {"documents": [f"{prefix}a.eml"]}
        removal = cast.outcome(cast.api().post(f"{API}/removals", body, "application/json"))["result"][
            "removal"
        ]
        assert cast.outcome(cast.api().post(f"{API}/removals/{removal}/erase"))["state"] == "done"
    else:
        assert cast.api().delete(f"{API}/documents/{prefix}a.eml").status_code == 200
    assert (tables_holding(MARKER), cast.counts()["documents"]) == (set(), 2)
    assert replay(cast.project).matches


def test_the_page_names_the_attachments_and_a_hold_on_one_blocks_the_erasure(cast):
    upload_email(cast)
    page = f"/projects/deals/documents/{Document.objects.get(name='a.eml').id}/erase/"
    assert "a.eml/terms.txt" in cast.browser().get(page).text
    cast.api().put(f"{API}/holds/a.eml/terms.txt", {"held": True}, "application/json")
    assert (cast.api().delete(f"{API}/documents/a.eml").status_code, cast.counts()["documents"]) == (409, 3)


def send_table(cast):
    cast.api().put(f"{API}/labels/Buyer", {"field": "one"}, "application/json")
    cast.upload({"id": NAME, "text": "Nothing."})
    table = SimpleUploadedFile("known.csv", f"id,Buyer\n{NAME},Acme\n".encode())
    return cast.api().post(f"{API}/known-values", {"file": table}).json()["operation"]


def test_a_table_of_known_values_goes_when_its_operation_is_cancelled(cast):
    assert cast.api().delete(f"/api/v1/operations/{send_table(cast)}").status_code < 300
    assert "originals_piece" not in tables_holding(MARKER)


def test_a_table_whose_operation_fails_goes_too_and_the_error_quotes_none_of_it(cast):
    operation = send_table(cast)
    Document.objects.update(name="another")
    cast.work()
    assert cast.api().get(f"/api/v1/operations/{operation}").json()["state"] == "failed"
    assert tables_holding(MARKER) == set()


def test_an_error_that_names_the_document_is_erased(cast):
    cast.upload({"id": NAME, "text": "Nothing."})
    errors = [f"No id is that of a document here, such as {NAME!r}.", "Another cause."]
    for error in errors:
        cast.project.operations.create(kind="sheet.known", state="failed", error=error)
    cast.api().delete(f"{API}/documents/{NAME}")
    assert (tables_holding(MARKER), tables_holding(errors[1])) == (set(), {"operations_operation"})


def test_vectors_are_kept_only_for_a_document_that_is_there(cast):
    cast.upload({"id": "note", "text": TEXT})
    encodings = StoredEncodings(cast.project.id)
    for text in (TEXT, "A text that was only tried."):
        encodings.put(text, "key", text.encode())
    assert [encodings.get(text, "key") for text in (TEXT, "A text that was only tried.")] == [
        TEXT.encode(),
        None,
    ]
    cast.api().delete(f"{API}/documents/note")
    encodings.put(TEXT, "key", TEXT.encode())
    assert tables_holding(MARKER) == set()


def test_the_oldest_vectors_make_room(cast, monkeypatch):
    monkeypatch.setattr(stored_encodings, "LIMIT", 25)
    monkeypatch.setattr(stored_encodings, "_MEASURED_EVERY", 1)
    cast.upload({"text": TEXT})
    encodings = StoredEncodings(cast.project.id)
    for key in "abc":
        encodings.put(TEXT, key, b"0123456789")
    assert [bool(encodings.get(TEXT, key)) for key in "abc"] == [False, True, True]


@pytest.mark.parametrize("prefix", ["", "may-"])
def test_a_message_of_a_mailbox_takes_the_names_of_its_unread_attachments_with_it(cast, prefix):
    first, second = EmailMessage(), EmailMessage()
    first.set_content("This one goes.")
    first.add_attachment(b"\0\1", maintype="application", subtype="x-unknown", filename=f"{MARKER}.xyz")
    second.set_content("This one stays.")
    mailbox = b"".join(
        b"From a@example.org Mon May  3 10:00:00 2027\n%s\n" % bytes(x) for x in (first, second)
    )
    cast.upload(name="inbox.mbox", data=mailbox, id_prefix=prefix)
    assert "documents_problem" in tables_holding(MARKER)
    erase(project=cast.project, user=cast.admin, document=Document.objects.get(text="This one goes."))
    assert (tables_holding(MARKER), cast.counts()["documents"]) == (set(), 1)
