"""A span's `boxes` and a document's `layout`, as JSON holds them."""

from collections.abc import Sequence
from typing import Any

from extraction.errors import InputError
from extraction.formats.jsontypes import Json
from extraction.layout import Box, PageLayout, WordBox

_BAD_LAYOUT = (
    '"layout" must have an entry for each of "pages", with its size and with its words in order, each as '
    "[start, end, line, left, top, right, bottom]. Remove it to read the document without boxes."
)


def page_to_json(page: PageLayout) -> Json:
    words = [[*word[:3], *(round(edge, 4) for edge in word[3:])] for word in page.words]
    return {"width": page.width, "height": page.height, "turn": page.turn, "words": words}


def is_layout(value: Any) -> bool:
    """Whether it is ours. A plain document may use the name for something else."""
    return (
        isinstance(value, list)
        and all(isinstance(page, dict) and page.keys() >= {"width", "height", "words"} for page in value)
        and bool(value)
    )


def layout_from_json(given: list[Json], pages: Sequence[int], length: int) -> tuple[PageLayout, ...]:
    if len(given) != len(pages):
        raise InputError(_BAD_LAYOUT)
    return tuple(_page(*entry) for entry in zip(given, pages, (*pages[1:], length), strict=True))


def _page(page: Json, start: int, end: int) -> PageLayout:
    size, turn = (page["width"], page["height"]), page.get("turn", 0)
    sized = all(type(side) in (int, float) and 0 < side < 1e9 for side in size)
    if not (sized and type(turn) is int and isinstance(page["words"], list)):
        raise InputError(_BAD_LAYOUT)
    words = []
    for row in page["words"]:
        if not (isinstance(row, list) and len(row) == 7 and all(type(value) is int for value in row[:3])):
            raise InputError(_BAD_LAYOUT)
        if not (start <= row[0] < row[1] <= end and 0 <= row[2] < 2**31 and _are_shares(row[3:])):
            raise InputError(_BAD_LAYOUT)
        words.append(WordBox(*row))
        start = row[1]
    return PageLayout(*size, tuple(words), turn % 4)


def boxes_from_json(value: Any) -> tuple[Box, ...]:
    """Boxes of another shape are some other tool's, and are passed over as any unknown key of a span is."""
    if not (isinstance(value, list) and all(isinstance(box, dict) for box in value)):
        return ()
    boxes = tuple(Box(*(box.get(key) for key in Box._fields)) for box in value)
    return (
        boxes if all(type(box.page) is int and box.page > 0 and _are_shares(box[1:]) for box in boxes) else ()
    )


def _are_shares(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) and 0 <= value <= 1 for value in values)
