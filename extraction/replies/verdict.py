"""Which issues fail a reply, and what becomes of a reply that failed."""

import re
from collections.abc import Iterable
from dataclasses import replace

from extraction.cane.grounding import MAX_RIVALS
from extraction.cane.occurrences import Occurrences, ranked
from extraction.engines.base import Findings
from extraction.records.cells import Cells
from extraction.spans import Candidate, Flag, Issue, Parts

# After these, every span that the reply names is still there for a reviewer to see.
NOTICES = frozenset({"duplicate", "invalid_label", "offsets_repaired", "unknown_field", "unknown_handle"})
EARLY_ENDS = frozenset({"cut_off", "prompt_cut", "refused", "timeout"})  # The reply is not whole.
RIVAL = "The same words also stand here."

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def conclude(
    candidates: Iterable[Candidate], issues: Iterable[Issue], cells: Cells | None = None
) -> Findings:
    findings = Findings(tuple(candidates), tuple(map(_plain, issues)), cells=cells)
    return escalate(findings) if any(issue.kind not in NOTICES for issue in findings.issues) else findings


def escalate(findings: Findings) -> Findings:
    """Hand the document to a person, with the candidates and the cells as mere suggestions."""
    salvaged = tuple(flagged(candidate, Flag.SALVAGED) for candidate in findings.candidates)
    cells = findings.cells and {
        name: [replace(one, flags=tuple(dict.fromkeys((*one.flags, Flag.SALVAGED)))) for one in own]
        for name, own in findings.cells.items()
    }
    return replace(findings, candidates=salvaged, cells=cells, escalated=True)


def flagged(candidate: Candidate, *flags: str) -> Candidate:
    return replace(candidate, flags=tuple(dict.fromkeys((*candidate.flags, *flags))))


def lookalikes(text: str, quotes: Iterable[str]) -> dict[str, Parts]:
    """For quotes that the text lacks: where they stand if case and Unicode form are ignored."""
    wanted = set(quotes)
    if not wanted:
        return {}
    occurrences = Occurrences(text, "casefold", wanted)
    tiers = {quote: ranked(text, occurrences.find(quote)) for quote in wanted}
    return {quote: tuple(found[0][:MAX_RIVALS]) for quote, found in tiers.items() if found}


def storable(written: str) -> str:
    """JSON escapes can spell NUL and half a surrogate pair, which neither UTF-8 nor Postgres can hold."""
    return _UNSTORABLE.sub("\ufffd", written)


def _plain(issue: Issue) -> Issue:
    return Issue(
        issue.kind,
        storable(issue.message),
        issue.line,
        storable(issue.raw),
        tuple((start, end) for start, end in issue.candidates[:MAX_RIVALS]),
        issue.label and storable(issue.label),
    )
