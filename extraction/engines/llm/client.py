"""One chat completion from an OpenAI-compatible server, through the faults that such servers have."""

import json
import os
import random
import re
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx

from extraction.engines.llm.completions import Reply, asked_wait, is_too_long, read_reply, without_logprobs
from extraction.engines.llm.server import Server
from extraction.errors import EngineError
from extraction.replies.verdict import storable

BACKOFF = (0.5, 1.0, 2.0)  # Seconds before each transport retry.
_LONGEST_WAIT = 60
_LARGEST_REPLY = 16 * 2**20
_LONGEST_KEPT = 200_000  # Characters of a response in the call log.
_ABOUT_FORMAT = re.compile(r"response_format|json_schema|json_object")
_ABOUT_KEY = re.compile(r"api[ _]key[ _](?:not valid|invalid|expired)")  # Gemini answers 400, not 401.
_ADVICE = {
    401: "it did not accept the key. Check {key}",
    402: "the account has no credit left",
    403: "the key may not use this model. Check {key} and {model}",
    404: "it has no such path or model. Check that {url} ends in /v1, and {model}",
    429: "its rate limit or quota is used up. Retry later, or lower {concurrency}",
}


class TooLongError(EngineError):
    """The request does not fit the model's context."""


_lock = threading.Lock()
_shared: dict[tuple[object, ...], tuple[httpx.Client, threading.Semaphore]] = {}


def _connections(server: Server) -> tuple[httpx.Client, threading.Semaphore]:
    """One pool and one bound for all engines of a process. Neither survives a fork."""
    make_transport = server.settings.transport
    key = os.getpid(), server.endpoint, server.concurrency, make_transport
    with _lock:
        if key not in _shared:
            local = httpx.URL(server.endpoint).host in ("127.0.0.1", "::1", "localhost")
            http = httpx.Client(trust_env=not local, transport=make_transport() if make_transport else None)
            _shared[key] = http, threading.Semaphore(server.concurrency)
        return _shared[key]


class Client:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._parameters: dict[str, dict[str, Any]] = {}  # What the server took, by what was wanted.

    def complete(
        self, messages: list[dict[str, str]], wanted: dict[str, Any], failed: Callable[[Reply], None]
    ) -> Reply:
        """Raises EngineError unless the model answered, refused, or ran out of time.

        Each request that had none of those outcomes is handed to `failed`.
        """
        http, slots = _connections(self.server)
        signature = json.dumps(wanted)
        # The slot is held through the waits too, so that a rate limit slows the whole process.
        with slots:
            parameters, retries = self._parameters.get(signature, wanted), 0
            while True:
                reply, wait = self._request(http, {"messages": messages, **parameters})
                if reply.ending != "error":
                    if reply.status == 200:
                        self._parameters[signature] = parameters
                    return replace(reply, transport_retries=retries)
                failed(reply)
                if is_too_long(reply):
                    raise TooLongError(
                        f"The request is too long for the model {self.server.model}. "
                        "Lower the llm options chunk_size, examples or max_tokens."
                    )
                if (simpler := _simplify(parameters, reply)) is not None:
                    parameters = simpler
                    continue
                if not _may_pass(reply) or retries == len(BACKOFF) or (wait or 0) > _LONGEST_WAIT:
                    cause = _cause(reply).format_map(self.server.settings.names)
                    raise EngineError(f"The language-model server at {self.server.address} {cause}.")
                time.sleep(BACKOFF[retries] * random.uniform(1, 1.25) if wait is None else wait)
                retries += 1

    def _request(self, http: httpx.Client, fields: dict[str, Any]) -> tuple[Reply, float | None]:
        """The outcome of one request, and the wait that the server asks for."""
        request = {"model": self.server.model, **fields}
        began, wait = time.monotonic(), None
        try:
            status, headers, body = self._post(http, json.dumps(request))
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            reply = Reply(ending="timeout")
        except httpx.HTTPError as error:
            reply = Reply(ending="error", finish_reason=type(error).__name__)
        else:
            if body is None:
                reply = Reply(ending="error", status=status)
            else:
                reply, wait = read_reply(status, headers, body), asked_wait(headers, body)
                body = without_logprobs(body) if reply.logprobs else body
                response = storable(self._without_key(body)[:_LONGEST_KEPT])
                reply = replace(reply, content=self._without_key(reply.content), response=response)
        sent = storable(json.dumps(request, ensure_ascii=False))
        return replace(reply, request=sent, latency_ms=round((time.monotonic() - began) * 1000)), wait

    def _post(self, http: httpx.Client, content: str) -> tuple[int, httpx.Headers, str | None]:
        """The body is None if it is too large to read."""
        server = self.server
        headers = {"Content-Type": "application/json", **server.credentials}
        timeout = httpx.Timeout(server.timeout, connect=min(10, server.timeout))
        deadline, body = time.monotonic() + server.timeout, bytearray()
        with http.stream(
            "POST", server.endpoint, content=content, headers=headers, timeout=timeout
        ) as response:
            for piece in response.iter_bytes():
                body += piece
                # httpx times each read, so a server that trickles would never time out.
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                if len(body) > _LARGEST_REPLY:
                    return response.status_code, response.headers, None
        return response.status_code, response.headers, body.decode(errors="replace")

    def _without_key(self, written: str) -> str:
        # A short key is a placeholder such as `none`, which a document may well contain.
        return written.replace(self.server.key, "[key]") if len(self.server.key) >= 12 else written


