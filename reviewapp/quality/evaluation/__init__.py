"""Scoring what runs predicted against what people decided, and comparing two runs."""
