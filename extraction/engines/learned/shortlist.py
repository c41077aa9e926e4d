"""The spans that are worth a second look in one section, with their features for the calibrator."""

from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.chain import END, INSIDE, START, Chain
from extraction.engines.learned.lexicon import LONGEST_PHRASE, Lexicon, look_up, phrase_keys
from extraction.engines.learned.word_features import CAPITALS, CLOSING, INITIAL, OPENING, PUNCTUATION, Words

_LONGEST = 500  # Words in a span.
_FLOOR = 0.004  # A span this probable is listed,
_RIVAL_FLOOR = 5e-5  # and so is one this probable where it overlaps something likely.
_LIKELY = 0.1
_MOST_RIVALS = 24  # In one run of overlapping spans, for each span that the run is expected to hold.
_SHARPNESS = 0.5  # The weight of each scorer's scores in the joint chain.


@dataclass(frozen=True, slots=True)
class Shortlist:
    """Columns, with a row for each span. They are sorted by label, first word and last word."""

    label: np.ndarray
    first: np.ndarray
    last: np.ndarray
    features: np.ndarray  # The first is the log-odds in the joint chain.

    def __len__(self) -> int:
        return len(self.label)


class _Chains:
    """The joint chain, the network's and the linear one's, side by side on the second axis."""

    def __init__(self, network: np.ndarray, linear: np.ndarray) -> None:
        chain = Chain(np.stack([_SHARPNESS * (network + linear), network, linear], axis=1))
        self.marginals = chain.marginals()
        self._opening, self._closing = chain.span_logs()

    def chances(self, label: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        chances: np.ndarray = np.exp(self._opening[first, :, label] + self._closing[last, :, label])
        return chances


def shortlist(words: Words, network: np.ndarray, linear: np.ndarray, lexicon: Lexicon) -> Shortlist:
    """`network` and `linear` are the two scorers' scores: words x labels x 3."""
    chains, phrases = _Chains(network, linear), phrase_keys(words)
    known = look_up(lexicon.keys, phrases)
    likely = _likely(chains)
    first, more = np.nonzero(known < len(lexicon.keys))
    hit, label = np.nonzero(lexicon.counts[known[first, more], :, 0] > 0)
    remembered = np.stack([label, first[hit], (first + more)[hit]])
    spans = np.concatenate([likely, remembered, _repeats(likely, chains, phrases)], axis=1)
    shape = (network.shape[1], len(words), len(words))
    label, first, last = np.unravel_index(np.unique(np.ravel_multi_index(tuple(spans), shape)), shape)
    short = last - first < LONGEST_PHRASE
    more = np.where(short, last - first, 0)
    keys = np.where(short, phrases[first, more], (first * len(words) + last).astype(np.uint64))
    chances = chains.chances(label, first, last)
    phrase = np.unique(keys + label.astype(np.uint64), return_inverse=True)[1]
    columns = [
        *_chain_features(chains, chances, label, first, last),
        *_shape_features(words, first, last),
        *_lexicon_features(lexicon.counts[np.where(short, known[first, more], -1), label]),
        *_echo_features(chances[:, 0], phrase),
        *_abbreviation_features(words, chains, chances[:, 0], phrase, label, first, last),
    ]
    return Shortlist(label, first, last, np.array(columns, np.float32).T)


def runs(label: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For sorted spans, a number that those share which overlap, directly or through others."""
    offset = label * (last.max(initial=0) + 1)
    reach = np.maximum.accumulate(last + offset)
    opens = np.ones(len(label), bool)
    opens[1:] = (first + offset)[1:] > reach[:-1]
    return np.cumsum(opens) - 1


def ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ranges of whole numbers laid end to end: which range each number is from, and the number."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def log_odds(chance: np.ndarray) -> np.ndarray:
    chance = chance.clip(1e-6, 1 - 1e-5)
    odds: np.ndarray = np.log(chance / (1 - chance))
    return odds


def _likely(chains: _Chains) -> np.ndarray:
    """Rows of labels, first words and last words."""
    joint = chains.marginals[:, 0]
    floor = np.where(joint[..., INSIDE].max(axis=0) < _FLOOR, 1, _RIVAL_FLOOR)
    found = [np.zeros((3, 0), int)]
    for kind in np.flatnonzero(floor < 1):
        starts, ends = (np.flatnonzero(joint[:, kind, edge] >= _RIVAL_FLOOR) for edge in (START, END))
        low, high = np.searchsorted(ends, starts), np.searchsorted(ends, starts + _LONGEST)
        # No likely span covers a word that is unlikely to be covered.
        gaps = np.append(np.flatnonzero(joint[:, kind, INSIDE] < _RIVAL_FLOOR), len(joint))
        high = np.minimum(high, np.searchsorted(ends, gaps[np.searchsorted(gaps, starts)]))
        owners, places = ranges(low, np.maximum(high - low, 0))
        first, last = starts[owners], ends[places]
        label = np.full(len(first), kind)
        chance = chains.chances(label, first, last)[:, 0]
        beside = np.append(0, np.cumsum(joint[:, kind, INSIDE] >= _LIKELY))
        kept = chance >= np.where(beside[last + 1] > beside[first], _RIVAL_FLOOR, _FLOOR)
        label, first, last, chance = label[kept], first[kept], last[kept], chance[kept]
        run = runs(label, first, last)
        order = np.lexsort((-chance, run))
        rank = np.arange(len(run)) - np.searchsorted(run, run)
        best = order[rank < _MOST_RIVALS * np.maximum(np.bincount(run, chance), 1)[run]]
        found.append(np.stack([label[best], first[best], last[best]]))
    return np.concatenate(found, axis=1)


def _repeats(spans: np.ndarray, chains: _Chains, phrases: np.ndarray) -> np.ndarray:
    """Every place at which the words of a likely span occur."""
    label, first, last = spans
    strong = (chains.chances(label, first, last)[:, 0] >= _LIKELY) & (last - first < LONGEST_PHRASE)
    keys = phrases[first[strong], (last - first)[strong]]
    once = np.unique(keys + label[strong].astype(np.uint64), return_index=True)[1]
    order = np.argsort(phrases, axis=None)
    low, high = (np.searchsorted(phrases.ravel()[order], keys[once], side) for side in ("left", "right"))
    owners, places = ranges(low, high - low)
    first, more = np.divmod(order[places], LONGEST_PHRASE)
    return np.stack([label[strong][once][owners], first, first + more])


def _chain_features(
    chains: _Chains, chances: np.ndarray, label: np.ndarray, first: np.ndarray, last: np.ndarray
) -> list[np.ndarray]:
    joint, chance = chains.marginals[:, 0], chances[:, 0]
    starts, ends = joint[first, label, START], joint[last, label, END]
    covered = joint[..., INSIDE].sum(axis=1)
    others = np.minimum(*(covered[edge] - joint[edge, label, INSIDE] for edge in (first, last)))
    place = np.unique(first * len(joint) + last, return_inverse=True)[1]
    best = np.zeros(joint.shape[1])
    np.maximum.at(best, label, chance)
    return [
        *(log_odds(chances.T) / 4),
        *chances.T,
        log_odds(np.minimum(starts, ends)) / 4,
        starts,
        ends,
        np.minimum(others, 1),
        np.minimum(np.bincount(place, chance)[place] - chance, 1),  # The same words under another label.
        chance / (best[label] + 0.01),
        np.log1p(np.maximum(joint[..., START].sum(axis=0)[label] - joint[first, label, INSIDE], 0)) / 2,
    ]


def _shape_features(words: Words, first: np.ndarray, last: np.ndarray) -> list[np.ndarray]:
    depth = np.append(0, np.cumsum(words.indicators[:, OPENING].astype(int) - words.indicators[:, CLOSING]))
    sentences = np.searchsorted(words.sentences, (first, last), side="right")
    return [
        np.log1p(last - first) / 2,
        first == last,
        (first == last) & words.indicators[first, CAPITALS],
        depth[last + 1] != depth[first],
        words.indicators[first, PUNCTUATION] | words.indicators[last, PUNCTUATION],
        sentences[0] != sentences[1],
    ]


def _lexicon_features(counts: np.ndarray) -> list[np.ndarray]:
    marked, passed = counts.T
    known = marked > 0
    return [known, np.log1p(marked) / 2, known * np.log1p(passed) / 2, marked / (marked + passed + 0.5)]


def _echo_features(chance: np.ndarray, phrase: np.ndarray) -> list[np.ndarray]:
    """How the same words scored elsewhere in the section."""
    others = np.bincount(phrase)[phrase] - 1
    mean = np.where(others, (np.bincount(phrase, chance)[phrase] - chance) / np.maximum(others, 1), chance)
    odds = log_odds(chance)
    best = np.zeros(len(phrase))
    np.maximum.at(best, phrase, chance)
    return [
        np.log1p(others) / 2,
        mean - chance,
        best[phrase] - chance,
        np.log1p(others) * (mean - 0.5),
        (np.bincount(phrase, odds)[phrase] / (others + 1) - odds) / 4,
    ]


def _abbreviation_features(
    words: Words,
    chains: _Chains,
    chance: np.ndarray,
    phrase: np.ndarray,
    label: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> list[np.ndarray]:
    """In `long form (LF)`, each form is evidence about the other, wherever else it occurs."""

    def has(indicator: int, places: np.ndarray) -> np.ndarray:
        found: np.ndarray = (
            (places >= 0) & (places < len(words)) & words.indicators[places % len(words), indicator]
        )
        return found

    def shared(where: np.ndarray, value: np.ndarray) -> np.ndarray:
        """The mean of the value over the places at which the phrase is defined."""
        mean: np.ndarray = np.bincount(phrase, where * value) / np.maximum(np.bincount(phrase, where), 1)
        return mean[phrase]

    joint, initials = chains.marginals[:, 0], words.hashes[:, INITIAL]
    is_short = (
        has(OPENING, first - 1) & has(PUNCTUATION, last + 1) & has(CAPITALS, first) & (last - first < 3)
    )
    long_form = joint[np.maximum(first - 2, 0), label, END]
    is_long = has(OPENING, last + 1) & has(CAPITALS, last + 2)
    bracketed = np.minimum(last + 2, len(words) - 1)
    usual = np.zeros(joint.shape[:2])
    np.add.at(usual, (first, label), is_short * (np.bincount(phrase, chance) / np.bincount(phrase))[phrase])
    fits = initials[first] == initials[bracketed]
    return [
        shared(is_short, np.ones(len(first))),
        shared(is_short, 2 * long_form - 1),
        shared(is_long, 2 * fits - 1),
        shared(is_long, fits * (2 * usual[bracketed, label] - 1)),
    ]