def _may_pass(reply: Reply) -> bool:
    if reply.fault is None:
        return reply.status is None
    passing = reply.fault in (200, 408, 409, 429) or reply.fault >= 500
    return passing and "insufficient_quota" not in reply.response


def _cause(reply: Reply) -> str:
    """Settings are named by fields. The server's own message is left out: it may quote a secret."""
    if reply.status is None:
        return f"cannot be reached ({reply.finish_reason}). Check that it runs, and {{url}}"
    if reply.fault is None:
        return "sent over 16 MB"
    if reply.fault == 200:
        return "did not answer with a chat completion. Check that {url} ends in /v1"
    code = re.search(r'"code"\s*:\s*"([a-z_]{1,40})"', reply.response)
    if 300 <= reply.fault < 400:
        advice = "redirects are not followed. Set {url} to the final address"
    elif _ABOUT_KEY.search(reply.response.lower()):
        advice = _ADVICE[401]
    else:
        advice = _ADVICE.get(reply.fault, "see its log for the reason, then retry")
    return f"answered {reply.fault}{f' ({code[1]})' if code else ''}: {advice}"


def _simplify(parameters: dict[str, Any], reply: Reply) -> dict[str, Any] | None:
    """The parameters without the one that the server seems not to know, or None if that is not the fault."""
    complaint = reply.response.lower()
    rejected = reply.fault in (400, 422) or (reply.fault in (500, 501) and _ABOUT_FORMAT.search(complaint))
    refuses_logprobs = "logprobs" in parameters and "logprobs" in complaint  # Also with a 403 or a 500.
    if not (rejected or refuses_logprobs) or _ABOUT_KEY.search(complaint):
        return None
    simpler = dict(parameters)
    if "max_tokens" in simpler and "max_completion_tokens" in complaint:
        simpler["max_completion_tokens"] = simpler.pop("max_tokens")
    elif "temperature" in simpler and "temperature" in complaint:
        del simpler["temperature"]
    elif refuses_logprobs or ("logprobs" in simpler and not _ABOUT_FORMAT.search(complaint)):
        del simpler["logprobs"], simpler["top_logprobs"]
    elif "response_format" not in simpler:
        return None
    elif simpler.pop("response_format")["type"] == "json_schema":
        simpler["response_format"] = {"type": "json_object"}
    return simpler
