import io
import zipfile
from pathlib import Path

import pytest

from extraction.errors import InputError
from extraction.formats import limits
from tests.emails import attach, email, load
from tests.pictures import drawn, saved, typed_pdf

OUTLOOK = (Path(__file__).parent / "fixtures" / "order.msg").read_bytes()


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "windows-1252"])
def test_an_email_gives_its_decoded_body_with_its_headers_as_metadata(cte, charset):
    documents, problems = load(email(cte=cte, charset=charset))
    assert (documents["a.eml"].text, problems) == ("Pay €5.", [])
    assert documents["a.eml"].meta == {
        "from": "Büro <office@example.com>",
        "to": "buyer@example.com",
        "date": "2027-03-04T09:30:00+01:00",
        "subject": "Fee for Zoë",
    }


def test_an_email_that_an_editor_saved_or_that_has_another_name_reads_the_same():
    data = bytes(email(cte="base64"))
    for saved_again in (b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"), data.decode().encode("utf-16")):
        assert load(saved_again)[0]["a.eml"].text == "Pay €5."
    assert [load(data, name)[0][name].text for name in ("a.msg", "1700000000")] == ["Pay €5."] * 2


def test_each_attachment_is_a_document_that_names_its_parent():
    inner, message = email("Forwarded.", "Old"), email("")
    attach(inner, "terms.pdf", typed_pdf("The older terms."))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("note.txt", "Zipped.")
    attach(message, "terms.pdf", typed_pdf("The terms."))
    attach(message, "../terms.pdf", typed_pdf("Other terms."))
    attach(message, "more.zip", packed.getvalue())
    attach(message, "items.csv", b"item,price\nInk,$5")
    attach(message, "model.dwg", b"\0\1")
    attach(message, "broken.pdf", b"%PDF-1.4")
    attach(message, "logo.png", saved(drawn([], (90, 4))), disposition="inline", cid="<logo>")
    message.add_attachment(inner)
    documents, problems = load(message)
    assert [(id, document.meta.get("parent"), document.text) for id, document in documents.items()] == [
        ("a.eml", None, "Fee for Zoë"),
        ("a.eml/terms.pdf", "a.eml", "The terms."),
        ("a.eml/terms (2).pdf", "a.eml", "Other terms."),
        ("a.eml/more.zip/note.txt", "a.eml", "Zipped."),
        ("a.eml/items.csv", "a.eml", "item,price\nInk,$5"),
        ("a.eml/Old.eml", "a.eml", "Forwarded."),
        ("a.eml/Old.eml/terms.pdf", "a.eml/Old.eml", "The older terms."),
    ]
    assert [(problem.source, problem.refused, problem.skipped) for problem in problems] == [
        ("a.eml/model.dwg", False, True),
        ("a.eml/broken.pdf", True, False),
        ("a.eml/logo.png", False, False),
    ]


def test_a_message_keeps_its_id_wherever_it_stands_in_a_mailbox():
    def mailbox(*bodies):
        return b"".join(
            b"From a@example.com Thu Mar  4 09:30:00 2027\n%b\n" % bytes(email(body)) for body in bodies
        )

    first, _ = load(mailbox("One.", "Two.\n>From here on."), "in.mbox")
    second, _ = load(mailbox("Two.\n>From here on."), "in.mbox")
    assert [document.text for document in first.values()] == ["One.", "Two.\nFrom here on."]
    assert list(second) == list(first)[1:]


def test_an_outlook_message_gives_its_body_its_attachment_and_the_message_inside_it():
    documents, problems = load(OUTLOOK, "order.msg")
    assert {id: document.text for id, document in documents.items()} == {
        "order.msg": "Please pay €40.\nThanks",
        "order.msg/terms.txt": "Due in 30 days.",
        "order.msg/Quote.msg": "It costs £35.",
    }
    assert documents["order.msg"].meta == {
        "from": "Sales <sales@example.com>",
        "to": "buyer@example.com",
        "date": "2027-03-04T09:30:00+00:00",
        "subject": "Order",
    }
    assert not problems
    with pytest.raises(InputError, match=r"damaged|not an Outlook message"):
        load(OUTLOOK[:1500], "order.msg")


def test_an_email_that_was_cut_short_or_is_encrypted_says_so():
    attach(message := email(), "note.txt", b"A long note. " * 40)
    cut = load(bytes(message)[:-200])[0]["a.eml"]
    sealed = load(b"Subject: Fee\nContent-Type: application/pkcs7-mime\n\nMIAG")[0]["a.eml"]
    assert cut.escalated
    assert "cut short" in cut.issues[0].message
    assert sealed.escalated
    assert "encrypted" in sealed.issues[0].message


def test_nesting_and_parts_past_their_limits_are_refused():
    message = email()
    for _ in range(limits.MAX_ATTACHMENT_DEPTH + 1):
        inner, message = message, email()
        message.add_attachment(inner)
    documents, [problem] = load(message)
    assert len(documents) == limits.MAX_ATTACHMENT_DEPTH + 1
    assert "nested more than 5 deep" in problem.message
    with pytest.raises(InputError, match="1,000 parts"):
        load(b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 5_000)
