"""An address that was typed into a page reaches only what a webhook could, or what the operator allows."""

from contextlib import suppress

import httpx

from extraction.errors import EngineError, InputError
from reviewapp import addresses

ALLOW = "SPANREVIEW_LLM_ALLOW"


def allowed_addresses(url: str | httpx.URL) -> list[str]:
    try:
        url = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        raise InputError("The host or the port in that address cannot be read.") from None
    secure = url.scheme == "https"
    target = addresses.Target(secure, url.raw_host.decode(), url.port or (443 if secure else 80), "")
    return addresses.checked_addresses(target, allowed_by=(ALLOW, addresses.ALLOW))


class GuardedTransport(httpx.HTTPTransport):
    """Checks the host at each request, and connects to an address that was checked. It uses no proxy."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            *others, last = allowed_addresses(request.url)
        except addresses.UnknownHostError as error:  # It may pass, so the client tries again.
            raise httpx.ConnectError(str(error)) from None
        except InputError as error:
            raise EngineError(str(error)) from None
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return self._send_to(address, request)
        return self._send_to(last, request)

    def _send_to(self, address: str, request: httpx.Request) -> httpx.Response:
        """The Host header and the name that the certificate must have stay those of the URL."""
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        return super().handle_request(pinned)
