"""Every part of an email is read or reported, and its body is the one that a mail program shows."""

import base64
import io
import zipfile

import openpyxl
import pytest
from PIL import ImageDraw

from tests.emails import attach, email, load, texts
from tests.pictures import drawn, saved, typed_pdf


def part(content_type, content, *headers):
    return "\n".join(["Subject: Bill", f"Content-Type: {content_type}", *headers, "", ""]).encode() + content


def letter(data):
    return load(data)[0]["a.eml"]


def alternatives(plain, html):
    message = email(plain)
    message.add_alternative(html, subtype="html")
    return letter(message)


def test_the_html_form_is_read_however_long_the_plain_one_is():
    document = alternatives("This message is in HTML, so please open it in a browser.", "<p>Pay $5.</p>")
    assert (document.text, document.issues, document.escalated) == ("Pay $5.", (), False)


def test_the_plain_form_is_read_where_the_html_one_shows_no_text():
    assert alternatives("Pay $5.", '<img src="https://example.com/bill.png">').text == "Pay $5."


def test_figures_that_only_the_plain_form_has_are_reported():
    other, stub = (
        alternatives("Pay $100.", "<p>Pay $950.</p>"),
        alternatives("Pay $100.", "<p>View it online.</p>"),
    )
    assert "other figures" in other.issues[0].message
    assert (other.escalated, stub.escalated) == (False, True)
    assert not alternatives("1. Pay $5 <https://example.com/77>", "<ol><li>Pay $5</ol>").issues


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-1", "utf-8", "Amount due: €1,200.00"),
        ("iso-8859-1", "utf-8", "£5"),
        ("iso-8859-1", "cp1252", "€5"),
        ("us-ascii", "cp1252", "Pay £5"),
        ("x-unknown", "utf-8", "Pay £5"),
        ("zlib", "utf-8", "Pay £5"),
        ("iso-8859-8-i", "iso8859-8", "הסכום 450"),
        ("shift_jis", "cp932", "①5,000円"),
        ("iso-2022-jp", "iso2022-jp", "Please pay 5,000円 by Friday."),
        ("gb2312", "gb18030", "金额 €12000"),
        ("gb2312", "gbk", "请付 12000元."),
        ("gb2312", "utf-8", "金额 12000元"),
        ("ks_c_5601-1987", "cp949", "금액 5000원"),
        ("windows-1251", "cp1251", "Счёт 500"),
        ("cp850", "cp850", "Pay £5"),
        ("utf-7", "utf-7", "Pay £5"),
        ("utf-16", "utf-16", "Pay £5"),
        ("utf-16be", "utf-16-be", "Pay $5"),
    ],
)
@pytest.mark.parametrize("disposition", ["inline", "attachment; filename=bill.txt"])
def test_text_is_read_as_it_was_written_whatever_its_label(label, encoding, text, disposition):
    headers = "Content-Transfer-Encoding: base64", f"Content-Disposition: {disposition}"
    message = part(f"text/plain; charset={label}", base64.encodebytes(text.encode(encoding)), *headers)
    assert list(texts(message).values())[-1] == text


