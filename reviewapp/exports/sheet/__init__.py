"""The sheet: a row for each document, and its files."""
