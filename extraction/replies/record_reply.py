"""Validating a reply that fills a schema, and turning it into cells.

A value may be bare, or stand as `{"value", "quote", "confidence"}`. The record may be the whole reply, or
stand under `record`, and either may have `evidence` beside it. The text may be one chunk of a document, so
any value may be missing.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from extraction.engines.base import Findings
from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.fields.places import verbatim
from extraction.labels import Conventions
from extraction.records.cells import Cells, Stated, cells_of
from extraction.records.coercion import as_meant
from extraction.records.evidence import grounded
from extraction.records.schema import Schema, pointer_step
from extraction.records.shapes import Json, Shape
from extraction.replies.claims import shown
from extraction.replies.json_object import JsonObject
from extraction.replies.verdict import conclude
from extraction.spans import Flag, Issue

Logprobs = Sequence[tuple[int, int, float]]  # The start and end of each token in a reply, and its logprob.

_MOST_NAMED = 10
_PATH_STEP = re.compile(r"[^.\[\]]+")


def validate_record(
    output: str, text: str, schema: Schema, conventions: Conventions, logprobs: Logprobs = ()
) -> Findings:
    """A reply that does not fit, or quotes what the text lacks, is escalated. Its issue names the path."""
    if not output.strip():
        return conclude((), [Issue("empty_output", "The reply is blank.")])
    reply, mentions = JsonObject(output), Mentions(text, conventions)
    broken = [Issue("invalid_json", reply.problem)] if reply.problem else []
    if broken and not reply.data:
        return conclude((), broken)
    reader = _Reader(reply, mentions, logprobs)
    try:
        cells = reader.cells(schema)
    except InputError as error:
        return conclude((), [*broken, Issue("invalid_json", f"In the reply, {error}")])
    return conclude((), [*broken, *reader.issues], _placed(schema, cells, mentions))


def _placed(schema: Schema, cells: Cells, mentions: Mentions) -> Cells:
    """Each sound value at its place in this text. The pipeline reads and checks it in the whole document."""
    found = grounded(schema.with_lists(lambda name: None), cells, mentions)

    def at(stated: Stated, there: Stated) -> Stated:
        if stated.flags or there.start is None:
            return stated
        return replace(stated, start=there.start, end=there.end, quote=there.quote)

    return {name: list(map(at, own, found[name])) for name, own in cells.items()}


def _by_pointer(evidence: Any) -> Json:
    """A model that was never shown `evidence` also keys it as the prompt names fields: `parties[0].name`."""
    if not isinstance(evidence, dict):
        return {}
    paths = {key: own for key, own in evidence.items() if not key.startswith("/")}
    return {"".join(map(pointer_step, _PATH_STEP.findall(key))): own for key, own in paths.items()} | evidence


class _Reader:
    """A `pointer` is a value's place in the record, and a `source` is its place in the reply."""

    def __init__(self, reply: JsonObject, mentions: Mentions, logprobs: Logprobs) -> None:
        self.issues: list[Issue] = []
        self._reply, self._mentions = reply, mentions
        self._token_at = {at: token for token in logprobs for at in range(token[0], token[1])}
        self._given: Json = {}  # The reply's own `evidence`.
        self._evidence: dict[str, Json] = {}
        self._filled: set[str] = set()

    def cells(self, schema: Schema) -> Cells:
        """Raises InputError for a reply that is no such record at all."""
        data, source = self._reply.data, ""
        keys = [part.key for part in schema.root.parts]
        has_evidence = "evidence" in data and "evidence" not in keys
        if isinstance(data.get("record"), dict) and ("record" not in keys or has_evidence):
            self._given = _by_pointer(data.get("evidence"))
            data, source = data["record"], "/record"
        elif has_evidence and data.keys() & keys:
            self._given = _by_pointer(data["evidence"])
            data = {key: own for key, own in data.items() if key != "evidence"}
        if data and not data.keys() & keys:
            raise InputError(
                f"the object has none of the fields, which are: {', '.join(keys[:_MOST_NAMED])}."
            )
        record = as_meant(schema, self._read(schema.root, data, "", source, {}))
        # What is missing, and how long a list may be, is judged once the whole document has been read.
        for misfit in schema.misfits(record):
            if misfit.pointer in self._filled:
                self._fault("invalid_field", misfit.pointer, f"does not fit the schema: {misfit.message}")
        return cells_of(schema, record, self._evidence)

    def _read(self, shape: Shape, given: Any, pointer: str, source: str, said: Json) -> Any:
        """The plain value. `said` is the evidence that a list gives for all of its members."""
        is_own_key = shape.kind == "group" and any(part.key == "value" for part in shape.parts)
        if pointer and isinstance(given, dict) and "value" in given and not is_own_key:
            said, given, source = given, given["value"], f"{source}/value"
        beside = self._given.get(pointer)
        said = said | (
            {"quote": beside} if isinstance(beside, str) else beside if isinstance(beside, dict) else {}
        )
        if given is None or (isinstance(given, str) and not given.strip()):
            self._evidence[pointer] = {"confidence": self._confidence(said, pointer, source)}
            return None
        if shape.kind == "group" and isinstance(given, dict):
            return self._group(shape, given, pointer, source)
        if shape.kind == "value" and not isinstance(given, dict | list):
            self._note(said, pointer, source)
            return given
        if shape.kind in ("set", "table") and isinstance(given, list):
            member, shared = (shape.parts[0], {}) if shape.parts else (Shape("value"), said)
            return [
                self._read(member, x, f"{pointer}/{n}", f"{source}/{n}", shared) for n, x in enumerate(given)
            ]
        wanted = {"group": "an object", "value": "a single value"}.get(shape.kind, "a list")
        self._fault("invalid_field", pointer, f"must be {wanted}, and is {shown(given)}")
        return None

    def _group(self, shape: Shape, given: Json, pointer: str, source: str) -> Json:
        parts = {part.key: part for part in shape.parts}
        if unknown := [pointer + pointer_step(key[:100]) for key in given if key not in parts]:
            named = ", ".join(unknown[:_MOST_NAMED])
            lacking = [key for key, part in parts.items() if part.is_needed and key not in given]
            if lacking:  # It is likely to be there, under a wrong name.
                at = pointer + pointer_step(lacking[0])
                self._fault("invalid_field", at, f"is missing, and the schema has no field for {named}")
            else:
                message = f"The schema has no field for these, so they were left out: {named}."
                self.issues.append(Issue("unknown_field", message))
        return {
            key: self._read(part, given.get(key), pointer + pointer_step(key), source + pointer_step(key), {})
            for key, part in parts.items()
        }

    def _note(self, said: Json, pointer: str, source: str) -> None:
        self._filled.add(pointer)
        evidence = self._evidence[pointer] = dict[str, Any]()
        evidence["confidence"] = self._confidence(said, pointer, source)
        quote = said.get("quote")
        if isinstance(quote, dict | list | bool):
            self._fault("invalid_field", pointer, f"has {shown(quote)} as its quote, which must be text")
        elif quote is not None and (words := str(quote).strip()):
            evidence["quote"] = words
            if not (any(verbatim(words, self._mentions.text)) or any(self._mentions.spelled(words))):
                self._fault("not_found", pointer, f"has the quote {shown(words)}, which is not in the text")

    def _confidence(self, said: Json, pointer: str, source: str) -> float | None:
        """The lower of what the model says, and the chance that it gave to the value's tokens."""
        stated, chances = said.get("confidence"), list[float]()
        if type(stated) in (int, float) and 0 <= stated <= 1:  # type: ignore[operator]
            chances.append(float(stated))  # type: ignore[arg-type]
        elif stated is not None:
            problem = f"has the confidence {shown(stated)}, which is not a number from 0 to 1"
            self._fault("invalid_confidence", pointer, problem)
        place = range(*self._reply.places.get(source, (0, 0)))
        if tokens := {self._token_at[at] for at in place if at in self._token_at}:
            chances.append(round(math.exp(sum(logprob for *_, logprob in tokens)), 4))
        return min(chances, default=None)

    def _fault(self, kind: str, pointer: str, problem: str) -> None:
        self.issues.append(Issue(kind, f"The value at {pointer} {problem}."))
        self._evidence.setdefault(pointer, {})["flags"] = [Flag.CHECK_FAILED]
