"""The files of a folder or a zip, read one after another."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import BinaryIO

from extraction.formats.annotations import brat
from extraction.formats.detection import extension
from extraction.formats.diskmap import DiskMap
from extraction.formats.notices import with_notices
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.registry import BY_EXTENSION, FORMATS
from extraction.formats.source import Items, ReadOptions, Source

Opener = Callable[[str], AbstractContextManager[BinaryIO]]

_BRAT_SETTINGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")


def read_member(
    prefix: str,
    name: str,
    text: str | None,
    open_: Opener,
    options: ReadOptions,
    read: Callable[[Source], Items],
    holder: Source | None = None,
) -> Items:
    """One file or, with the name of its `text`, one of brat's pairs."""
    with open_(name) as file:
        source = Source(file, prefix + name, options, id=name, holder=holder)
        if text is None:
            yield from read(source)
        else:
            with open_(text) as beside:
                pair = brat.read_pair(source, Source(beside, prefix + text, options, id=text))
                yield from with_notices(source, FORMATS["brat"], pair)


def read_members(
    prefix: str,
    names: DiskMap | Collection[str],
    open_: Opener,
    options: ReadOptions,
    read: Callable[[Source], Items],
    holder: Source | None = None,
) -> Items:
    """The named files of a folder, or of their `holder`. One that is unusable does not stop the rest."""
    present = names if options.format in (None, "brat", "zip") else ()
    options = replace(options, format=None) if options.format in ("brat", "zip") else options
    for name in names:
        stem, kind = name[: -len(".txt")], extension(name)
        if any(map(is_hidden, name.split("/"))):
            continue
        if name.rpartition("/")[2] in _BRAT_SETTINGS or (name == f"{stem}.txt" and f"{stem}.ann" in present):
            continue
        if kind not in BY_EXTENSION and not options.format and not name.lower().endswith("winmail.dat"):
            yield unknown_kind(prefix + name)
            continue
        text = f"{stem}.txt" if name == f"{stem}.ann" and f"{stem}.txt" in present else None
        try:
            yield from read_member(prefix, name, text, open_, options, read, holder)
        except UnusableFile as error:
            yield error.problem
        except OSError as error:
            yield FileProblem(shown(prefix + name), None, f"the file cannot be read: {error.strerror}.")


def unknown_kind(name: str) -> FileProblem:
    return FileProblem(shown(name), None, "this kind of file is not read.", refused=False, skipped=True)


def shown(name: str) -> str:
    return name.encode(errors="replace").decode()


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) and name not in (".", "..")
