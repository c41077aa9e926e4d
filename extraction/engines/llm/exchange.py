"""Asking about one chunk: the request, its validation, the one correction, and the log of each call."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from statistics import fmean
from typing import Any

from extraction.engines.base import Call, Findings, ReplyStore
from extraction.engines.llm.client import Client, TooLongError
from extraction.engines.llm.completions import Reply, lost_part_of
from extraction.engines.llm.prompts import correction
from extraction.engines.llm.record_consensus import join_cells
from extraction.records.cells import Cells, Stated
from extraction.records.names import field_of
from extraction.records.schema import Schema
from extraction.replies.verdict import EARLY_ENDS, NOTICES, escalate
from extraction.spans import Candidate, Flag, Issue

log = logging.getLogger("extraction.calls")

# For each way in which a reply may end early: the kind of its issue, and the message.
_ENDINGS = {
    "cut_off": ("cut_off", "The reply was cut off at the token limit. It has to be shorter."),
    "interrupted": ("cut_off", "The reply stopped before its end."),
    "prompt_cut": (
        "prompt_cut",
        "The server read only a part of the request. Lower the llm option chunk_size, or give the model a "
        "larger context window (in Ollama, OLLAMA_CONTEXT_LENGTH).",
    ),
    "refused": ("refused", "The model or its content filter refused to answer."),
    "timeout": ("timeout", "The model did not answer in time."),
}
_BROKEN_OFF = ("invalid_json", "empty_output")  # Whatever the server says, such a reply may not be whole.
_LOGGED = [field.name for field in fields(Call) if field.repr]  # The others quote the document.

Turns = list[dict[str, str]]


@dataclass(frozen=True, slots=True)
class Asker:
    client: Client
    instructions: str
    examples: Turns
    parameters: dict[str, Any]
    ground: Callable[[Reply, str], Findings]  # From a reply and its text.
    prompt_version: str
    threshold: float
    schema: Schema | None = None  # The one that it asks for, if it asks for a record.


@dataclass(frozen=True, slots=True)
class Exchange:
    """One sample of one chunk. Each request is added to `calls`, also where `run` then raises."""

    asker: Asker
    text: str
    sample: int
    replies: ReplyStore | None
    calls: list[Call]

    def run(self) -> Findings:
        turns = [{"role": "user", "content": self.text}]
        reply, first = self._ask(turns)
        self._keep(turns, reply, first)
        if self.calls[-1].validation not in ("invalid", "cut_off"):
            return first
        turns += [
            {"role": "assistant", "content": reply.content.strip() or "(blank)"},
            {"role": "user", "content": correction(_faults(first))},
        ]
        try:
            reply, second = self._ask(turns)
        except TooLongError:
            return first
        lost = _lost(first, second)
        if not _answers(lost):
            self._keep(turns, reply, second)
        return _better(first, second, lost, self.asker.schema)

    def _ask(self, turns: Turns) -> tuple[Reply, Findings]:
        asker, retries = self.asker, len(turns) // 2
        stored = None if self.replies is None else self.replies.get(self._key(turns))
        if stored is not None:
            content, _, *logprobs = json.loads(stored)
            reply = Reply(content, logprobs=[tuple(token) for token in logprobs])
        else:
            messages = [{"role": "system", "content": asker.instructions}, *asker.examples, *turns]
            reply = asker.client.complete(
                messages, asker.parameters, lambda failure: self._log(failure, Findings(), retries)
            )
            # A server that is short of room drops the examples first, and that does no harm.
            needed = [asker.instructions, *(turn["content"] for turn in turns)]
            if reply.ending != "refused" and lost_part_of(needed, reply.prompt_tokens):
                reply = replace(reply, ending="prompt_cut")
        findings = self._validate(reply)
        self._log(reply, findings, retries, cached=stored is not None)
        return reply, findings

    def _key(self, turns: Turns) -> str:
        # Examples are left out: they grow with every decision, and a retried job must find what it paid for.
        asker = self.asker
        server = asker.client.server
        question = [server.endpoint, server.model, asker.instructions, asker.parameters, turns]
        return hashlib.sha256(json.dumps([*question, self.sample]).encode()).hexdigest()

    def _keep(self, turns: Turns, reply: Reply, findings: Findings) -> None:
        is_whole = reply.ending == "complete" and not any(i.kind in _BROKEN_OFF for i in findings.issues)
        if self.replies is not None and is_whole and not self.calls[-1].cached:
            self.replies.put(self._key(turns), json.dumps([reply.content, reply.ending, *reply.logprobs]))

    def _validate(self, reply: Reply) -> Findings:
        found = self.asker.ground(reply, self.text)
        if reply.ending == "complete":
            return found
        # The faults of a refusal, or of no reply at all, tell a reviewer nothing.
        faults = () if reply.ending in ("refused", "timeout") else found.issues
        return escalate(replace(found, issues=(Issue(*_ENDINGS[reply.ending]), *faults)))

    def _log(self, reply: Reply, findings: Findings, retries: int, cached: bool = False) -> None:
        asker, candidates = self.asker, _answers(findings)
        confidences = [c.confidence for c in candidates if c.confidence is not None]
        call = Call(
            prompt_version=asker.prompt_version,
            model=asker.client.server.model,
            input_length=len(self.text),
            span_count=len(candidates),
            mean_confidence=fmean(confidences) if confidences else None,
            fuzzy_count=sum(Flag.FUZZY_START in c.flags or Flag.FUZZY_END in c.flags for c in candidates),
            below_threshold=sum(confidence < asker.threshold for confidence in confidences),
            validation=_validation(reply, findings),
            retries=retries,
            transport_retries=reply.transport_retries,
            latency_ms=reply.latency_ms,
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            cached=cached,
            output=reply.content,
            status=reply.status,
            finish_reason=reply.finish_reason,
            cost=reply.cost,
            example_count=0 if cached else len(asker.examples) // 2,
            request=reply.request,
            response=reply.response,
        )
        self.calls.append(call)
        level = logging.INFO if call.validation in ("valid", "repaired") else logging.WARNING
        log.log(level, "%s", json.dumps({"event": "llm_call"} | {n: getattr(call, n) for n in _LOGGED}))


def _validation(reply: Reply, findings: Findings) -> str:
    if reply.ending != "complete":
        return _ENDINGS[reply.ending][0] if reply.ending in _ENDINGS else reply.ending
    if _faults(findings):
        return "invalid"
    return "repaired" if any(i.kind == "offsets_repaired" for i in findings.issues) else "valid"


def _faults(findings: Findings) -> list[Issue]:
    """A wrong label does not escalate, but it is worth the one correction."""
    return [issue for issue in findings.issues if issue.kind not in NOTICES or issue.kind == "invalid_label"]


def _answers(findings: Findings) -> list[Candidate | Stated]:
    return [*findings.candidates, *(one for _, one in _values(findings.cells))]


def _values(cells: Cells | None) -> Iterator[tuple[str, Stated]]:
    return ((name, one) for name, own in (cells or {}).items() for one in own if one.value is not None)


def _lost(first: Findings, second: Findings) -> Findings:
    """What was sound in the first reply, and is not in the correction. A value may give way to another."""
    spans = tuple(c for c in first.candidates if not _accounted_for(c, second.candidates))
    corrected = [(field_of(name), one.value) for name, one in _values(second.cells)]
    sound = [(name, one) for name, one in _values(first.cells) if one.start is not None]
    fewer = Counter(field_of(name) for name, _ in sound) - Counter(field for field, _ in corrected)
    unmatched, cells = Counter(corrected), dict[str, list[Stated]]()
    for name, one in sound:
        unmatched[field_of(name), one.value] -= 1
        if field_of(name) in fewer and unmatched[field_of(name), one.value] < 0:
            cells.setdefault(name, []).append(one)
    return Findings(spans, cells=cells)


def _accounted_for(earlier: Candidate, corrected: tuple[Candidate, ...]) -> bool:
    """Whether the correction has this span. One that was in doubt may have moved, and a wrong one may go."""
    if Flag.CHECK_FAILED in earlier.flags:
        return True
    if set(earlier.flags) <= {Flag.SALVAGED}:
        place = earlier.start, earlier.end, earlier.label
        return any((c.start, c.end, c.label) == place for c in corrected)
    places = [(earlier.start, earlier.end), *((a.start, a.end) for a in earlier.alternatives)]
    return any(start < c.end and c.start < end for start, end in places for c in corrected)


def _better(first: Findings, second: Findings, lost: Findings, schema: Schema | None) -> Findings:
    """The correction, unless it lost good answers. Then it is no whole answer either, and both are kept."""
    count = len(_answers(lost))
    if not count and not second.escalated:
        return second
    if not first.escalated:  # Its only fault was a label.
        return first
    if not count:
        return replace(second, cells=second.cells or first.cells)
    ended_early = tuple(issue for issue in second.issues if issue.kind in EARLY_ENDS)
    what = "values" if schema else "spans"
    dropped = Issue("correction_lost", f"The model's correction left out {count} of its {what}.")
    issues = tuple(dict.fromkeys((*first.issues, *(ended_early or (*second.issues, dropped)))))
    cells = join_cells(schema, [first.cells or {}, second.cells or {}]) if schema else None
    return escalate(Findings((*second.candidates, *lost.candidates), issues, cells=cells))
