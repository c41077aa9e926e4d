"""What an import asks of the apps above it."""

from django.dispatch import Signal

# Sent in the import's transaction, with its `upload` and the locked `documents` that are to make way.
superseded = Signal()
