"""On whose side of an invoice a place is: the seller's or the buyer's."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from extraction.engines.invoices.labels import Caption
from extraction.engines.invoices.names import Name, ends_a_name, key_of, names_in
from extraction.page.grid import Grid, Phrase

SELLER, BUYER, PAYEE = "seller", "buyer", "payee"

_BLOCK = 14  # Lines.
_WIDEST_ADDRESS = 0.6  # Of the page. A wider line is prose, or small print.
_FOOT = 0.85  # Of the page's height.
_OF_A_VALUE = ("number", "taxid", "date", "code", "tax", "bank", "amount", "total", "other", "contact")


class Parties:
    """Those of one document. `us` are the names and tax numbers of the firm that receives it."""

    def __init__(self, grid: Grid, us: Sequence[str] = ()) -> None:
        self.grid, self._us = grid, {key_of(one) for one in us} - {""}
        self._sides: dict[Phrase, str] = {}

    @cached_property
    def names(self) -> list[Name]:
        names: list[Name] = []
        for phrase, following in pairwise([*self.grid.phrases, None]):
            if phrase and not (side_named(phrase.text) or ends_a_name(phrase.text)):
                wrapped = (
                    self.grid.text[phrase.end : following.end]
                    if following and ends_a_name(following.text)
                    else ""
                )
                names += names_in(phrase, wrapped if wrapped.startswith("\n") else "")
        return names

    @cached_property
    def _opening_with_a_name(self) -> set[Phrase]:
        return {name.phrase for name in self.names if not name.label.terms}

    def is_us(self, words: str) -> bool:
        """A tax number is the same with and without its country."""
        key = key_of(words) if self._us else ""
        is_a_number = key[-6:].isdigit()
        return key in self._us or (is_a_number and any(own[2:] == key or own == key[2:] for own in self._us))

    def side_of(self, phrase: Phrase) -> str:
        """By the nearest label over it, in its block of lines. Empty if it has none."""
        if phrase not in self._sides:
            self._sides[phrase] = self._side(phrase)
        return self._sides[phrase]

    def block_over(self, phrase: Phrase) -> Iterator[Phrase]:
        """The phrase and the lines over it, as far as they stand close."""
        line: Phrase | None = phrase
        for _ in range(_BLOCK):
            if line is None:
                return
            yield line
            line = self.grid.above(line, 1.6) or self._further_over(line)

    def opens_its_block(self, phrase: Phrase) -> bool:
        """Whether no other name stands just over it."""
        return self._opening_with_a_name.isdisjoint(list(self.block_over(phrase))[1:4])

    def is_in_the_foot(self, phrase: Phrase) -> bool:
        """Low on its page, or in the last lines of a text that has no pages."""
        if not (layout := self.grid.document.layout):
            return phrase.row >= max(len(self.grid.rows) - 4, 12)
        page = layout[phrase.page - 1]
        return phrase.top > _FOOT * (page.width / page.height if page.turn % 2 else page.height / page.width)

    def _further_over(self, line: Phrase) -> Phrase | None:
        """A block's heading may stand further off, and so may the rows of a list of labels."""
        above = self.grid.above(line, 4)
        is_listed = above and above.text.endswith(":") and line.text.endswith(":")
        is_after_an_address = above and line.text.count(":") == 1 and Caption.of(line.text).has("taxid")
        return above if above and (side_named(above.text) or is_listed or is_after_an_address) else None

    def _side(self, phrase: Phrase) -> str:
        left = self.grid.left_of(phrase)
        labels = self.block_over(left) if left and ":" in left.text[-1] + phrase.text[0] else ()
        for line in (*self.block_over(phrase), *labels):
            if (
                line.right - line.left > _WIDEST_ADDRESS
                and self.grid.document.layout
                and ":" not in line.text[:30]
            ):
                return ""
            if side := self._side_beside(line) or side_named(line.text.partition(":")[0]):
                # On a slip to send back with the payment, "To" is the seller.
                return PAYEE if side == BUYER and self._is_on_a_slip(line) else side
            if line is not phrase and (self.is_us(line.text) or self._is_a_return_address(line)):
                return BUYER
        return ""

    def _side_beside(self, line: Phrase) -> str:
        """A label to its left speaks of it, unless that has lines of its own under it."""
        label = self.grid.left_of(line)
        if label is None or side_named(line.text) or not (side := side_named(label.text)):
            return ""
        below = self.grid.below(label, 1.6)
        return side if below is None or not Caption.of(below.text).unknown else ""

    def _is_on_a_slip(self, line: Phrase) -> bool:
        return self.is_in_the_foot(line) and Caption.of(line.text.partition(":")[0]).has_only("to")

    def _is_a_return_address(self, line: Phrase) -> bool:
        """The small line over the address in a letter's window."""
        below = self.grid.below(line)
        is_smaller = below is not None and line.height < 0.92 * below.height and line.top < 0.6
        return is_smaller and any(name.heads_an_address for name in names_in(line))


def side_named(words: str) -> str:
    """Which party a label is of, if these words are such a label and no more."""
    caption = Caption.of(words)
    is_a_label = 0 < len(caption.terms) <= 5 and caption.unknown <= words.endswith(":")
    if not is_a_label or any(map(str.isdigit, words)) or caption.has(*_OF_A_VALUE):
        return ""
    is_one_word = len(caption.terms) == 1 and len(words) > 1
    if caption.has(PAYEE):
        return PAYEE
    if caption.has(BUYER) or (is_one_word and caption.has("to")):
        return BUYER
    return SELLER if caption.has(SELLER) or (is_one_word and caption.has("sender")) else ""
