"""Inspections: a random sample that says how wrong the spans are which stand accepted unseen."""
