"""One file being read: its bytes as text, and the notices that it has earned."""

import codecs
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import BinaryIO, TextIO

from extraction.errors import InputError
from extraction.formats import jsontypes, limits
from extraction.formats.offsets import OFFSET_UNITS
from extraction.formats.pagetext import PageText
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.registry import READERS
from extraction.spans import Document

Items = Iterator[Document | FileProblem]

# Decoding gives every lone surrogate as U+D800, which leaves this one free to mark an undecodable byte.
BAD_BYTE = "\udcff"
ENCODING_ADVICE = "Save the file as UTF-8, or name its encoding (--encoding)."

_BLOCK = 1 << 18
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # Given more to choose from, the library reads £ as Ł.
_CONTROLS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return "\ud800", codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeError:
        return BAD_BYTE, error.end


codecs.register_error("spanreview.mark", _mark)


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What a file cannot say for itself. Whatever is None is detected."""

    format: str | None = None
    offsets: str | None = None
    encoding: str | None = None
    text_column: str | None = None  # Or the key, in JSON.
    id_column: str | None = None
    truth: bool = False  # Take the file's human annotations, not its predictions.
    ignore_spans: bool = False
    _: KW_ONLY
    on_page: Callable[[str, int, int], None] | None = (
        None  # Told a file's name, pages read by OCR, and total.
    )
    originals: bool = False  # Give each document that is a whole file its `original`.
    scans: Mapping[int, PageText] | None = None  # Scanned pages, read elsewhere. See documents.scans.

    def __post_init__(self) -> None:
        if self.format and self.format not in READERS:
            raise InputError(f"{self.format!r} is not a format that can be read. Use {', '.join(READERS)}.")
        if self.offsets and self.offsets not in OFFSET_UNITS:
            raise InputError(f"{self.offsets!r} is not a unit of offsets. Use {', '.join(OFFSET_UNITS)}.")
        if self.encoding:
            try:
                "text".encode(self.encoding).decode(self.encoding, "replace")
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"{self.encoding!r} is not an encoding. Use a name such as utf-8, cp1252 or shift_jis."
                ) from None


@dataclass
class Unpacked:
    """How much has been unpacked, which a file shares with the files inside it."""

    size: int = 0


class Source:
    """A file for a reader. One that was taken out of another, such as a zip, names that as its `holder`."""

    # Reads a file that was found inside this one, whatever its format. It is set by whoever calls a reader.
    read_inner: Callable[["Source"], Items]

    def __init__(
        self,
        file: BinaryIO,
        name: str,
        options: ReadOptions,
        id: str | None = None,
        holder: "Source | None" = None,
    ) -> None:
        self.depth: int = holder.depth + 1 if holder else 0
        self.attachment_depth: int = holder.attachment_depth if holder else 0
        self.unpacked: Unpacked = holder.unpacked if holder else Unpacked()
        self.file = file
        self.name = jsontypes.UNSTORABLE.sub("\ufffd", name)
        self.options = options
        self.id = id or re.split(r"[/\\]", self.name)[-1]  # For a file that is one document.
        self.is_member = id is not None  # It was met in a folder, a zip or an email, and not asked for.
        self.notices: list[FileProblem] = []
        self._noted: set[str] = set()

    def attached(self, file: BinaryIO, name: str) -> "Source":
        """A file that came with this email. The options for the upload's format and spans are not for it."""
        own = self.options
        options = ReadOptions(
            ignore_spans=True, on_page=own.on_page, originals=own.originals, scans=own.scans
        )
        inner = Source(file, f"{self.name}/{name}", options, f"{self.id}/{name}", self)
        inner.depth, inner.attachment_depth = self.depth, self.attachment_depth + 1
        inner.read_inner = self.read_inner
        return inner

    def note(self, message: str, line: int | None = None) -> None:
        """Give a notice once, at the first line that earns it."""
        if message not in self._noted:
            self._noted.add(message)
            self.notices.append(FileProblem(self.name, line, message, refused=False))

    def score(self, value: object, line: int) -> float | None:
        """Another tool's score as a confidence. It need not be a probability, so it refuses no span."""
        try:
            return jsontypes.confidence(value, "score")
        except InputError:
            self.note("scores that are not numbers from 0 to 1 were left out.", line)
            return None

    def problem(self, line: int | None, message: str) -> FileProblem:
        return FileProblem(self.name, line, message.encode(errors="replace").decode().replace("\0", "\ufffd"))

    def unusable(self, message: str, line: int | None = None) -> UnusableFile:
        return UnusableFile(self.name, self.problem(line, message).message, line)

    def head(self, size: int) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        """The file as a zip, which office files are too, held to the limits."""
        try:
            try:
                # macOS and `zip` write names in UTF-8 without saying so.
                archive = zipfile.ZipFile(self.file, metadata_encoding="utf-8")
            except UnicodeError:
                archive = zipfile.ZipFile(self.file)
            entries = archive.infolist()
            if sum(entry.compress_size for entry in entries) > self.file.seek(0, io.SEEK_END):
                raise zipfile.BadZipFile  # Files share their bytes, which would be unpacked over and over.
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
            raise self.unusable("the file is damaged or was cut short. Save or download it again.") from None
        if len(entries) > limits.MAX_ARCHIVE_FILES:
            raise self.unusable(
                f"it holds more than the limit of {limits.MAX_ARCHIVE_FILES:,} files. Split it."
            )
        self.unpacked.size += sum(entry.file_size for entry in entries)
        if self.unpacked.size > limits.MAX_UNPACKED_BYTES:
            raise self.unusable(f"it unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES:,} bytes.")
        return archive

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            name = codecs.lookup(self.options.encoding).name
            return "utf-8-sig" if name == "utf-8" else name
        if not self.foreign_bytes:
            return "utf-8-sig"
        from charset_normalizer import from_bytes

        match = from_bytes(self.foreign_bytes, cp_isolation=_ENCODINGS).best()
        name = codecs.lookup(match.encoding if match else "utf-8").name
        if name == "cp1252":
            self.note(
                "the file is not UTF-8, and was read as Windows-1252. If that is wrong, use --encoding."
            )
        return "utf-8-sig" if name == "utf-8" else name  # Lines that are not UTF-8 are then named.

    @cached_property
    def foreign_bytes(self) -> bytes:
        """The file's first block that is not UTF-8, if it has one. A file may be too large to hold whole."""
        decoder = codecs.getincrementaldecoder("utf-8")("surrogatepass")
        self.file.seek(0)
        while block := self.file.read(_BLOCK):
            try:
                decoder.decode(block, final=len(block) < _BLOCK)
            except UnicodeError:
                return block
        return b""

    @contextmanager
    def open(self, newline: str = "") -> Iterator[TextIO]:
        """The text from its start, with line ends as they are. The caller looks out for `BAD_BYTE`."""
        encoding = self.encoding
        self.file.seek(0)
        stream = io.TextIOWrapper(self.file, encoding, errors="spanreview.mark", newline=newline)
        try:
            yield stream
        except UnicodeError:
            raise self.unusable(f"the file is not valid {encoding}. {ENCODING_ADVICE}") from None
        finally:
            if not self.file.closed:
                stream.detach()

    def sample(self) -> str:
        with self.open() as stream:
            return stream.read(1 << 16).lstrip("\ufeff")

    def check_is_text(self) -> None:
        head = self.sample()[:4096]
        if len(_CONTROLS.findall(head)) > max(4, len(head) // 20):
            raise self.unusable(
                "this is not a text file. Use text, HTML, DOCX, PDF, an image, email, CSV, XLSX, JSON or a "
                "zip. If it is text, such as UTF-16 with no byte order mark, name its encoding (--encoding)."
            )

    def lines(self) -> Iterator[str]:
        """Each line with its end. One that is too long comes cut short, just past the limit."""
        limit = limits.MAX_RECORD_CHARACTERS
        with self.open() as stream:
            while line := stream.readline(limit + 1):
                yield line
                while len(line) > limit and line[-1] not in "\r\n":
                    line = stream.readline(limit + 1)

    def text(self, limit: int | None = None) -> str:
        limit = limit or limits.MAX_DOCUMENT_CHARACTERS
        with self.open() as stream:
            text = stream.read(limit + 1)
        if len(text) > limit:
            raise self.unusable(f"the file has more than {limit:,} characters, which is the limit. Split it.")
        if BAD_BYTE in text:
            raise self.unusable(self.undecodable(), text.count("\n", 0, text.index(BAD_BYTE)) + 1)
        return text

    def undecodable(self) -> str:
        return f"some bytes are not valid {self.encoding.removesuffix('-sig').upper()}. {ENCODING_ADVICE}"
