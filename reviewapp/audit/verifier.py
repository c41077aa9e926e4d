"""Checking an exported trail, a line at a time. It needs no Django, database or network."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import rfc8785

from reviewapp.audit import checkpoints
from reviewapp.audit.checkpoints import Checkpoint

GENESIS = "0" * 64
_START = b'{"event":'
_END = re.compile(rb',"hash":"([0-9a-f]{64})"(,"previous":"([0-9a-f]{64})","sequence":([1-9]\d{0,15})\})\Z')


class BrokenTrailError(Exception):
    """The message names the first bad event."""


class UnsignedTrailError(BrokenTrailError):
    """Its events are intact and in order from the first, but no checkpoint closes them."""


def is_excerpt(lines: Iterable[bytes]) -> bool:
    """Whether these are intact events in order, with gaps and no checkpoint: what a filtered export holds.

    Anyone can make such a file, so this explains why it cannot be verified, and proves nothing.
    """
    count, head, gaps = 0, GENESIS, False
    for line in filter(None, (line.removeprefix(b"\xef\xbb\xbf").strip() for line in lines)):
        try:
            sequence, previous, claimed, matches = _link_from_value(_parse(line, ""), "")
        except BrokenTrailError:
            return False
        if not matches or sequence <= count or (sequence == count + 1 and previous != head):
            return False
        count, head, gaps = sequence, claimed, gaps or sequence > count + 1
    return gaps


def verify(
    lines: Iterable[bytes],
    earlier: Checkpoint | None = None,
    keys: Collection[str] = (),
    *,
    as_exported: bool = False,
) -> Checkpoint:
    """Give the closing checkpoint of a whole trail, or raise BrokenTrailError.

    `keys` are the public keys to trust. Without any, it is the key of the `earlier` checkpoint. Without that
    either, any key will do, and the caller must tell the user which one it was.

    Any equal JSON verifies, unless the file must be `as_exported`, byte for byte.
    """
    if earlier:
        _check_signature(earlier, keys, "The earlier checkpoint")
        keys = keys or [earlier["public_key"]]
    count, head, closing = 0, GENESIS, None
    for number, written in enumerate(lines, 1):
        line = written.removeprefix(b"\xef\xbb\xbf").strip()
        if as_exported and (not line or written != line + b"\n"):
            raise BrokenTrailError(f"Line {number} was changed: it does not begin or end as it was written.")
        if not line:
            continue
        if closing:
            raise BrokenTrailError(f"Line {number} follows the closing checkpoint of event {count}.")
        where = f"Event {count + 1} (line {number})"
        link = _link_as_exported(line)
        if link is None:
            value = _parse(line, where)
            if isinstance(value, dict) and "signature" in value and "event" not in value:
                closing = _closing(value, count, head, keys)
                if as_exported and line != rfc8785.dumps(closing):
                    raise BrokenTrailError("The closing checkpoint was changed: it was written another way.")
                continue
            link = _link_from_value(value, where)
            if as_exported and link[3]:
                raise BrokenTrailError(f"{where} was changed: it says the same, but was written another way.")
        head = _follow(link, count, head, where)
        count += 1
        if earlier and earlier["sequence"] == count and earlier["hash"] != head:
            raise BrokenTrailError(
                f"{where} is not the one that the earlier checkpoint signed: the trail was rewritten at or "
                f"before it, or is not that of the project {earlier['project']}."
            )
    if closing is None:
        raise UnsignedTrailError(
            f"Event {count + 1} or the closing checkpoint is missing: the file was cut after event {count}, "
            "or was exported with a filter. Only an export with no filter is signed."
        )
    if earlier and earlier["sequence"] > count:
        raise BrokenTrailError(
            f"Event {count + 1} is missing: the trail ends at event {count}, but the checkpoint of "
            f"{earlier['at']} signed event {earlier['sequence']}. The trail was cut, or exported before then."
        )
    return closing


def loads(text: bytes) -> Any:
    """JSON with no repeated key, on whose value two readers could disagree."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return members

    return json.loads(text.decode("utf-8-sig"), object_pairs_hook=unique)


# An event's number, the hash of the one before it, its own hash, and whether that matches its content.
_Link = tuple[int, str, str, bool]


def _link_as_exported(line: bytes) -> _Link | None:
    """An untouched line is canonical already, so cutting out its hash leaves the bytes that were hashed."""
    end = _END.search(line, max(len(line) - 200, 0))
    if end and line.startswith(_START):
        claimed = end[1].decode()
        if hashlib.sha256(line[: end.start()] + end[2]).hexdigest() == claimed:
            return int(end[4]), end[3].decode(), claimed, True
    return None


def _parse(line: bytes, where: str) -> Any:
    try:
        return loads(line)
    except (ValueError, RecursionError):
        raise BrokenTrailError(
            f"{where} was damaged or cut: it is not valid JSON with unique keys."
        ) from None


def _link_from_value(value: Any, where: str) -> _Link:
    shaped = isinstance(value, dict) and value.keys() == {"event", "hash", "previous", "sequence"}
    if not shaped or type(value["sequence"]) is not int:
        raise BrokenTrailError(f"{where} was edited: it must have just event, hash, previous and sequence.")
    claimed = value.pop("hash")
    try:
        matches = hashlib.sha256(rfc8785.dumps(value)).hexdigest() == claimed
    except (ValueError, RecursionError):  # No canonical form, so it is nothing that was exported.
        matches = False
    return value["sequence"], value["previous"], claimed, matches


def _follow(link: _Link, count: int, head: str, where: str) -> str:
    sequence, previous, claimed, matches = link
    if sequence > count + 1:
        raise BrokenTrailError(f"{where} was removed or moved: event {sequence} stands in its place.")
    if sequence <= count:
        raise BrokenTrailError(
            f"{where} is displaced: an event numbered {sequence} was inserted or repeated."
        )
    if not matches:
        raise BrokenTrailError(f"{where} was edited: its content does not match its hash.")
    if previous != head:
        rival = f"it, or event {count}, was replaced" if count else "it does not begin a trail"
        raise BrokenTrailError(f"{where} is not linked to what comes before it: {rival}.")
    return claimed


def _closing(checkpoint: Checkpoint, count: int, head: str, keys: Collection[str]) -> Checkpoint:
    _check_signature(checkpoint, keys, f"The closing checkpoint, after event {count},")
    signed = checkpoint["sequence"]
    if signed > count:
        raise BrokenTrailError(f"Event {count + 1} is missing: the closing checkpoint signs event {signed}.")
    if signed < count:
        raise BrokenTrailError(f"Event {signed + 1} was added: the closing checkpoint signs event {signed}.")
    if checkpoint["hash"] != head:
        raise BrokenTrailError(
            f"Event {count} is not the one that the closing checkpoint signs: the trail was rewritten at or "
            "before it."
        )
    return checkpoint


def _check_signature(checkpoint: Checkpoint, keys: Collection[str], name: str) -> None:
    if not checkpoints.is_well_formed(checkpoint) or not checkpoints.is_signed(checkpoint):
        raise BrokenTrailError(f"{name} was edited: its signature does not hold.")
    if keys and checkpoint["public_key"] not in keys:
        raise BrokenTrailError(
            f"{name} is signed by an unknown key, {checkpoint['public_key']}. If the operator changed the "
            "signing key, give --key once for each key that you trust."
        )
