"""Reading the JSON object in a reply: as much of it as is whole, and where each of its values stands."""

import json
import math
import re
from typing import Any

from extraction.records.schema import pointer_step
from extraction.replies.envelope import unwrap
from extraction.replies.verdict import storable

_DECODER = json.JSONDecoder(strict=False)  # Models leave line breaks in strings unescaped.
_OPENING = re.compile(r'\A\s*[{\[]|\{\s*"')
_SPACE = re.compile(r"\s*")
_MOST_DEPTH = 30


class JsonObject:
    """From broken JSON, `data` has the values that were complete before the break."""

    def __init__(self, output: str) -> None:
        self.data: dict[str, Any] = {}
        self.problem = ""
        self.places: dict[str, tuple[int, int]] = {}  # In the output, by JSON Pointer.
        self._body = unwrap(output)
        opening = _OPENING.search(self._body)
        if not opening or opening[0].endswith("["):
            self.problem = "The reply must be one JSON object."
            return
        start = self._at = self._body.index("{", opening.start())
        try:
            self._fill(self.data, "")
        except ValueError:
            rest = self._body[self._at : self._at + 40]
            where = f"at {json.dumps(rest, ensure_ascii=False)}" if rest.strip() else "since it stops short"
            self.problem = f"The reply is not valid JSON, {where}."
        if not self.problem and "{" in self._body[self._at :]:
            self.problem = "The reply must be one JSON object, and more follows it."
        shift = output.rfind(self._body[start : self._at]) - start
        is_found = shift + start >= 0
        self.places = {at: (a + shift, b + shift) for at, (a, b) in self.places.items() if is_found}

    def _fill(self, container: dict[str, Any] | list[Any], pointer: str) -> None:
        """A container is in its parent before it is filled, so that a break keeps what came before it."""
        closing = "}" if isinstance(container, dict) else "]"
        if pointer.count("/") > _MOST_DEPTH:
            raise ValueError
        self._at += 1
        while not self._take(closing):
            if container and not self._take(","):
                raise ValueError
            key = self._key() if isinstance(container, dict) else len(container)
            own, opening = pointer + pointer_step(key), self._next()
            start = self._at
            value = {} if opening == "{" else [] if opening == "[" else self._scalar()
            if isinstance(container, dict):
                container[str(key)] = value
            else:
                container.append(value)
            if isinstance(value, dict | list):
                self._fill(value, own)
            self.places[own] = start, self._at

    def _key(self) -> str:
        if self._next() != '"':
            raise ValueError
        key = str(self._scalar())
        if not self._take(":"):
            raise ValueError
        return key

    def _scalar(self) -> Any:
        value, end = _DECODER.raw_decode(self._body, self._at)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError
        self._at = end
        if isinstance(value, str):
            return storable(value)
        if self._next() not in (",", "}", "]"):  # As `12` may be the start of `125` or of `12.5`.
            raise ValueError
        self._at = end
        return value

    def _next(self) -> str:
        space = _SPACE.match(self._body, self._at)
        self._at = space.end() if space else self._at
        return self._body[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        is_there = self._next() == mark
        self._at += is_there
        return is_there
