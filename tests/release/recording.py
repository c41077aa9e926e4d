"""Makes a release's fixtures with that release's own code: `python -m tests.release.recording CHECKOUT NAME`.

It does real work on a site, and keeps the data folder, a backup, a model, the API's replies and the public
surface in fixtures/NAME. The keys, the password and the token in them protect nothing.
"""

import gzip
import json
import subprocess
import sys
import tarfile
import tempfile
from email.message import EmailMessage
from pathlib import Path

from tests.contracts import agreement, prescription, table
from tests.servers import Stack, wait_for

FIXTURES = Path(__file__).resolve().parent / "fixtures"
PASSWORD = "a password for tests only"
DEALS, SHEET, NOTES = "/projects/deals", "/projects/sheet", "/projects/notes"
LEASE = "😀 Lease\r\nPay $1,200 by 03/04/2027, $1.2 million on signing and $7 a day. Order PO-17. 租金 $40."
# Each must read the same after an upgrade, apart from new keys.
REPLIES = [
    "/users",
    "/projects",
    *(f"/projects/{slug}" for slug in ("demo", "deals", "certified")),
    *(f"/projects/{slug}/exports/{kind}" for slug in ("demo", "deals") for kind in ("records", "eval")),
    *(f"{DEALS}/{name}" for name in ("documents", "spans", "items", "decisions", "imports", "members")),
    *(f"{DEALS}/{name}" for name in ("invitations", "holds", "webhooks", "datasets", "calls", "policy")),
    f"{DEALS}/documents/lease",
    f"{DEALS}/datasets/gold/2/export",
    f"{DEALS}/evaluation/runs",
    "/projects/certified/policy",
    "/projects/certified/exports/records",
    *(f"{project}/{name}" for project in (SHEET, NOTES) for name in ("spans", "items", "decisions")),
    *(f"{project}/exports/{kind}" for project in (SHEET, NOTES) for kind in ("records", "eval")),
    f"{SHEET}/models",
    f"{SHEET}/removals",
    f"{SHEET}/documents",
    f"{NOTES}/relation-types",
    f"{NOTES}/removals",
    f"{NOTES}/inspections",
    f"{NOTES}/documents/p0",
    "/projects/demo-invoices/documents",
    "/projects/demo-invoices/pages/1/freight.pdf",
]
# While no worker runs, so that the next version finds a job waiting.
LEFT_WAITING = f"""
from django.test import Client
from reviewapp.accounts.credentials import create_token
from reviewapp.accounts.models import User

admin = User.objects.get(username="admin")
admin.set_password({PASSWORD!r})
admin.save()
client = Client(headers={{"Authorization": "Bearer " + create_token(admin), "Host": "localhost"}})
body = {{"documents": [{{"id": "late", "text": "Pay $3 now."}}]}}
assert client.post("/api/v1/projects/waiting/documents", body, "application/json").status_code == 202
"""


def read(api, path):
    """A reply as data. An export is a list of its lines."""
    reply = api.get(path).raise_for_status()
    return [json.loads(line) for line in reply.content.splitlines()] if "export" in path else reply.json()


def send(api, method, path, **body):
    reply = api.request(method, path, json=body or None)
    assert reply.is_success, (path, reply.text)
    return reply.json() if reply.content else None


def predicted(text, *quotes, confidence=0.5):
    places = [(text.index(quote), text.index(quote) + len(quote)) for quote in quotes]
    spans = [
        {"start": start, "end": end, "label": "MONEY", "confidence": confidence} for start, end in places
    ]
    return {"text": text, "spans": spans}


def add(stack, slug, *documents, **options):
    send(stack.api, "POST", f"/projects/{slug}/documents", documents=documents, **options)
    stack.processed(slug)


def decide_next(api, slug, action, **more):
    item = send(api, "POST", f"/projects/{slug}/queue/next")
    return item and send(api, "POST", f"/items/{item['id']}/decision", action=action, **more)


