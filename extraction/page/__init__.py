"""A document as it is laid out: what stands beside a word and above it, and its tables."""
