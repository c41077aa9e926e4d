import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event as Signal
from unittest.mock import patch

import pytest
from django.db import DatabaseError, connection, transaction

from reviewapp.audit import chain
from reviewapp.audit.models import Event
from reviewapp.errors import ConflictError
from reviewapp.exports.datasets import files, versions
from reviewapp.exports.models import Dataset, Entry
from reviewapp.removal.erasing import erase, find_document
from reviewapp.review.models import Span
from tests.cast import marked
from tests.servers import wait_for

ROOT = "/api/v1/projects/deals"
PAGE = "/projects/deals/exports/datasets/"


def freeze(cast, name="gold", **options):
    reply = cast.api().post(f"{ROOT}/datasets", {"name": name, **options}, "application/json")
    assert reply.status_code == 201, reply.json()
    return reply.json()


def export(cast, version=1, **query):
    return cast.api(cast.auditor).get(f"{ROOT}/datasets/gold/{version}/export", query).getvalue()


def lines(cast, version=1, **query):
    return [json.loads(line) for line in export(cast, version, **query).splitlines()]


def truths(cast, numbers):
    documents = (marked(f"Invoice {n} is for €5.", "€5", id=f"t{n}") for n in numbers)
    cast.upload(*documents, truth=True, complete=True)


@pytest.fixture
def decided(cast):
    cast.upload(marked("😀 Pay $5 now, $6 soon and $7 later.", "$5", "$6", "$7", id="a") | {"meta": {"k": 1}})
    cast.decide("accept")
    cast.decide("reject")
    truths(cast, [1])
    return cast


def test_a_dataset_holds_peoples_decisions_and_says_where_they_came_from(decided):
    made = freeze(decided)
    assert made["total"] == {"documents": 2, "complete": 1, "spans": 2, "rejected": 1}
    assert made["settled"] == {"person": 1, "bulk": 0, "import": 1}
    first = lines(decided)[0]
    assert (first["id"], first["meta"], first["complete"]) == ("a", {"k": 1}, False)
    assert [(s["start"], s["text"], s["value"]) for s in first["spans"]] == [(6, "$5", "5 USD")]
    assert [s["text"] for s in first["rejected"]] == ["$6"]
    assert Event.objects.filter(action="dataset.frozen", actor="admin").count() == 1
    assert Event.objects.filter(action="export.finished", actor="auditor").count() == 1


def test_later_decisions_change_the_next_version_and_not_this_one(decided):
    first, before = freeze(decided), export(decided)
    assert freeze(decided, "copy")["content_hash"] == first["content_hash"]
    span = Span.objects.filter(status="verified").earliest("id")
    decided.api().post(f"/api/v1/spans/{span.id}/decision", {"action": "reject"}, "application/json")
    second = freeze(decided)
    assert (second["version"], second["total"]["spans"]) == (2, 1)
    assert second["content_hash"] != first["content_hash"]
    assert export(decided) == before


def test_the_manuals_script_gives_the_content_hash(decided, settings, tmp_path, monkeypatch, capsys):
    made = freeze(decided)
    (tmp_path / "gold.jsonl").write_bytes(export(decided))
    monkeypatch.chdir(tmp_path)
    [script] = re.findall(
        r"```python\n(import hashlib.*?)```",
        (settings.ASSETS / "docs/reference/datasets.md").read_text(),
        re.S,
    )
    exec(script, {})
    assert capsys.readouterr().out.strip() == made["content_hash"]


def test_a_document_keeps_its_split_as_the_dataset_grows(cast):
    def splits(version):
        return {line["id"]: s for s in ("train", "dev", "test") for line in lines(cast, version, split=s)}

    truths(cast, range(40))
    freeze(cast)
    truths(cast, range(40, 80))
    made = freeze(cast)
    assert splits(1).items() < splits(2).items()
    assert len(splits(2)) == 80
    assert [len(lines(cast, 2, split=s)) for s in made["splits"]] == [
        c["documents"] for c in made["splits"].values()
    ]
    assert set(splits(2).values()) == {"train", "dev", "test"}


def test_conll_takes_only_documents_that_were_read_in_full(decided):
    freeze(decided)
    written = export(decided, format="conll").decode()
    assert "B-MONEY" in written
    assert "Pay" not in written
    assert freeze(decided, complete_only=True)["total"]["documents"] == 1


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE datasets_entry SET spans = '[]'",
        "DELETE FROM datasets_entry",
        "INSERT INTO datasets_entry (dataset_id, document_id, split, spans, rejected, complete, digest) "
        "SELECT dataset_id, -document_id, split, spans, rejected, complete, digest FROM datasets_entry",
        "TRUNCATE datasets_entry",
        "UPDATE datasets_dataset SET content_hash = 'x'",
        "UPDATE datasets_dataset SET withdrawn_at = now(), name = 'other'",
        "DELETE FROM datasets_dataset",
    ],
)
def test_the_database_refuses_to_change_a_dataset(decided, statement):
    freeze(decided)
    connection.check_constraints()
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
        connection.cursor().execute(statement)


