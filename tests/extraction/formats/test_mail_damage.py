"""An email that is cut short, garbled or at odds with itself says so, and its clean twin is accepted."""

import base64

import pytest

from extraction.checks.doubts import DoubtIndex
from tests.emails import attach, email, load

BASE64 = "Content-Transfer-Encoding: base64"
MIXED = "multipart/mixed; boundary=b"


def part(content_type, content, *headers):
    return "\n".join(["Subject: Bill", f"Content-Type: {content_type}", *headers, "", ""]).encode() + content


def letter(data, name="a.eml"):
    return load(data, name)[0][name]


def is_doubted(document, quote):
    start = document.text.index(quote)
    return bool(DoubtIndex(document.doubts).reasons(start, start + len(quote)))


def alternatives(plain, html):
    message = email(plain)
    message.add_alternative(html, subtype="html")
    return letter(message)


@pytest.mark.parametrize(
    "message",
    [
        part("text/plain", base64.b64encode(b"Fee $5.\nIt is $2150.00")[:23], BASE64),
        part("text/plain", base64.b64encode(b"Fee $5.\nSo is it $2150.00")[:27], BASE64),
        part("text/plain", b"Fee $5.\nIt is $21=C", "Content-Transfer-Encoding: quoted-printable"),
        part("text/html", b"<html><body><p>Fee $5.<p>It is <b>$21"),
        part("text/html", b"<div>Fee $5.</div><div>It is $21"),
        part("text/html", b"<p>Fee $5.<p>It is $21<span cla"),
        part(MIXED, b"--b\n\nFee $5.\nIt is $21"),
        part(MIXED, b"--b\n\nFee $5.\n--b\n\nIt is $21 mi"),
    ],
)
def test_the_end_of_an_email_that_was_cut_short_is_doubted(message):
    document = letter(message)
    assert document.escalated
    assert "cut short" in document.issues[0].message
    assert (is_doubted(document, "$5"), is_doubted(document, "$21")) == (False, True)


def test_the_end_of_an_attachment_that_was_cut_short_is_doubted():
    parts = b"--b\n\nFee $5\n--b\nContent-Type: text/plain; name=b.txt\n\nIt is $21"
    documents, _ = load(part(MIXED, parts))
    assert not documents["a.eml"].doubts
    assert is_doubted(documents["a.eml/b.txt"], "$21")


@pytest.mark.parametrize(
    "message",
    [
        part("text/plain", base64.b64encode(b"It was $21"), BASE64),
        part("text/html", b"<html><body><p>It is <b>$21</body></html>"),
        part("text/html", b"<p>It is <b>$21</b> now"),
        part(MIXED, b"--b\nContent-Type: text/html\n\n<html><b>It is $21\n--b--\n"),
        part("text/plain; charset=iso-8859-1", "Société: L’État paie 21 €, «déjà» ½.".encode("cp1252")),
        part("text/plain; charset=utf-8", "Łódź 450 zł\n合計は12,000円です。\nÜber 5 µg".encode()),
        part("text/plain", b"Smith &amp; Sons <ann@example.com> paid $21 for R&D; thanks."),
    ],
)
def test_a_whole_and_legible_email_has_no_doubts(message):
    document = letter(message)
    assert (document.doubts, document.issues, document.escalated) == ((), (), False)


@pytest.mark.parametrize(
    ("label", "line"),
    [
        ("iso-8859-1", "Refund − $45.00".encode() + " Société".encode("latin-1")),
        ("windows-1252", "ŁÓDŹ: pokój Ł12".encode("cp1250")),
        ("us-ascii", "合計は12,000円です".encode("iso2022-jp")),
        ("iso-8859-1", "总计：500元，日期".encode("gbk")),
        ("iso-8859-1", "總計 500 元，2026年".encode("big5")),
        ("iso-8859-15", "Total €450.00".encode("cp1252")),
    ],
)
def test_a_garbled_line_is_doubted_and_a_garbled_email_is_escalated(label, line):
    kind, clean = f"text/plain; charset={label}", b"The fee for the whole of this month's work is $5.\n"
    document = letter(part(kind, base64.b64encode(clean + line), BASE64))
    assert [(doubt.start, doubt.end) for doubt in document.doubts] == [(len(clean), len(document.text))]
    assert "character set" in document.issues[0].message
    assert not document.escalated
    assert letter(part(kind, base64.b64encode(line), BASE64)).escalated


def test_a_garbled_line_of_an_attached_text_is_doubted():
    attach(message := email(), "b.txt", "Refund − $45.00".encode() + b" \xe9", "text/plain")
    message.get_payload()[-1].set_param("charset", "iso-8859-1")
    assert is_doubted(load(message)[0]["a.eml/b.txt"], "$45.00")


@pytest.mark.parametrize(
    "text", [b"<html><s>\n$45.00\n</s></html>", b"Refund &minus;$45.00", b"Hello\nWas <del>$45.00</del>"]
)
def test_html_that_was_sent_as_plain_text_is_doubted(text):
    assert is_doubted(letter(part("text/plain", text)), "$45.00")


@pytest.mark.parametrize(
    ("plain", "html"),
    [("-$100.00", "$100.00"), ("$100.00", "$&minus;100.00"), ("$100", "€100"), ("100 GBP", "100 EUR")],
)
def test_forms_that_differ_in_a_sign_or_a_currency_are_reported(plain, html):
    document = alternatives(f"Your balance is now {plain}", f"<p>Your balance is now {html}</p>")
    assert "signs or currencies" in document.issues[0].message
    assert not document.escalated


@pytest.mark.parametrize(
    ("plain", "html"),
    [
        ("-$100.00", "&minus;$100.00"),
        ("EUR 100", "100&nbsp;€"),
        ("- $5 tea\n- *$6* cake", "<ul><li>$5 tea<li><b>$6</b> cake</ul>"),
        ("$5-$7", "$5 &ndash; $7"),
    ],
)
def test_forms_that_write_the_same_amount_in_two_ways_are_not_reported(plain, html):
    assert alternatives(plain, html).issues == ()


@pytest.mark.parametrize("plain", ["Your total is $1,240.00.", "Your hearing is on 3 May 2026."])
def test_a_stub_is_escalated_though_it_has_figures_of_its_own(plain):
    assert alternatives(plain, "<p>View it online. © 2026 Acme, 12 High Street</p>").escalated


def test_a_plain_stub_with_a_figure_does_not_escalate_the_full_html():
    assert not alternatives("Cannot see this? Call 555 0100.", "<p>Your total is $1,240.00.</p>").escalated


def test_an_apple_mail_file_is_read_without_its_length_and_its_notes():
    message = part("text/plain", b"Total $2150.00\n")
    whole = b"%-10d\n%b<?xml version='1.0'?><plist><integer>7</integer></plist>" % (len(message), message)
    document = letter(whole, "1.emlx")
    assert (document.text, document.meta["subject"], document.escalated) == ("Total $2150.00", "Bill", False)
    cut = letter(whole[: whole.index(b"50.00")], "1.emlx")
    assert cut.escalated
    assert is_doubted(cut, "$21")
