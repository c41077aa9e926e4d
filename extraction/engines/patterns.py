"""The patterns and term lists that users add to a label."""

import hashlib
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import regex

from extraction.engines.base import Engine, Findings, ReplyStore, Setup
from extraction.errors import InputError
from extraction.labels import Label
from extraction.merge import with_rivals
from extraction.spans import Alternative, Candidate, Flag, Issue
from extraction.text.words import is_word_edge, word_spans

_SURE, _UNSURE = 0.95, 0.6  # Priors, like the rules': a project's calibration replaces them.
_MAX_LENGTH = 2000
_MAX_UNROLLED = 100_000  # The compiler writes out counted repeats, and has no timeout.
_SECONDS, _SECONDS_PER_CHARACTER = 0.5, 2e-6  # What one pattern may spend on one document.
_SECONDS_ONCE_SLOW = 0.01  # Instead of the half second, once it has been stopped.
_MAX_MATCHES = 50_000
_COUNT = regex.compile(r"\{\s*(\d[\d\s]*)[,}]")
_TOKEN = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{\s*\d[\d\s]*[,}]|.", regex.DOTALL)
_ODD_SYNTAX = regex.compile(r"\(\?[\w-]*[x#V]|\[:")  # Where these occur, `_TOKEN` may misread the groups.
_END = ""  # The key, in the tree of terms, under which a term's spellings are kept.


class PatternEngine(Engine):
    name = "patterns"
    summary = "The regular expressions and lists of words that you give it."

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._labels = [label for label in setup.labels or () if label.patterns or label.terms]
        self._slow: set[str] = set()
        for label in self._labels:
            for pattern in label.patterns:
                check_pattern(pattern)

    @property
    def version(self) -> str:
        sources = ascii([(label.name, label.patterns, label.terms) for label in self._labels])
        return f"1:{hashlib.sha256(sources.encode()).hexdigest()[:12]}"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        words = word_spans(text) if any(label.terms for label in self._labels) else []
        keys = [_key(text[start:end]) for start, end in words]
        candidates: list[Candidate] = []
        issues = []
        for label in self._labels:
            found = list(_term_matches(text, words, keys, label)) if label.terms else []
            for number, pattern in enumerate(label.patterns, 1):
                matches, finished = _search(
                    pattern, text, _SECONDS_ONCE_SLOW if pattern in self._slow else _SECONDS
                )
                found += [_pattern_match(text, start, end, label.name) for start, end in matches]
                if not finished:
                    self._slow.add(pattern)
                    message = (
                        f"Pattern {number} of {label.name} took too long or matched too often. It was"
                        f" stopped after {len(matches)} matches. Narrow it, and avoid nested repeats."
                    )
                    issues.append(Issue("pattern_timeout", message, label=label.name))
            candidates += _longest(found)
        return Findings(tuple(candidates), tuple(issues), escalated=bool(issues))


def check_pattern(pattern: str) -> None:
    """Raise InputError unless the pattern is a regular expression that can be used."""
    _compile(pattern)


@lru_cache(maxsize=512)
def _compile(pattern: str) -> "regex.Pattern[str]":
    if not 0 < len(pattern) <= _MAX_LENGTH:
        raise InputError(f"A pattern has 1 to {_MAX_LENGTH} characters. For many words, use the term list.")
    if _unrolled_size(pattern) > _MAX_UNROLLED:
        raise InputError(
            f"The pattern {pattern} has counted repeats that are too large. Use + or lower counts."
        )
    try:
        return regex.compile(pattern)
    except RecursionError:
        raise InputError(f"The pattern {pattern} nests its groups too deeply.") from None
    except Exception as error:  # Besides regex.error, odd flags raise ValueError, KeyError and others.
        raise InputError(f"The pattern {pattern} is not a regular expression: {error}.") from None


def _unrolled_size(pattern: str) -> int:
    """About how long the pattern is with each `{n}` written out n times."""
    if _ODD_SYNTAX.search(pattern):
        size = 1
        for count in _COUNT.findall(pattern):
            size *= max(1, int("".join(count.split())))
        return size
    sizes, last = [0], 0
    for token in _TOKEN.findall(pattern):
        if token == "(":
            sizes.append(0)
        elif count := _COUNT.match(token):
            sizes[-1] += last * int("".join(count[1].split()))
        elif token == "+":
            sizes[-1] += last  # Written out as once, then any number of times.
        else:
            last = sizes.pop() if token == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)


