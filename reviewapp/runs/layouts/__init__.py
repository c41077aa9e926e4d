"""Layouts that people have settled: finding a document's examples, and reading others again as they teach."""
