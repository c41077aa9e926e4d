"""What a run tells the apps above it."""

from django.dispatch import Signal

# Sent in a job's transaction, once it has stored spans: with the `project` and the locked `documents`, by id.
documents_processed = Signal()
