"""A project's first page: how far along the work is, and the one next step."""
