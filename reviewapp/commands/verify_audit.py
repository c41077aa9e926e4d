"""`spanreview verify-audit FILE`."""

import argparse
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from extraction.errors import InputError
from reviewapp.audit import checkpoints, verifier
from reviewapp.audit.former_inspections import Event
from reviewapp.audit.recount import Recount, fault_in_statement, passes_in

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
        "--inspections",
        action="store_true",
        help="also hold the statement of error and each passed inspection against the decisions in the trail",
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
        events = partial(_events, file, arguments.file)
        recounts = list(passes_in(events)) if arguments.inspections else []
        has_inspections = any(event["action"] == "inspection.opened" for _, event in events(b"inspection."))
        statement, is_sound = _statement(events, thorough=arguments.inspections)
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
    if statement:
        print(statement)
    for found in recounts:
        print(_in_words(found))
    if arguments.inspections and not recounts and (has_inspections or not statement):
        print("No inspection stands passed in this trail.")
    return int(not is_sound or any(found.fault for found in recounts))


def _events(file: IO[bytes], name: str, holding: bytes = b"") -> Iterator[tuple[int, Event]]:
    file.seek(0)
    links = (verifier.loads(line) for line in _lines(file, name) if holding in line and line.strip())
    return ((link["sequence"], link["event"]) for link in links if "event" in link)


def _statement(events: Callable[..., Iterator[tuple[int, Event]]], *, thorough: bool) -> tuple[str, bool]:
    """The latest statement of error in words, and whether it holds. A trail of an earlier release has
    none."""
    stated = [(at, event) for at, event in events(b'"proof"') if event["action"] == "export.started"]
    if not stated:
        return "", True
    sequence, event = stated[-1]
    if fault := fault_in_statement(event["data"], sequence, events if thorough else None):
        return f"The statement of error at event {sequence} does not hold. {fault}", False
    count, most = (event["data"]["unreviewed"][name] for name in ("count", "at_most_wrong"))
    said = (
        "it is not known how many are wrong"
        if most is None
        else f"at most {most:,} are wrong, with 95% confidence"
    )
    if not count:
        return "At the time of the export, no answer stood without a person having looked at it.", True
    return f"Of {count:,} answers that nobody had looked at by the time of the export, {said}.", True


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
