"""The ways in which models name their tags, and how each is read as BIO."""

import re
from collections.abc import Sequence

import numpy as np

from extraction.engines.ner.architectures import UnusableModel

UNNAMED_LABEL = "ENTITY"  # For a model whose tags are only B, I and O.

# BIO, BIOES, BILOU, BMES and BMEWO.
_PLACES = dict.fromkeys("BSUW", "B") | dict.fromkeys("IMEL", "I")
_PLACE_FIRST = re.compile(r"(?P<place>[BSUWIMEL])[-_](?P<label>.+)", re.IGNORECASE | re.DOTALL)
_PLACE_LAST = re.compile(r"(?P<label>.+)[-_](?P<place>[BSUWIMEL])", re.DOTALL)
# Training scripts also add tags for padding, special tokens and the later pieces of a word.
_OUTSIDE = re.compile(r"[Oo0X]|\[[A-Z]+\]|</?[A-Za-z]+>|PAD")
_PLACEHOLDER = re.compile(r"LABEL_\d+|\d+", re.IGNORECASE)
_REMEDY = "Name them in id2label in its config.json, as O, B-DRUG, I-DRUG and so on"
_SURE = 0.5


def as_bio(tags: Sequence[str]) -> list[str]:
    """Each tag as `O`, `B-label` or `I-label`. Raises UnusableModel where a tag's meaning is not known."""
    named = [tag for tag in tags if not _OUTSIDE.fullmatch(tag)]
    if not named or any(map(_PLACEHOLDER.fullmatch, named)):
        raise UnusableModel(f"its tags are only numbered, so nothing says what they mark. {_REMEDY}")
    if {"O", "o", "0"}.isdisjoint(tags):
        raise UnusableModel(f"it has no tag O for the words outside every span. {_REMEDY}")
    read = _read_named(named)
    return [read.get(tag, "O") for tag in tags]


def _read_named(tags: list[str]) -> dict[str, str]:
    if all(tag in _PLACES for tag in tags):
        return {tag: f"{_PLACES[tag]}-{UNNAMED_LABEL}" for tag in tags}
    for form in (_PLACE_FIRST, _PLACE_LAST):
        matches = [match for tag in tags if (match := form.fullmatch(tag))]
        if len(matches) == len(tags):
            return {match[0]: f"{_PLACES[match['place'].upper()]}-{match['label']}" for match in matches}
    if any(tag.startswith(("B-", "B_", "I-", "I_")) for tag in tags):
        raise UnusableModel(f"only some of its tags say where in a span a word stands. {_REMEDY}")
    return {tag: f"I-{tag}" for tag in tags}


def opens_with_inside(probabilities: np.ndarray, tags: Sequence[str]) -> bool:
    """Whether a model that has B tags opens most of this text's spans with an I tag, as IOB1 does."""
    surplus, previous = 0, "O"
    for column, chance in zip(probabilities.argmax(axis=1), probabilities.max(axis=1), strict=True):
        tag = tags[column]
        if tag != "O" and tag[2:] != previous[2:] and chance > _SURE and f"B-{tag[2:]}" in tags:
            surplus += 1 if tag[0] == "I" else -1
        previous = tag
    return surplus > 0
