import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from reviewapp import addresses
from reviewapp.webhooks import transport
from reviewapp.webhooks.transport import Line
from tests.servers import free_port


def post(url, times=1):
    with closing(Line(url)) as line:
        return [line.post(b"{}", {}) for _ in range(times)][-1]


def test_the_name_is_resolved_once_and_the_checked_address_is_used(receiver, monkeypatch):
    server, answers = receiver(), [["127.0.0.1"]]
    monkeypatch.setattr(addresses, "resolve", lambda host, port: answers.pop())
    assert post(server.url, times=2).delivered
    first, second = server.requests
    assert (first.headers["Host"], first.path) == (f"receiver.test:{server.server_port}", "/hook?key=hush")
    assert first.port == second.port


def test_an_address_is_checked_again_when_a_message_is_sent(receiver, monkeypatch):
    server = receiver()
    monkeypatch.delenv(addresses.ALLOW)
    assert "private address" in post(server.url).error
    assert server.requests == []


def test_a_redirect_is_a_failure_and_is_not_followed(receiver):
    other = receiver()
    outcome = post(receiver((307, {"Location": other.url})).url)
    assert (outcome.delivered, outcome.status, other.requests) == (False, 307, [])


def test_a_connection_that_the_receiver_closed_is_opened_again(receiver):
    server = receiver(lambda handler: setattr(handler, "close_connection", True) or 200)
    assert post(server.url, times=2).delivered
    assert len(server.requests) == 2


def test_a_reply_that_trickles_is_cut_off(receiver, monkeypatch):
    def trickle(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not handler.server.ended.wait(0.05):
            handler.wfile.write(b".")

    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.5)
    assert post(receiver(trickle).url) == (None, "The receiver did not answer in time.", 0)


def test_an_endless_body_is_not_read_to_its_end(receiver):
    def flood(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            handler.wfile.write(b"." * 10_000)

    assert post(receiver(flood).url, times=2).delivered


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda handler: None, "without an answer"),
        (lambda h: h.wfile.write(b"hello\r\n") and None, "not HTTP"),
    ],
)
def test_a_broken_answer_is_named(receiver, step, words):
    assert words in post(receiver(step).url).error


def test_a_receiver_that_is_down_is_named():
    assert "refused" in post(f"http://receiver.test:{free_port()}/").error


def test_the_certificate_must_be_trusted_and_for_the_urls_host(receiver, names, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=receiver.test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("receiver.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "receiver.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    server = receiver(tls=tls)
    monkeypatch.setattr(transport, "_tls", transport._tls.__wrapped__)
    assert "not trusted" in post(server.url).error
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert post(server.url, times=2).delivered
    names["other.test"] = ["127.0.0.1"]
    assert "mismatch" in post(server.url.replace("receiver", "other")).error