def test_an_erasure_replaces_each_version_that_held_the_document(decided):
    api, old = decided.api(), freeze(decided)
    expected = freeze(decided, "read", complete_only=True)
    download = files.documents(Dataset.objects.get(id=old["id"]))
    next(download)
    assert api.delete(f"{ROOT}/documents/a").status_code == 200
    found = {(d["name"], d["version"]): d for d in api.get(f"{ROOT}/datasets").json()}
    assert list(found) == [("gold", 2), ("gold", 1), ("read", 1)]
    assert (found["gold", 1]["replaced_by"], found["gold", 2]["replaces"]) == (2, 1)
    assert found["gold", 2]["content_hash"] == expected["content_hash"]
    assert [line["id"] for line in lines(decided, 2)] == ["t1"]
    assert "Version 2 replaces it" in export(decided).decode()
    assert "5 USD" not in str(list(Entry.objects.values()))
    assert old["content_hash"] not in str([*Event.objects.values(), *Dataset.objects.values()])
    assert "was withdrawn" in decided.browser().get(f"{PAGE}gold/1/").text
    with pytest.raises(ConflictError):
        list(download)


def overlap(first, second):
    """Start `second` when `first` has done its work, and has neither locked the trail nor committed."""
    stalled, go, append = Signal(), Signal(), chain.append

    def late_append(*arguments, **event):
        if not stalled.is_set():
            stalled.set()
            assert go.wait(60)
        return append(*arguments, **event)

    def run(step):
        try:
            step()
        finally:
            connection.close()

    def someone_waits():
        with connection.cursor() as locks:
            locks.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return locks.fetchone()[0]

    with patch.object(chain, "append", late_append), ThreadPoolExecutor(2) as pool:
        earlier = pool.submit(run, first)
        try:
            assert stalled.wait(60)
            later = pool.submit(run, second)
            wait_for(lambda: later.done() or someone_waits(), "the second to wait or to end")
        finally:
            go.set()
        earlier.result()
        later.result()


def test_a_freeze_never_keeps_a_document_that_is_erased_meanwhile(committing):
    cast = committing
    truths(cast, [1, 2, 3])
    who = {"project": cast.project, "user": cast.admin}

    def erasing(name):
        return partial(erase, **who, document=find_document(cast.project, name=name))

    def held(name):
        frozen = Dataset.objects.filter(name=name).order_by("version")
        return [sorted(version.entries.values_list("document__name", flat=True)) for version in frozen]

    overlap(partial(versions.freeze, **who, name="before"), erasing("t1"))
    assert held("before") == [[], ["t2", "t3"]]
    overlap(erasing("t2"), partial(versions.freeze, **who, name="after"))
    assert held("after") == [["t3"]]


def test_erasing_the_last_document_leaves_an_empty_version(cast):
    truths(cast, [1])
    freeze(cast)
    cast.api().delete(f"{ROOT}/documents/t1")
    assert cast.api().get(f"{ROOT}/datasets/gold/2").json()["content_hash"] == hashlib.sha256().hexdigest()


def test_the_page_freezes_and_gives_the_card(decided):
    reply = decided.finish(PAGE, {"name": "gold", "description": "Q1 & Q2 <invoices>"})
    digest = Dataset.objects.get().content_hash
    assert digest in reply.text
    auditor = decided.browser(decided.auditor)
    card = auditor.get(f"{PAGE}gold/1/card/").text
    assert all(part in card for part in (digest, "Q1 & Q2 <invoices>", "| all | 2 | 1 | 2 | 1 |"))
    assert (
        auditor.get(f"{PAGE}gold/1/export/", {"format": "csv", "split": ""}).getvalue().count(b"MONEY") >= 2
    )
    assert auditor.post(PAGE, {"name": "mine"}).status_code == 403
    assert decided.browser(decided.reviewer).get(PAGE).status_code == 403


@pytest.mark.parametrize(("name", "words"), [("Gold set", "lower-case"), ("gold", "nothing to freeze")])
def test_a_refused_freeze_says_why(cast, name, words):
    assert words in cast.finish(PAGE, {"name": name}).text
    assert not Dataset.objects.exists()
