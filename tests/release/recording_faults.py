"""Makes a backup of a site that the faults of 0.2.0 have damaged, with that release's own code.

python -m tests.release.recording_faults CHECKOUT
"""

import sys
import tempfile
from pathlib import Path

from tests.cast import marked
from tests.release.recording import FIXTURES, add, decide_next, keep, operate, read, send
from tests.servers import Stack

TARGET = FIXTURES / "0.2.0"
NOTE = "Take aspirin, and never heparin."
LEASE = "It follows the laws of Ohio, and not those of Texas."


def lose_decisions_in_a_restore(stack):
    api, uploads = stack.api, []
    send(api, "POST", "/projects", slug="lost", labels=["MONEY"], spot_check_rate=0)
    for name in "ab":
        line = marked(f"{NOTE} {name}", "aspirin", "heparin", label="Drug", id=name)
        uploads.append(send(api, "POST", "/projects/lost/documents", documents=[line], add_labels=True))
        stack.processed("lost")
    for action in ("accept", "reject") * 2:
        decide_next(api, "lost", action)
    for upload in reversed(uploads):
        operate(api, send(api, "DELETE", f"/imports/{upload['id']}"))
    for removal in read(api, "/projects/lost/removals")["results"]:
        operate(api, send(api, "POST", f"/projects/lost/removals/{removal['id']}/restore"))
    assert read(api, "/projects/lost/documents/b")["spans"] == []


def verify_two_values_for_one_field(stack):
    api, fields = stack.api, [{"name": name, "field": "one"} for name in ("Law", "State")]
    send(api, "POST", "/projects", slug="two", labels=fields, spot_check_rate=0)
    line = marked(LEASE, "Ohio", label="Law", id="a")
    line["spans"] += marked(LEASE, "Texas", label="State")["spans"]
    add(stack, "two", line)
    for _ in fields:
        decide_next(api, "two", "accept")
    operate(api, send(api, "PATCH", "/projects/two/labels/State", name="Law"))
    assert [span["status"] for span in read(api, "/projects/two/documents/a")["spans"]] == ["verified"] * 2


def take_francs_for_dollars(stack):
    total = {"name": "Total", "value_type": "money", "field": "one"}
    send(stack.api, "POST", "/projects", slug="dollars", labels=[total], spot_check_rate=0)
    add(stack, "dollars", {"id": "a", "text": "Betrag in CHF\nTotal 104,00"})
    decide_next(stack.api, "dollars", "accept")
    assert read(stack.api, "/projects/dollars/documents/a")["spans"][0]["value"] == "104 USD"


def main(checkout):
    program = ("env", "--chdir", checkout, sys.executable, "-m", "reviewapp")
    with tempfile.TemporaryDirectory() as folder:
        with Stack(Path(folder) / "data", env={"PYTHONPATH": checkout}, program=program) as stack:
            lose_decisions_in_a_restore(stack)
            verify_two_values_for_one_field(stack)
            take_francs_for_dollars(stack)
            keep(TARGET / "damaged.json.gz", {"token": stack.token})
        stack.command("backup", TARGET / "damaged.zip")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
