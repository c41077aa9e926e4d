"""Bulk decisions, through their previews."""

import re

from reviewapp.audit.models import Event
from reviewapp.review import bulk
from reviewapp.review.models import Decision, Item, Span
from tests.cast import marked

QUEUE = "/projects/deals/queue/"


class Preview:
    def __init__(self, cast, path, user=None):
        self.client, self.address = cast.browser(user or cast.reviewer), QUEUE + path
        self.page = self.client.get(self.address)
        self.ticked = re.findall(r'name="span" value="(.*?)"', self.page.text)
        self.documents = [row.document_name for row in self.page.context["rows"]]

    def confirm(self):
        form = {"span": self.ticked, "key": self.page.context["key"]}
        return self.client.post(self.address, form, follow=True)


def prices(count, **options):
    return [marked(f"Lot {n} is $1.2 million.", "$1.2", id=f"lot-{n}", **options) for n in range(count)]


def test_accepting_a_filtered_set_records_each_span_and_is_undone_as_a_whole(cast):
    cast.upload(*prices(3), marked("By 2 May 2027.", "2 May 2027", label="DATE"))
    done = Preview(cast, "accept/?label=MONEY").confirm()
    assert cast.spans() == [("$1.2", "verified")] * 3 + [("2 May 2027", "needs_review")]
    assert set(Span.objects.filter(label="MONEY").values_list("settled", flat=True)) == {"bulk"}
    assert Decision.objects.filter(source="bulk").values("batch").distinct().count() == 1
    assert Event.objects.filter(action="decision.accept").count() == 3
    assert "3 values accepted" in cast.browser(cast.reviewer).get(QUEUE).text

    address = done.redirect_chain[0][0]
    assert cast.browser(cast.second).post(address).status_code == 403
    assert "then undone" in cast.browser(cast.reviewer).post(address, follow=True).text
    assert ">Undone<" in cast.browser(cast.reviewer).get(QUEUE).text
    assert {status for _, status in cast.spans()} == {"needs_review"}
    assert cast.counts()["open_items"] == 4


def guard_all_but_the_last(cast):
    guards = [{"sampled": True}, {"reason": "spot_check"}, *({"stage": s} for s in Item.Stage.values[1:])]
    items = list(Item.objects.filter(state="open").order_by("id"))
    cast.next(cast.second)
    for item, guard in zip(items[1:-1], guards, strict=True):
        Item.objects.filter(id=item.id).update(**guard)


def test_samples_second_opinions_and_held_items_are_never_taken(cast):
    cast.upload(*prices(9))
    rejection = cast.decide("reject")
    earlier = [Preview(cast, "accept/"), Preview(cast, f"apply/{rejection.id}/")]
    guard_all_but_the_last(cast)
    later = [Preview(cast, "accept/"), Preview(cast, f"apply/{rejection.id}/")]
    assert [len(preview.documents) for preview in earlier] == [8, 8]
    assert [preview.documents for preview in later] == [["lot-8"], ["lot-8"]]
    assert "7 matching questions are left out" in later[0].page.text
    assert "7 values were left out" in earlier[1].confirm().text
    assert earlier[0].confirm().status_code == 409
    assert [status for _, status in cast.spans()] == ["rejected", *["needs_review"] * 7, "rejected"]


def test_only_what_was_previewed_and_ticked_is_decided_and_only_once(cast):
    cast.upload(*prices(3))
    preview = Preview(cast, "accept/")
    preview.ticked.pop()
    cast.decide("reject", user=cast.second)
    cast.upload(marked("A late $5.", "$5"), name="late.jsonl")
    assert preview.confirm().redirect_chain == preview.confirm().redirect_chain
    assert [status for _, status in cast.spans()] == ["rejected", "verified", "needs_review", "needs_review"]
    assert Decision.objects.filter(source="bulk").count() == 1


def test_a_correction_goes_only_where_the_same_words_are(cast):
    twin = marked("Or $1.2 million.", "$1.2", "$1.2 million", id="twin")
    cast.upload(
        *prices(1),
        marked("👍👍 $1.2 million", "$1.2", id="emoji"),
        marked("Sure of $1.2 million.", "$1.2", id="automatic", confidence=0.99),
        marked("Only $1.2 each.", "$1.2"),
        marked("A $1.2 millionaire.", "$1.2"),
        marked("Ends at $1.2", "$1.2"),
        marked("Named $1.2 million.", "$1.2", label="ORG"),
        twin,
    )
    correction = cast.decide("adjust", start=9, end=21)
    preview = Preview(cast, f"apply/{correction.id}/")
    assert preview.documents == ["emoji", "automatic"]
    preview.confirm()
    assert cast.spans()[:4] == [("$1.2 million", "verified")] * 3 + [("$1.2", "needs_review")]
    assert set(Span.objects.filter(status="verified").values_list("value", flat=True)) == {"1200000 USD"}


def test_a_new_label_parts_and_a_typed_value_carry_over(cast):
    cast.upload(*(marked(f"{lead} Acme and Sons", "Acme and Sons") for lead in ("To", "Signed by")))
    correction = cast.decide("adjust", parts=((3, 7), (12, 16)), label="ORG", value="Acme Sons")
    Preview(cast, f"apply/{correction.id}/").confirm()
    span = Span.objects.latest("id")
    assert (span.parts, span.label, span.value) == ([[10, 14], [19, 23]], "ORG", "Acme Sons")


def test_undo_leaves_what_was_decided_again(cast):
    cast.upload(*prices(2))
    address = Preview(cast, "accept/").confirm().redirect_chain[0][0]
    span = Span.objects.earliest("id")
    cast.browser(cast.second).post(
        f"/projects/deals/documents/{span.document_id}/decision/",
        {"action": "reject", "span": span.id},
        "application/json",
    )
    assert "1 of 2 were undone" in cast.browser().post(address, follow=True).text
    assert [status for _, status in cast.spans()] == ["rejected", "needs_review"]


def test_one_bulk_decision_has_a_cap(cast, monkeypatch):
    cast.upload(*prices(3))
    everything = Preview(cast, "accept/")
    monkeypatch.setattr(bulk, "MOST", 2)
    capped = Preview(cast, "accept/")
    assert capped.documents == ["lot-0", "lot-1"]
    assert "at most 2 values" in capped.page.text
    assert everything.confirm().status_code == 422


def test_only_a_standing_correction_is_applied_and_only_by_those_who_decide(cast):
    cast.upload(*prices(2))
    accepted = cast.decide("accept")
    cast.configure(double_review_rate=1)
    Item.objects.filter(state="open").update(stage="first")
    unconfirmed = cast.decide("reject")
    statuses = [
        cast.browser().get(f"{QUEUE}apply/{n}/").status_code for n in (accepted.id, unconfirmed.id, 0)
    ]
    assert statuses == [422, 409, 404]
    assert cast.browser(cast.auditor).post(f"{QUEUE}accept/").status_code == 403
    assert cast.browser().post(f"{QUEUE}accept/", {"span": "all"}).status_code == 422
