"""A sketch is how a model saw one span: a mark that names the model, then `WIDTH` numbers of four bits.

The numbers mean something only beside other sketches with the same mark. They derive from the text, so a
sketch is kept with its prediction, goes with it at an erasure, and is in no export.
"""

from hashlib import blake2s

WIDTH = 2048  # For the same room, many coarse numbers say more than a few fine ones.
PEAK = 7  # A number is from -PEAK to PEAK.
OTHER_LABELS = ""  # In a fitted confidence, the key of the weights for any label without its own.
_MARK_SIZE = 4  # Bytes.
# Tables for `bytes.translate`, between a signed byte and the low or high half of a packed one.
_TO_LOW = bytes((byte + PEAK) % 16 for byte in range(256))
_TO_HIGH = bytes(16 * half for half in _TO_LOW)
_FROM_LOW = bytes((byte % 16 - PEAK) % 256 for byte in range(256))
_FROM_HIGH = bytes((byte // 16 - PEAK) % 256 for byte in range(256))


def mark_for(model: str) -> bytes:
    """Return a model's mark. `model` must change whenever the same span could get other numbers."""
    return blake2s(model.encode(errors="surrogatepass"), digest_size=_MARK_SIZE).digest()


def pack(mark: bytes, numbers: bytes) -> bytes:
    """Make a sketch of `WIDTH` signed bytes. Each of the first half shares a byte with one of the second."""
    low = numbers[: WIDTH // 2].translate(_TO_LOW)
    high = numbers[WIDTH // 2 :].translate(_TO_HIGH)
    return mark + (int.from_bytes(low) | int.from_bytes(high)).to_bytes(WIDTH // 2)


def mark_of(sketch: bytes) -> str:
    return sketch[:_MARK_SIZE].hex()


def numbers_of(sketch: bytes) -> memoryview:
    packed = sketch[_MARK_SIZE:]
    return memoryview(packed.translate(_FROM_LOW) + packed.translate(_FROM_HIGH)).cast("b")
