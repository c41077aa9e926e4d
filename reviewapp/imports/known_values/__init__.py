"""Tables of values that were known already."""
