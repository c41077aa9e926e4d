"""Stands in for words in whatever is learned, so that a stored model quotes no document."""

from hashlib import blake2s


def fingerprint(words: str) -> str:
    """Return a 40-bit hash, which is the same for texts that differ only in case or spacing."""
    plain = " ".join(words.casefold().split())
    return blake2s(plain.encode(errors="surrogatepass"), digest_size=5).hexdigest()
