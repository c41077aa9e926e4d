"""The spans that are worth a second look in one section, with their features for the calibrator."""

from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.chain import END, INSIDE, START, Chain
from extraction.engines.learned.lexicon import LONGEST_PHRASE, MARKED, Lexicon, look_up, phrase_keys
from extraction.engines.learned.word_features import CAPITALS, CLOSING, INITIAL, OPENING, PUNCTUATION, Words

_LONGEST = 500  # Words in a span.
_FLOOR = 0.004  # A span this probable is listed,
_RIVAL_FLOOR = 5e-5  # and so is one this probable where it overlaps something likely.
_LIKELY = 0.1
_MOST_RIVALS = 24  # In one run of overlapping spans, for each span that the run is expected to hold.
_SCORER_WEIGHT = 0.5  # The weight of each scorer's scores in the joint chain.
_JOINT, _NETWORK, _LINEAR = range(3)  # The chains, on the second axis of their arrays.

# The calibrator's features, in the order of a model's file.
FEATURES = (
    "joint_log_odds",
    "network_log_odds",
    "linear_log_odds",
    "joint_probability",
    "network_probability",
    "linear_probability",
    "weaker_edge_log_odds",
    "start_probability",
    "end_probability",
    "other_labels_at_edges",
    "other_labels_on_same_words",
    "share_of_labels_best",
    "other_spans_of_label",
    "length",
    "is_one_word",
    "is_acronym",
    "has_unbalanced_brackets",
    "has_punctuation_at_edge",
    "crosses_sentences",
    "in_lexicon",
    "times_marked",
    "times_passed_over",
    "share_marked",
    "repeats",
    "repeats_mean_gain",
    "repeats_best_gain",
    "repeats_vote",
    "repeats_log_odds_gain",
    "is_short_form",
    "long_form_probability",
    "initial_matches",
    "short_form_probability",
)


@dataclass(frozen=True, slots=True)
class Shortlist:
    """Columns, with a row for each span. They are sorted by label, first word and last word."""

    label: np.ndarray
    first: np.ndarray
    last: np.ndarray
    features: np.ndarray  # A column for each of FEATURES.

    def __len__(self) -> int:
        return len(self.label)

    def feature(self, name: str) -> np.ndarray:
        return self.features[:, FEATURES.index(name)]


