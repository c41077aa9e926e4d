"""The search index only spares work: with it or without it, a search finds the same."""

import pytest

from reviewapp.documents import search_index
from reviewapp.documents.models import Document, SearchEntry
from reviewapp.operations.ledger import enqueue
from reviewapp.workbench import tasks
from tests.cast import marked

TEXTS = {
    "fees": "The fee is $40, or 50% of $900.",
    "french": "Échéance le 2 mai.",
    "chinese": "合同金额为五百元。",
    "turkish": "İSTANBUL ve Diyarbakır",
    "greek": "ΟΔΟΣ ΑΘΗΝΑΣ",
}


def fill(cast):
    cast.upload(*(marked(text, text[:-1], id=name, label="ORG") for name, text in TEXTS.items()))


def found(cast, page, q):
    reply = cast.browser().get(f"/projects/deals/{page}", {"q": q})
    return [getattr(row, "id", None) for row in reply.context["page"].rows]


def candidates(cast, q):
    rows = search_index.narrowed(Document.objects.all(), cast.project.id, q, "id")
    return set(rows.values_list("name", flat=True))


@pytest.mark.parametrize("page", ["queue/", "documents/", "documents/spans/"])
def test_a_search_finds_the_same_before_and_after_indexing(cast, page):
    fill(cast)
    words = ["50% OF", "éCHÉ", "金额为", "金额", "istanbul", "DIYARBAKIR", "οδοσ", "οδος"]
    words += ["chinese", "nowhere"]
    before = [found(cast, page, q) for q in words]
    tasks.index()
    assert [found(cast, page, q) for q in words] == before
    assert [len(rows) for rows in before[:4]] == [1, 1, 1, 1]


def test_only_documents_that_can_hold_the_words_or_wait_to_be_indexed_are_read(cast):
    fill(cast)
    tasks.index()
    assert (candidates(cast, "FEE is"), candidates(cast, "nowhere")) == ({"fees"}, set())
    assert candidates(cast, "e") == set(TEXTS)
    cast.upload({"id": "late", "text": "Nothing yet."})
    assert candidates(cast, "nowhere") == {"late"}


def test_too_many_candidates_narrow_nothing(cast, monkeypatch):
    monkeypatch.setattr(search_index, "MOST_CANDIDATES", 1)
    cast.upload({"text": "A fee."}, {"text": "Another fee."}, {"text": "A third fee."})
    tasks.index()
    assert len(found(cast, "documents/", "fee")) == 3


def test_indexing_gives_way_to_a_waiting_job(cast):
    fill(cast)
    enqueue(cast.project, "quality", {"refresh": False})
    tasks.index()
    assert SearchEntry.objects.filter(trigrams=None).count() == len(TEXTS)


def test_erasure_takes_a_document_out_of_the_index(cast):
    fill(cast)
    tasks.index()
    fees = Document.objects.get(name="fees")
    assert cast.api().delete("/api/v1/projects/deals/documents/fees").status_code < 300
    cast.work()
    assert not SearchEntry.objects.filter(document=fees).exists()
    assert SearchEntry.objects.count() == len(TEXTS) - 1