def _search(pattern: str, text: str, seconds: float) -> tuple[list[tuple[int, int]], bool]:
    """The matches, or those of the group named `span`, and whether the search reached the end."""
    compiled = _compile(pattern)
    group: str | int = "span" if "span" in compiled.groupindex else 0
    budget = seconds + _SECONDS_PER_CHARACTER * len(text)
    deadline = time.thread_time() + budget
    matches = []
    try:
        for match in compiled.finditer(text, timeout=budget):
            start, end = match.span(group)
            if start < end:
                matches.append((start, end))
            if len(matches) >= _MAX_MATCHES or time.thread_time() > deadline:
                return matches, False
    except (TimeoutError, MemoryError):
        return matches, False
    return matches, True


def _pattern_match(text: str, start: int, end: int, label: str) -> Candidate:
    cuts_start, cuts_end = not is_word_edge(text, start), not is_word_edge(text, end)
    if not cuts_start and not cuts_end:
        return Candidate(start, end, label, confidence=_SURE, start_confidence=_SURE, end_confidence=_SURE)
    left = max(0, start - 40)
    words = [(left + a, left + b) for a, b in word_spans(text[left : end + 40])]
    whole_start = next((a for a, b in words if a < start < b), start)
    whole_end = next((b for a, b in words if a < end < b), end)
    return Candidate(
        start,
        end,
        label,
        confidence=_UNSURE,
        start_confidence=_UNSURE if cuts_start else _SURE,
        end_confidence=_UNSURE if cuts_end else _SURE,
        flags=(Flag.FUZZY_START,) * cuts_start + (Flag.FUZZY_END,) * cuts_end,
        notes="The pattern matched part of a word.",
        alternatives=(Alternative(whole_start, whole_end, rationale="The whole word."),),
    )


def _key(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold()).replace("’", "'")


@lru_cache(maxsize=32)
def _term_tree(terms: tuple[str, ...]) -> dict[str, Any]:
    """The terms by their words, so that the cost of a search does not grow with the list."""
    tree: dict[str, Any] = {}
    for term in terms:
        node = tree
        for start, end in word_spans(term):
            node = node.setdefault(_key(term[start:end]), {})
        node.setdefault(_END, []).append(term)
    return tree


def _term_matches(
    text: str, words: list[tuple[int, int]], keys: list[str], label: Label
) -> Iterator[Candidate]:
    """The longest term at each place, on whole words, in any case and with any whitespace."""
    tree = _term_tree(tuple(label.terms))
    first = 0
    while first < len(words):
        node, last, spellings = tree, first, None
        for index in range(first, len(words)):
            if keys[index] not in node:
                break
            node = node[keys[index]]
            if _END in node:
                last, spellings = index, node[_END]
        if spellings:
            start, end = words[first][0], words[last][1]
            found = Candidate(
                start, end, label.name, confidence=_SURE, start_confidence=_SURE, end_confidence=_SURE
            )
            # `aspirin` may be written `Aspirin`, but `us` is seldom the `US`.
            if min(map(_capitals, spellings)) > _capitals(text[start:end]):
                notes = "The term list has this with capitals."
                found = replace(found, confidence=_UNSURE, flags=(Flag.INEXACT_MATCH,), notes=notes)
            yield found
        first = last + 1


def _capitals(text: str) -> int:
    return sum(map(str.isupper, text))


def _longest(found: list[Candidate]) -> list[Candidate]:
    """Of one label's overlapping matches, the first and longest stands, with the others as alternatives."""
    groups: list[list[Candidate]] = []
    for match in sorted(found, key=lambda c: (c.start, -c.end, -(c.confidence or 0))):
        if not groups or match.start >= groups[-1][0].end:
            groups.append([match])
        elif (match.start, match.end) != (groups[-1][0].start, groups[-1][0].end):
            groups[-1].append(match)
    return [
        with_rivals(lead, [(rival, "Another pattern or term matches this.") for rival in rivals])
        for lead, *rivals in groups
    ]
