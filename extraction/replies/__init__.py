"""A model's raw reply, grounded in its text and validated."""

from collections.abc import Sequence

from extraction.cane import ParseOptions
from extraction.engines.base import Findings
from extraction.replies.boundary import validate_boundaries
from extraction.replies.envelope import looks_like_json
from extraction.replies.quotes import ground_quotes
from extraction.replies.record_reply import validate_record

__all__ = ["ground_quotes", "ground_reply", "validate_boundaries", "validate_record"]

# Handles and list markers cannot change where a quote lands. The looser ways of matching can, so stay off.
_ANY_CANE = ParseOptions(variant="any", handles=True, strip_list_markers=True)


def ground_reply(
    output: str, text: str, labels: Sequence[str] | None, repair_offsets: bool = True
) -> Findings:
    """Read boundary JSON or CANE of any variant. A reply that fails is escalated, never raised."""
    if looks_like_json(output):
        return validate_boundaries(output, text, labels, repair_offsets=repair_offsets)
    return ground_quotes(output, text, labels, _ANY_CANE)
