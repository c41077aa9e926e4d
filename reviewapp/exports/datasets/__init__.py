"""Frozen, named versions of the eval set."""
