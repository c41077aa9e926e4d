"""What deciding tells the apps above it."""

from django.dispatch import Signal

# Sent in the decision's transaction, with its `project`, when an inspection's check is answered or reopened.
check_answered = Signal()
