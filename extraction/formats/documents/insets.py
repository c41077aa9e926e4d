"""Putting the text of a picture into the text of its page, where the picture stands."""

from dataclasses import replace

from extraction.formats.pagetext import PageText
from extraction.layout import Box, WordBox, upright_turn
from extraction.spans import Doubt

_CELL_GAP = 1.5  # In heights of a line.


def with_inset(page: PageText, inset: PageText) -> PageText:
    """The boxes of both are in shares of the page."""
    words, added = list(page.layout.words), list(inset.layout.words)
    count, gap_before, gap_after = _place(page, added)
    at = 0
    if words:
        at = words[count - 1].end if gap_before else words[count].start
    start = at + len(gap_before)
    growth = len(gap_before + inset.text + gap_after)

    if "\n" in gap_before + gap_after or not words:
        first_line, more_lines = words[count - 1].line + 1 if count else 0, added[-1].line + 1
    else:
        first_line, more_lines = words[count - bool(gap_before)].line, 0
    boxes = (
        *words[:count],
        *(_moved(word, start, first_line) for word in added),
        *(_moved(word, growth, more_lines) for word in words[count:]),
    )
    doubts = [Doubt(doubt.start + start, doubt.end + start, doubt.reason) for doubt in inset.doubts]
    doubts += (
        Doubt(doubt.start + growth * (doubt.start >= at), doubt.end + growth * (doubt.end > at), doubt.reason)
        for doubt in page.doubts
    )
    rest = page.text[at:]
    if rest.startswith("\t") and not more_lines and _gap(page, added[-1], words[count]) == " ":
        rest = " " + rest[1:]  # The wide gap was the picture.
    return replace(
        page,
        text=page.text[:at] + gap_before + inset.text + gap_after + rest,
        layout=replace(page.layout, words=boxes),
        doubts=tuple(sorted(doubts, key=lambda doubt: doubt.start)),
    )


def _moved(word: WordBox, characters: int, lines: int) -> WordBox:
    return word._replace(start=word.start + characters, end=word.end + characters, line=word.line + lines)


def _gap(page: PageText, one: WordBox, other: WordBox) -> str:
    """The white space between two words of a line, whichever way it runs."""
    across = (max(one.left, other.left) - min(one.right, other.right)) * page.layout.width
    down = (max(one.top, other.top) - min(one.bottom, other.bottom)) * page.layout.height
    return "\t" if max(across, down) > -_CELL_GAP * min(across, down) else " "


def _place(page: PageText, added: list[WordBox]) -> tuple[int, str, str]:
    """How many of the page's words come before the picture's, and the white space to add on either side."""
    words, turn = page.layout.words, upright_turn(page.layout)
    if not words:
        return 0, "", ""
    boxes = [Box(0, *word[3:]).turned(turn) for word in words]
    _, lefts, tops, rights, bottoms = zip(*(Box(0, *word[3:]).turned(turn) for word in added), strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)

    level = [at for at, box in enumerate(boxes) if box.top < (top + bottom) / 2 < box.bottom]
    if level and added[-1].line == 0:  # One line, such as an amount, goes into the line beside it.
        distances = {at: max(left - boxes[at].right, boxes[at].left - right) for at in level}
        earlier = [at for at in level if boxes[at].left < left]
        nearest = min(earlier or level, key=distances.__getitem__)
        gap = _gap(page, added[0 if earlier else -1], words[nearest])
        return (nearest + 1, gap, "") if earlier else (nearest, "", gap)

    above = [at for at, box in enumerate(boxes) if (box.top + box.bottom) / 2 < top]
    if not above:
        return 0, "", "\n\n"
    in_column = [at for at in above if boxes[at].left < right and left < boxes[at].right]
    count = max(in_column or above, key=lambda at: (boxes[at].bottom, at)) + 1
    # On to the end of that line, and past any short lines that follow it above the picture.
    while count < len(words) and (
        words[count].line == words[count - 1].line or boxes[count - 1].top < boxes[count].top < top
    ):
        count += 1
    return count, "\n\n", ""