def test_bytes_that_fit_no_reading_are_in_doubt():
    document = letter(part("text/plain; charset=utf-8", b"Pay \xa35"))
    assert (document.text, [(doubt.start, doubt.end) for doubt in document.doubts]) == (
        "Pay \ufffd5",
        [(0, 6)],
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("label", ["utf-8", "iso-8859-1", "utf-16"])
def test_an_email_that_was_saved_in_wide_characters_reads_the_same(encoding, label):
    message = part(f"text/plain; charset={label}", "Pay 52,00 €".encode())
    assert letter(message.decode().encode(encoding)).text == "Pay 52,00 €"


@pytest.mark.parametrize("named", ["quoted-printable", '"Quoted-Printable"; (as usual)'])
def test_quoted_printable_lines_are_joined_though_a_server_padded_them(named):
    message = part("text/plain", b"=A3 21= \n50.00", f"Content-Transfer-Encoding: {named}")
    assert letter(message).text == "£ 2150.00"


@pytest.mark.parametrize(
    ("written", "subject"), [(b"=?iso-8859-8-i?Q?=E4=F1?=", "הס"), (b"\xa35", "£5"), ("€5".encode(), "€5")]
)
def test_a_subject_is_decoded_as_a_body_is(written, subject):
    assert letter(b"Subject: %b\n\nHello" % written).meta["subject"] == subject


def test_an_html_body_may_name_its_own_character_set():
    page = '<meta charset="windows-1251"><p>Счёт 500'.encode("cp1251")
    assert letter(part("text/html", page)).text == "Счёт 500"


def test_base64_in_pieces_is_read_whole():
    pieces = b"".join(base64.encodebytes(piece) for piece in (b"Pay EUR 21", b"50.00", b" now."))
    document = letter(part("text/plain", pieces, "Content-Transfer-Encoding: BASE64 "))
    assert (document.text, document.escalated) == ("Pay EUR 2150.00 now.", False)


@pytest.mark.parametrize("encoded", [b"UGF5ICQ1\n-- \nThe list costs $9.", b"UGF5ICQ1M", b"UGF5ICQ1M\n"])
def test_base64_that_is_damaged_is_escalated(encoded):
    document = letter(part("text/plain", encoded, "Content-Transfer-Encoding: base64"))
    assert (document.text, document.escalated) == ("Pay $5", True)


@pytest.mark.parametrize(
    ("options", "flowed", "text"),
    [
        ("", "It is $1.5 \nmillion.\nThanks", "It is $1.5 million.\nThanks"),
        (
            "",
            "> It is $1.5 \n> million.\n>> Is it $2 \n>> billion?",
            "> It is $1.5 million.\n>> Is it $2 billion?",
        ),
        ("", "> It is $1.5 \nmillion\n-- \nInes", "> It is $1.5 \nmillion\n-- \nInes"),
        ("", "> > It is $1.5 \n> > million.", "> > It is $1.5 million."),
        ("; delsp=yes", "> EUR 21 \n> 50.00", "> EUR 2150.00"),
    ],
)
def test_flowed_lines_are_joined_at_each_depth_of_quoting(options, flowed, text):
    assert letter(part(f"text/plain; format=flowed{options}", flowed.encode())).text == text


@pytest.mark.parametrize("encoding", ["base64", "7bit"])
def test_a_forwarded_email_is_read_in_any_transfer_encoding(encoding):
    inner = bytes(email("Pay $725.", "Reminder"))
    content = base64.encodebytes(inner) if encoding == "base64" else inner
    message = part("message/rfc822", content, f"Content-Transfer-Encoding: {encoding}")
    assert texts(message) == {"a.eml": "Bill", "a.eml/Reminder.eml": "Pay $725."}


def test_a_boundary_and_a_name_that_lack_their_quotes_are_understood():
    inner = b"Content-Type: text/plain; name=May bill.txt\n\nPay $5."
    message = part("multipart/mixed; boundary=--=_1", b"----=_1\n%b\n----=_1--\n" % inner)
    assert texts(message) == {"a.eml": "Bill", "a.eml/May bill.txt": "Pay $5."}


@pytest.mark.parametrize(
    ("message", "cause", "escalated"),
    [
        (part("multipart/mixed; boundary=b", b"--c\n\nPay $5.\n--c--"), "told apart", True),
        (part("multipart/mixed; boundary=b", b"--b\n\nHello.\n--b--\nPay $5."), "before or after", False),
        (part("text/plain", b"Hello\nbegin 644 b.txt\n&4&%Y\nend"), "uuencoded", True),
        (part("text/plain", b"UGF5", "Content-Transfer-Encoding: x-gzip64"), "transfer encoding", True),
        (part("message/partial; number=1", b"Pay $5."), "other emails", True),
        (part("text/plain", b"-----BEGIN PGP MESSAGE-----\n\nhQEM"), "encrypted", True),
        (
            b"Subject: Bill\nstray words\nContent-Transfer-Encoding: base64\n\nUGF5",
            "headers are damaged",
            True,
        ),
    ],
)
def test_what_cannot_be_read_is_an_issue(message, cause, escalated):
    document = letter(message)
    assert cause in document.issues[0].message
    assert document.escalated == escalated


@pytest.mark.parametrize(
    "separator",
    [b"From ", b"From - Thu Mar 04 09:30:00 2027", b"From a@example.com 2027-03-04", b"From MAILER-DAEMON"],
)
@pytest.mark.parametrize(
    ("name", "end"), [("in.mbox", b"\n"), ("in.eml", b"\r\n"), ("Inbox", b"\n"), ("in.mbox", b"\r")]
)
def test_a_mailbox_gives_each_message_whatever_its_separators(separator, name, end):
    bodies = ["Pay $100.", "Pay $200.\n\nFrom now on:\nNote: more.", "Pay $300."]
    mailbox = b"".join(b"%b\n%b\n" % (separator, bytes(email(body))) for body in bodies)
    assert list(texts(mailbox.replace(b"\n", end), name).values()) == bodies


@pytest.mark.parametrize("name", [None, "bill", "bill.dat", "Bill no. 7", "bill.php", "bill.txt"])
def test_an_attachment_is_known_by_its_content(name):
    attach(message := email(), name, typed_pdf("Pay $512.00."))
    assert list(texts(message).values()) == ["Pay €5.", "Pay $512.00."]


def test_an_attached_workbook_is_one_text_and_its_hidden_columns_are_doubted():
    book = openpyxl.Workbook()
    book.active.title = "Bill"
    for row in (["Item", None, "Price", "Cost"], ["Ink", None, "$5", "$3"]):
        book.active.append(row)
    book.active.column_dimensions["D"].hidden = True
    book.create_sheet("Terms").append(["Due in 30 days"])
    book.save(saved_book := io.BytesIO())
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("bill.xlsx", saved_book.getvalue())
    attach(message := email(), "bill.xlsx", saved_book.getvalue())
    attach(message, "more.zip", packed.getvalue())
    documents, _ = load(message)
    bill = documents["a.eml/bill.xlsx"]
    assert bill.text == "Bill\nItem\t\tPrice\tCost\nInk\t\t$5\t$3\n\nTerms\nDue in 30 days"
    assert [bill.text[doubt.start : doubt.end] for doubt in bill.doubts] == ["Cost", "$3"]
    assert documents["a.eml/more.zip/bill.xlsx"].text == bill.text


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"disposition": "inline", "cid": "<picture>"}])
def test_a_logo_gives_a_notice_and_a_picture_of_a_figure_is_read_however_small(options):
    emblem = drawn([], (800, 600))
    ImageDraw.Draw(emblem).ellipse((200, 100, 600, 500), "navy")
    message = email('<p><img src="cid:picture"></p><p>Hello</p>', subtype="html")
    attach(message, "emblem.png", saved(emblem), "image/png", **options)
    attach(message, "name.png", saved(drawn(["Harbour Freight"], (300, 110))), "image/png", **options)
    attach(message, "total.png", saved(drawn(["Total $179.95"], (300, 110))), "image/png", **options)
    documents, problems = load(message)
    assert {id: document.text for id, document in documents.items()} == {
        "a.eml": "Hello",
        "a.eml/total.png": "Total $179.95",
    }
    assert not documents["a.eml"].issues
    assert [(problem.refused, problem.skipped) for problem in problems] == [(False, False)] * 2
