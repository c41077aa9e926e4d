"""How right predictions are, how far reviewers agree, and how well scores rank."""
