"""Signed statements of where a trail ended. No Django here: docs/reference/audit.md gives the format."""

import re
from datetime import UTC, datetime
from typing import Any

import rfc8785

FORMAT = "spanreview-checkpoint-1"
_HEX_LENGTHS = {"hash": 64, "public_key": 64, "signature": 128}
_KEYS = {"at", "format", "project", "sequence", *_HEX_LENGTHS}

Checkpoint = dict[str, Any]


def sign(seed: bytes, project: str, sequence: int, head: str, at: datetime) -> Checkpoint:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.from_private_bytes(seed)
    statement: Checkpoint = {
        "at": at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z"),
        "format": FORMAT,
        "hash": head,
        "project": project,
        "public_key": key.public_key().public_bytes_raw().hex(),
        "sequence": sequence,
    }
    return statement | {"signature": key.sign(rfc8785.dumps(statement)).hex()}


def is_well_formed(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == _KEYS
        and value["format"] == FORMAT
        and type(value["sequence"]) is int
        and 0 < value["sequence"] < 2**53
        and all(isinstance(value[name], str) and value[name].isprintable() for name in _KEYS - {"sequence"})
        and all(re.fullmatch(f"[0-9a-f]{{{length}}}", value[name]) for name, length in _HEX_LENGTHS.items())
    )


def is_signed(checkpoint: Checkpoint) -> bool:
    """Whether the key that it names signed it. Whether to trust that key is the caller's question."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    statement = {name: value for name, value in checkpoint.items() if name != "signature"}
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(checkpoint["public_key"]))
        key.verify(bytes.fromhex(checkpoint["signature"]), rfc8785.dumps(statement))
    except (InvalidSignature, ValueError):
        return False
    return True
