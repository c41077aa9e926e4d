"""Tables of values that are known already, read as people save them."""
