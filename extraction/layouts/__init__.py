"""Reading a document as people read an earlier one of the same layout."""
