"""Finding a document's tables from where its words stand, and filling a schema's lists from them."""
