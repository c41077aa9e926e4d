"""Putting mistakes right: labels, imports, documents and whole projects."""