def work_as_a_team(stack, first, second):
    """Every source of spans and every kind of decision, with a dispute and a referral left open."""
    api = stack.api
    labels = ["MONEY", "DATE", {"name": "ORDER", "description": "An order.", "patterns": [r"PO-\d+"]}]
    send(api, "POST", "/projects", slug="deals", name="Baux et 租约", labels=labels, spot_check_rate=0)
    for user in ("reviewer-a", "reviewer-b"):
        send(api, "PUT", f"{DEALS}/members/{user}", role="reviewer")
    send(api, "POST", f"{DEALS}/invitations", role="auditor")
    send(api, "PATCH", DEALS, double_review_rate=1)
    add(stack, "deals", {"id": "disputed", **predicted("They offered $99.", "$99")})
    decide_next(first, "deals", "accept")
    decide_next(second, "deals", "reject")
    send(api, "PATCH", DEALS, double_review_rate=0)
    add(
        stack,
        "deals",
        {"id": "lease", "text": LEASE, "meta": {"tenant": "Acme"}},
        {"id": "bill", **predicted("Pay $1 or $2 or $3 or $4 or $5 million.", "$1", "$2", "$3", "$4", "$5")},
        {"id": "reply", "text": "Pay $8 now.", "output": "`$8` is a MONEY\n`$9` is a MONEY"},
        {"id": "private", **predicted("A patient owes $66.", "$66")},
        {"id": "refused", "text": "Short.", "spans": [{"start": 0, "end": 99, "label": "MONEY"}]},
    )
    add(stack, "deals", {"id": "truth", **predicted("It cost $12.", "$12")}, truth=True, complete=True)
    spans = {span["text"]: span for span in read(api, f"{DEALS}/spans")["results"]}
    items = {item["span_id"]: item["id"] for item in read(api, f"{DEALS}/items")["results"]}

    def decide(quote, action, **more):
        return send(first, "POST", f"/items/{items[spans[quote]['id']]}/decision", action=action, **more)

    decide("$1", "accept", comment="Checked against the invoice.")
    decide("$2", "reject")
    send(first, "POST", f"/decisions/{decide('$3', 'reject')['id']}/undo")
    decide("$4", "refer", comment="Is this a fee?")
    decide("$5", "adjust", end=spans["$5"]["end"] + len(" million"), value="5000000 EUR")
    decide("03/04/2027", "adjust", value="2027-04-03")
    decide("$66", "accept")
    parts = [[2, 7], [LEASE.index("signing"), LEASE.index(" and")]]
    new = {"document_id": "lease", "start": 2, "end": parts[1][1], "parts": parts, "label": "ORDER"}
    send(second, "POST", f"{DEALS}/spans", **new)
    send(api, "POST", f"{DEALS}/rerun")
    stack.processed("deals")
    send(api, "POST", f"{DEALS}/datasets", name="gold", description="The first quarter")
    send(api, "DELETE", f"{DEALS}/documents/private")  # It withdraws that version, and makes another.
    send(api, "PUT", f"{DEALS}/holds/lease", held=True)
    webhook = send(api, "POST", f"{DEALS}/webhooks", url=f"{stack.url}/receiver")
    send(api, "PATCH", f"{DEALS}/webhooks/{webhook['id']}", active=False)


def certify(stack):
    send(stack.api, "POST", "/projects", slug="certified", labels=["MONEY"], threshold=1, spot_check_rate=0)
    bills = [predicted(f"Pay ${n} now.", f"${n}", confidence=0.8) for n in range(1, 66)]
    add(stack, "certified", *bills[:60])
    while decide_next(stack.api, "certified", "accept"):
        pass
    assert send(stack.api, "POST", "/projects/certified/policy", max_error=0.1)["certified"]
    add(stack, "certified", *bills[60:])


def operate(api, reply):
    """Wait for the operation that a request started, and give its result."""
    path = f"/operations/{reply['operation']}"
    wait_for(lambda: read(api, path)["state"] != "running", path, timeout=600)
    ended = read(api, path)
    assert ended["state"] == "done", ended
    return ended["result"]


def upload(api, path, name, data):
    return api.post(path, files={"file": (name, data)}).raise_for_status().json()


def fill_a_sheet(stack):
    """Fields from a table, from a model and from people, an email, and a document that is removed."""
    api, made = stack.api, [agreement(number) for number in range(24)]
    labels = [
        {"name": "start", "value_type": "date", "field": "one", "required": True},
        {"name": "party", "field": "many"},
        {"name": "fee", "value_type": "money", "field": "one"},
    ]
    engines = {"rules": {}, "learned": {"encoder": "none"}}
    send(api, "POST", "/projects", slug="sheet", labels=labels, engines=engines, spot_check_rate=0)
    add(stack, "sheet", {"id": "euros", "text": "Beginn 3 May 2027.\nBetrag in EUR\nBrutto 104,00"})
    for _ in range(4):
        decide_next(api, "sheet", "accept")
    add(stack, "sheet", *({"id": row["id"], "text": text} for text, row in made))
    operate(api, upload(api, f"{SHEET}/known-values", "known.csv", table([row for _, row in made[:18]])))
    operate(api, send(api, "POST", f"{SHEET}/models"))
    mail = EmailMessage()
    mail["Subject"] = "The agreement"
    mail.set_content("It is attached. The fee is $20.")
    mail.add_attachment(agreement(99)[0], filename="agreement.txt")
    upload(api, f"{SHEET}/imports", "cover.eml", mail.as_bytes())
    stack.processed("sheet")
    decide_next(api, "sheet", "reject")
    operate(api, send(api, "POST", f"{SHEET}/removals", documents=["c0.txt"]))
    send(api, "PUT", f"{SHEET}/archive", archived=True)  # Or it would go on training, and changing its spans.
    for started in read(api, f"{SHEET}/operations")["results"]:
        operate(api, {"operation": started["id"]})


