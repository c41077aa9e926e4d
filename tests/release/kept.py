"""Each release's fixtures, and the comparison by which what it had may only grow."""

import gzip
import json
from pathlib import Path

RELEASES = sorted((Path(__file__).parent / "fixtures").iterdir())


def load(release, name):
    return json.loads(gzip.decompress((release / f"{name}.json.gz").read_bytes()))


def losses(old, new, place=""):
    """Where `new` differs from `old`, other than by having more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new[key], f"{place}.{key}") if key in new else [f"{place}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place} was {old!r:.200}, and is {new!r:.200}"
