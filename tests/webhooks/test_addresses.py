"""Only the check runs here, against a mocked resolver. Nothing is connected to."""

import pytest

from extraction.errors import InputError
from reviewapp.addresses import ALLOW, checked_addresses, parse

PUBLIC = "93.184.215.14"
TARGET = parse("https://receiver.test/")
PRIVATE = (
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 224.0.0.9 255.255.255.255 "
    ":: ::1 fe80::7 fe80::7%1 fd12::1 fec0::1 ff0e::1 ::ffff:10.1.2.3 ::10.1.2.3 "
    "64:ff9b::10.1.2.3 2002:a01:203::1"
)


@pytest.mark.parametrize("address", PRIVATE.split())
def test_a_private_address_is_refused_even_beside_a_public_one(names, monkeypatch, address):
    monkeypatch.delenv(ALLOW)
    names["receiver.test"] = [PUBLIC, address]
    with pytest.raises(InputError, match=ALLOW):
        checked_addresses(TARGET)


@pytest.mark.parametrize(
    ("allowed", "address"),
    [
        ("", PUBLIC),
        ("", "2606:2800:21f::1"),
        ("", f"64:ff9b::{PUBLIC}"),
        ("other.test, 10.0.0.0/8", "10.1.2.3"),
        ("Receiver.test", "192.168.1.1"),
    ],
)
def test_a_public_or_allowed_address_passes(names, monkeypatch, allowed, address):
    monkeypatch.setenv(ALLOW, allowed)
    names["receiver.test"] = [address]
    assert checked_addresses(TARGET) == [address]


def test_allowing_one_network_allows_no_other(names):
    names["receiver.test"] = ["10.1.2.3"]
    with pytest.raises(InputError):
        checked_addresses(TARGET)


@pytest.mark.parametrize(
    "url",
    [
        "receiver.test/hook",
        "ftp://receiver.test/",
        "https://",
        "https://me:pw@receiver.test/",
        "https://receiver.test:99999/",
        "https://receiver.test/a\r\nb",
        "https://receiver.test\\a/",
        "https://[x/",
        "https://a..test/",
    ],
)
def test_a_url_that_is_not_plain_http_is_refused(url):
    with pytest.raises(InputError, match="URL"):
        parse(url)


def test_an_international_url_is_encoded():
    assert parse("https://bücher.test/grüße?a=%20#x") == (
        True,
        "xn--bcher-kva.test",
        443,
        "/gr%C3%BC%C3%9Fe?a=%20",
    )
