"""From all that was proposed for a field to its answer: a span, with the runners-up as its alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from extraction.fields.guesses import MOST_CHOICES, guess
from extraction.fields.mentions import Choice, Mentions
from extraction.labels import Label
from extraction.spans import GUESSED, RIVAL_VALUE, UNPROVEN, Alternative, Candidate, Flag

FOUND = 0.4  # A value raises the expected F1 if its chance is over half of that F1.
_RIVAL = 0.25  # A runner-up from this chance on competes, whatever the threshold.
_GUESSES_OF_MANY = 2
_UNPROVEN = 0.6  # What is left of a model's confidence while it has not held up on unseen documents.
_RESPELLED = "The value is spelled as in earlier documents, and not as it was read here."


@dataclass(frozen=True, slots=True)
class Ranking:
    """What a trained model makes of a field, likeliest first."""

    choices: Sequence[Choice]
    supported: bool  # Its confidences held up on documents that it never saw.

    def strength_of(self, choice: Choice) -> float:
        """Its confidence, as it counts against another source's."""
        return choice.confidence * (1 if self.supported else _UNPROVEN)


def answer(
    field: Label, mentions: Mentions, proposed: Sequence[Candidate], ranking: Ranking | None, threshold: float
) -> list[Candidate]:
    """`proposed` are other engines' spans of this label. Nothing comes back only where it is safe to say
    that the document has none, or where nothing in it could be one.
    """
    claims = _one_for_each_value(field, mentions, proposed)
    choices = ranking.choices if ranking else guess(field, mentions)
    ranked = {c.key: _candidate(field, c, ranking) for c in choices}
    leads = list(claims.values())
    if ranking:
        leads = _with_the_models(field, claims, ranked, ranking.supported, threshold)
    elif not leads:
        leads = list(ranked.values())[: _GUESSES_OF_MANY if field.field == "many" else 1]
    rivals = []
    if field.field == "one":
        leads, rivals = leads[:1], leads[1:]
    taken = {mentions.key(field, (one.start, one.end)) for one in (*leads, *rivals)}
    others = [one for key, one in ranked.items() if key not in taken]
    if field.field == "one" and leads and (rivals or (ranking and others and _chance(others[0]) >= _RIVAL)):
        leads = [_flagged(leads[0], RIVAL_VALUE)]
    offers = [Alternative(one.start, one.end, one.confidence, parts=one.parts) for one in (*rivals, *others)]
    return [replace(one, alternatives=(*offers, *one.alternatives)[: MOST_CHOICES - 1]) for one in leads]


def _one_for_each_value(
    field: Label, mentions: Mentions, proposed: Sequence[Candidate]
) -> dict[str, Candidate]:
    claims: dict[str, Candidate] = {}
    for one in sorted(proposed, key=lambda one: (Flag.NEAR_MISS in one.flags, -_chance(one), one.start)):
        claims.setdefault(mentions.key(field, (one.start, one.end)), one)
    return claims


def _with_the_models(
    field: Label,
    claims: dict[str, Candidate],
    ranked: dict[str, Candidate],
    supported: bool,
    threshold: float,
) -> list[Candidate]:
    """Other engines' values lead, and one that a proven model does not share is disputed."""
    found = {key: one for key, one in ranked.items() if _chance(one) >= FOUND}
    if field.field == "one":
        found = dict(list(found.items())[:1])
    leads = [
        _flagged(one, Flag.ENGINES_DISAGREE) if supported and key not in found else one
        for key, one in claims.items()
    ]
    leads += [one for key, one in found.items() if key not in claims and (supported or not claims)]
    rest = [one for key, one in ranked.items() if key not in found and key not in claims]
    if field.field == "many":
        misses = [one for one in rest if _chance(one) > max(1 - threshold, 0.1)][:_GUESSES_OF_MANY]
    else:
        is_surely_empty = sum(map(_chance, rest)) <= 1 - threshold
        misses = [] if leads or is_surely_empty else rest[:1]
    if not (leads or misses) and (field.required or not supported):
        misses = rest[:1]
    return leads + [_flagged(one, Flag.NEAR_MISS) for one in misses]


def _candidate(field: Label, choice: Choice, ranking: Ranking | None) -> Candidate:
    flags = (GUESSED,) if ranking is None else () if ranking.supported else (UNPROVEN,)
    engine = "learned" if ranking else "rules"
    candidate = Candidate(
        choice.start, choice.end, field.name, confidence=choice.confidence, flags=flags, engines=(engine,)
    )
    return replace(candidate, value=choice.spelling, notes=_RESPELLED) if choice.spelling else candidate


def _chance(candidate: Candidate) -> float:
    return candidate.confidence or 0.0


def _flagged(candidate: Candidate, flag: str) -> Candidate:
    return replace(candidate, flags=tuple(dict.fromkeys((*candidate.flags, flag))))
