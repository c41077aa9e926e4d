"""What the words beside a check box say, and how well they fit a field's name and description."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from extraction.languages import vocabulary

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ANSWER = re.compile(r"\s*([^\W\d_]+)\s*(.*)", re.DOTALL)
_SHORTEST_STEM = 3


@cache
def _listed(key: str) -> frozenset[str]:
    """The words of all languages, since a form may well be in two, and a field's name in a third."""
    return frozenset(_folded(word) for own in vocabulary("forms").values() for word in own[key])


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _words_of(text: str) -> list[str]:
    words = " ".join(_WORD.findall(re.sub("n['’]t", "nt", _folded(_HUMP.sub(" ", text)))))
    for phrase in _listed("set_phrases"):
        words = words.replace(phrase, phrase.split()[0])
    return words.split()


@lru_cache(maxsize=4096)
def _stems(word: str) -> frozenset[str]:
    stems = {word.removesuffix(ending) for ending in _listed("endings")}
    return frozenset({word, *(stem for stem in stems if len(stem) > _SHORTEST_STEM or word == stem + "s")})


def yes_or_no(caption: str) -> bool | None:
    """For "Yes", "No, thanks" or "Ja / Oui". "No allergies" is neither."""
    if not (found := _ANSWER.match(caption)):
        return None
    word, rest = _folded(found[1]), found[2]
    if word not in _listed("yes") | _listed("no") or (rest and len(word) == 1):
        return None
    is_apart = not rest[:1].isalnum() and not caption[found.end(1) :].startswith("-")
    is_plain = word in _listed("yes") and found[1].casefold() != "si"  # That also means "if".
    if is_apart or is_plain or set(_words_of(rest)) <= _listed("small_words"):
        return word in _listed("yes")
    return None


def after_first_word(caption: str) -> str:
    return found[2] if (found := _ANSWER.match(caption)) else ""


@dataclass(frozen=True, slots=True)
class Wording:
    """What a caption, a question, a name or a description is about."""

    topic: frozenset[str]  # Its words that say most.
    stems: frozenset[str]  # Of all its words.
    opposites: frozenset[str]  # The stems that a prefix turns round, as "married" in "unmarried".
    is_negated: bool

    @classmethod
    def of(cls, text: str) -> "Wording":
        words = set(_words_of(text))
        telling = {word for word in words - _listed("small_words") - _listed("negations") if word.isalpha()}
        turned = (
            word.removeprefix(prefix)
            for word in telling
            for prefix in _listed("negating_prefixes")
            if word.startswith(prefix) and len(word) > len(prefix) + _SHORTEST_STEM
        )
        topic = {word for word in telling if _stems(word).isdisjoint(_listed("consenting")) and len(word) > 1}
        numbers = {word for word in words if not word.isalpha()}
        is_negated = not words.isdisjoint(_listed("negations"))
        return cls(frozenset((topic or telling) | numbers), _all_stems(words), _all_stems(turned), is_negated)

    def has(self, word: str) -> bool:
        return not self.stems.isdisjoint(_stems(word))

    def has_opposite(self, word: str) -> bool:
        return not self.has(word) and not self.opposites.isdisjoint(_stems(word))


def _all_stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(stem for word in words for stem in _stems(word))


@dataclass(frozen=True, slots=True)
class Fit:
    """How well a caption fits a field."""

    found: float = 0  # The share of the field's name, or of its description, that the caption has.
    explained: float = 0  # The share of the caption that the field accounts for.
    is_opposite: bool = False  # One of them says "not".
    is_negated: bool = False  # That, or both say it and may not mean it of the same thing.

    @property
    def is_close(self) -> bool:
        """A question whether a partner smokes has all of `smoker`, and still asks something else."""
        return self.found >= 0.8 and self.explained >= 0.75

    @property
    def score(self) -> float:
        return self.is_close + self.found + self.explained / 2


class FieldWords:
    def __init__(self, name: str, description: str) -> None:
        self._whole = Wording.of(f"{name} {description}")
        texts = dict.fromkeys((name, name.rpartition(".")[2], description))
        self._wordings = [wording for wording in map(Wording.of, texts) if wording.topic]

    def fit(self, caption: Wording, question: Wording | None = None) -> Fit:
        """The question above a list of boxes may hold the rest of a field's name."""
        fits = [self._fit(own, caption, question) for own in self._wordings]
        fits = [fit for fit in fits if fit.found >= 0.5]
        best = max(fits, key=lambda fit: (fit.score, not fit.is_negated), default=Fit())
        is_mixed = any(fit.is_opposite != best.is_opposite and fit.found == best.found for fit in fits)
        return Fit(best.found, best.explained, best.is_opposite, best.is_negated or is_mixed)

    def _fit(self, own: Wording, caption: Wording, question: Wording | None) -> Fit:
        turned = {word for word in own.topic if caption.has_opposite(word)}
        found = turned | set(filter(caption.has, own.topic))
        if not found:
            return Fit()
        found |= set(filter(question.has, own.topic)) if question else set()
        explained = sum(map(self._whole.has, caption.topic)) + len(turned)
        share, explained_share = len(found) / len(own.topic), min(1, explained / max(1, len(caption.topic)))
        if question and any(
            question.has(word) and not self._whole.has(word) for word in _listed("other_people")
        ):
            explained_share /= 2
        says_not = caption.is_negated or bool(turned) or bool(question and question.is_negated)
        is_same = share == explained_share == 1 and caption.is_negated == says_not == own.is_negated
        return Fit(
            share, explained_share, says_not != own.is_negated, (says_not or own.is_negated) and not is_same
        )
