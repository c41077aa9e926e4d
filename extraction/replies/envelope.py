"""Taking a reply out of what models wrap it in: reasoning, code fences, a sentence of introduction."""

import json
import re
from typing import Any

from extraction.cane.grammar import LINE_END

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_END = rf"(?:</{_THOUGHT}>|\[/THINK\])"
# Reasoning that was never closed takes the whole reply, since any answer in it is a draft. Where a chat
# template opens it in the prompt, the reply has only the end, which is told from a quotation by what follows.
_REASONING = re.compile(
    rf"\A\s*(?:<{_THOUGHT}>|\[THINK\]).*?(?:{_THOUGHT_END}|\Z)"
    rf'|\A.*?{_THOUGHT_END}(?=[ \t]*(?:\r?\n|\Z|\{{\s*"extractions"|```|Entities:|NONE\s*\Z))',
    re.DOTALL,
)
_FENCE = re.compile(r"^[ \t]*```[\w-]*[ \t]*\r?$", re.MULTILINE)
_OPENING = re.compile(r'\{\s*"extractions"\s*:')
_LIST = re.compile(r'(?:\A\s*|"extractions"\s*:\s*)\[')
_SEPARATOR = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)  # Models leave line breaks in strings unescaped.


def unwrap(output: str) -> str:
    """The reply without reasoning or fences. Its lines keep their numbers."""
    output = output.removeprefix("\ufeff")
    output = _REASONING.sub(lambda found: "\n" * len(LINE_END.findall(found[0])), output)
    return _FENCE.sub("", output)


def looks_like_json(output: str) -> bool:
    body = unwrap(output).lstrip()
    return body.startswith(("{", "[")) or _opening(body) is not None


def read_extractions(output: str) -> tuple[list[Any], str]:
    """The list of extractions, and what is wrong with the JSON, if anything.

    From broken JSON, the extractions that were complete before the break.
    """
    body = unwrap(output).strip()
    if not body.startswith(("{", "[")):
        body = body[_opening(body) or 0 :]
    try:
        reply, end = _DECODER.raw_decode(body)
    except json.JSONDecodeError as error:
        return _complete_items(body), f"The reply is not valid JSON ({error.msg.removesuffix(' at')})."
    except (ValueError, RecursionError):
        return [], "The reply is JSON that is nested too deeply or has a number that is too long."
    if not isinstance(reply, dict) or not isinstance(reply.get("extractions"), list):
        return _complete_items(body), 'The reply must be an object like {"extractions": [...]}.'
    if "{" in body[end:]:
        return reply["extractions"], "The reply must be one JSON object, and more follows it."
    return reply["extractions"], ""


def _opening(body: str) -> int | None:
    """Where the JSON starts after some prose, unless that is inside a CANE quote."""
    found = _OPENING.search(body)
    if not found:
        return None
    before = body[: found.start()].rpartition("\n")[2]
    return found.start() if "```" in before or before.count("`") % 2 == 0 else None


def _complete_items(body: str) -> list[Any]:
    items: list[Any] = []
    found = _LIST.search(body)
    position = found.end() if found else len(body)
    while gap := _SEPARATOR.match(body, position):
        try:
            item, position = _DECODER.raw_decode(body, gap.end())
        except (ValueError, RecursionError):
            break
        items.append(item)
    return items
