"""How wrong the unreviewed answers are, which sources are trusted, and how models score."""
