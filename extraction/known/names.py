"""Which document a row is about. People often leave out folders and extensions."""

from collections.abc import Callable, Collection, Iterable


def match(rows: Collection[str], documents: Iterable[str]) -> dict[str, str]:
    """For each document that has a row, that row's id."""
    own, ids = list(documents), set(rows)
    found = {id: id for id in own if id in ids}
    for shorten in (str.casefold, file_name, stem):
        left = _unique(ids.difference(found.values()), shorten)
        rowless = _unique((id for id in own if id not in found), shorten)
        found |= {rowless[short]: left[short] for short in left.keys() & rowless.keys()}
    return found


def file_name(id: str) -> str:
    return id.replace("\\", "/").rpartition("/")[2].casefold()


def stem(id: str) -> str:
    name = file_name(id)
    base, _, extension = name.rpartition(".")
    return base if base and extension.isalpha() else name


def _unique(ids: Iterable[str], shorten: Callable[[str], str]) -> dict[str, str]:
    """By short form, where only one has it."""
    groups: dict[str, list[str]] = {}
    for id in ids:
        groups.setdefault(shorten(id), []).append(id)
    return {short: group[0] for short, group in groups.items() if len(group) == 1}