class _Chains:
    """The joint chain, the network's and the linear one's, side by side on the second axis."""

    def __init__(self, network: np.ndarray, linear: np.ndarray) -> None:
        chain = Chain(np.stack([_SCORER_WEIGHT * (network + linear), network, linear], axis=1))
        self.joint_marginals = chain.marginals()[:, _JOINT]
        self._opening, self._closing = chain.span_log_probabilities()

    def probabilities(self, label: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Return spans x chains: the probability of each span in each chain."""
        probabilities: np.ndarray = np.exp(self._opening[first, :, label] + self._closing[last, :, label])
        return probabilities


def shortlist(words: Words, network: np.ndarray, linear: np.ndarray, lexicon: Lexicon) -> Shortlist:
    """List the likely spans, their repeats and the lexicon's phrases. Scores are words x labels x 3."""
    chains = _Chains(network, linear)
    phrases = phrase_keys(words)
    known = look_up(lexicon.keys, phrases)
    likely = _likely_spans(chains)
    first, extra_words = np.nonzero(known < len(lexicon.keys))
    hit, label = np.nonzero(lexicon.counts[known[first, extra_words], :, MARKED] > 0)
    remembered = np.stack([label, first[hit], (first + extra_words)[hit]])
    spans = np.concatenate([likely, remembered, _repeats(likely, chains, phrases)], axis=1)
    shape = (network.shape[1], len(words), len(words))
    label, first, last = np.unravel_index(np.unique(np.ravel_multi_index(tuple(spans), shape)), shape)
    short = last - first < LONGEST_PHRASE
    extra_words = np.where(short, last - first, 0)
    keys = np.where(short, phrases[first, extra_words], (first * len(words) + last).astype(np.uint64))
    probabilities = chains.probabilities(label, first, last)
    # Spans with the same words and the same label share a number.
    _, phrase = np.unique(keys + label.astype(np.uint64), return_inverse=True)
    joint_probability = probabilities[:, _JOINT]
    columns = {
        **_chain_features(chains, probabilities, label, first, last),
        **_shape_features(words, first, last),
        **_lexicon_features(lexicon.counts[np.where(short, known[first, extra_words], -1), label]),
        **_repeat_features(joint_probability, phrase),
        **_abbreviation_features(words, chains, joint_probability, phrase, label, first, last),
    }
    return Shortlist(label, first, last, np.array([columns[name] for name in FEATURES], np.float32).T)


def _overlap_runs(label: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Number the runs of sorted spans that overlap, directly or through others."""
    offset = label * (last.max(initial=0) + 1)
    reach = np.maximum.accumulate(last + offset)
    opens = np.ones(len(label), bool)
    opens[1:] = (first + offset)[1:] > reach[:-1]
    return np.cumsum(opens) - 1


def ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay ranges of whole numbers end to end. Return which range each number is from, and the numbers."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def _log_odds(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(1e-6, 1 - 1e-5)
    odds: np.ndarray = np.log(probability / (1 - probability))
    return odds


def _likely_spans(chains: _Chains) -> np.ndarray:
    """Return the spans that the joint chain finds likely, as rows of labels, first words and last words."""
    joint = chains.joint_marginals
    found = [np.zeros((3, 0), int)]
    for label_index in np.flatnonzero(joint[..., INSIDE].max(axis=0) >= _FLOOR):
        starts = np.flatnonzero(joint[:, label_index, START] >= _RIVAL_FLOOR)
        ends = np.flatnonzero(joint[:, label_index, END] >= _RIVAL_FLOOR)
        low = np.searchsorted(ends, starts)
        high = np.searchsorted(ends, starts + _LONGEST)
        # No likely span covers a word that is unlikely to be covered.
        gaps = np.append(np.flatnonzero(joint[:, label_index, INSIDE] < _RIVAL_FLOOR), len(joint))
        high = np.minimum(high, np.searchsorted(ends, gaps[np.searchsorted(gaps, starts)]))
        owners, places = ranges(low, np.maximum(high - low, 0))
        first = starts[owners]
        last = ends[places]
        label = np.full(len(first), label_index)
        probability = chains.probabilities(label, first, last)[:, _JOINT]
        likely_so_far = np.append(0, np.cumsum(joint[:, label_index, INSIDE] >= _LIKELY))
        overlaps_likely = likely_so_far[last + 1] > likely_so_far[first]
        kept = probability >= np.where(overlaps_likely, _RIVAL_FLOOR, _FLOOR)
        label, first, last, probability = (column[kept] for column in (label, first, last, probability))
        run = _overlap_runs(label, first, last)
        order = np.lexsort((-probability, run))
        rank = np.arange(len(run)) - np.searchsorted(run, run)
        best = order[rank < _MOST_RIVALS * np.maximum(np.bincount(run, probability), 1)[run]]
        found.append(np.stack([label[best], first[best], last[best]]))
    return np.concatenate(found, axis=1)


def _repeats(spans: np.ndarray, chains: _Chains, phrases: np.ndarray) -> np.ndarray:
    """Return every place at which the words of a likely span occur."""
    label, first, last = spans
    strong = (chains.probabilities(label, first, last)[:, _JOINT] >= _LIKELY) & (
        last - first < LONGEST_PHRASE
    )
    keys = phrases[first[strong], (last - first)[strong]]
    _, once = np.unique(keys + label[strong].astype(np.uint64), return_index=True)
    order = np.argsort(phrases, axis=None)
    low, high = (np.searchsorted(phrases.ravel()[order], keys[once], side) for side in ("left", "right"))
    owners, places = ranges(low, high - low)
    first, extra_words = np.divmod(order[places], LONGEST_PHRASE)
    return np.stack([label[strong][once][owners], first, first + extra_words])


def _chain_features(
    chains: _Chains, probabilities: np.ndarray, label: np.ndarray, first: np.ndarray, last: np.ndarray
) -> dict[str, np.ndarray]:
    joint = chains.joint_marginals
    probability = probabilities[:, _JOINT]
    log_odds = _log_odds(probabilities) / 4
    starts = joint[first, label, START]
    ends = joint[last, label, END]
    covered = joint[..., INSIDE].sum(axis=1)
    other_labels = np.minimum(*(covered[edge] - joint[edge, label, INSIDE] for edge in (first, last)))
    _, place = np.unique(first * len(joint) + last, return_inverse=True)
    best_of_label = np.zeros(joint.shape[1])
    np.maximum.at(best_of_label, label, probability)
    expected_spans = joint[..., START].sum(axis=0)[label]
    return {
        "joint_log_odds": log_odds[:, _JOINT],
        "network_log_odds": log_odds[:, _NETWORK],
        "linear_log_odds": log_odds[:, _LINEAR],
        "joint_probability": probability,
        "network_probability": probabilities[:, _NETWORK],
        "linear_probability": probabilities[:, _LINEAR],
        "weaker_edge_log_odds": _log_odds(np.minimum(starts, ends)) / 4,
        "start_probability": starts,
        "end_probability": ends,
        "other_labels_at_edges": np.minimum(other_labels, 1),
        "other_labels_on_same_words": np.minimum(np.bincount(place, probability)[place] - probability, 1),
        "share_of_labels_best": probability / (best_of_label[label] + 0.01),
        "other_spans_of_label": np.log1p(np.maximum(expected_spans - joint[first, label, INSIDE], 0)) / 2,
    }


def _shape_features(words: Words, first: np.ndarray, last: np.ndarray) -> dict[str, np.ndarray]:
    depth = np.append(0, np.cumsum(words.indicators[:, OPENING].astype(int) - words.indicators[:, CLOSING]))
    first_sentence, last_sentence = np.searchsorted(words.sentences, (first, last), side="right")
    return {
        "length": np.log1p(last - first) / 2,
        "is_one_word": first == last,
        "is_acronym": (first == last) & words.indicators[first, CAPITALS],
        "has_unbalanced_brackets": depth[last + 1] != depth[first],
        "has_punctuation_at_edge": words.indicators[first, PUNCTUATION] | words.indicators[last, PUNCTUATION],
        "crosses_sentences": first_sentence != last_sentence,
    }


def _lexicon_features(counts: np.ndarray) -> dict[str, np.ndarray]:
    marked, passed_over = counts.T
    return {
        "in_lexicon": marked > 0,
        "times_marked": np.log1p(marked) / 2,
        "times_passed_over": np.where(marked > 0, np.log1p(passed_over) / 2, 0),
        "share_marked": marked / (marked + passed_over + 0.5),
    }


def _repeat_features(probability: np.ndarray, phrase: np.ndarray) -> dict[str, np.ndarray]:
    """Describe how the same words scored elsewhere in the section."""
    repeats = np.bincount(phrase)[phrase] - 1
    total_elsewhere = np.bincount(phrase, probability)[phrase] - probability
    mean_elsewhere = np.where(repeats, total_elsewhere / np.maximum(repeats, 1), probability)
    log_odds = _log_odds(probability)
    best = np.zeros(len(phrase))
    np.maximum.at(best, phrase, probability)
    return {
        "repeats": np.log1p(repeats) / 2,
        "repeats_mean_gain": mean_elsewhere - probability,
        "repeats_best_gain": best[phrase] - probability,
        "repeats_vote": np.log1p(repeats) * (mean_elsewhere - 0.5),
        "repeats_log_odds_gain": (np.bincount(phrase, log_odds)[phrase] / (repeats + 1) - log_odds) / 4,
    }


def _abbreviation_features(
    words: Words,
    chains: _Chains,
    probability: np.ndarray,
    phrase: np.ndarray,
    label: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> dict[str, np.ndarray]:
    """In `long form (LF)`, each form is evidence about the other, wherever else it occurs."""

    def has(indicator: int, places: np.ndarray) -> np.ndarray:
        in_section = (places >= 0) & (places < len(words))
        found: np.ndarray = in_section & words.indicators[places % len(words), indicator]
        return found

    def phrase_mean(where: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Average a value over those occurrences of each span's phrase at which `where` holds."""
        mean: np.ndarray = np.bincount(phrase, where * value) / np.maximum(np.bincount(phrase, where), 1)
        return mean[phrase]

    joint = chains.joint_marginals
    is_short_form = (
        has(OPENING, first - 1) & has(PUNCTUATION, last + 1) & has(CAPITALS, first) & (last - first < 3)
    )
    long_form_ends = joint[np.maximum(first - 2, 0), label, END]
    is_long_form = has(OPENING, last + 1) & has(CAPITALS, last + 2)
    bracketed = np.minimum(last + 2, len(words) - 1)
    phrase_probability = (np.bincount(phrase, probability) / np.bincount(phrase))[phrase]
    short_form_at = np.zeros(joint.shape[:2])  # By word and label.
    np.add.at(short_form_at, (first, label), np.where(is_short_form, phrase_probability, 0))
    initial_matches = words.hashes[first, INITIAL] == words.hashes[bracketed, INITIAL]
    short_form_vote = np.where(initial_matches, 2 * short_form_at[bracketed, label] - 1, 0)
    return {
        "is_short_form": phrase_mean(is_short_form, np.ones(len(first))),
        "long_form_probability": phrase_mean(is_short_form, 2 * long_form_ends - 1),
        "initial_matches": phrase_mean(is_long_form, 2 * initial_matches - 1),
        "short_form_probability": phrase_mean(is_long_form, short_form_vote),
    }
