"""How a trail vouches for a package: its last event holds the hash of a list of the files' hashes.

The list stays out of the trail, which can never be erased. It is salted, so that its hash confirms no guess
at an erased document. docs/reference/audit.md gives the format.
"""

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import rfc8785

from reviewapp.audit.checkpoints import Checkpoint
from reviewapp.audit.package_files import CHECKPOINT, MANIFEST, MAX_LIST_BYTES, TRAIL, PackedFile
from reviewapp.audit.verifier import BrokenTrailError

FORMAT = "spanreview-package-1"
MAX_NAMED = 50  # Files that are at fault.

Listing = Mapping[str, Mapping[str, Any]]  # By each file's name, its `size` and its `sha256`.


class BrokenPackageError(BrokenTrailError):
    def __init__(self, faults: Sequence[str]) -> None:
        more = len(faults) - MAX_NAMED
        self.faults = [*faults[:MAX_NAMED], *([f"And {more:,} more faults."] if more > 0 else [])]
        super().__init__("\n".join(self.faults))


def written(files: Listing) -> bytes:
    return json.dumps({"format": FORMAT, "salt": secrets.token_hex(16), "files": files}, indent=1).encode()


def trail_of(files: Sequence[PackedFile]) -> PackedFile:
    """A name that is there twice could be checked in one copy, and unzipped as the other."""
    counts = Counter(file.name for file in files if not file.is_litter)
    faults = [f"{_shown(name)} is in the package {n} times." for name, n in counts.items() if n > 1]
    if not counts.keys() & {TRAIL, MANIFEST}:
        faults.append(f"This is not an auditor's package: it has neither {TRAIL} nor {MANIFEST}.")
    elif TRAIL not in counts:
        faults.append(f"{TRAIL} is missing, so nothing vouches for the other files.")
    if faults:
        raise BrokenPackageError(faults)
    return next(file for file in files if file.name == TRAIL)


def check_files(files: Sequence[PackedFile], vouched: str, closing: Checkpoint) -> int:
    """Give how many files there are, or raise BrokenPackageError. `vouched` is the manifest's hash."""
    present = {file.name: file for file in files}
    signed = rfc8785.dumps(closing) + b"\n"
    wanted = {
        **_listing(present.get(MANIFEST), vouched),
        CHECKPOINT: {"size": len(signed), "sha256": hashlib.sha256(signed).hexdigest()},
    }
    faults = list(_faults(present, wanted))
    if faults:
        raise BrokenPackageError(faults)
    return len(wanted) + 2


def _listing(manifest: PackedFile | None, vouched: str) -> Listing:
    if manifest is None:
        raise BrokenPackageError([f"{MANIFEST} is missing, so the other files cannot be checked."])
    with manifest.open() as file:
        text = file.read(MAX_LIST_BYTES)
    if len(text) != manifest.size or hashlib.sha256(text).hexdigest() != vouched:
        raise BrokenPackageError([f"{MANIFEST} was changed, so the other files cannot be checked."])
    try:
        listed = json.loads(text)
        if listed["format"] == FORMAT:
            return {
                name: {key: own[key] for key in ("size", "sha256")} for name, own in listed["files"].items()
            }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise BrokenPackageError([f"{MANIFEST} is not in the format {FORMAT}. A later release may read it."])


def _faults(present: Mapping[str, PackedFile], wanted: Listing) -> Iterator[str]:
    for name, listed in wanted.items():
        if name not in present:
            yield f"{_shown(name)} is missing."
        elif present[name].size != listed["size"] or _digest(present[name]) != listed["sha256"]:
            hint = " Saving it in a spreadsheet program is enough to do that." * name.endswith(".xlsx")
            yield f"{_shown(name)} was changed.{hint}"
    for name, file in present.items():
        if name not in wanted and name not in (TRAIL, MANIFEST) and not file.is_litter:
            yield f"{_shown(name)} was added: the trail does not vouch for it."


def _digest(packed: PackedFile) -> str | None:
    try:
        with packed.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload, no-any-return]
    except BrokenTrailError:
        return None


def _shown(name: str) -> str:
    """A name is someone else's text, and must not write a line of its own on a terminal."""
    return name[:200] if name.isprintable() else ascii(name[:200])
