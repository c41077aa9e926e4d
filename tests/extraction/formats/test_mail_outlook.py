"""What Outlook wraps an email in: .msg files, winmail.dat, RTF bodies and S/MIME."""

from datetime import UTC, datetime
from pathlib import Path

import compressed_rtf
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from tests.emails import BODY, FILENAME, HTML, MEDIA_TYPE, RTF, SUBJECT, attach, email, load, texts, winmail
from tests.pictures import typed_pdf

FIXTURES = Path(__file__).parent / "fixtures"
BILL = {FILENAME: "bill.pdf"}, typed_pdf("Pay $512.00.")


@pytest.fixture(scope="module")
def identity():
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name.from_rfc4514_string("CN=office")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2040, 1, 1, tzinfo=UTC)
    return x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, hashes.SHA256()), key


def signed(data, identity):
    builder = pkcs7.PKCS7SignatureBuilder(data).add_signer(*identity, hashes.SHA256())
    return builder.sign(Encoding.DER, [pkcs7.PKCS7Options.Binary])


def test_a_signed_outlook_message_keeps_its_attachments():
    documents, problems = load((FIXTURES / "signed.msg").read_bytes(), "a.msg")
    assert documents["a.msg"].text == "The bill is attached."
    assert "$512.00" in documents["a.msg/bill.pdf"].text
    assert not problems


def test_what_a_signature_encloses_is_read(identity):
    attach(inner := email("The bill is attached."), "bill.pdf", BILL[1])
    sealed = email(signed(bytes(inner), identity), maintype="application", subtype="pkcs7-mime")
    assert texts(sealed) == {"a.eml": "The bill is attached.", "a.eml/bill.pdf": "Pay $512.00."}
    attach(covering := email("Signed."), "bill.pdf.p7m", signed(BILL[1], identity))
    assert texts(covering) == {"a.eml": "Signed.", "a.eml/bill.pdf": "Pay $512.00."}


@pytest.mark.parametrize(
    "own", [{FILENAME: "smime.p7m"}, {MEDIA_TYPE: "application/pkcs7-mime"}, {FILENAME: "message.rpmsg"}]
)
def test_an_encrypted_outlook_message_is_escalated(identity, own):
    encrypted = (
        pkcs7.PKCS7EnvelopeBuilder().set_data(b"Pay $5").add_recipient(identity[0]).encrypt(Encoding.DER, [])
    )
    [document] = load(winmail({SUBJECT: "Fee"}, (own, encrypted)), "a.msg")[0].values()
    assert document.escalated
    assert "encrypted" in document.issues[0].message


def test_narrow_text_is_read_in_the_code_page_of_its_script():
    assert texts((FIXTURES / "chinese.msg").read_bytes(), "a.msg") == {
        "a.msg": "合同金额为12000元，签订日期2027年5月3日。"
    }
    for text, encoding, named in (
        ("請求額は5,000円", "cp932", {0x3FDE: 50220}),
        ("Счёт на 500 руб.", "cp1251", {0x3FDE: 65001, 0x3FF1: 0x419}),
        ("Cena 5 zł", "cp1250", {0x3FFD: 1250, 0x3FDE: 1251}),
        ("Pay £5", "cp1252", {}),
    ):
        assert texts(winmail({BODY: (0x1E, text.encode(encoding)), **named}), "a.msg") == {"a.msg": text}


def test_a_winmail_dat_gives_its_email_its_body_and_its_attachments():
    packed = winmail({HTML: b"<p>The fee is <s>$9</s> $5.</p>"}, BILL)
    attach(message := email("The fee is $9 $5."), "winmail.dat", packed, "application/ms-tnef")
    assert texts(message) == {"a.eml": "The fee is $5.", "a.eml/bill.pdf": "Pay $512.00."}
    assert texts(packed, "winmail.dat") == {
        "winmail.dat": "The fee is $5.",
        "winmail.dat/bill.pdf": "Pay $512.00.",
    }


def test_a_covering_note_is_kept_beside_the_body_in_a_winmail_dat():
    attach(message := email("I could not open this."), "ATT0001.dat", winmail({BODY: "The fee is $5."}))
    assert texts(message) == {"a.eml": "I could not open this.\n\nThe fee is $5."}


def test_a_message_inside_a_winmail_dat_is_an_attachment():
    inner = 0xD, bytes(16) + winmail({SUBJECT: "Quote", BODY: "It costs £35."})
    found = texts(winmail({BODY: "See this."}, ({0x3701: inner}, b"")), "a.dat")
    assert found == {"a.dat": "See this.", "a.dat/Quote.msg": "It costs £35."}


def test_a_winmail_dat_that_was_cut_short_gives_what_it_has_and_is_escalated():
    [document] = load(winmail({BODY: "The bill."}, BILL)[:-300], "winmail.dat")[0].values()
    assert (document.text, document.escalated) == ("The bill.", True)


def test_an_attachment_that_is_only_a_link_is_reported():
    _, [problem] = load(winmail({BODY: "The bill."}, ({FILENAME: "bill.pdf"}, b"")), "a.msg")
    assert (problem.source, problem.skipped) == ("a.msg/bill.pdf", True)
    assert "a link" in problem.message


@pytest.mark.parametrize(
    ("rtf", "text"),
    [
        (r"\ansicpg1252 Pay \'a35\par by {\b Friday}", "Pay £5\nby Friday"),
        (r" Pay {\strike $9} $5{\v  and $7}.", "Pay  $5."),
        (r" Pay $24\super 99\nosupersub  now", "Pay $24⁹⁹ now"),
        (r"\trowd Ink\cell $120\cell 4\cell\row", "Ink\t$120\t4"),
        (r"{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}}12000{\f1\'d4\'aa} \u8364?5", "12000元 €5"),
        (r"{\fonttbl{\f1\fcharset2 Symbol;}}50 {\f1 m}g", "50 µg"),
        (r"{\info{\title $1}}{\*\new $2}{\field{\*\fldinst HYPERLINK x}{\fldrslt $5 <b>}}", "$5 <b>"),
        (
            r"\fromhtml1{\*\htmltag <p>}Pay {\*\htmltag <s>}\htmlrtf{\strike\htmlrtf0 $9\htmlrtf}\htmlrtf0"
            r"{\*\htmltag </s>} {\*\htmltag &euro;}\htmlrtf\'80\htmlrtf0 5",
            "Pay €5",
        ),
    ],
)
def test_an_rtf_body_is_read_as_it_is_shown(rtf, text):
    body = compressed_rtf.compress(b"{\\rtf1%b}" % rtf.encode())
    assert texts(winmail({BODY: "Plain.", RTF: body}), "a.msg") == {"a.msg": text}


def test_a_damaged_rtf_body_gives_way_to_the_plain_one_and_is_escalated():
    [document] = load(winmail({BODY: "Pay $5.", RTF: bytes(40)}), "a.msg")[0].values()
    assert (document.text, document.escalated) == ("Pay $5.", True)
