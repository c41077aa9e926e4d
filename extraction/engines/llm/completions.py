"""What a server's answer to one request means. Servers that call themselves compatible differ most here."""

import codecs
import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from extraction.replies.record_reply import Logprobs
from extraction.replies.verdict import storable

# Only these say that the model finished. Any other reason, also one never seen before, is an early end.
_FINISHED = frozenset({"stop", "eos", "eos_token", "stop_sequence", "end_turn", "complete", "completed"})
_TOKEN_LIMIT = re.compile(r"length|max_\w*tokens")
# Gemini adds its cause, as in "content_filter: RECITATION", and gateways may pass on only the cause.
_FILTERED = re.compile(r"filter|refus|safety|recitation|prohibited|blocklist|spii|guardrail|sensitive")
_TEXT_REFUSED = re.compile(
    r"content[ _](?:filter|policy|management|moderation|exists risk)|invalid_prompt|moderation|flagged"
    r"|usage polic|responsibleai|prohibited_content|data_inspection_failed|guardrail"
)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long")
_WAIT_IN_BODY = re.compile(r'(?:"retrydelay"\s*:\s*"|(?:retry|try again) in )(\d{1,9}(?:\.\d+)?) ?s')

# The pieces that a tokeniser cuts a text into before it looks any up, so each is at least one token.
_PIECE = re.compile(r"[\u2e80-\ud7ff]{1,3}|[^\w\s]?[^\W\d_\u2e80-\ud7ff]+|\d{1,3}|[^\w\s]+")
_SMALLEST_WINDOW = 500  # A lower count is a placeholder, or leaves out what the server had cached.
_SMALLEST_FULL_WINDOW = 2048
_LEAST_LOGPROB = -100.0


@dataclass(frozen=True, slots=True)
class Reply:
    """The outcome of one request."""

    content: str = ""
    ending: str = "complete"  # Or: cut_off, interrupted, prompt_cut, refused, timeout, error.
    finish_reason: str = ""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    fault: int | None = None  # An error's code: the status, or the one that the body of a 200 gives.
    status: int | None = None
    request: str = ""
    response: str = ""
    transport_retries: int = 0
    latency_ms: int = 0
    logprobs: Logprobs = ()


def read_reply(status: int, headers: Mapping[str, str], body: str) -> Reply:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, list) and parsed:  # Gemini puts its errors in a list.
        parsed = parsed[0]
    answer = parsed if isinstance(parsed, dict) else {}
    reply = _read_choice(answer) if status == 200 else None
    if reply is None:
        fault = _error_code(answer) if status == 200 else status
        refused = fault in (200, 400, 403, 422, 451) and answer and _TEXT_REFUSED.search(body.lower())
        reply = Reply(ending="refused") if refused else Reply(ending="error", fault=fault)
    usage = _mapping(answer.get("usage"))
    return replace(
        reply,
        status=status,
        logprobs=_logprobs(_first_choice(answer), reply.content),
        prompt_tokens=_count(usage.get("prompt_tokens")),
        completion_tokens=_count(usage.get("completion_tokens")),
        cost=_amount(usage.get("cost", headers.get("x-litellm-response-cost"))),
    )


def is_too_long(reply: Reply) -> bool:
    return reply.fault == 413 or (
        reply.fault in (400, 422, 500) and bool(_TOO_LONG.search(reply.response.lower()))
    )


def asked_wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks to be left alone for. Gemini says so only in the body."""
    value = headers.get("retry-after", "").strip()
    if (seconds := _amount(value)) is not None:
        return seconds
    if in_body := _WAIT_IN_BODY.search(body.lower()):
        return float(in_body[1])
    try:
        date = parsedate_tz(value)
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


def lost_part_of(prompt: Iterable[str], counted: int | None) -> bool:
    """Whether the server counted too few tokens to have read all of the prompt.

    Ollama cuts a prompt that is too long down to its window, or to half of it, and answers as usual.
    """
    if counted is None or counted < _SMALLEST_WINDOW:
        return False
    text = " ".join(prompt)
    # Some gateways do not count, but take four characters for a token.
    fewest, likely = sorted((len(_PIECE.findall(text)), len(text) // 4))
    if counted % 1024 == 0 and counted >= _SMALLEST_FULL_WINDOW:
        return counted < likely
    # Half a window comes with a few tokens more. A whole prompt may count the same by chance, but one that
    # was cut to half had at least twice as many.
    is_half_a_window = counted % 1024 <= 4 and 1.6 * counted < likely
    return is_half_a_window or counted < 0.9 * fewest


def _read_choice(answer: dict[str, Any]) -> Reply | None:
    """None where no model has answered."""
    try:
        choice = answer["choices"][0]
        message = choice.get("message") or {}  # Gemini sends none for a text that it blocks.
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        content, refusal = storable(content), storable(message.get("refusal") or "")
    except (LookupError, TypeError, AttributeError):
        return None
    given = choice.get("finish_reason")
    reason = storable(str(given or ""))[:100]
    failed = choice.get("error") or answer.get("error")
    if refusal or _FILTERED.search(reason.lower()):
        return Reply(refusal or content, "refused", reason)
    if not content and (failed or not message):
        return None
    if _TOKEN_LIMIT.search(reason.lower()):
        return Reply(content, "cut_off", reason)
    # Some servers never give a reason. One that gives null, as Ollama does when its model stops running,
    # has finished only if the reply itself shows it.
    finished = reason.lower() in _FINISHED if given else "finish_reason" not in choice or _is_json(content)
    return Reply(content, "complete" if finished and not failed else "interrupted", reason)


def _error_code(answer: dict[str, Any]) -> int:
    """OpenRouter has sent its 200 before it knows whether the model will answer."""
    if not (error := answer.get("error") or _first_choice(answer).get("error")):
        return 200
    code = str(_mapping(error).get("code"))
    return int(code) if re.fullmatch("[45][0-9][0-9]", code) else 400 if _TEXT_REFUSED.search(code) else 502


def _first_choice(answer: dict[str, Any]) -> dict[str, Any]:
    choices = answer.get("choices")
    return _mapping(choices[0]) if isinstance(choices, list) and choices else {}


def _logprobs(choice: dict[str, Any], content: str) -> Logprobs:
    """None of them unless the tokens spell the content. They may also spell reasoning that came before it."""
    try:
        tokens = choice["logprobs"]["content"]
        # A token may end inside a character, which only its bytes can show.
        pieces = [bytes(list(token.get("bytes") or token["token"].encode())) for token in tokens]
        logprobs = [min(0.0, max(_LEAST_LOGPROB, float(token["logprob"]))) for token in tokens]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return ()
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    words = [decoder.decode(piece) for piece in pieces]
    if (first := "".join(words).rfind(content)) < 0:
        return ()
    found, at, carried = [], -first, 0.0
    for word, logprob in zip(words, logprobs, strict=True):
        carried += logprob
        if word:
            found.append((at, at + len(word), round(carried, 5)))
            at, carried = at + len(word), 0.0
    return [token for token in found if token[1] > 0]


def without_logprobs(body: str) -> str:
    """For the log of a reply that has them. They take many times the room of the reply itself."""
    answer = json.loads(body)
    for choice in _mapping(answer).get("choices", ()):
        _mapping(choice).pop("logprobs", None)
    return json.dumps(answer, ensure_ascii=False)


def _is_json(content: str) -> bool:
    try:
        return isinstance(json.loads(content), dict)
    except (ValueError, RecursionError):
        return False


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def _amount(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
