"""A schema's fields as the tree that an admin sees, and changing one place in it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from extraction.records.shapes import Shape

NO_FIELDS = Shape("group", nullable=False)


class Node(NamedTuple):
    name: str  # Its path, such as `lines[].amount`.
    shape: Shape
    depth: int

    @property
    def holds_fields(self) -> bool:
        return self.shape.kind in ("group", "table")


def nodes(shape: Shape, name: str = "", depth: int = 0) -> Iterator[Node]:
    """All that is in a group or a table, each before its own parts."""
    name, group = _group_of(name, shape)
    for own, part in group.named_parts(name):
        node = Node(own, _as_shown(part), depth)
        yield node
        if node.holds_fields:
            yield from nodes(part, own, depth + 1)


def find(root: Shape, name: str) -> Node | None:
    """The empty name is the root's."""
    return next((node for node in nodes(root) if node.name == name), None) if name else Node("", root, -1)


def name_inside(parent: Node, key: str) -> str:
    name, _ = _group_of(parent.name, parent.shape)
    return f"{name}.{key}" if name else key


def with_added(root: Shape, parent: Node, new: Shape) -> Shape:
    name, group = _group_of(parent.name, parent.shape)
    return with_changed(root, name, replace(group, parts=(*group.parts, new)))


def with_changed(root: Shape, name: str, new: Shape | None) -> Shape:
    """None removes it, and with it any group or table that is left empty."""
    return _changed(root, "", lambda own, shape: new if own == name else shape) or NO_FIELDS


def _changed(shape: Shape, name: str, change: Callable[[str, Shape], Shape | None]) -> Shape | None:
    if (new := change(name, shape)) is not shape or not shape.parts:
        return new
    parts = tuple(filter(None, (_changed(part, own, change) for own, part in shape.named_parts(name))))
    return replace(shape, parts=parts) if parts else None


def _group_of(name: str, shape: Shape) -> tuple[str, Shape]:
    """A table's columns are the fields of its row."""
    return next(shape.named_parts(name)) if shape.kind == "table" else (name, shape)


def _as_shown(shape: Shape) -> Shape:
    """A table of bare figures is shown as a list. Both are written as the same JSON Schema."""
    if shape.kind != "table" or (item := shape.parts[0]).kind == "group":
        return shape
    return replace(shape, kind="set", parts=(), value_type=item.value_type, item_limits=item.limits)
