"""A file, a folder or standard input, read whatever its format."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, BinaryIO, cast

from extraction.formats import limits
from extraction.formats.detection import detect
from extraction.formats.diskmap import DiskMap
from extraction.formats.documents.tables import Table
from extraction.formats.members import is_hidden, read_member, read_members, shown
from extraction.formats.notices import with_notices
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.registry import FORMATS, load
from extraction.formats.source import Items, ReadOptions, Source
from extraction.formats.worksheets import Worksheet

_DETECT = ReadOptions()


def read(file: BinaryIO, name: str, options: ReadOptions = _DETECT) -> Items:
    """Stream a seekable file's documents and problems. Raises InputError if the whole file is unusable."""
    return read_source(Source(file, name, options))


def read_path(path: str | Path, options: ReadOptions = _DETECT) -> Items:
    """The same for a file, a folder, or "-" for standard input."""
    name = str(path)
    if name != "-" and os.path.isdir(name):
        yield from _folder(Path(name), options)
    elif pair := _brat_pair(Path(name), options):
        folder = Path(name).parent
        prefix = f"{folder}/".removeprefix("./")
        yield from read_member(prefix, *pair, lambda n: (folder / n).open("rb"), options, read_source)
    elif name == "-":
        with _spooled(sys.stdin.buffer) as file:
            yield from read(file, "standard input", options)
    else:
        with open(name, "rb") as opened:
            if opened.seekable():
                yield from read(opened, name, options)
            else:
                with _spooled(opened) as file:
                    yield from read(file, name, options)


def preview(file: BinaryIO, name: str, options: ReadOptions = _DETECT) -> Table | None:
    """The head of a table of documents. None for any file that has no columns to choose."""
    source = Source(file, name, options)
    try:
        reader = load(FORMATS[detect(source)].reader)
        return reader.preview(source) if hasattr(reader, "preview") else None
    finally:
        file.seek(0)


def read_worksheets(
    file: BinaryIO, name: str, encoding: str | None = None
) -> tuple[list[Worksheet], list[FileProblem]]:
    """A table that holds no documents, and what there is to know about it. Raises UnusableFile."""
    source = Source(file, name, ReadOptions(text_column="id", encoding=encoding))
    format = detect(source)
    if format not in ("xlsx", "csv", "tsv", "text", "conll"):  # Lines of few words look like CoNLL.
        raise source.unusable("this is not a table. Save it as CSV or XLSX.")
    reader = load(FORMATS["xlsx" if format == "xlsx" else "csv"].reader)
    return [sheet for sheet in reader.read_worksheets(source) if sheet.rows], source.notices


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[BinaryIO]:
    with SpooledTemporaryFile(1 << 22) as file:
        shutil.copyfileobj(stream, file)
        yield cast(BinaryIO, file)


def read_source(source: Source) -> Items:
    """The same for a `Source`, such as one that a reader found inside its own file."""
    source.file.seek(0, os.SEEK_END)
    if source.file.tell() > limits.MAX_FILE_BYTES:
        raise source.unusable(
            f"the file is larger than the limit of {limits.MAX_FILE_BYTES:,} bytes. Split it."
        )
    format = FORMATS[detect(source)]
    source.read_inner = read_source
    yield from with_notices(source, format, load(format.reader).read(source))


def _brat_pair(path: Path, options: ReadOptions) -> tuple[str, str] | None:
    wanted = options.format == "brat" or (path.suffix == ".ann" and not options.format)
    if wanted and path.name and path.with_suffix(".ann").is_file() and path.with_suffix(".txt").is_file():
        return path.with_suffix(".ann").name, path.with_suffix(".txt").name
    return None


def _walk(folder: Path, prefix: str, names: DiskMap) -> Iterator[FileProblem]:
    """Add each file's name. `os.walk` and `Path.rglob` would hold a list of them."""
    with os.scandir(folder / prefix) as entries:
        for entry in entries:
            if is_hidden(entry.name):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from _walk(folder, f"{prefix}{entry.name}/", names)
                    continue
                is_file = entry.is_file()
            except OSError as error:
                yield FileProblem(shown(entry.path), None, f"it cannot be read: {error.strerror}.")
                continue
            if is_file:
                names.add(prefix + entry.name)
            else:
                message = "this is not a file, and links to folders are not followed."
                yield FileProblem(shown(entry.path), None, message, refused=False)


def _folder(folder: Path, options: ReadOptions) -> Items:
    with DiskMap() as names:
        yield from _walk(folder, "", names)
        if not any(names):
            raise UnusableFile(shown(str(folder)), "the folder holds no files.")
        yield from read_members(
            f"{folder}/", names, lambda name: (folder / name).open("rb"), options, read_source
        )
