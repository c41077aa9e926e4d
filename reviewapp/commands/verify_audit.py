"""`spanreview verify-audit FILE`."""

import argparse
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from extraction.errors import InputError
from reviewapp.audit import checkpoints, verifier
from reviewapp.audit.recount import Event, Recount, passes_in, recount

MAX_LINE = 2**29
MAX_CHECKPOINT = 2**16


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="an exported trail in JSON Lines, or - for standard input"
    )
    parser.add_argument(
        "--checkpoint",
        metavar="FILE",
        help="an earlier checkpoint or export: the trail must continue it under the same key",
    )
    parser.add_argument(
        "--key", action="append", default=[], metavar="HEX", help="a public key to trust; may be repeated"
    )
    parser.add_argument(
        "--inspections", action="store_true", help="also work out each passed inspection again from the trail"
    )


def run(arguments: argparse.Namespace) -> int:
    keys = [key.lower() for key in arguments.key]
    if not all(re.fullmatch("[0-9a-f]{64}", key) for key in keys):
        raise InputError("--key takes 64 hex digits: the public_key of a checkpoint that you trust.")
    earlier = _read_checkpoint(arguments.checkpoint) if arguments.checkpoint else None
    with _opened(arguments.file) as file:
        try:
            closing = verifier.verify(_lines(file, arguments.file), earlier, keys)
        except verifier.UnsignedTrailError as error:
            print(f"Incomplete. {error}")
            return 1
        except verifier.BrokenTrailError as error:
            file.seek(0)
            if verifier.is_excerpt(_lines(file, arguments.file)):
                raise InputError(
                    f"{arguments.file} has only some of the events and no closing checkpoint, as a filtered "
                    "export does, so it proves nothing. Export the trail with no filter, and verify that."
                ) from None
            print(f"Broken. {error}")
            return 1
        recounts = _recounts(file, arguments.file) if arguments.inspections else []
    print(
        f"Whole: {closing['sequence']} events of {closing['project']}, signed at {closing['at']} "
        f"by the key {closing['public_key']}."
    )
    if earlier:
        print(f"It continues the checkpoint of {earlier['at']}, at event {earlier['sequence']}.")
    else:
        unproved = "" if keys else "The key was read from the file itself, so check it or give --key. "
        print(
            f"{unproved}Only an earlier --checkpoint shows that it was not rewritten whole.", file=sys.stderr
        )
    for found in recounts:
        print(_in_words(found))
    if arguments.inspections and not recounts:
        print("No inspection stands passed in this trail.")
    return int(any(found.fault for found in recounts))


def _recounts(file: IO[bytes], name: str) -> list[Recount]:
    def events() -> Iterator[tuple[int, Event]]:
        file.seek(0)
        links = (verifier.loads(line) for line in _lines(file, name) if line.strip())
        return ((link["sequence"], link["event"]) for link in links if "event" in link)

    return [recount(terms, passed_at, events()) for terms, passed_at in passes_in(events())]


def _in_words(found: Recount) -> str:
    terms = found.terms
    if found.fault:
        return f"Inspection {terms['inspection']} does not hold. {found.fault}"
    return (
        f"Inspection {terms['inspection']} holds: {found.wrong} of {found.checked} checks were wrong, so at "
        f"most {terms['max_error'] * 100:g}% of {terms['population']:,} spans were, with "
        f"{terms['confidence'] * 100:g}% confidence."
    )


@contextmanager
def _opened(path: str) -> Iterator[IO[bytes]]:
    """A file that can be read twice. A pipe is copied into one."""
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        if file.seekable():
            yield file
            return
        with TemporaryFile() as copy:
            copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def _lines(file: IO[bytes], name: str) -> Iterator[bytes]:
    first = file.readline(MAX_LINE)
    if first.removeprefix(b"\xef\xbb\xbf").startswith(b"sequence,at,"):
        raise InputError(f"{name} is the CSV export, which is for reading. Verify the JSON Lines export.")
    yield first
    yield from iter(lambda: file.readline(MAX_LINE), b"")


def _read_checkpoint(path: str) -> checkpoints.Checkpoint:
    with open(path, "rb") as file:
        end = b"".join(deque(iter(lambda: file.read(MAX_CHECKPOINT), b""), maxlen=2)).strip()
    for text in (end, end.rpartition(b"\n")[2]):
        with suppress(ValueError, RecursionError):
            # One that was tampered with is for the verifier to report.
            if isinstance(value := verifier.loads(text), dict) and "signature" in value:
                return value
    raise InputError(f"{path} holds no checkpoint. Give one from the Audit page, or an earlier export.")
