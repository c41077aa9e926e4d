"""The features of a mention's place on its page: what stands to its left, above it and around it."""

from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.hashed_features import Bags, Columns, crossed
from extraction.engines.learned.word_features import DIGIT, FORM, OUTLINE, PUNCTUATION, Words
from extraction.page.grid import Grid

_NEAR_ROWS = 3  # Other columns' lines may come between a value and its caption.
_HEADING_ROWS = 25
_SHORT_PHRASE = 12  # Words and marks. Such a phrase stands under a caption as a whole.
_NONE = -1  # In place of a word. Each array ends with an entry for it.


@dataclass(frozen=True, slots=True)
class PlacedWords:
    """A text's words and marks as the eye meets them: row by row, and from left to right."""

    index: np.ndarray  # Where each of the text's words is in the other arrays.
    form: np.ndarray
    outline: np.ndarray
    is_plain: np.ndarray  # Neither a number nor punctuation, so it could be part of a caption.
    is_figure: np.ndarray
    phrase: np.ndarray
    row: np.ndarray
    page: np.ndarray
    left: np.ndarray
    right: np.ndarray
    top: np.ndarray
    height: np.ndarray

    @classmethod
    def of(cls, grid: Grid, words: Words) -> "PlacedWords":
        boxes = [
            (*word, number, phrase.row, phrase.page, phrase.left)
            for number, phrase in enumerate(grid.phrases)
            for word in phrase.words
        ]
        table = np.array(boxes, float) if boxes else np.zeros((1, 10))
        starts, ends = words.edges.T
        own = np.maximum(np.searchsorted(table[:, 0], starts, side="right") - 1, 0)
        start, end, left, top, right, bottom, phrase, row, page, phrase_left = table[own].T
        order = np.lexsort((starts, phrase_left, row))

        def across(offsets: np.ndarray) -> np.ndarray:
            share = np.clip((offsets - start) / np.maximum(end - start, 1), 0, 1)
            return left + share * (right - left)

        def placed(column: np.ndarray, of_none: int = 0) -> np.ndarray:
            return np.append(column[order], np.array([of_none], column.dtype))

        is_figure = words.indicators[:, DIGIT]
        is_number_sign = np.array([grid.text[at] == "#" for at in starts.tolist()], bool)
        return cls(
            np.argsort(order),
            placed(words.hashes[:, FORM]),
            placed(words.hashes[:, OUTLINE]),
            placed(is_number_sign | ~(is_figure | words.indicators[:, PUNCTUATION])),
            placed(is_figure),
            *(placed(column.astype(int), _NONE) for column in (phrase, row, page)),
            *map(placed, (across(starts), across(ends), top, bottom - top)),
        )

    def step(self, words: np.ndarray, by: int, within: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Return the next word `among` some, to the left (-1) or right (1), `within` its row or phrase."""
        chosen = np.append(np.flatnonzero(among), _NONE)
        at = np.searchsorted(chosen[:-1], words, side="right" if by > 0 else "left")
        found = chosen[at if by > 0 else at - 1]
        return np.where((words != _NONE) & (within[found] == within[words]), found, _NONE)

    def in_column(
        self, words: np.ndarray, left: np.ndarray, right: np.ndarray, rows: int, among: np.ndarray
    ) -> np.ndarray:
        """Return the nearest word `among` some that reaches between these edges, so many rows down or up."""
        chosen = np.append(np.flatnonzero(among), _NONE)
        stride = 2 * (np.abs(self.right).max() + 1)
        ends = np.maximum.accumulate(self.row[chosen[:-1]] * stride + self.right[chosen[:-1]])
        found = np.full(len(words), _NONE)
        for away in range(abs(rows), 0, -1):
            row = self.row[words] + np.sign(rows) * away
            other = chosen[np.searchsorted(ends, row * stride + left, side="right")]
            is_there = (self.row[other] == row) & (self.left[other] < right)
            found = np.where(is_there & (self.page[other] == self.page[words]), other, found)
        return found

    def edges_of(self, words: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and the last word of each word's row or phrase."""
        firsts = np.flatnonzero(np.diff(within, prepend=_NONE - 1))
        at = np.searchsorted(firsts, words, side="right")
        return firsts[at - 1], firsts[at] - 1


def layout_features(page: PlacedWords, first_word: np.ndarray, last_word: np.ndarray) -> tuple[Columns, Bags]:
    """Return each mention's features. Their order is part of a model's format."""
    first, last = page.index[first_word], page.index[last_word]
    form, phrase, row, plain = page.form, page.phrase, page.row, page.is_plain
    anything = row != _NONE
    opening, closing = page.edges_of(first, phrase)
    row_opening, row_closing = page.edges_of(first, row)
    is_short = closing - opening < _SHORT_PHRASE
    is_wrapped = row[first] != row[last]
    left, right = page.left[first], page.right[np.where(is_wrapped, closing, last)]
    wide_left = np.where(is_short, page.left[opening], left)
    wide_right = np.where(is_short, page.right[closing], right)

    def run_from(word: np.ndarray, by: int) -> list[np.ndarray]:
        """Return a plain word, and the next two of its phrase."""
        second = page.step(word, by, phrase, plain)
        return [form[word], form[second], form[page.step(second, by, phrase, plain)]]

    def run_around(word: np.ndarray) -> list[np.ndarray]:
        before = page.step(word, -1, phrase, plain)
        return run_from(np.where(before == _NONE, word, before), 1)

    to_the_left = page.step(first, -1, row, plain)
    to_the_right = page.step(last, 1, row, plain)
    over = page.in_column(first, wide_left, wide_right, -_NEAR_ROWS, anything)
    under = page.in_column(first, wide_left, wide_right, _NEAR_ROWS, anything)
    lefts = run_from(to_the_left, -1)
    aboves = run_around(np.where(plain[over], over, page.step(over, 1, phrase, plain)))
    headings = run_around(page.in_column(first, left, right, -_HEADING_ROWS, plain))
    previous_row = page.step(row_opening, -1, page.page, plain)
    next_row = page.step(row_closing, 1, page.page, plain)
    figures_so_far = np.cumsum(page.is_figure) - page.is_figure
    figures_between = np.minimum(
        figures_so_far[first] - figures_so_far[np.maximum(to_the_left, row_opening)], 4
    )
    neighbour = page.step(first, -1, row, anything)
    opens, closes = first == opening, last == page.edges_of(last, phrase)[1]
    across = np.clip(left * 5, 0, 5).astype(int)
    down = np.clip(page.top[first] * 6, 0, 12).astype(int)
    columns = {
        "left_word": lefts[0],
        "left_caption": crossed(*lefts),
        "left_word_and_figures_between": crossed(lefts[0], figures_between),
        "left_word_and_opens": crossed(lefts[0], opens),
        "left_caption_and_figures_between": crossed(*lefts[:2], figures_between),
        "figures_between": crossed(figures_between, to_the_left == _NONE),
        "left_neighbour": crossed(page.outline[neighbour], opens),
        "right_word": form[to_the_right],
        "right_neighbour": crossed(page.outline[page.step(last, 1, row, anything)], closes),
        "above_caption": crossed(*aboves),
        "above_outline": page.outline[over],
        "below_word": form[under],
        "below_outline": page.outline[under],
        "left_word_and_heading": crossed(lefts[0], headings[0]),
        "first_of_row": form[row_opening],
        "fills_phrase": crossed(opens, closes, is_wrapped),
        "fills_row": crossed(first == row_opening, last == row_closing),
        "phrase_length": np.log2(closing - opening + 1),
        "figures_in_row": np.log2(figures_so_far[row_closing + 1] - figures_so_far[row_opening] + 1),
        "across": across,
        "down": crossed(down, page.page[first] == 1),
        "page": crossed(page.page[first] == 1, page.page[first] == page.page.max()),
        "size": np.digitize(page.height[first], np.median(page.height[:-1]) * np.array([0.85, 1.15, 1.5])),
    }
    bags = {
        "left": lefts,
        "above": aboves,
        "heading": headings,
        "left_or_above": [*lefts, *aboves],
        "left_or_above_pairs": [crossed(lefts[1], lefts[0]), crossed(aboves[0], aboves[1])],
        "previous_row": run_from(previous_row, -1),
        "next_row": run_from(next_row, 1),
    }
    return columns, bags
