from typing import Any

from django import template
from django.urls import reverse

from reviewapp.documents.models import Original
from reviewapp.documents.originals.boxes import Placed, parts_of
from reviewapp.documents.originals.leaves import Leaf, crops, pages_between, with_pictures
from reviewapp.projects.models import Project

register = template.Library()

_LINES_AROUND = 3
_WIDTH = 1000  # Of a crop's drawing, in its own units.


@register.inclusion_tag("originals/still.html")
def still_crop(project: Project, document_id: int, span: Placed) -> dict[str, Any]:
    """A span boxed on its page, with no script. It is empty if the document has no pages to show."""
    leaves = crops(document_id, span.start, span.end, _LINES_AROUND) if with_pictures([document_id]) else []
    return {"crops": [_drawing(project, leaf, span) for leaf in leaves]}


def _drawing(project: Project, leaf: Leaf, span: Placed) -> dict[str, Any]:
    (top, bottom), height = leaf.band, _WIDTH / leaf.ratio
    address = reverse("page-picture", args=[project.slug, leaf.page.document_id, leaf.page.number])
    boxes = [
        (
            box.left * _WIDTH,
            (box.top - top) * height,
            (box.right - box.left) * _WIDTH,
            (box.bottom - box.top) * height,
        )
        for part in parts_of(span)
        for box in leaf.boxes(*part)
    ]
    return {
        "page": leaf.page.number,
        "picture": f"{address}?top={top}&bottom={bottom}",
        "size": (_WIDTH, round((bottom - top) * height, 1)),
        "boxes": [[round(number, 1) for number in box] for box in boxes],
    }


@register.simple_tag
def original_of(document_id: int) -> Original | None:
    return Original.objects.filter(document=document_id).first()


@register.simple_tag
def pages_of_section(document_id: int, start: int, end: int) -> list[Leaf]:
    """The pages that a section of the document view stands on, if they can be shown."""
    if not with_pictures([document_id]):
        return []
    return [Leaf(page) for page in pages_between(document_id, start - 1, end + 1).defer("text", "words")]
