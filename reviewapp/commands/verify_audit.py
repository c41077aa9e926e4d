"""`spanreview verify-audit FILE`."""

import argparse
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from extraction.errors import InputError
from reviewapp.audit import checkpoints, package_files, verifier
from reviewapp.audit.recount import Recount, passes_in
from reviewapp.audit.verification import Whole, check_file, check_package, outcome_of

MAX_CHECKPOINT = 2**16


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="an auditor's package, zipped or as a folder; a trail in JSON Lines; or - for standard input",
    )
    parser.add_argument(
        "--checkpoint",
        metavar="FILE",
        help="an earlier checkpoint, trail or package: the trail must continue it under the same key",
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
    with ExitStack() as stack:
        try:
            if arguments.file != "-" and Path(arguments.file).is_dir():
                whole = check_package(package_files.in_folder(Path(arguments.file)), earlier, keys)
            else:
                whole = check_file(
                    stack.enter_context(_opened(arguments.file)), arguments.file, earlier, keys
                )
        except verifier.BrokenTrailError as error:
            print(f"{outcome_of(error)}. {error}")
            return 1
        _say_what_is_proved(whole, earlier, is_pinned=bool(keys))
        return 0 if _recount(whole, thorough=arguments.inspections) else 1


def _say_what_is_proved(whole: Whole, earlier: checkpoints.Checkpoint | None, *, is_pinned: bool) -> None:
    closing = whole.closing
    print(
        f"Whole: {closing['sequence']} events of {closing['project']}, signed at {closing['at']} "
        f"by the key {closing['public_key']}."
    )
    for sentence in whole.in_words():
        print(sentence)
    if earlier:
        print(f"It continues the checkpoint of {earlier['at']}, at event {earlier['sequence']}.")
        return
    if not is_pinned:
        print(
            "The key was read from the file itself, and a forger could sign with a key of their own. "
            "Take the site's key from its page for checking a package, and give it as --key.",
            file=sys.stderr,
        )
    print("Only an earlier --checkpoint shows that it was not rewritten whole.", file=sys.stderr)


def _recount(whole: Whole, *, thorough: bool) -> bool:
    """Print the statement of error and the passed inspections, and give whether they all hold."""
    events = whole.trail.events
    recounts = list(passes_in(events)) if thorough else []
    statement, is_sound = whole.statement(thorough=thorough)
    if statement:
        print(statement)
    for found in recounts:
        print(_in_words(found))
    if thorough and not recounts:
        has_inspections = any(event["action"] == "inspection.opened" for _, event in events(b"inspection."))
        if has_inspections or not statement:
            print("No inspection stands passed in this trail.")
    return is_sound and not any(found.fault for found in recounts)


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


def _end_of(file: IO[bytes]) -> bytes:
    return b"".join(deque(iter(lambda: file.read(MAX_CHECKPOINT), b""), maxlen=2)).strip()


def _read_checkpoint(path: str) -> checkpoints.Checkpoint:
    end = b""
    with _opened(path) as file, suppress(verifier.BrokenTrailError):
        if not package_files.is_zip(file):
            end = _end_of(file)
        else:
            for packed in (own for own in package_files.in_zip(file) if own.name == package_files.CHECKPOINT):
                with packed.open() as inner:
                    end = _end_of(inner)
    for text in (end, end.rpartition(b"\n")[2]):
        with suppress(ValueError, RecursionError):
            # One that was tampered with is for the verifier to report.
            if isinstance(value := verifier.loads(text), dict) and "signature" in value:
                return value
    raise InputError(f"{path} holds no checkpoint. Give an earlier checkpoint, trail or package.")
