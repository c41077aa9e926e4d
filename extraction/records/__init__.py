"""Records of any shape: a schema, the cells that a record comes to, their evidence, and checks between them.

docs/reference/records.md says what users can rely on.
"""
