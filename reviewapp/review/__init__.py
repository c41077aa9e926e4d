"""Answers, the queue, and people's decisions."""
