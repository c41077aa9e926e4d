"""Taking things back, restoring them, and erasing them for good."""
