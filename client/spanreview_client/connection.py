"""Requests, each of which is safe to repeat: it only reads, or it imports, which adds nothing twice."""

import json
import time
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Any

import httpx

from spanreview_client.errors import SpanreviewError

_PASSING = (429, 502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0  # Seconds.


class Connection:
    def __init__(self, url: str, token: str, timeout: float, retries: int) -> None:
        root = url.strip().rstrip("/").removesuffix("/api/v1")
        headers = {"Authorization": f"Bearer {token.strip()}"}
        self._http = httpx.Client(base_url=f"{root}/api/v1", headers=headers, timeout=timeout)
        self._retries = retries

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **request: Any) -> Any:
        with TemporaryFile() as reply:
            self.fetch(reply, method, path, **request)
            try:
                return json.load(reply)
            except ValueError:
                raise SpanreviewError(f"{self._http.base_url} did not answer as Spanreview does.") from None

    def lines(self, path: str, **params: Any) -> Iterator[dict[str, Any]]:
        """It is fetched whole before the first is given, so a broken download repeats none."""
        with TemporaryFile() as reply:
            self.fetch(reply, "GET", path, params=params)
            yield from (json.loads(line) for line in reply if line.strip())

    def fetch(self, into: IO[bytes], method: str, path: str, **request: Any) -> None:
        """Writes the reply's body, and leaves the file at its start."""
        for attempt in range(self._retries + 1):
            pause = _FIRST_PAUSE * 2**attempt
            try:
                with self._http.stream(method, path, **request) as reply:
                    if reply.is_success:
                        into.truncate(into.seek(0))
                        into.writelines(reply.iter_bytes())
                        into.seek(0)
                        return
                    failure = _refusal(reply)
                    if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                        pause = int(asked)
            except httpx.UnsupportedProtocol:
                raise SpanreviewError("The server's address must start with http:// or https://.") from None
            except httpx.TransportError as error:
                failure = SpanreviewError(f"{self._http.base_url} did not answer: {error}")
            if failure.status not in (None, *_PASSING) or attempt == self._retries:
                raise failure
            time.sleep(min(pause, _LONGEST_PAUSE))


def _refusal(reply: httpx.Response) -> SpanreviewError:
    try:
        message = json.loads(reply.read())["detail"]
    except (ValueError, KeyError, TypeError):
        message = f"{reply.url} answered {reply.status_code} {reply.reason_phrase}."
    return SpanreviewError(message, reply.status_code)
