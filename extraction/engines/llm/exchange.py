"""Asking about one chunk: the request, its validation, the one correction, and the log of each call."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

from extraction.engines.base import Call, Findings, ReplyStore
from extraction.engines.llm.client import Client, Reply, TooLongError
from extraction.engines.llm.prompts import correction
from extraction.replies.verdict import NOTICES, escalate
from extraction.spans import Flag, Issue

log = logging.getLogger("extraction.calls")

_ENDINGS = {
    "cut_off": "The reply was cut off at the token limit. It has to be shorter.",
    "refused": "The model refused to answer.",
    "timeout": "The model did not answer in time.",
}


@dataclass(frozen=True, slots=True)
class Asker:
    client: Client
    instructions: str
    examples: list[dict[str, str]]
    parameters: dict[str, Any]
    ground: Callable[[str, str], Findings]  # From a reply and its text.
    prompt_version: str
    threshold: float

    def ask(self, text: str, sample: int, replies: ReplyStore | None) -> Findings:
        turns = [{"role": "user", "content": text}]
        first = self._call(text, turns, sample, replies)
        [call] = first.calls
        if call.validation not in ("invalid", "cut_off"):
            return first
        turns += [
            {"role": "assistant", "content": call.output.strip() or "(blank)"},
            {"role": "user", "content": correction(_faults(first))},
        ]
        try:
            second = self._call(text, turns, sample, replies)
        except TooLongError:
            return first
        better = second
        if second.escalated and len(first.candidates) > len(second.candidates):
            better = replace(
                first, issues=first.issues + tuple(i for i in second.issues if i.kind in _ENDINGS)
            )
        return replace(better, calls=first.calls + second.calls)

    def _call(
        self, text: str, turns: list[dict[str, str]], sample: int, replies: ReplyStore | None
    ) -> Findings:
        # Examples are left out: they grow with every decision, and a retried job must find what it paid for.
        question = [self.client.server.model, self.instructions, self.parameters, turns, sample]
        key = hashlib.sha256(json.dumps(question).encode()).hexdigest()
        stored = None if replies is None else replies.get(key)
        if stored is not None:
            reply = Reply(*json.loads(stored))
        else:
            messages = [{"role": "system", "content": self.instructions}, *self.examples, *turns]
            reply = self.client.complete(messages, self.parameters)
            if replies is not None and reply.ending != "timeout":
                replies.put(key, json.dumps([reply.content, reply.ending]))
        findings = self._validate(reply, text)
        call = self._describe(reply, findings, len(text), retries=len(turns) // 2, cached=stored is not None)
        fields = {name: value for name, value in asdict(call).items() if name != "output"}
        level = logging.INFO if call.validation in ("valid", "repaired") else logging.WARNING
        log.log(level, "%s", json.dumps({"event": "llm_call", **fields}))
        return replace(findings, calls=(call,))

    def _validate(self, reply: Reply, text: str) -> Findings:
        if reply.ending == "complete":
            return self.ground(reply.content, text)
        found = self.ground(reply.content, text) if reply.ending == "cut_off" else Findings()
        return escalate(replace(found, issues=(Issue(reply.ending, _ENDINGS[reply.ending]), *found.issues)))

    def _describe(self, reply: Reply, findings: Findings, length: int, retries: int, cached: bool) -> Call:
        if reply.ending != "complete":
            validation = reply.ending
        elif _faults(findings):
            validation = "invalid"
        else:
            validation = "repaired" if any(i.kind == "offsets_repaired" for i in findings.issues) else "valid"
        candidates = findings.candidates
        confidences = [c.confidence for c in candidates if c.confidence is not None]
        return Call(
            prompt_version=self.prompt_version,
            model=self.client.server.model,
            input_length=length,
            span_count=len(candidates),
            mean_confidence=fmean(confidences) if confidences else None,
            fuzzy_count=sum(Flag.FUZZY_START in c.flags or Flag.FUZZY_END in c.flags for c in candidates),
            below_threshold=sum(confidence < self.threshold for confidence in confidences),
            validation=validation,
            retries=retries,
            transport_retries=reply.transport_retries,
            latency_ms=reply.latency_ms,
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            cached=cached,
            output=reply.content,
        )


def _faults(findings: Findings) -> list[Issue]:
    """A wrong label does not escalate, but it is worth the one correction."""
    return [issue for issue in findings.issues if issue.kind not in NOTICES or issue.kind == "invalid_label"]
