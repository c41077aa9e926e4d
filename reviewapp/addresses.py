"""Where a user's URL may lead: to public addresses, and to private ones that the operator allows."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from extraction.errors import InputError
from reviewapp.runtime import environment

ALLOW = "SPANREVIEW_WEBHOOK_ALLOW"
MAX_URL = 2_000
_NAT64, _UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")


class UnknownHostError(InputError):
    pass


class Target(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str


def parse(url: str) -> Target:
    advice = "A webhook's URL looks like https://example.org/hooks/spanreview."
    if len(url) > MAX_URL or not url.isprintable() or " " in url or "\\" in url:
        raise InputError(f"The URL is too long, or holds a space, backslash or control character. {advice}")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise InputError(f"The URL's host or port cannot be read. {advice}") from None
    if parts.scheme not in ("http", "https") or not host or port == 0:
        raise InputError(advice)
    if "@" in parts.netloc:
        raise InputError("The URL cannot hold a user name or password. Check the signature instead.")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    secure = parts.scheme == "https"
    return Target(secure, host, port or (443 if secure else 80), quote(path, safe="%/?:@!$&'()*+,;=[]"))


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def checked_addresses(target: Target, allowed_by: tuple[str, ...] = (ALLOW,)) -> list[str]:
    """Connect to one of these, and never to the name, which may resolve differently a second time."""
    try:
        found = list(dict.fromkeys(resolve(target.host, target.port)))
    except (OSError, ValueError):
        raise UnknownHostError(f"The host {target.host} was not found.") from None
    allowed = (
        " ".join(environment.variable(name) or "" for name in allowed_by).lower().replace(",", " ").split()
    )
    if target.host not in allowed:
        for address in map(ip_address, found):
            if not _is_public(address) and not _is_within(address, allowed):
                raise InputError(
                    f"{target.host} is a private address, or resolves to one. "
                    f"The operator can allow it by naming the host or its network in {allowed_by[0]}."
                )
    return found


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return _is_public(inner)
        if address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast


def _is_within(address: IPv4Address | IPv6Address, allowed: list[str]) -> bool:
    for entry in allowed:
        with suppress(ValueError):  # A host's name.
            if address in ip_network(entry, strict=False):
                return True
    return False
