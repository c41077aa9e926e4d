"""How far OCR has got, on standard error."""

import sys


def show_page(name: str, done: int, total: int) -> None:
    """A terminal gets one line that is rewritten. A log gets a line for every tenth page of a long file."""
    line = f"{name}: read {done:,} of {total:,} scanned pages"
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line if done < total else ''}", end="", file=sys.stderr, flush=True)
    elif done % 10 == 0:
        print(line, file=sys.stderr, flush=True)
