"""A word is planted through every way in, and erased while a model trains. No trace of it may be left."""

import io
import zipfile
from email.message import EmailMessage

import docx
import psycopg
import pytest
from huggingface_hub.constants import HF_HOME
from psycopg import sql

from extraction.engines.learned.encodings import text_digest
from reviewapp.runtime import environment
from tests.cast import marked
from tests.contracts import FIRMS
from tests.einvoices import cii, with_files
from tests.pictures import drawn, saved, typed_pdf
from tests.release.recording import operate, read, send, upload
from tests.scripted_llm import ScriptedLlm, boundaries
from tests.servers import Stack, wait_for

pytestmark = pytest.mark.slow

MARKER = "Zanzibarium"
P, ASKED = "/projects/marked", "/projects/asked"


def said(number):
    return f"We sold lot {number} to {MARKER} Ltd in spring."


def email():
    mail = EmailMessage()
    mail["Subject"], mail["From"] = f"About {MARKER}", f"{MARKER}@example.org"
    mail.set_content(said(1))
    mail.add_attachment(said(2), filename=f"{MARKER} terms.txt")
    mail.add_attachment(b"\0\1", maintype="application", subtype="x-unknown", filename=f"{MARKER}.xyz")
    forwarded = EmailMessage()
    forwarded["Subject"] = "Earlier"
    forwarded.set_content(said(3))
    forwarded.add_attachment(said(4), filename="older.txt")
    mail.add_attachment(forwarded)
    return mail.as_bytes()


def files():
    word, packed = docx.Document(), io.BytesIO()
    word.add_paragraph(said(5))
    word.save(written := io.BytesIO())
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("cover.eml", email())
        archive.writestr("stays.txt", "This one stays.")
    return {
        f"{MARKER}.docx": written.getvalue(),
        "page.html": f"<title>{MARKER}</title><p>{said(6)}</p>",
        "rows.csv": f"id,text,who\n{MARKER}-row,{said(7)},{MARKER}\nother-row,This one stays too.,nobody\n",
        "scan.png": saved(drawn([said(8)], size=(1200, 120))),
        "bill.xml": cii(seller=MARKER),
        "bill.pdf": with_files(typed_pdf(said(18)), {"factur-x.xml": cii(seller=MARKER)}),
        "post.zip": packed.getvalue(),
    }


def plant(stack):
    """Gives the ids to erase. An email's attachments are not among them."""
    api = stack.api
    labels = ["ORG", {"name": "Buyer", "field": "one"}]
    send(api, "POST", "/projects", slug="marked", labels=labels, engines={"learned": {"encoder": "english"}})
    send(api, "PUT", f"{P}/attributes/note", label="ORG", kind="text")
    for name, data in files().items():
        api.post(f"{P}/imports", files={"file": (name, data)}, data={"keep_emails": True}).raise_for_status()
    predicted = marked(said(9), f"{MARKER} Ltd", label="ORG", id="predicted", notes=MARKER, value=MARKER)
    replied = {"id": "replied", "text": said(10), "output": f"`{MARKER} plc` is a ORG", "meta": {"a": MARKER}}
    send(api, "POST", f"{P}/documents", documents=[predicted, replied])
    lots = [marked(f"We sold lot {n} to {x} in spring.", x, label="ORG") for n, x in enumerate(FIRMS * 2)]
    taught = [marked(said(n), f"{MARKER} Ltd", label="ORG", id=f"{MARKER}-{n}") for n in range(11, 17)]
    send(api, "POST", f"{P}/documents", documents=[*lots, *taught], truth=True, complete=True)
    stack.processed("marked")
    [span] = [x for x in read(api, f"{P}/documents/predicted")["spans"] if x["label"] == "ORG"]
    answer = {"action": "adjust", "value": f"{MARKER} Limited", "comment": f"It is {MARKER}."}
    send(api, "POST", f"/spans/{span['id']}/decision", **answer)
    send(api, "PATCH", f"{P}/spans/{span['id']}/attributes", attributes={"note": MARKER})
    operate(api, upload(api, f"{P}/known-values", "known.csv", f"id,Buyer\n{MARKER}-row,{MARKER} Ltd\n"))
    operate(api, send(api, "POST", f"{P}/removals", documents=["replied"]))
    send(api, "POST", f"{P}/datasets", name="gold")
    send(api, "POST", "/projects", slug="asked", labels=["ORG"], engines=["llm"])
    send(api, "POST", f"{ASKED}/documents", documents=[{"id": "asked", "text": said(17)}])
    stack.processed("asked")
    own = [f"{MARKER}.docx", "page.html", f"{MARKER}-row", "scan.png", "cover.eml", "predicted", "replied"]
    own += ["bill.xml", "bill.pdf"]
    return [*(f"{P}/documents/{id}" for id in [*(x["id"] for x in taught), *own]), f"{ASKED}/documents/asked"]


