"""Links between spans, and attributes of spans."""