def link_doses(stack):
    """Links and attributes, an import that is taken back, a removed label, and an open inspection."""
    api, lines = stack.api, [prescription(number) for number in range(8)]
    labels = ["Drug", {"name": "Dose", "value_type": "dosage"}, "Note"]
    send(api, "POST", "/projects", slug="notes", labels=labels, threshold=0.9, spot_check_rate=0)
    send(api, "PUT", f"{NOTES}/relation-types/dose", **{"from": ["Drug"], "to": ["Dose"]})
    send(api, "PUT", f"{NOTES}/attributes/stopped", label="Drug")
    for line in lines[:6]:
        line["spans"].append({"text": "as agreed", "label": "Note"})
        line["spans"] = [span | {"confidence": 0.95} for span in line["spans"]]
    add(stack, "notes", *lines[:5])
    add(stack, "notes", *lines[6:], truth=True, complete=True)
    mistake = send(api, "POST", f"{NOTES}/documents", documents=[lines[5]])
    stack.processed("notes")
    dose, drug, other_dose, *_ = (span["id"] for span in read(api, f"{NOTES}/documents/p0")["spans"])
    send(api, "POST", f"{NOTES}/relations", **{"from": drug, "to": dose, "label": "dose"})
    send(api, "POST", f"{NOTES}/relations", **{"from": drug, "to": other_dose, "label": "dose"}, joined=False)
    send(api, "PATCH", f"{NOTES}/spans/{drug}/attributes", attributes={"stopped": True})
    operate(api, send(api, "DELETE", f"/imports/{mistake['id']}"))
    operate(api, send(api, "DELETE", f"{NOTES}/labels/Note"))
    send(api, "POST", f"{NOTES}/inspections", max_error=0.2)
    decide_next(api, "notes", "accept")


def train_with_an_encoder(stack, target):
    """A model, and what it finds in a text that it has not seen."""
    gold, unseen = stack.home.with_name("gold.jsonl"), stack.home.with_name("unseen.txt")
    gold.write_text("".join(json.dumps(prescription(number)) + "\n" for number in range(40)))
    unseen.write_text(prescription(500)["text"] + " Later, ibuprofen 20 mg was begun.")
    stack.command("train", gold, "--encoder", "english", "-o", target / "model.zip")
    options = ("--engine", "learned", "--option", f"learned.model={target / 'model.zip'}")
    keep(target / "model-output.json.gz", json.loads(stack.command("extract", unseen, *options).stdout))


def work(stack):
    """Gives what the site then answers."""
    for user in ("reviewer-a", "reviewer-b"):
        send(stack.api, "POST", "/users", name=user)
    first, second = (stack.client(stack.command("token", f"reviewer-{x}").stdout.strip()) for x in "ab")
    work_as_a_team(stack, first, second)
    certify(stack)
    fill_a_sheet(stack)
    link_doses(stack)
    decide_next(stack.api, "demo", "choose", alternative=0)
    for action in ("accept", "reject", "skip"):
        decide_next(stack.api, "demo", action)
    send(stack.api, "POST", "/projects", slug="waiting", labels=["MONEY"])
    read(stack.api, f"{DEALS}/quality")  # It stores the dashboard's figures.
    return {
        "token": stack.token,
        "replies": {path: read(stack.api, path) for path in REPLIES},
        "checkpoint": read(stack.api, f"{DEALS}/checkpoint"),
    }


def keep(path, value):
    path.write_bytes(gzip.compress(json.dumps(value, indent=1).encode(), mtime=0))


def portable(entry):
    """Leaves out the logs, the sockets and this machine's users and paths."""
    if {"logs", "run", "postmaster.opts"} & set(Path(entry.name).parts):
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def main(checkout, name):
    target, python = FIXTURES / name, ("env", "--chdir", checkout, sys.executable)
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        env = {"PYTHONPATH": str(Path(checkout).resolve()), "SPANREVIEW_WEBHOOK_ALLOW": "127.0.0.1"}
        with Stack(Path(folder) / "data", "--demo", env=env, program=(*python, "-m", "reviewapp")) as stack:
            keep(target / "site.json.gz", work(stack))
        train_with_an_encoder(stack, target)
        stack.command("django", "shell", "-c", LEFT_WAITING)
        stack.command("backup", target / "backup.zip")
        with tarfile.open(target / "folder.tar.xz", "w:xz", preset=9) as archive:
            archive.add(stack.home, "data", filter=portable)
        surface = subprocess.check_output([*python, Path(__file__).with_name("surface.py")], env=stack.env)
        keep(target / "surface.json.gz", json.loads(surface))


if __name__ == "__main__":
    main(*sys.argv[1:])
