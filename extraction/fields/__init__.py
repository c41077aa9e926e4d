"""Fields: labels of which a document has one value, or a set, chosen among all that it mentions."""
