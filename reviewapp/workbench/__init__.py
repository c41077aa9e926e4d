"""The pages on which people find and decide things. The rules of deciding are in `review`."""
