"""Readers of the files that people write and receive. Each gives the text that a person sees."""
