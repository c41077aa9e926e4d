"""Spans with a confidence for each edge."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from extraction import cane
    from extraction.checks.brackets import trim_entity_span
    from extraction.pipeline import extract
    from extraction.text.sentences import (
        SentenceSpan,
        sentence_containing,
        split_sentences,
        strip_citation_markers,
    )

# These libraries report their use to their makers, unless told otherwise before they are imported. Every way
# to them leads through this package.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "SentenceSpan",
    "cane",
    "extract",
    "sentence_containing",
    "split_sentences",
    "strip_citation_markers",
    "trim_entity_span",
]

_HOMES = {
    "SentenceSpan": "text.sentences",
    "extract": "pipeline",
    "sentence_containing": "text.sentences",
    "split_sentences": "text.sentences",
    "strip_citation_markers": "text.sentences",
    "trim_entity_span": "checks.brackets",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a process that needs only `extraction.errors` pays for no more."""
    if name == "cane":
        return import_module("extraction.cane")
    if name in _HOMES:
        return getattr(import_module(f"extraction.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'extraction' has no attribute {name!r}")
