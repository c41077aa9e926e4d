"""Checking a trail or a package that someone hands in, for the command and for the page alike.

It needs no Django, database or network.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

from extraction.errors import InputError
from reviewapp.audit import manifest, package_files, verifier
from reviewapp.audit.checkpoints import Checkpoint
from reviewapp.audit.former_inspections import Event
from reviewapp.audit.package_files import TRAIL, PackedFile, UncheckedPackageError
from reviewapp.audit.recount import fault_in_statement
from reviewapp.audit.verifier import BrokenTrailError, UnsignedTrailError

MAX_LINE = 2**29


@dataclass(frozen=True)
class Trail:
    """A trail's file, which can be read again and again."""

    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def lines(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(partial(file.readline, MAX_LINE), b"")

    def events(self, holding: bytes = b"") -> Iterator[tuple[int, Event]]:
        links = (verifier.loads(line) for line in self.lines() if holding in line and line.strip())
        return ((link["sequence"], link["event"]) for link in links if "event" in link)


@dataclass(frozen=True)
class Whole:
    """What passed the check. Whether to trust the key of its checkpoint is the caller's question."""

    trail: Trail
    closing: Checkpoint
    files: int = 0  # Of a package, as are the next two.
    as_of: int = 0  # The last event that its files reflect.
    litter: Sequence[str] = ()

    def in_words(self) -> list[str]:
        """What is to be said of a package."""
        if not self.files:
            return []
        said = [f"All {self.files:,} files of the package are as they were made, at event {self.as_of}."]
        if self.litter:
            names = ", ".join(sorted({ascii(name.rpartition("/")[2][:60]) for name in self.litter})[:10])
            said.append(f"Passed over, as a computer's own files that are no part of it: {names}.")
        return said

    def statement(self, *, thorough: bool = False) -> tuple[str, bool]:
        """The latest statement of error in words, and whether it holds. A trail of 0.2.0 has none."""
        proved = (pair for pair in self.trail.events(b'"proof"') if "proof" in pair[1]["data"])
        exports = (pair for pair in proved if pair[1]["action"].startswith("export."))
        if not (latest := deque(exports, maxlen=1)):
            return "", True
        sequence, data = latest[0][0], latest[0][1]["data"]
        events = self.trail.events if thorough else None
        if fault := fault_in_statement(data, data.get("as_of", sequence), events):
            return f"The statement of error at event {sequence} does not hold. {fault}", False
        count, most = data["unreviewed"]["count"], data["unreviewed"]["at_most_wrong"]
        others = _other_unreviewed(data)
        if not count:
            return f"At the time of the export, no value stood accepted automatically.{others}", True
        said = (
            "it is not known how many are wrong"
            if most is None
            else f"at most {most:,} are wrong, with 95% confidence"
        )
        return f"Of {count:,} values that stood accepted automatically at the export, {said}.{others}", True


def _other_unreviewed(exported: dict[str, Any]) -> str:
    """The values that nobody reviewed and that the statement does not cover. Only a package counts them."""
    said = ""
    if known := exported.get("known"):
        said += f" {known:,} had been imported as known, with no review."
    if waiting := exported.get("waiting"):
        said += f" The review was not finished: {waiting:,} still waited for a person."
    return said


def outcome_of(error: BrokenTrailError) -> str:
    if isinstance(error, UnsignedTrailError):
        return "Incomplete"
    return "Not checked" if isinstance(error, UncheckedPackageError) else "Broken"


def check_file(
    file: IO[bytes], name: str, earlier: Checkpoint | None = None, keys: Collection[str] = ()
) -> Whole:
    """Raise BrokenTrailError unless it is whole, or InputError if it is of a kind that proves nothing.

    The file must be seekable, and stay open while the result is used. See `verifier.verify` for the keys.
    """
    if package_files.is_zip(file) or name.lower().endswith(".zip"):
        return check_package(package_files.in_zip(file), earlier, keys)
    beginning = file.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    if beginning.startswith(b"sequence,at,"):
        raise InputError(f"{name} is the CSV export, which is for reading. Verify the JSON Lines export.")
    if beginning.startswith((b"<", b"%PDF")):
        raise InputError(f"{name} is neither a package nor a trail. Give the whole zip that it came in.")
    trail = Trail(name, partial(_rewound, file))
    try:
        return Whole(trail, verifier.verify(trail.lines(), earlier, keys))
    except BrokenTrailError as error:
        if not isinstance(error, UnsignedTrailError) and verifier.is_excerpt(trail.lines()):
            raise InputError(
                f"{name} has only some of the events and no closing checkpoint, as a filtered "
                "export does, so it proves nothing. Export the trail with no filter, and verify that."
            ) from None
        raise


def check_package(
    files: Sequence[PackedFile], earlier: Checkpoint | None = None, keys: Collection[str] = ()
) -> Whole:
    trail = Trail(TRAIL, manifest.trail_of(files).open)
    last: deque[bytes] = deque(maxlen=2)  # The event that vouches, and the checkpoint.

    def lines() -> Iterator[bytes]:
        for line in trail.lines():
            last.append(line)
            yield line

    try:
        whole = Whole(trail, verifier.verify(lines(), earlier, keys, as_exported=True))
    except BrokenTrailError as error:
        raise BrokenTrailError(f"{TRAIL}: {error}") from None
    vouching = _vouching(last[0])
    count = manifest.check_files(files, vouching["manifest"], whole.closing)
    litter = [file.name for file in files if file.is_litter]
    return replace(whole, files=count, as_of=vouching["as_of"], litter=litter)


def _vouching(line: bytes) -> dict[str, Any]:
    try:
        event = verifier.loads(line)["event"]
        if event["action"] == "export.finished" and type(event["data"]["as_of"]) is int:
            return {name: event["data"][name] for name in ("manifest", "as_of")}
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise BrokenTrailError(
        f"{TRAIL} is whole, but is not this package's: its last event vouches for no files."
    )


@contextmanager
def _rewound(file: IO[bytes]) -> Iterator[IO[bytes]]:
    file.seek(0)
    yield file