def tables_holding(database, *needles):
    found = set()
    for (table,) in database.execute(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    ).fetchall():
        rows = "\n".join(
            row
            for (row,) in database.execute(sql.SQL("SELECT t::text FROM {} t").format(sql.Identifier(table)))
        )
        if any(needle.lower() in rows.lower() or needle.encode().hex() in rows for needle in needles):
            found.add(table)
    return found


def files_holding(folders, *needles):
    """Postgres's own files keep dead rows, as the manual says, so its tables are searched by SQL instead."""
    found = set()
    for path in (
        path for folder in folders for path in folder.rglob("*") if "postgres" not in path.parts[:-1]
    ):
        content = path.read_bytes() if path.is_file() else b""
        if path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content += b"".join(map(archive.read, archive.namelist()))
        if any(needle in content or needle in bytes(path) for needle in needles):
            found.add(path.name)
    return found


def test_no_word_or_vector_of_an_erased_document_is_left(tmp_path):
    cache = tmp_path / "cache"
    (old := cache / "spanreview/encodings" / text_digest(said(11))).mkdir(parents=True)
    (old / "left-by-an-earlier-release").write_text(MARKER)
    kept = {"HF_HOME": str(HF_HOME), "SPANREVIEW_CACHE": str(environment.cache())}
    with ScriptedLlm(boundaries()) as server:
        stack = Stack(tmp_path / "data", env=server.environment | kept | {"XDG_CACHE_HOME": str(cache)})
        with stack:
            erased = plant(stack)
        stack.command("django", "migrate", "sessions", "zero")  # So that the next start makes a backup.
        url, folders = environment.embedded_database_url(stack.home), [stack.home, cache]
        with (
            stack,
            stack.client(stack.token) as api,
            psycopg.connect(url, autocommit=True) as database,
        ):
            assert any(name.endswith(".zip") for name in files_holding(folders, MARKER.encode()))
            texts = database.execute("SELECT id, digest FROM documents_document WHERE text ~ %s", [MARKER])
            ids, digests = map(list, zip(*texts.fetchall(), strict=True))
            assert len(ids) == 19
            database.execute("ANALYZE")

            def vectors():
                own = "SELECT vectors FROM training_encoding WHERE document_id = ANY(%s)"
                return [stored[:64] for (stored,) in database.execute(own, [ids])]

            def is_training():
                return any(x["state"] == "running" for x in read(api, f"{P}/operations")["results"])

            database.execute("DELETE FROM training_encoding")
            send(
                api,
                "POST",
                f"{P}/documents",
                documents=[marked(said(0)[:8], "sold", label="ORG")],
                truth=True,
            )
            stack.processed("marked")
            send(api, "POST", f"{P}/models")
            seen = wait_for(vectors, "the training to encode a marked document")
            table = upload(api, f"{P}/known-values", "known.csv", f"id,Buyer\npredicted,{MARKER} Ltd\n")
            api.delete(f"/operations/{table['operation']}")
            stack.processed("marked")
            assert is_training()
            for path in erased:
                send(api, "DELETE", path)
            wait_for(lambda: not is_training(), "the training", timeout=600)
            operate(api, send(api, "POST", f"{P}/models"))

            assert (tables_holding(database, MARKER, *digests), vectors()) == (set(), [])
            assert tables_holding(database, *(vector.hex() for vector in seen)) == set()
            assert files_holding(folders, MARKER.encode(), *map(str.encode, digests), *seen) == set()
            samples = database.execute(
                "SELECT tablename, attname FROM pg_stats s WHERE s::text ~* %s", [MARKER]
            )
            assert (samples.fetchall(), MARKER in stack.log) == ([], False)
            assert {"stays.txt", "other-row"} <= {x["id"] for x in read(api, f"{P}/documents")["results"]}
            stack.command("verify-audit", "-", input=api.get(f"{P}/exports/audit").text)
