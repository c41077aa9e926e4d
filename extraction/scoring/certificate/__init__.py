"""Certifying that few of the spans which nobody looked at are wrong."""
