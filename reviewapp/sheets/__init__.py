"""The sheet of a project: its page, its files, and tables of values that were known already."""
