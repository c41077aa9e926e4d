"""A page's characters gathered into words, and what their fonts and places say about how to read them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from extraction.formats.documents import scripts, symbols
from extraction.formats.documents.textlayer.cells import cell_starts
from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP, Boxes, Glyphs, Indices

_OTHER, _SPACE, _LETTER, _DIGIT, _IDEOGRAPH, _UNREADABLE = range(6)
_KINDS = np.zeros(0x10000, np.uint8)
_KINDS[[*range(0x20), *range(0x7F, 0xA0)]] = _KINDS[0xE000:0xF900] = _KINDS[0xFFFD] = _UNREADABLE
_KINDS[[*b"\t\n\r\f\v \xa0", *range(0x2000, 0x200B), 0x202F, 0x3000]] = _SPACE
_KINDS[0x41:0x5B] = _KINDS[0x61:0x7B] = _KINDS[0xC0:0x530] = _LETTER
_KINDS[0x30:0x3A] = _DIGIT
_KINDS[0x3001:0xA000] = _KINDS[0xFF01:0xFF61] = _IDEOGRAPH  # Written with no spaces, so each is a word.

_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff](?=.)|[\u200b\u2060\ufeff]")
_UNUSUAL = re.compile("[\xad\u200b\u2060\ufeff\ud800-\udfff]")
_SPELLED_OUT = re.compile(r"(?<!\S)([\w$€£.,:%] ){3}\S")
_MAY_BE_A_BOX = re.compile(r"(?<!\S)[þýüû¨£aclnopqruxHO-T](?![a-z]|[A-Z]{2})")
_STYLE = re.compile(r"[-,].*|(PS|MT|Bold|Italic|Oblique)+$")
_BULLETS = {0xF0B7: "•", 0xF0A7: "▪"}  # Word's, which keep their codes in whatever font stands in.
_GAPS = np.array(["", " ", "\t", "\n", "\n\n"], object)

_SPACED_OUT = "The characters here are spaced out, and were joined."
_TWO_CELLS = "These digits stand slightly apart, and were taken for the figures of two columns."
_OTHER_FONT = "A character here is drawn in a font of its own, and may show another sign."


class Lettering:
    """The words of a page, in the order in which the PDF draws them. Each array has a row for a word.

    A word ends at a space, and wherever a character leaves the line or changes size, as a raised one does.
    """

    def __init__(self, glyphs: Glyphs) -> None:
        self.glyphs = glyphs
        codes = np.frombuffer(glyphs.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        kinds = _KINDS[np.minimum(codes, 0xFFFF)]
        is_letter = kinds == _LETTER
        # Asking for a box is what takes the time, so a letter between two others is passed over.
        is_measured = kinds != _SPACE
        is_measured[1:-1] &= ~(is_letter[:-2] & is_letter[1:-1] & is_letter[2:])
        self.measured: Indices = np.flatnonzero(is_measured)
        self.measured_boxes = glyphs.boxes(self.measured)

        breaks = codes == ord("\n")
        breaks[glyphs.line_end_hyphens] = True
        self._breaks = np.concatenate(([0], np.cumsum(breaks)))
        self._spaces = np.concatenate(([0], np.cumsum(kinds == _SPACE)))
        ruled, unruled = cell_starts(
            glyphs, self.measured, self.measured_boxes, kinds[self.measured] == _DIGIT
        )
        self._cell_starts = np.append(ruled, unruled)
        heads = np.flatnonzero(self._begins_word(kinds[self.measured]))
        self.heads: Indices = heads  # Each word's first place in `measured`, and the place after its last.
        self.tails: Indices = np.append(heads[1:], len(self.measured))
        self.starts: Indices = self.measured[heads]
        self.ends: Indices = self.measured[self.tails - 1] + 1
        lows, highs = self.measured_boxes[:, :2], self.measured_boxes[:, 2:]
        self.boxes: Boxes = np.hstack((np.minimum.reduceat(lows, heads), np.maximum.reduceat(highs, heads)))
        self.heights = np.maximum(self.boxes[:, BOTTOM] - self.boxes[:, TOP], 0.01)
        self.has_digit = np.logical_or.reduceat(kinds[self.measured] == _DIGIT, heads)
        self.has_unreadable = np.logical_or.reduceat(kinds[self.measured] == _UNREADABLE, heads)
        text = glyphs.text
        self.texts = [text[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
        self.gaps = np.full(len(heads), " ", object)  # What stands before each.
        self.doubts: defaultdict[int, list[str]] = defaultdict(list)
        for word in np.searchsorted(heads, unruled).tolist():
            self.doubt((word - 1, word), _TWO_CELLS)

    def _begins_word(self, kinds: NDArray[np.uint8]) -> NDArray[np.bool_]:
        at, before, after = self.measured, self.measured_boxes[:-1], self.measured_boxes[1:]
        height = before[:, BOTTOM] - before[:, TOP]
        is_moved = (np.abs(after[:, BOTTOM] - before[:, BOTTOM]) > 0.1 * height) | (
            np.abs(after[:, LEFT] - before[:, RIGHT]) > 0.6 * height
        )
        is_moved |= np.abs(after[:, TOP] - before[:, TOP]) > 0.12 * height
        is_moved &= (kinds[:-1] != _LETTER) | (kinds[1:] != _LETTER)
        is_parted = (np.diff(self._spaces[at]) > 0) | (np.diff(self._breaks[at]) > 0)
        is_parted[self._cell_starts - 1] = True
        return np.append(True, is_moved | is_parted | (kinds[:-1] == _IDEOGRAPH) | (kinds[1:] == _IDEOGRAPH))

    def doubt(self, words: Iterable[int], reason: str) -> None:
        for word in words:
            self.doubts[word].append(reason)

    def near_figures(self) -> NDArray[np.bool_]:
        """The words with a digit and their neighbours, which are worth a closer look."""
        near = self.has_digit.copy()
        near[1:] |= self.has_digit[:-1]
        near[:-1] |= self.has_digit[1:]
        return near

    def sample(self) -> list[int]:
        """Those, and the first word of each line. If none of them can be hidden, no word is taken to be."""
        chosen = self.near_figures()
        chosen[0] = True
        chosen[1:] |= np.diff(self._breaks[self.starts]) > 0
        return np.flatnonzero(chosen).tolist()

    def distances(self, before: Indices, after: Indices) -> tuple[Boxes, NDArray[np.bool_]]:
        """For pairs of words: the gap between them in heights of the taller, and whether they are level."""
        a, b = self.boxes[before], self.boxes[after]
        heights = self.heights[before], self.heights[after]
        shared = np.minimum(a[:, BOTTOM], b[:, BOTTOM]) - np.maximum(a[:, TOP], b[:, TOP])
        return (b[:, LEFT] - a[:, RIGHT]) / np.maximum(*heights), shared > 0.3 * np.minimum(*heights)

    def lines(self, words: Indices) -> list[list[int]]:
        """Part these words into lines, and set the gaps. PDFium's own stand unless the boxes deny them."""
        before, after = words[:-1], words[1:]
        distance, is_level = self.distances(before, after)
        breaks = self._breaks[self.starts[after]] - self._breaks[self.ends[before] - 1]
        for at in np.flatnonzero(~is_level & (breaks == 0)).tolist():
            breaks[at] = self._runs_across(before[at]) and self._runs_across(after[at])
        is_spaced = self._spaces[self.starts[after]] > self._spaces[self.ends[before] - 1]
        goes_on = is_level & (distance > -0.2)
        is_spaced = np.where(breaks > 0, distance > 0.12, is_spaced | (goes_on & (distance > 0.6)))
        gaps = np.where(goes_on & (distance > 1.5), 2, is_spaced)
        if len(self._cell_starts):
            gaps[np.isin(self.heads[after], self._cell_starts)] = 2
        gaps = np.where((breaks > 0) & ~goes_on, np.minimum(breaks, 2) + 2, gaps)
        self.gaps[after] = _GAPS[gaps]
        cuts = [0, *(np.flatnonzero(gaps > 2) + 1).tolist(), len(words)]
        listed = words.tolist()
        return [listed[a:b] for a, b in pairwise(cuts)]

    def _runs_across(self, word: int) -> bool:
        """Not up a margin, nor down the page as Japanese may."""
        return self.texts[word] < "\u3000" and self.glyphs.direction(int(self.starts[word])) == 0

    def read_fonts(self) -> None:
        """Translate fonts of signs, and doubt the characters that a font may draw as something else."""
        is_checked = self.near_figures() | self.has_unreadable
        indices = self.measured[np.repeat(is_checked, self.tails - self.heads)].tolist()
        fonts = dict(zip(indices, self.glyphs.fonts(indices), strict=True))
        unmapped = {index for index, flag in zip(indices, self.glyphs.unmapped(indices), strict=True) if flag}
        signs = {font: symbols.signs_of(font) for font in set(fonts.values())}
        is_plain = len({_STYLE.sub("", font) for font in signs}) == 1 and None in signs.values()
        for word in np.flatnonzero(self.has_unreadable if is_plain and not unmapped else is_checked).tolist():
            own = self.measured[self.heads[word] : self.tails[word]].tolist()
            of_signs = {index: known for index in own if (known := signs[fonts[index]]) is not None}
            if of_signs:
                self.texts[word] = "".join(
                    symbols.drawn(sign, of_signs[index], letters=False) if index in of_signs else sign
                    for index, sign in enumerate(self.texts[word], own[0])
                )
            self.texts[word] = self.texts[word].translate(_BULLETS)
            if symbols.unreadable_signs(self.texts[word]) or not unmapped.isdisjoint(
                set(own) - of_signs.keys()
            ):
                self.doubt([word], symbols.UNKNOWN_SIGN)
            elif not is_plain and not of_signs and self._has_stray_font(own, fonts):
                self.doubt([word], _OTHER_FONT)
        self._read_box_signs()
        if _UNUSUAL.search(self.glyphs.text):
            self.texts = [_INVISIBLE.sub("", _paired(text)) for text in self.texts]

    def _read_box_signs(self) -> None:
        """A font of signs may call a ticked box "þ", far from any figure."""
        indices = [found.start() for found in _MAY_BE_A_BOX.finditer(self.glyphs.text)]
        words = (np.searchsorted(self.starts, indices, "right") - 1).tolist()
        for index, word, font in zip(indices, words, self.glyphs.fonts(indices), strict=True):
            letter = self.glyphs.text[index]
            sign = (symbols.signs_of(font) or {}).get(ord(letter), letter)
            if sign in "☐☑☒✓✔✗●■◆★" and self.texts[word].startswith(letter):
                self.texts[word] = sign + self.texts[word][1:]

    def add(self, text: str, box: Boxes) -> int:
        """Add a word that no character draws, once only texts, gaps and boxes are still needed."""
        self.texts.append(text)
        self.boxes = np.vstack([self.boxes, box])
        self.heights = np.append(self.heights, box[BOTTOM] - box[TOP])
        self.gaps = np.append(self.gaps, "\n")
        return len(self.texts) - 1

    def _has_stray_font(self, own: list[int], fonts: dict[int, str]) -> bool:
        """Typesetters' fonts of signs often call a minus "2", a plus "1", and µ "m"."""
        text = self.glyphs.text
        for index in own:
            if not (text[index].isascii() and text[index].isalnum()):
                continue
            beside = [at for at in (index - 1, index + 1) if at in fonts and text[at].isalnum()]
            family = _STYLE.sub("", fonts[index])
            is_other = beside and all(_STYLE.sub("", fonts[at]) != family for at in beside)
            if is_other and abs(self.glyphs.baseline(index) - self.glyphs.baseline(beside[0])) < 1:
                return True
            if len(own) == 1 and text[index].isdigit() and self._is_no_digit(index, fonts):
                return True
        return False

    def _is_no_digit(self, index: int, fonts: dict[int, str]) -> bool:
        around = [fonts[at] for at in (index - 2, index + 2) if at in fonts]
        if not around or fonts[index] in around:
            return False
        left, top, right, bottom = self.glyphs.ink(index)
        return not fonts[index] or right - left > 0.95 * (bottom - top)

    def join_spaced_letters(self, words: Indices) -> None:
        """PDFium takes wide letter spacing for spaces. Close those that the page does not really have."""
        lengths = self.ends[words] - self.starts[words]
        is_short = (lengths[:-1] <= 2) & (lengths[1:] <= 2)
        if not (is_short[:-2] & is_short[1:-1] & is_short[2:]).any():
            return
        distance, _ = self.distances(words[:-1], words[1:])
        tight = np.flatnonzero(is_short & (distance > -0.2) & (distance < 1.2)).tolist()
        for _, pairs in groupby(enumerate(tight), lambda item: item[1] - item[0]):
            run = [pair for _, pair in pairs]
            texts = (self.texts[word] for word in words[run[0] : run[-1] + 2])
            if len(run) < 3 or not _SPELLED_OUT.search(" ".join(texts)):
                continue
            usual = np.median(distance[run])
            joined = [
                word
                for pair, word in zip(run, words[1:][run].tolist(), strict=True)
                if self.gaps[word] == " "
                and distance[pair] < usual + 0.15
                and self.glyphs.is_generated(int(self.starts[word]) - 1)
            ]
            self.gaps[joined] = ""
            if joined and self.has_digit[words[run[0] : run[-1] + 2]].any():
                self.doubt(joined, _SPACED_OUT)

    def mark_scripts(self, words: Indices) -> None:
        """Write raised and lowered marks as such. `words` are in reading order."""
        before, after = words[:-1], words[1:]
        step = np.abs(self.boxes[before, BOTTOM] - self.boxes[after, BOTTOM])
        step += np.abs(self.heights[before] - self.heights[after])
        is_stepped = (step > 0.1 * self.heights[before]) & (self.has_digit[before] | self.has_digit[after])
        if not is_stepped.any():
            return
        distance, is_level = self.distances(before, after)
        marks: dict[int, bool] = {}
        for at in np.flatnonzero(is_stepped & is_level & (distance > -0.6) & (distance < 0.5)).tolist():
            pair = int(before[at]), int(after[at])
            if at not in marks and (found := self._script(*pair, is_glued=bool(distance[at] < 0.12))):
                marks[at + pair.index(found[0])] = found[1]
            elif at not in marks and not self.gaps[pair[1]] and self._is_resized(*pair):
                self.doubt(pair, scripts.RESIZED)
        for at, up in sorted(marks.items()):
            word, earlier, later = int(words[at]), "", ""
            if at and not self.gaps[word]:
                earlier = "".join(self.texts[other] for other in words[max(0, at - 2) : at])
            if at + 1 < len(words) and not self.gaps[words[at + 1]]:
                later = self.texts[words[at + 1]]
            self.texts[word], is_doubtful = scripts.shifted(earlier, self.texts[word], later, up=up)
            if is_doubtful:
                self.doubt([word], scripts.BESIDE_A_FIGURE)

    def _is_resized(self, first: int, second: int) -> bool:
        is_one_figure = (self.texts[first][-1:] + self.texts[second][:1]).isdigit()
        return is_one_figure and not 0.86 < self.heights[first] / self.heights[second] < 1.16

    def _script(self, first: int, second: int, is_glued: bool) -> tuple[int, bool] | None:
        """Which of two neighbours is off the line, if either, and whether it is raised."""
        small, large = sorted((first, second), key=self.heights.__getitem__)
        baselines = {word: self.glyphs.baseline(int(self.starts[word])) for word in (small, large)}
        rise = (baselines[large] - baselines[small]) / self.heights[large]
        if self.heights[small] < 0.88 * self.heights[large]:
            is_mark = (rise > 0.15 or rise < -0.06) and (is_glued or len(self.texts[small]) <= 3)
            return (small, bool(rise > 0)) if is_mark else None
        if is_glued and abs(rise) > 0.15:  # Of one size: the shorter is the mark.
            mark = min((second, first), key=lambda word: len(self.texts[word]))
            return mark, baselines[mark] == min(baselines.values())
        return None


def _paired(text: str) -> str:
    """PDFium gives a character beyond U+FFFF as two."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
