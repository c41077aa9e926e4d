"""Learning a project's labels from its decisions: suggestions, model versions and the annotation stream."""
