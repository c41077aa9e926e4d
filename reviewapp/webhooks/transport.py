"""One POST to a checked address, within a deadline. It follows no redirect and uses no proxy."""

import socket
import ssl
import threading
import time
from contextlib import suppress
from functools import cache
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

from extraction.errors import InputError
from reviewapp import addresses

TIMEOUT_SECONDS = 15.0
_CONNECT_SECONDS = 5.0  # For each address, so that a dead one leaves time for the next.
_MOST_BYTES = 65_536  # Of a reply. It is read only to keep the connection, and never stored: it may quote us.


class Receipt(NamedTuple):
    status: int | None = None
    error: str = ""
    retry_after: int = 0

    @property
    def delivered(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


class Line(HTTPConnection):
    """A connection to one URL, kept open between messages."""

    def __init__(self, url: str) -> None:
        self.target = addresses.parse(url)
        self.default_port = 443 if self.target.secure else 80  # It is left out of the Host header.
        super().__init__(self.target.host, self.target.port)
        self._deadline = 0.0
        self._watched: socket.socket | None = None

    def connect(self) -> None:
        *others, last = addresses.checked_addresses(self.target)
        for address in others:
            with suppress(OSError):
                return self._connect_to(address)
        return self._connect_to(last)

    def post(self, body: bytes, headers: dict[str, str]) -> Receipt:
        # A socket's timeout is for each read, so by itself it lets a reply trickle in for ever.
        self._deadline = time.monotonic() + TIMEOUT_SECONDS
        watchdog = threading.Timer(TIMEOUT_SECONDS, self._cut)
        watchdog.daemon = True
        watchdog.start()
        try:
            if self.sock:
                with suppress(ConnectionError, ssl.SSLEOFError):  # The receiver closed an idle connection.
                    return self._exchange(body, headers)
                self.close()
            return self._exchange(body, headers)
        except (InputError, OSError, HTTPException, ValueError) as error:
            self.close()
            return Receipt(error=self._cause(error))
        finally:
            watchdog.cancel()

    def _connect_to(self, address: str) -> None:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        opened = socket.create_connection((address, self.port), min(left, _CONNECT_SECONDS))
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.target.secure:
            opened = _tls().wrap_socket(opened, server_hostname=self.host)
        opened.settimeout(TIMEOUT_SECONDS)
        self.sock = self._watched = opened
        if time.monotonic() >= self._deadline:  # The watchdog came before there was a socket to cut.
            self.close()
            raise TimeoutError

    def _exchange(self, body: bytes, headers: dict[str, str]) -> Receipt:
        self.request("POST", self.target.path, body, headers)
        with self.getresponse() as reply:
            if time.monotonic() >= self._deadline:
                raise TimeoutError
            with suppress(OSError, HTTPException, ValueError):
                reply.read(_MOST_BYTES)
            if not reply.isclosed():
                self.close()
        wait = reply.headers.get("Retry-After", "").strip()
        error = "Redirects are not followed. Give the final URL." if 300 <= reply.status < 400 else ""
        return Receipt(reply.status, error, int(wait) if wait.isdecimal() and len(wait) < 10 else 0)

    def _cut(self) -> None:
        if self._watched:
            with suppress(OSError):
                socket.socket.shutdown(self._watched, socket.SHUT_RDWR)  # Below TLS, whose state is in use.

    def _cause(self, error: Exception) -> str:
        """In our own words, since an exception may quote the URL or the reply."""
        if isinstance(error, InputError):
            return str(error)
        if isinstance(error, TimeoutError) or time.monotonic() >= self._deadline:
            return "The receiver did not answer in time."
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"The receiver's certificate is not trusted: {error.verify_message}"
        if isinstance(error, ssl.SSLError):
            return "The TLS connection failed."
        if isinstance(error, OSError):
            return f"The connection failed: {error.strerror or 'it was closed without an answer'}."
        return "The answer was not HTTP."
